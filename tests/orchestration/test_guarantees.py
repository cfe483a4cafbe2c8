from datetime import timedelta

import dagster as dg
import pytest

from schemagate_dagster.orchestration import build_definitions
from tests.alerts.support import BAD, GOOD, Webhook, set_routes

ALERTS = "schemagate_alerts"
ON_TIME = dg.AssetCheckKey(dg.AssetKey(["shop", "published"]), "on_time")


@pytest.fixture
def hook(desk, monkeypatch):
    with Webhook() as server:
        monkeypatch.setenv("OPS", server.url("ops"))
        yield server
        server.shutdown()


def test_only_a_feed_that_states_guarantees_has_their_checks_and_a_freshness_policy(desk):
    desk.configure("plain")
    desk.configure("monthly", guarantees={"due": "0 9 5 * *", "grace": "2d", "every": "month"})
    desk.configure("office", guarantees={"due": "*/5 9-16 * * 1-5"})
    graph = build_definitions(desk.root).resolve_asset_graph()
    plain, monthly, office = (graph.get(dg.AssetKey([feed, "published"])) for feed in ("plain", "monthly", "office"))
    assert [key.name for key in plain.check_keys] == ["nothing_waits"] and plain.freshness_policy is None
    assert sorted(key.name for key in monthly.check_keys) == ["complete", "nothing_waits", "on_time"]
    assert monthly.freshness_policy == dg.FreshnessPolicy.time_window(timedelta(33), timedelta(31))
    assert office.freshness_policy == dg.FreshnessPolicy.time_window(timedelta(days=2, hours=16, minutes=5))


def test_the_checks_follow_the_timetable_without_a_file_and_fail_no_run(desk, deploy):
    desk.onboard("sales_2025-01.csv", GOOD)
    desk.configure(guarantees={"every": "month"})
    dagster = deploy()
    dagster.tick(ALERTS)
    assert not dagster.check("shop/published", "on_time").passed
    assert "is missing" in dagster.check("shop/published", "complete").description
    dagster.drop("sales_2025-02.csv", GOOD.replace("10", "11"))
    assert dagster.runs() and desk.amounts() == [("A", 11), ("B", 20)]
    dagster.drop("sales_2025-03.csv", BAD)
    assert dagster.runs()
    desk.ok("excuse", "--feed", "shop", "--period", "2025-03", "--through", "2100-01-31", "--reason", "Closed.")
    dagster.tick(ALERTS)
    assert all(dagster.check("shop/published", name).passed for name in ("on_time", "complete"))
    assert "feed.overdue" not in desk.actions()
    job = dagster.definitions.resolve_implicit_global_asset_job_def()
    alone = job.get_subset(asset_selection=set(), asset_check_selection={ON_TIME})
    assert [check.passed for check in alone.execute_in_process().get_asset_check_evaluations()] == [True]


def test_the_sensor_sends_a_hold_and_a_failed_run_once_each(desk, deploy, hook):
    desk.onboard("first.csv", GOOD)
    set_routes(desk)
    dagster = deploy()
    dagster.drop("second.csv", BAD)
    dagster.runs()
    assert [post["title"] for post in hook.take()] == ["[schemagate project] 1 held file in shop"]
    dagster.instance.add_dynamic_partitions("shop_deliveries", ["stray"])
    for _ in range(2):
        run = dagster.materialize("shop/raw", partition="stray")
        dagster.tick(ALERTS)
    [post] = hook.take()
    assert run.failure and "The Dagster run" in post["message"] and "'stray' is no delivery" in post["message"]
    dagster.materialize("shop/raw", partition=dagster.partitions()[0])
    dagster.tick(ALERTS)
    assert desk.actions()[-1] == "run.recovered"
