"""Whether the warehouse is there and holds what the log says, by its ledger alone."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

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
    loads: Mapping[str, set[tuple[int, int]]]
    """By feed, each as its delivery and spec."""


def glance(project: Project) -> dict[str, Seen] | None:
    """Each table that is there, or None if the warehouse is in use. It waits for no lock, and makes no warehouse."""
    url = project.warehouse_url
    if (file := warehouse.file_of(url)) and not file.exists():
        return {}
    try:
        with warehouse.open_warehouse(url, project.scratch, 0, project.settings.memory_limit) as opened:
            return {name: Seen(opened.holding(name), _by_feed(opened.loaded(name))) for name in opened.tables()}
    except warehouse.InUse:
        return None


def _by_feed(loads: Iterable[tuple[str, int, int]]) -> dict[str, set[tuple[int, int]]]:
    found = defaultdict(set)
    for feed, delivery, spec in loads:
        found[feed].add((delivery, spec))
    return found


class TableCheck:
    """Compares feeds with one glance. What they share is looked up once."""

    def __init__(self, project: Project, seen: Mapping[str, Seen]) -> None:
        self._project, self._seen = project, seen
        self._own_tables: set[str] = set()

    def require_sound(self, state: FeedState, next_table: str | None) -> None:
        """`state` was read before the glance. `next_table` is the one that the feed loads next."""
        project, seen = self._project, self._seen
        used = {spec.table for spec in state.specs.values() if spec.in_use}
        for table in sorted((seen.keys() & {*used, next_table}) - self._own_tables):
            Claimant.of_table(project, table)(seen[table].holding)
            self._own_tables.add(table)
        for table in sorted(used):
            implied = {(load.delivery, load.spec) for load in implied_loads(project, state, table)}
            found = seen[table].loads.get(state.name, set()) if table in seen else set()
            if found == implied or table.lower() in self._dropped_tables:
                continue
            rebuild = Suggestion(f"rebuild {table}", "to make the table again")
            if table not in seen:
                raise Tampered(f"The table {table} is on record, but not in the warehouse.", rebuild)
            if not _is_loading(project, state):
                raise Tampered(
                    f"The table {table} holds other deliveries of {state.name} than the log says, as an older copy "
                    "of the warehouse would.",
                    rebuild,
                )

    @cached_property
    def _dropped_tables(self) -> set[str]:
        return self._project.project_state().dropped_tables


def _is_loading(project: Project, state: FeedState) -> bool:
    newest = project.log.head(feed_stream(state.name))
    return state.unsynced or bool(state.loadable()) or (newest and newest.seq) != state.position
