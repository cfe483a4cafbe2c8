"""A table's copy as Parquet, which carries the claim of the log that wrote it."""

from datetime import datetime
from pathlib import Path

import duckdb

from schemagate_dagster.engine import Engine, exactly, parquet
from schemagate_dagster.warehouse.claims import Holding, Origin
from schemagate_dagster.warehouse.dialects import iso_timestamp
from schemagate_dagster.warehouse.exporting import file_name, whole_file, write_parquet
from schemagate_dagster.warehouse.tables import Warehouse

_CLAIM = "schemagate_claim"


def mirror(warehouse: Warehouse, table: str, folder: Path, claim: str | None = None) -> Path:
    """Replaces `<folder>/<table>.parquet` in one step, so that a reader needs no lock and never sees half of it."""
    out = folder / file_name(table)
    with warehouse.content(table) as content, whole_file(out) as draft:
        write_parquet(content, draft, {_CLAIM: claim} if claim else None)
    return out


def mirror_holding(db: Engine, file: Path) -> Holding:
    """A file that is missing, damaged or without lineage holds nobody's rows."""
    claims = f"SELECT decode(value) FROM parquet_kv_metadata({exactly(file)}) WHERE key = '{_CLAIM}'"
    arrived = iso_timestamp("_ingested_at")
    distinct = f"SELECT DISTINCT _feed, _delivery_id, _content_hash, _ingested_at FROM {parquet(file)}"
    origins = f"SELECT _feed, _delivery_id, _content_hash, {arrived} FROM ({distinct})"
    try:
        if found := db.execute(claims).fetchall():
            return Holding(found[0][0])
        found = db.execute(origins).fetchall()
        return Holding(None, [Origin(feed, n, digest, datetime.fromisoformat(at)) for feed, n, digest, at in found])
    except duckdb.Error:
        return Holding(None)
