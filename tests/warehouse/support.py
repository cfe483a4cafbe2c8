"""Typed files and loads, made without the rest of the pipeline."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import psycopg
import pyarrow as pa
import pyarrow.parquet as pq

from schemagate_dagster.domain.loads import KeyScope, Load
from schemagate_dagster.domain.schema import LINEAGE, Field, Schema
from schemagate_dagster.warehouse import Warehouse

SCRATCH = "scratch [a=1]"
ID_AND_VALUE = {"id": pa.int64(), "value": pa.string()}
INGESTED_AT = datetime(2026, 3, 1, 12, 30, tzinfo=UTC)

POINT = bytes.fromhex("0101000000000000000000f83f0000000000000040")
EVERY_TYPE = {
    "id": pa.int64(),
    "text": pa.string(),
    "money": pa.decimal128(38, 9),
    "ratio": pa.float64(),
    "day": pa.date32(),
    "moment": pa.timestamp("us", "UTC"),
    "flag": pa.bool_(),
    "shape": pa.binary(),
}
HARD_VALUES = [
    (
        2**63 - 1,
        '\'; DROP TABLE items; -- "é", 東京 %s ?\r\n\\.\n\\N',
        Decimal("12345678901234567890123456789.123456789"),
        0.1 + 0.2,
        date(1, 1, 1),
        datetime(2026, 3, 29, 1, 30, 0, 123456, UTC),
        True,
        POINT,
    ),
    (-(2**63), "", Decimal("-0.000000001"), 1e300, date(9999, 12, 31), datetime(1890, 1, 1, tzinfo=UTC), False, None),
    (0, None, None, None, None, None, None, None),
]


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
        return Load(
            number,
            feed,
            1,
            (date(2026, 1, day), number, 0),
            typed,
            contract,
            scope,
            f"o'{number}.csv",
            typed,
            INGESTED_AT,
        )


def records(warehouse: Warehouse, table: str = "items") -> list[dict[str, Any]]:
    with warehouse.content(table) as found:
        return found.batches().read_all().to_pylist()


def content(warehouse: Warehouse, table: str = "items") -> list[tuple[Any, ...]]:
    """Without lineage, in the order of deliveries."""
    return [tuple(value for name, value in row.items() if name not in LINEAGE) for row in records(warehouse, table)]


def by_hand(url: str, sql: str) -> list[tuple[Any, ...]]:
    """Runs SQL as a user's own client would."""
    kind, _, path = url.partition(":///")
    if kind == "duckdb":
        config = {"autoinstall_known_extensions": False, "temp_directory": f"{Path(path).parent}/{SCRATCH}/spill"}
        client = duckdb.connect(path, config=config)
    else:
        client = (
            sqlite3.connect(path, isolation_level=None) if kind == "sqlite" else psycopg.connect(url, autocommit=True)
        )
    with closing(client):
        cursor = client.execute(sql)
        return cursor.fetchall() if cursor.description else []
