"""XLSB workbooks. Calamine reads the values; errors, formats and merges are found in the binary format, [MS-XLSB]."""

from collections.abc import Iterator
from pathlib import Path
from struct import pack, unpack_from
from typing import Any
from zipfile import ZipFile

from python_calamine import CalamineWorkbook
from xlrd import error_text_from_code
from xlrd.sheet import unpack_RK

from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.layout import CellKind
from schemagate_dagster.reading.formats.extras import Extras, chosen_sheets
from schemagate_dagster.reading.formats.number_formats import BUILT_IN, NumberFormat
from schemagate_dagster.reading.formats.package import Package
from schemagate_dagster.reading.job import Job, Span
from schemagate_dagster.reading.table import Table

# The kinds of item in a sheet, by their numbers in [MS-XLSB], which calls them records.
_ROW, _BLANK, _PACKED, _ERROR, _REAL = 0, 1, 2, 3, 5
_TEXT_FORMULA, _NUMBER_FORMULA, _ERROR_FORMULA = 8, 9, 11
_SHORT_CELLS = range(12, 19)
"""The first seven kinds of cell again, without a column number: each follows the one before it."""

# The other kinds that are needed.
_FORMAT, _STYLE, _BOOK, _SHEET, _CALCULATION, _MERGE, _CELL_STYLES = 44, 47, 153, 156, 157, 176, 617

_HIDDEN_ROW = 0x10
"""A bit among a row's flags."""
_MORE_BYTES = 0x80
"""The bit that says that a number goes on in the next byte."""
_SHEET_LINK_AT = 8
"""Bytes of a sheet's item before the id of its link, which its name follows."""


def read(job: Job, file: Path) -> list[Table]:
    with ZipFile(file) as archive, file.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
        package = Package(archive)
        formats = _formats(package)
        parts, from_1904, asks_to_calculate = {}, False, False
        for kind, data in _items(package.read(package.main)):
            if kind == _SHEET and (link := _text(data, _SHEET_LINK_AT)) in package.by_id:
                name_at = _SHEET_LINK_AT + 4 + 2 * len(link)  # after the link's length and its UTF-16
                parts[_text(data, name_at)] = package.by_id[link]
            from_1904 |= kind == _BOOK and bool(data[0] & 1)
            asks_to_calculate |= kind == _CALCULATION and bool(data[24] & 1)

        def tables(name: str) -> list[Table]:
            extras = Extras(from_1904, asks_to_calculate)
            _search(package.read(parts[name]), formats, extras)
            job.check_limit("sheet_cells", extras.rows * extras.columns, "the number of cells in a sheet")
            if extras.is_mostly_empty:
                corner = f"row {extras.rows:,} and column {extras.columns:,}"
                raise Unreadable(f"a few stray cells stretch it to {corner}. Delete them, or save it as XLSX.")
            rows: list[list[Any]] = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            return [extras.table(job, "xlsb", name, rows)]

        return chosen_sheets(job, book, tables)


def _formats(package: Package) -> list[NumberFormat | None]:
    """By style."""
    codes, used = dict(BUILT_IN), []
    for kind, data in _items(package.read(package.by_kind["styles"]) if "styles" in package.by_kind else b""):
        if kind == _FORMAT:
            codes[unpack_from("<H", data)[0]] = _text(data, 2)
        elif kind == _STYLE:
            used.append(unpack_from("<H", data, 2)[0])
        elif kind == _CELL_STYLES:  # Those before it are named styles, to which no cell refers.
            used.clear()
    return [NumberFormat.of(codes.get(code, "")) for code in used]


def _search(sheet: bytes, formats: list[NumberFormat | None], extras: Extras) -> None:
    row, at = 0, -1
    for kind, data in _items(sheet):
        if kind in _SHORT_CELLS:
            kind, data = _BLANK + _SHORT_CELLS.index(kind), pack("<I", at + 1) + data
        if kind == _ROW:
            row, at = unpack_from("<I", data)[0], -1
            if data[11] & _HIDDEN_ROW:
                extras.hidden.append(row + 1)
        elif kind == _MERGE:
            top, bottom, left, right = unpack_from("<4I", data)
            extras.merges.append(Span(top, left, bottom, right))
        elif kind <= _ERROR_FORMULA:
            at, style = unpack_from("<IH", data)
            if kind != _BLANK:
                _note(kind, data[8:], row, at, formats[style] if style < len(formats) else None, extras)


def _note(kind: int, value: bytes, row: int, at: int, shown: NumberFormat | None, extras: Extras) -> None:
    extras.filled += 1
    extras.rows, extras.columns = max(extras.rows, row + 1), max(extras.columns, at + 1)
    if kind in (_ERROR, _ERROR_FORMULA):
        extras.cells[row, at] = error_text_from_code.get(value[0], "#ERROR!"), CellKind.ERROR
    elif kind == _NUMBER_FORMULA and not any(value[:8]):
        extras.zeros.append(Span(row, at, row, at))
    elif kind >= _TEXT_FORMULA:
        extras.has_results = True
    if shown and kind in (_PACKED, _REAL, _NUMBER_FORMULA):
        number = unpack_RK(value[:4]) if kind == _PACKED else unpack_from("<d", value)[0]
        if not shown.moment:
            extras.formats[shown].append((row, at))
        elif number < 0:
            extras.cells[row, at] = shown.show(number)


def _items(part: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(part):
        kind, at = _seven_bits_a_byte(part, at)
        size, at = _seven_bits_a_byte(part, at)
        yield kind, part[at : at + size]
        at += size


def _seven_bits_a_byte(part: bytes, at: int) -> tuple[int, int]:
    """The number that starts here, and where it ends."""
    if part[at] < _MORE_BYTES:
        return part[at], at + 1
    rest, end = _seven_bits_a_byte(part, at + 1)
    return rest << 7 | part[at] & ~_MORE_BYTES, end


def _text(data: bytes, at: int) -> str:
    (length,) = unpack_from("<I", data, at)
    return data[at + 4 : at + 4 + 2 * length].decode("utf-16-le", "replace")
