"""Whether a feed's files for a period are loaded, and what they add up to, as at a month's end."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Context, Decimal
from functools import cached_property
from itertools import islice
from typing import Literal

from schemagate_dagster.domain import ranking
from schemagate_dagster.domain.dating import Days, Grain, Period, numbered_run, overlap, periods_back
from schemagate_dagster.domain.errors import SchemagateError
from schemagate_dagster.domain.events import Judged
from schemagate_dagster.domain.feed import FeedConfig
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.timetable import PERIODS_BACK, Breach, Timetable
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.drift import Measures
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.views.deliveries import delivery_view
from schemagate_dagster.pipeline.views.suggestions import excusing, explained

PeriodStatus = Literal["fault", "held", "waiting", "late", "missing", "expected", "loaded", "excused", "not-due"]
"""The first that applies."""
_EXACT = Context(prec=400)
"""Wide enough for any double beside any decimal, so that no sum is rounded."""
_DOUBLE = Context(prec=15)
"""The digits of a double that are not noise."""
_CURRENCY_PLACES = 2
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
    unloaded: list[int] = field(default_factory=list)
    """Those that are held or waiting."""
    rows: int = 0
    rejected: int = 0
    totals: dict[str, Decimal] = field(default_factory=dict)
    """Of the number fields, as they were delivered."""


def period_status(project: Project, period: Period, now: datetime, feeds: Sequence[str] = ()) -> list[FeedPeriod]:
    lines = []
    for name in feeds or project.files.feed_names():
        try:
            periods = FeedPeriods(project, project.state(name), project.files.config(name), now)
        except (SchemagateError, OSError) as error:
            lines.append(faulty(name, error))
        else:
            lines.append(periods.in_full(period))
    return lines


def faulty(feed: str, error: Exception, owner: str | None = None) -> FeedPeriod:
    return FeedPeriod(feed, "fault", owner, *explained(error))


class FeedPeriods:
    """One feed, to be asked about any number of periods."""

    def __init__(self, project: Project, state: FeedState, config: FeedConfig, now: datetime) -> None:
        self._project, self.state, self.config = project, state, config
        self.timetable = Timetable.of(state, config, now)

    @cached_property
    def dated(self) -> list[Period]:
        """The period of each file that has one, less those that were dismissed."""
        return [d.period for d in self.state.deliveries.values() if d.period and not d.dismissed]

    @cached_property
    def is_numbered(self) -> bool:
        """All its dated files are for periods such as `2020-21 P2`."""
        return bool(self.dated) and all(period.label for period in self.dated)

    @cached_property
    def grain(self) -> Grain:
        """The length of its periods. A date in a name does not promise a file for each day or week."""
        if every := self.timetable.guarantees.every:
            return every
        grains = Counter(period.grain for period in self.dated)
        usual: Grain = max(grains, key=grains.__getitem__, default="month")
        return "month" if usual in ("day", "week") else usual

    @cached_property
    def placed(self) -> list[tuple[Days, Delivery]]:
        """Each file that has a place in the calendar, with the days that it is for."""
        deliveries = filter(self.timetable.in_calendar, self.state.deliveries.values())
        return [(self.timetable.days_of(delivery), delivery) for delivery in deliveries]

    @cached_property
    def undated(self) -> list[Delivery]:
        """Held or waiting, and without a date so far. Their rows may yet put them in any period."""
        unloaded = [status for statuses in _UNLOADED.values() for status in statuses]
        return [d for d in self.state.deliveries.values() if d.period is None and self.state.status(d) in unloaded]

    @cached_property
    def breaches(self) -> list[Breach]:
        return self.timetable.breaches()

    def status(self, period: Period) -> FeedPeriod:
        """Without figures, so that no file is opened."""
        line = FeedPeriod(self.state.name, owner=self.config.owner)
        touching = self._touching(period)
        for status, statuses in _UNLOADED.items():
            if unloaded := [d.number for d in touching if self.state.status(d) in statuses]:
                line.status = line.status if line.unloaded else status
                line.unloaded += unloaded
        if line.unloaded:
            return line
        live = [delivery for delivery in touching if delivery.is_live]
        if period.label:
            line.status, line.summary = ("loaded", "") if live else self._without_numbered_file(period)
        else:
            self._judge_by_timetable(line, period, live)
        return line

    def in_full(self, period: Period, with_totals: bool = True) -> FeedPeriod:
        try:
            line = self.status(period)
            live = [delivery for delivery in self._touching(period) if delivery.is_live]
            # A file that reaches past the period is counted once: where it starts.
            starting = [d for d in live if period.label or self.timetable.days_of(d)[0] >= period.start]
            add_up(self._project, line, self.state, starting, with_totals)
            for name in self.config.schema.sensitive_fields:  # it may have been marked since the files loaded
                line.totals.pop(name, None)
            if line.unloaded:
                view = delivery_view(self._project, self.state, line.unloaded[0])
                line.summary, line.suggestions = view.summary + _more(line.unloaded), view.suggestions
            elif line.status == "loaded":
                line.summary = self._caveat(period, live, starting)
            elif line.status in ("late", "missing") and self.undated:
                files = counted(len(self.undated), "file that has not loaded has", "files that have not loaded have")
                line.summary += f" {files} no date yet, and may be for it."
        except (SchemagateError, OSError) as error:
            return faulty(self.state.name, error, self.config.owner)
        return line

    def newest_missing(self) -> Period | None:
        """Among its own periods since its first file. Without a timetable, nothing else tells of such a one."""
        missing = (period for period in self._periods_without_load() if self.status(period).status == "missing")
        return next(missing, None)

    def _periods_without_load(self) -> Iterator[Period]:
        """Newest first."""
        if self.is_numbered:
            yield from reversed(numbered_run([p for p in self.dated if p.grain == self.grain]))
        elif self.first_day:
            loaded = {days for days, delivery in self.placed if delivery.is_live}
            every = periods_back((self.first_day, self.timetable.today), self.grain)
            yield from (period for period in islice(every, PERIODS_BACK) if period.days not in loaded)

    @cached_property
    def first_day(self) -> date | None:
        return self.timetable.guarantees.since or min((days[0] for days, _ in self.placed), default=None)

    def _touching(self, period: Period) -> list[Delivery]:
        if period.label:
            return [delivery for delivery in self.state.deliveries.values() if delivery.period == period]
        wanted = period.days
        return [delivery for days, delivery in self.placed if overlap(days, wanted)]

    def _judge_by_timetable(self, line: FeedPeriod, period: Period, live: Sequence[Delivery]) -> None:
        # Lateness by arrival says nothing against a period whose own file is here.
        if any(delivery.period and delivery.period.covers(period.days) for delivery in live):
            line.status = "loaded"
        elif breaches := [breach for breach in self.breaches if overlap(breach.days, period.days)]:
            line.status = "late" if all(breach.kind == "late" for breach in breaches) else "missing"
            line.summary = breaches[0].summary + _more(breaches)
            line.suggestions = [excusing(line.feed, breaches[0])]
        elif deadline := self.timetable.next_deadline(period.days):
            line.status, line.summary = "expected", f"A file is due by {self.timetable.shown(deadline)}."
        elif live:
            line.status = "loaded"
        else:
            line.status, line.summary = self._without_file(period)

    def _without_file(self, period: Period) -> tuple[PeriodStatus, str]:
        if self.timetable.is_excused(period.days):
            return self._excused(period)
        if not self.timetable.expects(period.days):
            return "not-due", ""
        if self.is_numbered and not self.placed:
            return "not-due", "Its files are for numbered periods."
        if self.first_day and period.end < self.first_day and not self.undated:
            return "not-due", "Its first file is for a later period."
        own_period = period if self.timetable.guarantees.due else Period.around(period.end, self.grain)
        if own_period.end >= self.timetable.today:
            return "expected", f"No file is loaded yet, and {own_period} is not over."
        return "missing", "No file for it is loaded."

    def _without_numbered_file(self, period: Period) -> tuple[PeriodStatus, str]:
        if any(excuse.label == period.label for excuse in self.state.excuses):
            return self._excused(period)
        numbered = [d.period for d in self.state.deliveries.values() if d.period and d.period.label]
        if self.dated and not any(each.series == period.series for each in numbered):
            return "not-due", "Its files are for periods of another kind."
        if numbered and all(period.start < each.start for each in numbered):
            return "not-due", "Its first file is for a later period."
        return "missing", "No file for it is loaded."

    def _excused(self, period: Period) -> tuple[PeriodStatus, str]:
        [*_, newest] = (excuse for excuse in self.state.excuses if excuse.touches(period.days, period.label))
        return "excused", f"Excused by {newest.by}: {newest.reason}"

    def _caveat(self, period: Period, live: Sequence[Delivery], starting: Sequence[Delivery]) -> str:
        """What the word "loaded" alone would hide."""
        if not starting:
            return f"Delivery {live[-1].number} starts earlier, and its figures count there."
        if period.label or Period.around(period.start, self.grain).covers(period.days):
            return ""
        missing = [part for part in periods_back(period.days, self.grain) if self.status(part).status == "missing"]
        return f"No file is loaded for {missing[-1]}.{_more(missing)}" if missing else ""


def add_up(
    project: Project, line: FeedPeriod, state: FeedState, live: Sequence[Delivery], with_totals: bool = True
) -> None:
    verdicts: dict[int, Judged] = {d.number: verdict for d in live if (verdict := state.verdict(d))}
    specs = {number: project.spec(state.spec(verdict.spec)) for number, verdict in verdicts.items()}
    for delivery in ranking.unhidden(live, lambda d: specs[d.number].terms.load):
        verdict, contract = verdicts[delivery.number], specs[delivery.number].contract
        line.deliveries.append(delivery.number)
        line.rows += verdict.counts.loaded
        line.rejected += verdict.counts.rejected
        if not with_totals:
            continue
        left_out = {*contract.key, *contract.sensitive_fields}
        for name, total in project.archive.model(verdict.measures or "", Measures).totals.items():
            if name not in left_out and not contract.by_name[name].is_percent:
                so_far = line.totals.get(name, Decimal(0))
                line.totals[name] = _EXACT.add(so_far, _plain(total, contract.by_name[name]))


def _plain(total: Decimal, field: Field) -> Decimal:
    """Without needless zeros, and without a double's noise."""
    is_double = field.type == "number" and not field.is_exact
    total = _DOUBLE.normalize(total) if is_double else _EXACT.normalize(total)
    places = field.scale
    if places is None:
        places = _CURRENCY_PLACES if field.currency else 0
    return _EXACT.add(total, Decimal(0).scaleb(-places))


def _more(things: Sequence[object]) -> str:
    others = len(things) - 1
    if others == 0:
        return ""
    return " There is 1 more." if others == 1 else f" There are {others:,} more."
