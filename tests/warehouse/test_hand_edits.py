"""Other people have the warehouse's password too."""

import pytest

from schemagate_dagster.domain.errors import Refused, Tampered
from schemagate_dagster.warehouse import open_warehouse
from tests.warehouse.support import EVERY_TYPE, HARD_VALUES, SCRATCH, by_hand, content

ROWS = [(1, "a"), (2, "b"), (3, "c")]


@pytest.fixture
def loads(warehouse, archive):
    loads = [archive.load(ROWS)]
    warehouse.sync("items", loads, archive.fetch, feed="acme")
    return loads


def test_a_table_that_is_not_ours_is_never_touched(warehouse, archive, url, loads):
    by_hand(url, "CREATE TABLE copied AS SELECT * FROM items WHERE id = 1")
    by_hand(url, "DROP TABLE items")
    by_hand(url, "CREATE TABLE items AS SELECT 1 AS id")
    for table in ("copied", "items"):
        with pytest.raises(Refused, match="will not overwrite"):
            warehouse.sync(table, loads, archive.fetch, feed="acme")
        with pytest.raises(Refused, match="will not overwrite"):
            warehouse.rebuild(table, loads, archive.fetch)
        with pytest.raises(Refused, match="will not overwrite"):
            warehouse.drop(table)
        assert by_hand(url, f"SELECT id FROM {table}") == [(1,)]
    assert warehouse.tables() == []


def test_a_dropped_table_is_reported_and_made_again(warehouse, archive, url, loads):
    by_hand(url, "DROP TABLE items")
    assert [found.kind for found in warehouse.differences("items", loads, archive.fetch)] == ["table"]
    warehouse.sync("items", loads, archive.fetch, feed="acme")
    assert content(warehouse) == ROWS


def test_edited_added_and_removed_rows_are_named_and_a_rebuild_mends_them(warehouse, archive, url, loads):
    by_hand(url, "UPDATE items SET value = NULL WHERE id = 1")
    by_hand(url, "DELETE FROM items WHERE id = 2")
    by_hand(url, "INSERT INTO items SELECT * FROM items WHERE id = 3")
    by_hand(url, "INSERT INTO items (id) VALUES (9)")
    found = warehouse.differences("items", loads, archive.fetch)
    assert [(one.kind, one.delivery, one.row_number, one.columns) for one in found] == [
        ("edited", 1, 2, ("value",)),
        ("removed", 1, 3, ()),
        ("added", 1, 4, ()),
        ("added", None, None, ()),
    ]
    warehouse.rebuild("items", loads, archive.fetch)
    assert (content(warehouse), warehouse.differences("items", loads, archive.fetch)) == (ROWS, [])


@pytest.mark.parametrize("added_again", [False, True])
def test_a_dropped_or_retyped_column_stops_loads_until_a_rebuild(warehouse, archive, url, loads, added_again):
    by_hand(url, "ALTER TABLE items DROP COLUMN value")
    if added_again:
        by_hand(url, "ALTER TABLE items ADD COLUMN value INTEGER")
    assert "'value'" in warehouse.differences("items", loads, archive.fetch)[0].message
    loads.append(archive.load([(4, "1.5")]))
    with pytest.raises(Tampered, match="rebuild"):
        warehouse.sync("items", loads, archive.fetch, feed="acme")
    warehouse.rebuild("items", loads, archive.fetch)
    assert content(warehouse) == [*ROWS, (4, "1.5")]


@pytest.mark.parametrize("edit", ["id = 1.5", "money = 'lots'", "money = '0.0000000001'", "day = 'soon'"])
def test_sqlite_values_of_the_wrong_type_are_never_rounded_away(archive, tmp_path, edit):
    url, loads = f"sqlite:///{tmp_path}/warehouse.db", [archive.load(HARD_VALUES, EVERY_TYPE)]
    with open_warehouse(url, tmp_path / SCRATCH, 1, None) as warehouse:
        warehouse.sync("items", loads, archive.fetch, feed="acme")
        by_hand(url, f"UPDATE items SET {edit}")
        assert f"'{edit.split()[0]}'" in warehouse.differences("items", loads, archive.fetch)[0].message
