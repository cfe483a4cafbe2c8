from schemagate_dagster import drift
from tests.drift.support import CUSTOMERS, changed, orders, renamed


def test_values_find_renames_that_names_and_places_do_not(running):
    names = {"Customer": "Kunde", "Status": "Lage"}
    assert running.renames([dict(reversed(row.items())) for row in renamed(orders(3), names)]) == names


def test_a_name_finds_a_rename_without_an_earlier_profile(running):
    running.previous = None
    assert running.renames(renamed(orders(3), {"Amount": "Amount due"})) == {"Amount": "Amount due"}


def test_two_equal_candidates_give_no_rename(running):
    rows = [{**row, "Amount A": row["Amount"], "Amount B": row["Amount"]} for row in orders(3)]
    assert running.renames(renamed(rows, {"Amount": None})) == {}


def test_an_unrelated_column_in_the_same_place_is_no_rename(running):
    rows = changed(renamed(orders(3), {"Customer": "Batch"}), "Batch", lambda _: "B-7")
    assert running.renames(rows) == {}


def test_a_column_that_stood_beside_the_lost_one_is_not_its_new_name(running):
    rows = [{**row, "Amount due": row["Amount"]} for row in orders(3)]
    running.send(rows)
    assert running.renames(renamed(rows, {"Amount": None})) == {}


def test_a_rationale_quotes_no_cell(running):
    _, profile = running.stage(renamed(orders(3), {"Customer": "Client"}))
    [rename] = drift.find_renames(running.spec, profile, running.previous)
    assert not any(customer in rename.rationale for customer in CUSTOMERS)
