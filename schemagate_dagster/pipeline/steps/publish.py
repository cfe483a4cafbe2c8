"""The gate, and the load behind it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace

from schemagate_dagster.domain import approval
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Refused
from schemagate_dagster.domain.events import Loaded, Retracted, TableSynced
from schemagate_dagster.domain.state import Delivery, FeedState, SpecState
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.tables import syncing

Joining = Mapping[int, int]
"""The deliveries that are to load, each with its spec."""


def publish(
    project: Project, actor: Actor, feed: str, joining: Joining | None = None, force: Collection[int] = ()
) -> None:
    """Brings the feed's rows in line with its log and the joining deliveries. Every load comes through here."""
    with project.journal(feed) as journal, ExitStack() as locks:
        state = journal.state
        events = pass_gate(state, joining or {})
        future = after(state, events)
        names = sorted({spec.table for spec in state.specs.values() if spec.in_use})
        # Held until the entries are in, so that a rebuild never sees the warehouse ahead of the log.
        for table in names:
            locks.enter_context(syncing.lock(project, table))
        for table in names:
            counts = syncing.sync(project, future, table, force, _upserts(project, state, events, table))
            events = [
                event.but(upserted=counts[event.delivery])
                if isinstance(event, Loaded) and event.delivery in counts
                else event
                for event in events
            ]
        try:
            # Before the entries, so that the run after a crash writes it. If it fails, the rows are in all the same.
            for table in names:
                syncing.mirror(project, table)
        finally:
            journal.record(actor, *events)
        if state.unsynced:
            journal.record(actor, TableSynced())


def publish_if_unsynced(project: Project, actor: Actor, state: FeedState) -> None:
    """After a decision that loads nothing, but that the table may have to follow."""
    if state.unsynced:
        publish(project, actor, state.name)


def pass_gate(state: FeedState, joining: Joining) -> list[Loaded | Retracted]:
    """The entries that loading would add. Raises Refused unless every delivery may load."""
    events: list[Loaded | Retracted] = []
    for number, spec in joining.items():
        # Two files may replace the same one. The second must see the first, and take its place.
        now = after(state, events) if state.delivery(number).replaces else state
        events += _admit(now, now.delivery(number), now.spec(spec))
    return events


def after(state: FeedState, events: Sequence[Loaded | Retracted]) -> FeedState:
    """The state as it will be once the events are on record, which is after the warehouse has committed."""
    deliveries: dict[int, Delivery] = dict(state.deliveries)
    for event in events:
        old = deliveries[event.delivery]
        if isinstance(event, Loaded):
            deliveries[old.number] = replace(old, loads=old.loads | {event.table: event.spec})
        else:
            deliveries[old.number] = replace(old, retracted=True)
    return replace(state, deliveries=deliveries)


def loaded(delivery: Delivery, spec: SpecState) -> Loaded:
    rows, approvers = delivery.verdicts[spec.number].counts.loaded, tuple(spec.approvers.values())
    return Loaded(delivery=delivery.number, spec=spec.number, table=spec.table, rows=rows, approvers=approvers)


def _upserts(project: Project, state: FeedState, events: Sequence[Loaded | Retracted], table: str) -> set[int]:
    loads = [event for event in events if isinstance(event, Loaded) and event.table == table]
    modes = {number: project.spec(state.spec(number)).terms.load for number in {event.spec for event in loads}}
    return {event.delivery for event in loads if modes[event.spec] == "upsert"}


def _admit(state: FeedState, delivery: Delivery, spec: SpecState) -> Iterator[Loaded | Retracted]:
    approval.require_gate(spec)
    if delivery.dismissed or delivery.retracted or not delivery.is_cleared(spec.number):
        raise Refused(f"Delivery {delivery.number} is not cleared to load under spec {spec.number}.")
    if delivery.replaces and not delivery.loads:
        for old in state.live_versions_of(delivery.replaces):
            yield Retracted(delivery=old.number, reason=f"Replaced by delivery {delivery.number}.")
    if delivery.loads.get(spec.table) != spec.number:
        yield loaded(delivery, spec)
