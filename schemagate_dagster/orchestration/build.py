"""A project as `Definitions`."""

from collections.abc import Sequence
from pathlib import Path

import dagster as dg

from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.orchestration.assets import feed_assets, table_asset
from schemagate_dagster.orchestration.catalog import read_catalog
from schemagate_dagster.orchestration.guarantees import guarantee_checks
from schemagate_dagster.orchestration.resource import WarehouseResource
from schemagate_dagster.orchestration.sensors.alerts import alerts_sensor
from schemagate_dagster.orchestration.sensors.landing import landing_sensor
from schemagate_dagster.orchestration.sensors.resume import resume_sensor


def build_definitions(
    project: Path | str | None = None, *, key_prefix: str | Sequence[str] = (), resource_key: str = "duckdb"
) -> dg.Definitions:
    """The assets, sensors and DuckDB resource of the project in that folder, to merge with your own definitions."""
    files = ProjectFiles.find(Path(project) if project else None)
    prefix = key_prefix.split("/") if isinstance(key_prefix, str) else key_prefix
    catalog = read_catalog(files, tuple(filter(None, prefix)))
    return dg.Definitions(
        assets=[
            *(feed_assets(catalog, feed) for feed in catalog.feeds),
            *(table_asset(catalog, table) for table in catalog.tables),
        ],
        asset_checks=guarantee_checks(catalog),
        sensors=[landing_sensor(catalog), resume_sensor(catalog), alerts_sensor(catalog)],
        resources={resource_key: WarehouseResource.of(files)},
    )
