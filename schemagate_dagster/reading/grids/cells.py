"""The rough type of a single cell, judged by its text. It is enough to tell labels from values.

It uses the patterns and names by which values are typed, without their checks: 31 February looks like a date.
"""

import re
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import zip_longest

from schemagate_dagster.values.parsing import dates, epochs, numbers
from schemagate_dagster.values.parsing.names import ALSO_WORDS, MONTHS, folded
from schemagate_dagster.values.parsing.sql import UNSEEN
from schemagate_dagster.values.parsing.words import MISSING

Row = Sequence[str]


class CellType(Enum):
    """What the text looks like. `CellKind` is what a workbook says that the cell is."""

    EMPTY = auto()
    PLACEHOLDER = auto()  # such as N/A or a dash
    NUMBER = auto()
    YEAR = auto()
    DATE = auto()
    TEXT = auto()


VALUE_TYPES = (CellType.NUMBER, CellType.YEAR, CellType.DATE)

_WORD = r"[^\W\d_]{3,}"
_FULL_YEAR = r"(?:19|20)\d\d"
_YEAR = re.compile(rf"{_FULL_YEAR}(?:\.0)? ?(?:\*+|[pre]|\(\w\))?")
_MOMENT = re.compile(dates.moment_pattern(_WORD))
_YEAR_LAST = re.compile(dates.YEAR_LAST)
_CLOCK = rf"(?=\d\d?:\d\d){dates.TIME}{dates.ZONE}"
_DAY_OR_YEAR = rf"(?:\d\d?|{_FULL_YEAR})"
_NAMED_MONTH = re.compile(
    rf"(?:(?:[a-z]+,? )?(?P<before>{_WORD}){dates.GAP}{_DAY_OR_YEAR}|{_DAY_OR_YEAR}{dates.GAP}(?P<after>{_WORD})\.?)"
    rf"(?:[t ,]+{_CLOCK})?"
)
_MONTH_OF_YEAR = re.compile(rf"({_WORD})\.?(?:[-/]\d\d|[-/ ]{_FULL_YEAR})?")
_OTHER_TIME = re.compile(
    rf"{_FULL_YEAR} ?[-/] ?\d{{2,4}}|\d\d?/{_FULL_YEAR}|{_FULL_YEAR}[- ]?[qmhw]\d\d?|[qh][1-4][-/ ]\d{{2,4}}"
    rf"|{_CLOCK}|{epochs.MARKED}|(?=\d{{8}}t){dates.COMPACT}.*"
)
_PERIOD_NAME = re.compile(r"[qh][1-4]|fy ?\d{2,4}(?:[-/]\d\d)?|(?:week|wk|month) ?\d\d?")

_DIGITS = re.compile(rf"[.,]?\d(?:[\d.,]|{numbers.GROUPER})*{numbers.EXPONENT}")
_RESPELLINGS = [(re.compile(old), re.sub(r"\\(\d)", r"\\g<\1>", new)) for old, new in numbers.RESPELLINGS]
_UNITS = (*numbers.CURRENCY_SIGNS, "%", "ft")  # Typing refuses the forint's sign, which may be feet.
_UNIT = re.compile("|".join(map(re.escape, sorted(_UNITS, key=len, reverse=True))))
_FRAME = re.compile(numbers.frame_pattern(["%"]))
_QUALIFIERS = "<>=~* "
_CODE = re.compile(r"[a-z]+-?\d[\d ]*")
"""Such as `FR1234`, though its letters could be a currency."""
_MISSING = {*MISSING} - {"nat"}  # which is also a name, and a label
# Besides the words that typing takes for empty, those that people put where a value would be.
_PLACEHOLDER = re.compile(r"[-—.*?:_ ]+|#?n[/.]?a\.?|nil(?: return)?|tb[acd]|withheld|redacted|#[a-z/0]+[!?]|\[\w\]")
_DIGIT, _UNSEEN = re.compile(r"\d"), re.compile(UNSEEN)
_HYPHENS = str.maketrans(dict.fromkeys(dates.DASHES, "-"))
_LONGEST_VALUE = 48
"""Characters. A longer cell is text, which spares it every pattern."""
_LONGEST_DATE = 96
"""JavaScript's text for a date ends with its zone's whole name, in brackets."""


