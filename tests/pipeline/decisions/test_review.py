"""Rules and learning, as a reviewer meets them at the command line."""

import pytest

from tests.support import Desk

LEDGER = """\
name: ledger
fields:
  - {name: ref}
  - {name: amount, type: number, unit: usd}
  - {name: status, allowed_values: [open, paid]}
"""
NET = 'coalesce("Credit", 0) - coalesce(debit, 0)'


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path, LEDGER)


def entries(header, start=0):
    cells = ([f"R{at}", f"{at}.50", f"{at}00.25", "void" if at % 4 == 3 else "fine"] for at in range(start, start + 8))
    return "\n".join([header, *(",".join(row[: header.count(",") + 1]) for row in cells), ""])


def sql_of(spec):
    return [rule["sql"] for rule in spec["rules"]]


def test_rules_follow_a_renamed_column_and_a_lost_filter_needs_a_decision(desk):
    desk.ingest("1.csv", entries("Ref,Credit,Debit,Mark"))
    desk.propose()
    desk.ok("rule", "expression", 1, "amount", NET)
    desk.ok("rule", "filter", 1, "\"Mark\" <> 'void' AND \"Ref\" <> 'Credit'")
    desk.approve(1)
    desk.ok("materialize", "--feed", "shop")
    desk.ingest("2.csv", entries("Ref,Credit Amt,Debit Amt", start=1))
    spec = desk.ok("drift", "--feed", "shop", "--remediate", "--json").json
    assert sql_of(spec) == ['coalesce("Credit Amt", 0) - coalesce("Debit Amt", 0)']
    assert [proposal["needs_decision"] for proposal in spec["proposals"]] == [True, True, True]
    assert "filter" in desk.ok("review", "--spec", 2).out


def test_an_override_brings_a_value_map_and_a_further_pair_adds_to_it(desk):
    desk.ingest("1.csv", "Ref,Z9\nR1,offen\nR2,x1\nR3,x2\n")
    desk.propose()
    assert "offen → open" in desk.ok("override", 2, "status", "--reason", "it is", actor="omar").out
    added = desk.ok("rule", "map", 1, "status", "x1=paid", "--json").json
    assert added["rules"][0]["values"] == {"offen": "open", "x1": "paid"}
    assert (added["changed"], [(sent, after) for _, sent, _, after in added["preview"]]) == (1, [("x1", "paid")])


def test_a_column_that_a_rule_took_over_is_not_learnt_as_turned_down(desk):
    desk.ingest("1.csv", entries("Ref,Wert"))
    assert desk.propose()["proposals"][1]["target"] == "amount"
    desk.ok("rule", "expression", 1, "amount", '-"Wert"')
    desk.approve(1)
    desk.ingest("2.csv", entries("Ref,Wert", start=9), feed="other")
    assert desk.propose(feed="other")["proposals"][1]["target"] == "amount"


def test_a_further_reshape_step_keeps_the_earlier_ones(tmp_path):
    desk = Desk(tmp_path, "name: sites\nfields: [{name: id}, {name: geometry, type: geometry}]\n")
    desk.ingest("1.csv", "id,geometry\na,POINT Z (1 2 3)\nb,POINT Z (2 3 4)\n")
    desk.propose()
    desk.ok("rule", "reshape", 1, "geometry", "multi")
    added = desk.ok("rule", "reshape", 1, "geometry", "drop-z", "--json").json
    assert [rule["steps"] for rule in added["rules"]] == [["multi", "drop-z"]]
