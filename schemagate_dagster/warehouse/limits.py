"""What a warehouse cannot hold, worked out from its URL alone, so that it is found before a load."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from schemagate_dagster.domain.schema import LINEAGE, Schema
from schemagate_dagster.engine import Engine, identifier, parquet
from schemagate_dagster.values.aggregating import aggregated
from schemagate_dagster.warehouse.columns import fold
from schemagate_dagster.warehouse.ledger import RESERVED
from schemagate_dagster.warehouse.opening import kind_of

# https://www.postgresql.org/docs/current/limits.html and https://www.sqlite.org/limits.html
_MOST_COLUMNS = {"postgresql": ("PostgreSQL", 1600), "sqlite": ("SQLite", 2000)}
_SYSTEM_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")
_MOST_KEY_FIELDS = 32
_KEY_BYTES = 2704 - 16
"""The largest entry of a B-tree, less its header. PostgreSQL may compress a longer key to fit, but need not."""
_ROW_BYTES = 8160 - 24 - 160
"""The largest row, less its header and its lineage columns."""
_INLINE_BYTES, _POINTER_BYTES = 24, 18
"""A value above the first size leaves a row that is too large, and a pointer of the second stays."""
_MOST_PADDING = 7
"""Bytes that a longer header and alignment can add to a value."""
_FIXED_BYTES = {"BIGINT": 8, "DOUBLE": 8, "TIMESTAMP WITH TIME ZONE": 8, "DATE": 4, "BOOLEAN": 1}
_EXAMPLES = 5


@dataclass(frozen=True)
class Misfit:
    problem: str
    """Completes "The warehouse cannot hold ..."."""
    column: str | None = None
    rows: int = 0
    places: Sequence[tuple[str | None, int]] = ()
    """The first few, each as a sheet and a row."""


class _Test(NamedTuple):
    problem: str
    column: str | None
    fails: str
    """SQL for whether a row has the problem."""


def schema_faults(url: str, schema: Schema) -> Iterator[str]:
    kind, table = kind_of(url), fold(schema.table)
    reserved = (RESERVED, "sqlite_") if kind == "sqlite" else (RESERVED,)
    for prefix in reserved:
        if table.startswith(prefix):
            yield f"a table's name cannot start with '{prefix}'"
    for name in schema.by_name:
        if "\0" in name:
            yield f"the name of the field {name!r} has a NUL character"
        if kind == "postgresql" and name in _SYSTEM_COLUMNS:
            yield f"the field '{name}' has the name of one of PostgreSQL's system columns"
    if too_many := _too_many_columns(kind, len(schema.fields)):
        yield f"it has {too_many}"


def misfits(db: Engine, url: str, typed: Path, key: Sequence[str]) -> Iterator[Misfit]:
    """In a typed file. `key` is empty unless its rows replace others by key."""
    kind, file = kind_of(url), parquet(typed)
    if kind not in _MOST_COLUMNS:
        return
    types = {name: str(type_) for name, type_, *_ in db.execute(f"FROM {file} LIMIT 0").description}
    own = {name: type_ for name, type_ in types.items() if name not in LINEAGE}
    if too_many := _too_many_columns(kind, len(own)):
        yield Misfit(too_many)
    elif kind == "postgresql" and len(key) > _MOST_KEY_FIELDS:
        yield Misfit(f"a key of over {_MOST_KEY_FIELDS} fields")
    elif kind == "postgresql":
        yield from _failing(db, file, list(_postgres_tests(types, own, key)))


def _postgres_tests(types: dict[str, str], own: dict[str, str], key: Sequence[str]) -> Iterator[_Test]:
    """`types` are those of all the file's columns, and `own` those beside the lineage."""
    for name, type_ in types.items():
        if type_ == "VARCHAR":
            yield _Test("a NUL character", name, f"contains({identifier(name)}, chr(0))")
    if key:
        key_bytes = _total(f"{_length(name, own[name])} + {_MOST_PADDING}" for name in key)
        column = key[0] if len(key) == 1 else None
        yield _Test(f"a key of over {_KEY_BYTES:,} bytes", column, f"{key_bytes} > {_KEY_BYTES}")
    if len(own) * (_INLINE_BYTES + _MOST_PADDING + 1) > _ROW_BYTES:
        yield _Test("a row with so many filled cells", None, f"{_row_bytes(own)} > {_ROW_BYTES}")


def _too_many_columns(kind: str, own: int) -> str | None:
    name, most = _MOST_COLUMNS.get(kind, ("", None))
    if most is None or own + len(LINEAGE) <= most:
        return None
    return f"{own:,} columns, where {name} has room for {most - len(LINEAGE):,} beside the lineage"


def _failing(db: Engine, file: str, tests: Sequence[_Test]) -> Iterator[Misfit]:
    """A sound file is read once."""
    counts = aggregated(db, [f"count_if({test.fails})" for test in tests], file)
    for test, count in zip(tests, counts, strict=True):
        if count:
            first = f"SELECT DISTINCT _sheet, _row_number FROM {file} WHERE {test.fails} ORDER BY ALL LIMIT {_EXAMPLES}"
            yield Misfit(test.problem, test.column, count, db.execute(first).fetchall())


def _length(name: str, type_: str) -> str:
    """SQL for the most bytes that a value takes, with its header. Null for a null."""
    value = identifier(name)
    if type_ in _FIXED_BYTES:
        return f"CASE WHEN {value} IS NOT NULL THEN {_FIXED_BYTES[type_]} END"
    if type_.startswith("DECIMAL"):
        # Two bytes for each four digits, on either side of the point.
        return f"7 + strlen(trim({value}::VARCHAR, '-0')) // 2"
    length = "octet_length" if type_ == "BLOB" else "strlen"
    return f"1 + {length}({value})"


def _row_bytes(columns: dict[str, str]) -> str:
    sizes, aligned_to = [str(len(columns) // 8 + 2)], 8  # a bit for each column says whether it is null
    for name, type_ in columns.items():
        alignment, length = _FIXED_BYTES.get(type_, 1), _length(name, type_)
        sizes.append(str(max(alignment - aligned_to, 0)))
        sizes.append(f"CASE WHEN {length} > {_INLINE_BYTES} THEN {_POINTER_BYTES} ELSE {length} END")
        aligned_to = alignment
    return _total(size for size in sizes if size != "0")


def _total(sizes: Iterator[str]) -> str:
    """As a list, since a chain of a thousand sums is deeper than the parser allows."""
    return f"list_sum([{', '.join(sizes)}])"