def cell_type(cell: str) -> CellType:
    text = cell.strip()
    if len(text) <= _LONGEST_VALUE:
        return _cell_type(text)
    is_long_date = text.endswith(")") and len(text) <= _LONGEST_DATE and _is_moment(_plain(text))
    return CellType.DATE if is_long_date else CellType.TEXT


@lru_cache(maxsize=8192)
def _cell_type(cell: str) -> CellType:
    if not cell:
        return CellType.EMPTY
    text = _plain(cell)
    if not _DIGIT.search(text):
        if text in _MISSING or _PLACEHOLDER.fullmatch(text):
            return CellType.PLACEHOLDER
        return CellType.NUMBER if "-" in text and _is_number(text) else CellType.TEXT
    if _YEAR.fullmatch(text):
        return CellType.YEAR
    if text.replace(".", "", 1).isdecimal():  # the commonest case, and the cheapest
        return CellType.NUMBER
    if _is_moment(text) or _OTHER_TIME.fullmatch(text) or _is_named_month(text):
        return CellType.DATE
    if _is_number(text):
        return CellType.NUMBER
    return CellType.PLACEHOLDER if _PLACEHOLDER.fullmatch(text) else CellType.TEXT


def _plain(text: str) -> str:
    """In lower case, with ordinary spaces and hyphens."""
    if not text.isascii():
        text = _UNSEEN.sub("", text).translate(_HYPHENS)
    return " ".join(text.lower().split())


def _is_moment(text: str) -> bool:
    if unix := _YEAR_LAST.match(text):
        text = unix.expand(r"\1 \3 \2")
    if not (match := _MOMENT.match(folded(text))):
        return False
    first, first_gap, middle, second_gap = match.group(1, 2, 3, 4)
    if not first.isdecimal():
        return first in MONTHS and middle.isdecimal() and bool(second_gap)
    if middle.isdecimal():  # With spaces or commas alone, these are the groups of a number.
        return bool(first_gap.strip(", ") and second_gap.strip(", "))
    return middle in MONTHS or bool(first_gap and second_gap)  # The month may be in a language that typing lacks.


def _is_named_month(text: str) -> bool:
    """With only its day or its year, as in `14 March` and `Mar-26`."""
    match = _NAMED_MONTH.fullmatch(folded(text))
    if not match:
        return False
    name = match["before"] or match["after"]
    return name in MONTHS and name not in ALSO_WORDS


def _is_number(text: str) -> bool:
    if _CODE.fullmatch(text):
        return False
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    frame = _DIGITS.sub("0", text.strip(_QUALIFIERS), count=1).replace(" ", "")
    return bool(_FRAME.fullmatch(_UNIT.sub("%", frame, count=1)))


def is_period(cell: str) -> bool:
    if cell_type(cell) in (CellType.YEAR, CellType.DATE):
        return True
    text = folded(_plain(cell))
    month = _MONTH_OF_YEAR.fullmatch(text)
    return bool((month and month[1] in MONTHS) or _PERIOD_NAME.fullmatch(text))


def filled(row: Row) -> list[int]:
    return [at for at, cell in enumerate(row) if cell.strip()]


def cell_at(row: Row, at: int) -> str:
    return row[at].strip() if at < len(row) else ""


def usual_types(rows: Iterable[Sequence[CellType]]) -> dict[int, CellType]:
    """What each column holds, for those that hold anything."""
    usual = {}
    for at, column in enumerate(zip_longest(*rows)):
        values = [column.count(kind) for kind in VALUE_TYPES]
        if column.count(CellType.TEXT) > sum(values):
            usual[at] = CellType.TEXT
        elif any(values):
            usual[at] = VALUE_TYPES[values.index(max(values))]
    return usual


def shape(cell: str) -> str:
    """`INV-0042` as `a-9`."""
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", cell.strip()[:_LONGEST_VALUE]))
