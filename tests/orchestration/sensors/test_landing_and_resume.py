import os
import threading
import time
from types import SimpleNamespace

import dagster as dg
import fsspec
import pytest

from schemagate_dagster import landing
from schemagate_dagster.orchestration.sensors import landing as sensor
from tests.orchestration.support import LANDING, RESUME, stages
from tests.servers import eventually
from tests.support import sales

JANUARY, FEBRUARY = sales(("A", 10), ("B", 20)), sales(("C", 11), ("D", 21))


def test_a_dropped_file_waits_for_approval_without_a_failed_run_and_then_loads(desk, deploy):
    dagster = deploy()
    dagster.drop("sales_2026-01.csv", JANUARY)
    assert dagster.runs() == [stages(4)]
    waiting = dagster.check("shop/approval_check", "approved")
    assert (waiting.passed, waiting.severity) == (False, dg.AssetCheckSeverity.WARN)
    assert waiting.partition == dagster.partitions()[0]
    assert "approve 1" in dagster.latest("shop/proposed_spec")["next"]
    assert desk.rows() == []

    desk.approve(1)
    assert dagster.runs() == [[*stages(), "sales"]]
    assert dagster.check("shop/approval_check", "approved").passed
    assert dagster.latest("shop/approval_check")["approved by"] == "omar"
    assert dagster.latest("sales")["dagster/row_count"] == 2


def test_a_held_file_gets_a_remedy_and_replays_only_after_the_switch(desk, deploy):
    desk.onboard("sales_2026-01.csv", JANUARY)
    dagster = deploy()
    dagster.drop("sales_2026-02.csv", FEBRUARY.replace("Customer", "Client"))
    assert dagster.runs() == [stages(4)]
    assert not dagster.check("shop/drift_report", "not_held").passed

    desk.approve(2)
    assert dagster.runs() == []
    assert "switch 2" in dagster.latest("shop/proposed_spec")["next"]
    desk.ok("switch", 2, actor="lee")
    assert dagster.runs() == [[*stages(), "sales"]]
    assert len(desk.rows()) == 4


def test_a_file_is_taken_once_it_has_stopped_growing_however_old_its_timestamp(desk, deploy):
    dagster = deploy()
    for content in (JANUARY[:40], JANUARY):
        os.utime(dagster.drop("sales.csv", content), (1e9, 1e9))
        assert not dagster.tick(LANDING)
        assert "delivery.received" not in desk.actions()
    assert len(dagster.tick(LANDING)) == 1
    assert not dagster.tick(RESUME), "the landing sensor has asked for the run already"


def test_under_a_daemon_one_tick_takes_a_quiet_file_but_never_a_growing_one(desk, deploy, monkeypatch):
    dagster, pauses = deploy(), []
    dagster.drop("whole.csv", JANUARY)
    dagster.drop("growing.csv", FEBRUARY[:40])
    for part in ("shp", "shx", "dbf"):
        dagster.drop(f"plots.{part}", part)

    def upload_goes_on(seconds):
        pauses.append(seconds)
        dagster.drop("growing.csv", FEBRUARY[: 40 + len(pauses)])
        dagster.drop("plots.prj", "prj")

    monkeypatch.setattr(dg.SensorEvaluationContext, "last_tick_completion_time", time.time())
    monkeypatch.setattr(landing, "time", SimpleNamespace(time=time.time, sleep=upload_goes_on))
    assert ["whole" in request.partition_key for request in dagster.tick(LANDING)] == [True]
    assert not dagster.tick(LANDING), "a file that was seen to grow needs two ticks that agree"
    assert len(pauses) == 1 and 0 < pauses[0] <= 5


