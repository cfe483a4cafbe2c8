"""The gate, and the load behind it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from schemagate_dagster.domain import approval, ranking
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Refused
from schemagate_dagster.domain.events import Loaded, Retracted, TableSynced
from schemagate_dagster.domain.loads import KeyScope, Load
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState
from schemagate_dagster.pipeline.project import Project


@dataclass(frozen=True)
class Joining:
    """A delivery that is to load under a spec."""

    delivery: int
    spec: int


def cleared(state: FeedState) -> list[Joining]:
    waiting = state.with_status(DeliveryStatus.CLEARED)
    return [Joining(d.number, verdict.spec) for d in waiting if (verdict := state.verdict(d))]


def publish(
    project: Project, actor: Actor, feed: str, joining: Sequence[Joining] = (), force: Collection[int] = ()
) -> None:
    """Brings the feed's rows in line with its record and the joining deliveries. Every load comes through here."""
    with project.journal(feed) as journal:
        state = journal.state
        events = [event for join in joining for event in _pass_gate(state, join)]
        after = _after(state, events)
        for table in sorted({spec.table for spec in state.specs.values() if spec.was_active}):
            loads = implied(project, state, table, after)
            with (
                project.log.locks.hold(f"the table {table.lower()}"),
                project.working(f"Loading {table}"),
                project.warehouse() as warehouse,
            ):
                warehouse.sync(table, loads, project.archive.path, feed=feed, force=force)
        journal.record(actor, *events)
        if state.unsynced:
            journal.record(actor, TableSynced())


def implied(project: Project, state: FeedState, table: str, deliveries: Sequence[Delivery] | None = None) -> list[Load]:
    """The feed's live, unhidden deliveries in the table, by its record or by what that would be."""
    live = [d for d in (state.deliveries.values() if deliveries is None else deliveries) if d.is_live]
    live = [d for d in live if table in d.loads]
    specs = {number: project.spec(state.specs[number]) for number in {d.loads[table] for d in live}}
    shown = ranking.unhidden(live, lambda d: specs[d.loads[table]].terms.load)
    return [_load(state, d, d.loads[table], specs[d.loads[table]]) for d in shown]


def _pass_gate(state: FeedState, join: Joining) -> Iterator[Loaded | Retracted]:
    delivery, spec = state.delivery(join.delivery), state.spec(join.spec)
    approval.require_gate(spec)
    if delivery.dismissed or delivery.retracted or not delivery.is_cleared(spec.number):
        raise Refused(f"Delivery {delivery.number} is not cleared to load under spec {spec.number}.")
    if delivery.replaces and not delivery.loads and state.delivery(delivery.replaces).is_live:
        yield Retracted(delivery=delivery.replaces, reason=f"Replaced by delivery {delivery.number}.")
    if delivery.loads.get(spec.table) != spec.number:
        rows, approvers = delivery.verdicts[spec.number].counts.loaded, tuple(spec.approvers.values())
        yield Loaded(delivery=delivery.number, spec=spec.number, table=spec.table, rows=rows, approvers=approvers)


def _after(state: FeedState, events: Sequence[Loaded | Retracted]) -> list[Delivery]:
    """The deliveries as they will be once the events are on record, which is after the warehouse has committed."""
    deliveries = dict(state.deliveries)
    for event in events:
        old = deliveries[event.delivery]
        if isinstance(event, Loaded):
            deliveries[old.number] = replace(old, loads=old.loads | {event.table: event.spec})
        else:
            deliveries[old.number] = replace(old, retracted=True)
    return list(deliveries.values())


def _load(state: FeedState, delivery: Delivery, number: int, spec: Spec) -> Load:
    scope: KeyScope = "delivery" if spec.terms.load in ("append", "period") else spec.contract.key_scope
    return Load(
        delivery=delivery.number,
        feed=state.name,
        spec=number,
        day=delivery.day,
        typed=delivery.verdicts[number].typed or "",
        contract=spec.contract,
        key_scope=scope,
        source_file=delivery.file,
        content_hash=delivery.content_hash,
        ingested_at=delivery.arrived,
    )
