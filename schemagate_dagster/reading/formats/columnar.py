"""Parquet, and any other source of Arrow batches. Each declared type is kept, and spelled in one way."""

import json
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.layout import CellKind
from schemagate_dagster.reading.batches import BATCH_CELLS, Batch, Spool, numbered
from schemagate_dagster.reading.formats.geojson import LONGITUDE_LATITUDE, crs_name
from schemagate_dagster.reading.job import Job, NoTable
from schemagate_dagster.reading.table import Table, named

_DECLARED = (
    (pa.types.is_boolean, "boolean", CellKind.BOOLEAN),
    (pa.types.is_integer, "integer", CellKind.NUMBER),
    (pa.types.is_floating, "float", CellKind.NUMBER),
    (pa.types.is_decimal, "decimal", CellKind.NUMBER),
    (pa.types.is_date, "date", CellKind.MOMENT),
    (pa.types.is_timestamp, "datetime", CellKind.MOMENT),
    (pa.types.is_time, "time", CellKind.TEXT),
    (pa.types.is_nested, "list", CellKind.TEXT),
    (pa.types.is_null, None, CellKind.TEXT),
)


def read(job: Job, file: Path) -> list[Table]:
    with pq.ParquetFile(file) as source:
        groups = map(source.metadata.row_group, range(source.num_row_groups))
        job.within("unpacked_bytes", sum(group.total_byte_size for group in groups), "its unpacked size in bytes")
        schema = source.schema_arrow
        described = json.loads((schema.metadata or {}).get(b"geo", "{}")).get("columns", {})
        geometries = {name: _crs(column.get("crs", LONGITUDE_LATITUDE)) for name, column in described.items()}
        for column in source.schema:
            if column.logical_type.type in ("GEOMETRY", "GEOGRAPHY"):
                stated = json.loads(column.logical_type.to_json()).get("crs") or LONGITUDE_LATITUDE
                geometries.setdefault(column.path, _crs(stated))
        batches = source.iter_batches(BATCH_CELLS // (len(schema) + 1) + 1)
        return [arrow_table(job, "parquet", schema, batches, geometries)]


def _crs(stated: object) -> str | None:
    match stated:
        case {"id": {"authority": authority, "code": code}}:
            return crs_name(f"{authority}:{code}")
        case {"name": str(name)} | str(name):
            return crs_name(name)
    return None


def arrow_table(
    job: Job, format: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch], geometries: Mapping[str, str | None]
) -> Table:
    """`geometries` has the CRS of each column of WKB."""
    fields = _flat(job, schema.empty_table()).schema
    job.within("columns", len(fields), "the number of columns")
    if not fields.names:
        raise NoTable("it has no columns. Ask the sender for the file again.")
    table = Table(format, Spool(job))
    kinds = ""
    for at, column in enumerate(named(fields.names)):
        declared, kind = _declared(fields.types[at])
        if column.header in geometries:
            declared, kind = "geometry", CellKind.GEOMETRY
            column = column.but(crs=geometries[column.header] or (job.options.crs and crs_name(job.options.crs)))
        table.columns[at] = column.but(declared=declared)
        kinds += kind
    for batch in batches:
        columns = (column.combine_chunks() for column in _flat(job, pa.table(batch)).columns)
        cells = [_wkt(job, c) if k == CellKind.GEOMETRY else _text(c) for c, k in zip(columns, kinds, strict=True)]
        for name, column in zip(fields.names, cells, strict=True):
            _require_utf8(name, column)
            job.within("cell_bytes", pc.max(pc.binary_length(column)).as_py() or 0, "the length of a cell")
        table.spool.add(Batch(cells, numbered(table.rows + 1, len(batch)), pa.repeat(kinds, len(batch))))
        table.rows += len(batch)
    return table


def _require_utf8(name: str, cells: pa.Array) -> None:
    try:
        cells.validate(full=True)
    except pa.ArrowInvalid:
        raise Unreadable(f"the text in '{name}' is not UTF-8. For a shapefile, set the feed's encoding.") from None


def _flat(job: Job, rows: pa.Table, depth: int = 1) -> pa.Table:
    job.within("nesting", depth, "its nesting")
    return _flat(job, rows.flatten(), depth + 1) if any(map(pa.types.is_struct, rows.schema.types)) else rows


def _declared(kind: pa.DataType) -> tuple[str | None, CellKind]:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return next(((name, cell) for test, name, cell in _DECLARED if test(kind)), ("text", CellKind.TEXT))


def _text(cells: pa.Array) -> pa.Array:
    cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
    kind, nothing = cells.type, pa.scalar(None, pa.string())
    if pa.types.is_nested(kind):
        lists = (
            None if v is None else json.dumps(v, default=str, ensure_ascii=False, separators=(",", ":"))
            for v in cells.to_pylist()
        )
        return pa.array(lists, pa.string())
    if isinstance(kind, pa.UuidType):
        return pa.array([v and str(v) for v in cells.to_pylist()], pa.string())
    if pa.types.is_timestamp(kind) and kind.tz not in (None, "UTC", "+00:00"):
        # In its own zone, since a date field keeps the day as written.
        return pc.replace_substring_regex(pc.strftime(cells, "%Y-%m-%dT%H:%M:%S%Ez"), r"\.0+([-+])", r"\1")
    if pa.types.is_timestamp(kind):
        text = pc.replace_substring_regex(cells.cast(pa.timestamp(kind.unit)).cast(pa.string()), r"\.0+$", "")
        return pc.binary_join_element_wise(pc.replace_substring(text, " ", "T"), "Z" if kind.tz else "", "")
    try:
        text = cells.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # bytes that are not text, and rare types
        values = cells.to_pylist()
        text = pa.array([v if v is None else v.hex() if isinstance(v, bytes) else str(v) for v in values], pa.string())
    if pa.types.is_floating(kind):
        text = pc.if_else(pc.is_nan(cells), nothing, text)
    if (pa.types.is_floating(kind) or pa.types.is_decimal(kind)) and pc.match_substring_regex(text, "[eE]").true_count:
        text = pa.array([v and f"{Decimal(v):f}" for v in text.to_pylist()], pa.string())
    return pc.if_else(pc.equal(text, ""), nothing, text)


def _wkt(job: Job, cells: pa.Array) -> pa.Array:
    cells = cells.storage if isinstance(cells, pa.ExtensionArray) else cells
    rows = job.db.from_arrow(pa.table({"wkb": cells})).select("ST_AsText(ST_GeomFromWKB(wkb))").to_arrow_table()
    return rows.column(0).combine_chunks().cast(pa.string())
