"""The forms that make two decisions at once."""

from tests.support import sales
from tests.web.support import words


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
