"""Excel 2003 XML, which exports often name `.xls`."""

import re
from datetime import date, datetime
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, iterparse

from schemagate_dagster.domain.layout import CellKind
from schemagate_dagster.reading.formats.cell_text import NO_RESULT
from schemagate_dagster.reading.formats.number_formats import NumberFormat
from schemagate_dagster.reading.formats.sheets import choose
from schemagate_dagster.reading.formats.worksheet import SheetBuilder
from schemagate_dagster.reading.job import Job, Span
from schemagate_dagster.reading.table import Table

_EXCEL = "{urn:schemas-microsoft-com:office:spreadsheet}"
_NAMED_FORMATS = {"Percent": "0.00%", "Fixed": "0.00"}
_LAST_COLUMN = 16_384
"""Excel has no more."""
_NO_DAY = date(1899, 12, 31)
"""The day that Excel 2003 XML gives to a time of day."""


def read(job: Job, file: Path) -> list[Table]:
    sheets = []
    styles = _Styles()
    builder, top = SheetBuilder(job), 0
    for event, element in iterparse(file, ("start", "end")):
        if event == "start":
            if element.tag == f"{_EXCEL}Table":
                styles.table, styles.columns = _attribute(element, "StyleID"), []
        elif element.tag == f"{_EXCEL}Style":
            styles.add(element)
        elif element.tag == f"{_EXCEL}Column":
            styles.add_column(element)
        elif element.tag == f"{_EXCEL}Row":
            top = int(_attribute(element, "Index") or top + 1)
            _fill_row(builder, element, top - 1, styles)
            top += int(_attribute(element, "Span") or 0)
            element.clear()
        elif element.tag == f"{_EXCEL}Worksheet":
            hidden = "Hidden" in element.findtext("{*}WorksheetOptions/{*}Visible", "")
            sheets.append(builder.sheet("excel-xml", _attribute(element, "Name"), hidden))
            builder, top = SheetBuilder(job), 0
    return choose(job, sheets, job.options.sheets)


def _fill_row(builder: SheetBuilder, row: Element, top: int, styles: "_Styles") -> None:
    """The format counts columns from 1, and `top` is from 0."""
    column = 0
    for cell in row.iterfind(f"{_EXCEL}Cell"):
        column = int(_attribute(cell, "Index") or column + 1)
        down, across = (int(_attribute(cell, way) or 0) for way in ("MergeDown", "MergeAcross"))
        value = _value(cell)
        if number_format := styles.format_of(cell, row, column):
            value = number_format.show(value)
        builder.put(Span(top, column - 1, top + down, column - 1 + across), value)
        column += across


class _Styles:
    """A cell without a style has its row's, its column's or its table's. A style without a format has its parent's."""

    def __init__(self) -> None:
        self.table = ""
        self.columns: list[str] = []
        self._formats: dict[str, NumberFormat | None] = {}
        self._parents: dict[str, str] = {}

    def add(self, style: Element) -> None:
        if (number_format := style.find(f"{_EXCEL}NumberFormat")) is None:
            self._parents[_attribute(style, "ID")] = _attribute(style, "Parent") or "Default"
        else:
            code = _attribute(number_format, "Format")
            self._formats[_attribute(style, "ID")] = NumberFormat.of(_NAMED_FORMATS.get(code, code))

    def add_column(self, column: Element) -> None:
        first = min(int(_attribute(column, "Index") or len(self.columns) + 1), _LAST_COLUMN)
        last = min(first + int(_attribute(column, "Span") or 0), _LAST_COLUMN)
        self.columns += [""] * (first - 1 - len(self.columns))
        self.columns[first - 1 : last] = [_attribute(column, "StyleID")] * (last + 1 - first)

    def format_of(self, cell: Element, row: Element, column: int) -> NumberFormat | None:
        of_column = self.columns[column - 1] if column <= len(self.columns) else ""
        style = _attribute(cell, "StyleID") or _attribute(row, "StyleID") or of_column or self.table or "Default"
        seen = set()
        while style in self._parents and style not in seen:
            seen.add(style)
            style = self._parents[style]
        return self._formats.get(style)


def _attribute(element: Element, attribute: str) -> str:
    return element.get(_EXCEL + attribute) or element.get(attribute, "")


def _value(cell: Element) -> Any:
    data = cell.find(f"{_EXCEL}Data")
    text = "" if data is None else "".join(data.itertext())
    if data is None or not text:
        return NO_RESULT if data is None and _attribute(cell, "Formula") else ""
    match _attribute(data, "Type"):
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
