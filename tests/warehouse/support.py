"""Typed files and loads, made without the rest of the pipeline."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from schemagate_dagster.domain.loads import KeyScope, Load
from schemagate_dagster.domain.schema import LINEAGE, Field, Schema
from schemagate_dagster.warehouse import Warehouse

ID_AND_VALUE = {"id": pa.int64(), "value": pa.string()}
INGESTED_AT = datetime(2026, 3, 1, 12, 30, tzinfo=UTC)


class Archive:
    """Numbers deliveries as they are made, and notes which files are fetched."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.fetched: list[str] = []
        self._deliveries = 0

    def fetch(self, typed: str) -> Path:
        self.fetched.append(typed)
        return self.folder / typed

    def load(
        self,
        rows: Sequence[Sequence[Any]],
        types: dict[str, pa.DataType] = ID_AND_VALUE,
        *,
        key: tuple[str, ...] = ("id",),
        scope: KeyScope = "feed",
        feed: str = "acme",
        day: int = 1,
        crs: str | None = None,
    ) -> Load:
        self._deliveries += 1
        columns = {name: pa.array([row[i] for row in rows], kind) for i, (name, kind) in enumerate(types.items())}
        columns["_sheet"] = pa.nulls(len(rows), pa.string())
        columns["_row_number"] = pa.array(range(2, len(rows) + 2), pa.int64())
        typed = hashlib.sha256(repr((rows, types)).encode()).hexdigest()
        pq.write_table(pa.table(columns), self.folder / typed)
        fields = tuple(
            Field(name=name, type="geometry", crs=crs) if kind == pa.binary() else Field(name=name)
            for name, kind in types.items()
            if not name.startswith("ext_")
        )
        contract = Schema(name="items", key=key, fields=fields)
        number = self._deliveries
        return Load(number, feed, 1, date(2026, 1, day), typed, contract, scope, f"o'{number}.csv", typed, INGESTED_AT)


def records(warehouse: Warehouse, table: str = "items") -> list[dict[str, Any]]:
    return [row for batch in warehouse.read(table) for row in batch.to_pylist()]


def content(warehouse: Warehouse, table: str = "items") -> list[tuple[Any, ...]]:
    """Without lineage, in the order of deliveries."""
    return [tuple(value for name, value in row.items() if name not in LINEAGE) for row in records(warehouse, table)]
