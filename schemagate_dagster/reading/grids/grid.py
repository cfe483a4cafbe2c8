"""Turns a grid of cells, from a text file or a sheet, into a table: the header, then the rows that are not data."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow.compute as pc

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.layout import Column, ReadOptions
from schemagate_dagster.domain.wording import counted, skip_note
from schemagate_dagster.reading.batches import Batch, Spool, prefetched
from schemagate_dagster.reading.edits import Editor
from schemagate_dagster.reading.grids import scan, second_lines, shifts
from schemagate_dagster.reading.grids.cells import Row, cell_at, cell_type, filled
from schemagate_dagster.reading.grids.classify import classify_rows
from schemagate_dagster.reading.grids.data_rows import DataRows
from schemagate_dagster.reading.grids.decisions import RowDecisions
from schemagate_dagster.reading.grids.header import Header, find_header
from schemagate_dagster.reading.grids.line import Line
from schemagate_dagster.reading.job import Job, Span
from schemagate_dagster.reading.table import Table, unique_columns

HEAD_ROWS = 250
"""The header is sought among so many first rows, which allows for a long preamble."""

# A row above the header may be data if it fills this share of what data rows fill, and at least so many cells.
_NEARLY_FULL = 0.75
_FEWEST_CELLS = 3

_ROWS_TO_SHOW_A_TAG = 3
"""Fewer rows may share their first cell by chance."""


@dataclass(frozen=True)
class Grid:
    format: str
    sheet: str | None
    head: Sequence[Row]
    """The first rows."""
    body: Callable[[Header], Iterator[Batch]]
    """The rows below a header, as wide as it."""
    merges: Sequence[Span] = ()
    pads_short_lines: bool = True
    """Whether a short line may be a data row that leaves out its last cells."""


def table_of(job: Job, grid: Grid) -> Table:
    job.check_limit("columns", max(map(len, grid.head), default=0), "the number of columns")
    header = find_header(job, grid.head, grid.merges)
    table = Table(grid.format, Spool(job), grid.sheet, least_fields=0 if grid.pads_short_lines else header.width)
    table.detected = ReadOptions(header_row=header.start, header_rows=header.end - header.start)
    columns = unique_columns(header.labels)
    decisions = RowDecisions(job, table, [column.name for column in columns])
    # Edited before the rows are classified, so that a total is checked against the corrected ones.
    editor = Editor(job.edits, grid.sheet, dict(enumerate(decisions.names)))
    decisions.kept.update(editor.kept)
    used = [0] * header.width  # each column's filled cells
    for batch in second_lines.applied(decisions, _batches(job, grid, header)):
        editor.apply(batch)
        assert batch.skips is not None
        table.rows += batch.skips.null_count
        used = [count + len(cells) - cells.null_count for count, cells in zip(used, batch.cells, strict=True)]
        table.spool.add(batch)
    first = scan.first_lines(table, header.width)
    table.first_row = first[0].cells if first else ()
    if question := second_lines.question(decisions, first):
        table.questions.append(question)
    else:
        for line in classify_rows(decisions, header, grid.head, first):
            if line.number in table.skips:
                used = [count - bool(cell) for count, cell in zip(used, line.cells, strict=True)]
    table.captions = [*(" ".join(filter(None, row)) for row in grid.head[: header.start]), *table.footnotes]
    table.columns = _columns_in_use(columns, header, used)
    _add_notes(table, header)
    if job.options.header_row is None:
        _report_data_above(table, header, grid.head, first)
    return table


def _batches(job: Job, grid: Grid, header: Header) -> Iterator[Batch]:
    whole = [row for row in grid.head[header.end :] if len(row) >= header.named_width and filled(row)]
    before: Batch | None = None  # It waits for the next batch, whose first line may be the rest of its last.
    for batch in prefetched(grid.body(header)):
        if not len(batch):
            continue
        for cells in batch.cells:
            if cells.nbytes > job.limits.cell_bytes:
                job.check_limit("cell_bytes", pc.max(pc.binary_length(cells)).as_py() or 0, "the length of a cell")
        shifts.mark(batch, header.named_width, whole)
        scan.mark_blanks(batch)
        if before:
            shifts.mark_across(before, batch, header.named_width, whole)
            yield before
        before = batch
    if before:
        yield before


def _columns_in_use(columns: Sequence[Column], header: Header, used: list[int]) -> dict[int, Column]:
    """Those with a label or a value. Without a header, columns are known by position, so inner empty ones stay too."""
    last = max((at for at, count in enumerate(used) if count), default=0)
    kept = {at for at, count in enumerate(used) if count > 0}.union(filled(header.labels))
    if header.start == header.end:
        kept.update(range(last + 1))
    return {at: column for at, column in enumerate(columns) if at in kept}


def _add_notes(table: Table, header: Header) -> None:
    if header.start == header.end:
        table.notes.append("There is no header, so the columns are named by position.")
    elif header.end - header.start > 1:
        table.notes.append(f"Rows {header.start + 1} to {header.end} are the header: their labels are joined.")
    if header.start:
        table.notes.append(f"Left out above the table: {counted(header.start, 'row')}.")
    if dropped := header.width - len(table.columns):
        table.notes.append(f"Left out: {counted(dropped, 'column')} with no header and no value.")
    for reason, count in Counter(table.skips.values()).items():
        table.notes.append(skip_note(reason, count))


def _report_data_above(table: Table, header: Header, head: Sequence[Row], first: Sequence[Line]) -> None:
    """As when a file was sorted with its header among the rows."""
    if not header.start:
        return
    data = DataRows(first)
    if not data.value_columns:
        return
    # Where every data row begins with one tag, such as `D`, a row with another tag is not data.
    tags = {cell_at(line.cells, 0) for line in data.sample[:-1]}
    is_tagged = len(tags) == 1 and len(first) >= _ROWS_TO_SHOW_A_TAG
    least_fill = max(_NEARLY_FULL * data.usual_fill, _FEWEST_CELLS)
    for number, row in enumerate(head[: header.start], 1):
        is_full = len(row) == len(head[header.end - 1]) and len(filled(row)) >= least_fill
        has_same_types = all(cell_type(cell_at(row, at)) is data.types[at] for at in data.value_columns)
        has_other_tag = is_tagged and cell_at(row, 0) not in tags
        if is_full and has_same_types and not has_other_tag:
            summary = f"Row {number} looks like a data row, but is above the header in row {header.start + 1}."
            cause = "If it is not one, set header_row for the feed."
            table.report("records-above-header", Severity.VALUES, summary, number, cause=cause)
            return
