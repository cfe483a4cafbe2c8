"""The changes in a report workbook that has been mended and sent back."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from itertools import zip_longest
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from schemagate_dagster.domain.corrections import Edit, Place, place_named
from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.masking import shape
from schemagate_dagster.pipeline.decisions.editing import MOST_ROWS, Change
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps.mending import SentRows

_SHORTEST_CUT = 16_000
"""The report cuts a cell at Excel's limit, which is about this if each character takes two units."""
_MOST_DIGITS = 15
"""A spreadsheet keeps no more."""
SHEET = "Rejected rows"
_CUT = "…"


def changes_in(project: Project, number: int, file: Path) -> list[Change]:
    """Each cell that differs from the delivery's. A row that was deleted from the sheet stays as it is."""
    sent = SentRows.of(project, project.state(project.feed_of_delivery(number)), number)
    reference, (header, *lines) = _sheets(file)
    if reference != f"{sent.state.name}, delivery {number}":
        raise Invalid(f"{file.name} is not the report on delivery {number}: its reference is '{reference}'.")
    lead = [*(["Sheet"] if sent.staged.profile.layout.sheets else []), "Row", "Problem", "Value"]
    written = {column.name: column.header or column.name for column in sent.staged.profile.layout.columns}
    expected = [*lead, *(written.get(name, name) for name in sent.names)]
    if [header_key(_plain(cell.value)) for cell in header[: len(expected)]] != list(map(header_key, expected)):
        raise Invalid(f"The columns of '{SHEET}' in {file.name} were moved or renamed. Change only the cells.")
    mended: dict[Place, Sequence[Any]] = {}
    for line in (line for line in lines if any(cell.value is not None for cell in line)):
        place, cells = _place(file, line, lead), line[len(lead) :]
        if [cell.value for cell in mended.setdefault(place, cells)] != [cell.value for cell in cells]:
            raise Invalid(f"{file.name} has {place_named(place)} twice, with different cells. Keep one of them.")
    rows = sent.at(mended)
    if lost := next((place for place in mended if place not in rows), None):
        raise Invalid(
            f"{file.name} has a {place_named(lost)}, and {sent.delivery.file} has none. Rows cannot be added."
        )
    changes = [change for place, cells in mended.items() for change in _change(sent, file, rows[place], cells)]
    if not changes:
        raise Invalid(f"No cell of '{SHEET}' in {file.name} differs from the delivery. Mend the sender's own columns.")
    return changes


def _sheets(file: Path) -> tuple[object, list[Sequence[Any]]]:
    from openpyxl import load_workbook

    try:
        with file.open("rb") as stream:
            book = load_workbook(stream, read_only=True)
            said = dict(book["Findings"].iter_rows(1, 10, 1, 2, values_only=True))
            book[SHEET].reset_dimensions()
            lines = [line for line, _ in zip(book[SHEET].iter_rows(), range(MOST_ROWS * 10), strict=False)]
            return said.get("Our reference"), lines or [()]
    except OSError as error:
        raise Invalid(f"Cannot read {file}: {error.strerror or error}. Check the path.") from None
    except (BadZipFile, KeyError, ValueError, ParseError):
        raise Invalid(f"{file.name} is not a report workbook with a sheet '{SHEET}'. Save it as .xlsx.") from None


def _place(file: Path, line: Sequence[Any], lead: Sequence[str]) -> Place:
    said = {name: _plain(cell.value) for name, cell in zip(lead, line, strict=False)}
    if not (said.get("Row", "").isdecimal() and len(said["Row"]) <= _MOST_DIGITS):
        raise Invalid(f"A line of '{SHEET}' in {file.name} has no number under Row. Rows cannot be added.")
    return said.get("Sheet"), int(said["Row"])


def _change(sent: SentRows, file: Path, row: Edit, line: Sequence[Any]) -> Iterator[Change]:
    names, cells = sent.names, {}
    for name, cell in zip_longest(names, line[: len(names)]):
        was, value = row.was[name] or "", cell and cell.value
        if cell and cell.data_type in ("f", "e"):
            raise Invalid(f"{file.name} has a formula or an error in {cell.coordinate}. Put the value there.")
        text = _typed(sent, name, cell) if value is not None else ""
        is_masked = sent.mask and _is_copy(text, shape(was))
        if not (is_masked or _is_copy(text, was) or _plain(value) == was):
            cells[name] = text
    extra = [cell for cell in line[len(names) :] if cell.value is not None]
    if cells and extra:
        raise Invalid(f"{file.name} has a value past the last column, in {extra[0].coordinate}. Move or delete it.")
    if cells or (row.overflow and not extra):
        yield Change(row.row, row.sheet, cells)


def _is_copy(text: str, was: str) -> bool:
    """The report cuts a long cell, spells out control characters, and XML has one kind of line end."""
    spelled = "".join(c if c >= " " or c in "\t\r\n" else c.encode("unicode_escape").decode() for c in was)
    text, spelled = (each.replace("_x005F_", "_").replace("\r\n", "\n").replace("\r", "\n") for each in (text, spelled))
    was_cut = text.endswith(_CUT) and len(text) > _SHORTEST_CUT
    return text == spelled or (was_cut and spelled.startswith(text[:-1]))


def _typed(sent: SentRows, name: str, cell: Any) -> str:
    """A spreadsheet turns what is typed into a number. It is written as the column writes its numbers."""
    if isinstance(cell.value, bool) or not isinstance(cell.value, int | float):
        return _plain(cell.value)
    number = Decimal(repr(cell.value))
    text = f"{(number * 100).normalize():f}%" if "%" in cell.number_format else _plain(cell.value)
    unpivot = sent.spec.reading.unpivot
    source = name if sent.staged.profile.column(name) or not unpivot else unpivot.value
    readings = {p.read_as for p in sent.spec.proposals if header_key(p.source) == header_key(source)} - {None}
    if not readings and (column := sent.staged.profile.column(source)):
        readings = {column.decimal_mark.shown}
    return text.replace(".", ",") if "decimal-comma" in readings else text


def _plain(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return f"{Decimal(repr(value)).normalize():f}"
        case datetime() if value.time() == time.min:
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
    return str(value)
