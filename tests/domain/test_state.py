from datetime import date

from schemagate_dagster.domain import events as ev
from schemagate_dagster.domain.findings import Severity


def test_a_delivery_waits_until_it_is_judged_and_a_warning_holds_nothing(record):
    record.activate()
    delivery = record.receive()
    assert record.state.status(delivery) == "waiting"
    record.judge(delivery, Severity.WARNING)
    assert (record.state.status(delivery), record.state.loadable()) == ("cleared", {1: 1})


def test_a_release_clears_a_hold_of_values_and_never_one_of_shape(record):
    record.activate()
    for severity in (Severity.VALUES, Severity.SHAPE):
        record.judge(delivery := record.receive(), severity)
        assert record.state.status(delivery) == "held"
        record.add(ev.Released(delivery=delivery.number, spec=1, reason="checked"))
    assert record.state.loadable() == {1: 1}


def test_a_switch_has_held_deliveries_judged_again_and_leaves_loaded_ones(record):
    record.load()
    record.judge(record.receive(), Severity.SHAPE)
    record.activate()
    assert [record.state.status(d) for d in record.state.deliveries.values()] == ["loaded", "waiting"]
    assert [spec.status for spec in record.state.specs.values()] == ["superseded", "active"]


def test_an_edit_costs_a_spec_its_approvals(record):
    spec = record.propose()
    record.approve(spec, required=2)
    record.add(ev.Edited(spec=1, digest="edited", change="accept"), actor="lee")
    assert (spec.digest, spec.approvers) == ("edited", {})


def test_a_revocation_stops_what_was_cleared_and_calls_off_a_backfill(record):
    record.load()
    record.activate()
    record.add(ev.BackfillOrdered(spec=2, deliveries=(1,)))
    record.judge(record.receive())
    record.add(ev.Revoked(spec=2, reason="wrong"))
    assert (record.state.active, record.state.loadable(), record.state.reloading()) == (None, {}, {})


def test_after_a_retraction_the_table_is_behind_until_it_has_followed(record):
    record.load()
    record.add(ev.Retracted(delivery=1, reason="wrong"))
    assert record.state.unsynced
    record.add(ev.TableSynced())
    assert not record.state.unsynced


def test_withdrawing_one_day_ends_the_whole_excuse_that_covers_it(record):
    june, july = (date(2026, 6, 1), date(2026, 6, 30)), (date(2026, 7, 1), date(2026, 7, 31))
    record.add(*(ev.Excused(first=first, last=last, reason="closed") for first, last in (june, july)))
    record.add(ev.Excused(first=june[1], last=june[1], reason="open after all", withdrawn=True))
    assert record.state.excused == [july]
