"""What a file's name says of its period: all of it, a part of it, or nothing."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from schemagate_dagster.domain.dating import Period, numbered, period_in
from schemagate_dagster.domain.feed import Feed
from schemagate_dagster.domain.names import ALSO_WORDS, MONTHS, folded

_YEAR = r"(?<!\d)(?P<year>(?:19|20)\d\d)(?!\d)"
_GAP = r"[-_., ]{0,3}"
_START = r"(?<![a-z])"
_MONTH = r"<(?P<month>\d+)>"
"""As `_marked` writes a month's name."""
_DAY = r"(?<!\d)(?P<day>\d\d?)(?:st|nd|rd|th|er)?(?!\d)"
_IN_WORDS = (
    # A number that stands further off, as in `02 - May 2021`, counts the files.
    _DAY + r"(?:\. |[-_. ]| de )?" + _MONTH + _GAP + "(?:de )?" + _YEAR,
    _MONTH + _GAP + _DAY + _GAP + _YEAR,
    _MONTH + _GAP + "(?:de )?" + _YEAR,
    _YEAR + _GAP + _MONTH + r"[-_. ]?" + _DAY,
    _YEAR + _GAP + _MONTH,
)
_QUARTER = _START + r"(?:q|qtr|quarter|quartal)[-_ ]?(?P<quarter>[1-4])(?!\d)"
_WEEK = _START + r"(?:w|wk|week|kw)[-_ ]?(?P<week>\d\d?)(?!\d)"
_BY_NUMBER = (_QUARTER + _GAP + _YEAR, _YEAR + _GAP + _QUARTER, _WEEK + _GAP + _YEAR, _YEAR + _GAP + _WEEK)
_MONTH_FIRST = r"(?<!\d[-_.])(?<![\da-z])(?P<month>\d\d)[-_.]" + _YEAR
_PERIOD_NUMBER = _START + r"(?:p|period|periode)[-_ ]?(\d\d?)(?!\d)"
_TWO_YEARS = r"(?<!\d)(?:(?:19|20)\d\d[-_]?|(?<=fy)\d\d[-_]?|(?<=fy[-_ ])\d\d[-_]?)(?:20)?\d\d(?!\d)"
_FISCAL_YEAR = _START + r"fy[-_ ]?(?:20)?(\d\d)(?!\d)"
_COPY = re.compile(r" ?\((\d{1,2})\)$")


@dataclass(frozen=True)
class Clues:
    """What a name says that gives no whole period. The rows must supply the rest, and agree."""

    months: frozenset[int] = frozenset()
    years: frozenset[int] = frozenset()
    beside_month: int | None = None
    """The 21 of `Apr-21`, which is a year or a day."""
    fiscal_year: Period | None = None
    is_quarter: bool = False

    def allow(self, period: Period) -> bool:
        first, last = period.days
        if period.label:
            return True
        if self.years and not self.years & {first.year, last.year}:
            return False
        day = first.day if period.grain == "day" else last.day
        if self.beside_month not in (None, first.year % 100, day):
            return False
        spanned = range(first.month, last.month + 1) if first.year == last.year else (first.month, last.month)
        return not self.months or not self.months.isdisjoint(spanned)


def period_of_name(name: str, feed: Feed | None = None, by_period: bool = False) -> Period | None:
    """The period that a name spells out, in the feed's grain. `by_period` says that the feed loads in that mode."""
    if feed and feed.date_pattern:
        return in_grain(period_in(name, feed.date_pattern), feed)
    period = _spelled(name, by_period)
    if period and feed and feed.period:
        return None if period.label else in_grain(period, feed)
    return period


def in_grain(period: Period | None, feed: Feed) -> Period | None:
    return Period.around(period.start, feed.period) if period and feed.period and not period.label else period


def clues_in(name: str) -> Clues:
    fiscal, text = _without_fiscal_year(_marked(name))
    years = {int(year) for year in re.findall(_YEAR, text)}
    if fiscal:
        first = fiscal.start.year
        # FY2021 starts in that year for some, and ends in it for others.
        years |= {first, first + 1, first - 1} if fiscal.label.startswith("FY") else {first, first + 1}
    short = None if years else re.search(r">[-_.' ]?(\d\d)(?!\d|[-_.]\d)", text)
    return Clues(
        months=frozenset(map(int, re.findall(_MONTH, text))),
        years=frozenset(years),
        beside_month=int(short[1]) if short else None,
        fiscal_year=fiscal,
        is_quarter=bool(re.search(_QUARTER, text)),
    )


def original_and_copy(name: str) -> tuple[str, int]:
    """For `stock (2).csv`, as a browser or a mail program saves a name again: `stock` and 2."""
    stem = name.rpartition(".")[0] or name
    copy = _COPY.search(stem)
    return (stem[: copy.start()], int(copy[1])) if copy else (stem, 0)


def _spelled(name: str, by_period: bool) -> Period | None:
    fiscal, text = _without_fiscal_year(_marked(name))
    year_first, months = period_in(name), set(re.findall(_MONTH, text))
    if year_first and not (fiscal and year_first.grain != "day" and year_first.start.year == fiscal.start.year):
        return year_first
    if months:
        return _first(_IN_WORDS, text) if len(months) == 1 else None
    years = re.findall(_YEAR, text)
    only_year = years[0] if len(years) == 1 else None
    year = fiscal.label if fiscal else only_year
    if year and by_period and (number := re.search(_PERIOD_NUMBER, text)):
        return numbered(f"{year} P{int(number[1])}")
    if fiscal:
        quarter = re.search(_QUARTER, text)
        return numbered(f"{year} Q{quarter[1]}") if quarter and by_period else year_first
    # In other modes, `batch_12_2026` may be followed by `batch_13_2026`.
    return _first((*_BY_NUMBER, _MONTH_FIRST) if by_period else _BY_NUMBER, text)


def _first(layouts: tuple[str, ...], text: str) -> Period | None:
    return next(filter(None, (period_in(text, layout) for layout in layouts)), None)


def _marked(name: str) -> str:
    """In lower case, with `<5>` for May in any known language."""

    def mark(word: re.Match[str]) -> str:
        return f"<{MONTHS[word[0]]}>" if word[0] in MONTHS and word[0] not in ALSO_WORDS else word[0]

    apart = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[<>]", " ", name)
    return re.sub("[a-z]+", mark, folded(apart))


def _without_fiscal_year(text: str) -> tuple[Period | None, str]:
    for found in re.finditer(_TWO_YEARS, text):
        digits, rest = re.sub(r"\D", "", found[0]), f"{text[: found.start()]} # {text[found.end() :]}"
        first = digits[:4] if len(digits) > 4 else f"20{digits[:2]}"
        if (year := numbered(f"{first}-{digits[-2:]}")) and not _is_month(found[0], rest):
            return year, rest
    if single := re.search(_FISCAL_YEAR, text):
        return numbered(f"FY20{single[1]}"), text.replace(single[0], " # ")
    return None, text


def _is_month(years: str, rest: str) -> bool:
    """`2011-12` is December, unless the rest of the name says which part of that year the file is for."""
    with suppress(ValueError):
        month = date(int(years[:4]), int(years[4:].lstrip("-_")), 1).month
        other_month = any(int(named) != month for named in re.findall(_MONTH, rest))
        return not (other_month or re.search(f"{_PERIOD_NUMBER}|{_QUARTER}|{_START}fy", rest))
    return False
