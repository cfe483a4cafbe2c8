"""What a proposal answers by itself, and what it asks."""

import pytest

from tests.reading.support import BODY, HEADER, approved, load, read

STAFF = "Name,Town,Job\nAnn Lee,Leeds,cook\nBob Ray,York,clerk\nCy Fox,Hull,nurse\n"


@pytest.mark.parametrize(
    "title",
    [
        "Staff list,March,Confidential\n\n",
        "Staff list,Printed 01/03/2025,Page 1\n",
        "Staff list, by site, with leavers\n",
        "Staff list,Staff list,Staff list\n",
        "Staff list,,Internal\n",
        "Report:,Staff,\nBy:,Ann,\n\n",
    ],
)
def test_a_wide_title_over_nothing_but_text_is_not_the_header(title):
    staged = read(title + STAFF)
    assert (staged.names, len(staged.data_rows)) == (["Name", "Town", "Job"], 3)


def test_a_first_data_row_with_the_words_of_labels_is_not_the_header():
    assert read("Venue,Way\nOld Town,High Street\nThe Mill,Low Lane\nDock,Quay\n").names == ["Venue", "Way"]


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        ("01/03/2025,Opening balance,,,9.00\n" + BODY + "31/03/2025,Closing balance,,,69.75\n", 2),
        (",Balance brought forward,,,9.00\n" + BODY, 1),
        (BODY + "Average,,,,20.25\n", 1),
        ("Adult services,,,,\n" + BODY, 1),
        ("(1),(2),(3),(4),(5)\n" + BODY, 1),
        (BODY + "Total: 60.75\n", 1),
        (BODY + "Record count: 3\n", 1),
        (BODY + "TRL,3,60.75\n", 1),
        (BODY + "TRL,20250331,000003,,\n", 1),
    ],
)
def test_what_is_obviously_not_data_gets_a_rule_without_a_question(text, skipped):
    staged = read(HEADER + text)
    assert (len(staged.skips), len(staged.data_rows), staged.holds) == (skipped, 3, [])


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        (HEADER + BODY + ",All suppliers,,,60.75\n", [5]),
        (HEADER + BODY + ",,,,160.75\n", [5]),
        (HEADER + BODY + ",Source Ltd,,,5.00\n", [5]),
        (HEADER + BODY + ",,,Subtotal,60.75\n,,,VAT 20%,12.15\n,,,Total,72.90\n", [6]),
        (HEADER + BODY + "\nDay,Card,Spent\n04/03/2025,Visa,3.00\n", [6, 7]),
        ("Day,Text,Sum\n01/03/2025,Opening balance,9.00\n02/03/2025,Rent,-5.00\n03/03/2025,Pay,6.00\n", [2]),
        ("Day,Text,Sum\n01/03/2025,a,10.50\n02/03/2025,b,20.25\n03/03/2025,c,3.00\n31/03/2025,Total,99\n", [5]),
        ("Firm,Ref,Sum\nAlder,A1,10.00\nBirch,A2,10.00\nTotal Gas Ltd,,20.00\n", [4]),
        ("Area,Count\nNorth,10\nSouth,15\nEast,5\nAll areas,30\n", [5]),
        ("Name,Sum\nall,140\nz n,25\na,10\nb,15\nz s,115\nc,101\nd,7\ne,7\n", [2, 3, 6]),
        (STAFF + "Eve Poe,,\n", [5]),
        ("Id,Q1\nThe response,Which clinic was it?\n" + "".join(f"R{n},North\n" for n in range(9)), [2]),
    ],
)
def test_a_row_that_could_be_a_data_row_is_asked_about(text, asked):
    staged = read(text)
    assert (staged.asked, set(staged.holds)) == (asked, {"question"})


def tagged(tag):
    return "".join(f"{tag},{line}\n" for line in BODY.splitlines())


@pytest.mark.parametrize(
    "text",
    [
        "HDR,ACME,20250331\n" + HEADER + BODY + "TRL,3,60.75\n",
        "HDR,ACME,PAYMENTS,20250331\n" + tagged("DTL") + "TRL,3,60.75",
        "HDR," + HEADER + tagged("DTL") + "TRL,5,60.75\n",
        "H,ACME,PAYMENTS\n" + tagged("D") + "T,3\n",
        "01,ACME,20250331\n" + tagged("02") + "99,3,6075\n",
    ],
)
def test_header_and_trailer_lines_are_not_data(text):
    staged = read(text)
    assert (len(staged.data_rows), len(staged.skips), staged.layout.findings) == (3, 1, ())


