"""Workbooks of Excel 97 to 2003, written record by record. A bare stream of them is a valid file."""

from struct import pack

import pytest

from schemagate_dagster.domain.errors import Unreadable
from tests.reading.support import read

FORMATS = ["General", "yyyy-mm-dd", "00000", "0.0%", '"£"0.00']
DATE, PADDED, PERCENT, POUNDS = range(1, 5)
DIVISION_BY_ZERO = object()


def record(code, data=b""):
    return pack("<HH", code, len(data)) + data


def text(words, length="H"):
    return pack(f"<{length}B", len(words), 1) + words.encode("utf-16-le")


def stream(kind, records):
    return record(0x809, pack("<4H2I", 0x600, kind, 0, 1997, 0, 6)) + b"".join(records) + record(0x0A)


def cell(row, column, value):
    value, style = value if isinstance(value, tuple) else (value, 0)
    place = pack("<3H", row, column, style)
    if value is DIVISION_BY_ZERO:
        return record(0x205, place + b"\x07\x01")
    return record(0x204, place + text(value)) if isinstance(value, str) else record(0x203, place + pack("<d", value))


def xls(sheets, from_1904=False, hidden=()):
    bodies = [
        stream(0x10, [cell(r, c, value) for r, row in enumerate(rows) for c, value in enumerate(row)])
        for rows in sheets.values()
    ]

    def head(start):
        records = [record(0x22, pack("<H", from_1904))]
        records += [record(0x31, pack("<5H4B", 200, 0, 0x7FFF, 400, 0, 0, 0, 0, 0) + text("Arial", "B"))]
        records += [record(0x41E, pack("<H", 164 + at) + text(code)) for at, code in enumerate(FORMATS)]
        records += [record(0xE0, pack("<3H14x", 0, 164 + at, 0xFFF4)) for at in range(len(FORMATS))]
        for name, body in zip(sheets, bodies, strict=True):
            records.append(record(0x85, pack("<I2B", start, name in hidden, 0) + text(name, "B")))
            start += len(body)
        return stream(0x05, records)

    return head(len(head(0))) + b"".join(bodies)


def test_cells_are_read_as_their_formats_show_them():
    rows = [
        ["Payments"],
        ["Day", "Branch", "Share", "Cost", "Town"],
        [(46095, DATE), (42, PADDED), (0.125, PERCENT), (9.5, POUNDS), "Köln"],
        [(46096, DATE), (7, PADDED), (0.5, PERCENT), DIVISION_BY_ZERO, "York"],
    ]
    staged = read(xls({"Old": [["a", "b"], [1, 2]], "March": rows}, hidden=["Old"]))
    assert (staged.layout.format, staged.layout.sheets) == ("xls", ("March",))
    assert staged.data_rows[0] == ["2026-03-14", "00042", "12.5%", "£9.5", "Köln"]
    assert staged.rows[1]["_kinds"] == "dtpet"


def test_a_workbook_may_count_from_1904():
    staged = read(xls({"s": [["Day", "Cost"], [(44633, DATE), 1]]}, from_1904=True))
    assert (staged.data_rows, staged.layout.counts_from_1904) == ([["2026-03-14", "1"]], True)


def test_a_cut_off_workbook_is_refused():
    with pytest.raises(Unreadable, match="damaged or incomplete as XLS"):
        read(xls({"s": [["Day", "Cost"], [1, 2]]})[:-12])
