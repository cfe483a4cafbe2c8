"""From the cells of one sheet, in any workbook format, to a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby, islice, zip_longest
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.layout import CellKind
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.reading.batches import BATCH_CELLS, Batch
from schemagate_dagster.reading.formats.cell_text import spell, spell_column
from schemagate_dagster.reading.formats.half_dates import report_half_typed
from schemagate_dagster.reading.formats.sheets import Sheet
from schemagate_dagster.reading.grids.grid import HEAD_ROWS, Grid, table_of
from schemagate_dagster.reading.grids.header import Header
from schemagate_dagster.reading.job import Job, Span
from schemagate_dagster.reading.table import Table

_LONGEST_GAP = 1000
"""Of a longer run of rows without cells, as above a forgotten cell at the foot of a sheet, only the ends are staged."""
_LEAST_ROW_COST = 10
"""Even an empty row takes about as much memory as so many cells."""
_AMOUNT = re.compile(r"amount|total|sum|cost|price|value|fee|charge|q(uanti)?ty|count\b|[$€£]", re.IGNORECASE)


@dataclass
class SheetBuilder:
    """A sheet that is given cell by cell. Empty cells take no room, since they repeat by the million."""

    job: Job
    rows: list[list[Any]] = field(default_factory=list)
    merges: list[Span] = field(default_factory=list)
    width: int = 0

    def put(self, span: Span, value: Any, repeated: bool = False) -> None:
        if value == "":
            return
        last_row, last_column = (span.bottom, span.right) if repeated else (span.top, span.left)
        if last_column >= self.width or last_row >= len(self.rows):
            self.width = max(self.width, last_column + 1)
            self.job.check_limit("columns", self.width, "the number of columns")
            self.job.check_limit(
                "sheet_cells", (last_row + 1) * max(self.width, _LEAST_ROW_COST), "the number of cells in a sheet"
            )
            self.rows += [[] for _ in range(last_row + 1 - len(self.rows))]
        for row in self.rows[span.top : last_row + 1]:
            row += [""] * (span.left - len(row))
            row[span.left : last_column + 1] = [value] * (last_column + 1 - span.left)
        if not repeated and (span.bottom > span.top or span.right > span.left):
            self.merges.append(span)

    def sheet(self, format: str, name: str, hidden: bool = False) -> Sheet:
        return Sheet(name, partial(self._tables, format, name), hidden)

    def _tables(self, format: str, name: str) -> list[Table]:
        return [sheet_table(self.job, format, name, self.rows, self.merges, typed=format != "html")]


def sheet_table(
    job: Job, format: str, name: str | None, rows: list[list[Any]], merges: Sequence[Span], typed: bool = True
) -> Table:
    """`rows` hold Python values, or cells that are spelled already. An empty cell is an empty string."""
    width = max(map(len, rows), default=0)
    job.check_limit("columns", width, "the number of columns")
    job.check_limit("sheet_cells", width * len(rows), "the number of cells in a sheet")
    first = rows[: HEAD_ROWS + (job.options.header_row or 0)]
    head = [[spell(value)[0] for value in row] + [""] * (width - len(row)) for row in first]
    dated: set[int] = set()

    def body(header: Header) -> Iterator[Batch]:
        for span in merges:
            if span.top >= header.end and span.left < width:
                covered = rows[span.top : span.bottom + 1]
                for row in covered:
                    row += [""] * (span.left + 1 - len(row))
                _fill_down(covered, span.left, header.labels[span.left])
        step = BATCH_CELLS // width + 1
        staged = _without_gaps(rows, header.end)
        while numbers := list(islice(staged, step)):
            some = [rows[number - 1] for number in numbers]
            columns = [spell_column(values) for values in zip_longest(*some, fillvalue="")]
            columns += [(pa.nulls(len(some), pa.string()), CellKind.TEXT.value)] * (width - len(columns))
            cells, kinds = zip(*columns, strict=True)
            dated.update(at for at, kind in enumerate(kinds) if _has_dates(kind))
            joined = pc.binary_join_element_wise(*kinds, "")
            joined = pa.repeat(joined, len(some)) if isinstance(joined, pa.Scalar) else joined
            yield Batch(list(cells), pa.array(numbers, pa.int64()), joined if typed else None)

    table = table_of(job, Grid(format, name, head, body, merges))
    report_half_typed(table, rows, dated)
    return table


def _without_gaps(rows: list[list[Any]], start: int) -> Iterator[int]:
    """The numbers of the rows to stage."""
    for filled, run in groupby(map(bool, islice(rows, start, None))):
        numbers = range(start + 1, start + 1 + len(list(run)))
        yield from numbers if filled or len(numbers) <= _LONGEST_GAP else (numbers[0], numbers[-1])
        start = numbers[-1]


def report_hidden(table: Table, numbers: Sequence[int]) -> None:
    """The sender does not see these rows, and may not mean them."""
    first = table.header_end
    if hidden := [number for number in numbers if first < number <= first + table.rows and number not in table.skips]:
        summary = f"Hidden or filtered out in the sheet, but read like the others: {counted(len(hidden), 'row')}."
        table.report("rows-hidden", Severity.WARNING, summary, hidden[0])


def _fill_down(rows: list[list[Any]], at: int, label: str) -> None:
    """A merged label or date belongs to every row that it covers. A merged amount is counted once."""
    if not rows:
        return
    text, kind = spell(rows[0][at])
    if kind in (CellKind.NUMBER, CellKind.PERCENT):
        # A whole number to the left of the details is a code or a year.
        has_details_after = at == 0 or any(isinstance(value, str) and value for value in rows[-1][at + 1 :])
        has_details_before = any(value not in ("", top) for value, top in zip(rows[-1][:at], rows[0], strict=False))
        if "." in text or _AMOUNT.search(label) or has_details_before or not has_details_after:
            return
    for row in rows[1:]:
        row[at] = rows[0][at]


def _has_dates(kinds: pa.Array | str) -> bool:
    return CellKind.MOMENT in ([kinds] if isinstance(kinds, str) else kinds.unique().to_pylist())
