"""A feed's guarantees against its record: what is overdue, and excusing it."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import get_args

from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.dating import Grain, Period
from schemagate_dagster.domain.errors import Invalid, NotFound
from schemagate_dagster.domain.events import Entry, feed_stream
from schemagate_dagster.domain.events.notices import Excused
from schemagate_dagster.domain.feed import Feed
from schemagate_dagster.domain.guarantees import Guarantees
from schemagate_dagster.domain.state import DeliveryStatus, FeedState
from schemagate_dagster.domain.timetable import Breach, Days, Timetable, overlap
from schemagate_dagster.pipeline.access import authorize
from schemagate_dagster.pipeline.journal import Journal
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.views import Step

_NOT_COME = (DeliveryStatus.UNREADABLE, DeliveryStatus.DISMISSED, DeliveryStatus.RETRACTED)
_LAST_DAY = date(2200, 1, 1)


def read_feed(project: Project, feed: str) -> Journal[FeedState]:
    """Its entries and state, without the lock: for looking, not for recording."""
    return Journal(project.log, feed_stream(feed), FeedState(feed))


def promises(project: Project, feed: str) -> Guarantees:
    config = project.files.feed(feed)
    return config.promises(project.files.schema(config.schema_name))


def timetable(record: Journal[FeedState], config: Feed, guarantees: Guarantees, now: datetime) -> Timetable:
    """A held file has come, and has an alert of its own."""
    come = [d for d in record.state.deliveries.values() if record.state.status(d) not in _NOT_COME]
    return Timetable(guarantees, config.timezone, come, _excused(record.stream.entries), now)


def timetable_of(project: Project, feed: str, now: datetime) -> Timetable:
    return timetable(read_feed(project, feed), project.files.feed(feed), promises(project, feed), now)


def excuse(project: Project, actor: Actor, feed: str, days: Days, reason: str, withdraw: bool = False) -> None:
    """Records that no file is owed for these days, or with `withdraw` that one is owed again."""
    if not days[0] <= days[1] < _LAST_DAY:
        raise Invalid(f"An excuse cannot run from {days[0]} to {days[1]}. Check its last day.")
    grain = promises(project, feed).every
    if grain and not withdraw:
        first, last = (Period.around(day, grain) for day in days)
        if (first.start, last.end) != days and first == last:
            raise Invalid(f"{feed} sends a file for each {grain}, so a part of one cannot be excused. Name {first}.")
    authorize(project, actor, "operator", feed)
    with project.journal(feed) as journal:
        excused = _excused(journal.stream.entries)
        if withdraw and not any(overlap(days, each) for each in excused):
            raise NotFound(f"No excuse of {feed} touches these days. See: schemagate audit show --feed {feed} -v")
        if withdraw or days not in excused:
            journal.record(actor, Excused(first=days[0], last=days[1], reason=reason, withdrawn=withdraw))


def excuse_step(feed: str, breach: Breach) -> Step:
    first, last = breach.days
    whole = (Period.around(first, grain) for grain in get_args(Grain))
    period = next((str(p) for p in whole if (p.start, p.end) == breach.days), f"{first} --through {last}")
    return Step(f"excuse --feed {feed} --period {period} --reason TEXT", "if no file is owed")


def _excused(entries: Sequence[Entry]) -> list[Days]:
    excused: list[Days] = []
    for entry in entries:
        if isinstance(event := entry.event, Excused):
            days = event.first, event.last
            excused = [each for each in excused if not overlap(each, days)] if event.withdrawn else [*excused, days]
    return excused
