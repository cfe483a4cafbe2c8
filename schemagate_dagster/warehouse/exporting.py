"""A table as a file, written whole or not at all."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

import duckdb

from schemagate_dagster.domain.errors import Invalid, Unavailable
from schemagate_dagster.engine import identifier, literal, spreadsheet_safe
from schemagate_dagster.warehouse.columns import Column
from schemagate_dagster.warehouse.dialects import iso_timestamp
from schemagate_dagster.warehouse.tables import Snapshot, Warehouse

Writer = Callable[[Snapshot, Path], int]


def export(warehouse: Warehouse, table: str, out: Path, raw: bool) -> int:
    """Writes the format that the suffix names, and returns the number of rows."""
    writers: dict[str, Writer] = {
        ".csv": lambda snapshot, path: _write_csv(snapshot, path, raw),
        ".jsonl": _write_json_lines,
        ".ndjson": _write_json_lines,
        ".parquet": _write_parquet,
    }
    if not (write := writers.get(out.suffix.lower())):
        raise Invalid(f"Cannot tell a format from the name {out}. End it in one of: {', '.join(writers)}.")
    with warehouse.snapshot(table) as snapshot:
        try:
            out.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=out.absolute().parent, prefix=".schemagate-") as folder:
                draft = Path(folder, "draft" + out.suffix.lower())
                count = write(snapshot, draft)
                draft.replace(out)
        except (OSError, duckdb.IOException) as error:
            reason = getattr(error, "strerror", None) or error
            raise Unavailable(f"Cannot write {out}: {reason}. Mend that, or name another file.") from error
    return count


def mirror(warehouse: Warehouse, table: str, folder: Path) -> Path:
    """Replaces `<folder>/<table>.parquet` in one step, so that a reader needs no lock and never sees half of it."""
    out = folder / (quote(table, safe=" ") + ".parquet")
    export(warehouse, table, out, raw=True)
    return out


def _as_text(column: Column) -> str:
    value = f"content.{identifier(column.name)}"
    if column.type == "GEOMETRY":
        return f"ST_AsText(ST_GeomFromWKB({value}))"
    return iso_timestamp(value) if column.type == "TIMESTAMPTZ" else value


def _copy(snapshot: Snapshot, cells: list[str], path: Path, options: str) -> int:
    copy = f"COPY ({snapshot.select(', '.join(cells))}) TO {literal(path)} ({options})"
    return int(snapshot.engine.execute(copy).fetchall()[0][0])


def _write_csv(snapshot: Snapshot, path: Path, raw: bool) -> int:
    header = [column.name for column in snapshot.columns]
    values = [_as_text(column) for column in snapshot.columns]
    if not raw:
        guarded = f"SELECT {spreadsheet_safe('name')} FROM unnest([{', '.join(map(literal, header))}]) AS header(name)"
        header = [name for (name,) in snapshot.engine.execute(guarded).fetchall()]
        values = [
            spreadsheet_safe(value) if column.type == "VARCHAR" else value
            for column, value in zip(snapshot.columns, values, strict=True)
        ]
    cells = [f"{value} AS {identifier(name)}" for name, value in zip(header, values, strict=True)]
    return _copy(snapshot, cells, path, "FORMAT csv, HEADER")


def _write_json_lines(snapshot: Snapshot, path: Path) -> int:
    cells = [f"{_as_text(column)} AS {identifier(column.name)}" for column in snapshot.columns]
    return _copy(snapshot, cells, path, "FORMAT json")


def _write_parquet(snapshot: Snapshot, path: Path) -> int:
    return _copy(snapshot, ["*"], path, "FORMAT parquet")
