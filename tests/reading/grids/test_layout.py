import pytest

from schemagate_dagster.domain.layout import Unpivot
from tests.reading.support import BODY, HEADER, read

NAMES = HEADER.strip().split(",")


@pytest.mark.parametrize(
    "preamble",
    [
        "Payments,,,,\n,,,,\n",
        "Payments over 500, March, by supplier\n",
        "Report,,,March 2025,\n",
        ",,Payments,,\n",
        ",,,Total,60.75\n",
        "From:,01/03/2025,To:,31/03/2025\nAccount:,Main,Holder:,Ann\n\n",
        "Account,Holder,Currency,Balance\n123,Ann,EUR,5.00\n\n",
        "Account,Holder,Currency,Opening,Closing\n123,Ann,EUR,4.00,5.00\n\n",
        "1234,01/03/2025,31/03/2025,3,31/03/2025,99.00\n\n",
        "".join(f"# setting {n},{n}\n" for n in range(90)),
    ],
)
def test_the_header_is_found_under_a_preamble(preamble):
    staged = read(preamble + HEADER + BODY)
    assert (staged.names, len(staged.data_rows), staged.holds) == (NAMES, 3, [])


@pytest.mark.parametrize(
    ("text", "names", "data_rows"),
    [
        (HEADER, NAMES, 0),
        ("Payments\n\n" + HEADER, NAMES, 0),
        (HEADER + "pending,Alder,North,A0,unknown\n" + BODY, NAMES, 4),
        ("Staff list,\nName,Town\nAnn,Leeds\nBob,York\n", ["Name", "Town"], 2),
        ("Name,Town\n\nAnn,Leeds\nBob,York\nCy,Hull\n", ["Name", "Town"], 3),
        ("Codes for March\n\nCode\n1\n2\n", ["Code"], 2),
        (",Town,Job\nAnn,Leeds,cook\nBob,York,clerk\n", ["unnamed_1", "Town", "Job"], 2),
        (",,\n,Name,Value\n,a,1\n", ["Name", "Value"], 1),
        ("Amount,amount,Amount_2,\n1,2,3,4\n", ["Amount", "amount_3", "Amount_2", "unnamed_1"], 1),
        ("Region,2023,2024\nNorth,5,6\nSouth,7,8\n", ["Region", "2023", "2024"], 2),
        ("Region,2024\nNorth,5\nSouth,7\nEast,9\n", ["Region", "2024"], 3),
        ("Age,1,2,3,4\nboys,9,3,5,1\ngirls,4,4,2,8\n", ["Age", "1", "2", "3", "4"], 2),
        ("Item,Mass,Cost\n,(kg),£\nnut,1,2\nbolt,3,4\n", ["Item", "Mass (kg)", "Cost £"], 2),
        ("Posting,Firm,Net\ndate,name,sum\n" + "01/03/2025,Elm,1\n" * 2, ["Posting date", "Firm name", "Net sum"], 2),
        (",Men,,Women,\nArea,n,%,n,%\nNorth,1,2,3,4\n", ["Area", "Men n", "Men %", "Women n", "Women %"], 1),
        (
            "Area,2023,,2024,\n,in,out,in,out\nNorth,1,2,3,4\nSouth,5,3,2,1\n",
            ["Area", "2023 in", "2023 out", "2024 in", "2024 out"],
            2,
        ),
        (BODY, [f"column_{n}" for n in range(1, 6)], 3),
        (BODY[:32], [f"column_{n}" for n in range(1, 6)], 1),
        ("A-1,Leeds,open\nA-2,York,open\nA-3,Leeds,shut\n", ["column_1", "column_2", "column_3"], 3),
    ],
)
def test_each_column_gets_one_name(text, names, data_rows):
    staged = read(text)
    assert (staged.names, len(staged.data_rows)) == (names, data_rows)


def test_a_nameless_column_keeps_its_name_when_others_come_and_go():
    assert read(",a,,b\nx,1,y,2\n").names[2] == read(",new,a,,b\n,0,1,y,2\n").names[2] == "unnamed_2"


def test_the_last_data_row_is_not_the_header_of_a_footer():
    assert read(BODY + "Items,3,60.75\n").data_rows[0][1] == "Alder"


def test_a_data_row_above_the_header_holds_the_file():
    assert read(BODY[:32] + HEADER + BODY).holds == ["records-above-header"]


