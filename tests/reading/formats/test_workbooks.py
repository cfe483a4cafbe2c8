import re
from datetime import date, datetime

import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from schemagate_dagster.domain.errors import Unreadable
from tests.reading.support import approved, load, read, rewritten, workbook, zipped

MARCH = [["Item", "Town", "Cost"], ["nut", "Leeds", 1.5], ["bolt", "York", 2]]


@pytest.mark.parametrize(
    ("value", "number_format", "text", "kind"),
    [
        (0.1 + 0.2, "General", "0.3", "n"),
        (0.00001, "General", "0.00001", "n"),
        (0.125, "0.0%", "12.5%", "p"),
        (12.5, '0.0"%"', "12.5", "n"),
        (417, "00000", "00417", "t"),
        (12345678, "000-00-0000", "012-34-5678", "t"),
        (date(2025, 3, 1), "dd/mm/yyyy", "2025-03-01", "d"),
        (datetime(2025, 3, 1, 9, 30), "dd/mm/yyyy hh:mm", "2025-03-01T09:30:00", "d"),
        (True, "General", "true", "b"),
        ("NA", "General", "NA", "t"),
        ("#REF!", "General", "#REF!", "e"),
        ("=1+1", "General", "#FORMULA!", "e"),
    ],
)
def test_a_cell_has_one_spelling_and_a_kind(value, number_format, text, kind):
    def style(book):
        book["s"]["B2"].number_format = number_format

    row = read(workbook({"s": [["Name", "Value"], ["a", value]]}, style), header_row=0).rows[0]
    assert (row["c1"], row["_kinds"]) == (text, "t" + kind)


def test_dates_of_the_1904_system_are_the_same_days():
    book = workbook({"s": [["Day"], [date(2025, 3, 1)]]}, lambda book: setattr(book, "epoch", CALENDAR_MAC_1904))
    assert read(book).data_rows == [["2025-03-01"]]


@pytest.mark.parametrize(
    ("stored", "text"),
    [
        ("<v>1234567890123456789</v>", "1234567890123456789"),
        ("<f>A1</f><v>7</v>", "7"),
        ("<f>A1</f><v>0</v>", "#FORMULA!"),
    ],
)
def test_what_is_stored_is_neither_rounded_nor_made_up(stored, text):
    book = rewritten(workbook({"s": MARCH}), lambda xml: xml.replace("<v>2</v>", stored))
    assert read(book).data_rows[1][2] == text


def test_errors_are_found_in_a_sheet_without_cell_addresses_or_a_true_dimension():
    def terse(xml):
        return re.sub(r' r="\w+"', "", xml).replace("A1:C4", "A1:A1")

    assert read(rewritten(workbook({"s": [*MARCH, ["pin", "Hull", "#N/A"]]}), terse)).data_rows[2] == [
        "pin",
        "Hull",
        "#N/A",
    ]


def test_a_merged_label_covers_its_rows_and_a_merged_amount_counts_once():
    def merge(book):
        book["s"].merge_cells("A2:A3")
        book["s"].merge_cells("C2:C3")

    assert read(workbook({"s": MARCH}, merge)).data_rows == [["nut", "Leeds", "1.5"], ["nut", "York", None]]


def test_merged_group_labels_join_their_sub_labels_and_a_merged_title_does_not():
    def merge(book):
        for cells in ("A1:D1", "A2:A3", "B2:C2", "D2:D3"):
            book["s"].merge_cells(cells)

    rows = [["Table 1"], ["Area", "Sales", None, "Staff"], [None, "Units", "Value"], ["North", 1, 2, 3]]
    assert read(workbook({"s": rows}, merge)).names == ["Area", "Sales Units", "Sales Value", "Staff"]


def test_sheets_of_one_layout_are_one_table_and_the_others_are_reported():
    sheets = {
        "Cover": [["Monthly costs"], ["Prepared by Ann"]],
        "March": MARCH,
        "April": [["April"], ["COST", "Item", "Town"], [3, "pin", "Hull"]],
        "Old": MARCH,
        "Empty": [],
    }
    staged = read(workbook(sheets, lambda book: setattr(book["Old"], "sheet_state", "hidden")))
    assert staged.layout.sheets == ("March", "April")
    assert (staged.data_rows[-1], staged.rows[-1]["_kinds"], staged.holds) == (["pin", "Hull", "3"], "ttn", [])
    assert all(any(f"'{name}'" in note for note in staged.layout.notes) for name in ("Cover", "Old", "Empty"))


