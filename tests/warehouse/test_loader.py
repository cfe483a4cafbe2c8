"""What every warehouse does alike."""

from dataclasses import replace

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from schemagate_dagster.domain.errors import NotFound, Refused, Tampered
from schemagate_dagster.domain.schema import LINEAGE
from tests.warehouse.support import EVERY_TYPE, HARD_VALUES, INGESTED_AT, by_hand, content, records


def test_every_value_comes_back_exactly_with_its_lineage(warehouse, archive):
    load = archive.load(HARD_VALUES, EVERY_TYPE, crs="EPSG:4326")
    warehouse.sync("items", [load], archive.fetch, feed="acme")
    assert content(warehouse) == HARD_VALUES
    lineage = [records(warehouse)[0][name] for name in LINEAGE]
    assert lineage == ["o'1.csv", None, 2, load.content_hash, INGESTED_AT, "acme", 1, 1, None, None]
    assert (warehouse.tables(), warehouse.row_count("items")) == (["items"], 3)
    assert warehouse.differences("items", [load], archive.fetch) == []


def test_a_key_of_any_type_is_replaced_and_refilled(warehouse, archive):
    types = {**EVERY_TYPE, "value": pa.string()}
    key = tuple(EVERY_TYPE)[:-1]
    old, new = (archive.load([(*row, v) for row in HARD_VALUES[:2]], types, key=key) for v in ("old", "new"))
    for loads, expected in (([old], "old"), ([old, new], "new"), ([old], "old"), ([new], "new"), ([old, new], "new")):
        warehouse.sync("items", loads, archive.fetch, feed="acme")
        assert [row["value"] for row in records(warehouse)] == [expected] * 2


def test_text_keys_are_compared_exactly(warehouse, archive):
    keys = ["\\.", "a", "A", "a ", "01", "1", "", "x\ny"]
    types = {"id": pa.string(), "value": pa.string()}
    old, new = archive.load([(k, "old") for k in keys], types), archive.load([(k, "new") for k in keys[::2]], types)
    for loads in ([new], [old, new]):
        warehouse.sync("items", loads, archive.fetch, feed="acme")
    assert content(warehouse) == [(k, "old") for k in keys[1::2]] + [(k, "new") for k in keys[::2]]


def test_a_load_opens_no_earlier_file_and_a_repeat_opens_none(warehouse, archive):
    loads = [archive.load([(1, str(n)), (10 + n, "own")]) for n in range(3)]
    warehouse.sync("items", loads[:2], archive.fetch, feed="acme")
    archive.fetched.clear()
    warehouse.sync("items", loads, archive.fetch, feed="acme")
    warehouse.sync("items", loads, archive.fetch, feed="acme")
    assert archive.fetched == [loads[2].typed]
    assert content(warehouse) == [(10, "own"), (11, "own"), (1, "2"), (12, "own")]


def test_force_loads_again_from_that_file_alone(warehouse, archive, url):
    loads = [archive.load([(1, "old")]), archive.load([(1, "new")])]
    warehouse.sync("items", loads, archive.fetch, feed="acme")
    by_hand(url, "UPDATE items SET value = 'edited'")
    archive.fetched.clear()
    warehouse.sync("items", loads, archive.fetch, feed="acme", force=[2])
    assert content(warehouse) == [(1, "new")]
    assert archive.fetched == [loads[1].typed]


def test_refilling_stops_when_every_freed_key_is_back(warehouse, archive):
    loads = [archive.load([(1, str(n))]) for n in range(4)]
    warehouse.sync("items", loads, archive.fetch, feed="acme")
    archive.fetched.clear()
    warehouse.sync("items", loads[:3], archive.fetch, feed="acme")
    assert (content(warehouse), archive.fetched) == ([(1, "2")], [loads[2].typed])


