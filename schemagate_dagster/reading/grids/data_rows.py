"""What a table's data rows are like, so that a total, a note or a heading stands out.

1. Sample the first rows, less those that are half empty or labelled as totals.
2. Give each column the type that most of its cells have.
3. Take as key columns those that are nearly always filled and cannot be added up: dates, names and codes.
"""

import csv
from collections.abc import Sequence
from statistics import median_low

from schemagate_dagster.reading.grids import words
from schemagate_dagster.reading.grids.cells import VALUE_TYPES, CellType, cell_type, shape, usual_types
from schemagate_dagster.reading.grids.line import Line

SAMPLE_ROWS = 60
"""Enough to show each column's type, and few enough to compare cell by cell in Python."""
PAIR = 2
"""Cells. Where data rows fill no more, one that fills a single cell is not remarkable."""

_LEADING_ROWS = 5
"""Even in a short file, a data row is among so many first rows."""
_UNIT_ROWS = 3
"""So many rows of units or descriptions may stand under a header."""
_TINY_SAMPLE = 3
"""With no more rows than this, none can be spared from the sample."""
_NEARLY_ALWAYS = 0.8
"""The share of rows that fill a key column. It allows for subtotals among them."""
_ENOUGH_TEXTS = 5
"""Fewer cells do not show how long a column's texts can be."""
_MUCH_LONGER = 1.5
"""A text that is so many times as long as any other in its column is no value of it."""
_SERIAL_DIGITS = 5
"""A spreadsheet's serial number for any day since 1927 has so many."""
_LONGEST_UNSPLIT = 10_000
"""Characters. The start of a longer cell shows as well whether it holds a row."""


