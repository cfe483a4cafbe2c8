"""What a workbook's library would alter, or drop, before anyone saw it."""

import io
import zipfile
from datetime import date

import pytest

from schemagate_dagster.domain.errors import Unreadable
from tests.reading.formats.test_xls import DATE, xls
from tests.reading.support import read, rewritten, workbook, zipped
from tests.support import HEADER, Desk

COSTS = [["Item", "Day", "Cost"], ["nut", date(2025, 3, 1), 1.5], ["pin", date(2025, 3, 2), 2]]


def replaced(book, *pairs):
    """With these words changed in the names and the text of all its parts."""

    def change(text):
        for old, new in pairs:
            text = text.replace(old, new)
        return text

    with zipfile.ZipFile(io.BytesIO(book)) as archive:
        return zipped({change(name): change(archive.read(name).decode()) for name in archive.namelist()})


@pytest.mark.parametrize(
    ("value", "number_format", "text", "kind"),
    [
        (250, "0.00", "250.00", "n"),
        (8.4, "000.00", "008.40", "n"),
        (-1.5, "0.00_);[Red](0.00)", "-1.50", "n"),
        (1.2345, "0.00", "1.2345", "n"),
        (250, "#,##0.00", "250", "n"),
        (0.2, '[=0]"-";0.0%', "20%", "p"),
        (0.005, '[<0.01]"<1%";0%', "0.5%", "p"),
        (0.2, "[>=1]0;0%", "20%", "p"),
        (5, "[<1]0%;General", "5", "n"),
        (-0.2, '"up";-0%', "-20%", "p"),
        (0, '0%;-0%;"-"', "0%", "p"),
        (0.2, '";"0%', "20%", "p"),
        (21341234, "[<=99999]00000;00000-0000", "02134-1234", "t"),
        (-5, "yyyy-mm-dd", "#DATE(-5)", "e"),
        (-5, "mm-dd-yy", "#DATE(-5)", "e"),
        (-0.25, "h:mm", "-06:00:00", "t"),
        (-1.25, "[h]:mm", "-30:00:00", "t"),
        (-5, '0 "days"', "-5", "n"),
    ],
)
def test_a_number_means_what_its_format_shows(value, number_format, text, kind):
    def style(book):
        book["s"]["B2"].number_format = number_format

    row = read(workbook({"s": [["Name", "Value"], ["a", value]]}, style), header_row=0).rows[0]
    assert (row["c1"], row["_kinds"]) == (text, "t" + kind)


def test_shown_decimals_stay_in_a_code_and_change_no_amount(tmp_path):
    def style(book):
        for cell in ("A2", "A3", "C2", "C3"):
            book["s"][cell].number_format = "0.00" if "A" in cell else "0.000"

    desk = Desk(tmp_path)
    rows = [HEADER.split(","), [250, "Elm", 1.5, date(2026, 3, 1)], [401.1, "Fir", 2, date(2026, 3, 2)]]
    desk.onboard("a.xlsx", workbook({"s": rows}, style))
    assert desk.amounts() == [("250.00", 1.5), ("401.10", 2)]


def test_a_negative_date_is_an_error_in_xls_too():
    assert read(xls({"s": [["Item", "Day"], ["nut", (-5, DATE)]]}), header_row=0).data_rows == [["nut", "#DATE(-5)"]]


@pytest.mark.parametrize(
    ("first", "second", "costs"),
    [
        ("<f>A1</f><v>0</v>", "<f>A1</f>\n<v>0.0</v>", ["#FORMULA!"] * 2),
        ('<f t="shared" ref="C2:C3" si="0">A1</f><v>0</v>', '<f t="shared" si="0"/><v>0</v>', ["#FORMULA!"] * 2),
        ('<f t="array" ref="C2:C3">A1</f><v>0</v>', "<v>0</v>", ["#FORMULA!"] * 2),
        ("<f>A1</f><v/>", "<f>A1</f><v>0</v>", ["#FORMULA!"] * 2),
        ("<f>A1</f><v>0</v>", "<v>0</v>", ["#FORMULA!", "0"]),
        ("<f>A1</f><v>0</v>", '<f t="shared" si="0"/><v>0.5</v>', ["0", "0.5"]),
    ],
)
def test_zeros_of_formulas_that_were_never_calculated_are_no_results(first, second, costs):
    book = rewritten(workbook({"s": COSTS}), lambda xml: xml.replace("<v>1.5</v>", first).replace("<v>2</v>", second))
    staged = read(replaced(book, ('fullCalcOnLoad="1"', 'fullCalcOnLoad="true"')))
    assert [data_row[2] for data_row in staged.data_rows] == costs


