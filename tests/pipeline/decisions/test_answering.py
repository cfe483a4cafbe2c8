"""A doubt is asked about once, and the answer is kept."""

import pytest

from schemagate_dagster import Project
from tests.reading.support import workbook
from tests.support import HEADER, kinds, sales

AMOUNTS = (120.5, 340, 95.25, 445)


def month(tag, *more):
    return sales(*more, *((f"{tag}{n}", amount) for n, amount in enumerate(AMOUNTS)))


def sheet(text):
    return [line.split(",") for line in text.splitlines()]


def test_a_total_under_an_unknown_word_is_asked_about_once(desk):
    desk.ingest("jan.csv", month("A", "A9,Cały kraj,1020,2026-01-15"))
    [question] = desk.propose()["questions"]
    assert (question["kind"], question["choices"], question["answer"]) == ("row", ["skip", "load"], None)
    assert question["outcomes"]["skip"]["publishes"] == "4 data rows, whose 'Amount' adds up to 1,000.75"
    assert "needs an answer" in desk.do("approve", 1, actor="omar").err
    for choice, rows in (("load", 5), ("skip", 4)):
        [answered] = desk.ok("answer", question["id"], choice, "--json", actor="omar").json["questions"]
        assert (answered["id"], answered["answer"]) == (question["id"], choice)
        assert desk.ok("preview", 1, "--json").json["counts"]["loaded"] == rows
    assert "A total with the words 'cały kraj' is left out" in desk.ok("review").out
    desk.approve(1)
    assert desk.send("feb.csv", month("B", "B9,Cały kraj,1001,2026-01-15"))["status"] == "loaded"
    assert len(desk.rows()) == 8


def test_a_later_doubt_gets_a_spec_that_differs_only_by_the_question(desk):
    desk.onboard("jan.csv", month("A"))
    assert desk.do("run", desk.file("feb.csv", month("B") + "Figures are provisional\n")).code == 3
    spec = desk.review(2)
    assert spec["changes"] == ["New row rule: A note under the table, such as 'figures are provisional', is left out."]
    desk.ok("answer", spec["questions"][0]["id"], "skip", actor="omar")
    desk.ok("switch", desk.approve(2), actor="lee")
    report = desk.send("mar.csv", month("C") + "Figures are provisional until April, and unaudited\n")
    assert (report["status"], kinds(report), len(desk.rows())) == ("loaded", ["notes-changed"], 12)
    desk.send("apr.csv", month("D").replace("Customer", "Client") + "Figures are provisional\n")
    assert [question["answer"] for question in desk.review(desk.remediate())["questions"]] == ["skip"]


def test_a_release_leaves_the_rows_in_question_out_just_once(desk):
    desk.onboard("jan.csv", month("A"))
    number = desk.send("feb.csv", month("B") + "Figures are provisional\n")["id"]
    desk.ok("release", number, "--reason", "only a note", actor="lee")
    assert len(desk.rows()) == 8
    assert desk.send("mar.csv", month("C") + "Figures are provisional\n")["status"] == "held"


def test_the_hint_to_release_counts_rows_whose_values_are_in_question(desk):
    desk.onboard("jan.csv", month("A"))
    number = desk.send("feb.csv", month("B", "B9,Alder,7,9999-12-31"))["id"]
    assert "to load 5 rows as read, just this once" in desk.ok("status").out
    desk.ok("release", number, "--reason", "open-ended", actor="lee")
    assert len(desk.rows()) == 9


def test_a_code_page_is_asked_for_only_when_a_published_text_depends_on_it(desk):
    desk.onboard("jan.csv", month("A"))
    assert desk.send("feb.csv", month("B", "B9,Alder,1\xa0200,2026-01-15").encode("cp1250"))["status"] == "loaded"
    assert desk.send("mar.csv", month("C").replace("Alder", "José", 1).encode("cp1250"))["status"] == "held"
    [question] = desk.ok("drift", "--feed", "shop", "--remediate", "--json").json["questions"]
    assert question["outcomes"]["cp1250"]["publishes"] == "'José'"
    desk.ok("answer", question["id"], "cp1250", actor="omar")
    desk.ok("switch", desk.approve(2), actor="lee")
    desk.send("apr.csv", month("D").replace("Alder", "Łukasz", 1).encode("cp1250"))
    assert {row["customer"] for row in desk.rows()} == {"Alder", "José", "Łukasz"}


