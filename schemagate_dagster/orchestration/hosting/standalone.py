"""A project as a code location of its own, with the assets of its `downstream.py`."""

import logging
import runpy
import traceback
import warnings
from pathlib import Path

import dagster as dg

from schemagate_dagster.config import ProjectFiles, load_settings
from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.orchestration import markdown
from schemagate_dagster.orchestration.build import build_definitions
from schemagate_dagster.orchestration.hosting import workers

PROJECT_VARIABLE = "SCHEMAGATE_PROJECT"
DOWNSTREAM_FILE = "downstream.py"
_NAME = "schemagate_downstream"
_AUTOMATION_SECONDS = 10
"""With Dagster's default of 30, a downstream asset would wait longer than the load took."""


def standalone_definitions(files: ProjectFiles) -> dg.Definitions:
    # Backfills read the executor only from here.
    executor = dg.Definitions(executor=workers.executor(load_settings(files.root)))
    own, path = build_definitions(files.root), files.root / DOWNSTREAM_FILE
    try:
        downstream = _downstream(path)
        _require_fit(downstream, own)
    except (Exception, SystemExit) as error:  # whatever is wrong with it, files are still taken and loaded
        downstream = _stand_in(path, error)
    return dg.Definitions.merge(own, downstream, executor)


def _downstream(path: Path) -> dg.Definitions:
    values = runpy.run_path(str(path)).values() if path.is_file() else ()
    assets = [value for value in values if isinstance(value, dg.AssetsDefinition)]
    if not any(asset.automation_conditions_by_key for asset in assets):
        return dg.Definitions(assets=assets)
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        sensor = dg.AutomationConditionSensorDefinition(
            _NAME,
            description=f"Runs the assets of {DOWNSTREAM_FILE} by their automation conditions.",
            target=dg.AssetSelection.assets(*assets),
            minimum_interval_seconds=_AUTOMATION_SECONDS,
            default_status=dg.DefaultSensorStatus.RUNNING,
        )
    return dg.Definitions(assets=assets, sensors=[sensor])


def _require_fit(downstream: dg.Definitions, own: dg.Definitions) -> None:
    """Only the assets that it touches are validated with it, since a thousand feeds take seconds."""
    theirs = [asset for asset in downstream.assets or () if isinstance(asset, dg.AssetsDefinition)]
    if not theirs:
        return
    defined = {key for asset in theirs for key in asset.keys}
    touched = defined | {key for asset in theirs for key in asset.dependency_keys}
    ours = [asset for asset in own.assets or () if isinstance(asset, dg.AssetsDefinition) and asset.keys & touched]
    if taken := sorted(key.to_user_string() for asset in ours for key in asset.keys & defined):
        raise Invalid(f"The asset {taken[0]} is schemagate's own. Give yours another name.")
    neighbours = dg.Definitions(assets=ours, resources=own.resources)
    dg.Definitions.validate_loadable(dg.Definitions.merge(neighbours, downstream))


def _stand_in(path: Path, error: BaseException) -> dg.Definitions:
    """One asset, which says what is wrong."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    place = f"{path.name}, line {lines[-1]}" if lines else path.name
    fault = f"{place}: {type(error).__name__}: {error}"
    logging.getLogger(__name__).warning("The assets of %s are left out until this is fixed. %s", path.name, fault)

    @dg.asset(name=_NAME, description=f"**{path.name} is broken.** {markdown.text(fault)}")
    def broken() -> None:
        raise dg.Failure(fault)

    return dg.Definitions(assets=[broken])
