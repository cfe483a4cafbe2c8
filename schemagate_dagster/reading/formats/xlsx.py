"""XLSX workbooks. Calamine reads the values; what it drops is found by a quick search of the sheet's XML."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from schemagate_dagster.domain.layout import CellKind
from schemagate_dagster.reading.batches import Cell
from schemagate_dagster.reading.formats.number_formats import NumberFormat
from schemagate_dagster.reading.formats.sheets import Sheet, choose
from schemagate_dagster.reading.formats.worksheet import NO_RESULT, report_hidden, sheet_table
from schemagate_dagster.reading.grids.labels import Span
from schemagate_dagster.reading.job import Job
from schemagate_dagster.reading.table import Table

_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_CELL = re.compile(rb"<c\b([^>]*?)(?:/>|>(.*?)</c>)", re.DOTALL)
_START = re.compile(rb'<c r="([A-Z]{1,3})(\d+)"')
_ODD_SPELLING = r"""<c>|<c [^r]|<c r=[^"]|<\w+:c[ >]"""
_UNUSUAL = rf"""{_ODD_SPELLING}|t="e"|hidden="[1t]|<f[ >/]|<v>-?\d{{16}}|<c r="[A-Z][A-Z]"""
_ZERO_FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*><f[^<]*</f><v>0<')
_VALUE = re.compile(rb"<v\b[^>]*>([^<]+)<")
# Each begins with fixed text, which makes the search many times quicker.
_SUSPECTS = (
    re.compile(rb't="e"'),
    re.compile(rb"<f\b[^>]*(?:/>|>[^<]*</f>)\s*+(?!<v\b[^>/]*>[^<]|<is)"),
    re.compile(rb"<v>-?\d{16,}<"),
)


@dataclass
class _Extras:
    cells: dict[tuple[int, int], Cell] = field(default_factory=dict)
    formats: list[tuple[NumberFormat, list[tuple[bytes, bytes]]]] = field(default_factory=list)
    formulas: int = 0
    zeros: list[tuple[bytes, bytes]] = field(default_factory=list)
    """The formulas whose stored result is 0."""
    hidden: list[int] = field(default_factory=list)
    rows: int = 0
    columns: int = 26


def read(job: Job, file: Path) -> list[Table]:
    with ZipFile(file) as archive, file.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
        parts, formats = _sheet_parts(archive), _formats(archive)

        # Libraries that cannot calculate store 0 for every formula, and ask Excel to calculate on opening.
        uncalculated = _xml(archive, "xl/workbook.xml").find("{*}calcPr[@fullCalcOnLoad='1']") is not None
        settings = _xml(archive, "xl/workbook.xml").iterfind("{*}workbookPr")
        from_1904 = any(setting.get("date1904") in ("1", "true") for setting in settings)

        def tables(name: str) -> list[Table]:
            extras = _search(job, archive, parts[name], formats)
            if uncalculated and extras.formulas == len(extras.zeros):
                extras.cells |= {(int(row) - 1, _column(letters)): NO_RESULT for letters, row in extras.zeros}
            # Calamine makes room for every cell up to the last filled one.
            job.within("sheet_cells", extras.rows * extras.columns, "the number of cells in a sheet")
            sheet = book.get_sheet_by_name(name)
            rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
            merges = [Span(*first, *last) for first, last in sheet.merged_cell_ranges or ()]
            del sheet
            _apply(extras, rows)
            table = sheet_table(job, "xlsx", name, rows, merges)
            table.counts_from_1904 = from_1904
            report_hidden(table, extras.hidden)
            return [table]

        sheets = [
            Sheet(sheet.name, partial(tables, sheet.name), sheet.visible != SheetVisibleEnum.Visible)
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        ]
        return choose(sheets, job.options.sheets)


def _xml(archive: ZipFile, name: str) -> ElementTree.Element:
    return ElementTree.fromstring(archive.read(_member(archive, name)))


def _member(archive: ZipFile, name: str) -> str:
    return {member.replace("\\", "/").lower(): member for member in archive.namelist()}[name.lower()]


def _sheet_parts(archive: ZipFile) -> dict[str, str]:
    targets = {link.get("Id"): link.get("Target", "") for link in _xml(archive, "xl/_rels/workbook.xml.rels")}
    return {
        sheet.get("name", ""): posixpath.normpath(posixpath.join("/xl", targets[link]))[1:]
        for sheet in _xml(archive, "xl/workbook.xml").iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id") and link in targets
    }


def _formats(archive: ZipFile) -> dict[NumberFormat, list[int]]:
    """The styles that show a number as a percentage, as money or with leading zeros."""
    try:
        styles = _xml(archive, "xl/styles.xml")
    except KeyError:
        return {}
    own = {f.get("numFmtId", ""): f.get("formatCode", "") for f in styles.iterfind("{*}numFmts/{*}numFmt")}
    codes = _BUILT_IN_FORMATS | own
    found: dict[NumberFormat, list[int]] = {}
    for at, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
        if number_format := NumberFormat.of(codes.get(style.get("numFmtId", ""), "")):
            found.setdefault(number_format, []).append(at)
    return found


def _search(job: Job, archive: ZipFile, part: str, formats: dict[NumberFormat, list[int]]) -> _Extras:
    extras = _Extras()
    styled = {
        number_format: re.compile(rb' s="(?:%b)"' % b"|".join(b"%d" % at for at in styles))
        for number_format, styles in formats.items()
    }
    row = 0
    for xml in _whole_rows(job, archive, part):
        if _holds(xml, _UNUSUAL):
            if _holds(xml, _ODD_SPELLING):
                xml, row = _respelled(xml, row)
            _search_closely(xml, extras)
        for number_format, pattern in styled.items():
            cells = (_START.match(xml, xml.rfind(b"<", 0, style.start())) for style in pattern.finditer(xml))
            extras.formats.append((number_format, [(cell[1], cell[2]) for cell in cells if cell]))
        if (end := xml.rfind(b"</c>")) > 0 and (last := _START.match(xml, max(xml.rfind(b"<c ", 0, end), 0))):
            extras.rows = max(extras.rows, int(last[2]))
    return extras


def _holds(xml: bytes, pattern: str) -> bool:
    """Arrow looks for many things in one pass, where Python would need a pass for each."""
    return bool(pc.match_substring_regex(pa.scalar(xml), pattern).as_py())


def _search_closely(xml: bytes, extras: _Extras) -> None:
    for pattern in _SUSPECTS:
        for match in pattern.finditer(xml):
            cell = _CELL.match(xml, max(xml.rfind(b"<c ", 0, match.start() + 1), 0))
            if cell and cell.end() >= match.end() and (place := _START.match(cell[0])) and (text := _lost(cell)):
                extras.cells[int(place[2]) - 1, _column(place[1])] = text
    extras.hidden += map(int, re.findall(rb'<row r="(\d+)"[^>]* hidden="[1t]', xml))
    extras.formulas += len(re.findall(rb"<f[ >/]", xml))
    extras.zeros += _ZERO_FORMULA.findall(xml) if b"</f><v>0<" in xml else []
    for letters in set(re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>', xml)):
        extras.columns = max(extras.columns, _column(letters) + 1)


def _whole_rows(job: Job, archive: ZipFile, part: str) -> Iterator[bytes]:
    rest = b""
    with archive.open(_member(archive, part)) as stream:
        while chunk := stream.read(2**22):
            rest += chunk
            end = max(rest.rfind(b"</row>"), 0) or max(rest.rfind(b":row>"), 0)
            job.within("cell_bytes", len(rest) - end, "the length of a row")
            yield rest[:end]
            rest = rest[end:]
    yield rest


def _respelled(xml: bytes, row: int) -> tuple[bytes, int]:
    """Some writers use prefixes or single quotes, order attributes freely, or leave places to be counted."""
    column = 0

    def tag(match: re.Match[bytes]) -> bytes:
        nonlocal row, column
        attributes = match[2].replace(b"'", b'"')
        place = re.search(rb' r="([A-Z]*)(\d+)"', attributes)
        if match[1] == b"row":
            row, column = int(place[2]) if place else row + 1, 0
            return match[0]
        column = _column(place[1]) + 1 if place else column + 1
        return b'<c r="%b%d"%b>' % (_letters(column), row, attributes.replace(place[0], b"") if place else attributes)

    xml = re.sub(rb"<(row|c)\b([^>]*)>", tag, re.sub(rb"(</?)\w+:", rb"\1", xml))
    return xml, row


def _lost(cell: re.Match[bytes]) -> Cell | None:
    """What calamine would give as empty, or round."""
    value = _VALUE.search(cell[2] or b"")
    text = value[1].decode(errors="replace") if value else ""
    if b't="e"' in cell[1]:
        return (text, CellKind.ERROR) if text else NO_RESULT
    if not value:
        # A formula that gave an empty string has a result.
        return None if b't="str"' in cell[1] and b"<v" in (cell[2] or b"") else NO_RESULT
    exact = re.fullmatch(r"-?\d{16,}", text) and len(text.strip("-0")) > 15 and b't="s' not in cell[1]
    return (text, CellKind.NUMBER) if exact else None


def _apply(extras: _Extras, rows: list[list[Any]]) -> None:
    for number_format, places in extras.formats:
        shown = cache(number_format.show)
        for letters, number in places:
            row, at = int(number) - 1, _column(letters)
            if row < len(rows) and at < len(rows[row]) and type(rows[row][at]) in (int, float):
                rows[row][at] = shown(rows[row][at])
    for (row, at), cell in extras.cells.items():
        rows += [[] for _ in range(row + 1 - len(rows))]
        rows[row] += [""] * (at + 1 - len(rows[row]))
        rows[row][at] = cell


@cache
def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _letters(number: int) -> bytes:
    return _letters((number - 1) // 26) + bytes([65 + (number - 1) % 26]) if number else b""
