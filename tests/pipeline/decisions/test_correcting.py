import io
import json
import zipfile
from datetime import datetime

import openpyxl
import pytest

from schemagate_dagster import Project, Refused
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.events import CorrectionApproved
from tests.pipeline.support import NO_STATISTICS
from tests.support import kinds, sales

WHY = ("--reason", "the sender phoned")
FIRST = [("A1", 10.0), ("A2", 20.0)]


@pytest.fixture
def shop(desk):
    desk.configure(drift=NO_STATISTICS)
    desk.onboard("jan.csv", sales(*FIRST))
    return desk


def mend(desk, number, *words, actor="omar"):
    return desk.ok("correct", number, *words, *WHY, "--json", actor=actor).json["correction"]


def approve(desk, number):
    return desk.ok("correct", number, "--approve", "--json", actor="lee").json


def corrected(desk):
    return sorted(row["ref"] for row in desk.rows() if row["_corrected"] is not False)


def archived(desk):
    return b"".join(path.read_bytes() for path in (desk.root / ".schemagate/archive").rglob("*") if path.is_file())


def test_a_held_row_loads_once_a_second_person_approves_exactly_its_edits(shop):
    shop.send("feb.csv", sales(("B1", "3O7"), ("B2", 40)))
    first = mend(shop, 2, "--row", 2, "Amount=lots")
    assert first["rows"][0]["outcome"].startswith("rejected: Amount")
    second = mend(shop, 2, "--row", 2, "amount=307.25")
    assert second["rows"][0]["differences"] == [{"column": "Amount", "before": "3O7", "after": "307.25"}]
    shop.do("run")
    assert shop.amounts() == FIRST
    assert "someone else" in shop.do("correct", 2, "--approve", actor=" OMAR").err
    assert "has changed" in shop.do("correct", 2, "--approve", "--digest", first["digest"], actor="lee").err
    assert "3O7" in shop.ok("correct", 2, "--approve", actor="lee").out
    assert (shop.amounts(), corrected(shop)) == ([*FIRST, ("B1", 307.25), ("B2", 40)], ["B1"])
    log = shop.ok("audit", "show", "--json").out
    assert "3O7" not in log and "307.25" not in log
    [traced] = shop.ok("trace", "sales", "ref=B1", "--json").json["rows"]
    assert [(c["raw"], c["corrected"]) for c in traced["cells"] if c["column"] == "amount"] == [("3O7", "307.25")]
    assert (traced["corrections"][0]["authors"], traced["corrections"][0]["approver"]) == (["omar"], "lee")
    shop.ok("rebuild")
    shop.ok("audit", "verify", "--tables")
    assert corrected(shop) == ["B1"]
    assert shop.ok("correct", 2, "--withdraw", "--json", actor="omar").json["status"] == "held"
    assert shop.amounts() == FIRST
    shop.ok("audit", "verify", "--tables")


def test_the_authors_own_approval_in_the_log_counts_for_nothing(shop):
    shop.send("feb.csv", sales(("B1", "3O"), ("B2", 40)))
    digest = mend(shop, 2, "--row", 2, "Amount=30")["digest"]
    with shop.open() as project, project.journal("shop") as journal:
        journal.record(Actor("Omar"), CorrectionApproved(delivery=2, correction=digest))
    shop.do("run")
    assert shop.amounts() == FIRST


def test_a_loaded_delivery_is_mended_in_steps_and_each_can_be_withdrawn(shop):
    shop.send("feb.csv", sales(("B1", "3O"), ("B2", 40), ("B3", "5O")))
    shop.ok("release", 2, *WHY)
    mend(shop, 2, "--row", 2, "Amount=30")
    approve(shop, 2)
    assert shop.amounts() == [*FIRST, ("B1", 30), ("B2", 40)]
    mend(shop, 2, "--row", 3, "Amount=mark3d")
    assert "Row 3 would be rejected" in shop.do("correct", 2, "--approve", actor="lee").err
    mend(shop, 2, "--row", 3, "--skip")
    approve(shop, 2)
    assert shop.amounts() == [*FIRST, ("B1", 30)]
    for rows in ([("B1", 30), ("B2", 40)], [("B2", 40)]):
        shop.ok("correct", 2, "--withdraw", actor="omar")
        assert shop.amounts() == [*FIRST, *rows]
    assert corrected(shop) == []
    shop.ok("retract", 2, *WHY)
    assert b"mark3d" in archived(shop)
    for actor in ("omar", "lee"):
        shop.ok("purge", 2, *WHY, actor=actor)
    assert b"mark3d" not in archived(shop)
    shop.ok("audit", "verify", "--tables")


