import pytest

from schemagate_dagster.domain import events as ev
from schemagate_dagster.domain import ranking
from schemagate_dagster.domain.dating import parse_period
from schemagate_dagster.domain.feed import Feed

FEED = Feed(schema_name="sales")


def shown(record, mode):
    return [d.number for d in ranking.unhidden(record.state.deliveries.values(), lambda _: mode)]


def repeated(record, content, period, mode):
    return ranking.repeated(record.state, content, period and parse_period(period), record.now.date(), mode)


def doubts(record, delivery, mode):
    return [f.kind for f in ranking.doubts_of_order(record.state, delivery, record.state.accepted(), mode, FEED)]


@pytest.mark.parametrize(
    ("mode", "expected"), [("upsert", [2, 3, 1]), ("append", [2, 3, 1]), ("period", [3, 1]), ("snapshot", [1])]
)
def test_deliveries_rank_by_date_then_arrival_and_a_mode_only_hides(record, mode, expected):
    for period in ("2026-02", "2026-01", "2026-01"):
        record.load(period)
    assert shown(record, mode) == expected


@pytest.mark.parametrize("mode", ranking.HIDING)
def test_a_further_part_hides_nothing_of_its_date(record, mode):
    record.load("2026-01")
    record.load("2026-01", part=True)
    assert shown(record, mode) == [1, 2]


def test_a_replacement_takes_the_rank_of_what_it_replaces(record):
    record.load()
    record.wait(days=1)
    record.load()
    record.load(replaces=1)
    assert shown(record, "upsert") == [1, 3, 2]


def test_the_same_bytes_repeat_only_for_the_same_date(record):
    first = record.load("2026-01", "same")
    assert [repeated(record, "same", period, "upsert") for period in ("2026-01", "2026-02", None)] == [
        first,
        None,
        None,
    ]


@pytest.mark.parametrize(("mode", "is_repeat"), [("upsert", False), ("snapshot", False), ("append", True)])
def test_bytes_that_would_undo_a_file_between_are_new(record, mode, is_repeat):
    record.load(content="same")
    record.load()
    assert bool(repeated(record, "same", None, mode)) is is_repeat


def test_a_repeat_revives_no_retracted_delivery(record):
    first = record.load(content="same")
    record.load()
    record.add(ev.Retracted(delivery=1, reason="wrong"))
    assert repeated(record, "same", None, "upsert") is first


@pytest.mark.parametrize(("mode", "expected"), [("append", ["known-file"]), ("period", ["known-file"]), ("upsert", [])])
def test_known_bytes_under_a_new_date_are_held_where_they_would_count_twice(record, mode, expected):
    record.load("2026-01", "same")
    assert doubts(record, record.receive("2026-02", "same"), mode) == expected


def test_a_file_that_would_outrank_the_others_by_mistake_is_held(record):
    record.load("2026-01")
    record.load("2026-02")
    found = [doubts(record, record.receive(period), "upsert") for period in (None, "2062-03", "2026-03")]
    assert found == [["undated"], ["future-date"], []]