class DataRows:
    """Columns are known by their places."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.usual_fill = _usual_fill(lines)
        """How many cells a data row usually fills."""
        full = [line for line in lines if len(line.filled) * 2 > self.usual_fill]
        self.sample = [line for line in full if not words.has_total_label(line.cells)] or list(lines)
        self.types = usual_types(line.types for line in self.sample)
        self.value_columns = [at for at, kind in self.types.items() if kind in VALUE_TYPES]
        """Those of numbers and dates."""
        self.number_columns = [at for at, kind in self.types.items() if kind is CellType.NUMBER]
        self.key_columns = self._key_columns()

    def _key_columns(self) -> list[int]:
        if len(self.sample) > _TINY_SAMPLE:
            rows = self.sample[1:-1]  # Either end may be a total, and would hide what the others always have.
            needed = _NEARLY_ALWAYS * len(rows)
        else:
            rows = self.sample
            needed = max(len(rows) - 1, 1)
        others = (at for at, kind in self.types.items() if kind is not CellType.NUMBER)
        return [at for at in others if sum(line.types[at] is not CellType.EMPTY for line in rows) >= needed]

    def has_values(self, line: Line) -> bool:
        """A number under numbers, or a date under dates."""
        return any(line.types[at] in VALUE_TYPES and not self._is_misplaced(line, at) for at in self.value_columns)

    def has_amounts(self, line: Line) -> bool:
        return any(line.types[at] in (CellType.NUMBER, CellType.YEAR) for at in self.number_columns)

    def has_misplaced_text(self, line: Line) -> bool:
        return any(line.types[at] is CellType.TEXT for at in self.value_columns)

    def has_code(self, line: Line, at: int) -> bool:
        """The cell has digits, and the shape of another in its column."""
        own = shape(line.cells[at])
        return "9" in own and own in map(shape, self._column(at, line))

    def has_date_or_code(self, line: Line) -> bool:
        """In a key column. A total seldom has either."""
        has_date = any(line.types[at] is self.types[at] is CellType.DATE for at in self.key_columns)
        return has_date or any(self.has_code(line, at) for at in self.key_columns)

    def has_data(self, line: Line) -> bool:
        return self.has_values(line) or self.has_date_or_code(line)

    def missing_keys(self, line: Line) -> int:
        """How many of its key cells are empty, or hold words in the place of a date."""
        return sum(line.types[at] is CellType.EMPTY or self._is_misplaced(line, at) for at in self.key_columns)

    def lacks_most_keys(self, line: Line) -> bool:
        return self.missing_keys(line) * 2 > len(self.key_columns)

    def is_broken(self, line: Line) -> bool:
        """A data row that is cut off, or has a field too many. It is rejected, and not asked about."""
        return bool(line.fault) and self.has_date_or_code(line)

    def is_odd(self, line: Line) -> bool:
        """It fills other columns than data rows do, or most of its cells are unlike their columns."""
        if len(line.filled) == 1 and self.usual_fill > 1:
            return self.usual_fill > PAIR or line.after_blank or self.is_unlike(line, line.filled[0])
        empty_keys = sum(line.types[at] is CellType.EMPTY for at in self.key_columns)
        if empty_keys and self.lacks_most_keys(line):
            return True
        if self.has_misplaced_text(line) and not self.has_data(line):
            return not self._has_withheld_values(line)
        if empty_keys and len(self.value_columns) > 1 and not self.has_data(line):
            return True
        unlike = sum(self.is_unlike(line, at) for at in line.filled)
        is_mostly_unlike = (unlike + empty_keys) * 2 > len(line.filled) + empty_keys
        return is_mostly_unlike and (self.usual_fill > 1 or line.after_blank)

    def _has_withheld_values(self, line: Line) -> bool:
        """A full row with one word, such as `confidential`, for all of its numbers. The first may be of units."""
        if line in self.sample[:1] or len(line.filled) < self.usual_fill or line.is_prose:
            return False
        return len({line.cells[at].strip() for at in self.value_columns if line.types[at] is CellType.TEXT}) == 1

    def is_unlike(self, line: Line, at: int) -> bool:
        """Whether the cell stands out from the rest of its column."""
        cell, others = line.cells[at].strip(), self._column(at, line)
        if not others or line.types[at] is CellType.PLACEHOLDER:
            return False
        if at in self.value_columns:
            return self._is_misplaced(line, at)
        if line.types[at] in VALUE_TYPES:
            return not any(cell_type(other) in VALUE_TYPES for other in others)
        shapes = set(map(shape, others))
        is_column_of_codes = len(others) > 1 and len(shapes) == 1 and "9" in min(shapes)
        if is_column_of_codes:
            return shape(cell) not in shapes
        return not self.has_values(line) and _is_wordier(cell, others)

    def has_unlike_cell(self, line: Line) -> bool:
        return any(self.is_unlike(line, at) for at in line.filled)

    def is_unsplit(self, line: Line) -> bool:
        """A data row in one cell: it was added with another delimiter, or in one pair of quotes."""
        if len(line.filled) != 1 or not self.value_columns:
            return False
        text = " ".join(line.cells[line.filled[0]][:_LONGEST_UNSPLIT].splitlines())
        for delimiter in ",;\t|":
            cells = next(csv.reader([text], delimiter=delimiter))
            values = (cells[at] for at in self.value_columns if at < len(cells))
            if len(cells) >= self.usual_fill and any(cell_type(value) in VALUE_TYPES for value in values):
                return True
        return False

    def own_label(self, line: Line) -> str:
        """The words of the cell that it shares with the fewest data rows, and with under half of them."""
        shares = {}
        for at in line.filled:
            if label := line.cell_labels[at]:
                others = self._others(at, line)
                shares[label] = sum(other.cell_labels[at] == label for other in others) / max(len(others), 1)
        rare = [label for label, share in shares.items() if share * 2 < 1]
        return min(rare, key=shares.__getitem__, default=words.label_of(*line.overflow))

    def _is_misplaced(self, line: Line, at: int) -> bool:
        own, usual = line.types[at], self.types[at]
        if usual is not CellType.DATE:
            return usual in VALUE_TYPES and own in (CellType.TEXT, CellType.DATE)
        if own is CellType.NUMBER:  # A spreadsheet may have left a date as its serial number.
            return not line.cells[at].strip()[:_SERIAL_DIGITS].isdecimal()
        return own is CellType.TEXT

    def _column(self, at: int, besides: Line) -> list[str]:
        """The sample's other filled cells in this column."""
        return [line.cells[at].strip() for line in self._others(at, besides)]

    def _others(self, at: int, besides: Line) -> list[Line]:
        rows = self.sample[_UNIT_ROWS:] if len(self.sample) >= _UNIT_ROWS + _ENOUGH_TEXTS else self.sample
        return [line for line in rows if line.number != besides.number and line.cells[at].strip()]


def _usual_fill(lines: Sequence[Line]) -> int:
    """The median, unless the first rows are far fuller: in a short file, totals or notes can outnumber the data."""
    fullest = max((len(line.filled) for line in lines[:_LEADING_ROWS]), default=0)
    median = median_low([len(line.filled) for line in lines] or [0])
    return fullest if median * 2 <= fullest else median


def _is_wordier(cell: str, others: list[str]) -> bool:
    if len(cell.split()) > max(len(other.split()) for other in others) + 1:
        return True
    is_longer = len(cell) > _MUCH_LONGER * max(map(len, others))
    has_the_only_space = " " in cell and not any(" " in other for other in others)
    return len(others) >= _ENOUGH_TEXTS and (is_longer or has_the_only_space)
