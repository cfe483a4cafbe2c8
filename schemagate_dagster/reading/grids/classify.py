"""Tells the data rows under a header from all others.

1. Shortlist the rows that may not be data (`scan`).
2. Skip what repeats the header or a title (`repeats`).
3. Set apart another table below (`sections`), and then the notes at the end (`notes`).
4. Find totals by arithmetic (`totals`).
5. Ask about the odd rows that are left, at an edge or as headings between data rows (`odd_rows`).
6. Check what the skipped rows say of the file: a count, a sum or an error message (`control_totals`).

In steps 3 to 5 an approved rule decides each row. Without one, the row is in question and holds the delivery.
"""

from collections.abc import Sequence

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.reading.grids import notes, odd_rows, scan, sections, totals, words
from schemagate_dagster.reading.grids.amounts import Amounts
from schemagate_dagster.reading.grids.cells import Row, filled
from schemagate_dagster.reading.grids.control_totals import ControlTotals, figures_in, has_control_label
from schemagate_dagster.reading.grids.data_rows import SAMPLE_ROWS, DataRows
from schemagate_dagster.reading.grids.decisions import SKIP_REASONS, RowDecisions
from schemagate_dagster.reading.grids.header import Header
from schemagate_dagster.reading.grids.line import Line
from schemagate_dagster.reading.grids.repeats import Repeats
from schemagate_dagster.reading.grids.shortlist import Shortlist
from schemagate_dagster.reading.grids.sums import Sums

_LONGEST_MESSAGE = 1000
"""Characters. An error message shows what it is well within so many."""


def classify_rows(decisions: RowDecisions, header: Header, head: Sequence[Row], first: list[Line]) -> list[Line]:
    """Marks the table's rows. Returns those that it has examined."""
    job, table, data = decisions.job, decisions.table, DataRows(first)
    repeats = Repeats(header, head, data)
    footer_rows = job.options.footer_rows or 0
    finds_footer = job.options.footer_rows is None

    labels = [rule.label for rule in job.options.rows if rule.kind in ("total", "row")]
    found, last = scan.shortlist(table, header.width, data, repeats.first_cells, labels, SAMPLE_ROWS + footer_rows)
    by_number = {line.number: line for line in (*found, *last, *first)}  # Lines are compared by identity.
    last = [by_number[line.number] for line in last]
    rows = Shortlist(decisions, data, [by_number[number] for number in sorted(by_number)])

    repeats.skip(table, rows.lines)
    if footer_rows:
        table.skips |= {line.number: "footer" for line in last[-footer_rows:]}
    repeats.skip_titles(table, rows.lines)
    if finds_footer:
        sections.decide(rows)
    rows.find_edges(first, last if finds_footer else [])
    notes.decide(rows)

    sums = Sums(Amounts(job.db, table, header.width, data.number_columns, [*data.sample, *rows.foot]))
    totals.decide(rows, sums, finds_footer)
    control = ControlTotals(table, sums, lines_above=sum(bool(filled(row)) for row in head[: header.end]))
    control_rows = odd_rows.decide(rows, control)
    _check_skipped(rows, control, control_rows)
    return rows.lines


def _check_skipped(rows: Shortlist, control: ControlTotals, control_rows: list[Line]) -> None:
    reasons = (SKIP_REASONS["note"], SKIP_REASONS["heading"], SKIP_REASONS["row"])
    skipped = [line for line in rows.lines if rows.table.skips.get(line.number) in reasons]
    lone_cells = [line for line in rows.foot if line not in skipped and len(line.filled) == 1]
    for line in (*skipped, *lone_cells):
        if words.EXPORT_FAILURE.search(line.text[:_LONGEST_MESSAGE]):
            summary = f"Row {line.number} says that the export failed or was cut short, so rows may be missing."
            rows.table.report("export-failed", Severity.VALUES, summary, line.number, cause="Ask for it again.")
            return
    to_check = [line for line in skipped if has_control_label(line) or line in control_rows]
    control.check([line for line in to_check if figures_in(line)])
