"""What Dagster's UI is told, through its GraphQL, as files wait, load, are held and are dismissed."""

import logging
import sys
from pathlib import Path

import dagster as dg
import pytest
from dagster._core.remote_origin import InProcessCodeLocationOrigin
from dagster._core.test_utils import InProcessTestWorkspaceLoadTarget
from dagster._core.types.loadable_target_origin import LoadableTargetOrigin
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._daemon.backfill import execute_backfill_iteration
from dagster_graphql.test.utils import execute_dagster_graphql

from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.orchestration.hosting import home
from tests.orchestration.support import Deployment
from tests.support import sales

SITE = "http://127.0.0.1:3001"
RUNS_AT_ONCE = """
storage: {sqlite: {base_dir: .schemagate/dagster}}
run_coordinator: {module: dagster._core.run_coordinator, class: DefaultRunCoordinator}
run_launcher: {module: dagster._core.launcher.sync_in_memory_run_launcher, class: SyncInMemoryRunLauncher}
compute_logs: {module: dagster._core.storage.noop_compute_log_manager, class: NoOpComputeLogManager}
"""
ENTRIES = """metadataEntries { label
  ... on TextMetadataEntry { value: text } ... on UrlMetadataEntry { value: url }
  ... on MarkdownMetadataEntry { value: mdStr } ... on PathMetadataEntry { value: path } }"""
ASSET = """query($path: [String!]!, $partitions: [String!]) { assetNodeOrError(assetKey: {path: $path}) {
  ... on AssetNode { staleStatus partitionKeys partitionStats { numMaterialized }
    assetMaterializations(partitions: $partitions, limit: 1) { ENTRIES }
    assetObservations(partitions: $partitions, limit: 1) { ENTRIES }
    assetChecksOrError { ... on AssetChecks { checks { name description
      executionForLatestMaterialization { status } } } } } } }""".replace("ENTRIES", ENTRIES)
CHECK = """query($path: [String!]!, $name: String!) {
  assetCheckExecutions(assetKey: {path: $path}, checkName: $name, limit: 1) {
    evaluation { success description ENTRIES } } }""".replace("ENTRIES", ENTRIES)
LAUNCH = """mutation($partition: String!) { launchRun(executionParams: {
  selector: {repositoryLocationName: "here", repositoryName: "__repository__", jobName: "__ASSET_JOB",
             assetSelection: [{path: ["shop", "published"]}]},
  executionMetadata: {tags: [{key: "dagster/partition", value: $partition}]}}) {
    ... on LaunchRunSuccess { run { eventConnection { events { ... on LogMessageEvent { level message } } } } } } }"""
EXECUTE_CHECK = """mutation { launchRun(executionParams: {
  selector: {repositoryLocationName: "here", repositoryName: "__repository__", jobName: "__ASSET_JOB",
    assetSelection: [], assetCheckSelection: [{assetKey: {path: ["shop", "published"]}, name: "nothing_waits"}]}}) {
    ... on LaunchRunSuccess { run { id } } } }"""
BACKFILL = """mutation { launchPartitionBackfill(backfillParams: {
  assetSelection: [{path: ["shop", "published"]}], allPartitions: true}) {
    ... on LaunchBackfillSuccess { backfillId } } }"""
BACKFILL_STATUS = (
    "query($id: String!) { partitionBackfillOrError(backfillId: $id) { ... on PartitionBackfill { status } } }"
)


class UI:
    def __init__(self, workspace):
        self.workspace = workspace

    def ask(self, query, **variables):
        [answer] = execute_dagster_graphql(self.workspace.create_request_context(), query, variables).data.values()
        return answer

    def asset(self, name, *partitions):
        return self.ask(ASSET, path=name.split("/"), partitions=list(partitions) or None)

    def shown(self, name, *partitions, events="assetMaterializations"):
        return entries(self.asset(name, *partitions)[events][0])

    def check(self, asset, name):
        evaluation = self.ask(CHECK, path=asset.split("/"), name=name)[0]["evaluation"]
        return evaluation | entries(evaluation)

    def backfill(self):
        """Of all partitions of `published`. Returns how it ended."""
        number = self.ask(BACKFILL)["backfillId"]
        for _ in range(5):
            assert not any(execute_backfill_iteration(self.workspace, logging.getLogger(__name__)))
        return self.ask(BACKFILL_STATUS, id=number)["status"]


def entries(event):
    return {entry["label"]: entry.get("value") for entry in event["metadataEntries"]}


