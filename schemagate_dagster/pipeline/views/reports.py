"""A feed's rows in the tables for BI. A file is opened only for a delivery or a period that has changed."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from itertools import islice

from schemagate_dagster.domain import reports
from schemagate_dagster.domain.dating import Period, periods_back
from schemagate_dagster.domain.feed import FeedConfig
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState
from schemagate_dagster.domain.timetable import PERIODS_BACK
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.tables.implied import implied_loads
from schemagate_dagster.pipeline.views.periods import FeedPeriod, FeedPeriods, add_up
from schemagate_dagster.pipeline.views.rejected import masked_left_out
from schemagate_dagster.warehouse import FeedReport, Stamps

_WITH_CELLS = (DeliveryStatus.HELD, DeliveryStatus.CLEARED, DeliveryStatus.LOADED)


def feed_report(
    project: Project, state: FeedState, config: FeedConfig | None, before: Stamps, now: datetime
) -> FeedReport:
    """Without a config, as for a feed whose YAML is gone, there are no periods."""
    report = FeedReport(state.name, state.position or 0, before, {"delivery_id": {}, "period": {}})
    configured_table = config.schema.table if config else ""
    next_table = state.active.table if state.active else configured_table
    _add_deliveries(project, report, state, next_table)
    if config:
        _add_periods(report, FeedPeriods(project, state, config, now), next_table)
    return report


def _add_deliveries(project: Project, report: FeedReport, state: FeedState, next_table: str) -> None:
    tables = {table for delivery in state.deliveries.values() for table in delivery.loads}
    shown = {(table, load.delivery) for table in tables for load in implied_loads(project, state, table)}
    mask = project.mask(state)
    masked = [sorted(each or ()) for each in (mask.hidden, mask.shown, mask.fields)] if mask else []
    for delivery in state.deliveries.values():
        verdict = state.verdict(delivery)
        table = state.spec(verdict.spec).table if verdict else next_table
        about: dict[str, object] = {"table_name": table, "delivery_id": delivery.number}
        row = about | _describe(state, delivery) | {"is_published": (table, delivery.number) in shown}
        if not _is_news(
            report, "delivery_id", str(delivery.number), row, verdict and (verdict.typed, verdict.left_out, *masked)
        ):
            continue
        report.rows[reports.DELIVERIES.name].append(row)
        if verdict and verdict.typed and verdict.left_out and state.status(delivery) in _WITH_CELLS:
            add_up(project, alone := FeedPeriod(state.name), state, [delivery])
            report.rows[reports.DELIVERY_TOTALS.name] += _totals(about, alone.totals)
            if verdict.counts.rejected:
                report.rejected.append((delivery.number, table, masked_left_out(project, verdict.left_out, mask)))


def _describe(state: FeedState, delivery: Delivery) -> dict[str, object]:
    verdict, period, upserted = state.verdict(delivery), delivery.period, delivery.upserted
    counts = verdict.counts if verdict and verdict.typed else None
    return {
        "file": delivery.file,
        "arrived_at": delivery.arrived,
        "period": period and str(period),
        **_days(period),
        "status": state.status(delivery).value,
        "is_purged": bool(delivery.purged),
        "findings": verdict and ", ".join(verdict.kinds),
        "spec_id": verdict and verdict.spec,
        "approvers": verdict and ", ".join(state.spec(verdict.spec).approvers.values()),
        "rows_read": counts and counts.read,
        "rows_good": counts and counts.loaded,
        "rows_rejected": counts and counts.rejected,
        "rows_skipped": counts and counts.skipped,
        "rows_added": upserted and upserted.added,
        "rows_overwritten": upserted and upserted.overwritten,
    }


def _add_periods(report: FeedReport, feed: FeedPeriods, table: str) -> None:
    periods: dict[Period, list[Delivery]] = {}
    if feed.is_numbered or not feed.timetable.guarantees.every:
        periods |= _numbered_periods(feed.state)
    if not feed.is_numbered:
        periods |= _calendar_periods(feed)
    settings = _digest(table, feed.config.owner, feed.config.guarantees, feed.timetable.zone)
    for period, deliveries in periods.items():
        stamps = [report.after["delivery_id"][str(delivery.number)] for delivery in deliveries]
        if _is_news(report, "period", str(period), settings, stamps, feed.status(period).status):
            _add_period(report, period, table, feed.in_full(period))


def _add_period(report: FeedReport, period: Period, table: str, line: FeedPeriod) -> None:
    if line.status == "fault":
        report.after["period"][str(period)] += " fault"  # so that the next refresh tries again
    about: dict[str, object] = {"table_name": table, "period": str(period)}
    figures = {"deliveries": len(line.deliveries), "rows_loaded": line.rows, "rows_rejected": line.rejected}
    outcome = {"status": line.status, "owner": line.owner}
    report.rows[reports.PERIODS.name].append({**about, **_days(period), **outcome, **figures})
    report.rows[reports.PERIOD_TOTALS.name] += _totals(about, line.totals)


def _days(period: Period | None) -> dict[str, date | None]:
    first, last = period.days if period and not period.label else (None, None)
    return {"period_start": first, "period_end": last}


def _numbered_periods(state: FeedState) -> dict[Period, list[Delivery]]:
    found = defaultdict(list)
    for delivery in state.deliveries.values():
        if delivery.period and delivery.period.label and not delivery.dismissed:
            found[delivery.period].append(delivery)
    return found


def _calendar_periods(feed: FeedPeriods) -> dict[Period, list[Delivery]]:
    """Each with the deliveries that touch it. They are of one length, so that no row is counted in two."""
    promised = feed.timetable.guarantees
    found = defaultdict(list)
    for covered, delivery in feed.placed:
        if not delivery.dismissed:
            for period in periods_back(covered, feed.grain):
                found[period].append(delivery)
    days = [period.start for period in found]
    days += [promised.since] if promised.since else []
    days += [feed.timetable.now.date()] if promised.is_stated else []
    span = islice(periods_back((min(days), max(days)), feed.grain), PERIODS_BACK) if days else ()
    return {period: [] for period in span} | found


def _is_news(report: FeedReport, subject: str, key: str, *causes: object) -> bool:
    """Stamps the subject with all that its rows follow from."""
    report.after[subject][key] = _digest(*causes)
    return report.after[subject][key] != report.before.get(subject, {}).get(key)


def _digest(*things: object) -> str:
    return hashlib.blake2b(ascii(things).encode(), digest_size=8).hexdigest()


def _totals(about: dict[str, object], totals: Mapping[str, Decimal]) -> list[dict[str, object]]:
    return [{**about, "field": name, "total": f"{total:f}"} for name, total in totals.items()]
