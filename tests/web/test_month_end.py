import csv
import io
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

from schemagate_dagster.domain.dating import Period
from tests.pipeline.people.support import PASSWORD, add_user
from tests.support import sales
from tests.web.support import signed_in, words
from tests.web.test_in_a_browser import Tab, serving

EXCUSE = "/feeds/shop/excuse"
THIS_MONTH = Period.around(datetime.now(UTC).date(), "month")


def downloaded(person, query):
    rows = csv.DictReader(io.StringIO(person.get(f"/month-end.csv?{query}").content.decode("utf-8-sig")))
    return list(rows)


def test_a_folder_of_files_without_a_timetable_has_a_month_end(desk, app, omar):
    desk.onboard("s_2025-01.csv", sales(("A", "0.10"), ("B", "0.20")))
    desk.send("s_2025-03.csv", sales(("C", "0.30"), ("D", "0.15")))
    desk.configure(owner="=cmd()")
    page = omar.get("/month-end")
    assert "Month end 2025-03" in words(page)
    assert "2 rows loaded Missing 2 rows loaded Loaded s_2025-03.csv rows 2 amount 0.45" in words(page)
    assert 'href="/deliveries/1"' in page.text
    grid = downloaded(omar, "period=2025-03&grid=yes")
    assert [(row["period"], row["status"], row["rows"], row["total_amount"]) for row in grid] == [
        ("2025-01", "loaded", "2", "0.30"),
        ("2025-02", "missing", "", ""),
        ("2025-03", "loaded", "2", "0.45"),
    ]
    assert grid[0]["owner"] == "'=cmd()"
    assert "Loaded No file is loaded for 2025-02." in words(omar.get("/month-end?period=2025-Q1"))
    statuses = [downloaded(omar, f"period={period}")[0]["status"] for period in ("2024-12", THIS_MONTH)]
    assert statuses == ["not-due", "expected"]
    assert "“July” is not a date" in words(omar.get("/month-end?period=July"))

    inbox = words(omar.get("/"))
    assert f"{THIS_MONTH.previous()} missing" in inbox and "Healthy" not in inbox
    omar.send_form("/", EXCUSE, period="2025-04", through=str(THIS_MONTH), reason="Closed.")
    assert "2025-02 missing" in words(omar.get("/"))
    omar.send_form("/", EXCUSE, period="2025-02", reason="Closed.")
    assert "Healthy" in words(omar.get("/"))

    (desk.root / "schemas/other.yaml").write_text("{name: other, fields: [{name: a}]}")
    stranger = signed_in(desk, app, "lee", "viewer:other")
    assert downloaded(stranger, "period=2025-01") == []
    assert stranger.get("/month-end?feed=shop").status_code == 404


def test_an_operator_closes_a_month_on_a_phone(browser, desk):
    desk.onboard("s_2025-01.csv", sales(("A", 10), ("B", 20)))
    desk.send("s_2025-03.csv", sales(("C", 10), ("D", "TBD")))
    desk.configure(owner="payables", guarantees={"every": "month"})
    add_user(desk, "lee", "operator", password=PASSWORD)
    with serving(desk) as url:
        lee = Tab(browser, url, viewport={"width": 390, "height": 664}).sign_in("lee")
        lee.press("Month end", "link")
        lee.page.get_by_label("Period", exact=True).fill("2025-02")
        lee.press("Show")
        lee.sees("Missing The file for 2025-02 is missing")
        lee.press("Excuse…", "link")
        lee.page.get_by_label("Reason, for the record").fill("They were closed.")
        lee.press("Excuse")
        assert lee.page.evaluate("document.documentElement.scrollWidth") == 390
        lee.page.goto("/month-end?period=2025-03")
        assert lee.page.evaluate("document.documentElement.scrollWidth") == 390
        lee.is_accessible()
        with lee.page.expect_download() as download:
            lee.page.get_by_role("link", name="Download 3 periods").click()
        assert "excused,,,,,Excused by lee: They were closed." in download.value.path().read_text()
        lee.page.locator("td.period a.held").click()
        lee.page.wait_for_url("**/deliveries/2")
        lee.page.goto("/feeds/shop")
        lee.page.get_by_text("Withdraw…").click()
        lee.page.get_by_label("Why a file is owed after all").fill("They were open.")
        lee.press("Withdraw")
        lee.sees("Withdrew the excuse for 2025-02.")
        lee.page.goto("/month-end?period=2025-02")
        lee.sees("1 missing")


