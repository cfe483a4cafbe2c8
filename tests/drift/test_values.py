from dataclasses import replace
from datetime import timedelta

import pytest

from schemagate_dagster.domain.schema import Field, Schema
from schemagate_dagster.domain.state.deliveries import Rank
from schemagate_dagster.domain.thresholds import DriftSettings
from tests.drift.support import CUSTOMERS, MONDAY, ORDERS, changed, holds, kinds, orders, renamed, scaled

NEXT = orders(3)


@pytest.mark.parametrize(
    ("rows", "kind"),
    [
        (scaled(NEXT, 100), "unit-jump"),
        (scaled(NEXT, 0.001), "unit-jump"),
        (scaled(NEXT, -1), "sign-flip"),
        (scaled(NEXT, 0), "column-zeroed"),
        (changed(NEXT, "Amount", lambda _: ""), "column-emptied"),
        (changed(NEXT, "Amount", lambda _: "150.00"), "column-emptied"),
        (changed(NEXT, "Customer", lambda _: "#N/A"), "column-emptied"),
        ([{**row, "Amount": row["Quantity"]} for row in NEXT], "column-misplaced"),
        (renamed(NEXT, {"Customer": "Status", "Status": "Customer"}), "columns-swapped"),
        (changed(NEXT, "Order", lambda order: order.lstrip("0")), "zeros-lost"),
        ([{**row, "Status": row["Customer"]} for row in NEXT], "column-misplaced"),
        (changed(NEXT, "Day", lambda _: "2026-05-03"), "dates-exchanged"),
        (changed(NEXT, "Customer", lambda name: f"C-{len(name):04}"), "kind-changed"),
        (changed(NEXT, "Customer", lambda name: name[:3].upper()), "kind-changed"),
        (changed(NEXT, "Order", lambda order: f"Order of {order}"), "kind-changed"),
    ],
)
def test_a_harmful_change_holds_and_explains_itself(running, rows, kind):
    [finding] = [finding for finding in running.send(rows) if finding.severity.holds]
    assert finding.kind == kind
    assert finding.column and finding.expected and finding.seen and finding.cause
    assert len(finding.examples) == 3 and all(2 <= example.row <= 61 for example in finding.examples)


def test_an_example_of_money_is_not_padded_with_zeros(feed):
    feed.contract = ORDERS.but(fields=(*ORDERS.fields[:-1], Field(name="amount", type="number", unit="usd")))
    feed.approve(orders(0))
    for number in range(3):
        feed.send(orders(number))
    [finding] = [finding for finding in feed.send(scaled(NEXT, 100)) if finding.severity.holds]
    assert [example.value.partition(".")[2] for example in finding.examples] == ["00"] * 3


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (NEXT, []),
        ([*NEXT[1:], {**NEXT[0], "Amount": "99999999.00"}], ["range-exceeded"]),
        (scaled(NEXT, 5), ["distribution-shift"]),
        ([*NEXT[1:], {**NEXT[0], "Status": "it's void"}], ["new-category"]),
        (NEXT[:30] + changed(NEXT[30:], "Customer", lambda _: ""), ["null-rate"]),
        (orders(3, 200), ["row-count"]),
        (changed(NEXT, "Day", lambda _: "2026-04-02"), []),
    ],
)
def test_a_moderate_change_only_warns(running, rows, expected):
    findings = running.send(rows)
    assert (kinds(findings), holds(findings)) == (expected, [])


def test_a_held_change_stays_out_of_the_baseline_and_a_released_one_is_not_asked_about_twice(running):
    assert holds(running.send(scaled(orders(3), 100))) == ["unit-jump"]
    assert holds(running.send(scaled(orders(4), 100), release=True)) == ["unit-jump"]
    assert holds(running.send(orders(5))) == []
    assert holds(running.send(scaled(orders(6), 100))) == []


def test_a_release_stops_excusing_once_it_leaves_the_baseline(running):
    running.settings = DriftSettings(history=1)
    running.send(scaled(orders(3), 100), release=True)
    running.send(orders(4), release=True)
    assert holds(running.send(scaled(orders(5), 100))) == ["unit-jump"]


def test_fast_growth_is_no_jump(running):
    assert [holds(running.send(scaled(orders(3 + step), 4**step))) for step in (1, 2, 3)] == [[], [], []]


def test_a_late_file_is_judged_against_those_that_rank_before_it(running):
    late = replace(running.observe(*running.stage(scaled(NEXT, 100))), rank=Rank(MONDAY - timedelta(1), 0, False, 0))
    assert running.judge(late, running.history) == []


def test_a_field_overrides_only_the_thresholds_that_it_names(running):
    running.settings = DriftSettings.model_validate({"unit_jump": 3, "fields": {"amount": {"ignore": ["sign-flip"]}}})
    assert holds(running.send(scaled(NEXT, -5))) == ["unit-jump"]


