from dataclasses import replace
from datetime import timedelta

from schemagate_dagster.domain.schema import Field
from schemagate_dagster.domain.state.deliveries import Rank
from tests.drift.support import MONDAY, ORDERS, changed, holds, kinds, orders


def test_far_too_few_rows_hold(running):
    assert holds(running.send(orders(3, 12))) == ["too-few-rows"]


def test_a_daily_feed_is_compared_with_the_same_weekday(running):
    usual = running.observe(*running.stage(orders(3)))

    def on(day, rows):
        return replace(usual, rank=Rank(MONDAY + timedelta(day), day, False, day), rows=rows, sketch="")

    running.spec = running.spec.but(terms=running.spec.terms.but(load="period"))
    weeks = [on(day, 100 if day % 7 >= 5 else 1000) for day in range(21)]
    assert running.judge(on(19, 100), weeks[:19]) == []
    assert holds(running.judge(on(21, 100), weeks)) == ["too-few-rows"]


def test_a_header_alone_holds_unless_the_feed_allows_it(running):
    header = running.text("empty.csv", ",".join(orders(0)[0]) + "\n")
    assert holds(running.send(header)) == ["no-rows"]
    running.allow_empty = True
    assert running.send(header) == []
    assert running.send(orders(4)) == []


def test_doubled_rows_hold_and_a_few_equal_ones_do_not(running):
    finding, *_ = running.send(orders(3) * 2)
    assert (finding.kind, finding.examples[0].row, finding.examples[0].value) == ("rows-doubled", 62, "equals row 2")
    assert running.send(orders(3) + orders(3)[:5]) == []


def test_doubled_rows_hold_although_a_key_collapses_them(feed):
    feed.contract, feed.load = ORDERS.but(key=("order",)), "upsert"
    assert holds(feed.approve(orders(0)).send(orders(1) * 2)) == ["rows-doubled"]


def test_rows_sent_again_hold_in_any_order_and_from_several_files(running):
    [finding] = running.send(orders(0)[::-1])
    assert finding.kind == "rows-already-loaded" and f"delivery {running.history[0].delivery}" in finding.seen
    assert holds(running.send(orders(0)[:30] + orders(2)[:30])) == ["rows-already-loaded"]
    assert holds(running.send(orders(2)[:10] + orders(3)[:50])) == []


def test_rows_of_a_delivery_that_ranks_later_count_as_loaded(running):
    early = replace(running.observe(*running.stage(orders(2))), rank=Rank(MONDAY - timedelta(1), 0, False, 0))
    assert holds(running.judge(early, running.history)) == ["rows-already-loaded"]


def test_rows_sent_again_are_found_under_a_spec_with_another_field(running):
    running.contract = ORDERS.but(fields=(*ORDERS.fields, Field(name="batch")))
    running.approve(changed(orders(3), "Batch", lambda _: "B1"))
    assert "rows-already-loaded" in holds(running.send(changed(orders(2), "Batch", lambda _: "B2")))


def test_a_snapshot_may_repeat_its_rows(feed):
    feed.load = "snapshot"
    assert feed.approve(orders(0)).send(orders(0)[::-1]) == []


def test_a_healthy_delivery_opens_only_the_baselines_measures(running):
    def unopened():
        raise AssertionError("an old delivery's file was opened")

    old = replace(running.history[0], measures=unopened, typed=unopened)
    history = [
        replace(old, rank=Rank(MONDAY - timedelta(100), -number, False, -number)) for number in range(1000, 0, -1)
    ]
    history += [replace(seen, typed=unopened) for seen in running.history]
    running.settings = running.settings.but(history=3)
    assert kinds(running.judge(running.observe(*running.stage(orders(3))), history)) == []
