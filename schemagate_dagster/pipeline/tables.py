"""A table follows from the record: what the record implies for it, and making the warehouse agree."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import groupby

from schemagate_dagster import warehouse as warehouses
from schemagate_dagster.domain import evolution, ranking
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import NotFound, Refused, Tampered
from schemagate_dagster.domain.events import Rebuilt
from schemagate_dagster.domain.loads import KeyScope, Load
from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import Delivery, FeedState
from schemagate_dagster.pipeline.project import Project


def lock(project: Project, table: str) -> AbstractContextManager[None]:
    return project.log.locks.hold(f"the table {table.lower()}")


def implied(project: Project, state: FeedState, table: str) -> list[Load]:
    """The feed's live, unhidden deliveries in the table."""
    live = [d for d in state.deliveries.values() if d.is_live and table in d.loads]
    specs = {number: project.spec(state.specs[number]) for number in {d.loads[table] for d in live}}
    shown = ranking.unhidden(live, lambda d: specs[d.loads[table]].terms.load)
    turns = (same for _, same in groupby(shown, lambda d: (d.day, d.turn)))
    return [_load(d, tie, d.loads[table], specs[d.loads[table]]) for same in turns for tie, d in enumerate(same)]


def implied_by_all(project: Project, table: str, but: FeedState | None = None) -> list[Load]:
    """Of every feed of the table. `but` stands in for its own feed's recorded state."""
    feeds = sorted(project.project_state().feeds_of(table))
    states = (but if but and but.name == feed else project.state(feed) for feed in feeds)
    return [load for state in states for load in implied(project, state, table)]


def sync(project: Project, state: FeedState, table: str, force: Collection[int] = ()) -> None:
    """The caller holds the table's lock."""
    shared = project.project_state()
    if table.lower() in shared.dropped_tables:
        return
    with project.working(f"Loading {table}"), project.warehouse() as warehouse:
        # A lost table comes back whole, not with one feed's rows alone.
        feed = state.name if table in warehouse.tables() else None
        loads = implied(project, state, table) if feed else implied_by_all(project, table, state)
        warehouse.sync(table, loads, project.archive.path, feed=feed, force=force, retired=shared.retired(table))
        mirror(project, warehouse, table)


def mirror(project: Project, warehouse: warehouses.Warehouse, table: str) -> None:
    if project.settings.mirror and table in warehouse.tables():
        warehouses.mirror(warehouse, table, project.root / project.settings.mirror)


def on_record(project: Project) -> list[str]:
    """The tables that some spec has been used for, less those that were dropped."""
    shared = project.project_state()
    states = map(project.state, sorted({feed for feeds in shared.table_feeds.values() for feed in feeds}))
    used = {spec.table for state in states for spec in state.specs.values() if spec.in_use}
    return sorted(table for table in used if table.lower() not in shared.dropped_tables)


def require_on_record(project: Project, table: str) -> None:
    if table not in (known := on_record(project)):
        raise NotFound(f"The record has no table '{table}'. It has: {', '.join(known) or 'none yet'}.")


def rebuild(project: Project, actor: Actor, table: str) -> int:
    """From the recorded typed files, so that an upgrade changes no value. Returns the number of rows."""
    require_on_record(project, table)
    with lock(project, table):
        loads, retired = implied_by_all(project, table), project.project_state().retired(table)
        with project.working(f"Rebuilding {table}"), project.warehouse() as warehouse:
            warehouse.rebuild(table, loads, project.archive.path, retired)
            rows = warehouse.row_count(table) if table in warehouse.tables() else 0
            mirror(project, warehouse, table)
        with project.project_journal() as journal:
            journal.record(actor, Rebuilt(table=table, rows=rows))
    return rows


def differences(project: Project, table: str) -> list[warehouses.Difference]:
    with lock(project, table):
        loads, retired = implied_by_all(project, table), project.project_state().retired(table)
        with project.working(f"Checking {table}"), project.warehouse() as warehouse:
            return warehouse.differences(table, loads, project.archive.path, retired)


def require_room(project: Project, contract: Schema) -> None:
    """Refuses, before anyone reviews it, a contract that the table's published rows could not follow."""
    evolution.require_undropped(project.project_state(), contract)
    for published in _published(project, contract.table):
        if found := list(evolution.breaks(published, contract)):
            raise Refused(
                f"The rows in {contract.table} cannot follow this change to the schema {contract.name}: "
                f"{'; '.join(found)}. Raise its version and name a new table, then propose and backfill."
            )


def require_agreement(project: Project, contract: Schema) -> None:
    """Refuses rows that would not mean what the published ones do. A narrower type than theirs is fine."""
    for published in _published(project, contract.table):
        if found := list(evolution.clashes(published, contract)):
            raise Refused(
                f"The rows in {contract.table} follow another version of the schema {contract.name} than this spec "
                f"does: {'; '.join(found)}. Use a spec that agrees with them, or propose one for a new table."
            )


@contextmanager
def using(project: Project, contract: Schema) -> Iterator[None]:
    """For putting a spec to use. Under the project's lock, so that `contract` cannot drop its table meanwhile."""
    with project.project_journal() as shared:
        evolution.require_undropped(shared.state, contract)
        require_agreement(project, contract)
        yield


def _published(project: Project, table: str) -> list[Schema]:
    """The contracts of one feed's rows. The table's other feeds have had to agree with that one."""
    for feed in sorted(project.project_state().feeds_of(table)):
        with suppress(Tampered):  # one broken feed stops no other
            if loads := implied(project, project.state(feed), table):
                return list({load.spec: load.contract for load in loads}.values())
    return []


def _load(delivery: Delivery, tie: int, number: int, spec: Spec) -> Load:
    scope: KeyScope = "delivery" if spec.terms.load in ("append", "period") else spec.contract.key_scope
    return Load(
        delivery=delivery.number,
        feed=spec.feed,
        spec=number,
        rank=(delivery.day, delivery.turn, tie),
        typed=delivery.verdicts[number].typed or "",
        contract=spec.contract,
        key_scope=scope,
        source_file=delivery.file,
        content_hash=delivery.content_hash,
        ingested_at=delivery.arrived,
    )
