"""Rows in the engine, on their way out."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from schemagate_dagster.domain.schema import LINEAGE
from schemagate_dagster.engine import Engine, identifier, literal
from schemagate_dagster.warehouse.columns import Column
from schemagate_dagster.warehouse.dialects import iso_timestamp

if TYPE_CHECKING:
    import pyarrow

_BATCH_ROWS = 65_536


@dataclass(frozen=True)
class Content:
    """A table's content at one moment, with geometry as WKB."""

    engine: Engine
    table: str
    rows: str
    columns: tuple[Column, ...]

    @property
    def shapes(self) -> list[Column]:
        return [column for column in self.columns if column.type == "GEOMETRY"]

    def select(self, cells: str) -> str:
        """In an order that depends only on the content. Unpivoted rows share their place in the file."""
        order = ["_delivery_id", "_sheet", "_row_number", *(c.name for c in self.columns if c.name not in LINEAGE)]
        by = ", ".join(f"content.{identifier(name)}" for name in order)
        return f"SELECT {cells} FROM {self.rows} AS content ORDER BY {by}"

    def batches(self, cells: str = "*") -> "pyarrow.RecordBatchReader":
        return self.engine.sql(self.select(cells)).to_arrow_reader(_BATCH_ROWS)

    def copy(self, cells: str, path: Path, options: str) -> int:
        return int(self.engine.execute(f"COPY ({self.select(cells)}) TO {literal(path)} ({options})").fetchall()[0][0])


def as_text(column: Column) -> str:
    """SQL for a cell in a text format. The engine spells the other types exactly."""
    value = f"content.{identifier(column.name)}"
    if column.type == "GEOMETRY":
        return f"ST_AsText(ST_GeomFromWKB({value}))"
    return iso_timestamp(value) if column.type == "TIMESTAMPTZ" else value
