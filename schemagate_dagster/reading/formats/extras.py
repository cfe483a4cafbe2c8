"""What calamine drops from an XLSX or XLSB sheet, and how it is put back."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from schemagate_dagster.reading.formats.cell_text import NO_RESULT
from schemagate_dagster.reading.formats.number_formats import NumberFormat
from schemagate_dagster.reading.formats.sheets import Sheet, choose
from schemagate_dagster.reading.formats.worksheet import report_hidden, sheet_table
from schemagate_dagster.reading.job import Job, Span
from schemagate_dagster.reading.table import Table

Place = tuple[int, int]
"""A row and a column, from 0."""

_SMALL_ROOM = 5_000_000
"""Calamine takes about 40 bytes for every cell up to the last filled row and column. This many do no harm."""
_MOST_ROOM_A_CELL = 30
"""Beyond that, a sheet is mostly empty if it has so many cells for each filled one."""


@dataclass
class Extras:
    from_1904: bool
    asks_to_calculate: bool
    """Libraries that cannot calculate store 0 for every formula, and ask Excel to calculate on opening."""
    cells: dict[Place, Any] = field(default_factory=dict)
    formats: dict[NumberFormat, list[Place]] = field(default_factory=lambda: defaultdict(list))
    has_results: bool = False
    """Some formula has a stored result other than 0."""
    zeros: list[Span] = field(default_factory=list)
    """The formulas whose stored result is 0, each with the cells that it fills."""
    hidden: list[int] = field(default_factory=list)
    merges: list[Span] = field(default_factory=list)
    filled: int = 0
    rows: int = 0
    columns: int = 0

    @property
    def is_mostly_empty(self) -> bool:
        """As when one forgotten cell lies far from the table."""
        return self.rows * self.columns > max(_SMALL_ROOM, self.filled * _MOST_ROOM_A_CELL)

    def table(self, job: Job, format: str, name: str, rows: list[list[Any]]) -> Table:
        for number_format, places in self.formats.items():
            shown = lru_cache(2**16)(number_format.show)
            for row, at in places:
                if row < len(rows) and at < len(rows[row]) and type(rows[row][at]) in (int, float):
                    rows[row][at] = shown(rows[row][at])
        if self.asks_to_calculate and not self.has_results:
            for span in self.zeros:
                for cells in rows[span.top : span.bottom + 1]:
                    cells[span.left : span.right + 1] = [NO_RESULT for _ in cells[span.left : span.right + 1]]
        for (row, at), cell in self.cells.items():
            rows += [[] for _ in range(row + 1 - len(rows))]
            rows[row] += [""] * (at + 1 - len(rows[row]))
            rows[row][at] = cell
        table = sheet_table(job, format, name, rows, self.merges)
        table.counts_from_1904 = self.from_1904
        report_hidden(table, self.hidden)
        return table


def chosen_sheets(job: Job, book: CalamineWorkbook, read: Callable[[str], list[Table]]) -> list[Table]:
    sheets = [
        Sheet(sheet.name, partial(read, sheet.name), sheet.visible != SheetVisibleEnum.Visible)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    ]
    return choose(job, sheets, job.options.sheets)
