"""A feed's guarantees as asset checks and a freshness policy. A feed that states none gets neither."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache

import dagster as dg

from schemagate_dagster.domain.guarantees import Guarantees
from schemagate_dagster.domain.timetable import BreachKind, Timetable, tick
from schemagate_dagster.orchestration import markdown, metadata
from schemagate_dagster.orchestration.catalog import Asset, Catalog, FeedNode
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.views.suggestions import excusing

_KINDS: dict[str, tuple[BreachKind, ...]] = {"on_time": ("late",), "complete": ("missing", "gap")}
_MET = {"on_time": "No file is late.", "complete": "No period is missing, and no gap is too long."}
_DESCRIPTIONS = {
    "on_time": "Warns while a file is later than the feed's guarantee allows.",
    "complete": "Warns while a period has no file, or the gap between two files is too long.",
}
_MOST_BREACHES = 20
"""The feed's page on the site has them all."""


def checks_of(feed: FeedNode) -> list[str]:
    promised = _promised(feed)
    stated = {
        "on_time": promised.due or promised.every,
        "complete": promised.every or promised.max_gap_days is not None,
    }
    return [name for name, is_stated in stated.items() if is_stated]


def guarantee_checks(catalog: Catalog) -> list[dg.AssetChecksDefinition]:
    return [_checks(catalog, feed) for feed in catalog.feeds if checks_of(feed)]


def results(project: Project, feed: FeedNode, now: datetime) -> Iterator[dg.AssetCheckResult]:
    """Only warnings: a late sender must not fail the run that loads another of its files."""
    breaches = Timetable.of(project.state(feed.name), project.files.config(feed.name), now).breaches()
    for name in checks_of(feed):
        found = [breach for breach in breaches if breach.kind in _KINDS[name]]
        found.sort(key=lambda breach: breach.deadline, reverse=True)
        details = metadata.link(feed.site_url, feed.page)
        details |= metadata.next_commands([excusing(feed.name, breach) for breach in found[:1]])
        description = found[0].summary if found else _MET[name]
        if len(found) > 1:
            details["breaches"] = dg.MetadataValue.md(markdown.bullets(b.summary for b in found[:_MOST_BREACHES]))
            description += f" {len(found) - 1:,} more went before it."
        yield dg.AssetCheckResult(
            asset_key=feed.key(Asset.PUBLISHED),
            check_name=name,
            passed=not found,
            severity=dg.AssetCheckSeverity.WARN,
            description=description,
            metadata=details,
        )


def freshness_policy(feed: FeedNode) -> dg.FreshnessPolicy | None:
    promised = _promised(feed)
    if not (promised.due and feed.config):
        return None
    return _policy(promised.due, feed.config.feed.timezone, promised.grace)


def _promised(feed: FeedNode) -> Guarantees:
    return feed.config.guarantees if feed.config else Guarantees()


def _checks(catalog: Catalog, feed: FeedNode) -> dg.AssetChecksDefinition:
    published = feed.key(Asset.PUBLISHED)
    specs = [dg.AssetCheckSpec(name, asset=published, description=_DESCRIPTIONS[name]) for name in checks_of(feed)]

    @dg.multi_asset_check(name=f"{feed.identifier}_guarantees", specs=specs, can_subset=True)
    def check(context: dg.AssetCheckExecutionContext):  # type: ignore[no-untyped-def]  # Dagster reads the annotation
        wanted = {key.name for key in context.selected_asset_check_keys}
        with Project(catalog.files) as project:
            yield from (result for result in results(project, feed, datetime.now(UTC)) if result.check_name in wanted)

    return check


@cache
def _policy(due: str, zone: str, grace: timedelta) -> dg.FreshnessPolicy:
    """Dagster's cron policy knows no grace, so the policy is the schedule's longest wait."""
    start = datetime(2024, 1, 1, 0, 0, 30, tzinfo=UTC)
    # Each hour of a week finds nights and weekends, and each week of a year finds long months.
    probes = [start + timedelta(hours=hour) for hour in range(7 * 24)]
    probes += [start + timedelta(weeks=week) for week in range(53)]
    longest, after = timedelta(0), start
    for probe in sorted(probes):
        if probe >= after:
            after = tick(due, zone, probe)
            longest = max(longest, after - tick(due, zone, probe, backwards=True))
    return dg.FreshnessPolicy.time_window(fail_window=longest + grace, warn_window=longest if grace else None)