def test_a_failure_midway_changes_nothing(warehouse, archive):
    old, new = archive.load([(1, "old")]), archive.load([(1, "new")])
    warehouse.sync("items", [old, new], archive.fetch, feed="acme")

    def fetch(typed):
        raise Tampered(typed)

    with pytest.raises(Tampered):
        warehouse.sync("items", [old], fetch, feed="acme")
    assert content(warehouse) == [(1, "new")]
    warehouse.sync("items", [old], archive.fetch, feed="acme")
    assert content(warehouse) == [(1, "old")]


def test_loads_with_different_keys_cannot_share_a_table(warehouse, archive):
    first, second = archive.load([(1, "a")]), archive.load([(1, "a")], key=("id", "value"))
    with pytest.raises(Refused, match="differ in their key"):
        warehouse.sync("items", [first, second], archive.fetch, feed="acme")
    assert warehouse.tables() == []


def test_no_loads_make_no_table(warehouse, archive):
    warehouse.sync("items", [], archive.fetch, feed="acme")
    with pytest.raises(NotFound, match="items"):
        warehouse.row_count("items")


def test_loads_above_and_below_a_published_one_are_counted_as_if_they_came_in_order(warehouse, archive):
    def load(day, *keys):
        return archive.load([(key, str(day)) for key in keys], day=day)

    published = [load(1, 1, 2), load(3, 3, 4)]
    warehouse.sync("items", published, archive.fetch, feed="acme")
    new = [load(2, 1, 3, 4, 5), load(4, 3, 5, 6), load(5, 6, 7)]
    counted = [each.delivery for each in new]
    counts = warehouse.sync("items", published + new, archive.fetch, feed="acme", counted=counted)
    found = [(counts[number].added, counts[number].overwritten, counts[number].outranked) for number in counted]
    assert found == [(1, 1, 2), (1, 2, 0), (1, 1, 0)]


def implied(wanted, rows_of):
    best = {}
    for load in sorted(wanted, key=lambda load: load.rank):
        scope = {"delivery": load.delivery, "feed": load.feed, "table": None}[load.key_scope]
        best |= {(scope, key): (load.delivery, key, value) for key, value in rows_of[load.typed]}
    return sorted(best.values())


KEYS = st.sets(st.integers(0, 4), max_size=4)
DELIVERY = st.tuples(st.sampled_from("ab"), st.integers(1, 3), st.sampled_from([True, True, True, False]), KEYS, KEYS)
STEP = st.tuples(st.sampled_from(["a", "b", None]), st.lists(st.sampled_from([0, 0, 1, None]), min_size=6, max_size=6))


# Shrinking a failure would take minutes of real transactions.
@settings(
    max_examples=12, phases=[Phase.generate], derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(
    scope=st.sampled_from(["feed", "table"]),
    deliveries=st.lists(DELIVERY, min_size=6, max_size=6),
    steps=st.lists(STEP, min_size=3, max_size=5),
)
def test_the_table_follows_from_the_loads_whatever_came_before(warehouse, archive, scope, deliveries, steps):
    warehouse.drop("items")
    versions, rows_of, wanted = [], {}, []
    for number, (feed, day, keyed, *key_sets) in enumerate(deliveries, 1):
        versions.append([])
        for spec, keys in enumerate(key_sets):
            rows = [(key, f"{number}/{spec}") for key in sorted(keys)]
            load = archive.load(rows, feed=feed, day=day, scope=scope if keyed else "delivery")
            versions[-1].append(replace(load, delivery=number, spec=spec))
            rows_of[load.typed] = rows
    for feed, picks in steps:
        picked = [both[pick] for both, pick in zip(versions, picks, strict=True) if pick is not None]
        loads = [load for load in picked if feed in (None, load.feed)]
        wanted = [load for load in wanted if feed not in (None, load.feed)] + loads
        warehouse.sync("items", loads, archive.fetch, feed=feed)
        rows = records(warehouse) if warehouse.tables() else []
        assert [(row["_delivery_id"], row["id"], row["value"]) for row in rows] == implied(wanted, rows_of)
    assert warehouse.differences("items", wanted, archive.fetch) == []
