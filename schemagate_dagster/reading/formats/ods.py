"""OpenDocument spreadsheets."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from schemagate_dagster.domain.layout import CellKind
from schemagate_dagster.reading.formats.cell_text import NO_RESULT
from schemagate_dagster.reading.formats.number_formats import NumberFormat
from schemagate_dagster.reading.formats.sheets import choose
from schemagate_dagster.reading.formats.worksheet import SheetBuilder
from schemagate_dagster.reading.job import Job, Span
from schemagate_dagster.reading.table import Table

_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text", "style")
)
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
_MOST_SPACES = 2**15
"""A few bytes can ask for billions. No cell in Excel is longer than this."""


def read(job: Job, file: Path) -> list[Table]:
    sheets, hidden_styles = [], set()
    builder, top = SheetBuilder(job), 0
    with ZipFile(file) as archive, archive.open("content.xml") as content:
        for _, element in iterparse(content):
            if element.tag == f"{_TABLE}table-row":
                top += _fill_row(builder, element, top)
                element.clear()
            elif element.tag == f"{_STYLE}style":
                if any(properties.get(f"{_TABLE}display") == "false" for properties in element):
                    hidden_styles.add(element.get(f"{_STYLE}name"))
            elif element.tag == f"{_TABLE}table":
                hidden = element.get(f"{_TABLE}style-name") in hidden_styles
                sheets.append(builder.sheet("ods", element.get(f"{_TABLE}name", ""), hidden))
                builder, top = SheetBuilder(job), 0
                element.clear()
    return choose(job, sheets, job.options.sheets)


def _fill_row(builder: SheetBuilder, row: Element, top: int) -> int:
    height, left = int(row.get(f"{_TABLE}number-rows-repeated", 1)), 0
    for cell in row:
        width = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if cell.tag == f"{_TABLE}table-cell":
            down, across = (int(cell.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns"))
            repeated = height > 1 or width > 1
            down, across = (height, width) if repeated else (down, across)
            builder.put(Span(top, left, top + down - 1, left + across - 1), _value(cell), repeated)
        left += width
    return height


def _value(cell: Element) -> Any:
    shown = "\n".join("".join(_text(line)) for line in cell if line.tag == f"{_TEXT}p")
    kind, formula = cell.get(f"{_OFFICE}value-type"), cell.get(f"{_TABLE}formula")
    if cell.get(f"{_CALC}value-type") == "error" or (formula and re.fullmatch(r"#[A-Z/0]+[!?]?|Err:\d+", shown)):
        return shown or "#ERROR!", CellKind.ERROR
    match kind:
        case "percentage":
            return NumberFormat(percent=True).show(float(cell.attrib[f"{_OFFICE}value"]))
        case "currency" if money := _money_format(cell):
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


def _money_format(cell: Element) -> NumberFormat | None:
    currency = cell.get(f"{_OFFICE}currency", "")
    return NumberFormat.of(f"[${currency}]0")


def _as_shown(number: float, shown: str) -> Any:
    """The text of a cell tells its format, wherever the style comes from."""
    if re.fullmatch(r"0\d+", shown) and float(shown) == number:
        return shown
    if not (parts := re.fullmatch(r"-?(\d+)(?:[.,](\d+))?\s?(%?)", shown)):
        return number
    whole, places, percent_sign = parts.groups("")
    size = float(f"{whole}.{places}")
    if percent_sign:
        # A percent sign that is mere text leaves the number as it is.
        off_as_percent, off_as_number = abs(size - abs(number) * 100), abs(size - abs(number))
        last_place = 10 ** -len(places)
        if off_as_percent < min(off_as_number, last_place):
            return NumberFormat(percent=True).show(number)
    elif places and size == abs(number):
        return NumberFormat(digits=(len(whole), len(places))).show(number)
    return number


def _text(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if child.tag == f"{_TEXT}s":
            yield " " * min(int(child.get(f"{_TEXT}c", 1)), _MOST_SPACES)
        yield {f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}.get(child.tag, "")
        yield from _text(child)
        yield child.tail or ""
