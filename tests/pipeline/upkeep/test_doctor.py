import sqlite3
from contextlib import closing

import pytest

from tests.servers import free_port
from tests.team import FIRST, other_machine, settle, sql

pytestmark = pytest.mark.usefixtures("only_our_own_servers")


def complaints(desk):
    reply = desk.do("doctor", "--json")
    found = {check["name"]: (check["result"], check["summary"]) for check in reply.json["checks"]}
    assert reply.code == any(result == "fault" for result, _ in found.values())
    return {name: f"{result}: {summary}" for name, (result, summary) in found.items() if result != "ok"}


def assert_complains(desk, **expected):
    found = complaints(desk)
    assert {name.replace(" ", "_") for name in found} == set(expected), found
    for name, words in expected.items():
        assert words in found[name.replace("_", " ")]


def test_a_sound_project_passes_and_each_fault_is_named_with_its_remedy(desk):
    desk.onboard("a.csv", FIRST)
    actions = desk.actions()
    assert complaints(desk) == {}
    assert desk.actions() == actions

    (desk.root / ".schemagate/warehouse.duckdb").unlink()
    (desk.root / ".schemagate/signing.key").chmod(0o644)
    desk.configure(landing="absent")
    settle(desk, provider="oracle")
    assert_complains(desk, warehouse="rebuild sales", key="chmod 600", feed_shop="Create it", provider="Choose one")


def test_broken_settings_are_a_finding(desk):
    settle(desk, stor="sqlite:///x")
    assert_complains(desk, settings="Did you mean 'store'")


@pytest.mark.parametrize(("text", "words"), [(None, "missing"), ("11" * 32, "current key")])
def test_a_missing_or_foreign_key(desk, text, words):
    key = desk.root / ".schemagate/signing.key"
    key.write_text(text) if text else key.unlink()
    assert_complains(desk, key=words)


def test_a_dropped_trigger(desk):
    with closing(sqlite3.connect(desk.root / ".schemagate/governance.db")) as db:
        db.execute("DROP TRIGGER audit_log_no_delete")
    assert_complains(desk, store="append-only")


def test_a_teams_machines(desk, postgres_url, bucket):
    settle(desk, store=postgres_url)
    assert_complains(desk, store="move --store", archive="on this machine")
    assert sql(postgres_url, "SELECT to_regclass('audit_log')") == [(None,)]

    settle(desk, store=None)
    desk.ok("move", "--store", postgres_url, "--archive", f"{bucket.url}/archive")
    assert_complains(desk, archive="out of use")
    other = other_machine(desk, "other")
    assert complaints(other) == {}
    settle(other, archive=f"{bucket.url}/elsewhere")
    assert_complains(other, log="none of this log's heads")
    settle(other, archive=f"{bucket.url}-absent")
    assert_complains(other, archive="fault")


@pytest.mark.parametrize("password", ["ses%40ame", "sesame@sesame"])
@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("STORE", "postgresql://dana:{password}@127.0.0.1:{port}/team"),
        ("STORE", "postgresql://dana@127.0.0.1:{port}/team?password=sesame"),
        ("WAREHOUSE", "postgresql://dana:{password}@127.0.0.1:{port}/team"),
        ("ARCHIVE", "s3://dana:{password}@bucket/archive"),
        ("BROKER", "redis://:{password}@127.0.0.1:{port}/0"),
    ],
)
def test_no_error_repeats_a_password(desk, monkeypatch, name, url, password):
    monkeypatch.setenv(f"SCHEMAGATE_{name}", url.format(password=password, port=free_port()))
    replies = [desk.do("doctor"), desk.do("export", "sales", "--out", desk.folder / "out.csv")]
    assert replies[0].code == 1
    said = "".join(reply.out + reply.err for reply in replies)
    assert not any(piece in said for piece in ("sesame", "ses%40ame", "ses@ame"))


def test_move_writes_no_password_into_the_settings(desk):
    reply = desk.do("move", "--store", f"postgresql://dana:sesame@127.0.0.1:{free_port()}/team")
    assert "PGPASSWORD" in reply.err
    assert "sesame" not in reply.err + (desk.root / "schemagate.yaml").read_text()
