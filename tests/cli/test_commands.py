import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import Desk, cli, sales

ONE = sales(("A", 1), ("B", 2))


def python(*lines):
    return subprocess.run([sys.executable, "-c", "\n".join(lines)], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    "words",
    [
        ("approve", 9),
        ("accept", 9),
        ("review", "--spec", 9),
        ("dismiss", 9, "--reason", "x"),
        ("materialize", "--feed", "nope"),
        ("ingest", "--feed", "shop", "--schema", "sales", "missing.csv"),
        ("export", "nope", "--out", "x.csv"),
    ],
)
def test_no_such_thing_exits_with_4(desk, words):
    assert desk.do(*words).code == 4


def test_a_folder_that_is_no_project_says_how_to_make_one(tmp_path):
    reply = cli("-C", tmp_path, "status")
    assert (reply.code, "schemagate init" in reply.err) == (4, True)
    assert list(tmp_path.iterdir()) == []


def test_a_feed_name_cannot_leave_the_project(desk):
    assert desk.do("feed", "add", "../../x", "--schema", "sales").code == 2
    assert desk.do("ingest", "--feed", "../x", "--schema", "sales", desk.file("a.csv", ONE)).code == 2


def test_each_step_names_the_next_command(desk):
    assert (
        "propose --feed shop" in desk.ok("ingest", "--feed", "shop", "--schema", "sales", desk.file("a.csv", ONE)).out
    )
    assert "approve 1" in desk.ok("propose", "--feed", "shop").out
    assert "review --spec 1" in desk.ok("status").out
    assert "materialize --feed shop" in desk.ok("approve", 1, actor="omar").out
    assert "2 rows loaded" in desk.ok("materialize", "--feed", "shop").out
    assert "Nothing needs you" in desk.ok("status").out


def test_a_run_says_that_an_edited_schema_is_not_yet_in_use(desk):
    desk.ok("feed", "add", "shop", "--schema", "sales")
    desk.do("run", desk.file("sales.csv", sales(("A", 10))))
    desk.approve(1)
    assert "propose" not in desk.ok("run").out
    schema = desk.root / "schemas" / "sales.yaml"
    schema.write_text(schema.read_text().replace(", required: true", ""))
    assert "propose --feed shop" in desk.ok("run").out


def test_a_header_cannot_steer_the_terminal(desk):
    desk.ingest("a.csv", sales("A,Alder,1,2026-01-15,x", header="Ref,Customer,Amount,Sold On,[red]\x1b[2Jboo"))
    shown = desk.ok("propose", "--feed", "shop").out
    assert r"[red]\x1b[2Jboo" in shown
    assert "\x1b" not in shown


def test_one_broken_feed_stops_no_other(desk):
    desk.onboard("a.csv", ONE)
    desk.configure("broken", lod="append")
    (desk.landing() / "b.csv").write_text(sales(("C", 3), ("D", 4)))
    reply = desk.do("run")
    assert (reply.code, "Did you mean 'load'?" in reply.err, len(desk.rows())) == (2, True, 4)
    assert "unknown key 'lod'" in desk.ok("status").out


def test_a_busy_warehouse_is_waited_for_and_then_named(desk):
    desk.onboard("a.csv", ONE)
    desk.ingest("b.csv", sales(("C", 3), ("D", 4)))
    (desk.root / "schemagate.yaml").write_text("wait_seconds: 0.2")
    holder = (
        f"import duckdb; db = duckdb.connect({str(desk.root / '.schemagate/warehouse.duckdb')!r}); print(); input()"
    )
    with subprocess.Popen([sys.executable, "-uc", holder], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        reply = desk.do("materialize", "--feed", "shop")
        other.communicate(b"\n")
    assert (reply.code, "warehouse.duckdb" in reply.err) == (2, True)
    desk.ok("materialize", "--feed", "shop")
    assert len(desk.rows()) == 4


def test_everyday_commands_import_nothing_heavy(desk):
    desk.ingest("a.csv", ONE)
    desk.propose()
    loaded = python(
        "import sys; from schemagate_dagster.cli import main",
        *(f"main(['-C', {str(desk.root)!r}, {word!r}])" for word in ("--help", "status", "review")),
        "print(sorted({'dagster', 'pandas', 'anthropic', 'openai', 'sqlalchemy', 'pandera'} & set(sys.modules)))",
    )
    assert loaded.splitlines()[-1] == "[]"


def test_a_command_leaves_no_file_open_and_no_draft(desk):
    desk.onboard("a.csv", ONE)
    desk.rows()
    assert [link for link in Path("/dev/fd").iterdir() if desk.root in link.resolve().parents] == []
    assert list((desk.root / ".schemagate/scratch").glob("*/")) == []


def test_a_project_may_lie_in_an_oddly_named_folder(tmp_path):
    desk = Desk(tmp_path / "o'brien [2026] 50%20 x=1")
    desk.onboard("a.csv", ONE)
    assert len(desk.rows()) == 2
    assert (desk.root / ".schemagate/governance.db").exists()


def test_confirmed_headers_become_aliases_and_comments_stay(desk):
    desk.edit_schema("fields:", "# Keep me.\nfields:")
    desk.ingest("a.csv", sales("A,Alder,1,2026-01-15", header="Ref,Zq,Amount,Sold On"))
    desk.propose()
    desk.ok("override", 2, "customer", "--reason", "it is", actor="omar")
    desk.approve(1)
    before = (desk.root / "schemas/sales.yaml").read_text()
    desk.ok("schema", "learn", "sales")
    assert (desk.root / "schemas/sales.yaml").read_text() == before.replace("[client]", "[client, Zq]")
    assert "due" not in desk.ok("status").out


def test_a_piped_script_has_each_cell_as_it_was_sent(desk):
    desk.onboard("a.csv", sales('A,"x\r\ny\u200b\x1b[0m",1,2026-01-15', ("B", 2)))
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(desk.ok("materialize", "--feed", "shop", "--dialect", "sqlite").out)
        assert db.execute("SELECT customer FROM sales WHERE ref = 'A'").fetchall() == [("x\r\ny\u200b\x1b[0m",)]
    assert "other deliveries too" in desk.ok("materialize", "--feed", "shop", "--sql-only", "--delivery", 1).err
