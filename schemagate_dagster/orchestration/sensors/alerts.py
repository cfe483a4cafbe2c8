"""The sensor that notices late feeds and failed runs, and sends the alerts that are due."""

from contextlib import suppress
from datetime import UTC, datetime

import dagster as dg

from schemagate_dagster.domain.errors import SchemagateError
from schemagate_dagster.domain.events import feed_stream
from schemagate_dagster.domain.model import Model
from schemagate_dagster.orchestration import guarantees, history
from schemagate_dagster.orchestration.catalog import Catalog, FeedNode, digest
from schemagate_dagster.orchestration.sensors.run_ends import ends_of
from schemagate_dagster.pipeline.alerting.dispatch import send_due
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.upkeep import reporting

_INTERVAL_SECONDS = 15
"""Slower than the other sensors, since no load waits for it."""
_LOOK_AGAIN_SECONDS = 300
"""A feed can become late without any new entry in the audit log."""
_MOST_FEEDS, _MOST_RUNS = 150, 200
"""As many as fit well within Dagster's minute for a tick. The next tick takes the rest."""
_PROBLEMS_SHOWN = 5


class Cursor(Model):
    runs_seen: datetime
    looked_at: list[str]
    """A digest for each feed that needs no look yet. They only save work."""


def alerts_sensor(catalog: Catalog) -> dg.SensorDefinition:
    @dg.sensor(
        name=catalog.name("alerts"),
        description="Notices late feeds and failed runs, and sends what needs a person.",
        minimum_interval_seconds=_INTERVAL_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def watch(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        cursor = Cursor.model_validate_json(context.cursor) if context.cursor else None
        cursor, said = look(context.instance, catalog, cursor, datetime.now(UTC))
        return dg.SensorResult(skip_reason=said, cursor=cursor.model_dump_json() if cursor else "")

    return watch


def look(
    instance: dg.DagsterInstance, catalog: Catalog, cursor: Cursor | None, now: datetime
) -> tuple[Cursor | None, str]:
    """One tick. A feed is looked at when it has a new entry, and otherwise every few minutes."""
    with Project(catalog.files) as project:
        has_routes = bool(project.settings.alerts.routes)
        feeds = [feed for feed in catalog.feeds if has_routes or guarantees.checks_of(feed)]
        if not feeds:
            return None, "No feed states guarantees, and no alert route is configured."
        cursor = cursor or Cursor(runs_seen=now, looked_at=[])
        positions = _positions(project, feeds)
        time_slot = now.timestamp() // _LOOK_AGAIN_SECONDS
        marks = {name: digest(name, position, time_slot) for name, position in positions.items()}
        looked_at = set(cursor.looked_at) & set(marks.values())
        stale = [feed for feed in feeds if marks[feed.name] not in looked_at]
        stale.sort(key=lambda feed: positions[feed.name], reverse=True)
        stale = stale[:_MOST_FEEDS]
        problems = _update_guarantees(instance, project, list(filter(guarantees.checks_of, stale)), now)
    ended = dg.RunsFilter(
        statuses=[dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE], updated_after=cursor.runs_seen
    )
    runs = instance.get_run_records(ended, _MOST_RUNS, order_by="update_timestamp", ascending=True)
    ends = []
    if has_routes:
        ends = [end for run in runs for end in ends_of(instance, catalog, run.dagster_run)]
    result = send_due(catalog.files, now, ends, [feed.name for feed in stale])
    sent = [f"Sent {count:,} to {route}." for route, count in result.sent.items()] or ["Nothing was sent."]
    cursor = Cursor(
        runs_seen=runs[-1].update_timestamp if runs else cursor.runs_seen,
        looked_at=sorted(looked_at | {marks[feed.name] for feed in stale}),
    )
    return cursor, "\n".join([*sent, *result.problems, *problems[:_PROBLEMS_SHOWN]])


def _positions(project: Project, feeds: list[FeedNode]) -> dict[str, int]:
    """The number of each feed's newest entry, or 0."""
    by_stream: dict[str, int] = {}
    with suppress(SchemagateError):  # a store that is out of reach has an alert of its own
        by_stream = project.log.positions()
    return {feed.name: by_stream.get(feed_stream(feed.name), 0) for feed in feeds}


def _update_guarantees(
    instance: dg.DagsterInstance, project: Project, feeds: list[FeedNode], now: datetime
) -> list[str]:
    """In Dagster's checks and in the tables for BI, since a file that never comes starts no run. Returns the errors."""
    problems = []
    for feed in feeds:
        try:
            for check in guarantees.results(project, feed, now):
                history.report_if_changed(instance, check)
        except (SchemagateError, OSError) as error:
            problems.append(f"{feed.name}: {error}")
    if feeds:
        reporting.refresh(project, dict.fromkeys(feed.name for feed in feeds))
    return problems
