"""Turns a grid of cells, from a text file or a sheet, into a table: the header, then what is not a record."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import pyarrow.compute as pc

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.layout import ReadOptions
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.reading.batches import Batch, Spool, ahead
from schemagate_dagster.reading.grids import envelope
from schemagate_dagster.reading.grids.cells import Row
from schemagate_dagster.reading.grids.furniture import Furniture
from schemagate_dagster.reading.grids.header import Header, find_header
from schemagate_dagster.reading.grids.labels import Span
from schemagate_dagster.reading.job import Job
from schemagate_dagster.reading.table import Table, named

HEAD_ROWS = 250


@dataclass(frozen=True)
class Grid:
    format: str
    sheet: str | None
    head: Sequence[Row]
    """The first rows."""
    body: Callable[[Header], Iterator[Batch]]
    """The rows below a header, as wide as it."""
    merges: Sequence[Span] = ()
    pads: bool = True
    """Whether a short line may be a record that leaves out its last cells."""


def table_of(job: Job, grid: Grid) -> Table:
    job.within("columns", max(map(len, grid.head), default=0), "the number of columns")
    opening = envelope.opening(grid.head) if job.options.header_row is None else None
    header = find_header([() if at == opening else row for at, row in enumerate(grid.head)], grid.merges, job.options)
    table = Table(grid.format, Spool(job), grid.sheet)
    table.detected = ReadOptions(header_row=header.start, header_rows=header.end - header.start)
    furniture = Furniture(job, table, header, grid.head)
    filled = [0] * header.width
    lengths: Counter[int] = Counter()
    for batch in ahead(grid.body(header)):
        if not len(batch):
            continue
        furniture.watch(batch)
        filled = [count + len(cells) - cells.null_count for count, cells in zip(filled, batch.cells, strict=True)]
        if batch.fields is not None:
            marked = [marks.is_valid() for marks in (batch.skips, batch.faults) if marks is not None]
            seen = pc.value_counts(batch.fields.filter(pc.invert(reduce(pc.or_, marked))) if marked else batch.fields)
            lengths.update({pair["values"]: pair["counts"] for pair in seen.to_pylist()})
        table.spool.add(batch)
    for row in furniture.settle():
        lengths[row.fields] -= not row.fault
        filled = [count - bool(cell) for count, cell in zip(filled, row.cells, strict=True)]
    footnotes = (row.cells for row in furniture.skipped if table.skips.get(row.number) in ("footnote", "footer"))
    table.captions = [" ".join(filter(None, cells)) for cells in (*grid.head[: header.start], *footnotes)]
    headless = header.start == header.end
    last = max((at for at, count in enumerate(filled) if count), default=0)
    table.columns = {
        at: column
        for at, column in enumerate(named(header.labels))
        if column.header.strip() or filled[at] > 0 or (headless and at <= last)
    }
    _describe(table, header)
    if opening is not None and job.options.footer_rows is None:
        envelope.check_closed(table, opening + 1)
    if grid.pads:
        _pad_or_reject(table, header, +lengths, filled)
    else:
        table.least_fields = header.width
    return table


def _describe(table: Table, header: Header) -> None:
    if header.start == header.end:
        table.notes.append("There is no header, so the columns are named by position.")
    elif header.end - header.start > 1:
        table.notes.append(f"Rows {header.start + 1} to {header.end} are the header: their labels are joined.")
    if header.start:
        table.notes.append(f"Left out above the table: {counted(header.start, 'row')}.")
    if dropped := header.width - len(table.columns):
        table.notes.append(f"Left out: {counted(dropped, 'column')} with no header and no value.")
    if header.strays:
        summary = f"Row {header.strays[0]} looks like a record, but is above the header in row {header.start + 1}."
        cause = "If it is not one, set header_row for the feed."
        table.report("records-above-header", Severity.VALUES, summary, header.strays[0], cause=cause)


def _pad_or_reject(table: Table, header: Header, lengths: Counter[int], filled: list[int]) -> None:
    """Short lines are padded if the file has that habit, or if they lack only fields that are mostly empty."""
    rows = lengths.total()
    short = sum(count for length, count in lengths.items() if length < header.named_width)
    if short:
        if short < max(2, rows / 50):
            usual = [at for at in range(header.named_width) if filled[at] * 2 > rows - short]
            table.least_fields = max(usual, default=-1) + 1
        if padded := short - sum(count for length, count in lengths.items() if length < table.least_fields):
            table.notes.append(f"Padded with empty fields at the end: {counted(padded, 'row')}.")
    if long := sum(count for length, count in lengths.items() if length > header.width):
        table.notes.append(f"Empty fields past the header's width were dropped: {counted(long, 'row')}.")