@pytest.mark.parametrize("names", [("workbook.xml", "workbook2.xml"), ("styles.xml", "styles2.xml"), ("xl/", "book/")])
def test_parts_may_have_any_names(names):
    staged = read(replaced(workbook({"s": COSTS}), names))
    assert staged.data_rows == [["nut", "2025-03-01", "1.5"], ["pin", "2025-03-02", "2"]]


def test_another_office_document_is_no_workbook():
    with pytest.raises(Unreadable, match="not a workbook"):
        read(zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": "<document/>"}))


def test_no_room_is_made_for_the_empty_cells_above_one_without_its_first():
    def change(book):
        book["s"]["CQ1048576"], book["s"]["C3"] = "stray", "#N/A"
        book["s"]["C2"].number_format = "0%"
        book["s"].merge_cells("A2:A3")

    staged = read(workbook({"s": COSTS}, change))
    assert [data_row[:3] for data_row in staged.data_rows[:2]] == [
        ["nut", "2025-03-01", "150%"],
        ["nut", "2025-03-02", "#N/A"],
    ]
    assert [row["_row_number"] for row in staged.rows] == [2, 3, 4, 1_048_575, 1_048_576]


def test_excel_xml_cells_inherit_their_formats():
    def row(text, kind="Number", own="", cells=("", "", "", "")):
        data = f'<Data ss:Type="{kind}">{text}</Data>'
        return (
            f"<Row {own}>{''.join(f'<Cell {style}>{data.format(at)}</Cell>' for at, style in enumerate(cells))}</Row>"
        )

    space = "urn:schemas-microsoft-com:office:spreadsheet"
    book = f"""<?xml version="1.0"?><Workbook xmlns="{space}" xmlns:ss="{space}"><Styles>
        <Style ss:ID="child" ss:Parent="share"/><Style ss:ID="plain" ss:Parent="share"><NumberFormat/></Style>
        <Style ss:ID="share"><NumberFormat ss:Format="Percent"/></Style><Style ss:ID="loop" ss:Parent="loop"/>
        </Styles><Worksheet ss:Name="s"><Table><Column ss:Index="2" ss:Span="1" ss:StyleID="share"/>
        {row("h{}", "String")}{row("0.2")}{row("0.2", own='ss:StyleID="share"')}
        {row("0.2", cells=[f'ss:StyleID="{style}"' for style in ("child", "plain", "loop", "share")])}
        {row("1899-12-31T09:30:00.000", "DateTime")}</Table></Worksheet></Workbook>"""
    assert read(book, header_row=0, header_rows=1, footer_rows=0).data_rows == [
        ["0.2", "20%", "20%", "0.2"],
        ["20%"] * 4,
        ["20%", "0.2", "0.2", "20%"],
        ["09:30:00"] * 4,
    ]


@pytest.mark.parametrize(
    ("value", "shown", "text"),
    [(0.205, "21 %", "20.5%"), (20, "20%", "20"), (250, "250,00", "250.00"), (1000, "1,000", "1000")],
)
def test_an_ods_cell_shows_its_format_by_its_text(value, shown, text):
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    content = f"""<office:document-content {spaces}><table:table table:name="s"><table:table-row>
        <table:table-cell office:value-type="float" office:value="{value}"><text:p>{shown}</text:p></table:table-cell>
        </table:table-row></table:table></office:document-content>"""
    assert read(zipped({"mimetype": "", "content.xml": content}), header_rows=0).data_rows == [[text]]
