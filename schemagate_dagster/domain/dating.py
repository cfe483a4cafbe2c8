"""The date in a file's name, and the period that it stands for."""

import calendar
import re
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

import pydantic

Grain = Literal["day", "week", "month", "quarter", "year"]
Days = tuple[date, date]
"""The first and the last."""

_YEAR = r"(?<!\d)(?P<year>(?:19|20)\d\d)"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR_FIRST = (
    _YEAR + r"(?P<mark>[-_. ])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)(?!\d)",
    _YEAR + r"(?P<month>\d\d)(?P<day>\d\d)(?:\d{4}|\d{6})?(?!\d)",
    _YEAR + r"[-_. ]?[Qq](?P<quarter>[1-4])(?!\d)",
    _YEAR + r"[-_. ]?[Ww](?P<week>\d\d)(?!\d)",
    # Not the tail of a day-first date with a time after it, as in 14-02-2026_10.
    r"(?<!\d\d[-_.]\d\d[-_.])" + _YEAR + r"[-_.]?(?P<month>\d\d)(?!\d|[-_.]\d\d(?!\d))",
)


@dataclass(frozen=True)
class Period:
    start: date
    grain: Grain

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
        if self.grain in ("day", "week"):
            return self.start + timedelta(0 if self.grain == "day" else 6)
        month = self.start.month + {"month": 0, "quarter": 2, "year": 11}[self.grain]
        return date(self.start.year, month, calendar.monthrange(self.start.year, month)[1])

    @property
    def days(self) -> Days:
        return self.start, self.end

    def __str__(self) -> str:
        quarter = (self.start.month + 2) // 3
        layouts = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "quarter": f"%Y-Q{quarter}", "year": "%Y"}
        return self.start.strftime(layouts[self.grain])


def overlap(one: Days, other: Days) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise ValueError(f"'{name}' is not a time zone; use a name such as Europe/Berlin") from error
    return name


Zone = Annotated[str, pydantic.AfterValidator(_known_zone)]


def period_in(name: str, pattern: str | None = None) -> Period | None:
    """The first date in `name` that is written year first, or that `pattern` finds."""
    for layout in (pattern,) if pattern else _YEAR_FIRST:
        for found in re.finditer(layout, name):
            try:
                return _period({part: text for part, text in found.groupdict().items() if text})
            except ValueError:
                continue
    return None


def parse_period(text: str) -> Period | None:
    """A period as `str(Period)` writes it."""
    period = period_in(text) or period_in(text, _YEAR)
    return period if str(period) == text.upper() else None


def _period(parts: dict[str, str]) -> Period:
    year = int(parts["year"]) + (2000 if len(parts["year"]) == 2 else 0)
    if "quarter" in parts:
        return Period(date(year, 3 * int(parts["quarter"]) - 2, 1), "quarter")
    if "week" in parts:
        return Period(date.fromisocalendar(year, int(parts["week"]), 1), "week")
    if "month" not in parts:
        return Period(date(year, 1, 1), "year")
    month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.index(parts["month"][:3].lower()) + 1
    return Period(date(year, month, int(parts.get("day", 1))), "day" if "day" in parts else "month")
