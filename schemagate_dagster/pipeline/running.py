"""The steps in their order. Each works from what the step before it has written to the audit log."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from schemagate_dagster.domain import approval
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState, SpecState
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import dating, failures, first_look, receive
from schemagate_dagster.pipeline.steps.checking import check
from schemagate_dagster.pipeline.steps.judge import judge
from schemagate_dagster.pipeline.steps.propose import lacking_spec, propose_for_waiting
from schemagate_dagster.pipeline.steps.publish import Joining, publish
from schemagate_dagster.pipeline.steps.stage import stage, stage_one
from schemagate_dagster.pipeline.tables import masters

_DELIVERIES_A_TURN = 20
"""A few seconds' work on small files, which is how long a reviewer may wait for the feed's lock."""


@dataclass
class Outcome:
    state: FeedState
    loaded: list[Delivery]
    blocked: list[Delivery]
    """Held, failed, or without an active spec."""
    received: list[receive.Receipt] = field(default_factory=list)
    proposed: list[SpecState] = field(default_factory=list)
    left_out: Sequence[tuple[str, str]] = ()
    """What lies in the landing folder and was not taken, with the reason."""
    caught_up: bool = False
    """The table has now followed an earlier decision, such as a retraction."""


def run(project: Project, actor: Actor, feed: str, files: Sequence[Path] = ()) -> Outcome:
    """The whole way, for the files or else for the landing folder."""
    project.files.require_feed(feed)
    with project.journal(feed):
        left_out: Sequence[tuple[str, str]] = ()
        retry = []
        if files:
            received = receive.given(project, actor, feed, files, receive.Placement())
            retry = [receipt.delivery.number for receipt in received]
        else:
            scan = receive.scan(project, feed)
            received, left_out = receive.take(project, actor, feed, scan.files), scan.left_out
        outcome = catch_up(project, actor, feed, retry)
        return replace(outcome, received=received, left_out=left_out)


def catch_up(project: Project, actor: Actor, feed: str, retry: Sequence[int] = ()) -> Outcome:
    """Takes all that has arrived as far as the gate allows, and proposes a spec for whatever lacks one."""
    with project.journal(feed) as journal:
        state = journal.state
        stage(project, actor, feed, retry=retry)
        judge(project, actor, feed)
        cleared, was_behind = state.loadable(), state.unsynced
        loaded = _publish(project, actor, feed, cleared) if cleared or was_behind else {}
        proposed = propose_for_waiting(project, feed)
        return replace(_outcome(state, loaded, None), proposed=proposed, caught_up=was_behind)


def catch_up_in_turns(project: Project, actor: Actor, feed: str) -> Outcome:
    """Lets go of the feed's lock now and then, so that a reviewer's command need not wait for many files."""
    waiting = project.state(feed).with_status(DeliveryStatus.WAITING)
    for delivery in waiting[_DELIVERIES_A_TURN::_DELIVERIES_A_TURN]:
        check(project, actor, feed, delivery.number)
    return catch_up(project, actor, feed)


def ingest(
    project: Project, actor: Actor, feed: str, files: Sequence[Path], placement: receive.Placement | None = None
) -> list[receive.Receipt]:
    """The first two steps. A file that could not be read before is tried again."""
    project.files.require_feed(feed)
    with project.journal(feed) as journal:
        receipts = receive.given(project, actor, feed, files, placement or receive.Placement())
        for receipt in receipts:
            if journal.state.status(receipt.delivery) in (DeliveryStatus.WAITING, DeliveryStatus.UNREADABLE):
                stage_one(project, actor, journal.state, receipt.delivery, retry=True)
    return receipts


def materialize(
    project: Project,
    actor: Actor,
    feed: str,
    *,
    delivery: int | None = None,
    spec: int | None = None,
    force: bool = False,
) -> Outcome:
    """Checks what waits and loads what is cleared, or only what belongs to `delivery` and `spec`. It never proposes."""
    project.files.require_feed(feed)
    with project.journal(feed) as journal:
        state = journal.state
        if delivery is not None:
            state.delivery(delivery)
        if spec is not None:
            approval.require_gate(state.spec(spec))
        check(project, actor, feed, delivery)
        joining = state.loadable()
        if force:
            live = [d for d in state.with_status(DeliveryStatus.LOADED) if not d.reload]
            joining |= {d.number: verdict.spec for d in live if (verdict := state.verdict(d))}
        if delivery is not None:
            joining = {number: under for number, under in joining.items() if number == delivery}
        if spec is not None:
            joining = {number: under for number, under in joining.items() if under == spec}
        was_behind = state.unsynced
        loaded = _publish(project, actor, feed, joining, force)
        return replace(_outcome(state, loaded, delivery), caught_up=was_behind)


def due(project: Project, state: FeedState) -> list[Delivery]:
    """Those that a run would stage, judge, propose a spec for or load, in order of rank."""
    options = project.files.feed(state.name).reading
    found = [
        *state.with_status(DeliveryStatus.CLEARED),
        *(d for d in map(state.delivery, state.reloading()) if not state.hold(d)),
        *(d for d in state.with_status(DeliveryStatus.WAITING) if state.active or not d.stagings),
        *(d for d in state.with_status(DeliveryStatus.UNREADABLE) if not first_look.was_tried(d, options)),
        *lacking_spec(project, state),
        *(state.delivery(event.delivery) for event in masters.reopenings(project, state)),
        *(state.delivery(event.delivery) for event in dating.by_name_again(project, state)),
    ]
    worth_trying = {delivery.number: delivery for delivery in found if not failures.would_fail_again(delivery)}
    return sorted(worth_trying.values(), key=lambda delivery: delivery.rank)


def _publish(project: Project, actor: Actor, feed: str, joining: Joining, force: bool = False) -> Joining:
    """Those that have loaded. If one load for all meets an unforeseen error, each is tried alone."""
    try:
        publish(project, actor, feed, joining, force=joining if force else ())
    except failures.FORESEEN:
        raise
    except Exception:
        if not joining:
            raise
    else:
        return joining
    loaded = {}
    for number, spec in joining.items():
        with failures.contained(project, actor, feed, number, "publish"):
            publish(project, actor, feed, {number: spec}, force=[number] if force else ())
            loaded[number] = spec
    return loaded


def _outcome(state: FeedState, loaded: Joining, only: int | None) -> Outcome:
    waiting = [
        *state.with_status(DeliveryStatus.WAITING, DeliveryStatus.HELD),
        *(delivery for delivery in state.with_status(DeliveryStatus.CLEARED) if delivery.failure),
        *map(state.delivery, state.reloading()),
    ]
    blocked = [delivery for delivery in waiting if only in (None, delivery.number)]
    return Outcome(state, [*map(state.delivery, loaded)], blocked)
