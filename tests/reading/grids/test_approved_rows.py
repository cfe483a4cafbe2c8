"""A later file under an approved reading: rules are applied and verified, and nothing is guessed."""

import pytest

from tests.reading.support import BODY, HEADER, approved, load, read, workbook

CLEAN = HEADER + BODY
AREAS = "Area,Cases,Rate\n{}North,120,1.5\nSouth,340,2.5\nEast,95,0.5\nWest,445,3.5\n"
TRADES = "Day,Firm,Price,Tax\n13/03/2025,Alder,,\n,,10.50,1.00\n14/03/2025,Birch,,\n,,20.25,2.00\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";"),
        "\ufeff" + CLEAN.replace("\n02", "\n\ufeff02"),
        "ï»¿" + CLEAN,
        "Payments,by,date,and,firm\nSupplier,all\n\n" + CLEAN,
        CLEAN.replace("\n", "\n\n"),
        CLEAN + HEADER.upper(),
        CLEAN + "Total,,,,60.75\n",
        workbook({"Notes": [["a", "b", "c"]] * 50, "May": [line.split(",") for line in CLEAN.splitlines()]}),
    ],
)
def test_a_harmless_change_asks_nothing(text):
    staged = load(text, approved(CLEAN))
    assert (staged.names, staged.data_rows, staged.holds) == (
        HEADER.strip().split(","),
        load(CLEAN, approved(CLEAN)).data_rows,
        [],
    )


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (CLEAN + "Query stopped after 30 seconds\n", [5]),
        (CLEAN + "\nSource: ledger\n", [6]),
        (CLEAN + ",Elm,South,A4,60.75\n", [5]),
        (CLEAN + "03/03/2025,Zork,South,A3,60.75\n", [5]),
        (HEADER + "day,name,,code,EUR\n" + BODY, [2]),
        (HEADER + "Adult services,,,,\n" + BODY, [2]),
        (HEADER + "01/03/2025,Opening balance,North,A0,9.00\n" + BODY, [2]),
    ],
)
def test_a_row_that_no_rule_explains_is_in_question(text, rows):
    staged = load(text, approved(CLEAN))
    assert (staged.asked, staged.holds) == (rows, ["question"])


def test_a_total_that_was_approved_as_near_must_stay_near():
    reading = approved(AREAS.format("Cały kraj,1020,2.0\n"), "skip")
    assert load(AREAS.format("Cały kraj,1005,2.0\n"), reading).skips == {2: "total"}
    assert load(AREAS.format("Cały kraj,1500,2.0\n"), reading).holds == ["total-disagrees"]
    assert load(AREAS.format(""), reading).holds == []


def test_a_total_that_was_approved_as_exact_must_stay_exact():
    reading = approved(AREAS.format("Zork,1000,2.0\n"), "skip")
    assert load(AREAS.format("Zork,1010,2.0\n"), reading).holds == ["question"]


def test_a_data_row_that_adds_up_is_asked_about_once_and_excuses_no_other():
    reading = approved(AREAS.format("Capital,1000,2.0\n"), "load")
    assert load(AREAS.format("Capital,1010,2.0\n"), reading).holds == []
    assert load(AREAS.format("Zork,1000,2.0\n"), reading).asked == [2]


def test_subtotals_that_look_like_data_rows_share_one_rule():
    text = "Name,Sum\na,10\nb,15\nzork {0},25\nc,101\nd,7\ne,7\nzork {1},{2}\n"
    reading = approved(text.format("north", "south", 115), "skip")
    assert load(text.format("east", "west", 115), reading).skips == {4: "total", 8: "total"}
    assert load(text.format("east", "west", 315), reading).holds == ["total-disagrees"]


@pytest.mark.parametrize(
    ("notes", "holds"),
    [
        ("Source: the ledger, as revised in May\nFigures are provisional\n", []),
        ("\nAbfrage abgebrochen\n", ["question"]),
        (",Fir,Hull,,\nSource: the ledger\n", ["question"]),
        ("Abfrage nach 30 Sekunden beendet\n", ["question"]),
        ("\nQuery timed out after 30 seconds\n", ["export-failed", "question"]),
    ],
)
def test_notes_are_covered_unless_they_may_be_the_end_of_a_failed_export(notes, holds):
    assert load(CLEAN + notes, approved(CLEAN + "Source: the ledger\n")).holds == holds


def test_a_row_of_units_is_asked_about_again_when_a_unit_changes():
    reading = approved(CLEAN)
    [question] = load(HEADER + "day,name,area,code,EUR\n" + BODY, reading).layout.questions
    reading = reading.after(question.but(answer="skip"))
    assert load(HEADER + "day,name,area,code,EUR\n" + BODY, reading).skips == {2: "not a data row"}
    assert load(HEADER + "day,name,area,code,USD\n" + BODY, reading).asked == [2]


def test_a_trailer_under_any_tag_must_go_on_agreeing():
    reading = approved(CLEAN + "ZZZ,3,60.75\n")
    assert load(CLEAN + BODY + "ZZZ,6,121.50\n", reading).holds == []
    assert load(CLEAN + "ZZZ,6,121.50\n", reading).holds == ["total-disagrees"]


def test_two_lines_of_a_data_row_are_joined_and_one_without_its_first_is_rejected():
    reading = approved(TRADES, "join")
    assert load(TRADES, reading).data_rows == [
        ["13/03/2025", "Alder", "10.50", "1.00"],
        ["14/03/2025", "Birch", "20.25", "2.00"],
    ]
    assert load(TRADES + ",,5.00,1.00\n15/03/2025,Elm,,\n,,7.25,1.00\n", reading).holds == ["stray-line"]