@pytest.mark.parametrize("trailer", ["TRL,4,60.75", "TRL,3,61.75", "TRL,4,,,", "TRL,5"])
def test_a_trailer_that_disagrees_holds_the_file(trailer):
    assert read(f"{HEADER}{BODY}{trailer}\n").holds == ["total-disagrees"]


@pytest.mark.parametrize("last", ["T,Cy,", "TRL,Trailer hire,7", "TRL,Trailer hire,"])
def test_a_data_row_whose_code_is_like_a_tag_is_a_data_row(last):
    assert read(f"Code,Name,Count\nA,Ann,1\nB,Bob,2\n{last}\n").skips == {}


def test_a_payment_that_settles_a_balance_is_a_data_row():
    assert read(HEADER + BODY + "\n04/03/2025,Solde facture 12,,,5.00\n").skips == {}


def test_the_top_of_each_page_is_skipped_whatever_its_number():
    pages = (f"Payments,,,,Page {n} of 2\nRun 01/04/2025 10:0{n},,,,\n\n{HEADER}{BODY}" for n in (1, 2))
    staged = read("".join(pages))
    assert (len(staged.data_rows), staged.holds) == (6, [])


@pytest.mark.parametrize("line", ["No transactions found,,,,", "TRL,0,0.00"])
def test_a_nil_return_has_no_data_rows(line):
    staged = read(f"{HEADER}{line}\n")
    assert (staged.data_rows, staged.holds) == ([], [])


@pytest.mark.parametrize(
    "footer", ["(9 rows affected)", "9 rows in set (0.01 sec)", "Total records: 4", "Total: 99.00", "Total,99.00"]
)
def test_a_count_or_total_under_no_column_is_checked_too(footer):
    assert read(f"{HEADER}{BODY}{footer}\n").holds == ["total-disagrees"]


def test_credits_and_debits_may_have_a_total_each():
    rows = "Day,Text,Sum\n13/03/2025,a,-10.00\n14/03/2025,b,5.00\n15/03/2025,c,-20.00\n\nTotal in,,5.00\n"
    assert read(rows + "Total out,,-30.00\n").holds == []
    assert read(rows + "Total out,,-40.00\n").holds == ["total-disagrees"]


@pytest.mark.parametrize("last", ["Total Gas Ltd,,300.00", "Total Care,A3,20.00"])
def test_a_firm_is_a_data_row_even_if_it_adds_up(last):
    staged = read(f"Firm,Ref,Sum\nAlder,A1,10.00\nBirch,A2,10.00\n{last}\n")
    assert (len(staged.data_rows), staged.holds) == (3, [])


def test_a_name_or_a_year_beside_such_a_word_states_no_total():
    assert len(read("Ward,Count\nEast,2\nWest,3\nAll Saints,5\n").data_rows) == 3
    assert read(HEADER + BODY + "Total 2025,,,,\n").holds == []


def test_a_row_of_dashes_for_units_belongs_to_the_header():
    staged = read(HEADER + ",,,,-\n" + BODY)
    assert (staged.names[-1], len(staged.data_rows)) == ("Amount", 3)


@pytest.mark.parametrize(
    ("text", "faulty"),
    [
        (HEADER + BODY + "04/03/2025,Elm,A4,5.00\n05/03/2025,Fir,A5,6.00\n", [5, 6]),
        ("id,name,note,town\n1,Ann,ok,Leeds\n2,Bob,line one\nline two,York\n3,Cy,ok,Hull\n", [3, 4]),
        ("id,name,amount,note\n1,Ann,5.00,\n2,Bob,1,200.00,\n3,Cy,7.00,\n", [3]),
        ("id,name,amount,note\n1,Ann,5.00,\n2,Bob,6.00,,\n3,Cy,7.00,\n", []),
        ("name,town,job,note\nAnn Lee,Leeds,cook,new\nBob,York\nCy,Hull,nurse\n", []),
    ],
)
def test_a_line_whose_cells_have_moved_is_neither_padded_nor_trimmed(text, faulty):
    assert read(text).faulty == faulty


@pytest.mark.parametrize("end", ["", ";;"])
def test_lines_that_a_spreadsheet_saved_as_single_cells_are_read(end):
    lines = ["Day,Firm,Sum", '"13/03/2025,""Alder, Sons"",10.50"', "14/03/2025,Birch,11.50"]
    lines = [line + end if end or line.startswith('"') else f'"{line}"' for line in lines]
    staged = read("\n".join(lines))
    assert staged.data_rows == [["13/03/2025", "Alder, Sons", "10.50"], ["14/03/2025", "Birch", "11.50"]]


