"""The sensor that follows the audit log: it resumes what people have cleared, and shows what they did elsewhere."""

from datetime import UTC, datetime, timedelta

import dagster as dg

from schemagate_dagster.domain.events import feed_stream
from schemagate_dagster.domain.state import FeedState
from schemagate_dagster.orchestration import history, metadata, waiting
from schemagate_dagster.orchestration.catalog import Catalog, FeedNode, TableNode
from schemagate_dagster.orchestration.progress import FeedProgress
from schemagate_dagster.orchestration.sensors import runs
from schemagate_dagster.orchestration.sensors.ticks import INTERVAL_SECONDS, Tick, ticking
from schemagate_dagster.pipeline.running import due

_HANDOVER = timedelta(minutes=1)
"""How long whoever has taken a file is given to stage it, before this sensor steps in."""


def resume_sensor(catalog: Catalog) -> dg.SensorDefinition:
    @dg.sensor(
        name=catalog.name("resume"),
        description="Resumes what an approval, switch or release has cleared, and shows the command line's work.",
        asset_selection=catalog.selection,
        minimum_interval_seconds=INTERVAL_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def follow(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        with ticking(context, catalog) as tick:
            positions, busy = tick.project.log.positions(), runs.busy_feeds(context.instance, catalog)
            tables: dict[dg.AssetKey, dg.AssetMaterialization] = {}
            for feed in catalog.feeds:
                position = positions.get(feed_stream(feed.name))
                if (mark := runs.mark(feed, position, positions)) in tick.remembered:
                    tick.kept.add(mark)
                elif feed.name not in busy and tick.has_time:
                    with tick.isolating(feed.name):
                        _follow(tick, feed, position, mark, tables)
            for event in tables.values():
                history.report(context.instance, event)
            return tick.result("Nothing is cleared to resume.")

    return follow


def _follow(
    tick: Tick, feed: FeedNode, position: int | None, mark: str, tables: dict[dg.AssetKey, dg.AssetMaterialization]
) -> None:
    project, instance = tick.project, tick.context.instance
    state = project.state(feed.name)
    if state.position != position or _is_arriving(state):
        return  # someone is at work on the feed
    tick.add_partitions(feed, history.missing_partitions(instance, feed, state))
    if feed.config and feed.table:
        work = runs.Work(feed, feed.table, due(project, state), mark)
        if (work.deliveries or state.unsynced) and not runs.is_done(instance, work):
            tick.works.append(work)
            return
    progress = FeedProgress(project, feed, state)
    history.report_if_changed(instance, waiting.check(progress))
    for _, events in history.missing_events(instance, progress):
        if not tick.has_time:
            return
        if feed.table and feed.table.key not in tables and history.publishes(feed, events):
            tables |= _table_event(tick, feed.table)
        for event in events:
            history.report(instance, event)
    if history.remove_partitions(instance, progress):
        tick.kept.add(mark)


def _is_arriving(state: FeedState) -> bool:
    """Whoever has just taken a file is about to stage it, or to launch the run that will."""
    since = datetime.now(UTC) - _HANDOVER
    return any(not (d.stagings or d.dismissed) and d.arrived > since for d in state.deliveries.values())


def _table_event(tick: Tick, table: TableNode) -> dict[dg.AssetKey, dg.AssetMaterialization]:
    found = metadata.of_table(tick.project, table)
    return {table.key: dg.AssetMaterialization(table.key, metadata=found)} if found else {}
