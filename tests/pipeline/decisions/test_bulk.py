"""Many files are summed up by cause, and decided on together."""

import shlex

import pytest

from tests.support import sales

WHY = ("--reason", "checked")
RENAMED = "Ref,Customer,Net Amount,Sold On"


def month(number, *more, **header):
    rows = (f"m{number}r{n},Alder,{number + n},2026-{number:02}-15" for n in range(10))
    return sales(*rows, *more, **header)


def flawed(number):
    return month(number, f"bad{number},Alder,lots,2026-{number:02}-15")


def drop(desk, files):
    for name, content in files.items():
        (desk.landing() / name).write_text(content)
    return desk.do("run")


def refs(desk):
    return {row["ref"].partition("r")[0] for row in desk.rows()}


@pytest.fixture
def shop(desk):
    desk.onboard("s_2026-01.csv", month(1), "--load", "period")
    return desk


def test_a_long_run_ends_in_one_command_for_each_cause(shop):
    files = {f"s_2026-{n:02}.csv": flawed(n) for n in range(2, 5)}
    files |= {f"s_2026-{n:02}.csv": month(n, header=RENAMED) for n in (5, 6)}
    files |= {"s_2026-07.csv": month(7), "t_2026-07.csv": month(7), "s_2026-08.csv": ""}
    reply = drop(shop, files)
    assert reply.code == 3 and len(reply.out.splitlines()) < 25
    for line in (
        "Loaded 1 file into sales, for 2026-07: 10 rows.",
        "1 file is a repeat",
        "3 files are held (rows-rejected).",
        "release 2 3 4 --reason TEXT   # to load 30 good rows",
        "2 files wait for spec 2",
        "1 file cannot be read.",
    ):
        assert line in reply.out, reply.out
    assert reply.out.count("Next:") == 3
    causes = shop.do("run", "--json").json["feeds"][0]["causes"]
    assert [(cause["deliveries"], cause["spec"]) for cause in causes] == [([2, 3, 4], None), ([5, 6], 2)]
    shop.ok(*shlex.split(causes[0]["next"][0])[1:])
    assert refs(shop) == {"m1", "m2", "m3", "m4", "m7"}


def test_a_summary_says_how_many_rows_have_left(shop):
    shop.configure(same_date="replace")
    files = {f"t_2026-{n:02}.csv": month(n, f"x{n},Alder,5,2026-{n:02}-15") for n in range(1, 7)}
    assert "They take the place of delivery 1, which had 10 rows." in drop(shop, files).out


def test_a_repeat_of_a_file_that_loads_in_the_same_run_is_named(shop):
    assert "is a repeat of it" in drop(shop, {"a_2026-02.csv": month(2), "b_2026-02.csv": month(2)}).out


def test_a_release_by_cause_passes_over_a_file_that_is_held_for_more(shop):
    drop(shop, {"s_2026-02.csv": flawed(2), "s_2026-03.csv": flawed(3), "s_2099-01.csv": flawed(4)})
    words = ("release", "--feed", "shop", "--kind", "rows-rejected", *WHY)
    before = shop.actions()
    assert "sales would gain 20 rows of deliveries 2, 3 (amount 140.00)." in shop.ok(*words, "--dry-run").out
    assert shop.actions() == before
    done = shop.ok(*words, "--json").json
    assert (done["decided"], list(done["passed_over"])) == ([2, 3], ["4"])
    assert (shop.actions().count("delivery.released"), refs(shop)) == (2, {"m1", "m2", "m3"})
    unknown = shop.do("dismiss", "--feed", "shop", "--kind", "nope", *WHY)
    assert unknown.code == 4 and "rows-rejected" in unknown.err


def test_what_is_foreseen_is_what_happens_where_keys_overwrite(desk):
    desk.onboard("s_2026-01.csv", sales(("a", 1), ("b", 2)))
    desk.send("s_2026-02.csv", sales(("b", 3), ("c", 4)))
    desk.send("s_2026-03.csv", sales(("c", 5), ("d", 6)))
    for verb, rows, total in (("retract", {"1": 1, "2": -1, "3": -2}, 2), ("restore", {"1": -1, "2": 1, "3": 2}, 4)):
        foreseen = desk.ok(verb, 3, 2, *WHY, "--dry-run", "--json").json["tables"]
        assert foreseen[0]["by_delivery"] == rows
        assert desk.ok(verb, 3, 2, *WHY, "--json").json["tables"] == foreseen
        assert len(desk.rows()) == total


