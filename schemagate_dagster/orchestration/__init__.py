"""The pipeline as Dagster assets and sensors. Dagster's partitions and events are a cache that no decision reads."""

from schemagate_dagster.orchestration.build import build_definitions
from schemagate_dagster.orchestration.component import SchemagateComponent
from schemagate_dagster.orchestration.resource import WarehouseResource

__all__ = ["SchemagateComponent", "WarehouseResource", "build_definitions"]
