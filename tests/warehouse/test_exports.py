"""Files and scripts hold the table's exact values."""

import csv
import json
import sqlite3
from contextlib import closing
from decimal import Decimal

import pyarrow.parquet as pq
import pyogrio
import pytest
import sqlglot

from schemagate_dagster.domain.errors import Invalid, NotFound, Unavailable
from schemagate_dagster.engine import connect
from schemagate_dagster.warehouse import export, implied_rows, mirror, script
from tests.warehouse.support import EVERY_TYPE, HARD_VALUES, POINT, by_hand, records


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_every_format_keeps_every_digit(warehouse, archive, tmp_path):
    warehouse.sync("items", [archive.load(HARD_VALUES, EVERY_TYPE, crs="EPSG:2263")], archive.fetch, feed="acme")
    for suffix in ("csv", "jsonl", "gpkg"):
        assert export(warehouse, "items", tmp_path / f"out.{suffix}", raw=False) == 3
    number, text, money = map(str, HARD_VALUES[0][:3])
    rest = ["0.30000000000000004", "0001-01-01", "2026-03-29T01:30:00.123456+00:00", "true", "POINT (1.5 2)"]
    assert read_csv(tmp_path / "out.csv")[1][:8] == [number, text, money, *rest]
    line = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0], parse_float=Decimal)
    assert [line[name] for name in ("id", "text", "money", "moment")] == [*HARD_VALUES[0][:3], rest[2]]
    layer, features = pyogrio.read_arrow(tmp_path / "out.gpkg")
    assert layer["crs"] == "EPSG:2263"
    assert [features[name][0].as_py() for name in ("money", "moment", "shape")] == [money, rest[2], POINT]
    mirrored = mirror(warehouse, "items", tmp_path / "mirror")
    assert pq.read_table(mirrored).to_pylist() == records(warehouse)
    assert json.loads(pq.read_metadata(mirrored).metadata[b"geo"])["columns"]["shape"]["crs"]["id"]["code"] == 2263


def test_csv_guards_formulas_unless_raw(warehouse, archive, tmp_path):
    warehouse.sync("items", [archive.load([(-1, "=1+1"), (2, "-5")])], archive.fetch, feed="acme")
    for raw, formula in ((False, "'=1+1"), (True, "=1+1")):
        export(warehouse, "items", tmp_path / "out.csv", raw)
        assert [row[:2] for row in read_csv(tmp_path / "out.csv")] == [["id", "value"], ["-1", formula], ["2", "-5"]]


def test_a_failed_export_leaves_what_was_there(warehouse, archive, tmp_path):
    warehouse.sync("items", [archive.load([(1, "a")])], archive.fetch, feed="acme")
    old = tmp_path / "out" / "old.gpkg"
    old.parent.mkdir()
    old.write_text("old")
    for table, out, error in (
        ("other", old, NotFound),
        ("items", old, Invalid),
        ("items", old.with_suffix(".doc"), Invalid),
        ("items", old / "new.csv", Unavailable),
    ):
        with pytest.raises(error):
            export(warehouse, table, out, raw=False)
    assert (list(old.parent.iterdir()), old.read_text()) == ([old], "old")


def test_a_script_run_twice_gives_the_values_of_a_load(warehouse, archive, url, tmp_path):
    loads = [archive.load(rows, EVERY_TYPE) for rows in (HARD_VALUES, HARD_VALUES[:1])]
    warehouse.sync("items", loads, archive.fetch, feed="acme")
    dialect = url.partition(":")[0].removesuffix("ql")
    sql = script(dialect, "scripted", loads, archive.fetch, tmp_path, feed="acme").sql * 2
    if dialect == "sqlite":
        with closing(sqlite3.connect(url.partition(":///")[2])) as client:
            client.executescript(sql)
    else:
        by_hand(url, sql)
    assert by_hand(url, "SELECT * FROM items EXCEPT SELECT * FROM scripted") == []
    assert by_hand(url, "SELECT count(*) FROM scripted") == [(3,)]


@pytest.mark.parametrize("dialect", ["snowflake", "databricks"])
def test_a_cloud_script_parses_and_names_its_file(archive, tmp_path, dialect):
    made = script(dialect, "items", [archive.load(HARD_VALUES, EVERY_TYPE)], archive.fetch, tmp_path, feed="acme")
    # sqlglot does not know this clause of Databricks' reference.
    statements = sqlglot.parse(made.sql.replace(" WITH SCHEMA EVOLUTION", ""), dialect)
    assert not any(isinstance(statement, sqlglot.exp.Command) for statement in statements)
    assert made.parquet.name in made.sql
    assert pq.read_table(made.parquet).num_rows == made.rows == 3


def test_implied_rows_are_the_highest_ranked(archive, tmp_path):
    loads = [archive.load([(1, "new")], day=2), archive.load([(1, "late"), (2, "late")])]
    with connect(tmp_path) as db:
        select = f"SELECT id, value, _delivery_id FROM ({implied_rows(db, loads, archive.fetch)}) ORDER BY id"
        assert db.execute(select).fetchall() == [(1, "new", 1), (2, "late", 2)]
        assert db.execute(implied_rows(db, [], archive.fetch)).fetchall() == []