def test_a_taken_file_is_not_opened_again_even_without_a_cursor(desk, deploy):
    path = desk.landing() / "sales.csv"
    path.write_text(JANUARY)
    desk.do("run")
    before, status = desk.actions(), path.stat()
    path.write_text(JANUARY.replace("10", "99"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert deploy().runs() == []
    assert desk.actions() == before


def test_work_at_the_command_line_appears_once_and_is_not_done_again(desk, deploy):
    desk.onboard("sales_2026-01.csv", JANUARY)
    dagster = deploy()
    assert dagster.runs() == []
    assert len(dagster.partitions()) == 1
    assert all(dagster.materialized(asset) == dagster.partitions() for asset in stages())
    assert dagster.latest("sales")["dagster/row_count"] == 2

    assert deploy().runs() == []
    assert len(dagster.instance.fetch_materializations(dg.AssetKey("sales"), 9).records) == 1
    desk.ok("retract", 1, "--reason", "sent in error", actor="omar")
    dagster.runs()
    assert dagster.latest("shop/published")["dagster/row_count"] == dagster.latest("sales")["dagster/row_count"] == 0
    assert dagster.partitions() == [], "a retracted file does not count as materialized"
    desk.ok("restore", 1, "--reason", "it was right", actor="omar")
    dagster.runs()
    assert dagster.partitions() == dagster.materialized("shop/published")
    assert dagster.latest("sales")["dagster/row_count"] == 2


def test_a_crowd_of_files_shares_one_run(desk, deploy):
    desk.onboard("sales_2026-01-01.csv", JANUARY)
    dagster = deploy()
    for day in range(2, 6):
        dagster.drop(f"sales_2026-01-0{day}.csv", sales((f"A{day}", 10), (f"B{day}", 20)))
    assert len(dagster.runs()) == 1
    for tags in ({"feed/shop": "sales"}, {f"file/{dagster.partitions()[2]}": "sales_2026-01-03.csv"}):
        assert len(dagster.instance.get_runs(dg.RunsFilter(tags=tags))) == 1
    assert len(dagster.materialized("shop/published")) == 5
    assert len(desk.rows()) == 10


def test_one_bad_file_or_feed_stops_no_other(desk, deploy):
    desk.onboard("sales_2026-01.csv", JANUARY)
    desk.configure("broken", tolerance="much")
    desk.configure("astray", landing="no/such/folder")
    dagster = deploy()
    dagster.drop("photo.csv", b"\x89PNG\r\n\x1a\n\0\0\0")
    dagster.drop("sales_2026-02.csv", FEBRUARY)
    assert len(dagster.runs()) == 1
    assert len(desk.rows()) == 4
    assert len(dagster.materialized("shop/raw")) == 3
    broken = dagster.definitions.resolve_asset_graph().get(dg.AssetKey(["broken", "raw"]))
    assert "tolerance" in broken.description


def test_a_failed_run_is_asked_for_again_after_a_pause_under_a_new_key(desk, deploy):
    desk.ingest("sales.csv", JANUARY)
    dagster = deploy()
    [first] = dagster.tick(RESUME)
    run = dagster.instance.add_run(
        dg.DagsterRun("job", tags=first.tags, asset_selection=frozenset(first.asset_selection))
    )
    assert not dagster.tick(RESUME), "the feed is busy"
    dagster.instance.report_run_failed(run)
    assert not dagster.tick(RESUME), "it is too soon"
    with dagster.instance.run_storage.connect() as connection:
        connection.exec_driver_sql("UPDATE runs SET update_timestamp = '2020-01-01 00:00:00'")
    [second] = dagster.tick(RESUME)
    assert second.run_key != first.run_key


def test_many_feeds_with_a_file_each_share_one_run(desk, deploy):
    feeds = [f"shop{number}" for number in range(5)]
    for feed in feeds:
        desk.configure(feed)
        (desk.landing(feed) / "sales.csv").write_text(JANUARY)
    dagster = deploy()
    assert dagster.runs() == [[asset for feed in feeds for asset in stages(4, feed)]]


def test_a_file_that_cannot_be_opened_stops_no_other_and_is_tried_again(desk, deploy, monkeypatch):
    desk.onboard("sales_2026-01.csv", JANUARY)
    dagster, fetch = deploy(), landing.fetch
    dagster.drop("sales_2026-02.csv", FEBRUARY)
    dagster.drop("sales_2026-03.csv", sales(("E", 12), ("F", 22)))
    with monkeypatch.context() as patch:
        patch.setattr(landing, "fetch", lambda file, into: into if "-02" in file.name else fetch(file, into))
        dagster.runs()
    assert len(desk.rows()) == 4
    assert "Is a directory" in desk.ok("audit", "show", "--json").out
    dagster.runs()
    assert len(desk.rows()) == 6


@pytest.mark.parametrize("slow", ["scan", "fetch"])
def test_a_folder_or_a_copy_that_hangs_outlasts_the_tick_and_stalls_no_other_feed(desk, deploy, monkeypatch, slow):
    desk.configure("far", landing=f"memory://{desk.folder.name}")
    fsspec.filesystem("memory").pipe(f"/{desk.folder.name}/far.csv", JANUARY.encode())
    dagster, answering, original = deploy(), threading.Event(), getattr(landing, slow)
    dagster.drop("near.csv", JANUARY)

    def hang(place, *rest):
        if "memory://" in place if slow == "scan" else place.name == "far.csv":
            answering.wait()
        return original(place, *rest)

    def asked_for():
        return [request.partition_key for request in dagster.tick(LANDING)]

    monkeypatch.setattr(landing, slow, hang)
    monkeypatch.setattr(sensor, "_LISTING_SECONDS", 0.1)
    monkeypatch.setattr(sensor, "_TAKING_SECONDS", 0.1)
    try:
        assert ["near" in key for key in eventually(asked_for)] == [True]
    finally:
        answering.set()
    assert ["far" in key for key in eventually(asked_for)] == [True]