PAID = "Day,Firm,Currency,Sum\n13/03/2025,Alder,EUR,10.50\n14/03/2025,Birch,USD,20.25\n15/03/2025,Cedar,EUR,30.00\n"


@pytest.mark.parametrize(
    "foot",
    [
        "Total,,EUR,40.50\nTotal,,USD,{}\n",
        "Total EUR,,,40.50\nTotal (USD),,,{}\n",
        "Total EUR,,,40.50\nTotal USD,,,{}\nTotal of both,,,60.75\n",
        "\n,Total for Alder,,10.50\n,Total for Birch,,{}\n,Total for Cedar,,30.00\n,Grand total,,60.75\n",
    ],
)
def test_totals_by_group_at_the_foot_must_add_up_together(foot):
    staged = read(PAID + foot.format("20.25"))
    assert (len(staged.data_rows), staged.layout.findings) == (3, ())
    assert set(read(PAID + foot.format("25.25")).holds) == {"total-disagrees"}


def test_totals_by_group_that_are_as_full_as_data_rows_are_not_loaded():
    rows = "Firm,Currency,Sum\nAlder,EUR,1.50\nBirch,USD,2.00\nCedar,EUR,3.00\n"
    assert len(read(rows + "Total EUR,EUR,4.50\nTotal USD,USD,2.00\n").data_rows) == 3


def test_a_full_row_with_a_name_of_its_own_is_not_skipped_as_a_total_in_silence():
    rows = "Test,Unit,Value\nHDL,mg/dL,50\nLDL,mg/dL,140\n"
    assert load(rows + "Total cholesterol,mg/dL,190\n", approved(rows)).warnings == ["total-or-record"]
    assert read(rows + "Total cholesterol,mg/dL,190\n", footer_rows=0).skips == {}
    assert load(rows + "Total,mg/dL,190\n", approved(rows)).warnings == []


@pytest.mark.parametrize(
    "note",
    [
        "ERROR: canceling statement due to statement timeout",
        "\nORA-01555: snapshot too old",
        "Exported data exceeded the allowed volume. Some data may have been omitted.",
        "<html><body>Bad gateway</body></html>",
        "\nResults have been truncated",
        "\nShowing the first 3 rows",
    ],
)
def test_a_note_that_the_export_stopped_early_holds(note):
    assert read(f"{HEADER}{BODY}{note}\n").holds == ["export-failed"]


@pytest.mark.parametrize("note", ["Errors and omissions excepted", "Note: long names are truncated"])
def test_other_notes_about_errors_do_not_hold(note):
    assert not read(f"{HEADER}{BODY}\n{note}\n").holds


def test_a_comment_as_wide_as_the_table_is_not_the_header():
    assert read("# made by Ann, version two\nRef,Amount\nA,1.5\nB,2.25\n").names == ["Ref", "Amount"]
    assert read("#Ref,#Amount\n,EUR\nA,1.5\nB,2.25\n").names[0] == "#Ref"


def test_a_number_inside_marks_of_direction_is_not_a_label():
    assert read("Ref,Amount\nA,\u200e-5.5\nB,\u202a2\u202c\nC,3\n").names == ["Ref", "Amount"]


@pytest.mark.parametrize(
    "line",
    ["04/03/2025;Elm;South;A4;5.00", "04/03/2025\tElm\tSouth\tA4\t5.00", '"04/03/2025,Elm,South,A4,5.00"'],
)
def test_a_last_data_row_that_is_not_split_like_the_others_is_no_footnote(line):
    staged = read(f"{HEADER}{BODY}{line}\n")
    assert (staged.skips, staged.faulty) == ({}, [5])


@pytest.mark.parametrize(
    ("others", "holds"),
    [((60.5, 58.25, 80.25), ["question"]), ((99.5, 0, 99.5), []), ((118.75, 80.25), [])],
    ids=["fewer and larger", "a flat fee", "as many rows"],
)
def test_a_name_with_half_of_the_sum_is_asked_about_unless_chance_explains_it(others, holds):
    rest = "".join(f"{name},{fee}\n" for name, fee in zip(("Birch", "Cedar", "Elm"), others, strict=False))
    assert read("Member,Fee\nAlder,99.5\nAlder,99.5\n" + rest).holds == holds
