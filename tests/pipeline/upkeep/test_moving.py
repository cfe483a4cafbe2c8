import shutil

import pytest

from tests.support import Desk
from tests.team import FIRST, SECOND, THIRD, other_machine, settle, sql

pytestmark = pytest.mark.usefixtures("only_our_own_servers")


@pytest.fixture
def loaded(desk):
    desk.onboard("a.csv", FIRST)
    return desk


def test_a_moved_project_goes_on_from_another_machine_and_its_old_log_cannot_fork(loaded, postgres_url, bucket):
    loaded.ok("audit", "rotate-key")
    head, rows = loaded.ok("audit", "verify", "--json").json["head"], loaded.rows()
    settings = (loaded.root / "schemagate.yaml").read_text()
    places = ["--store", postgres_url, "--warehouse", postgres_url, "--archive", f"{bucket.url}/archive"]
    assert loaded.ok("move", *places, "--json").json["tables"] == {"sales": 2}
    loaded.ok("move", *places)

    other = other_machine(loaded, "other")
    assert other.rows() == rows
    assert other.send("b.csv", SECOND)["status"] == "loaded"
    loaded.ok("audit", "verify", "--expect-head", head, "--tables")
    assert sql(postgres_url, "SELECT sum(amount) FROM sales") == [(10,)]

    (loaded.root / "schemagate.yaml").write_text(settings)
    assert "has moved" in loaded.do("ingest", "--feed", "shop", loaded.file("c.csv", THIRD)).err


def test_a_teams_backup_restores_into_postgres(loaded, postgres_url, bucket, tmp_path):
    loaded.ok("move", "--store", postgres_url, "--warehouse", postgres_url, "--archive", f"{bucket.url}/old")
    rows = loaded.rows()
    other_machine(loaded, "other").ok("backup", tmp_path / "backup")
    loaded.send("b.csv", SECOND)
    restored = Desk(tmp_path / "restored", None)
    shutil.copytree(tmp_path / "backup", restored.root)
    assert "holds entries that this project lacks" in restored.do("move", "--store", postgres_url).err

    sql(postgres_url, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    places = ["--store", postgres_url, "--warehouse", postgres_url, "--archive"]
    assert "newer than this backup" in restored.do("move", *places, f"{bucket.url}/old").err
    restored.ok("move", *places, f"{bucket.url}/new")
    assert restored.rows() == rows
    assert restored.send("c.csv", THIRD)["status"] == "loaded"
    restored.ok("audit", "verify", "--tables")


def test_another_spelling_of_the_same_store_retires_nothing(desk, postgres_url):
    desk.ok("move", "--store", postgres_url)
    desk.ok("move", "--store", postgres_url.replace("127.0.0.1", "localhost"))
    assert desk.ingest("a.csv", FIRST) == 1


def test_a_store_in_postgres_that_was_left_takes_no_entry(desk, postgres_url):
    desk.ok("move", "--store", postgres_url)
    desk.ok("move", "--store", "sqlite:///back.db")
    assert "takes no more entries" in desk.do("move", "--store", postgres_url).err
    settle(desk, store=postgres_url)
    assert "has moved" in desk.do("ingest", "--feed", "shop", "--schema", "sales", desk.file("a.csv", FIRST)).err


def test_a_move_that_fails_changes_nothing(loaded, bucket):
    settings = (loaded.root / "schemagate.yaml").read_text()
    assert loaded.do("move", "--store", "sqlite:///new.db", "--archive", f"{bucket.url}-absent").code == 2
    assert loaded.send("b.csv", SECOND)["status"] == "loaded"
    next((loaded.root / ".schemagate/archive/files").glob("*/*")).write_text("changed")
    assert "does not verify" in loaded.do("move", "--store", "sqlite:///new.db").err
    assert (loaded.root / "schemagate.yaml").read_text() == settings


def test_settings_that_are_all_comments_keep_them(desk):
    (desk.root / "schemagate.yaml").write_text("# ours")
    desk.ok("move", "--store", "sqlite:///new.db")
    assert (desk.root / "schemagate.yaml").read_text() == "# ours\nstore: sqlite:///new.db\n"


def test_naming_an_empty_store_without_a_move_points_to_the_command(desk):
    settle(desk, store="sqlite:///new.db")
    assert "move --store" in desk.do("ingest", "--feed", "shop", "--schema", "sales", desk.file("a.csv", FIRST)).err


def test_a_variable_that_would_override_the_move_is_named(desk, monkeypatch):
    monkeypatch.setenv("SCHEMAGATE_STORE", "sqlite:///new.db")
    assert "SCHEMAGATE_STORE" in desk.do("move", "--store", "sqlite:///new.db").err
