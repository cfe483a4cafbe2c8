"""Rows that only repeat the header or a title, draw a line or number the columns. They are skipped with no rule."""

import re
from collections.abc import Sequence
from itertools import pairwise

from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.reading.grids.cells import CellType, Row, cell_type, filled
from schemagate_dagster.reading.grids.data_rows import DataRows
from schemagate_dagster.reading.grids.header import Header
from schemagate_dagster.reading.grids.line import Line
from schemagate_dagster.reading.table import END, Fault, Table

REPEATED_HEADER = "repeated header"
SECOND_HEADER = "second header"

_DASHES = re.compile(r":?[-=_+ ]+:?")
_SHORTEST_RULED_LINE = 3
"""One or two dashes may stand for a missing value."""
_FEWEST_NUMBERED = 3
"""Columns. A 1 and a 2 alone may well be data."""
_TITLE_REACH = 2
"""Rows from a title down to its header, which allows for a blank one between."""
_LONGEST_LABEL = 1000
"""Characters. No label is longer, and a huge cell is slow to compare."""


class Repeats:
    def __init__(self, header: Header, head: Sequence[Row], data: DataRows) -> None:
        self.header, self.data = header, data
        self.header_rows = {_keys(row) for row in head[header.start : header.end]}
        self.labels = {header_key(label) for label in header.labels} - {""}
        self.titles = {_title_keys(row) for row in head[: header.start]} - {()}
        firsts = [row[places[0]] for row in head[: header.end] if (places := filled(row))]
        self.first_cells = [*firsts, *filter(str.strip, header.labels)]
        """How such a row may begin."""

    def skip(self, table: Table, lines: Sequence[Line]) -> None:
        for line in lines:
            if reason := self._reason(line):
                table.skips[line.number] = reason
                if reason == SECOND_HEADER:
                    table.fault_spans.append((line.number, END, Fault.HEADER_CHANGED))

    def skip_titles(self, table: Table, lines: Sequence[Line]) -> None:
        for above, line in pairwise(lines):
            if table.skips.get(line.number) == REPEATED_HEADER and is_title(above, line, self.data):
                table.skips[above.number] = "title of a repeated header"

    def _reason(self, line: Line) -> str | None:
        keys = _keys(line.cells)
        if keys in self.header_rows:
            return REPEATED_HEADER
        if self.titles and not self.data.has_values(line) and _title_keys(line.cells) in self.titles:
            return "repeated title"
        shared = len(self.labels.intersection(keys))
        has_most_labels = shared > 1 and shared * 2 > max(len(self.labels), len(line.filled))
        if has_most_labels and not self.data.has_values(line):
            return SECOND_HEADER
        cells = [line.cells[at].strip() for at in line.filled]
        if cells and all(map(_DASHES.fullmatch, cells)) and max(map(len, cells)) >= _SHORTEST_RULED_LINE:
            return "ruled line"
        if line.number == self.header.end + 1 and self._are_column_numbers(line, cells):
            return "column numbers"
        return None

    def _are_column_numbers(self, line: Line, cells: list[str]) -> bool:
        """`(1)`, `(2)`, `(3)` under the labels. Without brackets, one must stand where no number belongs."""
        counts_up = all(cell.strip("()[]") == str(number) for number, cell in enumerate(cells, 1))
        if len(cells) < _FEWEST_NUMBERED or not counts_up:
            return False
        return not cells[0].isdecimal() or any(at not in self.data.value_columns for at in line.filled)


def is_title(line: Line, header: Line, data: DataRows) -> bool:
    """One cell of text after a blank row, just above a header."""
    is_just_above = header.number - line.number <= _TITLE_REACH
    return line.is_one_text and data.usual_fill > 1 and line.after_blank and is_just_above


def _keys(row: Row) -> tuple[str, ...]:
    """The row's cells, to be compared with a header's."""
    width = max(filled(row), default=-1) + 1
    return tuple(header_key(cell.strip('"')[:_LONGEST_LABEL]) for cell in row[:width])


def _title_keys(row: Row) -> tuple[str, ...]:
    """As `_keys`, but the same on every page, whatever its number and its time of printing."""
    types = set(map(cell_type, row))
    if CellType.TEXT in types and CellType.NUMBER not in types:
        return tuple(re.sub(r"\d+", "9", key) for key in _keys(row))
    return _keys(row)
