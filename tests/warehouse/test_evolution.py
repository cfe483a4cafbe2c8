"""Tables change in place, and never so that a value changes."""

from decimal import Decimal

import pyarrow as pa
import pytest

from schemagate_dagster.domain.errors import Refused
from tests.warehouse.support import ID_AND_VALUE, POINT, by_hand, content, records

CENTS, MILLS = pa.decimal128(18, 2), pa.decimal128(38, 3)


def typed(kind):
    return {"id": pa.int64(), "value": kind}


def test_new_fields_and_extensions_are_added_and_views_survive(warehouse, archive, url):
    first = archive.load([(1, "a", "note")], {**ID_AND_VALUE, "ext_note": pa.string()})
    second = archive.load([(2, "b", True)], {**ID_AND_VALUE, "paid": pa.bool_()})
    warehouse.sync("items", [first], archive.fetch, feed="acme")
    by_hand(url, "CREATE VIEW report AS SELECT id FROM items")
    warehouse.sync("items", [first, second], archive.fetch, feed="acme")
    warehouse.rebuild("items", [first, second], archive.fetch)
    assert content(warehouse) == [(1, "a", None, "note"), (2, "b", True, None)]
    assert by_hand(url, "SELECT id FROM report ORDER BY id") == [(1,), (2,)]


@pytest.mark.parametrize(
    ("narrow", "old", "wide", "new", "widened"),
    [
        (pa.int64(), 2**62, MILLS, Decimal("0.001"), Decimal(2**62)),
        (CENTS, Decimal("1.25"), MILLS, Decimal("0.001"), Decimal("1.250")),
        (pa.int64(), 7, pa.float64(), 0.5, 7.0),
        (pa.int64(), 7, pa.string(), "007", "7"),
    ],
)
def test_a_type_widens_whichever_load_comes_first(warehouse, archive, narrow, old, wide, new, widened):
    loads = [archive.load([(1, old)], typed(narrow)), archive.load([(2, new)], typed(wide))]
    for table, first in zip(("one", "other"), loads, strict=True):
        warehouse.sync(table, [first], archive.fetch, feed="acme")
        warehouse.sync(table, loads, archive.fetch, feed="acme")
        assert content(warehouse, table) == [(1, widened), (2, new)]


def test_a_widened_key_still_matches(warehouse, archive):
    loads = [archive.load([(1, "a")]), archive.load([(1, "b"), (2, "b")])]
    warehouse.sync("items", loads, archive.fetch, feed="acme")
    loads[1] = archive.load([(Decimal(2), "c")], {"id": CENTS, "value": pa.string()})
    warehouse.sync("items", loads, archive.fetch, feed="acme")
    loads.append(archive.load([(Decimal(1), "d")], {"id": MILLS, "value": pa.string()}))
    assert content(warehouse) == [(1, "a"), (2, "c")]
    warehouse.sync("items", loads, archive.fetch, feed="acme")
    assert content(warehouse) == [(2, "c"), (1, "d")]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ((pa.int64(), 2**53 + 1), (pa.float64(), 0.5)),
        ((pa.decimal128(38, 0), Decimal(10**37)), (MILLS, Decimal(1))),
        ((CENTS, Decimal(1)), (pa.float64(), 0.5)),
    ],
)
def test_a_change_that_would_lose_digits_is_refused_in_either_order(warehouse, archive, one, other):
    loads = [archive.load([(n, value)], typed(kind)) for n, (kind, value) in enumerate((one, other))]
    for table, first in zip(("one", "other"), loads, strict=True):
        warehouse.sync(table, [first], archive.fetch, feed="acme")
        before = records(warehouse, table)
        with pytest.raises(Refused, match=r"'value'.*new table"):
            warehouse.sync(table, loads, archive.fetch, feed="acme")
        assert records(warehouse, table) == before


def test_any_type_may_change_when_no_old_load_stays(warehouse, archive):
    warehouse.sync("items", [archive.load([(1, "text")])], archive.fetch, feed="acme")
    warehouse.sync("items", [archive.load([(1, Decimal("1.50"))], typed(CENTS))], archive.fetch, feed="acme")
    assert content(warehouse) == [(1, Decimal("1.50"))]


def test_one_column_holds_one_crs(warehouse, archive):
    loads = [archive.load([(1, POINT)], typed(pa.binary()), crs=crs) for crs in ("EPSG:4326", "EPSG:2263")]
    with pytest.raises(Refused, match="EPSG:2263"):
        warehouse.sync("items", loads, archive.fetch, feed="acme")


def test_a_dropped_column_is_dropped_and_no_old_file_brings_it_back(warehouse, archive):
    loads = [archive.load([(1, "a")]), archive.load([(2, "b")])]
    warehouse.sync("items", loads[:1], archive.fetch, feed="acme")
    warehouse.sync("items", loads[:1], archive.fetch, feed="acme", dropped=["value"])
    assert content(warehouse) == [(1,)]
    warehouse.sync("items", loads, archive.fetch, feed="acme", dropped=["value"])
    assert content(warehouse) == [(1,), (2,)]
    with pytest.raises(Refused, match="key"):
        warehouse.sync("items", loads, archive.fetch, feed="acme", dropped=["id"])


def test_awkward_names_are_kept_apart(warehouse, archive):
    table = 'Order "by" `it\'s` 100% ' + "long" * 20
    awkward = ["select", "typed", "content", "rowid", 'a "b" %s.c', "ext_" + "é" * 40 + "1", "ext_" + "é" * 40 + "2"]
    types = dict.fromkeys(awkward, pa.string())
    loads = [archive.load([["key", *"abcde", last]], types, key=("select", "rowid")) for last in "12"]
    for wanted in (loads[:1], loads, loads[:1]):
        warehouse.sync(table, wanted, archive.fetch, feed="acme")
    assert [records(warehouse, table)[0][name] for name in awkward] == ["key", *"abcde1"]
    assert (warehouse.tables(), warehouse.differences(table, loads[:1], archive.fetch)) == ([table], [])


def test_names_that_differ_only_by_case_are_one_column_and_never_two_tables(warehouse, archive):
    loads = [archive.load([(1, "a")]), archive.load([(1, "b")], {"ID": pa.int64(), "Value": pa.string()}, key=("ID",))]
    for wanted in (loads[:1], loads):
        warehouse.sync("items", wanted, archive.fetch, feed="acme")
    assert content(warehouse) == [(1, "b")]
    with pytest.raises(Refused, match="already has 'items'"):
        warehouse.sync("Items", loads, archive.fetch, feed="acme")