@pytest.fixture
def ui(desk, deploy, monkeypatch):
    monkeypatch.setenv("SCHEMAGATE_DEV_SITE", SITE)
    (desk.root / "dagster.yaml").write_text(RUNS_AT_ONCE)
    code = "from schemagate_dagster.orchestration.hosting.standalone import ProjectFiles, Path, standalone_definitions"
    file = desk.file("location.py", f"{code}\ndefs = standalone_definitions(ProjectFiles(Path({str(desk.root)!r})))")
    target = LoadableTargetOrigin(executable_path=sys.executable, python_file=str(file), attribute="defs")
    location = InProcessTestWorkspaceLoadTarget(InProcessCodeLocationOrigin(target, location_name="here"))
    with home.open_instance(ProjectFiles(desk.root)) as instance, WorkspaceProcessContext(instance, location) as space:
        yield UI(space)


def test_files_that_share_a_run_leave_their_table_in_sync(desk, ui):
    sensors = Deployment(desk, ui.workspace.instance)
    sensors.drop("sales_2026-01.csv", sales(("A", 10), ("B", 20)))
    sensors.runs()
    desk.approve(1)
    sensors.runs()
    sensors.drop("sales_2026-02.csv", sales(("C", 11), ("D", 21)))
    sensors.drop("sales_2026-03.csv", sales(("E", "many"), ("F", 22)))
    assert len(sensors.runs()) == 1
    assert ui.asset("sales")["staleStatus"] == "FRESH"


def test_an_approval_a_hold_and_a_backfill_over_a_dismissed_file(desk, ui):
    sensors = Deployment(desk, ui.workspace.instance)
    sensors.drop("sales_2026-01.csv", sales(("A", 10), ("B", 20)))
    sensors.runs()
    [first] = ui.asset("shop/published")["partitionKeys"]
    events = ui.ask(LAUNCH, partition=first)["run"]["eventConnection"]["events"]
    [warning] = [event["message"] for event in events if event.get("level") == "WARNING"]
    assert "Nothing loaded." in warning and "Spec 1 needs 1 approver" in warning and f"{SITE}/specs/1" in warning
    observed = ui.shown("shop/published", first, events="assetObservations")
    assert observed["status"] in warning and observed["review site"] == f"{SITE}/specs/1"
    assert not ui.check("shop/approval_check", "approved")["success"]
    assert Path(ui.shown("shop/raw")["archived at"]).read_text() == sales(("A", 10), ("B", 20))

    desk.approve(1)
    sensors.runs()
    assert ui.check("shop/approval_check", "approved")["description"] == "Spec 1 is approved by omar."
    assert ui.check("shop/published", "nothing_waits")["success"]
    assert ui.shown("shop/approval_check")["spec"] == "1"
    assert "| Amount | amount |" in ui.shown("shop/published")["column lineage"]
    drift = ui.shown("shop/drift_report")
    assert drift["verdict"] == "no drift found"

    sensors.drop("sales_2026-02.csv", sales(("C", "Zqmany"), ("D", 21)))
    sensors.runs()
    held = ui.check("shop/drift_report", "not_held")
    assert not held["success"] and held["review site"] == f"{SITE}/deliveries/2" and "Zqmany" not in str(held)
    assert not ui.check("shop/approval_check", "approved")["success"]
    sensors.drop("sales_2026-03.csv", sales(("E", 12), ("F", 22)))
    sensors.runs()
    assert ui.workspace.instance.get_run_by_id(ui.ask(EXECUTE_CHECK)["run"]["id"]).is_success
    waits = ui.check("shop/published", "nothing_waits")
    assert not waits["success"] and f"{SITE}/deliveries/2" in waits["waiting"] and "Zqmany" not in str(waits)

    desk.ok("dismiss", 2, "--reason", "Sent in error.", actor="omar")
    sensors.runs()
    assert ui.check("shop/published", "nothing_waits")["success"]
    published = ui.asset("shop/published")
    assert len(published["partitionKeys"]) == published["partitionStats"]["numMaterialized"] == 2
    assert all(check["description"] for check in published["assetChecksOrError"]["checks"])
    assert ui.backfill() == "COMPLETED_SUCCESS"
    assert desk.amounts() == [("A", 10), ("B", 20), ("E", 12), ("F", 22)]
    table = ui.workspace.instance.get_latest_materialization_event(dg.AssetKey("sales")).asset_materialization
    lineage = [column for column in table.metadata["dagster/column_schema"].value.columns if column.name[0] == "_"]
    assert lineage and all(column.description for column in lineage)
