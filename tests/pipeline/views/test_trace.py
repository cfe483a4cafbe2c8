import duckdb

from tests.support import sales


def test_trace_leads_from_a_row_to_its_text_spec_and_approvers(desk):
    desk.onboard("1.csv", "Monthly sales\n\n" + sales(("A", 1), ("O'B", '"$1,250.40"')))
    row = desk.ok("trace", "sales", "ref=O'B", "--json").json["rows"][0]
    assert (row["file"], row["row"], row["approvers"]) == ("1.csv", 5, ["omar"])
    assert [(c["raw"], c["published"]) for c in row["cells"] if c["column"] == "amount"] == [("$1,250.40", "1250.40")]
    assert "delivery.loaded" in desk.ok("trace", "sales", "amount=1250.4").out
    assert desk.do("trace", "sales", "ref=nobody").code == 4


def test_a_row_whose_lineage_was_edited_is_not_traced_to_a_spec(desk):
    desk.onboard("1.csv", sales(("A", 1), ("B", 2)))
    with duckdb.connect(desk.root / ".schemagate/warehouse.duckdb") as db:
        db.execute("UPDATE sales SET _spec_id = 9")
    assert "audit verify --tables" in desk.do("trace", "sales", "ref=A").err