def test_a_backfill_keeps_the_correction_and_a_twin_does_not_get_it(shop):
    mend(shop, 1, "--where", "Customer=Alder", "Customer=Birch")
    approve(shop, 1)
    spec = shop.approve(shop.propose("--force")["spec"])
    shop.ok("backfill", spec, "--apply", actor="lee")
    assert {(row["customer"], row["_spec_id"], row["_corrected"]) for row in shop.rows()} == {("Birch", spec, True)}
    shop.send("jan again.csv", sales(*FIRST), "--as-of", "2026-03", "--replaces", 1)
    assert {(row["customer"], row["_corrected"]) for row in shop.rows()} == {("Alder", False)}


def test_a_field_too_many_is_joined_or_removed(shop):
    lines = ["B1,Alder, Inc,30,2026-01-15", "B2,Alder,,40,2026-01-15", "B3,Alder,50,2026-01-15,x", ("B4", 60)]
    assert "extra-field" in kinds(shop.send("feb.csv", sales(*lines)))
    mend(shop, 2, "--row", 2, "--join", "Customer")
    mend(shop, 2, "--row", 3, "--remove", "Amount")
    assert mend(shop, 2, "--row", 4, "--keep")["rows"][2]["differences"][1]["before"] == "x"
    assert approve(shop, 2)["status"] == "loaded"
    assert shop.amounts()[2:] == [("B1", 30), ("B2", 40), ("B3", 50), ("B4", 60)]
    assert [row["customer"] for row in shop.rows() if row["ref"] == "B1"] == ["Alder, Inc"]


def zipped(text):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("inner/feb.csv", text)
    return packed.getvalue()


@pytest.mark.parametrize(("name", "pack"), [("feb.csv", str), ("feb.zip", zipped)])
def test_a_total_is_checked_against_the_corrected_rows(shop, name, pack):
    text = sales(("B1", 310), ("B2", 42), ("B3", 57), "Total,,130,")
    assert "total-disagrees" in kinds(shop.send(name, pack(text)))
    assert "total-disagrees" in kinds(mend(shop, 2, "--row", 2, "Amount=3"))
    mend(shop, 2, "--row", 2, "Amount=31")
    assert approve(shop, 2)["status"] == "loaded"
    mend(shop, 2, "--row", 3, "--skip")
    assert "as the total" in shop.do("correct", 2, "--approve", actor="lee").err


@pytest.mark.parametrize(("choice", "rows"), [("--skip", 7), ("--keep", 8)])
def test_a_row_in_question_is_settled_for_one_delivery(shop, choice, rows):
    amounts = [(f"B{at}", amount) for at, amount in enumerate([31, 42, 57, 18, 23])]
    assert "question" in kinds(shop.send("feb.csv", sales(*amounts, "Zzz,,171,")))
    shop.do("run")
    mend(shop, 2, "--row", 7, choice)
    assert approve(shop, 2)["status"] == "loaded"
    assert len(shop.rows()) == rows
    assert shop.ok("review", "--json").json["specs"] == []


def workbook(*rows):
    book, packed = openpyxl.Workbook(), io.BytesIO()
    for row in (["Ref", "Customer", "Amount", "Sold On"], *rows):
        book.active.append(row)
    book.save(packed)
    return packed.getvalue()


def test_typed_formats_are_corrected_too(shop):
    day = datetime(2026, 1, 15)
    shop.send("feb.xlsx", workbook(["B1", "Alder", day, day], ["B2", "Alder", 4.5, day]))
    record = {"Ref": "C1", "Customer": "Alder", "Amount": True, "Sold On": "2026-01-15"}
    shop.send("mar.json", json.dumps([record, record | {"Ref": "C2", "Amount": 7}]))
    for number, row in ((2, 2), (3, 1)):
        mend(shop, number, "--row", row, "Amount=$1,200.50")
        assert approve(shop, number)["status"] == "loaded"
    assert shop.amounts()[2:] == [("B1", 1200.5), ("B2", 4.5), ("C1", 1200.5), ("C2", 7)]


def test_a_mended_report_gives_its_numbers_the_columns_decimal_mark(desk):
    def german(*rows):
        return "Ref;Customer;Amount;Sold On\n" + "".join(f"{ref};Alder;{n};2026-01-15\n" for ref, n in rows)

    desk.configure(drift=NO_STATISTICS)
    desk.onboard("jan.csv", german(("A1", "10,5"), ("A2", "1.020,25")))
    desk.send("feb.csv", german(("B1", "l,125"), ("B2", "4,5"), ("B3", "=x")))
    desk.ok("report", 2, "--out", out := desk.folder / "report.xlsx")
    assert "differs" in desk.do("correct", 2, "--from", out, *WHY).err
    book = openpyxl.load_workbook(out)
    book["Rejected rows"]["F2"] = 1.125
    book.save(out)
    assert "not the report on delivery 1" in desk.do("correct", 1, "--from", out, *WHY).err
    [row] = mend(desk, 2, "--from", out)["rows"]
    assert (row["row"], row["differences"][0]["after"]) == (2, "1,125")


