"""The sensors and their runs in this process, with no daemon."""

from collections.abc import Sequence
from dataclasses import dataclass

import dagster as dg

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@dataclass(frozen=True)
class Run:
    id: str
    assets: list[str]
    """Those that it materialized, in order."""
    failure: str
    """Empty if it succeeded."""


class Inline:
    def __init__(self, definitions: dg.Definitions, instance: dg.DagsterInstance) -> None:
        self.definitions = definitions
        self.instance = instance
        self._repository = definitions.get_repository_def()
        self._cursors: dict[str, str | None] = {}

    def settle(self) -> list[Run]:
        """Ticks until the sensors have nothing more to say. Returns the runs that they asked for."""
        results: list[Run] = []
        while True:
            before, count = dict(self._cursors), len(results)
            for sensor in self._repository.sensor_defs:
                if not isinstance(sensor, dg.AutomationConditionSensorDefinition):
                    results += map(self.launch, self.tick(sensor.name))
            if (before, count) == (self._cursors, len(results)):
                return results

    def tick(self, name: str) -> Sequence[dg.RunRequest]:
        with dg.build_sensor_context(
            instance=self.instance,
            instance_ref=self.instance.get_ref(),  # Dagster checks partitions only through this
            cursor=self._cursors.get(name),
            repository_def=self._repository,
            sensor_name=name,
        ) as context:
            result = self._repository.get_sensor_def(name).evaluate_tick(context)
        for event in result.asset_events:
            self.instance.report_runless_asset_event(event)
        for added in result.dynamic_partitions_requests or ():
            self.instance.add_dynamic_partitions(added.partitions_def_name, added.partition_keys)
        self._cursors[name] = result.cursor
        return result.run_requests or ()

    def materialize(self, *assets: str, partition: str | None = None) -> Run:
        keys = [dg.AssetKey.from_user_string(asset) for asset in assets]
        return self.launch(dg.RunRequest(asset_selection=keys, partition_key=partition))

    def launch(self, request: dg.RunRequest) -> Run:
        result = self.definitions.resolve_implicit_global_asset_job_def().execute_in_process(
            run_config={**request.run_config, **_QUIET},
            instance=self.instance,
            partition_key=request.partition_key,
            asset_selection=request.asset_selection,
            tags=request.tags,
            raise_on_error=False,
        )
        keys = (event.asset_key for event in result.get_asset_materialization_events())
        failures = [event.step_failure_data.error_display_string for event in result.get_step_failure_events()]
        failure = "" if result.success else "\n".join(failures) or "It did not start."
        return Run(result.run_id, [key.to_user_string() for key in keys if key], failure)