def test_a_sheet_that_nearly_shares_the_layout_holds_the_file():
    book = workbook({"March": MARCH, "April": [["Item", "Town", "Price"], ["pin", "Hull", 3]]})
    assert read(book).holds == ["question"]
    assert read(book, sheets=["april"]).data_rows == [["pin", "Hull", "3"]]
    with pytest.raises(Unreadable, match=r"no sheet 'May'.*'March', 'April'"):
        read(book, sheets=["May"])


NOTED = [["Item", "Note", "Town", "Cost"], ["pin", "late", "Hull", 3]]


@pytest.mark.parametrize(("answer", "data_rows"), [("add", 3), ("skip", 2)])
def test_a_sheet_with_one_more_column_is_asked_about_once(answer, data_rows):
    reading, book = approved(workbook({"March": MARCH})), workbook({"March": MARCH, "April": NOTED})
    [question] = load(book, reading).layout.questions
    staged = load(book, reading.after(question.but(answer=answer)))
    assert (len(staged.data_rows), staged.holds) == (data_rows, [])


def test_a_sheet_that_goes_on_without_a_header_holds_the_file():
    book = workbook({"March": MARCH, "More": MARCH[1:]})
    assert load(book, approved(workbook({"March": MARCH}))).holds == ["sheet-differs"]


def test_a_lone_far_cell_is_refused_before_room_is_made_for_it():
    with pytest.raises(Unreadable, match="sheet_cells"):
        read(workbook({"s": MARCH}, lambda book: book["s"].cell(1_000_000, 16_000, "x")))


def test_ods_cells_keep_their_kinds_and_empty_repeats_cost_nothing():
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))

    def cell(shown, attributes=""):
        return f"<table:table-cell {attributes}><text:p>{shown}</text:p></table:table-cell>"

    data_row = (
        cell("007", 'office:value-type="float" office:value="7"')
        + cell("5 %", 'office:value-type="percentage" office:value="0.05"')
        + cell("#DIV/0!", 'table:formula="of:=1/0"')
    )
    content = f"""<office:document-content {spaces}><table:table table:name="s">
        <table:table-row>{cell("Code")}{cell("Share")}{cell("Rate")}</table:table-row>
        <table:table-row table:number-rows-repeated="2">{data_row}</table:table-row>
        <table:table-row table:number-rows-repeated="1048000">
        <table:table-cell table:number-columns-repeated="16384"/></table:table-row>
        </table:table></office:document-content>"""
    staged = read(zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content}))
    assert (staged.data_rows, staged.rows[0]["_kinds"]) == ([["007", "5%", "#DIV/0!"]] * 2, "tpe")


def test_an_html_table_is_read_and_a_cut_off_one_is_held():
    page = "<table><tr><th>Town<th>Item<th>Cost<tr><td rowspan=2>Leeds<td>R&amp;D<td>1<tr><td>a<br>b<td>2"
    assert read(page + "</table>").data_rows == [["Leeds", "R&D", "1"], ["Leeds", "a\nb", "2"]]
    assert read(page).holds == ["cut-off"]


def test_excel_xml_is_read():
    names = "".join(f'<Cell><Data ss:Type="String">{name}</Data></Cell>' for name in "abc")
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    book = f"""<?xml version="1.0"?><Workbook xmlns="{space}" xmlns:ss="{space}"><Worksheet ss:Name="s"><Table>
        <Row>{names}</Row><Row><Cell><Data ss:Type="DateTime">2025-03-01T00:00:00.000</Data></Cell>
        <Cell ss:Index="3"><Data ss:Type="Number">1.5</Data></Cell></Row></Table></Worksheet></Workbook>"""
    assert read(book).data_rows == [["2025-03-01", None, "1.5"]]