def test_bad_requests_say_what_is_wrong_and_record_nothing(shop):
    before = shop.actions()
    for words, said in [
        (("--row", 9, "Amount=1"), "has no row 9"),
        (("--row", 2, "Amont=1"), "Amount"),
        (("--row", 2, "--sheet", "x", "--skip"), "has no sheets"),
        (("--row", 2, "Amount=10.0"), "changes nothing"),
        (("--row", 2, "--join", "Ref"), "no field too many"),
        (("--row", 2, "--skip", "Amount=1"), "one of --skip"),
        (("--where", "Ref=Z", "Amount=1"), "No row of"),
        (("--from", shop.file("x.xlsx", "no workbook")), "not a report workbook"),
        (("--approve",), "no pending correction"),
        (("--withdraw",), "no correction"),
    ]:
        reply = shop.do("correct", 1, *words, *WHY)
        assert reply.code and said in reply.err, reply.err
    assert shop.actions() == before


def test_the_python_api_approves_what_it_was_shown(shop):
    omar, lee = Project(shop.root, actor="omar"), Project(shop.root, actor="lee")
    seen = omar.correct(1, row=2, cells={"Amount": "11"}, reason="phoned")
    omar.correct(1, row=3, action="skip", reason="phoned")
    with pytest.raises(Refused, match="has changed"):
        lee.approve_correction(seen)
    assert lee.approve_correction(lee.correction(1)).good_rows == 1
    assert shop.amounts() == [("A1", 11)]
    assert omar.withdraw_correction(1).good_rows == 2


def test_a_masked_cell_is_never_shown_and_its_shape_is_no_edit(shop):
    shop.edit_schema("aliases: [client]", "aliases: [client], sensitive: true")
    shop.send("feb.csv", sales("B1,Marked,3O,2026-01-15", "B2,Marked, Inc,40,2026-01-15", ("B3", 50)))
    shop.ok("report", 2, "--out", out := shop.folder / "report.xlsx")
    book = openpyxl.load_workbook(out)
    book["Rejected rows"]["F2"] = 30
    book.save(out)
    mend(shop, 2, "--from", out)
    assert "Marked" not in str(mend(shop, 2, "--row", 3, "--join", "Customer"))
    assert "Marked" not in shop.ok("correct", 2, "--approve", actor="lee").out
    assert [row["customer"] for row in shop.rows() if row["_corrected"]] == ["Marked", "Marked, Inc"]


def test_a_shape_that_is_moved_or_partly_edited_is_refused(shop):
    shop.edit_schema("aliases: [client]", "aliases: [client], sensitive: true")
    shop.send("feb.csv", sales("B1,Marked, Inc,40,2026-01-15", ("B2", "5O"), ("B3", 50)))
    shop.ok("report", 2, "--out", out := shop.folder / "report.xlsx")
    book = openpyxl.load_workbook(out)
    for cell, text in {"E2": "xxx, xxx", "F2": 40, "G2": "2026-01-15", "H2": None}.items():
        book["Rejected rows"][cell] = text
    book.save(out)
    for edit in (("--from", out), ("--row", 3, "Customer=xxx Ltd")):
        refused = shop.do("correct", 2, *edit, "--reason", "asked", actor="omar")
        assert refused.code == 2
        assert "The new 'Customer' in row" in refused.err
    mend(shop, 2, "--row", 3, "Customer=Clinic #3")


def test_a_correction_shows_no_cell_of_a_note_and_none_that_has_slipped(shop):
    shop.edit_schema("aliases: [client]", "aliases: [client], sensitive: true")
    shop.send("feb.csv", sales("B1,Smith,Marked,40,2026-01-15", ("B2", 7), ("B3", 50), "Marked has moved away"))
    for row, action in ((5, "--skip"), (5, "--keep"), (2, "--keep")):
        assert "Marked" not in shop.ok("correct", 2, "--row", row, action, "--reason", "x", "--json", actor="omar").out


def test_a_cross_tab_is_corrected_by_the_senders_own_columns(desk):
    desk.configure(drift=NO_STATISTICS, reading={"unpivot": {"keep": ["Ref"], "name": "Sold On", "value": "Amount"}})
    desk.edit_schema("key: [ref]", "key: [ref, sold_on]")
    desk.onboard("jan.csv", "Ref,2026-01-15,2026-01-16,2026-01-17\nA1,1,2,4\nA2,7,8,9\n")
    mend(desk, 1, "--row", 3, "2026-01-16=80")
    approve(desk, 1)
    assert [amount for ref, amount in desk.amounts()] == [1, 2, 4, 7, 9, 80]
