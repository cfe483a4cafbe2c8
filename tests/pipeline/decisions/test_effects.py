"""What a decision announces, what it reports, and what the warehouse really gains and loses are the same."""

from collections import Counter
from decimal import Decimal

import duckdb
import pytest

from tests.pipeline.support import NO_STATISTICS
from tests.support import SALES, Desk, sales

WHY = ("--reason", "Checked.")


def month(number, **amounts):
    return sales(*amounts.items()).replace("2026-01", f"2026-{number:02}")


def table(desk):
    with duckdb.connect(desk.root / ".schemagate/warehouse.duckdb") as db:
        return Counter(db.execute("SELECT amount, ref, customer, _delivery_id FROM sales").fetchall())


def figures(rows):
    return rows.total(), sum(row[0] for row in rows.elements())


def decide(desk, *words, actor="dana"):
    """Returns how many rows came, and how many went."""
    before = table(desk)
    announced = desk.ok(*words, *WHY, "--json", "--dry-run").json["tables"]
    assert table(desk) == before
    assert desk.ok(*words, *WHY, "--json", actor=actor).json["tables"] == announced
    after = table(desk)
    said = announced[0] if announced else {"rows_in": 0, "rows_out": 0, "sums_in": {}, "sums_out": {}}
    for way, rows in (("in", after - before), ("out", before - after)):
        assert (said[f"rows_{way}"], Decimal(str(said[f"sums_{way}"].get("amount", 0)))) == figures(rows), words
    return said["rows_in"], said["rows_out"]


@pytest.mark.parametrize("mode", ["upsert", "append", "snapshot", "period"])
def test_each_decision_says_what_the_table_gains_and_loses(desk, mode):
    desk.configure(load=mode, drift=NO_STATISTICS)
    desk.onboard("s_2026-01.csv", month(1, a=1, b=2, c=4))
    desk.ingest("s_2026-02.csv", month(2, b=10, c="lots", d=20.5))
    desk.ingest("t_2026-02.csv", month(2, e=100, f="lots"))
    desk.ingest("u_2026-02.csv", month(2, d=1000, g="lots"))
    desk.ingest("s_2099-03.csv", month(3, a=5000, h="lots"))
    desk.do("materialize", "--feed", "shop")

    assert decide(desk, "release", 2) == (2, {"upsert": 1, "snapshot": 3}.get(mode, 0))
    assert decide(desk, "release", 3, "--part") == (1, 0)
    assert decide(desk, "release", 4, "--replaces", 2) == (2 if mode == "upsert" else 1, 2)
    assert decide(desk, "dismiss", 5) == decide(desk, "restore", 5) == (0, 0)
    assert decide(desk, "restore", 2, "--replaces", 4)[0] == 2

    desk.ok("correct", 2, "--row", 2, "Customer=Birch", *WHY)
    desk.ok("correct", 2, "--row", 3, "Amount=40", *WHY)
    assert decide(desk, "correct", 2, "--approve", actor="omar") == (2, 2 if mode == "upsert" else 1)
    assert decide(desk, "correct", 2, "--withdraw")[1] == 2

    assert decide(desk, "retract", 2, 3)[1] == 3
    assert decide(desk, "restore", 2, 3, "--part")[0] == 3
    assert decide(desk, "release", 5, "--as-of", "2026-03")[0] == 1
    decide(desk, "retract", 1)


def test_a_dry_run_foresees_a_refusal_and_records_nothing(desk):
    desk.onboard("s_2026-01.csv", month(1, a=1), "--load", "period")
    desk.send("s_2026-02.csv", month(2, b=2, c="lots"))
    desk.send("t_2026-02.csv", month(2, b=3, d="lots"))
    before = desk.actions()
    reply = desk.do("release", 2, 3, *WHY, "--dry-run")
    assert reply.code == 2 and "Delivery 3 would be refused: Delivery 2 (s_2026-02.csv) already covers" in reply.err
    assert "sales would gain 1 row of delivery 2 (amount 2.00)." in reply.out
    assert desk.actions() == before


def test_a_snapshot_that_is_restored_behind_a_later_one_says_so(desk):
    desk.onboard("s_2026-01.csv", month(1, a=1), "--load", "snapshot")
    desk.ok("retract", 1, *WHY)
    desk.send("s_2026-02.csv", month(2, a=2))
    said = desk.ok("restore", 1, *WHY).out
    assert "No published row has changed.\nLater deliveries hide or overwrite all the rows of delivery 1." in said


def test_a_sensitive_field_is_not_summed(tmp_path):
    desk = Desk(tmp_path, SALES.replace("unit: usd,", "unit: usd, sensitive: true,"))
    desk.onboard("s_2026-01.csv", month(1, a=71234))
    assert "sales lost 1 row of delivery 1." in desk.ok("retract", 1, *WHY).out


def test_a_delivery_whose_typed_file_is_lost_can_be_retracted(desk):
    desk.onboard("s_2026-01.csv", month(1, a=1))
    with desk.open() as project:
        project.archive.path(project.state("shop").delivery(1).loaded_by[0].typed).unlink()
    assert "could not be counted" in desk.ok("retract", 1, *WHY).out
    assert not table(desk)
