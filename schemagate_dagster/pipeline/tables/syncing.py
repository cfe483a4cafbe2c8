"""Making the warehouse agree with the record, and finding where it does not."""

from collections.abc import Collection
from contextlib import AbstractContextManager

from schemagate_dagster import warehouse as warehouses
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Unavailable
from schemagate_dagster.domain.events import Rebuilt
from schemagate_dagster.domain.state import FeedState
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.tables.implied import all_implied_loads, implied_loads, require_on_record


def lock(project: Project, table: str) -> AbstractContextManager[None]:
    return project.log.locks.hold(f"the table {table.lower()}")


def sync(project: Project, state: FeedState, table: str, force: Collection[int] = ()) -> None:
    """The caller holds the table's lock."""
    shared = project.project_state()
    if table.lower() in shared.dropped_tables:
        return
    with project.working(f"Loading {table}"), project.warehouse() as warehouse:
        # A lost table comes back whole, not with one feed's rows alone.
        feed = state.name if table in warehouse.tables() else None
        loads = implied_loads(project, state, table) if feed else all_implied_loads(project, table, state)
        warehouse.sync(table, loads, project.archive.path, feed=feed, force=force, dropped=shared.dropped_from(table))


def mirror(project: Project, table: str) -> None:
    if not project.settings.mirror:
        return
    with project.working(f"Mirroring {table}"), project.warehouse() as warehouse:
        try:
            if table in warehouse.tables():
                warehouses.mirror(warehouse, table, project.root / project.settings.mirror)
        except Unavailable as error:
            again = "The next load writes it, and so does: schemagate rebuild"
            raise Unavailable(f"The table {table} is up to date, but its mirror is not. {error} {again}") from error


def rebuild(project: Project, actor: Actor, table: str) -> int:
    """From the recorded typed files, so that an upgrade changes no value. Returns the number of rows."""
    require_on_record(project, table)
    with lock(project, table):
        loads, dropped = all_implied_loads(project, table), project.project_state().dropped_from(table)
        with project.working(f"Rebuilding {table}"), project.warehouse() as warehouse:
            warehouse.rebuild(table, loads, project.archive.path, dropped)
            rows = warehouse.row_count(table) if table in warehouse.tables() else 0
        with project.project_journal() as journal:
            journal.record(actor, Rebuilt(table=table, rows=rows))
        mirror(project, table)
    return rows


def differences(project: Project, table: str) -> list[warehouses.Difference]:
    with lock(project, table):
        loads, dropped = all_implied_loads(project, table), project.project_state().dropped_from(table)
        with project.working(f"Checking {table}"), project.warehouse() as warehouse:
            return warehouse.differences(table, loads, project.archive.path, dropped)