@pytest.mark.parametrize(
    ("footer", "reasons"),
    [
        ("Total,,,,60.75\n", ["total"]),
        (",,,Total for March,£60.75\n", ["total"]),
        (",,,,60.75\n", ["total"]),
        ("Total,All,All,All,60.75\n", ["total"]),
        ("Record count,,,,3\n", ["total"]),
        ("Total,,,,60.75\nAmounts exclude VAT", ["total", "footnote"]),
        ("\n* provisional\nSource: ledger\n", ["footnote", "footnote"]),
        ("(3 rows affected)", ["footnote"]),
        ("\nClosing balance,,,,999.00\n", ["not a data row"]),
        ("\n31/03/2025,Endsaldo,,,999.00\n", ["not a data row"]),
        ("Page 1 of 2\n" + HEADER.upper(), ["footnote", "repeated header"]),
    ],
)
def test_what_is_not_a_data_row_is_skipped_with_its_reason(footer, reasons):
    staged = read(HEADER + BODY + footer)
    assert (list(staged.skips.values()), len(staged.data_rows), staged.holds) == (reasons, 3, [])


@pytest.mark.parametrize("row", ["04/03/2025,Total Gas Ltd,,,5.00\n", ",Total Gas Ltd,South,,5.00\n"])
def test_a_last_data_row_is_not_taken_for_a_total(row):
    staged = read(HEADER + BODY + row)
    assert (staged.skips, staged.holds) == ({}, [])


@pytest.mark.parametrize("row", ["04/03/2025,Total,South,A4,7.00\n", ",Source Ltd,,,5.00\n", "04/03/2025,,,,\n"])
def test_a_sparse_data_row_between_others_is_a_data_row(row):
    staged = read(HEADER + BODY + row + BODY)
    assert (staged.skips, staged.holds) == ({}, [])


def test_a_firm_named_total_is_a_data_row_in_a_narrow_table():
    staged = read("Firm,Value\nShell,30\nTotal,25\nEsso,12\nTotal Gas Ltd,7\n")
    assert (len(staged.data_rows), staged.holds) == (4, [])


@pytest.mark.parametrize("total", ["Total,,,,160.75\n", "Total,,,,20.00\n", "Record count,,,,4\n"])
def test_a_total_that_disagrees_holds_the_file(total):
    assert read(HEADER + BODY + total).holds == ["total-disagrees"]


def test_one_column_that_adds_up_does_not_excuse_another():
    rows = "Item,Qty,Price,Cost\na,1,2.00,2.00\nb,3,4.00,12.00\n"
    assert read(rows + "Total,4,3.00,14.00\n").holds == []
    assert read(rows + "Total,4,3.00,41.00\n").holds == ["total-disagrees"]


@pytest.mark.parametrize("labels", [("North total", "South total", "Grand total"), ("", "", "")])
def test_subtotals_are_checked_group_by_group(labels):
    north, south, grand = (
        f",{label},,,{total}\n" for label, total in zip(labels, ("60.75", "121.50", "182.25"), strict=True)
    )
    staged = read(HEADER + BODY + north + BODY * 2 + south + grand)
    assert (len(staged.data_rows), len(staged.skips), staged.holds) == (9, 3, [])


def test_a_total_may_stand_above_its_rows_and_have_a_decimal_comma():
    staged = read("Tag;Name;Betrag\nSumme;;1.002,50\n01.03.25;a;1.000,00\n02.03.25;b;2,50\n")
    assert (staged.skips, staged.holds) == ({2: "total"}, [])


def test_a_second_header_in_another_order_holds_its_rows():
    staged = read(HEADER + BODY + "Date,Area,Supplier,Ref,Amount\n04/03/2025,North,Elm,A4,1\n")
    assert (staged.holds, staged.faulty) == (["header-changed"], [6])


def test_a_small_summary_below_is_left_out_by_a_rule():
    summary = read(HEADER + BODY * 2 + "\nSummary\nRegion,Count,Sum\nNorth,2,30.75\n")
    assert (len(summary.data_rows), summary.holds) == (6, [])
    assert "section" in [use.rule.kind for use in summary.layout.rules_used]


def test_what_is_set_by_hand_wins():
    staged = read("a,b\nc,d\n1,2\n3,4\n5,6\n", header_row=1, header_rows=1, footer_rows=1)
    assert (staged.names, staged.skips) == (["c", "d"], {5: "footer"})
    assert len(read(HEADER + BODY, header_rows=0).data_rows) == 4
    assert read(HEADER + BODY + "Total,,,,60.75\n", footer_rows=0).skips == {}


def test_a_cross_tab_is_proposed_and_unpivoted_on_request():
    text = "Region,Jan,Feb,Mar,Total\nNorth,1,2,,3\nSouth,4,5,6,15\nTotal,5,7,6,18\n"
    assert read(text).layout.cross_tab == Unpivot(keep=("Region", "Total"))
    staged = read(text, unpivot=Unpivot(keep=("region",)))
    assert staged.names == ["Region", "period", "value"]
    assert staged.data_rows[:4] == [
        ["North", "Jan", "1"],
        ["North", "Feb", "2"],
        ["North", "Mar", None],
        ["South", "Jan", "4"],
    ]
    assert len(staged.data_rows) == 6
