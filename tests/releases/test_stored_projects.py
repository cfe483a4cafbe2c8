"""What a release stored, every later one opens, verifies and extends. What a later one stored is refused."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.domain.findings import Report
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.pipeline.people.credentials import password_holder
from schemagate_dagster.store.rows import Row
from tests.pipeline.people.support import PASSWORD
from tests.support import Desk, sales

RELEASES = ["0.1.0", "0.2.0"]


def unpacked(release, folder):
    with tarfile.open(Path(__file__).with_name(f"{release}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return Desk(folder, schema=None)


@pytest.fixture(params=RELEASES)
def stored(request, tmp_path):
    return unpacked(request.param, tmp_path)


def test_it_opens_verifies_and_rebuilds_to_the_same_rows(stored):
    rows = json.loads((stored.root / "rows.json").read_text())
    assert stored.rows() == rows
    stored.ok("audit", "verify", "--tables")
    stored.ok("rebuild")
    assert [{name: row[name] for name in rows[0]} for row in stored.rows()] == rows
    assert sorted(task["kind"] for task in stored.ok("status", "--json").json["needs_attention"]) == ["held", "review"]


def test_answers_references_pseudonyms_and_corrections_are_kept(tmp_path):
    stored = unpacked("0.2.0", tmp_path)
    stored.schema = "refunds"
    rows = json.loads((stored.root / "refunds.json").read_text())
    stored.ok("rebuild")
    assert stored.rows("refunds") == rows
    april = "Refund,Ref,Card,Amount\nR5,A,4111,14\nR6,B,4222,21\nR7,D,4333,35\nR8,E,4444,8\nAlles,,,78\n"
    assert stored.send("r_2026-04.csv", april, feed="bank")["status"] == "loaded"
    assert {row["card"] for row in stored.rows("refunds")} == {row["card"] for row in rows}


def test_rows_of_the_first_release_gain_their_periods_and_keep_their_other_values(tmp_path):
    stored = unpacked("0.1.0", tmp_path)
    before = stored.rows()
    stored.do("materialize", "--feed", "shop")
    periods = {"s_2026-01.csv": "2026-01", "s_2026-03.csv": "2026-03"}
    assert stored.rows() == [row | {"_period": periods[row["_source_file"]], "_corrected": False} for row in before]
    stored.ok("audit", "verify", "--tables")


def test_its_unfinished_work_goes_on(stored):
    stored.ok("approve", 2, actor="lee")
    stored.remediate()
    stored.ok("restore", 2, "--reason", "right after all", actor="lee")
    stored.ok("run")
    assert stored.send("s_2026-05.csv", sales(("A", 600), ("I", 100)))["status"] == "loaded"
    assert [amount for _, amount in stored.amounts()] == [6, 7, 3, 4, 5, 1, 2, 3, 1]
    stored.ok("audit", "verify", "--tables")


def test_its_accounts_sign_in(stored):
    with stored.open() as project:
        assert password_holder(project, "kim", PASSWORD).name == "kim"


def test_a_newer_store_is_refused(stored):
    with closing(sqlite3.connect(stored.root / ".schemagate/governance.db")) as db, db:
        db.execute("UPDATE schemagate_version SET version_num = '9999'")
    assert "newer schemagate" in stored.do("audit", "show").err


def test_a_newer_warehouse_is_refused(stored):
    with duckdb.connect(stored.root / ".schemagate/warehouse.duckdb") as db:
        db.execute("UPDATE _schemagate_format SET version = 9999")
    assert "newer schemagate" in stored.do("rebuild").err


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
def test_a_newer_entry_or_archived_file_is_refused(stored):
    with stored.open() as project:
        digest = project.archive.add_model(Report().but(format=9999))
        for kind in (Report, Spec):
            with pytest.raises(Invalid, match="newer schemagate"):
                project.archive.model(digest, kind)
        [last] = project.log.search(1)
        project.log.insert([Row.sealed(last.but(seq=last.seq + 1, format=9999), project.log.key())])
    assert "newer schemagate" in stored.do("audit", "show").err
