"""Text files: delimited, lined up with spaces, or delimited and then saved by a spreadsheet as one column."""

from dataclasses import replace
from pathlib import Path

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.layout import ReadOptions
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.reading.formats import aligned
from schemagate_dagster.reading.formats.dialect import Parser
from schemagate_dagster.reading.formats.sniffing import sniff
from schemagate_dagster.reading.formats.text_file import BLOCK_BYTES, UNIT_SEPARATOR, TextFile
from schemagate_dagster.reading.formats.text_rows import TextRows
from schemagate_dagster.reading.grids.cells import CellType, cell_type, filled
from schemagate_dagster.reading.grids.grid import Grid, table_of
from schemagate_dagster.reading.job import Job
from schemagate_dagster.reading.table import Table

_NEARLY_ALL = 0.8
"""A share of the rows. It allows for titles and totals."""
_FEWEST_FIELDS = 3
"""A cell that splits in only two may be a name or a number."""


def read(job: Job, file: Path, block_bytes: int = BLOCK_BYTES) -> list[Table]:
    text = TextFile(job, file, block_bytes)
    spaced = not job.options.delimiter and aligned.is_spaced(text.lines)
    if spaced and (columns := aligned.columns(text.lines)):
        return [_aligned(text, columns)]
    if nested := _has_quoted_lines(text.head):
        inner = replace(job, options=job.options.but(encoding="utf-8", delimiter=None))
        outer, text = text, TextFile(inner, text.copy_unquoted(), block_bytes)
    rows = TextRows(text)
    table = table_of(job, Grid("csv", None, text.head, rows.batches, pads_short_lines=not spaced))
    dialect = text.dialect
    table.detected = table.detected.but(
        encoding=text.encoding, delimiter=dialect.delimiter, quote=dialect.quote, escape=dialect.escape
    )
    if nested:
        table.detected = table.detected.but(encoding=outer.encoding, delimiter=outer.dialect.delimiter)
        table.notes.append("A spreadsheet saved each line as one cell. The lines were read from those cells.")
    if spaced and dialect.delimiter != " ":
        summary = "The columns seem to be lined up with spaces, but where each one ends is not certain."
        cause = "Ask for the table as CSV. If it is delimited, or one column, set the feed's delimiter."
        table.report("columns-unclear", Severity.VALUES, summary, cause=cause)
    if rows.repaired:
        table.notes.append(f"Quotes inside a field were kept as text in {counted(rows.repaired, 'row')}.")
    if text.recoded:
        table.notes.append("Control characters left by a conversion from cp1252 were read as its dashes and quotes.")
    return [table]


def _aligned(text: TextFile, columns: aligned.Columns) -> Table:
    job = replace(text.job, options=text.job.options.but(encoding="utf-8", delimiter=UNIT_SEPARATOR, quote=""))
    cut = TextFile(job, text.copy_cut(columns), text.block_bytes)
    table = table_of(job, Grid("csv", None, cut.head, TextRows(cut).batches, pads_short_lines=False))
    table.detected = table.detected.but(encoding=text.encoding)
    starts = ", ".join(str(start + 1) for start, _ in columns.spans)
    table.notes.append(f"The columns are lined up with spaces, and begin at characters {starts}.")
    return table


def _has_quoted_lines(head: list[list[str]]) -> bool:
    """A spreadsheet that expects another delimiter opens a file as one column, and saves it so."""
    lines = [row[0] for row in head if filled(row)]
    if len(lines) < 2 or ", " in lines[0]:
        return False
    one_cell_rows = sum(len(filled(row)) == 1 for row in head)
    if one_cell_rows / len(lines) < _NEARLY_ALL:
        return False
    sample = "\n".join(lines)
    rows = [line.cells for line in Parser(sniff(sample, ReadOptions())).parse(sample, final=True)]
    labels = rows[0]
    if len(labels) < _FEWEST_FIELDS or " ".join(labels) == lines[0]:
        return False
    are_text = all(cell_type(label) is CellType.TEXT for label in labels)
    return are_text and sum(len(row) == len(labels) for row in rows) >= _NEARLY_ALL * len(rows)
