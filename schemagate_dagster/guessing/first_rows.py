"""What a grid's first rows look like: which are full, which hold data, and which label the values below."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from schemagate_dagster.reading.grids.cells import (
    VALUE_TYPES,
    CellType,
    Row,
    cell_at,
    cell_type,
    filled,
    shape,
    usual_types,
)
from schemagate_dagster.reading.grids.labels import joined_labels
from schemagate_dagster.reading.job import Span

_MOST_COLUMNS = 300
_ROWS_BELOW = 30
"""So many columns and rows are enough to see what a table holds."""
_NEAR_THE_TOP = 60
"""Rows. A wider table further down must not set the width."""
_NARROW = 3
"""Rows with no more cells than this may all be a preamble."""
_LABELLED_COLUMNS = 0.7
"""The share of the columns of values that a header must label. A few may be unnamed."""
_LABELS_PER_VALUE = 3
"""A header may hold the odd number, such as a year, if labels outnumber them by more than this."""
_SHORTEST_COUNT = 4
"""Fewer numbers may count up by chance."""


class Tally(NamedTuple):
    """A row's cells that stand over columns of values."""

    values: int
    labels: int


class FirstRows:
    """Rows are known by their place, `at`."""

    def __init__(self, rows: Sequence[Row], merges: Sequence[Span]) -> None:
        self.rows = rows
        self.merges = [span for span in merges if span.top < len(rows)]
        self.filled = [filled(row) for row in rows]
        self.used = [at for at, places in enumerate(self.filled) if places]
        self.width = _table_width([self.size(at) for at in self.used])
        self.types = cache(self._types)
        self.body = cache(self._body)
        self.value_columns = cache(self._value_columns)

    def size(self, at: int) -> int:
        return len(self.filled[at])

    def is_half_full(self, at: int) -> bool:
        return self.size(at) * 2 >= self.width

    def labels(self, start: int, end: int) -> Row:
        """What these rows would give as one header."""
        return joined_labels(self.rows, self.merges, start, end)

    def tally(self, at: int) -> Tally:
        row = self.rows[at]
        is_topmost = not any(len(places) * 2 > self.width for places in self.filled[max(at - 2, 0) : at])
        numbers_are_labels = is_topmost and _counts_up(row) and not any(map(_counts_up, self.body(at)[:2]))
        types = [cell_type(cell) for cell in row]
        years_are_labels = types.count(CellType.YEAR) > types.count(CellType.NUMBER)
        values = labels = 0
        for place, usual in self.value_columns(at).items():
            kind = cell_type(cell_at(row, place))
            is_year_over_numbers = kind is CellType.YEAR and usual is CellType.NUMBER
            is_date_over_others = kind is CellType.DATE and usual is not CellType.DATE
            value_is_label = numbers_are_labels or is_date_over_others or (is_year_over_numbers and years_are_labels)
            if kind is CellType.TEXT or (kind in VALUE_TYPES and value_is_label):
                labels += 1
            elif kind in VALUE_TYPES:
                values += 1
        return Tally(values, labels)

    def is_data(self, at: int) -> bool:
        values, labels = self.tally(at)
        if values or labels:
            return values >= labels
        row, body = self.rows[at], self.body(at)
        if not body:  # The last row is data if a third of it is values.
            types = self.types(at)
            return CellType.NUMBER in types and sum(kind in VALUE_TYPES for kind in types) * 3 >= self.size(at)
        # All is text. Most cells of a data row come again in their columns, or are codes like the others.
        others = [other for other in body if other != row]
        usual = 0
        for place in self.filled[at]:
            usual += _belongs(row[place].strip(), [cell_at(other, place) for other in others])
        return usual * 2 > self.size(at)

    def labels_values(self, at: int) -> bool:
        values, labels = self.tally(at)
        return labels > _LABELS_PER_VALUE * values and labels >= _LABELLED_COLUMNS * len(self.value_columns(at))

    def has_colon(self, at: int) -> bool:
        """As in `Account: 123`, which belongs to a preamble."""
        return any(cell.rstrip().endswith(":") for cell in self.rows[at])

    def _types(self, at: int) -> list[CellType]:
        return [cell_type(cell) for cell in self.rows[at][:_MOST_COLUMNS]]

    def _below(self, at: int) -> list[int]:
        later = [row for row in self.used if row > at]
        full = [row for row in later if self.is_half_full(row)]
        return (full or later)[:_ROWS_BELOW]

    def _body(self, at: int) -> list[Row]:
        return [self.rows[row] for row in self._below(at)]

    def _value_columns(self, at: int) -> dict[int, CellType]:
        usual = usual_types(map(self.types, self._below(at)))
        return {place: kind for place, kind in usual.items() if kind in VALUE_TYPES}


def _table_width(sizes: list[int]) -> int:
    if not sizes:
        return 0
    if (near_the_top := _widest(sizes[:_NEAR_THE_TOP])) > _NARROW:
        return near_the_top
    if (anywhere := _widest(sizes)) > 1:
        return anywhere
    return max(sizes)


def _widest(sizes: list[int]) -> int:
    """Among four rows or more, one overlong row does not count."""
    return sorted(sizes)[-2] if len(sizes) >= 4 else max(sizes)


def _counts_up(row: Row) -> bool:
    """Such as ages or days of the month: 1, 2, 3, 4."""
    numbers = [cell.strip() for cell in row if cell_type(cell) is CellType.NUMBER]
    if len(numbers) < _SHORTEST_COUNT or not all(number.isdecimal() for number in numbers):
        return False
    return all(int(after) - int(before) == 1 for before, after in pairwise(numbers))


def _belongs(cell: str, column: list[str]) -> bool:
    if cell in column:
        return True
    is_code = any(char.isdigit() or char == "@" for char in cell)
    return is_code and len(column) > 1 and all(shape(other) == shape(cell) for other in column)
