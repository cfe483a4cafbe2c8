import pytest

from schemagate_dagster import drift
from schemagate_dagster.domain.findings import Severity
from tests.drift.support import changed, holds, orders, renamed

NEXT = orders(3)


@pytest.mark.parametrize(
    ("left", "moved"),
    [
        (lambda name: 1000 + len(name), str),
        (lambda name: "", str),
        (lambda name: f"Group {name[0]}", str),
        (lambda name: 1000 + len(name), lambda name: f"New {name}"),
    ],
    ids=["codes", "nothing", "other names", "codes, and no name is the same"],
)
def test_names_that_move_to_a_new_column_call_for_a_new_spec(running, left, moved):
    rows = [{**row, "Customer": left(row["Customer"]), "Label": moved(row["Customer"])} for row in NEXT]
    [finding] = [finding for finding in running.shape(rows) if finding.severity.holds]
    assert (finding.kind, finding.severity, finding.column) == ("content-moved", Severity.SHAPE, "Customer")
    assert "'Label'" in finding.summary


def test_a_new_copy_of_a_column_is_only_new(running):
    assert not holds(running.shape([{**row, "Label": row["Customer"]} for row in NEXT]))


def test_a_known_column_may_trail_another(feed):
    def rows(number):
        return [{**row, "Last": last["Order"]} for row, last in zip(orders(number), orders(number - 1), strict=True)]

    assert not holds(feed.approve(rows(1)).send(rows(2)))


def test_a_column_that_was_once_mapped_is_not_merely_new(feed):
    first = feed.approve(orders(0)).spec
    without = feed.approve(renamed(orders(1), {"Status": None})).spec

    def returned(spec, rows):
        return [(f.column, f.field, f.severity) for f in drift.returned_columns(spec, [first], feed.stage(rows)[1])]

    assert returned(without, orders(2)) == [("Status", "status", Severity.SHAPE)]
    assert returned(without, changed(orders(2), "Status", lambda _: "")) == []
    left_out = first.but(proposals=tuple(p.but(target=None) if p.source == "Status" else p for p in first.proposals))
    assert returned(left_out, orders(2)) == []
