"""A snapshot that repeats all earlier days, and adds one."""

from datetime import timedelta

import pytest

from schemagate_dagster.domain.schema import Field, Schema
from tests.drift.support import MONDAY, holds

SITES = 20
READINGS = Schema(
    name="readings", fields=(Field(name="site"), Field(name="day", type="date"), Field(name="level", type="integer"))
)


def snapshot(days, odd_days=(), odd=None):
    def level(day, site):
        usual = 500 + 10 * day + 7 * site + days  # every figure is revised in every file
        return odd(usual) if day in odd_days else usual

    return [
        {"site": f"S{site}", "day": MONDAY + timedelta(day), "level": level(day, site)}
        for day in range(days)
        for site in range(SITES)
    ]


@pytest.fixture
def readings(feed):
    feed.contract, feed.load = READINGS, "snapshot"
    return feed


@pytest.mark.parametrize(
    ("odd", "kind"),
    [(lambda _: "", "column-emptied"), (lambda _: 0, "column-zeroed"), (lambda level: level // 100, "unit-jump")],
)
def test_a_break_in_the_new_rows_alone_holds_once(readings, odd, kind):
    assert readings.approve(snapshot(10)).send(snapshot(11)) == []
    [finding] = readings.send(snapshot(12, [11], odd), release=True)
    assert (finding.kind, finding.severity.holds) == (kind, True)
    assert finding.summary.startswith("In the 20 rows that the last delivery lacked, 'level'")
    assert all(example.row > 11 * SITES + 1 for example in finding.examples) and finding.examples
    assert not holds(readings.send(snapshot(13, [11, 12], odd)))


def test_figures_that_always_come_a_day_late_load(readings):
    readings.approve(snapshot(10, [9], lambda _: ""))
    assert [holds(readings.send(snapshot(days, [days - 1], lambda _: ""))) for days in (11, 12)] == [[], []]
