"""Parquet, and any other source of Arrow batches. Each declared type is kept, and spelled in one way."""

import json
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.layout import CellKind
from schemagate_dagster.reading.batches import BATCH_CELLS, Batch, Spool, numbered, texts
from schemagate_dagster.reading.formats.geojson import crs_name
from schemagate_dagster.reading.formats.geoparquet import Geometries
from schemagate_dagster.reading.formats.mistyped import Mistyped
from schemagate_dagster.reading.job import Job, NoTable
from schemagate_dagster.reading.table import Fault, Table, unique_columns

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
        job.check_limit("unpacked_bytes", sum(group.total_byte_size for group in groups), "its unpacked size in bytes")
        geometries = Geometries(source)
        schema = geometries.as_wkb(pa.RecordBatch.from_pylist([], source.schema_arrow)).schema
        batches = map(geometries.as_wkb, source.iter_batches(BATCH_CELLS // (len(schema) + 1) + 1))
        table = arrow_table(job, "parquet", schema, batches, geometries.crs, {})
    for column in table.columns.values():
        if column.declared == "geometry" and not column.crs:
            summary = f"The column '{column.name}' names no known CRS, so its coordinates could be anywhere."
            table.report("crs-unknown", Severity.VALUES, summary, cause="Ask for its CRS, and set the feed's crs.")
    return [table]


def arrow_table(
    job: Job,
    format: str,
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
    geometries: Mapping[str, str | None],
    mistyped: Mistyped,
) -> Table:
    """`geometries` has the CRS of each column of WKB."""
    fields = _flat(job, schema.empty_table()).schema
    job.check_limit("columns", len(fields), "the number of columns")
    if not fields.names:
        raise NoTable("it has no columns. Ask the sender for the file again.")
    table = Table(format, Spool(job))
    kinds = ""
    for at, column in enumerate(unique_columns(fields.names)):
        declared, kind = _declared(fields.types[at])
        if column.header in geometries:
            declared, kind = "geometry", CellKind.GEOMETRY
            column = column.but(crs=geometries[column.header] or (job.options.crs and crs_name(job.options.crs)))
        table.columns[at] = column.but(declared=declared)
        kinds += kind
    for batch in batches:
        columns = [column.combine_chunks() for column in _flat(job, pa.table(batch)).columns]
        shapes = {at: _storage(columns[at]) for at, kind in enumerate(kinds) if kind == CellKind.GEOMETRY}
        cells = [_wkt(job, shapes[at]) if at in shapes else _text(column) for at, column in enumerate(columns)]
        for name, column in zip(fields.names, cells, strict=True):
            _require_utf8(name, column)
            job.check_limit("cell_bytes", pc.max(pc.binary_length(column)).as_py() or 0, "the length of a cell")
        rows = Batch(cells, numbered(table.rows + 1, len(batch)), pa.repeat(kinds, len(batch)))
        for at, wkb in shapes.items():
            _reject_lost_shapes(rows, at, wkb)
        if mistyped:
            _restore_mistyped(rows, kinds, mistyped)
        table.spool.add(rows)
        table.rows += len(batch)
    return table


def _reject_lost_shapes(rows: Batch, at: int, wkb: pa.Array) -> None:
    """A curved or malformed shape has no WKT. Its row is faulty, and keeps the shape in hexadecimal."""
    lost = pc.and_(wkb.is_valid(), rows.cells[at].is_null())
    if lost.true_count:
        kept = pa.array([shape.hex() for shape in wkb.filter(lost).to_pylist()], pa.string())
        rows.cells[at] = pc.replace_with_mask(rows.cells[at], lost, kept)
        faults = pa.nulls(len(rows), pa.string()) if rows.faults is None else rows.faults
        rows.faults = pc.if_else(lost, str(Fault.BAD_GEOMETRY), faults)


def _restore_mistyped(rows: Batch, kinds: str, mistyped: Mistyped) -> None:
    """A value that is not of its column's type is staged as text, to be judged like any other."""
    written = [mistyped.get(number, {}) for number in rows.numbers.to_pylist()]
    for at in set().union(*written):
        pairs = zip(written, rows.cells[at].to_pylist(), strict=True)
        rows.cells[at] = texts([own.get(at, cell) for own, cell in pairs])
    mixed = ("".join(CellKind.TEXT if at in own else kind for at, kind in enumerate(kinds)) for own in written)
    rows.kinds = pa.array(mixed, pa.string())


def _require_utf8(name: str, cells: pa.Array) -> None:
    try:
        cells.validate(full=True)
    except pa.ArrowInvalid:
        raise Unreadable(f"the text in '{name}' is not UTF-8. For a shapefile, set the feed's encoding.") from None


def _flat(job: Job, rows: pa.Table, depth: int = 1) -> pa.Table:
    job.check_limit("nesting", depth, "its nesting")
    return _flat(job, rows.flatten(), depth + 1) if any(map(pa.types.is_struct, rows.schema.types)) else rows


def _declared(kind: pa.DataType) -> tuple[str | None, CellKind]:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return next(((name, cell) for test, name, cell in _DECLARED if test(kind)), ("text", CellKind.TEXT))


def _text(cells: pa.Array) -> pa.Array:
    cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
    kind, nothing = cells.type, pa.scalar(None, pa.string())
    if pa.types.is_nested(kind):
        return _in_python(partial(json.dumps, default=str, ensure_ascii=False, separators=(",", ":")), cells)
    if isinstance(kind, pa.UuidType):
        return _in_python(str, cells)
    if pa.types.is_timestamp(kind) and kind.tz not in (None, "UTC", "+00:00"):
        # In its own zone, since a date field keeps the day as written.
        return pc.replace_substring_regex(pc.strftime(cells, "%Y-%m-%dT%H:%M:%S%Ez"), r"\.0+([-+])", r"\1")
    if pa.types.is_timestamp(kind):
        text = pc.replace_substring_regex(cells.cast(pa.timestamp(kind.unit)).cast(pa.string()), r"\.0+$", "")
        return pc.binary_join_element_wise(pc.replace_substring(text, " ", "T"), "Z" if kind.tz else "", "")
    try:
        text = cells.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # bytes that are not text, and rare types
        text = _in_python(lambda value: value.hex() if isinstance(value, bytes) else str(value), cells)
    if pa.types.is_floating(kind):
        text = pc.if_else(pc.is_nan(cells), nothing, text)
    may_have_exponent = pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    if may_have_exponent and pc.match_substring_regex(text, "[eE]").true_count:
        text = _in_python(lambda number: f"{Decimal(number):f}", text)
    return pc.if_else(pc.equal(text, ""), nothing, text)


def _in_python(spell: Callable[[Any], str], cells: pa.Array) -> pa.Array:
    """For the types that Arrow cannot spell."""
    return pa.array([None if value is None else spell(value) for value in cells.to_pylist()], pa.string())


def _storage(cells: pa.Array) -> pa.Array:
    return cells.storage if isinstance(cells, pa.ExtensionArray) else cells


def _wkt(job: Job, cells: pa.Array) -> pa.Array:
    rows = job.db.from_arrow(pa.table({"wkb": cells})).select("TRY(ST_AsText(ST_GeomFromWKB(wkb)))").to_arrow_table()
    return rows.column(0).combine_chunks().cast(pa.string())
