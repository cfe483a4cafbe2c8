"""A project as a code location of its own, with the assets of its `downstream.py`."""

import runpy
import warnings
from pathlib import Path

import dagster as dg

from schemagate_dagster.config import ProjectFiles, load_settings
from schemagate_dagster.orchestration.build import build_definitions
from schemagate_dagster.orchestration.hosting import workers

PROJECT_VARIABLE = "SCHEMAGATE_PROJECT"
DOWNSTREAM_FILE = "downstream.py"


def standalone_definitions(files: ProjectFiles) -> dg.Definitions:
    # Backfills read the executor only from here.
    executor = dg.Definitions(executor=workers.executor(load_settings(files.root)))
    return dg.Definitions.merge(build_definitions(files.root), _downstream(files.root / DOWNSTREAM_FILE), executor)


def _downstream(path: Path) -> dg.Definitions:
    values = runpy.run_path(str(path)).values() if path.is_file() else ()
    assets = [value for value in values if isinstance(value, dg.AssetsDefinition)]
    if not any(asset.automation_conditions_by_key for asset in assets):
        return dg.Definitions(assets=assets)
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        sensor = dg.AutomationConditionSensorDefinition(
            "schemagate_downstream",
            description=f"Runs the assets of {DOWNSTREAM_FILE} by their automation conditions.",
            target=dg.AssetSelection.assets(*assets),
            minimum_interval_seconds=10,
            default_status=dg.DefaultSensorStatus.RUNNING,
        )
    return dg.Definitions(assets=assets, sensors=[sensor])
