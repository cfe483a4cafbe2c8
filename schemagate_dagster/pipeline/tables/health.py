"""Whether the warehouse is there and holds what the record says, by its ledger alone."""

from collections.abc import Mapping
from dataclasses import dataclass

from schemagate_dagster import warehouse
from schemagate_dagster.domain.errors import Tampered
from schemagate_dagster.domain.events import feed_stream
from schemagate_dagster.domain.state import FeedState
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.tables.implied import implied_loads
from schemagate_dagster.pipeline.tables.ownership import Claimant


@dataclass(frozen=True)
class Seen:
    holding: warehouse.Holding
    loads: set[tuple[str, int, int]]
    """Each as its feed, delivery and spec."""


def glance(project: Project) -> dict[str, Seen] | None:
    """Each table that is there, or None if the warehouse is in use. It waits for no lock, and makes no warehouse."""
    url = project.warehouse_url
    if (file := warehouse.file_of(url)) and not file.exists():
        return {}
    try:
        with warehouse.open_warehouse(url, project.scratch, 0, project.settings.memory_limit) as opened:
            return {name: Seen(opened.holding(name), opened.loaded(name)) for name in opened.tables()}
    except warehouse.InUse:
        return None


def require_sound(project: Project, state: FeedState, seen: Mapping[str, Seen], next_table: str | None) -> None:
    """`state` was read before the glance. `next_table` is the one that the feed loads next."""
    used = {spec.table for spec in state.specs.values() if spec.in_use}
    for table in sorted(seen.keys() & {*used, next_table}):
        Claimant.of_table(project, table)(seen[table].holding)
    for table in sorted(used):
        implied = {(load.feed, load.delivery, load.spec) for load in implied_loads(project, state, table)}
        found = {load for load in seen[table].loads if load[0] == state.name} if table in seen else set()
        if found == implied or table.lower() in project.project_state().dropped_tables:
            continue
        rebuild = Suggestion(f"rebuild {table}", "to make the table again")
        if table not in seen:
            raise Tampered(f"The table {table} is on record, but not in the warehouse.", rebuild)
        if not _is_loading(project, state):
            raise Tampered(
                f"The table {table} holds other deliveries of {state.name} than the record says, as an older copy of "
                "the warehouse would.",
                rebuild,
            )


def _is_loading(project: Project, state: FeedState) -> bool:
    newest = project.log.head(feed_stream(state.name))
    return state.unsynced or bool(state.loadable()) or (newest and newest.seq) != state.position
