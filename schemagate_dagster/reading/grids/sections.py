"""Finds another table below the first.

It begins after a blank row or a title, with labels where the data rows have their numbers and dates. It ends with the
file, or where the first table's header comes again.
"""

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.reading_rules import RowRule
from schemagate_dagster.reading.grids.cells import CellType
from schemagate_dagster.reading.grids.data_rows import DataRows
from schemagate_dagster.reading.grids.decisions import SKIP_REASONS, RowQuestion
from schemagate_dagster.reading.grids.line import Line
from schemagate_dagster.reading.grids.repeats import REPEATED_HEADER, SECOND_HEADER, is_title
from schemagate_dagster.reading.grids.shortlist import Shortlist
from schemagate_dagster.reading.table import END, Fault

_FEWEST_ROWS_ABOVE = 2
"""Labels any higher up are more of the header, or its units."""
_FEWEST_LABELS = 3
"""Fewer cells of text are as likely to be a note."""
_SMALL_TABLE = 40
"""Another table of fewer rows, with no dates and no full row, is obviously a summary."""


def decide(rows: Shortlist) -> None:
    table, lines = rows.table, rows.undecided()
    places = range(_FEWEST_ROWS_ABOVE, len(lines))
    start = next((at for at in places if _is_header(rows, lines[at], lines[at - 1])), None)
    if start is None:
        return
    above, header = lines[start - 1], lines[start]
    if is_title(above, header, rows.data):
        table.skips[above.number] = "title of another table"
    repeated = (number for number, reason in table.skips.items() if reason == REPEATED_HEADER)
    end = min((number for number in repeated if number > header.number), default=END)
    section = [line for line in lines[start:] if line.number < end]

    rule = rows.decisions.latest_rule("section", lambda rule: rule.label == header.label)
    if rule and rule.action == "load":
        table.skips[header.number] = SECOND_HEADER
        return
    if rule:
        rows.decisions.apply(rule, section)
    elif not rows.decisions.ask(_question(section, rows.data)):
        table.fault_spans.append((header.number, end, Fault.IN_QUESTION))
        return
    _report_data_rows(rows, section[1:])
    table.skip_spans.append((header.number, end, SKIP_REASONS["section"]))


def _is_header(rows: Shortlist, line: Line, above: Line) -> bool:
    if len(line.filled) < _FEWEST_LABELS or line is rows.lines[-1]:
        return False
    stands_apart = line.after_blank or is_title(above, line, rows.data)
    if not stands_apart or line.has_number_or_date:
        return False
    over_values = {line.types[at] for at in rows.data.value_columns if at <= line.filled[-1]}
    return over_values == {CellType.TEXT}


def _question(section: list[Line], data: DataRows) -> RowQuestion:
    header, *body = section
    may_hold_data = any(len(line.filled) >= data.usual_fill or CellType.DATE in line.types for line in body)
    is_summary = len(section) < _SMALL_TABLE and not may_hold_data
    skip = RowRule(kind="section", label=header.label)
    text = f"Another table begins in row {header.number}. Is it left out?"
    return RowQuestion(section, text, skip, skip.but(action="load"), is_obvious=is_summary)


def _report_data_rows(rows: Shortlist, left_out: list[Line]) -> None:
    """The first table may go on after a blank row, without its header."""
    for line in left_out:
        if line.after_blank and rows.data.has_date_or_code(line) and not rows.data.is_odd(line):
            summary = f"Row {line.number} looks like a data row, but is under another table that is left out."
            rows.table.report("records-below-table", Severity.VALUES, summary, line.number)
            return
