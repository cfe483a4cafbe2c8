"""Periods of different kinds for the same days, such as a quarter and its months. Neither hides the other."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple, get_args

from schemagate_dagster.domain import ranking
from schemagate_dagster.domain.dating import Grain, Period, overlap
from schemagate_dagster.domain.events import Judged
from schemagate_dagster.domain.findings import PERIODS_OVERLAP, Finding, Severity
from schemagate_dagster.domain.state import Delivery, FeedState
from schemagate_dagster.drift import Measures, periods
from schemagate_dagster.pipeline.project import Project

_DELIVERIES_SHOWN = 3


class _Extent(NamedTuple):
    length: int
    """The place of its grain, shortest first."""
    first: date
    middle: date
    last: date

    def holds(self, other: "_Extent") -> bool:
        return self.first <= other.middle <= self.last


def overlapped(project: Project, state: FeedState, delivery: Delivery, verdict: Judged) -> list[Delivery]:
    """Those that would count beside it for the same days."""
    period, mode = delivery.period, project.spec(state.spec(verdict.spec)).terms.load
    if not period or mode != "period" or project.files.feed(state.name).same_date == "add":
        return []
    accepted = (d for d in state.accepted() if d.number not in (delivery.number, delivery.replaces))
    others = [d for d in ranking.unhidden(accepted, lambda _: mode) if d.period and _may_overlap(period, d.period)]
    if not (others and (own := _extent(project, period, verdict))):
        return []
    return [d for d in others if (other := _extent(project, d.period, state.verdict(d))) and _coincide(own, other)]


def findings(project: Project, state: FeedState, delivery: Delivery, verdict: Judged) -> Iterator[Finding]:
    if others := overlapped(project, state, delivery, verdict):
        yield Finding(
            kind=PERIODS_OVERLAP,
            severity=Severity.VALUES,
            summary=described(delivery, others),
            expected="one file for any day",
            seen=str(delivery.period),
            cause="The periods are of different kinds, so neither file would hide the other, and both would count.",
        )


def described(delivery: Delivery, others: list[Delivery]) -> str:
    names = ", ".join(f"{d.number} ({d.period})" for d in others[:_DELIVERIES_SHOWN])
    more = f" and {len(others) - _DELIVERIES_SHOWN:,} more" if len(others) > _DELIVERIES_SHOWN else ""
    return f"The file, for {delivery.period}, shares days with deliver{'ies' if others[1:] else 'y'} {names}{more}."


def _may_overlap(one: Period, other: Period) -> bool:
    if len({(period.grain, re.sub(r"\d", "", period.label)) for period in (one, other)}) == 1:
        return False
    return overlap(periods.possible_days(one), periods.possible_days(other))


def _extent(project: Project, period: Period | None, verdict: Judged | None) -> _Extent | None:
    """The days of the period that its rows are for. Only its rows can say which days a numbered period has."""
    if not (period and verdict and verdict.measures and verdict.counts.loaded):
        return None
    length = get_args(Grain).index(period.grain)
    days = periods.deciles_inside(period, project.archive.model(verdict.measures, Measures))
    if period.label:
        # The outer tenths may be late entries.
        return _Extent(length, days[1], days[len(days) // 2], days[-2]) if days else None
    if days:
        return _Extent(length, max(days[0], period.start), days[len(days) // 2], min(days[-1], period.end))
    return _Extent(length, period.start, period.start + (period.end - period.start) // 2, period.end)


def _coincide(one: _Extent, other: _Extent) -> bool:
    shorter, longer = sorted((one, other))
    return longer.holds(shorter) and (shorter.length < longer.length or shorter.holds(longer))
