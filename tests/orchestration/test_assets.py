import dagster as dg
import pytest
from markdown_it import MarkdownIt

from schemagate_dagster.orchestration import markdown
from tests.orchestration.support import RESUME, stages
from tests.support import sales

JANUARY = sales(("A", 10), ("B", 20))


def test_published_alone_cannot_get_round_the_gate(desk, deploy):
    desk.ingest("sales.csv", JANUARY)
    desk.propose()
    dagster = deploy()
    dagster.tick(RESUME)
    run = dagster.materialize("shop/published", "sales", partition=dagster.partitions()[0])
    assert (run.assets, run.failure) == ([], "")
    assert desk.rows() == []


def test_running_a_partition_again_changes_nothing(desk, deploy):
    desk.onboard("sales.csv", JANUARY)
    dagster = deploy()
    dagster.tick(RESUME)
    rows, actions = desk.rows(), desk.actions()
    assert dagster.materialize(*stages(), partition=dagster.partitions()[0]).assets == stages()
    assert (desk.rows(), desk.actions()) == (rows, actions)


def test_a_range_of_partitions_loads_in_one_run_and_a_held_one_blocks_no_other(desk, deploy):
    desk.onboard("sales_2026-01.csv", JANUARY)
    desk.ingest("sales_2026-02.csv", sales(("C", "many"), ("D", 20)))
    desk.ingest("sales_2026-03.csv", sales(("E", 12), ("F", 22)))
    dagster = deploy()
    dagster.tick(RESUME)
    first, _, last = dagster.partitions()
    tags = {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}
    keys = [dg.AssetKey.from_user_string(asset) for asset in stages()]
    assert dagster.launch(dg.RunRequest(asset_selection=keys, tags=tags)).failure == ""
    assert dagster.materialized("shop/published") == [first, last]
    assert len(desk.rows()) == 4


def test_a_partition_that_is_no_delivery_is_refused_plainly(deploy):
    dagster = deploy()
    dagster.instance.add_dynamic_partitions("shop_deliveries", ["made-up"])
    assert "'made-up' is no delivery of shop" in dagster.materialize("shop/published", partition="made-up").failure


def test_any_file_name_gives_a_short_plain_partition_key(desk, deploy):
    desk.ingest(f"売上...|[{'x' * 150}].csv", JANUARY)
    dagster = deploy()
    dagster.tick(RESUME)
    assert dagster.partitions()[0][:-8] == f"0001-{'x' * 40}-"


@pytest.mark.parametrize(
    "cell",
    [
        "![x](http://a.example/x.png)",
        "<img src=x>",
        "a | b\n# c",
        "`c` **b** _i_ a_b_ ~~s~~",
        "\\*a\\*",
        "&lt;",
        "1. a",
    ],
)
def test_a_senders_text_stays_text_in_markdown(cell):
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown.table(["h"], [[cell]]))
    blocks += MarkdownIt("commonmark").parse(markdown.bullets([cell]))
    _, *inlines = [block.children for block in blocks if block.type == "inline"]
    shown = [[(token.type, token.content.replace("\u2060", "")) for token in tokens] for tokens in inlines]
    assert shown == [[("text", " ".join(cell.split()))]] * 2


def test_a_queued_backfill_is_carried_out_by_partition_and_finished_by_the_sensor(desk, deploy):
    desk.onboard("sales_2026-01.csv", sales(("A", 10), ("B", 20)))
    desk.send("sales_2026-02.csv", sales(("C", 11), ("D", 21)))
    dagster = deploy()
    dagster.runs()
    spec = desk.propose("--force")["spec"]
    desk.ok("rule", "scale", spec, "amount", "2")
    desk.ok("backfill", desk.approve(spec), "--queue", actor="lee")
    assert not dagster.materialize("shop/published", partition=dagster.partitions()[0]).failure
    assert [amount for _, amount in desk.amounts()] == [20, 40, 11, 21]
    dagster.runs()
    assert [amount for _, amount in desk.amounts()] == [20, 40, 22, 42]