def test_numbered_periods_have_a_grid_and_excuses_of_their_own(desk, omar):
    desk.configure(load="period")
    desk.onboard("s 2020-21 P11.csv", sales(("A", 10)))
    desk.send("s 2021-22 P1.csv", sales(("B", 11)))
    assert "2020-21 P11 2020-21 P12 2021-22 P1" in words(omar.get("/month-end"))
    assert "2020-21 P12 missing" in words(omar.get("/"))
    assert "Delivery 1 is loaded" in words(omar.send_form("/", EXCUSE, period="2020-21 P11", reason="Closed."))
    omar.send_form("/", EXCUSE, period="2020-21 P12", reason="Closed.")
    assert [row["status"] for row in downloaded(omar, "grid=yes")] == ["loaded", "excused", "loaded"]
    assert downloaded(omar, "period=2020-08")[0]["status"] == "not-due"


def test_an_excuse_that_makes_no_sense_is_refused(desk, omar):
    desk.configure(guarantees={"every": "month", "since": "2025-01-01"})
    for fault, period, through in (
        ("Check the year", "2099-01", ""),
        ("Check its last day", "2025-03", "2025-01"),
        ("a part of one", "2025-01-20", "2025-02-10"),
        ("owes no file before", "2024-06", ""),
    ):
        assert fault in words(omar.send_form("/", EXCUSE, period=period, through=through, reason="Closed."))
    assert "No period is excused" in words(omar.get("/feeds/shop"))


def test_a_broken_entry_hides_no_other_and_the_inbox_warns(desk, omar):
    desk.onboard("s_2025-01.csv", sales(("A", 10)))
    desk.send("s_2025-02.csv", sales(("B", 11)))
    story = words(omar.get("/audit?feed=shop&delivery=2"))
    assert "Received s_2025-02.csv" in story and "Approved digest" in story and "s_2025-01.csv" not in story
    assert omar.send_form("/audit", "/audit/verify", feed="shop", delivery=2).url.query == b"feed=shop&delivery=2"
    assert "does not verify" not in words(omar.get("/"))
    with closing(sqlite3.connect(desk.root / ".schemagate/governance.db")) as store, store:
        store.execute("DROP TRIGGER audit_log_no_update")
        store.execute("UPDATE audit_log SET entry = replace(entry, 's_2025-01', 'x')")
    inbox = words(omar.get("/"))
    assert "The record does not verify" in inbox and "schemagate audit" not in inbox
    log = words(omar.get("/audit"))
    assert "This entry is broken" in log and "Received s_2025-02.csv" in log
    assert "Broken The audit log is broken" in words(omar.get("/month-end"))


def test_a_feed_shows_its_contract_timetable_and_alerts_even_if_its_yaml_breaks(desk, omar):
    desk.edit_schema("aliases: [client]", "references: clients.name")
    (desk.root / "schemagate.yaml").write_text("alerts: {routes: [{name: ops, url_env: NONE, topics: [hold, late]}]}")
    desk.configure(guarantees={"every": "month", "grace": "1d 6h"})
    page = words(omar.get("/feeds/shop"))
    assert "customer text Must be in clients.name." in page
    assert "Each month, due 1 month later Grace 1 day 6 hours Alerts ops hold, late" in page
    desk.configure(guarantees={"grace": "long"})
    assert "is not a length of time" in words(omar.get("/feeds/shop"))
