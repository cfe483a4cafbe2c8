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
_MOST_BREACHES = 20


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
        found = sorted((b for b in breaches if b.kind in _KINDS[name]), key=lambda b: b.deadline, reverse=True)
        details = metadata.next_commands([excusing(feed.name, breach) for breach in found[:1]])
        if len(found) > 1:
            details["breaches"] = dg.MetadataValue.md(markdown.bullets(b.summary for b in found[:_MOST_BREACHES]))
        more = f" {len(found) - 1:,} more went before it." * (len(found) > 1)
        yield dg.AssetCheckResult(
            asset_key=feed.key(Asset.PUBLISHED),
            check_name=name,
            passed=not found,
            severity=dg.AssetCheckSeverity.WARN,
            description=found[0].summary + more if found else _MET[name],
            metadata=details,
        )


def freshness_policy(feed: FeedNode) -> dg.FreshnessPolicy | None:
    promised = _promised(feed)
    return _policy(promised.due, feed.config.feed.timezone, promised.grace) if promised.due and feed.config else None


def _promised(feed: FeedNode) -> Guarantees:
    return feed.config.guarantees if feed.config else Guarantees()


def _checks(catalog: Catalog, feed: FeedNode) -> dg.AssetChecksDefinition:
    specs = [dg.AssetCheckSpec(name, asset=feed.key(Asset.PUBLISHED)) for name in checks_of(feed)]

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
    probes = [*(start + timedelta(hours=n) for n in range(7 * 24)), *(start + timedelta(weeks=n) for n in range(53))]
    longest, after = timedelta(0), start
    for probe in sorted(probes):
        if probe >= after:
            after = tick(due, zone, probe)
            longest = max(longest, after - tick(due, zone, probe, backwards=True))
    return dg.FreshnessPolicy.time_window(fail_window=longest + grace, warn_window=longest if grace else None)


def report_changed(instance: dg.DagsterInstance, project: Project, feed: FeedNode, now: datetime) -> None:
    """Only those whose result has changed."""
    asset = feed.key(Asset.PUBLISHED)
    for result in results(project, feed, now):
        key = dg.AssetCheckKey(asset, result.check_name or "")
        last = instance.get_latest_asset_check_evaluation_record(key)
        shown = last and last.evaluation  # only a plan, if a run skipped the check
        if not (isinstance(shown, dg.AssetCheckEvaluation) and shown.description == result.description):
            evaluation = dg.AssetCheckEvaluation(
                asset,
                key.name,
                result.passed,
                result.metadata,
                severity=result.severity,
                description=result.description,
            )
            instance.report_runless_asset_event(evaluation)
