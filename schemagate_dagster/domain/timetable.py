"""When a feed's files are due, and which of them have not come."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property, lru_cache
from typing import Literal, Self
from zoneinfo import ZoneInfo

from schemagate_dagster.domain.dating import Days, Grain, Period, overlap
from schemagate_dagster.domain.feed import FeedConfig
from schemagate_dagster.domain.guarantees import Guarantees
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState

BreachKind = Literal["late", "missing", "gap"]
_DAY, _INSTANT = timedelta(days=1), timedelta(seconds=1)
_GRAIN_DAYS: dict[Grain, int] = {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}
_NOT_COME = (DeliveryStatus.UNREADABLE, DeliveryStatus.DISMISSED, DeliveryStatus.RETRACTED)
PERIODS_BACK = 400
"""How far back missing files are looked for: over a year of daily ones, and still quick."""
_DAYS_BACK = 3660
"""Ten years, which is the nearer limit for months and longer periods."""
_ARRIVALS_BACK = 30
"""Older arrivals no longer change which due time the newest one counts for."""


@dataclass(frozen=True)
class Breach:
    kind: BreachKind
    key: str
    """The same for as long as the breach lasts."""
    days: Days
    """What an excuse must cover."""
    deadline: datetime
    """The latest one that it has broken."""
    summary: str


@dataclass(frozen=True)
class Timetable:
    guarantees: Guarantees
    zone: str
    deliveries: Sequence[Delivery]
    """Those that count as having come, in order of arrival."""
    excused: Sequence[Days]
    now: datetime

    @classmethod
    def of(cls, state: FeedState, config: FeedConfig, now: datetime) -> Self:
        """A held file has come, and has an alert of its own. So has an undated one that another has replaced."""
        deliveries = state.deliveries.values()
        replaced = {d.replaces for d in deliveries if d.loads and not d.period}
        come = [d for d in deliveries if state.status(d) not in _NOT_COME or d.number in replaced]
        return cls(config.guarantees, config.feed.timezone, come, state.excused, now)

    @cached_property
    def today(self) -> date:
        return self._day(self.now)

    def breaches(self) -> list[Breach]:
        overdue = self._unfilled_periods() if self.guarantees.every else self._silence()
        return [*overdue, *self._gaps()]

    def days_of(self, delivery: Delivery) -> Days:
        """What a file is for: its period if that has days, or else the one that was due when it came."""
        if delivery.period and not delivery.period.label:
            return delivery.period.days
        day = self._day(delivery.arrived)
        if grain := self.guarantees.every:
            return self._step(Period.around(day, grain), -self.guarantees.lag).days
        return day, day

    def in_calendar(self, delivery: Delivery) -> bool:
        """A numbered period stands by itself, unless a schedule says which days its file was due for."""
        return bool(self.guarantees.every) or not (delivery.period and delivery.period.label)

    def is_excused(self, days: Days) -> bool:
        return not any(_uncovered(days, self.excused))

    def next_deadline(self, days: Days) -> datetime | None:
        """The first one still ahead for a file for these days."""
        first, last = days
        first = max(first, self.guarantees.since or first)
        if self.guarantees.every:
            periods = self._periods(first, last)
            deadlines = (self._deadline(period) for period in periods if self._is_owed(period))
            return next((deadline for deadline in deadlines if deadline >= self.now), None)
        if self.guarantees.due:
            start = self._start(first) - _INSTANT
            settled_until = max(start, self.now - self.guarantees.grace, self._last_due_met or start)
            due = self._unexcused(settled_until, last)
            return due + self.guarantees.grace if self._day(due) <= last else None
        return None

    def expects(self, days: Days) -> bool:
        """Whether a file is due for these days. Without a schedule, one is taken to be."""
        if self.guarantees.since and days[1] < self.guarantees.since:
            return False
        if self.guarantees.every:
            return any(self._periods(*days))
        return not self.guarantees.due or self._day(self._first_due_from(days[0])) <= days[1]

    def shown(self, moment: datetime) -> str:
        return f"{moment.astimezone(ZoneInfo(self.zone)):%Y-%m-%d %H:%M} {self.zone}"

    @cached_property
    def _covered(self) -> list[Days]:
        return [self.days_of(delivery) for delivery in self.deliveries]

    def _unfilled_periods(self) -> Iterator[Breach]:
        """The newest overdue period is late, and earlier ones are missing."""
        grain = self.guarantees.every or "day"
        newest = self._step(Period.around(self._day(self.now - self.guarantees.grace), grain), 0)
        newest = self._step(newest, -self.guarantees.lag)
        while self._deadline(newest) >= self.now:
            newest = self._step(newest, -1)
        # Until its first file, a feed that names no start owes only the newest period.
        first = self.guarantees.since or min((start for start, _ in self._covered), default=newest.start)
        horizon = newest.start - timedelta(min(PERIODS_BACK * _GRAIN_DAYS[grain], _DAYS_BACK))
        bare = _uncovered((max(first, horizon), newest.end), [*self._covered, *self.excused])
        for period in filter(self._is_owed, dict.fromkeys(p for days in bare for p in self._periods(*days))):
            kind: BreachKind = "late" if period == newest else "missing"
            deadline = self._deadline(period)
            summary = f"The file for {period} is {kind}: it was due by {self.shown(deadline)}."
            yield Breach(kind, str(period), period.days, deadline, summary)

    def _is_owed(self, period: Period) -> bool:
        days = period.days
        return not (any(overlap(days, covered) for covered in self._covered) or self.is_excused(days))

    def _silence(self) -> Iterator[Breach]:
        if not self.guarantees.due:
            return
        grace, met = self.guarantees.grace, self._last_due_met
        latest = self._due_before(self.now - grace)
        if self.guarantees.since:
            start = self._start(self.guarantees.since) - _INSTANT
            met = max(met or start, start)
        owed = self._unexcused(met or latest - _INSTANT, self._day(latest))
        if owed <= latest:
            summary = f"A file is late: it was due by {self.shown(owed + grace)}."
            key = f"{owed:%Y-%m-%dT%H:%MZ}" if met else "first"
            yield Breach("late", key, (self._day(owed), self._day(latest)), latest + grace, summary)

    def _unexcused(self, after: datetime, last: date) -> datetime:
        """The next due time that is not excused, or else the first one past `last`."""
        due = self._due_after(after)
        while (day := self._day(due)) <= last and self.is_excused((day, day)):
            due = self._first_due_from(day + _DAY)
        return due

    @cached_property
    def _last_due_met(self) -> datetime | None:
        """A file counts for the next due time, unless it is in the grace of the last one, or makes up for that."""
        met: datetime | None = None
        for arrived in list(self._fresh_arrivals())[-_ARRIVALS_BACK:]:
            before, after = self._due_before(arrived), self._due_after(arrived - _INSTANT)
            due_day = self._day(before)
            is_owed = (met is None or met < before) and not self.is_excused((due_day, due_day))
            makes_up = is_owed and arrived - before < after - arrived
            counts_for = before if makes_up or arrived <= before + self.guarantees.grace else after
            met = max(met or counts_for, counts_for)
        return met

    def _fresh_arrivals(self) -> Iterator[datetime]:
        """The arrivals, without those of corrections and old files."""
        newest = date.min
        for delivery in self.deliveries:
            period = delivery.period
            if period is None:
                yield delivery.arrived
            elif period.start > newest or (period.start == newest and period.grain == "day"):
                newest = period.start
                yield delivery.arrived

    def _gaps(self) -> Iterator[Breach]:
        most, since = self.guarantees.max_gap_days, self.guarantees.since
        first = since or min((start for start, _ in self._covered), default=None)
        if most is None or first is None:
            return
        covered = list(self._covered)
        if covered:
            # Files follow the days that they are for, so the open gap counts from the last arrival.
            end = max(end for _, end in covered)
            covered.append((end, max(end, self._day(max(self._fresh_arrivals())))))
        yesterday = self._day(self.now - self.guarantees.grace) - _DAY
        for start, end in _uncovered((first, yesterday), [*covered, *self.excused]):
            if (length := (end - start).days + 1) > most:
                summary = f"No file covers {start} to {end}: a gap of {length:,} days, and at most {most} are allowed."
                deadline = self._start(end + _DAY) + self.guarantees.grace
                yield Breach("gap", f"gap {start}", (start, end), deadline, summary)

    def _periods(self, first: date, last: date) -> Iterator[Period]:
        period = self._step(Period.around(first, self.guarantees.every or "day"), 0)
        while period.start <= last:
            yield period
            period = self._step(period, 1)

    def _step(self, period: Period, steps: int) -> Period:
        """Along the periods that have a file. With no step, the first such period from this one on."""
        due = self.guarantees.due
        if steps == 0 and due:
            return Period.around(self._day(self._first_due_from(period.start)), period.grain)
        for _ in range(steps):
            period = self._step(period.next(), 0)
        for _ in range(-steps):
            day = self._day(self._due_before(self._start(period.start))) if due else period.start - _DAY
            period = Period.around(day, period.grain)
        return period

    def _deadline(self, period: Period) -> datetime:
        """Without a schedule, a file may come at any time in the period in which it is due."""
        later = self._step(period, self.guarantees.lag)
        if self.guarantees.due:
            return self._first_due_from(later.start) + self.guarantees.grace
        return self._start(later.end + _DAY) + self.guarantees.grace

    def _first_due_from(self, day: date) -> datetime:
        return self._due_after(self._start(day) - _INSTANT)

    def _due_after(self, moment: datetime) -> datetime:
        return tick(self.guarantees.due or "", self.zone, moment)

    def _due_before(self, moment: datetime) -> datetime:
        return tick(self.guarantees.due or "", self.zone, moment, backwards=True)

    def _day(self, moment: datetime) -> date:
        return moment.astimezone(ZoneInfo(self.zone)).date()

    def _start(self, day: date) -> datetime:
        return datetime.combine(day, time(), ZoneInfo(self.zone)).astimezone(UTC)


@lru_cache(maxsize=2**14)
def tick(schedule: str, zone: str, moment: datetime, backwards: bool = False) -> datetime:
    """The schedule's first time after the moment, or its last before it, in UTC.

    croniter gets only the wall clock: with a zone it fires twice in the repeated hour, and differs by version.
    """
    from croniter import croniter

    place = ZoneInfo(zone)
    local = moment.astimezone(place)
    wall = local.replace(tzinfo=None, fold=0)
    if backwards:
        wall += moment - _instant(wall, place)  # in the repeated hour, later times on the clock have passed already
    times = croniter(schedule, wall)
    while True:
        found = _instant((times.get_prev if backwards else times.get_next)(datetime), place)
        is_beyond = found < moment if backwards else found > moment
        if is_beyond:
            return found


def _instant(wall: datetime, place: ZoneInfo) -> datetime:
    """The first at which the clocks show that time, or jump over it."""
    while (found := wall.replace(tzinfo=place).astimezone(UTC)).astimezone(place).replace(tzinfo=None) != wall:
        wall += timedelta(minutes=1)
    return found


def _uncovered(days: Days, covered: Sequence[Days]) -> Iterator[Days]:
    day, last = days
    for start, end in sorted(covered):
        if day < start and day <= last:
            yield day, min(start - _DAY, last)
        day = max(day, min(end, last) + _DAY)
    if day <= last:
        yield day, last
