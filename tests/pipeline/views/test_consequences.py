from tests.support import SALES, Desk, sales

FIRST = sales(("A", 10), ("B", 20), ("C", 30))


def test_in_upsert_a_key_whose_new_row_is_rejected_stays_stale(desk):
    desk.onboard("s_2026-01.csv", FIRST)
    found = desk.send("s_2026-02.csv", sales(("A", 11), ("B", "lots"), ("N", "lots"), ("", 5)))["if_released"]
    assert found["stale"] == {"count": 1, "examples": [["B"]]}
    assert (found["vanish"]["count"], found["unknown_keys"], found["rows"]) == (0, 1, 1)
    desk.ok("release", 2, "--reason", "Known.")
    assert desk.amounts() == [("A", 11), ("B", 20), ("C", 30)]
    assert desk.report(2)["if_released"] is None


def test_a_key_that_a_later_delivery_holds_is_not_stale(desk):
    desk.onboard("s_2026-01.csv", FIRST)
    desk.send("s_2026-02.csv", sales(("A", 11), ("B", "lots"), ("C", "lots")))
    desk.send("s_2026-03.csv", sales(("A", 12), ("B", 22)))
    assert desk.report(2)["if_released"]["stale"]["examples"] == [["C"]]


def test_in_a_snapshot_rejected_and_absent_keys_vanish(desk):
    desk.onboard("s_2026-01.csv", FIRST, "--load", "snapshot")
    found = desk.send("s_2026-02.csv", sales(("A", 11), ("B", "lots")))["if_released"]
    assert (found["vanish"]["examples"], found["stale"]["count"]) == ([["B"], ["C"]], 0)
    before = desk.actions()
    assert "2 published keys (ref) would vanish: B; C." in desk.do("drift", "--feed", "shop").out
    assert desk.actions() == before
    desk.ok("release", 2, "--reason", "Known.")
    assert desk.amounts() == [("A", 11)]


def test_a_period_loses_only_its_own_keys(desk):
    desk.onboard("s_2026-01.csv", FIRST, "--load", "period")
    desk.send("s_2026-02.csv", sales(("A", 11), ("B", 21), ("D", 31)).replace("2026-01", "2026-02"))
    again = sales(("A", 12), ("D", 32)).replace("2026-01", "2026-02")
    found = desk.send("s_2026-02_again.csv", again)["if_released"]
    assert (found["replaces"], found["vanish"]["examples"]) == ([2], [["B"]])


def test_an_old_snapshot_would_change_nothing(desk):
    desk.onboard("s_2026-02.csv", FIRST, "--load", "snapshot")
    found = desk.send("s_2026-01.csv", sales(("A", 11), ("B", "lots")))["if_released"]
    assert found["hidden"] and not found["replaces"]


def test_a_correction_loses_the_keys_that_only_the_replaced_file_had(desk):
    desk.onboard("s_2026-01.csv", FIRST)
    desk.send("s_2026-02.csv", sales(("A", 11), ("D", 21), ("E", 31)))
    found = desk.send("fixed.csv", sales(("A", "lots"), ("D", 22)), "--replaces", 2)["if_released"]
    assert (found["vanish"]["examples"], found["stale"]["examples"]) == ([["E"]], [["A"]])


def test_keys_are_compared_as_typed(tmp_path):
    desk = Desk(tmp_path, SALES.replace("key: [ref]", "key: [ref, sold_on]"))
    desk.onboard("s_2026-01.csv", FIRST)
    found = desk.send("s_2026-02.csv", sales(("A", 11), " B ,Alder,lots,15 Jan 2026"))["if_released"]
    assert found["stale"]["examples"] == [["B", "2026-01-15"]]


def test_another_feeds_row_stays_stale_under_a_key_of_the_whole_table(tmp_path):
    desk = Desk(tmp_path, SALES + "key_scope: table\n")
    desk.onboard("s_2026-01.csv", FIRST)
    desk.onboard("t_2026-01.csv", sales(("X", 10), ("Y", 20)), feed="stall")
    found = desk.send("s_2026-02.csv", sales(("A", 11), ("B", 21), ("Y", "lots")))["if_released"]
    assert found["stale"]["examples"] == [["Y"]]


def test_without_a_key_the_rows_that_leave_are_counted(tmp_path):
    desk = Desk(tmp_path, SALES.replace("key: [ref]\n", ""))
    desk.onboard("s_2026-01.csv", FIRST, "--load", "snapshot")
    found = desk.send("s_2026-02.csv", sales(("A", 11), ("B", "lots")))["if_released"]
    assert found["summary"] == [
        "sales would gain 1 row of delivery 2 (amount 11.00), and would lose 3 rows of delivery 1 (amount 60.00)."
    ]
