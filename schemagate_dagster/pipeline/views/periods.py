"""How each feed stands for one period, as at a month's end."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Context, Decimal
from typing import Literal

from schemagate_dagster.domain import ranking
from schemagate_dagster.domain.dating import Days, Period, overlap
from schemagate_dagster.domain.errors import SchemagateError
from schemagate_dagster.domain.events import Judged
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.timetable import Timetable
from schemagate_dagster.drift import Measures
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.views.deliveries import delivery_view
from schemagate_dagster.pipeline.views.suggestions import excusing

PeriodStatus = Literal["fault", "held", "waiting", "late", "missing", "expected", "loaded", "excused", "not-due"]
"""The first that applies."""
_EXACT, _DOUBLE = Context(prec=400), Context(prec=15)
_UNLOADED: dict[PeriodStatus, tuple[DeliveryStatus, ...]] = {
    "held": (DeliveryStatus.HELD, DeliveryStatus.UNREADABLE),
    "waiting": (DeliveryStatus.WAITING, DeliveryStatus.CLEARED),
}


@dataclass
class FeedPeriod:
    feed: str
    status: PeriodStatus = "fault"
    owner: str | None = None
    summary: str = ""
    suggestions: Sequence[Suggestion] = ()
    deliveries: list[int] = field(default_factory=list)
    """The loaded ones that the figures are of. One that another of the period has replaced is left out."""
    rows: int = 0
    rejected: int = 0
    totals: dict[str, Decimal] = field(default_factory=dict)
    """Of the number fields, as they were delivered."""


def period_status(project: Project, period: Period, now: datetime, feeds: Sequence[str] = ()) -> list[FeedPeriod]:
    lines = [FeedPeriod(name) for name in feeds or project.files.feed_names()]
    for line in lines:
        try:
            _fill(project, line, period, now)
        except (SchemagateError, OSError) as error:
            line.status, line.summary = "fault", str(error)
    return lines


def _fill(project: Project, line: FeedPeriod, period: Period, now: datetime) -> None:
    config, state = project.files.config(line.feed), project.state(line.feed)
    timetable, line.owner = Timetable.of(state, config, now), config.owner
    days = period.days
    if period.label:
        touching = counted = [d for d in state.deliveries.values() if d.period == period]
    else:
        placed = filter(timetable.in_calendar, state.deliveries.values())
        touching = [d for d in placed if overlap(timetable.days_of(d), days)]
        # A file that reaches past the period is counted once: where it starts.
        counted = [d for d in touching if timetable.days_of(d)[0] >= days[0]]
    add_up(project, line, state, [d for d in counted if d.is_live])
    for standing, statuses in _UNLOADED.items():
        if unloaded := [d for d in touching if state.status(d) in statuses]:
            view = delivery_view(project, state, unloaded[0].number)
            line.status, line.summary, line.suggestions = standing, view.summary + _more(unloaded), view.suggestions
            return
    if not period.label:
        _by_timetable(line, timetable, days, [d for d in touching if d.is_live])
    elif line.deliveries:
        line.status = "loaded"
    else:
        line.status, line.summary = "missing", "No file for it is loaded."


def _by_timetable(line: FeedPeriod, timetable: Timetable, days: Days, live: Sequence[Delivery]) -> None:
    # Lateness by arrival says nothing against a period whose own file is here.
    is_whole = any(d.period and d.period.start <= days[0] and days[1] <= d.period.end for d in live)
    breaches = [] if is_whole else [breach for breach in timetable.breaches() if overlap(breach.days, days)]
    if breaches:
        line.status = "late" if all(breach.kind == "late" for breach in breaches) else "missing"
        line.summary = breaches[0].summary + _more(breaches)
        line.suggestions = [excusing(line.feed, breaches[0])]
    elif not is_whole and (deadline := timetable.next_deadline(days)):
        line.status, line.summary = "expected", f"A file is due by {timetable.shown(deadline)}."
    elif live:
        line.status = "loaded"
        if not line.deliveries:
            line.summary = f"Delivery {live[-1].number} starts earlier, and its figures count there."
    elif timetable.is_excused(days):
        line.status = "excused"
    elif timetable.expects(days):
        line.status, line.summary = "missing", "No file for it is loaded."
    else:
        line.status = "not-due"


def add_up(project: Project, line: FeedPeriod, state: FeedState, live: Sequence[Delivery]) -> None:
    verdicts: dict[int, Judged] = {d.number: verdict for d in live if (verdict := state.verdict(d))}
    specs = {number: project.spec(state.spec(verdict.spec)) for number, verdict in verdicts.items()}
    for delivery in ranking.unhidden(live, lambda d: specs[d.number].terms.load):
        verdict, fields = verdicts[delivery.number], specs[delivery.number].contract.by_name
        line.deliveries.append(delivery.number)
        line.rows += verdict.counts.loaded
        line.rejected += verdict.counts.rejected
        for name, total in project.archive.model(verdict.measures or "", Measures).totals.items():
            if (
                name not in (*specs[delivery.number].contract.key, *specs[delivery.number].contract.sensitive_fields)
                and fields[name].unit != "percent"
            ):
                line.totals[name] = _EXACT.add(line.totals.get(name, Decimal(0)), _plain(total, fields[name]))


def _plain(total: Decimal, field: Field) -> Decimal:
    """Without needless zeros, and without a double's noise."""
    total = (_DOUBLE if field.type == "number" and not field.is_exact else _EXACT).normalize(total)
    places = field.scale if field.scale is not None else 2 * bool(field.currency)
    return _EXACT.add(total, Decimal(0).scaleb(-places))


def _more(things: Sequence[object]) -> str:
    return f" There {'are' if len(things) > 2 else 'is'} {len(things) - 1:,} more." if len(things) > 1 else ""
