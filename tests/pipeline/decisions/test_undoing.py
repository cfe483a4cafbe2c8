"""Undoing a decision leaves no dead end, and no rows that mean something else."""

from tests.support import sales

WHY = ("--reason", "mistake")
JAN, FEB = sales(("A", 1), ("B", 2)), sales(("C", 3), ("D", 4))


def test_a_dismissal_can_be_undone(desk):
    desk.onboard("s_2026-01.csv", JAN)
    desk.ok("dismiss", desk.ingest("s_2026-02.csv", FEB), *WHY, actor="lee")
    assert "materialize" in desk.ok("restore", 2, *WHY, actor="lee").out
    desk.ok("run")
    assert len(desk.rows()) == 4


def test_a_delivery_whose_spec_was_revoked_is_restored_under_the_active_one(desk):
    desk.onboard("s_2026-01.csv", JAN)
    desk.ok("retract", 1, *WHY, actor="lee")
    desk.ok("revoke", 1, *WHY, actor="lee")
    assert "is revoked" in desk.do("restore", 1, *WHY, actor="lee").err
    desk.ok("rule", "scale", desk.propose()["spec"], "amount", 10)
    desk.ok("switch", desk.approve(2), actor="lee")
    desk.ok("restore", 1, *WHY, actor="lee")
    assert desk.amounts() == [("A", 10), ("B", 20)]
    desk.ok("audit", "verify", "--tables")


def test_rows_in_another_unit_cannot_join_by_an_old_spec(desk):
    desk.onboard("s_2026-01.csv", JAN)
    desk.ingest("b.csv", JAN, feed="other")
    stale = desk.propose(feed="other")["spec"]
    desk.ok("retract", 1, *WHY, actor="lee")
    desk.edit_schema("unit: usd", "unit: eur")
    desk.ok("switch", desk.approve(desk.propose()["spec"]), actor="lee")
    desk.send("s_2026-02.csv", FEB)
    for words in (("approve", stale), ("switch", 1), ("backfill", 1, "--apply"), ("restore", 1, *WHY)):
        assert "amount turns from eur to usd" in desk.do(*words, actor="lee").err


def test_the_spec_of_a_stray_first_file_holds_up_nothing_and_goes_with_its_purge(desk):
    desk.ingest("payroll.csv", "Name,Salary\nAnn,100\nBo,200\n")
    desk.propose()
    desk.ok("dismiss", 1, *WHY, actor="lee")
    assert desk.do("run", "--json", desk.file("s_2026-01.csv", JAN)).json["feeds"][0]["proposed"] == [2]
    for person in ("omar", "lee"):
        desk.ok("purge", 1, *WHY, actor=person)
    assert [desk.review(spec)["status"] for spec in (1, 2)] == ["rejected", "pending"]


def test_a_spec_that_only_mends_an_earlier_layout_waits_for_no_switch(desk):
    desk.onboard("s_2026-01.csv", JAN)
    desk.send("s_2026-02.csv", sales(("C", 3), ("D", 4), header="Ref,Client,Amount,Sold On"))
    desk.remediate()
    desk.ok("run")
    spec = desk.approve(desk.propose("--delivery", 1, "--force")["spec"])
    assert desk.review(spec)["next"] == [f"schemagate backfill {spec}"]
    desk.ok("backfill", spec, "--apply", actor="lee")
    assert "Nothing needs you" in desk.ok("status").out


def test_a_mistyped_head_or_feed_is_no_fault_of_the_record(desk):
    assert desk.do("audit", "verify", "--expect-head", "haed.json").code == 2
    assert desk.do("audit", "show", "--feed", "nobody").code == 4
