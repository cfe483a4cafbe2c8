"""The sensor that watches every landing folder."""

import dagster as dg

from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.events import feed_stream
from schemagate_dagster.orchestration import unshown
from schemagate_dagster.orchestration.catalog import Catalog, FeedNode, digest
from schemagate_dagster.orchestration.sensors import runs
from schemagate_dagster.orchestration.sensors.ticks import INTERVAL_SECONDS, Tick, ticking
from schemagate_dagster.pipeline.running import due
from schemagate_dagster.pipeline.steps import receive

_MOST_FILES = 500


def landing_sensor(catalog: Catalog) -> dg.SensorDefinition:
    @dg.sensor(
        name=catalog.name("landing"),
        description="Takes each new file from the landing folders once it has stopped growing.",
        asset_selection=catalog.selection,
        minimum_interval_seconds=INTERVAL_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def watch(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        with ticking(context, catalog) as tick:
            positions, busy = tick.project.log.positions(), runs.busy_feeds(context.instance, catalog)
            for feed in catalog.feeds:
                with tick.isolating(feed.name):
                    _look(tick, feed, positions.get(feed_stream(feed.name)), feed.name in busy)
            return tick.result("No new file is ready.")

    return watch


def _look(tick: Tick, feed: FeedNode, position: int | None, is_busy: bool) -> None:
    project = tick.project
    files = receive.scan(project, feed.name).files
    all_taken = digest(feed.name, position, [(file.name, file.stamp) for file in files])
    if not files or all_taken in tick.remembered:
        tick.kept |= tick.remembered & {all_taken}
        return
    if not tick.has_time:
        return
    new = {digest(feed.name, file.name, file.stamp): file for file in receive.unseen(project.state(feed.name), files)}
    sightings = list(new)[:_MOST_FILES]
    tick.kept.update(sightings or [all_taken])
    # A sender's timestamp proves nothing, so a file is ready once two ticks have seen the same size and time.
    ready = [new[sighting] for sighting in sightings if sighting in tick.remembered]
    if is_busy or not ready:
        return
    if not feed.table:
        tick.faults.append(f"{feed.name}: {feed.fault}")
        return
    with project.journal(feed.name) as journal:
        receive.take(project, SYSTEM, feed.name, ready)
        state = journal.state
    tick.add_partitions(feed, unshown.missing_partitions(tick.context.instance, feed, state))
    if deliveries := due(project, state):
        tick.works.append(runs.Work(feed, feed.table, deliveries, runs.mark(feed, state.position)))
