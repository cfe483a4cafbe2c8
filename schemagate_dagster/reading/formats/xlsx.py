"""XLSX workbooks. Calamine reads the values; what it drops is found by a quick search of the sheet's XML."""

import re
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from python_calamine import CalamineWorkbook

from schemagate_dagster.domain.layout import CellKind
from schemagate_dagster.reading.batches import Cell
from schemagate_dagster.reading.formats.cell_text import NO_RESULT
from schemagate_dagster.reading.formats.extras import Extras, Place, chosen_sheets
from schemagate_dagster.reading.formats.number_formats import BUILT_IN, NumberFormat
from schemagate_dagster.reading.formats.package import Package, links_of
from schemagate_dagster.reading.formats.sheet_xml import column_index, column_letters, place_of, plain_pieces
from schemagate_dagster.reading.formats.worksheet import SheetBuilder
from schemagate_dagster.reading.job import Job, Span
from schemagate_dagster.reading.table import Table

_TRUE = ("1", "true")
_SHARED_PARTS = ("styles", "sharedStrings")
_A_TO_Z = 26
"""Columns. The quick search notices only those after them, so every sheet is taken to have these."""
_EXACT_DIGITS = 15
"""Calamine would round a whole number with more."""
_CELL = re.compile(rb"<c\b([^>]*?)(?:/>|>(.*?)</c>)", re.DOTALL)
_START = re.compile(rb'<c r="([A-Z]{1,3})(\d+)"')
_FILLED = re.compile(rb'<c r="([A-Z]{1,3})(\d+)"(?![^>]*/>)')
_FORMULA = rb"<f\b([^>]*)(?:/>|>[^<]*</f>)\s*<v\b[^>/]*>"
_RESULT = re.compile(_FORMULA + rb"(?!0(?:\.0*)?<)[^<]")
_ZERO_FORMULA = re.compile(_START.pattern + rb"[^>]*>\s*" + _FORMULA + rb"0(?:\.0*)?<")
_ARRAY_END = re.compile(rb"""(?=.*t=["']array).*ref=["']\w+:([A-Z]{1,3})(\d+)""")
_VALUE = re.compile(rb"<v\b[^>]*>([^<]+)<")
# Each begins with fixed text, which makes the search many times quicker.
_SUSPECTS = (
    re.compile(rb't="e"'),
    re.compile(rb"<f\b[^>]*(?:/>|>[^<]*</f>)\s*+(?!<v\b[^>/]*>[^<]|<is)"),
    re.compile(rb"<v>-?\d{16,}<"),
)


def read(job: Job, file: Path) -> list[Table]:
    with ZipFile(file) as archive, file.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
        package = Package(archive)
        main, formats = package.xml(package.main), _formats(package)
        parts = {
            sheet.get("name", ""): package.by_id[link]
            for sheet in main.iterfind(".//{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id") and link in package.by_id
        }
        from_1904 = any(setting.get("date1904") in _TRUE for setting in main.iterfind("{*}workbookPr"))
        asks_to_calculate = any(setting.get("fullCalcOnLoad") in _TRUE for setting in main.iterfind("{*}calcPr"))
        # Calamine finds these only under their usual names, and without the styles it gives dates as numbers.
        renamed = any(_usual(package, kind).lower() != part.lower() for kind, part in _shared(package).items())

        def tables(name: str) -> list[Table]:
            extras = Extras(from_1904, asks_to_calculate, columns=_A_TO_Z)
            for xml, unusual in plain_pieces(job, package, parts[name]):
                _search(xml, formats, extras)
                if unusual:
                    _search_closely(xml, extras)
            job.check_limit("sheet_cells", extras.rows * extras.columns, "the number of cells in a sheet")
            if renamed or extras.is_mostly_empty:
                rows, extras.merges = _repacked_values(job, package, name, parts[name])
            else:
                rows, extras.merges = _values(book, name)
            return [extras.table(job, "xlsx", name, rows)]

        return chosen_sheets(job, book, tables)


def _shared(package: Package) -> dict[str, str]:
    """The parts that all sheets need, by kind."""
    parts = {kind: package.by_kind.get(kind, _usual(package, kind)) for kind in _SHARED_PARTS}
    return {kind: part for kind, part in parts.items() if part in package}


def _usual(package: Package, kind: str) -> str:
    return package.beside_main(f"{kind}.xml")


def _values(book: CalamineWorkbook, name: str) -> tuple[list[list[Any]], list[Span]]:
    sheet = book.get_sheet_by_name(name)
    merges = [Span(*first, *last) for first, last in sheet.merged_cell_ranges or ()]
    return sheet.to_python(skip_empty_area=False), merges


