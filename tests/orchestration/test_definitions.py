import shutil
from pathlib import Path

import dagster as dg
import pytest
from dagster.components.testing import create_defs_folder_sandbox
from dagster_duckdb import DuckDBResource

from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.orchestration import SchemagateComponent, WarehouseResource, build_definitions
from schemagate_dagster.orchestration.hosting.standalone import standalone_definitions
from tests.orchestration.support import stages
from tests.support import ROOT, sales


def graph(definitions):
    dg.Definitions.validate_loadable(definitions)
    nodes = definitions.resolve_asset_graph().asset_nodes
    return {node.key.to_user_string(): node for node in nodes}


def parents(node):
    return sorted(key.to_user_string() for key in node.parent_keys)


def test_the_examples_feeds_lead_to_their_tables_and_name_their_owners():
    nodes = graph(standalone_definitions(ProjectFiles(ROOT)))
    chain = stages(feed="alder_office")
    assert [parents(nodes[asset]) for asset in chain[1:]] == [[asset] for asset in chain[:-1]]
    assert parents(nodes["invoice_lines"]) == [
        f"{f}/published" for f in ("alder_office", "birch_freight", "cedar_labs")
    ]
    assert parents(nodes["spend_by_supplier"]) == ["invoice_lines"]
    owners = [nodes[asset].owners for asset in ("alder_office/raw", "birch_freight/raw", "parcels")]
    assert owners == [["payables@example.com"], ["logistics@example.com"], ["team:land-records"]]


def test_a_project_without_feeds_loads(desk):
    assert graph(build_definitions(desk.root)) == {}


def test_names_that_dagster_would_refuse_or_confuse_still_load(desk):
    desk.edit_schema("name: sales", "name: sales\ntable: Sales, été\nowner: Ann O'Neil")
    for feed in ("a-b", "a_b", "class", "2024"):
        desk.configure(feed)
    assert len(graph(build_definitions(desk.root))) == 4 * 6 + 1


def test_a_broken_feed_stays_in_its_tables_lineage_and_a_refused_folder_name_says_why(desk):
    desk.onboard("sales.csv", sales(("A", 10)))
    desk.configure("a-b")
    shutil.copytree(desk.root / "feeds/a-b", desk.root / "feeds/a b")
    (desk.root / "feeds/a-b/feed.yaml").write_text("schema: sales\nowner: [")
    (desk.root / "feeds/shop/feed.yaml").write_text("{")
    nodes = graph(build_definitions(desk.root))
    proper, refused, by_record = parents(nodes["sales"])
    assert (proper, by_record) == ("a-b/published", "shop/published")
    assert "'a b' cannot name a feed" in nodes[refused.replace("published", "raw")].description


@pytest.mark.parametrize("table", ["input", "output", "meta", "type", "class"])
def test_a_table_may_have_a_name_that_dagster_reserves(desk, table):
    desk.edit_schema("name: sales", f"name: sales\ntable: {table}")
    desk.configure()
    assert parents(graph(build_definitions(desk.root))[table]) == ["shop/published"]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import no_such_module", "line 2: ModuleNotFoundError"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(1)", "SystemExit"),
        ("@dg.asset\ndef sales(): ...", "Give yours another name"),
        ("@dg.asset(required_resource_keys={'absent'})\ndef total(): ...", "absent"),
    ],
)
def test_a_broken_downstream_file_leaves_the_feeds_and_says_why(desk, code, cause):
    desk.configure()
    (desk.root / "downstream.py").write_text(f"import dagster as dg\n{code}")
    nodes = graph(standalone_definitions(ProjectFiles(desk.root)))
    assert set(nodes) == {*stages(), "sales", "schemagate_downstream"}
    assert cause in nodes["schemagate_downstream"].description.replace("\\", "")


def test_two_projects_merge_with_someone_elses_assets_under_prefixes(desk):
    desk.onboard("sales.csv", sales(("A", 10), ("B", 20)))

    @dg.asset(deps=[dg.AssetKey(["eu", "sales"])])
    def total(duckdb: DuckDBResource) -> int:
        with duckdb.get_connection() as connection:
            return int(connection.execute("SELECT sum(amount) FROM sales").fetchone()[0])

    merged = dg.Definitions.merge(
        dg.Definitions(assets=[total]),
        build_definitions(desk.root, key_prefix="eu"),
        build_definitions(desk.root, key_prefix="us/east", resource_key="us_duckdb"),
    )
    assert {"eu/shop/raw", "us/east/shop/raw", "us/east/sales"} <= set(graph(merged))
    assert dg.materialize([total], resources=merged.resources).output_for_node("total") == 30


def test_the_component_gives_the_same_from_yaml(desk):
    desk.configure()
    kind = "schemagate_dagster.orchestration.SchemagateComponent"
    contents = {"type": kind, "attributes": {"project": str(desk.root), "key_prefix": "eu"}}
    with create_defs_folder_sandbox() as sandbox:
        path = sandbox.scaffold_component(SchemagateComponent, defs_yaml_contents=contents)
        with sandbox.load_component_and_build_defs(path) as (_, definitions):
            assert set(graph(definitions)) == {f"eu/{asset}" for asset in [*stages(), "sales"]}


def test_raw_staging_has_the_senders_headers_in_a_moved_project(desk, tmp_path):
    desk.onboard("sales_2026-01.csv", sales(("A", "$10.00")))
    desk.ingest("it's.csv", 'Ref,"Net ""due""",_sheet\nB,20,x\nC,30,y\n')
    moved = shutil.move(desk.root, tmp_path / "moved [1]")
    with WarehouseResource.of(ProjectFiles(Path(moved))).get_connection(raw=["shop"]) as connection:
        query = 'SELECT _source_file, "Amount", "Net ""due""" FROM raw.shop WHERE "Ref" < \'C\' ORDER BY _delivery_id'
        assert connection.execute(query).fetchall() == [("sales_2026-01.csv", "$10.00", None), ("it's.csv", None, "20")]
        assert connection.execute("SELECT count(*) FROM sales").fetchall() == [(1,)]


def test_a_failed_query_leaves_the_warehouse_free(desk):
    desk.onboard("sales.csv", sales(("A", 10)))
    with pytest.raises(ZeroDivisionError), WarehouseResource.of(ProjectFiles(desk.root)).get_connection() as connection:
        connection.execute(f"SELECT {1 / 0}")
    assert desk.amounts() == [("A", 10)]
