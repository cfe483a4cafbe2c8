"""What the forms for decisions offer, and what they foretell."""

from tests.support import SALES, sales
from tests.web.support import signed_in, words


def test_a_restore_can_replace_the_copy_or_join_it(desk, omar):
    rows = [(f"r{n}", n) for n in range(12)]
    desk.configure(load="append")
    desk.onboard("s_2026-01.csv", sales(*rows))
    desk.ok("retract", 1, "--reason", "Wrong.")
    desk.send("mended_2026-01.csv", sales(*rows, ("z", 5)))
    assert 'name="replaces"' in omar.get("/decide?verb=restore&id=1").text
    assert "could count twice" in words(omar.send_form("/", "/deliveries/1/restore", reason="Right."))
    omar.send_form("/", "/deliveries/1/restore", reason="Right.", replaces=2)
    assert len(desk.rows()) == 13
    omar.send_form("/decide?verb=restore&id=1&replaces=2", "/deliveries/1/restore", reason="Right.", replaces=2)
    assert len(desk.rows()) == 12
    omar.send_form("/", "/deliveries/2/restore", reason="Both.", part="yes")
    assert len(desk.rows()) == 25


def test_one_with_both_roles_approves_and_switches_at_once(desk, omar):
    desk.onboard("s_2026-01.csv", sales(("a", 1)))
    omar.upload("s_2026-02.csv", sales(("b", 2), header="Ref,Client,Amount,Sold On"))
    if ids := [p["id"] for p in desk.review(2)["proposals"] if p["needs_decision"]]:
        desk.ok("accept", *ids, actor="omar")
    assert "Approve and switch" in words(omar.get("/specs/2"))
    omar.send_form("/specs/2", "/specs/2/approve", switch="yes")
    assert desk.amounts() == [("a", 1), ("b", 2)]


def test_a_forecast_gives_no_sum_of_a_feed_that_one_may_not_see(desk, app, omar):
    desk.edit_schema("key: [ref]", "key: [ref]\nkey_scope: table")
    trade = SALES.replace("name: sales", "name: trade\ntable: sales\nkey_scope: table")
    (desk.root / "schemas" / "trade.yaml").write_text(trade)
    desk.ok("feed", "add", "depot", "--schema", "trade")
    desk.ok("ingest", "--feed", "depot", desk.file("d_2026-01.csv", sales(("a", 777))))
    desk.approve(desk.propose(feed="depot")["spec"])
    desk.ok("materialize", "--feed", "depot")
    desk.onboard("s_2026-02.csv", sales(("a", 5)))
    assert "Come 1 777.00" in words(omar.get("/decide?verb=retract&id=2"))
    vic = signed_in(desk, app, "vic", "operator:sales")
    assert "Come 1 Delivery 1 Go 1 5.00" in words(vic.get("/decide?verb=retract&id=2"))
    done = vic.send_form("/decide?verb=retract&id=2", "/deliveries/2/retract", reason="Wrong.")
    assert "sales gained 1 row of delivery 1, and lost" in words(done)


def test_each_file_with_a_question_leads_to_the_spec_that_asks_it(desk, omar):
    desk.onboard("s_2026-01.csv", sales(("a", 1)))
    for month in (2, 3):
        rows = [(f"{month}-{n}", amount) for n, amount in enumerate((120.5, 340, 95.25, 445))]
        omar.upload(f"s_2026-0{month}.csv", sales("A9,Zork,1000.75,2026-01-15", *rows))
    assert "Answer in spec 2" in words(omar.get("/deliveries/3"))
    assert "1 question needs an answer." in words(omar.get("/"))


def test_a_file_of_which_no_row_would_load_leads_to_a_new_spec(desk, omar):
    desk.onboard("s_2026-01.csv", sales(("a", 1)))
    page = omar.upload("s_2026-02.csv", sales(("b", "lots")))
    assert "No row of it would load under spec 1" in words(page)
    assert omar.send_form("/", "/deliveries/2/propose").url.path == "/specs/2"


def test_an_approval_says_how_many_rows_its_files_overwrite(desk, omar):
    omar.upload("s_2026-01.csv", sales(("a", 1), ("b", 2)))
    omar.upload("s_2026-02.csv", sales(("b", 3), ("c", 4)))
    forecast = words(omar.get("/specs/1"))
    assert "It would load 4 rows" in forecast and "with the same key would overwrite 1 row." in forecast
    assert "with the same key overwrote 1 row." in words(omar.send_form("/specs/1", "/specs/1/approve"))
    assert len(desk.rows()) == 3
