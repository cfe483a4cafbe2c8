"""Making the warehouse agree with the log, and finding where it does not."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress

from schemagate_dagster import warehouse as warehouses
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Refused, Tampered, Unavailable
from schemagate_dagster.domain.events import Rebuilt, Upserted
from schemagate_dagster.domain.loads import Load
from schemagate_dagster.domain.state import FeedState
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.tables import capacity
from schemagate_dagster.pipeline.tables.implied import (
    all_implied_loads,
    implied_loads,
    recorded_tables,
    require_on_record,
)
from schemagate_dagster.pipeline.tables.ownership import Claimant, mirror_file


class MirrorBehind(Unavailable):
    """The table itself is up to date."""


def lock(project: Project, table: str) -> AbstractContextManager[None]:
    return project.log.locks.hold(f"the table {table.lower()}")


def sync(
    project: Project, state: FeedState, table: str, force: Collection[int] = (), counted: Collection[int] = ()
) -> dict[int, Upserted]:
    """The caller holds the table's lock. Returns what the `counted` deliveries did to its keys."""
    shared = project.project_state()
    if table.lower() in shared.dropped_tables:
        return {}
    with project.working(f"Loading {table}"), project.warehouse() as warehouse:
        _upgrade(project, warehouse, table)
        # A lost table comes back whole, not with one feed's rows alone.
        feed = state.name if table in warehouse.tables() else None
        loads = implied_loads(project, state, table) if feed else all_implied_loads(project, table, state)
        dropped, claimant = shared.dropped_from(table), Claimant.of_table(project, table)
        with _naming_misfits(project, loads):
            return warehouse.sync(
                table,
                loads,
                project.archive.path,
                feed=feed,
                force=force,
                dropped=dropped,
                claimant=claimant,
                counted=counted,
            )


def upgrade(project: Project, table: str) -> None:
    """Gives a table of an earlier release the lineage that it lacks, without a load."""
    with lock(project, table):
        with project.warehouse() as warehouse:
            _upgrade(project, warehouse, table)
        mirror(project, table)


def _upgrade(project: Project, warehouse: warehouses.Warehouse, table: str) -> None:
    if not warehouse.is_outdated(table):
        return
    loads = []
    for feed in sorted(project.project_state().feeds_of(table)):
        with suppress(Tampered):  # one broken feed stops no other, and its own next load marks its rows
            loads += implied_loads(project, project.state(feed), table)
    warehouse.upgrade(table, loads, project.archive.path, Claimant.of_table(project, table))


@contextmanager
def _naming_misfits(project: Project, loads: Sequence[Load]) -> Iterator[None]:
    """The database's own error names no delivery, row or column."""
    try:
        yield
    except warehouses.CannotHold:
        capacity.require_all_fit(project, reversed(loads))
        raise


def mirror(project: Project, table: str, take_over: bool = False) -> None:
    if not project.settings.mirror:
        return
    behind = f"The table {table} is up to date, but its mirror is not."
    with project.working(f"Mirroring {table}"), project.warehouse() as warehouse:
        try:
            if table in warehouse.tables():
                claim = _claim_mirror(project, table, take_over)
                warehouses.mirror(warehouse, table, project.root / project.settings.mirror, claim)
        except Refused as error:
            raise MirrorBehind(f"{behind} {error.message}", *error.next_steps) from error
        except warehouses.Damaged:
            raise
        except Unavailable as error:
            now = Suggestion("rebuild", "to write it now")
            raise MirrorBehind(f"{behind} {error.message} The next load writes it.", *error.next_steps, now) from error


def _claim_mirror(project: Project, table: str, take_over: bool = False) -> str:
    return Claimant.of_mirror(project, table, take_over)(
        warehouses.mirror_holding(project.db, mirror_file(project, table))
    )


def drop(project: Project, table: str) -> None:
    """With its mirror. The caller holds the table's lock."""
    with project.warehouse() as warehouse:
        warehouse.drop(table, Claimant.of_table(project, table))
    if project.settings.mirror:
        _claim_mirror(project, table)
        mirror_file(project, table).unlink(missing_ok=True)


def hand_over(project: Project, moved: Project) -> None:
    """Gives what belongs to the project's log to the same log in its new place."""
    with moved.warehouse() as warehouse:
        holdings = {table: warehouse.holding(table) for table in warehouse.tables()}
        file = warehouses.file_of(moved.warehouse_url)
        own = [table for table in holdings if not Claimant(project, table, "table", file).objection(holdings[table])]
        for table in own:
            warehouse.claim(table, Claimant.of_table(moved, table, takes_over=True))
    if not project.settings.mirror:
        return
    for table in recorded_tables(project):
        holding = warehouses.mirror_holding(project.db, mirror_file(project, table))
        if Claimant.of_mirror(project, table).objection(holding):
            continue
        if table in holdings:
            mirror(moved, table, take_over=True)
        else:
            mirror_file(project, table).unlink(missing_ok=True)  # the rebuild in the new warehouse writes it again


def rebuild(project: Project, actor: Actor, table: str, take_over: bool = False) -> int:
    """From the recorded typed files, so that an upgrade changes no value. Returns the number of rows."""
    require_on_record(project, table)
    with lock(project, table):
        loads, dropped = all_implied_loads(project, table), project.project_state().dropped_from(table)
        with project.working(f"Rebuilding {table}"), project.warehouse() as warehouse, _naming_misfits(project, loads):
            warehouse.rebuild(table, loads, project.archive.path, dropped, Claimant.of_table(project, table, take_over))
            rows = warehouse.row_count(table) if table in warehouse.tables() else 0
        with project.project_journal() as journal:
            journal.record(actor, Rebuilt(table=table, rows=rows, take_over=take_over))
        mirror(project, table, take_over)
    return rows


def differences(project: Project, table: str) -> list[warehouses.Difference]:
    with lock(project, table):
        loads, dropped = all_implied_loads(project, table), project.project_state().dropped_from(table)
        with project.working(f"Checking {table}"), project.warehouse() as warehouse:
            return warehouse.differences(table, loads, project.archive.path, dropped)
