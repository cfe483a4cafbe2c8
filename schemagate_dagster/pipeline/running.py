"""The steps in their order. Each entry point takes a feed's deliveries along through one of these."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from schemagate_dagster.domain import approval
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState, SpecState
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import receive, staging
from schemagate_dagster.pipeline.steps.judge import judge
from schemagate_dagster.pipeline.steps.propose import lacking_spec, propose_for_waiting
from schemagate_dagster.pipeline.steps.publish import Joining, publish

_DELIVERIES_A_TURN = 20


@dataclass
class Outcome:
    state: FeedState
    loaded: list[Delivery]
    blocked: list[Delivery]
    """Held, or without an active spec."""
    received: list[receive.Receipt] = field(default_factory=list)
    proposed: list[SpecState] = field(default_factory=list)
    left_out: Sequence[tuple[str, str]] = ()
    """What lies in the landing folder and was not taken, with the reason."""


def ingest(
    project: Project, actor: Actor, feed: str, files: Sequence[Path], placement: receive.Placement | None = None
) -> list[receive.Receipt]:
    """Archives, stages and profiles. A file that could not be read before is tried again."""
    project.files.require_feed(feed)
    with project.journal(feed):
        receipts = receive.given(project, actor, feed, files, placement or receive.Placement())
        for receipt in receipts:
            if not (receipt.delivery.loads or receipt.delivery.dismissed):
                staging.prepare(project, actor, feed, receipt.delivery.number, retry=True)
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
    """Judges what waits and loads what is cleared, or only what belongs to `delivery` and `spec`. It never proposes."""
    project.files.require_feed(feed)
    with project.journal(feed) as journal:
        state = journal.state
        if delivery is not None:
            state.delivery(delivery)
        if spec is not None:
            approval.require_gate(state.spec(spec))
        judge(project, actor, feed, delivery)
        joining = state.loadable()
        if force:
            live = [d for d in state.with_status(DeliveryStatus.LOADED) if not d.reload]
            joining |= {d.number: verdict.spec for d in live if (verdict := state.verdict(d))}
        joining = {n: under for n, under in joining.items() if delivery in (None, n) and spec in (None, under)}
        publish(project, actor, feed, joining, force=joining if force else ())
        return _outcome(state, joining, delivery)


def catch_up(project: Project, actor: Actor, feed: str) -> Outcome:
    """Takes all that has arrived as far as the gate allows, and proposes a spec for whatever lacks one."""
    with project.journal(feed) as journal:
        state = journal.state
        judge(project, actor, feed)
        if (joining := state.loadable()) or state.unsynced:
            publish(project, actor, feed, joining)
        outcome = _outcome(state, joining, None)
        outcome.proposed = propose_for_waiting(project, feed)
        return outcome


def catch_up_in_turns(project: Project, actor: Actor, feed: str) -> Outcome:
    """Lets go of the feed's lock now and then, so that a reviewer's command need not wait for a whole crowd."""
    waiting = project.state(feed).with_status(DeliveryStatus.WAITING)
    for delivery in waiting[_DELIVERIES_A_TURN::_DELIVERIES_A_TURN]:
        judge(project, actor, feed, delivery.number)
    return catch_up(project, actor, feed)


def run(project: Project, actor: Actor, feed: str, files: Sequence[Path] = ()) -> Outcome:
    """The whole way, for the files or else for the landing folder."""
    project.files.require_feed(feed)
    with project.journal(feed):
        scan = None if files else receive.scan(project, feed)
        received = receive.take(project, actor, feed, scan.files) if scan else ingest(project, actor, feed, files)
        return replace(catch_up(project, actor, feed), received=received, left_out=scan.left_out if scan else ())


def due(project: Project, state: FeedState) -> list[Delivery]:
    """Those that a run would stage, judge, propose a spec for or load, in order of rank."""
    reading = project.files.feed(state.name).reading
    found = [
        *state.with_status(DeliveryStatus.CLEARED),
        *(d for d in map(state.delivery, state.reloading()) if not state.hold(d)),
        *(d for d in state.with_status(DeliveryStatus.WAITING) if state.active or not d.stagings),
        *(d for d in state.with_status(DeliveryStatus.UNREADABLE) if not staging.was_tried(d, reading)),
        *lacking_spec(project, state),
    ]
    return sorted({delivery.number: delivery for delivery in found}.values(), key=lambda d: d.rank)


def _outcome(state: FeedState, joining: Joining, only: int | None) -> Outcome:
    waiting = [*state.with_status(DeliveryStatus.WAITING, DeliveryStatus.HELD), *map(state.delivery, state.reloading())]
    blocked = [delivery for delivery in waiting if only in (None, delivery.number)]
    return Outcome(state, [*map(state.delivery, joining)], blocked)
