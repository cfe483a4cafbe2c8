"""A table as a file, written whole or not at all."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import duckdb

from schemagate_dagster.domain.errors import Invalid, Unavailable
from schemagate_dagster.engine import identifier, literal, plain_decimal, spreadsheet_safe
from schemagate_dagster.warehouse.content import Content, as_text
from schemagate_dagster.warehouse.gis import geoparquet_metadata, write_geopackage
from schemagate_dagster.warehouse.tables import Warehouse

Writer = Callable[[Content, Path], int]


def export(warehouse: Warehouse, table: str, out: Path, raw: bool, crs: Mapping[str, str] | None = None) -> int:
    """Writes the format that the suffix names, and returns the number of rows. `crs` is for columns that state none."""
    writers: dict[str, Writer] = {
        ".csv": lambda content, path: _write_csv(content, path, raw),
        ".jsonl": _write_json_lines,
        ".ndjson": _write_json_lines,
        ".parquet": write_parquet,
        ".geoparquet": write_parquet,
        ".gpkg": write_geopackage,
    }
    if not (write := writers.get(out.suffix.lower())):
        raise Invalid(f"Cannot tell a format from the name {out}. End it in one of: {', '.join(writers)}.")
    with warehouse.content(table) as content, whole_file(out) as draft:
        columns = tuple(replace(column, crs=column.crs or (crs or {}).get(column.name)) for column in content.columns)
        return write(replace(content, columns=columns), draft)


def file_name(table: str) -> str:
    return quote(table, safe="") + ".parquet"


@contextmanager
def whole_file(out: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `out` only if all goes well."""
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.absolute().parent, prefix=".schemagate-") as folder:
            draft = Path(folder, "draft" + out.suffix.lower())
            yield draft
            draft.replace(out)
    except (OSError, duckdb.IOException) as error:
        reason = getattr(error, "strerror", None) or error
        raise Unavailable(f"Cannot write {out}: {reason}. Mend that, or name another place.") from error


def _write_csv(content: Content, path: Path, raw: bool) -> int:
    header = [column.name for column in content.columns]
    values = [plain_decimal(as_text(c)) if c.kind == "DECIMAL" else as_text(c) for c in content.columns]
    if not raw:
        listed = ", ".join(map(literal, header))
        guarded = f"SELECT {spreadsheet_safe('name')} FROM unnest([{listed}]) AS header(name)"
        header = [name for (name,) in content.engine.execute(guarded).fetchall()]
        values = [
            spreadsheet_safe(value) if column.type == "VARCHAR" else value
            for column, value in zip(content.columns, values, strict=True)
        ]
    cells = [f"{value} AS {identifier(name)}" for name, value in zip(header, values, strict=True)]
    return content.copy(", ".join(cells), path, "FORMAT csv, HEADER")


def _write_json_lines(content: Content, path: Path) -> int:
    cells = [f"{as_text(column)} AS {identifier(column.name)}" for column in content.columns]
    return content.copy(", ".join(cells), path, "FORMAT json")


def write_parquet(content: Content, path: Path, metadata: Mapping[str, str] | None = None) -> int:
    pairs = dict(metadata or {})
    if content.shapes:
        pairs["geo"] = geoparquet_metadata(content.shapes)
    options = "FORMAT parquet"
    if pairs:
        listed = ", ".join(f"{key}: {literal(value)}" for key, value in pairs.items())
        options += f", KV_METADATA {{{listed}}}"
    return content.copy("*", path, options)