def test_a_release_says_which_rows_it_hides(shop):
    drop(shop, {"again_2026-01.csv": sales("x,Alder,1,2026-01-15"), "s_2026-02.csv": flawed(2)})
    assert "would lose 10 rows of delivery 1" in shop.ok("release", 2, 3, *WHY, "--dry-run").out
    assert "would lose" not in shop.ok("release", 2, 3, *WHY, "--part").out
    assert len(shop.rows()) == 21


def test_a_wrong_number_stops_the_lot_and_a_list_can_be_given_again(shop):
    drop(shop, {"s_2026-02.csv": flawed(2), "s_2026-03.csv": flawed(3)})
    assert [shop.do("dismiss", 2, wrong, *WHY).code for wrong in (1, 99)] == [2, 4]
    for words in ((), (2, "--feed", "shop", "--kind", "x"), ("--feed", "shop"), (2, 3, "--as-of", "2026-02")):
        assert shop.do("release", *words, *WHY).code == 2
    assert "delivery.dismissed" not in shop.actions()
    shop.ok("dismiss", 2, *WHY)
    shop.ok("dismiss", 2, 3, *WHY)
    assert shop.actions().count("delivery.dismissed") == 2


def test_one_that_is_refused_stops_no_other(shop):
    drop(shop, {"s_2026-02.csv": flawed(2), "s_2026-03.csv": flawed(3)})
    drop(shop, {"mended_2026-02.csv": month(2)})
    reply = shop.do("release", 2, 3, *WHY, "--json")
    assert (reply.code, reply.json["decided"], list(reply.json["refused"])) == (2, [3], ["2"])
    assert reply.json["tables"][0]["by_delivery"] == {"3": 10}


def test_a_spec_is_withdrawn_with_the_last_of_its_files_and_comes_anew_with_one(shop):
    drop(shop, {f"s_2026-{n:02}.csv": month(n, header=RENAMED) for n in (2, 3)})
    assert "withdrawn" not in shop.ok("dismiss", 2, *WHY).out
    assert "reject" not in str(shop.review(2)["next"])
    assert "Spec 2 is withdrawn" in shop.ok("dismiss", 3, *WHY).out
    assert "Nothing needs you" in shop.ok("status").out
    assert shop.do("approve", 2, actor="omar").code == 2
    shop.ok("restore", 2, *WHY)
    assert shop.do("run", "--json").json["feeds"][0]["proposed"] == [3]


def test_a_first_spec_is_proposed_again_from_a_file_that_still_waits(desk):
    desk.configure()
    drop(desk, {"a_2025-12.csv": "Name,Salary\nAnn,100\nBo,200\n", "s_2026-01.csv": month(1)})
    assert "from a file that still waits" in desk.ok("dismiss", 1, *WHY).out
    assert desk.propose()["delivery"] == 2


def test_approving_and_switching_in_one_step_takes_both_roles(shop):
    shop.ok("user", "add", "rita", "--role", "reviewer", "--email", "rita@example.com")
    drop(shop, {"s_2026-02.csv": month(2, header=RENAMED)})
    shop.ok("accept", *(p["id"] for p in shop.review(2)["proposals"] if p["needs_decision"]), actor="rita")
    assert "operator role" in shop.do("approve", 2, "--switch", actor="rita").err
    assert shop.review(2)["approvers"] == []
    assert shop.ok("approve", 2, "--switch", "--json", actor="omar").json["status"] == "active"


def test_a_switch_waits_for_the_last_approver(desk):
    desk.edit_schema("key:", "published: true\nkey:")
    desk.ingest("s_2026-01.csv", month(1))
    desk.propose()
    states = [desk.ok("approve", 1, "--switch", "--json", actor=name).json["status"] for name in ("omar", "lee")]
    assert states == ["pending", "active"]
