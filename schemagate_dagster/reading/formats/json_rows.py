"""JSON records as rows: nested objects become dotted columns, and lists stay JSON text."""

import json
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.layout import CellKind
from schemagate_dagster.reading.batches import BATCH_CELLS, EMPTY, Batch, Cell, Spool, texts
from schemagate_dagster.reading.formats import geojson
from schemagate_dagster.reading.formats.json_stream import LoneSurrogate, Number
from schemagate_dagster.reading.job import Job, NoTable
from schemagate_dagster.reading.table import Fault, Table, unique_columns

Key = tuple[str, ...]
_GEOMETRY: Key = ()
_TYPES = {str: "text", LoneSurrogate: "text", Number: "number", bool: "boolean", list: "list"}
_SHORT_EXPONENT = re.compile(r"[-\d.]+[eE][-+]?\d\d?")
"""A longer one would be spelled out in hundreds of digits."""
_LEAST_BATCH_ROWS = 250
"""However wide the table: each batch has a cost for each column."""
_MOST_CELLS_A_VALUE = 100
"""Where fewer cells than this are filled, each record brings keys of its own, and the table grows by their square."""
_CHARACTERS_A_CELL = 100
"""Text of this length takes about as much memory as one more cell."""

_Row = dict[int, Cell]


class Unparsed(str):
    """A line that is not JSON."""

    __slots__ = ()


def cell_of(value: Any) -> Cell:
    if value is None:
        return EMPTY
    if isinstance(value, Number):
        return (f"{Decimal(value):f}" if _SHORT_EXPONENT.fullmatch(value) else value), CellKind.NUMBER
    if isinstance(value, LoneSurrogate):
        return value.escaped[1:-1], CellKind.ERROR
    if isinstance(value, bool):
        return str(value).lower(), CellKind.BOOLEAN
    return (value if isinstance(value, str) else _dumped(value)), CellKind.TEXT


def _dumped(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_dumped, value))}]"
    if isinstance(value, dict):
        members = (f"{_dumped(key)}:{_dumped(item)}" for key, item in value.items())
        return "{" + ",".join(members) + "}"
    if isinstance(value, LoneSurrogate):
        return value.escaped
    return value if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)


def _batch(rows: Sequence[_Row], numbers: Sequence[int], width: int) -> Batch:
    columns: list[list[str | None]] = [[None] * len(rows) for _ in range(width)]
    kinds = []
    for place, row in enumerate(rows):
        own = [EMPTY[1]] * width
        for at, (text, kind) in row.items():
            columns[at][place], own[at] = text or None, kind
        kinds.append("".join(own))
    cells = [pa.array(column, pa.string()) for column in columns]
    return Batch(cells, pa.array(numbers, pa.int64()), pa.array(kinds, pa.string()))


def _declared(types: set[str]) -> str | None:
    if "list" in types:
        return "list"
    return min(types) if len(types) == 1 else None


class Flattened:
    """One list of JSON records. Its columns are known only once all have been read."""

    def __init__(self, job: Job, format: str, records: Iterable[tuple[int, Any]]) -> None:
        self.job = job
        self._table = Table(format, Spool(job))
        self._places: dict[Key, int] = {}
        self._types: list[set[type]] = []
        self._extent = geojson.Extent()
        self._values = 0
        # Rows wait with only the cells that they fill, so that a limit is met before room is made for the others.
        rows: list[tuple[int, _Row, Fault | None, str | None]] = []
        size = 0
        for number, record in records:
            row: _Row = {}
            fault = self._fill(row, record)
            rows.append((number, row, fault, cell_of(record)[0] if fault is Fault.BAD_RECORD else None))
            self._values += len(row)
            size += len(row) + 1 + sum([len(text) for text, _ in row.values()]) // _CHARACTERS_A_CELL
            if size > BATCH_CELLS:
                self._flush(rows)
                rows, size = [], 0
        self._flush(rows)

    @property
    def rows(self) -> int:
        return self._table.rows

    def _flush(self, rows: list[tuple[int, _Row, Fault | None, str | None]]) -> None:
        self._table.rows += len(rows)
        width = len(self._places)
        if self.rows * width > self._values * _MOST_CELLS_A_VALUE:
            self.job.check_limit("sheet_cells", self.rows * width, "its records share few keys, so the number of cells")
        step = max(BATCH_CELLS // (width + 1), _LEAST_BATCH_ROWS)
        for start in range(0, len(rows), step):
            numbers, cells, faults, broken = zip(*rows[start : start + step], strict=True)
            batch = _batch(cells, numbers, width)
            batch.faults = texts(faults)
            batch.overflow = pa.array([[text] if text else None for text in broken], pa.list_(pa.string()))
            self._table.spool.add(batch)

    def _fill(self, row: _Row, record: Any) -> Fault | None:
        if not isinstance(record, dict):
            return Fault.BAD_RECORD
        if record.get("type") != "Feature" or not ("geometry" in record or "properties" in record):
            self._flatten(row, (), record)
            return None
        properties = record.get("properties") or {}
        if not isinstance(properties, dict):
            return Fault.BAD_RECORD
        own_id = {"id": record["id"]} if "id" in record and "id" not in map(str.lower, properties) else {}
        self._flatten(row, (), own_id | properties)
        geometry = record.get("geometry")
        try:
            self._put(row, _GEOMETRY, (geojson.wkt(geometry, self._extent), CellKind.GEOMETRY) if geometry else EMPTY)
        except (ValueError, TypeError, KeyError):
            self._put(row, _GEOMETRY, cell_of(geometry))
            return Fault.BAD_GEOMETRY
        return None

    def _flatten(self, row: _Row, path: Key, record: dict[str, Any]) -> None:
        self.job.check_limit("nesting", len(path) + 1, "its nesting")
        for key, value in record.items():
            if isinstance(value, dict):
                self._flatten(row, (*path, key), value)
            else:
                self._types[self._put(row, (*path, key), cell_of(value))].add(type(value))

    def _put(self, row: _Row, key: Key, cell: Cell) -> int:
        at = self._places.setdefault(key, len(self._places))
        if at == len(self._types):
            self.job.check_limit("columns", at + 1, "the number of columns")
            self._types.append(set())
        row[at] = cell
        return at

    def table(self, envelope: dict[str, Any]) -> Table:
        """`envelope` is the object around the records, which may name a CRS."""
        table = self._table
        parents = {key[:end] for key in self._places for end in range(1, len(key))}
        types = {key: {_TYPES[kind] for kind in self._types[at] if kind in _TYPES} for key, at in self._places.items()}
        # An object that is null in some records is not a column of its own.
        keys = [key for key in self._places if types[key] or key not in parents]
        keys.sort(key=lambda key: key == _GEOMETRY)
        if not keys:
            raise NoTable("its records have no fields. Ask the sender for the file again.")
        headers = [".".join(key) if key else "geometry" for key in keys]
        for key, column in zip(keys, unique_columns(headers), strict=True):
            if key == _GEOMETRY:
                table.format = "geojson"
                column = column.but(declared="geometry", crs=geojson.crs(self.job, table, envelope, self._extent))
            else:
                column = column.but(declared=_declared(types[key]))
            if LoneSurrogate in self._types[self._places[key]]:
                summary = f"Some text in '{column.name}' holds half a character, and cannot be loaded into a field."
                cause = "The sender cut it in the middle of an emoji or another character of two parts."
                table.report("half-character", Severity.WARNING, summary, column=column.name, cause=cause)
            table.columns[self._places[key]] = column
        return table
