"""Binary workbooks, written record by record."""

from struct import pack

import pytest

from schemagate_dagster.domain.errors import Unreadable
from tests.reading.support import read, zipped

GENERAL, DATE, PERCENT, PADDED = range(4)
NO_FORMULA = bytes(10)


def record(kind, data=b""):
    return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(data)]) + data


def text(words):
    return pack("<I", len(words)) + words.encode("utf-16-le")


def number(value, style=GENERAL):
    return 5, style, pack("<d", value)


def links(**targets):
    space = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    each = (f'<Relationship Id="{kind}" Type="{space}/{kind}" Target="{to}"/>' for kind, to in targets.items())
    return f"<Relationships>{''.join(each)}</Relationships>"


def xlsb(rows, after=b"", hidden=(), asks_to_calculate=False):
    """`rows` are by number from 0. A cell is text, or its record's kind, its style and its value."""
    sheet = record(129) + record(148, bytes(16)) + record(145)
    for row, cells in rows.items():
        sheet += record(0, pack("<IIHBB5x", row, 0, 300, 0, 0x10 * (row in hidden)))
        for at, cell in enumerate(cells):
            kind, style, value = (6, GENERAL, text(cell)) if isinstance(cell, str) else cell
            sheet += record(kind, (pack("<II", at, style) if kind < 12 else pack("<I", style)) + value)
    styles = record(615, pack("<I", 1)) + record(44, pack("<H", 164) + text("00000")) + record(47, bytes(16))
    styles += record(617, pack("<I", 4)) + b"".join(record(47, pack("<HH12x", 0, code)) for code in (0, 14, 9, 164))
    book = record(131) + record(156, bytes(8) + text("worksheet") + text("s")) + record(144)
    return zipped(
        {
            "_rels/.rels": links(officeDocument="xl/workbook.bin"),
            "xl/_rels/workbook.bin.rels": links(worksheet="worksheets/sheet1.bin", styles="styles.bin"),
            "xl/workbook.bin": book + record(157, pack("<24xH", asks_to_calculate)) + record(132),
            "xl/styles.bin": styles,
            "xl/worksheets/sheet1.bin": sheet + record(146) + after + record(130),
        }
    )


def test_cells_are_read_as_their_formats_show_them():
    whole_day = (2, DATE, pack("<i", 46096 << 2 | 2))
    rows = {
        0: ["Town", "Day", "Share", "Branch"],
        1: ["Köln", number(46095, DATE), number(0.125, PERCENT), number(42, PADDED)],
        2: ["", whole_day, number(0.5, PERCENT), number(7, PADDED)],
    }
    staged = read(xlsb(rows, after=record(176, pack("<4I", 1, 2, 0, 0)), hidden=[2]))
    assert staged.data_rows == [["Köln", "2026-03-14", "12.5%", "00042"], ["Köln", "2026-03-15", "50%", "00007"]]
    assert (staged.layout.format, staged.warnings) == ("xlsb", ["rows-hidden"])


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ((3, GENERAL, b"\x2a"), "#N/A"),
        ((14, GENERAL, b"\x17"), "#REF!"),
        ((11, GENERAL, b"\x07" + NO_FORMULA), "#DIV/0!"),
        ((9, GENERAL, bytes(8) + NO_FORMULA), "#FORMULA!"),
        (number(-5, DATE), "#DATE(-5)"),
    ],
)
def test_an_error_is_never_a_blank(cell, shown):
    book = xlsb({0: ["Item", "Cost"], 1: ["nut", number(2)], 2: ["pin", cell]}, asks_to_calculate=True)
    row = read(book).rows[1]
    assert (row["c1"], row["_kinds"]) == (shown, "te")


def test_cells_without_a_column_number_follow_the_one_before():
    cells = ["nut", (12, GENERAL, b""), (16, PERCENT, pack("<d", 0.5))]
    assert read(xlsb({0: ["Item", "Town", "Share"], 1: cells})).data_rows == [["nut", None, "50%"]]


def test_far_stray_cells_are_refused_before_room_is_made_for_them():
    with pytest.raises(Unreadable, match="stray cells stretch it to row 1,000,001"):
        read(xlsb({0: ["Item", "Cost"], 1_000_000: ["x"] * 50}))
