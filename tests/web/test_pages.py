import io
import json
from datetime import date

import openpyxl

from tests.support import sales
from tests.web.support import hidden, words

SPEC = "/specs/1"


def month(number, factor=1):
    return sales(*((f"{number}-{n}", (20 + n) * factor) for n in range(30)))


def test_both_readings_are_shown_and_the_answer_is_what_loads(desk, omar):
    page = words(omar.upload("jan.csv", sales('a,Alder,"1,250",03/04/2026')))
    assert "03/04/2026 → 3 April 2026 Day first 03/04/2026 → 4 March 2026 Month first" in page
    assert "1,250 → 1250.00 Decimal point 1,250 → 1.25 Decimal comma" in page
    assert "Choose one" in words(omar.send_form(SPEC, f"{SPEC}/columns/accept", column=3))
    assert omar.send_form(SPEC, f"{SPEC}/columns/accept", column=3, read_as="decimal-comma").url.fragment == "column-4"
    page = words(omar.send_form(SPEC, f"{SPEC}/columns/accept", column=4, read_as="month-first"))
    assert "would load 1 rejected 0" in page
    assert "Loaded 1 row into sales" in words(omar.send_form(SPEC, f"{SPEC}/approve"))
    assert [(float(row["amount"]), row["sold_on"]) for row in desk.rows()] == [(1.25, "2026-03-04")]


def test_columns_are_retargeted_and_rules_edited(desk, omar):
    omar.upload("jan.csv", sales("a,ALD,150,x", "b,BIR,250,y", "c,BIR,1,z", header="Ref,Zzz,Amount,Notes"))
    assert "Give a reason" in words(omar.send_form(SPEC, f"{SPEC}/columns/move", column=2, to="field:customer"))
    omar.send_form(SPEC, f"{SPEC}/columns/move", column=2, to="field:customer", reason="Their code for it.")
    omar.send_form(SPEC, f"{SPEC}/columns/move", column=4, to="drop", reason="Private.")
    old = [json.dumps("ALD"), json.dumps("BIR")]
    page = omar.send_form(SPEC, f"{SPEC}/rules/map", field="customer", old=old, new=["Alder", "", ""], empty=1)
    assert "ALD Alder BIR empty" in words(page)
    assert omar.send_form(SPEC, f"{SPEC}/rules", kind="scale", field="amount", factor="much").status_code == 400
    assert omar.send_form(SPEC, f"{SPEC}/rules", kind="filter", sql="nonsense(").status_code == 400
    omar.send_form(SPEC, f"{SPEC}/rules", kind="constant", field="sold_on", value="2026-01-31")
    omar.send_form(SPEC, f"{SPEC}/rules", kind="scale", field="amount", factor="0.01")
    omar.send_form(SPEC, f"{SPEC}/rules", kind="filter", sql="\"Ref\" <> 'c'")
    assert "Will be empty: sold_on" in words(omar.send_form(SPEC, f"{SPEC}/rules/remove", position=2))
    assert "You have approved it" in words(omar.send_form(SPEC, f"{SPEC}/approve"))  # he wrote the rules
    desk.ok("user", "add", "lee", "--email", "lee@example.com")
    desk.ok("approve", 1, actor="lee")
    assert "Load now" in words(omar.get("/"))
    omar.send_form("/", "/feeds/shop/run")
    rows = sorted((row["ref"], row["customer"], float(row["amount"]), "ext_notes" in row) for row in desk.rows())
    assert rows == [("a", "Alder", 1.5, False), ("b", None, 2.5, False)]


def test_a_held_file_is_plotted_reported_released_retracted_and_restored(desk, omar):
    desk.onboard("2026-01.csv", month(1))
    page = omar.upload("2026-02.csv", month(2, 1000) + "z,Alder,lots,2026-02-01\n")
    assert 'aria-label="Medians. Values of amount.' in page.text
    assert "32 Amount is not a number lots z Alder" in words(page)
    book = openpyxl.load_workbook(io.BytesIO(omar.get("/deliveries/2/report").content))
    assert any("lots" in row for sheet in book for row in sheet.values)
    assert "Empty cells" in words(omar.get("/feeds/shop"))
    assert "have changed" in words(omar.send_form("/", "/deliveries/2/release", reason="True.", report="old"))
    omar.send_form("/", "/deliveries/2/release", reason="True.", report=hidden(page, "report"))
    assert len(desk.rows()) == 60
    omar.send_form("/", "/deliveries/2/retract", reason="It was not.")
    assert len(desk.rows()) == 30
    omar.send_form("/", "/deliveries/2/restore", reason="It was.")
    assert len(desk.rows()) == 60
    log = words(omar.get("/audit?actor=Omar&action=delivery.retracted"))
    assert "The record verifies" in log
    assert "omar password shop Delivery 2 Delivery retracted: It was not." in log
    assert "Received" not in log


