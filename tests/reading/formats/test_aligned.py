import pytest

from tests.reading.support import read

LINES = [
    "Date        Supplier name       Debit    Credit\n",
    "01/03/2025  Alder & Sons     1,010.50\n",
    "02/03/2025  Birch, J                      20.25\n",
    "03/03/2025  Cedar               30.00\n",
]
REPORT, ROWS = "".join(LINES), "".join(LINES[1:])


def test_a_printed_report_is_cut_at_its_gutters_and_its_total_is_checked():
    pages = "\f".join(f"ACME LTD          Payments          Page {page}\n\n{REPORT}\n" for page in (1, 2))
    staged = read(pages + "            Total            2,081.00     40.50\n")
    assert (staged.names, staged.holds) == (["Date", "Supplier name", "Debit", "Credit"], [])
    assert staged.data_rows[:2] == [
        ["01/03/2025", "Alder & Sons", "1,010.50", None],
        ["02/03/2025", "Birch, J", None, "20.25"],
    ]
    assert len(staged.data_rows) == 6


@pytest.mark.parametrize(
    "text",
    [
        "id  name    amount\n--- ------- ------\n  1 Elm Ltd  10.50\n  2 Fir       3.00\n\n(2 rows affected)\n",
        "id,name,amount\n--,----,------\n1,Elm Ltd,10.50\n2,Fir,3.00\n\n(2 rows affected)\n",
        " id | name    | amount\n----+---------+-------\n  1 | Elm Ltd |  10.50\n  2 | Fir     |   3.00\n(2 rows)\n",
        "|id|name|amount|\n|:-|----|-----:|\n|1|Elm Ltd|10.50|\n|2|Fir|3.00|\n",
        "id  , name     , amount\n1   , Elm Ltd  , 10.50\n2   , Fir      , 3.00\n",
    ],
)
def test_what_a_database_client_prints_is_read(text):
    staged = read(text)
    data_rows = [[cell.strip() for cell in data_row] for data_row in staged.data_rows]
    assert (data_rows, staged.holds) == ([["1", "Elm Ltd", "10.50"], ["2", "Fir", "3.00"]], [])


def test_a_report_that_is_cut_off_is_held():
    assert read(REPORT + "04/03/2025  Dam").holds == ["cut-off"]
    assert read(REPORT.replace("\n", "\r\n").encode("utf-16")).holds == []


def test_a_report_may_be_double_spaced():
    assert read("\n".join(LINES)).data_rows == read(REPORT).data_rows


@pytest.mark.parametrize("before", [5, 100])
def test_lines_that_run_over_a_gutter_are_never_padded(before):
    staged = read(REPORT + ROWS * before + "04/03/2025  Damson and Daughters Ltd 5.00\n" * 9)
    assert "missing-field" in staged.holds
    assert len(staged.data_rows) - len(staged.faulty) == len(ROWS.splitlines()) * (before + 1)


@pytest.mark.parametrize(
    "text",
    [
        "Name  Town  Sum\nAlder and Sons  Leeds  10.50\nBirch  York  3.00\n",
        "Item   Qty Sum\na nut    1 200\nan axe  12 300\n",
        "Comment\nGood.  Very good.\nBad.  Not again.\n",
        "id name amount\n-- ---- ------\n1 Alder 10.50\n2 Al 3\n",
    ],
)
def test_columns_whose_ends_are_in_doubt_hold_the_file_until_a_delimiter_is_set(text):
    assert read(text).holds == ["columns-unclear"]
    assert read(text, delimiter=",").holds == []
