import openpyxl
import pytest
import yaml

from schemagate_dagster.config import load_schema
from tests.support import cli


@pytest.fixture
def infer(tmp_path):
    def draft(*lines):
        (tmp_path / "orders_2026-01.csv").write_text("\n".join([*lines, ""]), "utf-8")
        reply = cli("schema", "infer", tmp_path / "orders_2026-01.csv", "--out", tmp_path / "orders.yaml")
        assert reply.code == 0, reply.err
        return load_schema(tmp_path / "orders.yaml"), (tmp_path / "orders.yaml").read_text("utf-8")

    return draft


def check(folder):
    return cli("check", folder / "orders_2026-01.csv", "--schema", folder / "orders.yaml", "--json").json


def test_the_file_maps_exactly_and_loads_under_its_draft(infer, tmp_path):
    schema, _ = infer(
        'Order ID,Branch,Sold On,Seen At,Qty,Net (EUR),Share,Paid,ext_id,_feed,No,"Größe:\n# cm",Empty',
        'A1,007,2026-01-31,2026-01-31 10:15,3,"1,200.50",5%,yes,a,b,x,1.5,',
        "A2,120,2026-01-30,2026-01-30 11:00,4,8,12.5%,no,c,d,y,2,",
    )
    types = "string string date datetime integer number number boolean string string string number string"
    assert [field.type for field in schema.fields] == types.split()
    assert {field.name: field.unit for field in schema.fields if field.unit}.items() >= {("net_eur", "eur")}
    assert schema.by_name["share"].unit == "percent"
    found = check(tmp_path)
    assert (found["verdict"], found["counts"]["loaded"]) == ("loads", 2)
    assert {proposal["tier"] for proposal in found["proposals"]} == {"exact"}


def test_one_odd_cell_in_a_long_file_is_not_missed(infer):
    rows = [f"{n},{n}.5,{n}" for n in range(1, 30_000)]
    schema, text = infer("Branch,Size,Count", *rows, "042,TBC,1.5")
    assert [field.type for field in schema.fields] == ["string", "string", "number"]
    assert 'row 30001 holds "TBC"' in text


def test_a_small_file_sets_no_limits_and_only_offers_them(infer):
    schema, text = infer("Order ID,Status", *(f"A{n},{'open' if n % 2 else 'paid'}" for n in range(8)))
    assert not schema.key
    assert not any(field.required or field.allowed_values for field in schema.fields)
    assert "# key: [order_id]" in text and "# allowed_values: [open, paid]" in text


def test_a_long_file_sets_the_limits_that_it_bears_out(infer, tmp_path):
    rows = (f"A{n},{['NO', 'a: #b', 'null'][n % 3]},Town {'AB'[n % 2]},{'x' * (n != 7)}" for n in range(240))
    schema, _ = infer("Order ID,Status,Town,Note", *rows)
    assert schema.key == ("order_id",)
    assert [field.allowed_values for field in schema.fields] == [None, ("NO", "a: #b", "null"), None, None]
    assert [schema.is_required(field) for field in schema.fields] == [True, True, True, False]
    assert check(tmp_path)["verdict"] == "loads"


def test_a_row_counter_is_not_made_the_key(infer):
    schema, _ = infer("ID,Amount", *(f"{n},{n * 7}" for n in range(1, 60)))
    assert not schema.key
    assert schema.by_name["amount"].type == "number"


def test_a_cross_tab_is_drafted_as_the_rows_that_it_loads_as(infer, tmp_path):
    schema, _ = infer("Region,2026-01,2026-02,2026-03", "North,1,2,3", "South,4,5,6")
    assert list(schema.by_name) == ["region", "period", "value"]
    assert check(tmp_path)["counts"]["loaded"] == 6


def test_what_a_reviewer_will_be_asked_is_noted(infer):
    _, text = infer("Sold On,Note,Note", "01/02/2026,a,b", "03/02/2026,c,d")
    assert "day-first or month-first" in text and "missing or repeated" in text


def test_a_column_without_a_header_does_not_block_the_file(infer, tmp_path):
    schema, _ = infer(",Tracking,Town", *(f"{n},{10**20 + n},Town {n}" for n in range(120)))
    assert schema.by_name["tracking"].type == "string"
    assert check(tmp_path)["counts"]["loaded"] == 120


def test_error_cells_are_reported_and_leave_the_type_alone(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Item", "Cost"], ["a", 1.5], ["b", "#REF!"], ["c", 2.5], ["d", 3.5]):
        book.active.append(row)
    book.save(tmp_path / "costs.xlsx")
    text = cli("schema", "infer", tmp_path / "costs.xlsx").out
    assert "# This file would be held. 1 row rejected" in text
    assert yaml.safe_load(text)["fields"][1]["type"] == "number"


def test_a_draft_overwrites_nothing_unasked(infer, tmp_path):
    infer("Ref,Amount", "a,1", "b,2")
    file = tmp_path / "orders_2026-01.csv"
    assert "--force" in cli("schema", "infer", file, "--out", tmp_path / "orders.yaml").err
    assert cli("schema", "infer", file, "--out", file, "--force").code == 2
    assert yaml.safe_load(cli("schema", "infer", file).out)["name"] == "orders"


def test_an_empty_project_suggests_a_draft_that_lands_among_its_schemas(tmp_path):
    (tmp_path / "sent.csv").write_text("Ref,Qty\nA,1\nB,2\n")
    suggested = cli("-C", tmp_path / "project", "init").out.partition("Next: schemagate ")[2].partition("#")[0]
    words = suggested.replace("FILE", str(tmp_path / "sent.csv")).replace("NAME", "sales").split()
    assert cli(*words).code == 0
    assert cli("-C", tmp_path / "project", "feed", "add", "shop", "--schema", "sales").code == 0
