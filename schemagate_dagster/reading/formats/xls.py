"""Excel 97 to 2003 workbooks."""

import io
from functools import partial
from pathlib import Path
from typing import Any

import xlrd

from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.layout import CellKind
from schemagate_dagster.reading.formats.number_formats import NumberFormat
from schemagate_dagster.reading.formats.sheets import Sheet, choose
from schemagate_dagster.reading.formats.worksheet import report_hidden, sheet_table
from schemagate_dagster.reading.job import Job, Span
from schemagate_dagster.reading.table import Table

_LAST_DAY = 2_957_000
"""Where days count from 1904, the year 9999 ends just after this serial number."""


def read(job: Job, file: Path) -> list[Table]:
    content = file.read_bytes()
    if "EncryptedPackage".encode("utf-16-le") in content:
        raise Unreadable("it is protected by a password. Ask for a copy without one.")
    book = xlrd.open_workbook(file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    codes = {key: number_format.format_str or "" for key, number_format in book.format_map.items()}
    # The built-in formats for money show the currency of whoever opens the file.
    codes |= {
        key: "" for key, code in codes.items() if "$" in code and code == xlrd.formatting.std_format_strings.get(key)
    }
    formats = [NumberFormat.of(codes.get(style.format_key, "")) for style in book.xf_list]

    def value(cell: Any) -> Any:
        match cell.ctype:
            case xlrd.XL_CELL_ERROR:
                return xlrd.error_text_from_code.get(cell.value, "#ERROR!"), CellKind.ERROR
            case xlrd.XL_CELL_BOOLEAN:
                return bool(cell.value)
            case xlrd.XL_CELL_DATE if 0 <= cell.value < _LAST_DAY:
                moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
                return moment.time() if cell.value < 1 else moment
            case xlrd.XL_CELL_NUMBER | xlrd.XL_CELL_DATE if number_format := formats[cell.xf_index]:
                return number_format.show(cell.value)
        return cell.value

    def tables(sheet: Any) -> list[Table]:
        rows = [[value(cell) for cell in row] for row in sheet.get_rows()]
        merges = [Span(top, left, bottom - 1, right - 1) for top, bottom, left, right in sheet.merged_cells]
        table = sheet_table(job, "xls", sheet.name, rows, merges)
        table.counts_from_1904 = bool(book.datemode)
        report_hidden(table, [at + 1 for at, row in sorted(sheet.rowinfo_map.items()) if row.hidden])
        return [table]

    sheets = [Sheet(sheet.name, partial(tables, sheet), bool(sheet.visibility)) for sheet in book.sheets()]
    return choose(job, sheets, job.options.sheets)
