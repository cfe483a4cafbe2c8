"""The notes under a table, and the counts and sums that they state."""

import csv
import re
from collections.abc import Iterator, Sequence

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.reading.grids import remarks, totals
from schemagate_dagster.reading.grids.cells import VALUES, Look, cell_at, filled, look, shape
from schemagate_dagster.reading.grids.habits import Habits, Seen
from schemagate_dagster.reading.grids.sums import Adder
from schemagate_dagster.reading.table import Fault, Table

COUNT = re.compile(
    r"\W*(?:(\d[\d,.]*) (?:rows?|records?)(?:\(s\))?(?: (?:affected|selected|exported|returned|found|in set.*))?"
    r"|(?:(?:row|record) count|(?:total |(?:total )?(?:number|no\.?) of )?(?:rows|records))\W+(\d[\d,.]*))\W*",
    re.IGNORECASE,
)
_LONGEST_LINE = 10_000
_TOTAL = re.compile(r"(?:grand )?total[\s:=]+(.+)", re.IGNORECASE)


def footnotes(table: Table, tail: Sequence[Seen], habits: Habits) -> Iterator[tuple[Seen, str]]:
    """From where the records end, if all that follows is notes, balances and totals."""
    start = len(tail)
    while start and (_may_be_note(tail[start - 1], habits) or totals.may_be_total(tail[start - 1], habits)):
        start -= 1
    spaced = sum(row.after_blank for row in tail[:start]) * 2 > start
    apart = False
    for row in tail[start:]:
        balance = remarks.is_closing_balance(row, habits)
        total = totals.may_be_total(row, habits) and not balance
        apart = apart or (row.after_blank and not spaced)
        if not total and (apart or _is_plainly_note(row, habits)):
            if _could_be_record(row, habits) and not any(f.kind == "note-or-record" for f in table.findings):
                summary = f"Row {row.number} is skipped as a note, but could be a record with one filled cell."
                cause = "If it is a record, set footer_rows to 0."
                table.report("note-or-record", Severity.WARNING, summary, row.number, cause=cause)
            if remarks.FAILURE.search(" ".join(row.cells)):
                summary = f"Row {row.number} says that the export failed or was cut short, so rows may be missing."
                table.report("export-failed", Severity.VALUES, summary, row.number, cause="Ask for the file again.")
            yield row, "balance" if balance else "footnote"
            apart = True
        apart = apart or (total and totals.label_of(row) is not None)


def _may_be_note(row: Seen, habits: Habits) -> bool:
    places = filled(row.cells)
    first = row.cells[places[0]].strip()
    if remarks.is_closing_balance(row, habits):
        return True
    if habits.filled < 2:
        return False
    if len(places) == 1:
        if _is_unsplit_record(first, len(row.cells), habits):
            return False
        coded = any(map(str.isdigit, first)) and shape(first) in habits.shapes(places[0])
        misplaced = look(first) is Look.DATE and habits.values.get(places[0]) is not Look.DATE
        return misplaced or (look(first) is Look.TEXT and not coded)
    if len(places) > max(habits.filled // 2, 2) or habits.fits(row.cells):
        return False
    if look(first) is Look.TEXT and places[0] in habits.values:
        return True
    worded = remarks.NOTE.match(first) or (habits.values and len(row.cells[places[-1]]) > 40)
    return first.endswith(":") or (bool(worded) and not any(look(row.cells[at]) in VALUES for at in habits.values))


def _is_unsplit_record(text: str, width: int, habits: Habits) -> bool:
    """A line that was added with another delimiter, or in one pair of quotes."""
    splits = (next(csv.reader([" ".join(text[:_LONGEST_LINE].splitlines())], delimiter=mark)) for mark in ",;\t|")
    return bool(habits.values) and any(
        habits.filled <= len(cells) <= width
        and habits.fits(cells)
        and not any(look(cell_at(cells, at)) is Look.TEXT for at in habits.values)
        for cells in splits
    )


def _is_plainly_note(row: Seen, habits: Habits) -> bool:
    """Even directly under the records."""
    places = filled(row.cells)
    first = row.cells[places[0]].strip()
    if remarks.NOTE.match(first):
        return True
    if row.fault == Fault.CUT_OFF:
        return False
    sentence = len(places) == 1 and len(first.split()) > 5 and shape(first) not in habits.shapes(places[0])
    worded = len(places) == 1 or first.endswith(":") or remarks.is_closing_balance(row, habits)
    return sentence or (worded and look(first) is Look.TEXT and places[0] in habits.values)


def _could_be_record(row: Seen, habits: Habits) -> bool:
    at = filled(row.cells)[0]
    return not habits.values and shape(row.cells[at]) in habits.shapes(at) and not remarks.NOTE.match(row.cells[at])


def check_statements(adder: Adder, table: Table, habits: Habits, skipped: Sequence[Seen]) -> None:
    """A count of rows or a total that stands under no column, as in `(120 rows affected)` or `Total: 60.75`."""
    said = [
        (row, " ".join(" ".join(row.cells).split()))
        for row in skipped
        if table.skips[row.number] in ("footnote", "heading", "total")
    ]
    counts = [(row, match[1] or match[2]) for row, text in said if (match := COUNT.fullmatch(text))]
    records = table.rows - len(table.skips)
    # In a file of several exports, each states its own count.
    stated = [int(re.sub(r"\D", "", count)) for _, count in counts]
    if counts and records not in (sum(stated), stated[-1]) and not table.findings:
        summary = f"Row {counts[-1][0].number} says that there are {stated[-1]:,} rows, but the file has {records:,}."
        _report(table, counts[-1][0], summary)
    sums = [(row, match[1]) for row, text in said if (match := _TOTAL.fullmatch(text))]
    if len(sums) != 1 or list(table.skips.values()).count("total") > 1:
        return
    [(row, amount)] = sums
    placed = totals.amounts_of(row, habits)
    # `Total 2025` is a label.
    is_amount = look(amount) is Look.NUMBER or (look(amount) is Look.YEAR and ":" in "".join(row.cells))
    if placed or not is_amount or len(filled(row.cells)) > 2 or table.findings:
        return
    if amount not in (str(records), f"{records:,}", f"{records:_}".replace("_", ".")) and not adder.is_some_sum(
        habits.summable, amount
    ):
        summary = f"Row {row.number} gives {amount} as the total, but no column of the {counted(records, 'record')}"
        _report(table, row, f"{summary} adds up to that.")


def _report(table: Table, row: Seen, summary: str) -> None:
    cause = "Rows are missing or were changed after the total was made."
    table.report("total-disagrees", Severity.VALUES, summary, row.number, cause=cause)
