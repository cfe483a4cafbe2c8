"""What the log implies: which tables there are, and which loads each should hold."""

from itertools import groupby

from schemagate_dagster.domain import ranking
from schemagate_dagster.domain.errors import NotFound
from schemagate_dagster.domain.loads import KeyScope, Load
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import Delivery, FeedState
from schemagate_dagster.pipeline.project import Project


def implied_loads(project: Project, state: FeedState, table: str) -> list[Load]:
    """The feed's live, unhidden deliveries in the table."""
    live = [d for d in state.deliveries.values() if d.is_live and table in d.loads]
    specs = {number: project.spec(state.specs[number]) for number in {d.loads[table] for d in live}}
    shown = ranking.unhidden(live, lambda d: specs[d.loads[table]].terms.load)
    loads = []
    for _, same_turn in groupby(shown, lambda d: (d.day, d.turn)):
        for tie, delivery in enumerate(same_turn):
            number = delivery.loads[table]
            loads.append(_load(delivery, tie, number, specs[number]))
    return loads


def all_implied_loads(project: Project, table: str, but: FeedState | None = None) -> list[Load]:
    """Of every feed of the table. `but` stands in for its own feed's recorded state."""
    feeds = sorted(project.project_state().feeds_of(table))
    states = (but if but and but.name == feed else project.state(feed) for feed in feeds)
    return [load for state in states for load in implied_loads(project, state, table)]


def recorded_tables(project: Project) -> list[str]:
    """The tables that some spec has been used for, less those that were dropped."""
    shared = project.project_state()
    states = map(project.state, sorted({feed for feeds in shared.table_feeds.values() for feed in feeds}))
    used = {spec.table for state in states for spec in state.specs.values() if spec.in_use}
    return sorted(table for table in used if table.lower() not in shared.dropped_tables)


def require_on_record(project: Project, table: str) -> None:
    if table not in (known := recorded_tables(project)):
        raise NotFound(f"The log has no table '{table}'. It has: {', '.join(known) or 'none yet'}.")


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
        marks={"_period": str(delivery.period) if delivery.period else None, "_corrected": False},
    )
