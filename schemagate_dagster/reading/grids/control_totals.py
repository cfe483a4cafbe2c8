"""Checks the counts and sums that stand under no column: `(120 rows affected)`, `Total: 60.75`, `TRL,120,4567.80`.

Each figure must be the sum of some column. Of those that are not, all must be whole, and one must be the row count.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.reading.grids import words
from schemagate_dagster.reading.grids.cells import CellType, cell_type
from schemagate_dagster.reading.grids.line import Line
from schemagate_dagster.reading.grids.sums import Sums
from schemagate_dagster.reading.table import Table

DISAGREEMENT_CAUSE = "Rows are missing or were changed after the total was made."

_KEY_AND_VALUE = re.compile(r"[^\d:=]{1,60}[:=]\s*(.{1,30})")
_WHOLE_NUMBER = re.compile(r"\d+|\d{1,3}([.,]\d{3})+")
_LEAST_DATE = 19_000_101
"""A larger whole number in a trailer is a date, and no count."""


@dataclass(frozen=True)
class ControlTotals:
    table: Table
    sums: Sums
    lines_above: int
    """The header and the titles, which some counts take in."""

    def check(self, lines: Sequence[Line]) -> None:
        table = self.table
        counting = [line for line in lines if words.ROW_COUNT.fullmatch(line.text)]
        # In a file of several exports, each states its own count.
        if len(counting) > 1 and sum(_as_count(figures_in(line)[0]) for line in counting) == table.data_rows:
            lines = [line for line in lines if line not in counting]
        for line in lines:
            if not table.findings and (summary := self.disagreement(line)):
                table.report("total-disagrees", Severity.VALUES, summary, line.number, cause=DISAGREEMENT_CAUSE)

    def disagreement(self, line: Line, not_data: Sequence[Line] = ()) -> str | None:
        left_out = {*self.table.skips, *self.table.faults, line.number, *(other.number for other in not_data)}
        data_rows = self.table.rows - len(left_out)
        figures = figures_in(line)
        not_sums = [figure for figure in figures if not self.sums.is_some_sum(figure, left_out)]
        if not all(map(_WHOLE_NUMBER.fullmatch, not_sums)):
            amount = next(figure for figure in not_sums if not figure.isdecimal())
            return f"Row {line.number} gives {amount}, but no column adds up to that."
        counts = [count for count in map(_as_count, not_sums) if count < _LEAST_DATE]
        if not counts or data_rows in counts:
            return None
        # A count of all lines is believed only beside a sum, since as many data rows may be missing.
        if self.lines_above + self.table.rows in counts and not_sums != figures:
            return None
        return f"Row {line.number} gives {counts[0]:,}, but the file has {data_rows:,} data rows."


def figures_in(line: Line) -> list[str]:
    if count := words.ROW_COUNT.fullmatch(line.text):
        return [count[1] or count[2]]
    pair = _KEY_AND_VALUE.fullmatch(line.text)
    if pair and cell_type(pair[1]) in (CellType.NUMBER, CellType.YEAR):
        return [pair[1]]
    return [cell.strip() for cell in (*line.cells[1:], *line.overflow) if cell_type(cell) is CellType.NUMBER]


def has_control_label(line: Line) -> bool:
    """Its words say that its figures are about the data rows."""
    if words.TRAILER.fullmatch(line.cells[0].strip()) or words.has_total_label(line.texts):
        return True
    return bool(words.ROW_COUNT.fullmatch(line.text) or words.STATED_TOTAL.fullmatch(line.text))


def _as_count(figure: str) -> int:
    return int(re.sub(r"\D", "", figure))
