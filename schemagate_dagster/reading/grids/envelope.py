"""The header and trailer records around a batch, such as `HDR,ACME,20250331` and `TRL,120,4567.80`."""

import re
from collections.abc import Sequence

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.reading.grids.cells import VALUES, Look, Row, cell_at, filled, look
from schemagate_dagster.reading.grids.habits import Habits, Seen
from schemagate_dagster.reading.grids.sums import Adder
from schemagate_dagster.reading.table import Table

TRAILER = "trailer"
# The short tags of the second group could be anything, so they count only where the records have a tag too.
_OPENS = re.compile(r"(HDR|HEADER|FHDR)|(H|HD|0|00|01)", re.IGNORECASE)
_CLOSES = re.compile(r"(TRL|TRLR|TLR|TRAILER|FTRL|FTR|FOOTER|EOF)|(T|TR|Z|9|99)", re.IGNORECASE)
_LEAST_DATE = 19_000_101


def opening(head: Sequence[Row]) -> int | None:
    """The place of a header record. One that labels the columns is an ordinary header."""
    used = [at for at, row in enumerate(head) if filled(row)]
    if len(used) < 3:
        return None
    row, below = head[used[0]], [head[at] for at in used[1:-1]]
    if not _is_tagged(row, _OPENS, below):
        return None
    sparse = len(filled(row)) < min(len(filled(other)) for other in below)
    valued = len(row[0]) > 2 and any(look(cell) in VALUES for cell in row[1:])
    return used[0] if sparse or valued else None


def is_trailer(tail: Sequence[Seen], habits: Habits) -> bool:
    """Whether the last of these rows is one."""
    *records, last = (row.cells for row in tail)
    numbered = any(look(cell) is Look.NUMBER for cell in last[1:])
    if not _is_tagged(last, _CLOSES, records) or not (numbered or len(filled(last)) == 1):
        return False
    # In a narrow table it is as full as a record, but has a number where they have words or a date.
    misplaced = any(
        look(last[at]) is Look.NUMBER for at in habits.identity if at and habits.values.get(at) is not Look.YEAR
    )
    hollow = len(filled(last)) < habits.filled and any(not last[at].strip() for at in habits.identity)
    return misplaced or hollow or not records


def _is_tagged(row: Row, tags: re.Pattern[str], records: Sequence[Row]) -> bool:
    tag, others = tags.fullmatch(cell_at(row, 0)), {cell_at(record, 0) for record in records}
    if not tag or tag[0] in others:
        return False
    return bool(tag[1]) or (len(others) == 1 and len(records) > 1)


def check_trailer(adder: Adder, habits: Habits, row: Seen, above: int) -> None:
    """A whole number in it must count the rows, and each with decimals be a sum. `above`: lines before the records."""
    table = adder.table
    if any(finding.severity.holds for finding in table.findings):
        return
    records = table.rows - len(table.skips)
    numbers = [cell.strip() for cell in row.cells[1:] if look(cell) in (Look.NUMBER, Look.YEAR)]
    counts = [int(number) for number in numbers if number.isdecimal() and int(number) < _LEAST_DATE]
    amounts = [number for number in numbers if not number.isdecimal()]
    lines = above + table.rows
    summary, severity = "", Severity.VALUES
    if counts and records not in counts and lines not in counts:
        summary = f"The trailer in row {row.number} gives {counts[0]:,}, but the file has {records:,} records."
    elif wrong := [amount for amount in amounts if not adder.is_some_sum(habits.summable, amount)]:
        summary = f"The trailer in row {row.number} gives {wrong[0]}, but no column adds up to that."
    elif counts and records not in counts and not amounts:
        summary = f"The trailer in row {row.number} counts {lines:,}, which is right only if it counts every line."
        severity = Severity.WARNING
    if summary:
        cause = "Rows are missing or were changed after the trailer was made."
        table.report(
            "total-disagrees" if severity.holds else "count-of-lines", severity, summary, row.number, cause=cause
        )


def check_closed(table: Table, opened_in: int) -> None:
    if TRAILER not in table.skips.values():
        summary = f"Row {opened_in} is a header record, but no trailer closes the file, so it may be cut off."
        cause = "If the sender writes none, set footer_rows to 0."
        table.report("trailer-missing", Severity.WARNING, summary, opened_in, cause=cause)
