"""Periods, and how they are written."""

import calendar
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated, Literal, get_args
from zoneinfo import ZoneInfo

import pydantic

from schemagate_dagster.domain.names import MONTHS, folded

Grain = Literal["day", "week", "month", "quarter", "year"]
Days = tuple[date, date]
"""The first and the last."""
DatedBy = Literal["name", "rows", "person", "predecessor"]

_YEAR = r"(?<!\d)(?P<year>(?:19|20)\d\d)"
_YEAR_FIRST = (
    _YEAR + r"(?P<mark>[-_. ])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)(?!\d)",
    _YEAR + r"(?P<month>\d\d)(?P<day>\d\d)(?:\d{4}|\d{6})?(?!\d)",
    _YEAR + r"[-_. ]?[Qq](?P<quarter>[1-4])(?!\d)",
    _YEAR + r"[-_. ]?[Ww](?P<week>\d\d)(?!\d)",
    # Not the tail of a day-first date with a time after it, as in 14-02-2026_10.
    r"(?<!\d\d[-_.]\d\d[-_.])" + _YEAR + r"[-_.]?(?P<month>\d\d)(?!\d|[-_.]\d\d(?!\d))",
)
_NUMBERED = re.compile(
    r"(?P<years>(?:FY)?(?P<first>(?:19|20)\d\d)(?P<split>-\d\d)?)(?: (?P<kind>[PQ])(?P<number>[1-9]\d?))?"
)
_MOST_NUMBERS = {"P": 16, "Q": 4}
"""A ledger has up to 13 periods, and a few more for adjustments."""
_USUAL_NUMBERS = {"P": 12, "Q": 4}


@dataclass(frozen=True)
class Period:
    start: date
    grain: Grain
    label: str = ""
    """Of a fiscal year or a numbered part of one. Its true days are unknown, and `start` only puts it in order."""

    @classmethod
    def around(cls, day: date, grain: Grain) -> "Period":
        starts = {
            "day": day,
            "week": day - timedelta(day.weekday()),
            "month": day.replace(day=1),
            "quarter": date(day.year, day.month - (day.month - 1) % 3, 1),
            "year": date(day.year, 1, 1),
        }
        return cls(starts[grain], grain)

    @property
    def end(self) -> date:
        """Its last day."""
        if self.label:
            return self.start
        if self.grain in ("day", "week"):
            return self.start + timedelta(0 if self.grain == "day" else 6)
        month = self.start.month + {"month": 0, "quarter": 2, "year": 11}[self.grain]
        return date(self.start.year, month, calendar.monthrange(self.start.year, month)[1])

    @property
    def days(self) -> Days:
        return self.start, self.end

    @property
    def series(self) -> str:
        """The same for numbered periods that follow one another, such as `2020-21 P12` and `2021-22 P1`."""
        return re.sub(r"\d+", "#", self.label)

    def covers(self, days: Days) -> bool:
        return self.start <= days[0] and days[1] <= self.end

    def next(self) -> "Period":
        """In the calendar."""
        return Period.around(self.end + timedelta(1), self.grain)

    def previous(self) -> "Period":
        """In the calendar."""
        return Period.around(self.start - timedelta(1), self.grain)

    def __str__(self) -> str:
        quarter = (self.start.month + 2) // 3
        layouts = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "quarter": f"%Y-Q{quarter}", "year": "%Y"}
        return self.label or self.start.strftime(layouts[self.grain])


def overlap(one: Days, other: Days) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]


def period_of(days: Days) -> Period | None:
    """The period that has just these days, if one does."""
    candidates = (Period.around(days[0], grain) for grain in get_args(Grain))
    return next((period for period in candidates if period.days == days), None)


def periods_back(days: Days, grain: Grain) -> Iterator[Period]:
    """Those that touch the days, newest first."""
    period = Period.around(days[1], grain)
    while period.end >= days[0]:
        yield period
        period = period.previous()


def numbered_run(known: Iterable[Period]) -> list[Period]:
    """The numbered periods in order, with those that must lie between the first and the last of them."""
    run = set(known)
    if not run:
        return []
    first, last = min(period.start for period in run), max(period.start for period in run)
    for period in list(run):
        years, _, part = period.label.partition(" ")
        kind = part[:1]
        siblings = (numbered(f"{years} {kind}{number + 1}") for number in range(_USUAL_NUMBERS.get(kind, 0)))
        run.update(sibling for sibling in siblings if sibling and first < sibling.start < last)
    return sorted(run, key=lambda period: (period.start, period.label))


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise ValueError(f"'{name}' is not a time zone; use a name such as Europe/Berlin") from error
    return name


Zone = Annotated[str, pydantic.AfterValidator(_known_zone)]


def period_in(name: str, pattern: str | None = None) -> Period | None:
    """The first date in `name` that is written year first, or that `pattern` finds."""
    layouts = (pattern,) if pattern else _YEAR_FIRST
    for layout in layouts:
        for found in re.finditer(layout, name):
            try:
                return _period({part: text for part, text in found.groupdict().items() if text})
            except ValueError:
                continue
    return None


def parse_period(text: str) -> Period | None:
    """A period as `str(Period)` writes it."""
    readings = period_in(text), period_in(text, _YEAR), numbered(text.upper())
    return next((period for period in readings if period and str(period) == text.upper()), None)


def numbered(label: str) -> Period | None:
    """Such as `2020-21`, `2020-21 P2`, `2021 P13` or `FY2021 Q1`."""
    if not (found := _NUMBERED.fullmatch(label)):
        return None
    year, number, kind = int(found["first"]), int(found["number"] or 1), found["kind"]
    if found["split"] and int(found["split"][1:]) != (year + 1) % 100:
        return None
    is_calendar = found["years"] == found["first"] and kind != "P"
    if is_calendar or number > _MOST_NUMBERS.get(kind, 1):
        return None
    if not kind:
        return Period(date(year, 1, 1), "year", label)
    grain: Grain = "month" if kind == "P" else "quarter"
    step = 365 // _MOST_NUMBERS[kind]
    return Period(date(year, 1, 1) + timedelta(step * (number - 1)), grain, label)


def _period(parts: dict[str, str]) -> Period:
    year = int(parts["year"]) + (2000 if len(parts["year"]) == 2 else 0)
    if "quarter" in parts:
        return Period(date(year, 3 * int(parts["quarter"]) - 2, 1), "quarter")
    if "week" in parts:
        return Period(date.fromisocalendar(year, int(parts["week"]), 1), "week")
    if "month" not in parts:
        return Period(date(year, 1, 1), "year")
    word = folded(parts["month"])
    month = int(word) if word.isdigit() else MONTHS.get(word) or MONTHS.get(word[:3], 0)
    return Period(date(year, month, int(parts.get("day", 1))), "day" if "day" in parts else "month")
