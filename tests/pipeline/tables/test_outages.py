import shutil
import sqlite3
from contextlib import closing

import duckdb
import pytest

from tests.support import sales

JAN, FEB = sales(("A", 1), ("B", 2)), sales(("C", 3), ("D", 4))


def complains(desk, words):
    reply = desk.do("status")
    return (reply.code, words in reply.out, "Nothing needs you" in reply.out) == (1, True, False)


def test_status_sees_a_warehouse_that_is_lost_or_was_put_back_from_an_old_copy(desk, tmp_path):
    file = desk.root / ".schemagate/warehouse.duckdb"
    desk.onboard("a.csv", JAN)
    shutil.copy(file, tmp_path / "old")
    desk.send("b.csv", FEB)
    file.unlink()
    assert complains(desk, "not in the warehouse.") and complains(desk, "rebuild sales")
    assert not file.exists()
    shutil.copy(tmp_path / "old", file)
    assert complains(desk, "holds other deliveries")
    desk.ok("rebuild")
    assert "Nothing needs you" in desk.ok("status").out


def test_status_fails_while_the_store_is_down(desk):
    desk.configure()
    (desk.root / ".schemagate/governance.db").write_bytes(b"junk" * 1000)
    assert complains(desk, "The store")
    assert desk.do("status", "--period", "2026-01").code == 1


@pytest.mark.parametrize("kind", ["duckdb", "sqlite"])
def test_a_damaged_warehouse_is_set_aside_when_asked_and_a_sound_one_never(desk, kind):
    (desk.root / "schemagate.yaml").write_text(f"warehouse: {kind}:///tables.db")
    desk.onboard("a.csv", JAN)
    rows, file = desk.rows(), desk.root / "tables.db"
    assert desk.ok("rebuild", "--set-aside", "--json").json == {"tables": {"sales": 2}, "set_aside": None}
    file.write_bytes(damaged := file.read_bytes()[:5000])
    assert complains(desk, "rebuild --set-aside")
    assert "rebuild --set-aside" in desk.do("rebuild").err
    desk.ok("rebuild", "--set-aside")
    assert desk.rows() == rows
    assert [kept.read_bytes() for kept in desk.root.glob("tables.db.damaged-*")] == [damaged]


@pytest.mark.parametrize("kind", ["duckdb", "sqlite"])
def test_a_retraction_that_waits_for_a_reader_says_that_it_is_on_record(desk, kind):
    (desk.root / "schemagate.yaml").write_text(f"warehouse: {kind}:///tables.db\nwait_seconds: 0.05")
    desk.onboard("a.csv", JAN)
    with closing({"duckdb": duckdb, "sqlite": sqlite3}[kind].connect(desk.root / "tables.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM sales").fetchall()
        reply = desk.do("retract", 1, "--reason", "wrong")
        assert (reply.code, "is on record, but the table has yet to follow" in reply.err) == (3, True)
        assert "has yet to follow" in desk.ok("status").out
    assert desk.ok("run").out == "The table now follows a decision that was already on record.\n"
    assert desk.rows() == []
