import duckdb
import pytest

from tests.support import sales

WIDE = "Ref,Customer,Amount,Sold On,Zz"
JAN = sales("A,Alder,119,2026-01-15,100", "B,Birch,238,2026-01-16,200", header=WIDE)
FEB = sales("C,Cedar,357,2026-02-15,300", "D,Damson,119,2026-02-16,100", header=WIDE)


@pytest.fixture
def fix(desk):
    """Two deliveries loaded with the gross amount, and a pending spec that takes the net one."""
    desk.onboard("s_2026-01.csv", JAN)
    desk.send("s_2026-02.csv", FEB)
    spec = desk.propose("--force")
    desk.ok("override", spec["proposals"][-1]["id"], "amount", "--reason", "net", actor="omar")
    return spec["spec"]


def test_the_plan_shows_what_would_change_and_changes_nothing(desk, fix):
    rows, actions = desk.rows(), desk.actions()
    plan = desk.ok("backfill", fix, "--json").json
    assert [(each["delivery"], each["misfit"]) for each in plan["deliveries"]] == [(1, None), (2, None)]
    assert (plan["changes"]["changed"], plan["changes"]["by_column"]["amount"]) == (4, 4)
    assert "amount: 119.00 → 100.00" in desk.ok("backfill", fix).out
    assert (desk.rows(), desk.actions()) == (rows, actions)


def test_a_backfill_passes_the_gate(desk, fix):
    assert desk.do("backfill", fix, "--apply", actor="lee").code == 2
    desk.approve(fix)
    desk.ok("backfill", fix, "--apply", actor="lee")
    assert desk.amounts() == [("A", 100), ("B", 200), ("C", 300), ("D", 100)]
    assert "No delivery is left" in desk.ok("backfill", fix, "--apply", actor="lee").out
    desk.ok("audit", "verify", "--tables")


def test_a_switch_alone_leaves_each_delivery_with_the_spec_that_loaded_it(desk, fix):
    desk.ok("switch", desk.approve(fix), actor="lee")
    desk.ok("materialize", "--feed", "shop", "--force")
    assert {row["_spec_id"] for row in desk.rows()} == {1}


def test_an_ordered_backfill_is_resumed_by_any_run_and_stopped_by_a_revocation(desk, fix):
    desk.ok("backfill", desk.approve(fix), "--queue", actor="lee")
    desk.ok("materialize", "--feed", "shop", "--delivery", 1)
    assert [row["_spec_id"] for row in desk.rows()] == [fix, fix, 1, 1]
    desk.ok("revoke", fix, "--reason", "gross was right", actor="lee")
    desk.ok("run")
    assert [row["_spec_id"] for row in desk.rows()] == [fix, fix, 1, 1]
    desk.ok("backfill", 1, "--apply", actor="lee")
    assert desk.amounts()[0] == ("A", 119)


def test_a_delivery_whose_backfill_is_held_stays_as_it_was_until_released(desk, fix):
    desk.send("s_2026-03.csv", sales("E,Elm,238,2026-03-15,200", "F,Fir,119,2026-03-16,TBD", header=WIDE))
    assert desk.do("backfill", desk.approve(fix), "--apply", actor="lee").code == 3
    assert desk.amounts()[-2:] == [("E", 238), ("F", 119)]
    assert "backfill under spec 2 is held" in desk.ok("status").out
    desk.ok("release", 3, "--reason", "F is void", actor="lee")
    assert desk.amounts()[-2:] == [("D", 100), ("E", 200)]


def test_a_delivery_in_another_layout_is_listed_and_left(desk, fix):
    desk.send("s_2026-03.csv", sales(("E", 238), ("F", 119)))
    assert "Zz" in desk.ok("backfill", fix, "--json").json["deliveries"][-1]["misfit"]
    desk.ok("backfill", desk.approve(fix), "--apply", actor="lee")
    assert desk.amounts()[-1] == ("F", 119)


def test_a_script_needs_an_approved_spec_and_loads_the_same_rows(desk, tmp_path):
    desk.ingest("a.csv", JAN)
    desk.propose()
    assert desk.do("materialize", "--feed", "shop", "--dialect", "snowflake").code == 2
    desk.approve(1)
    desk.ok("materialize", "--feed", "shop", "--sql-only", "--out", tmp_path / "load.sql")
    assert desk.rows() == []
    with duckdb.connect() as db:
        db.execute((tmp_path / "load.sql").read_text())
        assert db.execute("SELECT sum(amount) FROM sales").fetchall() == [(357,)]


def test_a_switch_to_a_mended_mapping_points_to_the_backfill(desk, fix):
    desk.approve(fix)
    assert f"backfill {fix}" in desk.ok("switch", fix, actor="lee").out
