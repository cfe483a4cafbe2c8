"""Saying that a feed owes no file, and taking that back."""

from datetime import UTC, date, datetime, timedelta

from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.dating import Days, Period, overlap
from schemagate_dagster.domain.errors import Invalid, NotFound
from schemagate_dagster.domain.events import Excused
from schemagate_dagster.domain.state import Delivery, Excuse, FeedState
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.timetable import Timetable
from schemagate_dagster.pipeline.people.access import deciding
from schemagate_dagster.pipeline.project import Project

_LAST_DAY = date(2200, 1, 1)
_PLAUSIBLE_YEARS = 10
"""An excuse that starts further ahead, or that ends this long before the feed began, has a mistyped year."""


def excuse_period(
    project: Project,
    actor: Actor,
    feed: str,
    period: Period,
    reason: str,
    through: date | None = None,
    withdraw: bool = False,
) -> list[Excuse]:
    """As `record_excuse`, for a period and any further days up to `through`."""
    if period.label and through:
        raise Invalid(f"{period} is a numbered period, which has no days to go on from. Name each one by itself.")
    days = period.start, through or period.end
    return record_excuse(project, actor, feed, days, reason, withdraw, period.label)


def record_excuse(
    project: Project, actor: Actor, feed: str, days: Days, reason: str, withdraw: bool = False, label: str = ""
) -> list[Excuse]:
    """Records that no file is owed for these days, or with `withdraw` that one is owed again.

    Returns the excuses that now cover just these days, or those that have ended.
    """
    if not days[0] <= days[1] < _LAST_DAY:
        raise Invalid(f"An excuse cannot run from {days[0]} to {days[1]}. Check its last day.")
    if not reason.strip():
        raise Invalid("Give a reason. It goes on record.")
    config = project.files.config(feed)
    event = Excused(first=days[0], last=days[1], label=label, reason=reason, withdrawn=withdraw)
    with deciding(project, actor, "operator", feed) as journal:
        state = journal.state
        touched = [excuse for excuse in state.excuses if excuse.touches(days, label)]
        if withdraw:
            if not touched:
                listing = Suggestion(f"status --feed {feed}", "to see its excuses")
                raise NotFound(f"No excuse of {feed} touches these days.", listing)
            journal.record(actor, event)
            return touched
        if same := [excuse for excuse in touched if excuse.days == days]:
            return same
        timetable = Timetable.of(state, config, datetime.now(UTC))
        _require_plausible_year(feed, timetable, days)
        if label:
            _require_numbered_and_owed(state, label)
        else:
            _require_whole_period(feed, timetable, days)
            _require_owed(state, timetable, days)
        journal.record(actor, event)
        return state.excuses[-1:]


def _require_plausible_year(feed: str, timetable: Timetable, days: Days) -> None:
    today, margin = timetable.today, timedelta(366 * _PLAUSIBLE_YEARS)
    began = min([today, timetable.guarantees.since or today, *(delivery.day for delivery in timetable.deliveries)])
    if days[0] > today + margin:
        raise Invalid(f"{days[0]} is more than {_PLAUSIBLE_YEARS} years ahead. Check the year.")
    if days[1] < began - margin:
        raise Invalid(f"{days[1]} is more than {_PLAUSIBLE_YEARS} years before {feed} began. Check the year.")


def _require_numbered_and_owed(state: FeedState, label: str) -> None:
    numbered = [d for d in state.deliveries.values() if d.period and d.period.label]
    if state.deliveries and not numbered:
        raise Invalid(f"The files of {state.name} are not for numbered periods. Name a month or a day.")
    for delivery in numbered:
        if delivery.is_live and str(delivery.period) == label:
            raise _already_loaded(delivery)


def _require_whole_period(feed: str, timetable: Timetable, days: Days) -> None:
    """An excuse for a part of a period would be on record, and change nothing."""
    grain = timetable.guarantees.every
    if grain is None or any(breach.days == days for breach in timetable.breaches()):
        return
    first = Period.around(days[0], grain)
    first_whole = first if first.start == days[0] else first.next()
    if first_whole.end > days[1]:
        raise Invalid(f"{feed} sends a file for each {grain}, so a part of one cannot be excused. Name {first}.")


def _require_owed(state: FeedState, timetable: Timetable, days: Days) -> None:
    promised = timetable.guarantees
    if promised.since and days[1] < promised.since:
        raise Invalid(f"{state.name} owes no file before {promised.since}, so there is nothing to excuse.")
    if promised.is_stated and not promised.every:
        return  # it is late by its arrivals, whichever days its files are for
    if any(overlap(breach.days, days) for breach in timetable.breaches()):
        return
    for delivery in state.deliveries.values():
        period = delivery.period
        if delivery.is_live and period and not period.label and period.covers(days):
            raise _already_loaded(delivery)


def _already_loaded(delivery: Delivery) -> Invalid:
    return Invalid(f"Delivery {delivery.number} is loaded for {delivery.period}, so there is nothing to excuse.")
