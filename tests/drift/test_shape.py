import pytest

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.rules import Filter
from schemagate_dagster.domain.schema import Field, Schema
from schemagate_dagster.engine import literal
from tests.drift.support import changed, holds, kinds, orders, renamed

PAIR = Schema(name="pair", fields=(Field(name="id"), Field(name="size", type="number")))


def test_a_rename_is_breaking(running):
    [finding] = running.shape(renamed(orders(3), {"Amount": "Net value"}))
    assert (finding.kind, finding.severity) == ("column-renamed", Severity.SHAPE)
    assert (finding.column, finding.field) == ("Amount", "amount")
    assert "Net value" in finding.summary


def test_a_mapped_column_gone_is_breaking(running):
    assert holds(running.shape(renamed(orders(3), {"Amount": None}))) == ["column-missing"]


def test_order_case_and_spacing_are_no_drift_and_keep_the_fingerprint(running):
    rows = [{f" {name.upper()}": cell for name, cell in reversed(row.items())} for row in orders(3)]
    assert running.shape(rows) == []
    assert running.stage(rows)[1].fingerprint == running.previous.fingerprint


def test_an_added_column_loads_and_is_reported_once_and_so_is_its_going(running):
    added = [running.send(changed(orders(number), "Batch", lambda _: "B7")) for number in (3, 4)]
    gone = [running.send(orders(number)) for number in (5, 6)]
    assert list(map(kinds, added + gone)) == [["column-added"], [], ["unmapped-column-gone"], []]
    assert len(running.history) == 7


def test_a_header_that_now_stands_twice_is_breaking(running):
    rows = changed(orders(3), "AMOUNT", lambda _: "1.00")
    assert holds(running.shape(rows)) == ["column-ambiguous"]


def test_a_column_that_only_a_rule_reads_must_stay(feed):
    feed.rules = (Filter(sql="\"Kind\" = 'sale'"),)
    feed.approve(changed(orders(0), "Kind", lambda _: "sale"))
    [finding] = feed.shape(orders(1))
    assert (finding.kind, finding.column, finding.field) == ("column-missing", "Kind", None)


@pytest.mark.parametrize(
    ("column", "approved", "sent", "kind"),
    [
        ("Day", "25/03/2026", "03/26/2026", "date-order-changed"),
        ("Day", "2026-03-25", "03/04/2026", "reads-two-ways"),
        ("Amount", "12.50", "12,50", "decimal-mark-changed"),
    ],
)
def test_another_reading_needs_a_new_spec(feed, column, approved, sent, kind):
    feed.approve(changed(orders(0), column, lambda _: approved))
    [finding] = feed.shape(changed(orders(1), column, lambda _: sent))
    assert (finding.kind, finding.severity) == (kind, Severity.SHAPE)


def test_a_new_spelling_warns_and_under_strict_holds(running):
    rows = changed(orders(3), "Day", lambda _: "5 March 2026")
    assert [(f.kind, f.severity) for f in running.shape(rows)] == [("spelling-changed", Severity.WARNING)]
    running.strict = True
    assert holds(running.send(rows, release=True)) == ["spelling-changed"]
    assert running.shape(rows) == []


def test_another_currency_symbol_holds(feed):
    feed.approve(changed(orders(0), "Amount", "${}".format))
    assert holds(feed.shape(changed(orders(1), "Amount", "€{}".format))) == ["currency-changed"]


def test_a_changed_declared_type_is_breaking(feed):
    def parquet(size):
        path = feed.folder / "sent.parquet"
        feed.db.execute(f"COPY (SELECT 'a' AS id, {size} AS size) TO {literal(path)}")
        return path

    feed.contract = PAIR
    feed.approve(parquet("1::INTEGER"))
    assert feed.shape(parquet("1::BIGINT")) == []
    assert holds(feed.shape(parquet("1::DOUBLE"))) == ["type-changed"]


@pytest.mark.parametrize(("size", "expected"), [(1.5, []), (None, []), ("2", []), ([1, 2], ["structure-changed"])])
def test_json_declares_no_type_but_a_list_is_another_structure(feed, size, expected):
    feed.contract = PAIR
    feed.approve(feed.text("a.json", [{"id": "a", "size": 1}]))
    assert holds(feed.shape(feed.text("a.json", [{"id": "a", "size": size}]))) == expected


def test_an_object_that_becomes_a_list_is_breaking(feed):
    feed.contract = Schema(name="owners", fields=(Field(name="id"), Field(name="owner.name")))
    feed.approve(feed.text("a.json", [{"id": "a", "owner": {"name": "Ann"}}]))
    assert holds(feed.shape(feed.text("a.json", [{"id": "a", "owner": [{"name": "Ann"}]}]))) == ["structure-changed"]


def test_a_spec_without_a_date_order_holds_the_opposite_of_the_last_deliverys(running):
    assert holds(running.send(changed(orders(3), "Day", lambda _: "15/03/2026"))) == []
    assert holds(running.shape(changed(orders(4), "Day", lambda _: "03/16/2026"))) == ["date-order-changed"]


def test_a_cell_that_is_no_number_is_no_new_spelling(running):
    rows = orders(3)
    rows[0]["Amount"] = "1O"
    assert running.shape(rows) == []
