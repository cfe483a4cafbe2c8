"""A report that can go to a file's sender: what was found in plain words, then the rejected rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.domain.findings import Finding, Severity
from schemagate_dagster.domain.state import DeliveryStatus
from schemagate_dagster.engine import literal, spreadsheet_safe
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.views.deliveries import DeliveryView, delivery_view
from schemagate_dagster.pipeline.views.rejected import RejectedRows, rejected_rows
from schemagate_dagster.warehouse import whole_file

MOST_CELLS = 500_000
"""Keeps a workbook small enough to mail, and well within a sheet's 1,048,576 rows."""
_SHEET_COLUMNS, _CELL_LENGTH = 16_384, 32_767
"""Excel's limits."""
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_OUTCOMES = {
    DeliveryStatus.WAITING: "We have the file, and have not checked it yet.",
    DeliveryStatus.UNREADABLE: "We could not read the file. Please send it again.",
    DeliveryStatus.HELD: "We have not loaded the file. Please confirm what is listed below, or send a corrected file.",
    DeliveryStatus.CLEARED: "We have checked the file, and will load it.",
    DeliveryStatus.LOADED: "We have loaded the file.",
    DeliveryStatus.DISMISSED: "We will not load the file.",
    DeliveryStatus.RETRACTED: "We loaded the file, and have since taken it out again.",
}


def write_report(project: Project, number: int, out: Path, most_cells: int = MOST_CELLS) -> None:
    """A workbook. If `out` ends in `.csv`, the rejected rows alone, however many there are."""
    if out.suffix.lower() not in (".xlsx", ".csv"):
        raise Invalid(f"A report cannot be written to {out}. End its name in .xlsx, or in .csv for the rows alone.")
    if not out.parent.is_dir():
        raise Invalid(f"There is no folder {out.parent}. Make it, or name another place.")
    view = delivery_view(project, project.state(project.feed_of_delivery(number)), number)
    # Opened first, so that a bad path fails before the work is done.
    with project.working(f"Reporting on {view.delivery.file}"), whole_file(out) as draft:
        rejected = rejected_rows(project, view)
        if out.suffix.lower() == ".csv":
            _write_csv(project, rejected, draft)
        else:
            _write_workbook(project, view, rejected, draft, most_cells)


def _write_workbook(
    project: Project, view: DeliveryView, rejected: RejectedRows | None, out: Path, most_cells: int
) -> None:
    from openpyxl import Workbook

    book, packed = Workbook(write_only=True), io.BytesIO()
    # A stream that is left open on a full disk fails again as it is collected, with a traceback.
    try:
        _fill_workbook(project, view, rejected, book, most_cells)
        book.save(packed)
    except OSError:
        for sheet in book.worksheets:
            with suppress(Exception):
                sheet.close()
        raise
    out.write_bytes(packed.getvalue())