def _repacked_values(job: Job, package: Package, name: str, part: str) -> tuple[list[list[Any]], list[Span]]:
    """Calamine reads a copy in which the filled cells stand side by side. Each value then goes back to its place."""
    places: list[Place] = []

    def moved(cell: re.Match[bytes]) -> bytes:
        row, at = divmod(len(places), _A_TO_Z)
        places.append(place_of(cell))
        return b'<c r="%b%d"' % (column_letters(at + 1), row + 1)

    path = job.folder() / "copy.xlsx"
    with ZipFile(path, "w") as copy:
        for kept in filter(package.__contains__, (links_of(""), package.main, links_of(package.main))):
            copy.writestr(kept, package.read(kept))
        for kind, shared in _shared(package).items():
            copy.writestr(_usual(package, kind), package.read(shared))
        with copy.open(part, "w", force_zip64=True) as sheet:
            for xml, _ in plain_pieces(job, package, part):
                sheet.write(_FILLED.sub(moved, xml))
    with CalamineWorkbook.from_path(path) as book:
        packed, merges = _values(book, name)
    builder = SheetBuilder(job)
    values = (value for row in packed for value in (*row, *[""] * (_A_TO_Z - len(row))))
    for place, value in zip(places, values, strict=False):
        builder.put(Span(*place, *place), value)
    return builder.rows, merges


def _formats(package: Package) -> dict[NumberFormat, re.Pattern[bytes]]:
    """For each format that changes what a number means, a pattern that finds its cells' styles."""
    if "styles" not in _shared(package):
        return {}
    styles = package.xml(_shared(package)["styles"])
    codes = {str(number): code for number, code in BUILT_IN.items()}
    codes |= {f.get("numFmtId", ""): f.get("formatCode", "") for f in styles.iterfind("{*}numFmts/{*}numFmt")}
    parents = {str(at): style.get("numFmtId", "") for at, style in enumerate(styles.iterfind("{*}cellStyleXfs/{*}xf"))}
    found: dict[NumberFormat, list[bytes]] = {}
    for at, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
        number = style.get("numFmtId") or parents.get(style.get("xfId", ""), "")
        if number_format := NumberFormat.of(codes.get(number, "")):
            found.setdefault(number_format, []).append(b"%d" % at)
    # Calamine reads dates well, unless they are negative.
    negative = rb"[^>/]*>\s*(?:<f\b[^>]*(?:/>|>[^<]*</f>)\s*)?<v>(-[\d.]+(?:[eE][-+]?\d+)?)<"
    return {
        shown: re.compile(rb' s="(?:%b)"%b' % (b"|".join(numbers), negative if shown.moment else b""))
        for shown, numbers in found.items()
    }


def _search(xml: bytes, formats: dict[NumberFormat, re.Pattern[bytes]], extras: Extras) -> None:
    for shown, pattern in formats.items():
        if shown.moment and b"<v>-" not in xml:
            continue
        for style in pattern.finditer(xml):
            if not (cell := _START.match(xml, xml.rfind(b"<", 0, style.start()))):
                continue
            if not shown.moment:
                extras.formats[shown].append(place_of(cell))
            elif b' t="str"' not in xml[cell.end() : style.end()]:
                extras.cells[place_of(cell)] = shown.show(float(style[1]))
    extras.filled += xml.count(b"</c>")
    end = xml.rfind(b"</c>")
    if end > 0 and (last := _START.match(xml, _cell_start(xml, end))):
        extras.rows = max(extras.rows, int(last[2]))


def _search_closely(xml: bytes, extras: Extras) -> None:
    for pattern in _SUSPECTS:
        for match in pattern.finditer(xml):
            cell = _CELL.match(xml, _cell_start(xml, match.start() + 1))
            if not cell or cell.end() < match.end():
                continue  # The match is not inside a cell.
            if (place := _START.match(cell[0])) and (text := _lost(cell)):
                extras.cells[place_of(place)] = text
    extras.hidden += map(int, re.findall(rb'<row r="(\d+)"[^>]* hidden="[1t]', xml))
    if extras.asks_to_calculate and not extras.has_results:
        extras.has_results = bool(_RESULT.search(xml))
        for zero in _ZERO_FORMULA.finditer(xml):
            last = _ARRAY_END.match(zero[3]) or zero
            extras.zeros.append(Span(*place_of(zero), *place_of(last)))
    for letters in set(re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>', xml)):
        extras.columns = max(extras.columns, column_index(letters) + 1)


def _cell_start(xml: bytes, before: int) -> int:
    return max(xml.rfind(b"<c ", 0, before), 0)


def _lost(cell: re.Match[bytes]) -> Cell | None:
    """What calamine would give as empty, or round."""
    value = _VALUE.search(cell[2] or b"")
    text = value[1].decode(errors="replace") if value else ""
    if b't="e"' in cell[1]:
        return (text, CellKind.ERROR) if text else NO_RESULT
    if not value:
        # A formula that gave an empty string has a result.
        return None if b't="str"' in cell[1] and b"<v" in (cell[2] or b"") else NO_RESULT
    is_whole_number = re.fullmatch(r"-?\d+", text) and b't="s' not in cell[1]
    return (text, CellKind.NUMBER) if is_whole_number and len(text.strip("-0")) > _EXACT_DIGITS else None
