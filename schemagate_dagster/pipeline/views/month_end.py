"""Every feed over a run of periods: which periods to show, and each feed's line for each."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import get_args

from schemagate_dagster.domain.dating import Grain, Period, numbered_run
from schemagate_dagster.domain.errors import SchemagateError
from schemagate_dagster.domain.state import FeedState
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.views.periods import FeedPeriod, FeedPeriods, faulty

_COLUMNS = 12
"""A year of months."""


class MonthEnd:
    def __init__(self, project: Project, names: Sequence[str], now: datetime, read: Callable[[str], FeedState]) -> None:
        self._today = now.date()
        self.feeds: dict[str, FeedPeriods] = {}
        self._faults: dict[str, FeedPeriod] = {}
        for name in names:
            try:
                self.feeds[name] = FeedPeriods(project, read(name), project.files.config(name), now)
            except (SchemagateError, OSError) as error:
                self._faults[name] = faulty(name, error)
        self._numbered = {period for feed in self.feeds.values() for period in feed.dated if period.label}
        days = {days[0] for feed in self.feeds.values() for days, delivery in feed.placed if not delivery.dismissed}
        self._days_with_files = sorted(day for day in days if day <= self._today)

    def status(self, feed: str, period: Period) -> FeedPeriod:
        return self._faults.get(feed) or self.feeds[feed].status(period)

    def in_full(self, feed: str, period: Period, with_totals: bool = True) -> FeedPeriod:
        return self._faults.get(feed) or self.feeds[feed].in_full(period, with_totals)

    def usual_period(self) -> Period:
        """The one that is to be closed, of the kind that most feeds use."""
        feeds = [feed for feed in self.feeds.values() if feed.state.deliveries]
        numbered = [feed for feed in feeds if feed.is_numbered]
        if len(numbered) * 2 > len(feeds):
            return self.newest_numbered()[0]
        grains = Counter(feed.grain for feed in feeds if not feed.is_numbered)
        grain: Grain = max(grains, key=grains.__getitem__, default="month")
        return self.to_close("month" if grain in ("day", "week") else grain)

    def to_close(self, grain: Grain) -> Period:
        """The last one that is over. If no timetable asks for a file, an earlier one where the files end."""
        current = Period.around(self._today, grain)
        is_awaited = any(feed.timetable.guarantees.every or feed.breaches for feed in self.feeds.values())
        if is_awaited or not self._days_with_files:
            return current.previous()
        earlier = [day for day in self._days_with_files if day < current.start]
        return Period.around(earlier[-1], grain) if earlier else current

    def kinds(self) -> list[Period]:
        """One period of each kind that can be looked at."""
        return [*map(self.to_close, get_args(Grain)), *self.newest_numbered()]

    def newest_numbered(self) -> list[Period]:
        """Of each series, the longest series first."""
        lengths = Counter(period.series for period in sorted(self._numbered, key=str))
        return [self._run(series)[-1] for series, _ in lengths.most_common()]

    def columns(self, period: Period) -> list[Period]:
        """The newest periods if it is among them, so that the grid stands still. Otherwise those that end with it."""
        if period.label:
            run = self._run(period.series, period)
            newest = run[-_COLUMNS:]
            return newest if period in newest else run[: run.index(period) + 1][-_COLUMNS:]
        last_day = max([self.to_close(period.grain).start, *self._days_with_files[-1:]])
        columns = _ending_with(Period.around(last_day, period.grain))
        if period not in columns:
            columns = _ending_with(period)
        # Columns from before any feed began would all be empty.
        began = min([period.start, *(feed.first_day for feed in self.feeds.values() if feed.first_day)])
        return [column for column in columns if column.end >= began]

    def neighbours(self, period: Period) -> tuple[Period | None, Period | None]:
        if not period.label:
            return period.previous(), period.next()
        run: list[Period | None] = [None, *self._run(period.series, period), None]
        at = run.index(period)
        return run[at - 1], run[at + 1]

    def _run(self, series: str, *also: Period) -> list[Period]:
        return numbered_run(period for period in (*self._numbered, *also) if period.series == series)


def _ending_with(period: Period) -> list[Period]:
    periods = [period]
    while len(periods) < _COLUMNS:
        periods.insert(0, periods[0].previous())
    return periods
