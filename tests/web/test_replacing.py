"""A delivery's page, and decisions that take rows out of the table."""

from tests.pipeline.people.support import PASSWORD, add_user
from tests.support import sales
from tests.web.support import hidden, words
from tests.web.test_in_a_browser import Tab, serving

ROWS = [(f"r{n}", 10) for n in range(35)]
MENDED = sales(("r1", 11), ("r2", 12), ("r3", 13), ("r4", "lots"))


def test_a_replacement_shows_the_rows_that_go_and_has_that_confirmed(browser, desk):
    desk.onboard("s_2026-01.csv", sales(*ROWS))
    desk.send("mended_2026-01.csv", MENDED)
    add_user(desk, "omar", "operator", password=PASSWORD)
    with serving(desk) as url:
        omar = Tab(browser, url).sign_in("omar")
        omar.page.goto("/deliveries/2")
        omar.page.get_by_text("It corrects an earlier file").click()
        omar.page.get_by_label("The file that it replaces").select_option("1")
        omar.page.get_by_label("Why it may load").fill("Mended by the sender.")
        omar.press("Release")
        omar.sees("Come 3 36.00 mended_2026-01.csv Go 35 350.00 s_2026-01.csv 32 published keys (ref) would vanish")
        omar.is_accessible()
        assert len(desk.rows()) == 35
        omar.press("Release, and take out 35 rows")
        omar.sees("sales gained 3 rows of delivery 2 (amount 36.00), and lost 35 rows of delivery 1 (amount 350.00).")
        omar.sees("Why it was held")
        omar.sees("Compared with s_2026-01.csv")
        assert len(desk.rows()) == 3

        omar.press("Retract…", "link")
        omar.sees("s_2026-01.csv, which delivery 2 replaced, stays out until it is restored.")
        omar.page.get_by_label("Reason").fill("It was only a part.")
        omar.press("Retract, and take out 3 rows")
        assert desk.rows() == [] and not omar.page.locator(".figures .good").count()
        omar.press("Restore delivery 1", "link")
        omar.sees("Come 35 350.00")


def test_several_files_are_released_together_unless_the_table_has_changed_meanwhile(desk, omar):
    desk.onboard("s_2026-01.csv", sales(("a", 1)))
    for month in (2, 3):
        desk.send(f"s_2026-0{month}.csv", sales((f"m{month}", 1), ("x", "lots")))
    assert "/decide?verb=release&amp;id=2&amp;id=3" in omar.get("/feeds/shop/deliveries").text
    seen = hidden(omar.get("/decide?verb=release&id=2&id=3"), "digest")
    desk.send("s_2026-04.csv", sales(("m2", 1), ("a", 1)))
    form = {"verb": "release", "id": [2, 3], "reason": "Known."}
    page = omar.send_form("/", "/decide", digest=seen, **form)
    assert "Nothing is done yet" in words(page) and len(desk.rows()) == 2
    page = omar.send_form("/", "/decide", digest=hidden(page, "digest"), **form)
    assert "Released deliveries 2, 3. sales gained 1 row of delivery 3" in words(page)
    assert "later deliveries have overwritten them all" in words(omar.get("/deliveries/1"))


def test_a_file_that_a_new_spec_cleared_still_says_why_it_was_held(desk, omar):
    desk.onboard("s_2026-01.csv", sales(("a", 1)))
    held = desk.send("s_2026-02.csv", sales(("a", 2), header="Ref,Customer,Net Amount,Sold On"))
    desk.remediate()
    desk.ok("materialize", "--feed", "shop")
    page = omar.get("/deliveries/2")
    assert f"Why it was held Held the file {held['findings'][0]['summary']}" in words(page)
    assert "Spec 2 was approved by omar" in words(page) and "amount: 1.00 → 2.00" in words(page)
    assert "/audit?feed=shop&amp;delivery=2" in page.text
