"""Taking a feed's deliveries as far as the gate allows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from schemagate_dagster.domain import approval
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState, SpecState
from schemagate_dagster.pipeline import receive
from schemagate_dagster.pipeline.judge import judge
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.propose import propose_for_waiting
from schemagate_dagster.pipeline.publish import Joining, cleared, publish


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
        joining = cleared(state)
        if force:
            live = [d for d in state.with_status(DeliveryStatus.LOADED) if not d.reload]
            joining += [Joining(d.number, verdict.spec) for d in live if (verdict := state.verdict(d))]
        joining = [join for join in joining if delivery in (None, join.delivery) and spec in (None, join.spec)]
        publish(project, actor, feed, joining, force=[join.delivery for join in joining] if force else ())
        return _outcome(state, joining, delivery)


def run(project: Project, actor: Actor, feed: str, files: Sequence[Path] = ()) -> Outcome:
    """Takes the files, or else the landing folder, and proposes a spec for whatever lacks one."""
    project.files.require_feed(feed)
    with project.journal(feed) as journal:
        state = journal.state
        scan = None if files else receive.scan(project, feed)
        received = (
            receive.take(project, actor, feed, scan.files) if scan else receive.ingest(project, actor, feed, files)
        )
        judge(project, actor, feed)
        joining = cleared(state)
        if joining or state.unsynced:
            publish(project, actor, feed, joining)
        outcome = _outcome(state, joining, None)
        outcome.received, outcome.left_out = received, scan.left_out if scan else ()
        outcome.proposed = propose_for_waiting(project, feed)
        return outcome


def _outcome(state: FeedState, joining: Sequence[Joining], only: int | None) -> Outcome:
    waiting = [*state.with_status(DeliveryStatus.WAITING, DeliveryStatus.HELD), *map(state.delivery, state.reloading())]
    blocked = [delivery for delivery in waiting if only in (None, delivery.number)]
    return Outcome(state, [state.delivery(join.delivery) for join in joining], blocked)
