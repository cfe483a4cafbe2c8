"""Workbooks that are one XML document: ODS, and Excel 2003 XML, which exports often name `.xls`."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from schemagate_dagster.domain.layout import CellKind
from schemagate_dagster.reading.formats.number_formats import NumberFormat
from schemagate_dagster.reading.formats.sheets import choose
from schemagate_dagster.reading.formats.worksheet import NO_RESULT, Filling
from schemagate_dagster.reading.job import Job, Span
from schemagate_dagster.reading.table import Table

_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text", "style")
)
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
_EXCEL = "{urn:schemas-microsoft-com:office:spreadsheet}"
_NAMED_FORMATS = {"Percent": "0.00%", "Fixed": "0.00"}
_LAST_COLUMN = 16_384
_NO_DAY = date(1899, 12, 31)
"""The day that Excel 2003 XML gives to a time of day."""


def read(job: Job, file: Path) -> list[Table]:
    sheets, hidden_styles = [], set()
    filling, top = Filling(job), 0
    with ZipFile(file) as archive, archive.open("content.xml") as content:
        for _, element in iterparse(content):
            if element.tag == f"{_TABLE}table-row":
                top += _fill_row(filling, element, top)
                element.clear()
            elif element.tag == f"{_STYLE}style":
                if any(properties.get(f"{_TABLE}display") == "false" for properties in element):
                    hidden_styles.add(element.get(f"{_STYLE}name"))
            elif element.tag == f"{_TABLE}table":
                hidden = element.get(f"{_TABLE}style-name") in hidden_styles
                sheets.append(filling.sheet("ods", element.get(f"{_TABLE}name", ""), hidden))
                filling, top = Filling(job), 0
                element.clear()
    return choose(job, sheets, job.options.sheets)


def _fill_row(filling: Filling, row: Element, top: int) -> int:
    height, left = int(row.get(f"{_TABLE}number-rows-repeated", 1)), 0
    for cell in row:
        width = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if cell.tag == f"{_TABLE}table-cell":
            down, across = (int(cell.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns"))
            repeated = height > 1 or width > 1
            down, across = (height, width) if repeated else (down, across)
            filling.put(Span(top, left, top + down - 1, left + across - 1), _ods_value(cell), repeated)
        left += width
    return height


def _ods_value(cell: Element) -> Any:
    shown = "\n".join("".join(_ods_text(line)) for line in cell if line.tag == f"{_TEXT}p")
    kind, formula = cell.get(f"{_OFFICE}value-type"), cell.get(f"{_TABLE}formula")
    if cell.get(f"{_CALC}value-type") == "error" or (formula and re.fullmatch(r"#[A-Z/0]+[!?]?|Err:\d+", shown)):
        return shown or "#ERROR!", CellKind.ERROR
    match kind:
        case "percentage":
            return NumberFormat(percent=True).show(float(cell.attrib[f"{_OFFICE}value"]))
        case "currency" if money := NumberFormat.of(f"[${cell.get(f'{_OFFICE}currency', '')}]0"):
            return money.show(float(cell.attrib[f"{_OFFICE}value"]))
        case "float" | "currency":
            return _as_shown(float(cell.attrib[f"{_OFFICE}value"]), shown)
        case "date":
            return datetime.fromisoformat(cell.attrib[f"{_OFFICE}date-value"])
        case "time" if parts := re.fullmatch(r"PT(\d+)H(\d+)M([\d.]+)S", cell.get(f"{_OFFICE}time-value", "")):
            return timedelta(hours=int(parts[1]), minutes=int(parts[2]), seconds=float(parts[3]))
        case "boolean":
            return cell.get(f"{_OFFICE}boolean-value") == "true"
        case None if formula and not len(cell):
            return NO_RESULT
    return shown or cell.get(f"{_OFFICE}string-value", "")


def _as_shown(number: float, shown: str) -> Any:
    """The text of a cell tells its format, wherever the style comes from."""
    if re.fullmatch(r"0\d+", shown) and float(shown) == number:
        return shown
    if not (parts := re.fullmatch(r"-?(\d+)(?:[.,](\d+))?\s?(%?)", shown)):
        return number
    whole, places = parts[1], parts[2] or ""
    size = float(f"{whole}.{places}")
    # A percent sign that is mere text leaves the number as it is.
    if parts[3] and abs(size - abs(number) * 100) < min(abs(size - abs(number)), 10 ** -len(places)):
        return NumberFormat(percent=True).show(number)
    fixed = places and not parts[3] and size == abs(number)
    return NumberFormat(digits=(len(whole), len(places))).show(number) if fixed else number


def _ods_text(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if child.tag == f"{_TEXT}s":
            yield " " * min(int(child.get(f"{_TEXT}c", 1)), 2**15)
        yield {f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}.get(child.tag, "")
        yield from _ods_text(child)
        yield child.tail or ""


def read_excel_xml(job: Job, file: Path) -> list[Table]:
    sheets = []
    styles = _Styles()
    filling, top = Filling(job), 0
    for event, element in iterparse(file, ("start", "end")):
        if event == "start":
            if element.tag == f"{_EXCEL}Table":
                styles.table, styles.columns = _own(element, "StyleID"), []
        elif element.tag == f"{_EXCEL}Style":
            styles.add(element)
        elif element.tag == f"{_EXCEL}Column":
            styles.add_column(element)
        elif element.tag == f"{_EXCEL}Row":
            top, left = int(_own(element, "Index") or top + 1), 0
            for cell in element.iterfind(f"{_EXCEL}Cell"):
                left = int(_own(cell, "Index") or left + 1)
                down, across = (int(_own(cell, way) or 0) for way in ("MergeDown", "MergeAcross"))
                value, shown = _excel_value(cell), styles.format_of(cell, element, left)
                filling.put(
                    Span(top - 1, left - 1, top - 1 + down, left - 1 + across), shown.show(value) if shown else value
                )
                left += across
            top += int(_own(element, "Span") or 0)
            element.clear()
        elif element.tag == f"{_EXCEL}Worksheet":
            hidden = "Hidden" in element.findtext("{*}WorksheetOptions/{*}Visible", "")
            sheets.append(filling.sheet("excel-xml", _own(element, "Name"), hidden))
            filling, top = Filling(job), 0
    return choose(job, sheets, job.options.sheets)


class _Styles:
    """A cell without a style has its row's, its column's or its table's. A style without a format has its parent's."""

    def __init__(self) -> None:
        self.table = ""
        self.columns: list[str] = []
        self._formats: dict[str, NumberFormat | None] = {}
        self._parents: dict[str, str] = {}

    def add(self, style: Element) -> None:
        if (number_format := style.find(f"{_EXCEL}NumberFormat")) is None:
            self._parents[_own(style, "ID")] = _own(style, "Parent") or "Default"
        else:
            code = _own(number_format, "Format")
            self._formats[_own(style, "ID")] = NumberFormat.of(_NAMED_FORMATS.get(code, code))

    def add_column(self, column: Element) -> None:
        first = min(int(_own(column, "Index") or len(self.columns) + 1), _LAST_COLUMN)
        last = min(first + int(_own(column, "Span") or 0), _LAST_COLUMN)
        self.columns += [""] * (first - 1 - len(self.columns))
        self.columns[first - 1 : last] = [_own(column, "StyleID")] * (last + 1 - first)

    def format_of(self, cell: Element, row: Element, column: int) -> NumberFormat | None:
        of_column = self.columns[column - 1] if column <= len(self.columns) else ""
        style = _own(cell, "StyleID") or _own(row, "StyleID") or of_column or self.table or "Default"
        seen = set()
        while style in self._parents and style not in seen:
            seen.add(style)
            style = self._parents[style]
        return self._formats.get(style)


def _own(element: Element, attribute: str) -> str:
    return element.get(_EXCEL + attribute) or element.get(attribute, "")


def _excel_value(cell: Element) -> Any:
    data = cell.find(f"{_EXCEL}Data")
    text = "" if data is None else "".join(data.itertext())
    if data is None or not text:
        return NO_RESULT if data is None and _own(cell, "Formula") else ""
    match _own(data, "Type"):
        case "Number" if re.fullmatch(r"-?[\d.]+([eE][-+]?\d+)?", text):
            return (text, CellKind.NUMBER) if re.fullmatch(r"-?\d{16,}", text) else float(text)
        case "DateTime":
            moment = datetime.fromisoformat(text)
            return moment.time() if moment.date() == _NO_DAY else moment
        case "Boolean":
            return text == "1"
        case "Error":
            return text, CellKind.ERROR
    return text