def test_the_sheet_that_fits_the_schema_is_read_whatever_its_size_and_name(desk):
    big = [["Station", "Rain", "Wind"], *([f"s{n}", n, n] for n in range(50))]
    desk.onboard("jan.xlsx", workbook({"Weather": big, "To 31 Jan": sheet(month("A"))}))
    assert desk.send("feb.xlsx", workbook({"Orders": sheet(month("B")), "More": big}))["status"] == "loaded"
    assert len(desk.rows()) == 8


def test_two_tables_that_could_fit_are_a_question_and_the_mapping_follows_the_answer(desk):
    other = [["Ref", "Amount", "Reason"], ["R1", 5, "late"], ["R2", 8, "torn"]]
    desk.ingest("jan.xlsx", workbook({"Sales": sheet(month("A").replace("Sold On", "When")), "Refunds": other}))
    spec = desk.propose()
    [question] = spec["questions"]
    after = desk.ok("answer", question["id"], "table-2", "--json", actor="omar").json
    assert (question["kind"], [p["source"] for p in after["proposals"]]) == ("table", other[0])
    assert "another table" in desk.do("accept", spec["proposals"][0]["id"], actor="omar").err
    desk.approve(1)
    desk.ok("materialize", "--feed", "shop")
    assert desk.amounts() == [("R1", 5), ("R2", 8)]


@pytest.mark.parametrize(("choice", "rows"), [("all", 12), ("only-2", 8)])
def test_a_second_sheet_with_the_same_header_is_asked_about(desk, choice, rows):
    desk.onboard("jan.xlsx", workbook({"Data": sheet(month("A"))}))
    assert desk.send("feb.xlsx", workbook({"Old": sheet(month("B")), "New": sheet(month("C"))}))["status"] == "held"
    [question] = desk.ok("drift", "--feed", "shop", "--remediate", "--json").json["questions"]
    desk.ok("answer", question["id"], choice, actor="omar")
    desk.ok("switch", desk.approve(2), actor="lee")
    desk.ok("run")
    assert len(desk.rows()) == rows


def test_an_answer_that_was_proposed_can_be_overturned(desk):
    desk.ingest("jan.csv", sales(*(f"A{n},Alder,{a},2026-01-15" for n, a in enumerate(AMOUNTS)), "Total,,1000.75,"))
    spec = desk.propose()
    assert (spec["questions"], spec["row_rules"][0]["rows"]) == ([], 1)
    desk.ok("answer", spec["assumed"][0]["id"], "load", actor="omar")
    assert desk.ok("preview", 1, "--json").json["counts"]["loaded"] == 5


def test_the_api_answers_and_wrong_answers_are_refused(desk):
    desk.ingest("jan.csv", month("A", "A9,Zork,1000.75,2026-01-15"))
    [question] = Project(desk.root, actor="dana").propose("shop").questions
    assert "someone else" in desk.do("answer", question.id, "skip").err
    assert "Choose from: skip, load" in desk.do("answer", question.id, "yes", actor="omar").err
    assert desk.do("answer", "nonsense", "skip", actor="omar").code == 4
    spec = Project(desk.root, actor="omar").answer(question.id, "skip")
    assert spec.questions[0].answer == "skip"
    assert HEADER.split(",")[0] in spec.reading[1]


def test_a_purge_erases_the_cells_that_a_question_quotes(desk):
    desk.ingest("jan.csv", month("A").replace("Alder", "Secrét").encode("cp1252"))
    assert "Secrét" in desk.ok("propose", "--feed", "shop").out
    desk.ok("dismiss", 1, "--reason", "not ours", actor="lee")
    for person in ("omar", "lee"):
        desk.ok("purge", 1, "--reason", "not ours", actor=person)
    assert "Secr" not in desk.ok("review", "--spec", 1, "--json").out
    assert not any(b"Secr" in file.read_bytes() for file in (desk.root / ".schemagate").rglob("*") if file.is_file())