def test_a_rejected_remedy_can_be_proposed_again_by_whoever_then_reviews_it(desk, omar):
    desk.onboard("2026-01.csv", month(1))
    assert "Review spec 2" in words(omar.upload("2026-02.csv", month(2).replace("Amount", "Amount Due")))
    omar.send_form("/specs/2", "/specs/2/reject", reason="Ask them first.")
    page = words(omar.send_form("/deliveries/2", "/deliveries/2/remediate"))
    assert "− Amount → amount + Amount Due → amount" in page
    assert desk.review(3)["proposer"] == "schemagate"
    assert "Dismissed" in words(omar.send_form("/", "/deliveries/2/dismiss", reason="They will resend."))


def test_an_undated_file_is_released_only_with_its_date(desk, omar):
    omar.upload("2026-01.csv", month(1))
    omar.send_form(SPEC, f"{SPEC}/approve")
    omar.upload("2026-02.csv", month(2))
    report = hidden(omar.upload("final.csv", month(3)), "report")
    assert "Give the date" in words(omar.send_form("/", "/deliveries/3/release", reason="Fine.", report=report))
    assert len(desk.rows()) == 60
    page = omar.send_form("/", "/deliveries/3/release", reason="Fine.", report=report, as_of="2026-03")
    assert "for 2026-03" in words(page)
    assert len(desk.rows()) == 90


def test_a_delivery_shows_each_plot_and_each_skipped_row_once(desk, omar):
    def sent(number, *customers):
        rows = (f"{number}-{n},{customers[n % 4]},10,2026-01-15" for n in range(60))
        return omar.upload(f"2026-0{number}.csv", sales(*rows, "Total,,600,"))

    sent(1, "Alder", "Birch", "Cedar", "Elm")
    omar.send_form(SPEC, f"{SPEC}/approve")
    sent(2, "Alder", "Birch", "Cedar", "Elm")
    page = words(sent(3, "Alder", "Birch", "Cedar", "Fir"))
    assert "has a new value" in page and "distributed differently" in page
    assert page.count("Grey is the delivery before") == page.count("Skipped (total)") == 1
    assert "Skipped (total): row 62." in page


def test_a_feed_shows_its_schemas_owner_and_its_next_deadline(desk, omar):
    year = date.today().year + 1
    desk.edit_schema("name: sales", "name: sales\nowner: payables")
    desk.configure(guarantees={"due": "0 9 1 1 *", "grace": "2d", "since": f"{year}-01-01"})
    assert f"Owner payables Next file by {year}-01-03 09:00 UTC" in words(omar.get("/feeds/shop"))


def test_a_missing_file_waits_in_the_inbox_until_it_is_excused(desk, omar):
    desk.configure(guarantees={"every": "year", "since": f"{date.today().year - 2}-01-01"})
    before = omar.get("/").text.count(">Late<")
    assert "Excuse a missing file" in words(omar.get("/feeds/shop"))
    omar.send_form("/", "/feeds/shop/excuse", period=date.today().year - 2, reason="They were closed.")
    assert omar.get("/").text.count(">Late<") < before


def test_nothing_of_a_purged_file_shows(desk, omar):
    assert "Salary" in omar.upload("pay.csv", sales("a,Salary,1,2026-01-15")).text
    omar.send_form(SPEC, f"{SPEC}/approve")
    omar.send_form("/", "/deliveries/1/retract", reason="Private.")
    for actor in ("omar", "lee"):
        desk.ok("purge", 1, "--reason", "Private.", actor=actor)
    pages = [omar.get(path) for path in (SPEC, f"{SPEC}/columns/2", f"{SPEC}/fields/1", "/deliveries/1", "/feeds/shop")]
    assert [(page.status_code, "Salary" in page.text) for page in pages] == [(200, False)] * 5


def test_the_audit_page_says_when_the_record_does_not_verify(desk, omar):
    assert "Why it cannot be read" in words(omar.upload("empty.csv", ""))
    next(desk.root.glob(".schemagate/archive/files/*/*")).write_text("changed")
    assert "The record does not verify" in words(omar.send_form("/audit", "/audit/verify"))


def test_a_question_shows_its_rows_and_each_choice_and_is_answered_on_the_page(desk, omar):
    rows = [(f"A{n}", amount) for n, amount in enumerate((120.5, 340, 95.25, 445))]
    page = omar.upload("jan.csv", sales("A9,<b>Zork</b>,1000.75,2026-01-15", *rows))
    assert "<b>Zork" not in page.text
    assert "It publishes 4 data rows, whose 'Amount' adds up to 1,000.75." in words(page)
    page = omar.send_form(SPEC, f"{SPEC}/answer", question=hidden(page, "question"), choice="skip")
    assert "would load 4 rejected 0 skipped 1" in words(page)
    assert "Answered a question" in words(omar.get("/audit"))
