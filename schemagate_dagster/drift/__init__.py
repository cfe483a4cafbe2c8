"""Compares a delivery with its spec and with the feed's accepted deliveries. It finds, and never records or mends."""

from schemagate_dagster.drift.baseline import Observed
from schemagate_dagster.drift.measures import FieldMeasures, Measures
from schemagate_dagster.drift.measuring import measure
from schemagate_dagster.drift.moved_columns import returned_columns
from schemagate_dagster.drift.renames import Rename, find_renames
from schemagate_dagster.drift.shape import compare_shape
from schemagate_dagster.drift.values import compare_values

__all__ = [
    "FieldMeasures",
    "Measures",
    "Observed",
    "Rename",
    "compare_shape",
    "compare_values",
    "find_renames",
    "measure",
    "returned_columns",
]
