import html
import re

from playwright.sync_api import expect

from tests.pipeline.people.support import PASSWORD, add_user
from tests.pipeline.support import NO_STATISTICS
from tests.support import sales
from tests.web.support import signed_in, words
from tests.web.test_in_a_browser import Tab, serving


def held(desk, *rows):
    desk.configure(drift=NO_STATISTICS)
    desk.onboard("jan.csv", sales(("A1", 10)))
    assert desk.send("feb.csv", sales(*rows))["status"] == "held"


def test_two_people_mend_three_rows_from_the_hold_to_the_table(browser, desk):
    held(desk, ("B1", "3O"), ("B2", 40), ("B3", "fifty"), "B4,Alder, Inc,60,2026-01-15", ("B5", 70))
    for name in ("ines", "jon"):
        add_user(desk, name, "reviewer", password=PASSWORD)
    with serving(desk) as url:
        ines = Tab(browser, url).sign_in("ines")
        ines.page.goto("/deliveries/2")
        ines.press("Correct rows", "link")
        ines.page.locator(".mend-bar").get_by_label("Reason").fill("The sender phoned")
        ines.page.get_by_label("Amount, row 2").fill("30")
        ines.page.keyboard.press("ArrowDown")
        ines.page.keyboard.type("5O")
        ines.key("Enter")
        expect(ines.page.get_by_label("Amount, row 4")).to_be_focused()
        ines.is_accessible()
        ines.page.keyboard.type("50")
        ines.page.get_by_label("Also, for row 5").select_option(label="Join the extra fields to Customer")
        ines.press("Save and check")
        ines.sees("someone else must approve it")
        assert desk.amounts() == [("A1", 10)]
        jon = Tab(browser, url).sign_in("jon")
        jon.page.locator("li", has_text="A correction of feb.csv").get_by_role("link", name="Review").click()
        expect(jon.page.get_by_role("row", name="4 Amount fifty 50 loads")).to_be_visible()
        jon.press("Approve these edits")
        jon.sees("5 rows loaded")
    assert desk.amounts()[1:] == [("B1", 30), ("B2", 40), ("B3", 50), ("B4", 60), ("B5", 70)]
    assert sorted(row["ref"] for row in desk.rows() if row["_corrected"]) == ["B1", "B3", "B4"]


def fields(response):
    grid = response.text.partition('name="seen"')[2].partition("</form>")[0]
    found = re.findall(r'name="([\w-]+)" value="([^"]*)"', f'name="seen"{grid}')
    return {name: html.unescape(text) for name, text in found}


def test_the_grid_pages_masks_and_gives_one_fix_to_every_such_cell(desk, app):
    held(desk, *(f"B{at},<b>Marked,{'1O' if at % 3 else at},2026-01-15" for at in range(120)))
    desk.edit_schema("aliases: [client]", "aliases: [client], sensitive: true")
    ines, jon = (signed_in(desk, app, name, "reviewer") for name in ("ines", "jon"))
    path = "/deliveries/2/correction/rejected/2"
    shown = ines.get(path)
    assert "Page 2 of 2" in words(shown) and "Marked" not in shown.text
    form = fields(shown) | {"cell-0-2": "10", "do-0": "all", "reason": "A letter for a zero"}
    assert "Pending correction 80 rows" in words(ines.send_form(path, path, **form))
    assert "changed" in words(jon.send_form(path, path, **form | {"cell-0-2": "11"}))
    assert ines.send_form(path, "/deliveries/2/correction/approve").status_code == 403
    assert jon.send_form(path, "/deliveries/2/correction/approve", digest="0" * 12).status_code == 403
    assert "120 rows loaded" in words(jon.send_form(path, "/deliveries/2/correction/approve"))
    assert {row["customer"] for row in desk.rows()} == {"Alder", "<b>Marked"}


def test_a_row_that_has_loaded_is_mended_and_its_approver_sees_the_sums(desk, app, omar):
    desk.onboard("jan.csv", sales(("A1", 10), ("A2", 20)))
    here = "/deliveries/1/correction"
    assert 'value="A2"' in omar.get(f"{here}?row=3").text
    assert "no such row" in words(omar.get(f"{here}?row=9"))
    omar.send_form("/", f"{here}/row/3", reason="Phoned.", **{"place-0": "3", "cell-0-2": "25"})
    lee = signed_in(desk, app, "lee", "reviewer")
    assert "Come 1 25.00 jan.csv Go 1 20.00" in words(lee.get(here))
    assert "lost 1 row of delivery 1 (amount 20.00)" in words(lee.send_form(here, f"{here}/approve"))