def test_a_row_that_lacks_only_trailing_fields_loads_unless_its_cells_may_have_moved():
    noted = "Ref,Sum,Note\nA1,5.00,paid\nA2,6.50\nA3,9.00,late\n"
    assert load(noted, approved(noted)).holds == []
    counts = "Ref,In,Out\nA1,5,8\nA2,6\nA3,9,1\n"
    assert load(counts, approved(counts)).faulty == [3]


def test_text_is_decoded_by_the_approved_code_page_unless_it_is_unicode():
    text = CLEAN.replace("Alder", "Łukasz")
    reading = approved(CLEAN).but(code_page="cp1250")
    assert {load(text.encode(name), reading).data_rows[0][1] for name in ("cp1250", "utf-8", "utf-16")} == {"Łukasz"}
    assert load(text.encode("cp1250"), approved(CLEAN)).layout.unknown_text_columns == ("Supplier",)


@pytest.mark.parametrize("place", ["top", "bottom", "groups", "nowhere"])
def test_a_long_table_hides_no_total(place):
    amounts = [100 + n * 7919 % 9973 for n in range(32_000)]
    size = 4_000 if place == "groups" else len(amounts)
    lines = []
    for start in range(0, len(amounts), size):
        group = amounts[start : start + size]
        rows, total = [f"Alder,{amount}" for amount in group], [f"Zork,{sum(group)}"] * (place != "nowhere")
        lines += [*total, *rows] if place == "top" else [*rows, *total]
    staged = load("\n".join(["Firm,Sum", *lines, ""]), approved("Firm,Sum\nAlder,1\n"))
    assert len(staged.data_rows) - len(staged.asked) == len(amounts)


def test_notes_that_stand_apart_may_change_wholly():
    assert load(CLEAN + "\nQuite another remark\n", approved(CLEAN + "\nSource: the ledger\n")).holds == []


def test_a_count_in_any_language_must_go_on_agreeing():
    reading = approved(CLEAN + "Anzahl Datensätze: 3\n")
    assert load(CLEAN + BODY + "Anzahl Datensätze: 6\n", reading).holds == []
    assert load(CLEAN + "Anzahl Datensätze: 6\n", reading).holds == ["total-disagrees"]


def test_a_total_is_found_above_an_average_and_both_are_asked_about():
    text = AREAS.format("")
    assert load(text + "Ukupno,1000,8.0\nProsjek,250,2.0\nMedijan,230,2.0\n", approved(text)).asked == [6, 7, 8]


def test_data_rows_under_a_table_that_is_left_out_are_not_lost_with_it():
    text = CLEAN + BODY + "\nSummary,Count,Share,,Sum\nHull,2,,,\n"
    assert load(text + "\n" + BODY, approved(text)).holds == ["records-below-table"]


@pytest.mark.parametrize(
    "text",
    [
        AREAS.format("") + "Centre,x,x\n",
        "Ref,Value\nR1,1.50\nR2,\nR3,2.25\nR4,3.75\n",
        "Ref,Value\nR1,123\nR2,45\nR3,10200\nR4,7\nR5,9999\n",
    ],
)
def test_withheld_values_and_chance_sums_raise_no_question(text):
    assert load(text, approved(text)).asked == []


def test_a_total_may_leave_out_the_row_beside_it():
    assert 2 in load(AREAS.format("Union,1000,2.0\nInner union,460,2.0\n"), approved(AREAS.format(""))).asked


def test_a_name_whose_rows_add_up_to_all_the_others_is_asked_about_once():
    text = "Area,Sex,Count\nLand,m,{0}\nLand,f,550\nAlba,m,200\nAlba,f,240\nCluj,m,{1}\nCluj,f,310\n"
    assert read(text.format(556, 356)).asked == [2, 3]
    staged = load(text.format(561, 361), approved(text.format(556, 356), "skip"))
    assert (staged.skips, staged.holds) == ({2: "total", 3: "total"}, [])


def test_a_payee_with_the_name_of_the_approved_total_is_a_data_row():
    staged = load(
        HEADER + "01/03/2025,Total,North,A0,1.25\n" + BODY + ",Total,,,62.00\n", approved(CLEAN + ",Total,,,60.75\n")
    )
    assert (staged.skips, staged.holds) == ({6: "total"}, [])


def test_a_last_data_row_with_only_a_name_is_asked_about_once():
    reading = approved(AREAS.format("") + "Centre,,\n", "load")
    assert load(AREAS.format("") + "Islands,,\n", reading).holds == []


def test_a_line_number_that_adds_up_by_chance_does_not_spoil_the_total():
    text = "Ref,Line,Sum\nA1,1,10.50\nA1,2,20.25\nA1,3,12.00\nA2,1,400.00\nA2,2,31.00\nA2,3,35.00\n"
    staged = load(text + "Total,,508.75\n", approved(text))
    assert (staged.skips, staged.holds) == ({8: "total"}, [])


def test_a_note_that_a_comma_has_cut_is_as_full_as_a_sparse_data_row_and_still_a_note():
    text = "Area,Day,Cases\n" + "".join(f"North,2026-01-{day:02},\n" for day in range(1, 9)) + "North,2026-01-09,4\n"
    notes = "\nThe figures are provisional\n"
    staged = load(text + notes + "Some are estimates, and will be revised", approved(text + notes))
    assert (len(staged.data_rows), staged.holds) == (9, [])