def _fill_workbook(
    project: Project, view: DeliveryView, rejected: RejectedRows | None, book: Any, most_cells: int
) -> None:
    most_rows = max(most_cells // len(rejected.headers), 1) if rejected else 0
    sheet = _sheet(book, "Findings", [24, 60, 24, 32, 32, 32, 48])
    for label, said in _overview(view, most_rows):
        sheet.append([*_cells(sheet, [label], bold=True), *_cells(sheet, [said], wrap=True)])
    if view.findings:
        sheet.append([])
        headers = ["Effect", "What we found", "Column", "Expected", "Seen", "Rows", "Likely cause"]
        sheet.append(_cells(sheet, headers, bold=True))
    for finding in view.findings:
        sheet.append(_cells(sheet, _finding(finding, view.status), wrap=True))
    if rejected:
        widths = [50 if at == rejected.number_at + 1 else 16 for at in range(len(rejected.headers))]
        sheet = _sheet(book, "Rejected rows", widths)
        sheet.freeze_panes = "A2"
        sheet.append(_cells(sheet, rejected.headers, bold=True))
        # If only some fit, every reason is among them.
        chosen = f"FROM ({rejected.query}) ORDER BY row_number() OVER (PARTITION BY reason ORDER BY place), place"
        for cells in _fetched(project, f"SELECT cells FROM ({chosen} LIMIT {most_rows}) ORDER BY place"):
            cells[rejected.number_at] = int(cells[rejected.number_at])
            sheet.append(_cells(sheet, cells))


def _overview(view: DeliveryView, most_rows: int) -> Iterator[tuple[str, str | int]]:
    delivery, counts = view.delivery, view.counts
    yield "File", delivery.file
    yield "Received", f"{delivery.arrived:%Y-%m-%d %H:%M} UTC"
    yield "Our reference", f"{view.feed.name}, delivery {delivery.number}"
    yield "Outcome", _OUTCOMES[view.status]
    if counts is None:
        return
    yield "Rows read", counts.read
    yield "Good rows", counts.loaded
    yield "Rejected rows", counts.rejected
    yield "Skipped rows", counts.skipped
    if most_rows:
        some = f"{most_rows:,} of them, with some for each reason" if counts.rejected > most_rows else "each one"
        yield "To correct", f"Rejected rows are not loaded. The sheet 'Rejected rows' lists {some}."


def _finding(finding: Finding, status: DeliveryStatus) -> list[str | None]:
    effect = "For your information"
    if finding.severity.holds and status in (DeliveryStatus.HELD, DeliveryStatus.UNREADABLE, DeliveryStatus.DISMISSED):
        effect = "Stops the file"
    elif finding.severity.holds or finding.severity is Severity.WARNING:
        effect = "Please check"
    rows = ", ".join(f"{f'{each.sheet} ' if each.sheet else ''}{each.row}" for each in finding.examples)
    cause = re.split(r"(?<=\.) ", finding.cause)[0]  # what follows is advice to the operator
    return [effect, finding.summary, finding.column, finding.expected, finding.seen, rows, cause]


def _sheet(book: Any, title: str, widths: Sequence[int]) -> Any:
    from openpyxl.utils import get_column_letter

    sheet = book.create_sheet(title)
    for at, width in enumerate(widths[:_SHEET_COLUMNS], 1):
        sheet.column_dimensions[get_column_letter(at)].width = width
    return sheet


def _cells(sheet: Any, values: Sequence[str | int | None], bold: bool = False, wrap: bool = False) -> list[Any]:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font

    cells = []
    for value in values[:_SHEET_COLUMNS]:
        cell = WriteOnlyCell(sheet, _storable(value) if isinstance(value, str) else value)
        if isinstance(value, str):
            cell.data_type = "s"  # openpyxl takes =A1 for a formula, and #N/A for an error
            if value.lstrip().startswith(("=", "+", "-", "@")):
                cell.quotePrefix = True  # it stays text when someone edits the cell
        if bold:
            cell.font = Font(bold=True)
        if bold or wrap:
            cell.alignment = Alignment(horizontal="left", vertical="top", wrap_text=True)
        cells.append(cell)
    return cells


def _storable(text: str) -> str:
    """Characters that XML cannot hold are spelled out, and a cut is marked."""
    text = _NOT_IN_XML.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
    text = re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", text)  # Excel would decode it
    units = text.encode("utf-16-le")
    if len(units) <= 2 * _CELL_LENGTH:
        return text
    return units[: 2 * _CELL_LENGTH - 2].decode("utf-16-le", errors="ignore") + "…"


def _write_csv(project: Project, rejected: RejectedRows | None, out: Path) -> None:
    def guarded(cells: str) -> str:
        return f"SELECT list_transform({cells}, lambda cell: {spreadsheet_safe('cell')})"

    headers = rejected.headers if rejected else ["Row", "Problem", "Value"]
    with out.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerows(_fetched(project, guarded(f"[{', '.join(map(literal, headers))}]")))
        if rejected:
            writer.writerows(_fetched(project, f"{guarded('cells')} FROM ({rejected.query}) ORDER BY place"))


def _fetched(project: Project, query: str) -> Iterable[list[Any]]:
    result = project.db.execute(query)
    while rows := result.fetchmany(10_000):
        yield from (cells for (cells,) in rows)
