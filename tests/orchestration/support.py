"""A desk whose project also runs in Dagster, sensors and all, in this process."""

import dagster as dg

from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.orchestration.hosting.inline import Inline
from schemagate_dagster.orchestration.hosting.standalone import standalone_definitions

LANDING, RESUME = "schemagate_landing", "schemagate_resume"
STAGES = ["raw", "profile", "drift_report", "proposed_spec", "approval_check", "published"]


class Deployment(Inline):
    def __init__(self, desk, instance):
        super().__init__(standalone_definitions(ProjectFiles(desk.root)), instance)
        self.desk = desk

    def drop(self, name, content, feed="shop"):
        path = self.desk.landing(feed) / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def runs(self):
        """What each run that the sensors asked for materialized. All of them must succeed."""
        runs = self.settle()
        failures = [run.failure for run in runs if run.failure]
        assert not failures, failures[0]
        return [run.assets for run in runs]

    def partitions(self, feed="shop"):
        return self.instance.get_dynamic_partitions(f"{feed}_deliveries")

    def materialized(self, asset):
        return sorted(self.instance.get_materialized_partitions(dg.AssetKey.from_user_string(asset)))

    def latest(self, asset):
        event = self.instance.get_latest_materialization_event(dg.AssetKey.from_user_string(asset))
        return {name: entry.value for name, entry in event.asset_materialization.metadata.items()}

    def check(self, asset, name):
        key = dg.AssetCheckKey(dg.AssetKey.from_user_string(asset), name)
        return self.instance.get_latest_asset_check_evaluation_record(key).evaluation


def stages(count=6, feed="shop"):
    return [f"{feed}/{stage}" for stage in STAGES[:count]]