def test_a_field_that_earlier_specs_lacked_or_typed_otherwise_has_no_baseline(running):
    running.contract = ORDERS.but(fields=(*ORDERS.fields[:-1], Field(name="amount"), Field(name="tax", type="number")))
    running.approve(changed(NEXT, "Tax", lambda _: "0"))
    assert not running.history[-1].released


def test_close_numbers_and_dates_are_swapped_if_their_order_reverses(feed):
    def rows(number):
        days = [MONDAY + timedelta(number + at) for at in range(40)]
        return [
            {"net": 100 + 7 * at + number, "gross": 120 + 8 * at + number, "sold": day, "paid": day + timedelta(9)}
            for at, day in enumerate(days)
        ]

    types = {"net": "integer", "gross": "integer", "sold": "date", "paid": "date"}
    feed.contract = Schema(name="sales", fields=tuple(Field(name=name, type=kind) for name, kind in types.items()))
    feed.approve(rows(0))
    swapped = renamed(rows(1), {"net": "gross", "gross": "net", "sold": "paid", "paid": "sold"})
    assert holds(feed.send(swapped)) == ["columns-swapped"] * 2


def test_a_counter_that_outgrows_its_padding_has_lost_no_zeros(feed):
    feed.approve([{**row, "Order": f"{940 + at:04}"} for at, row in enumerate(orders(0))])
    assert feed.send([{**row, "Order": f"{1000 + at:04}"} for at, row in enumerate(orders(1))]) == []


def test_a_column_that_jumps_past_another_is_not_swapped_with_it(running):
    assert holds(running.send(changed(NEXT, "Quantity", lambda quantity: quantity * 1000))) == ["unit-jump"]


def test_a_few_large_amounts_are_no_unit_jump(running):
    assert holds(running.send(scaled(NEXT[:10], 500) + NEXT[10:])) == []


@pytest.mark.parametrize("kind", ["string", "integer"])
def test_document_numbers_that_repeat_within_a_file_wake_nobody(feed, kind):
    def lines(number):
        return [{"invoice": 5000 + 8 * number + at // 5, "status": "open"} for at in range(60)]

    feed.contract = Schema(name="lines", fields=(Field(name="invoice", type=kind), Field(name="status")))
    feed.load = "snapshot"
    feed.approve([row | {"line": at} for at, row in enumerate(lines(0))])
    sent = [feed.send([row | {"line": at} for at, row in enumerate(lines(number))]) for number in range(1, 5)]
    assert sent == [[]] * 4


def test_one_real_category_in_every_row_loads(running):
    assert not holds(running.send(changed(NEXT, "Status", lambda _: "paid")))


def _levels(feed, rows_of):
    feed.contract = Schema(
        name="levels", fields=(Field(name="site"), *(Field(name=name, type="number") for name in "ab"))
    )
    feed.load = "snapshot"
    feed.approve(rows_of(0))
    feed.send(rows_of(1))


def test_a_swap_of_two_columns_with_one_distribution_shows_row_by_row(feed):
    def rows(day):
        return [{"site": f"S{at}", "a": 100 + 10 * at + day, "b": 345 - 10 * at + day} for at in range(25)]

    _levels(feed, rows)
    assert holds(feed.send(renamed(rows(2), {"a": "b", "b": "a"}))) == ["columns-swapped"]
    assert not holds(feed.send(rows(3)))


def test_two_close_columns_may_become_equal(feed):
    _levels(feed, lambda day: [{"a": 100 + 10 * at + day, "b": 120 + 12 * at + day} for at in range(25)])
    assert not holds(feed.send([{"a": 100 + 10 * at, "b": 100 + 10 * at} for at in range(25)]))


@pytest.mark.parametrize("factor", [100, 0.01])
def test_another_unit_in_a_part_of_the_rows_holds(running, factor):
    [finding] = running.send(NEXT[:40] + scaled(NEXT[40:], factor))
    assert finding.kind == "unit-jump" and "in a part of the rows" in finding.summary
    assert all(example.row > 41 for example in finding.examples)


def test_one_short_name_alone_is_no_code(feed):
    def rows(number, names):
        return changed(orders(number), "Customer", lambda name: names[CUSTOMERS.index(name) % len(names)])

    feed.approve(rows(0, ["France", "Italy", "Spain", "UK", "Poland"]))
    assert not holds(feed.send(rows(1, ["UK"])))


def test_a_swap_is_found_among_too_many_changed_columns_to_try_all_pairs(feed):
    def rows(growth):
        return [{f"n{at}": round((100 + row) * 1.5**at * growth) for at in range(70)} for row in range(30)]

    feed.contract = Schema(name="wide", fields=tuple(Field(name=f"n{at}", type="integer") for at in range(70)))
    [finding] = [
        f for f in feed.approve(rows(1)).send(renamed(rows(1.3), {"n5": "n50", "n50": "n5"})) if f.severity.holds
    ]
    assert finding.kind == "columns-swapped" and "'n5'" in finding.summary and "'n50'" in finding.summary
