"""A table's columns, and the changes of type that lose nothing."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from schemagate_dagster.domain.errors import Refused
from schemagate_dagster.domain.schema import EXTENSION_PREFIX, LINEAGE, MARKS
from schemagate_dagster.engine import Engine, identifier

NEW_TABLE = "Raise the schema's version and name a new table for it, then backfill."
_BIGINT_DIGITS = 19
_MOST_DIGITS = 38
"""The widest decimal of DuckDB and Parquet."""


def fold(name: str) -> str:
    """A name as DuckDB and SQLite compare it: only ASCII letters lose their case."""
    return name.encode().lower().decode()


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    """VARCHAR, BIGINT, DOUBLE, DECIMAL(p,s), DATE, TIMESTAMPTZ, BOOLEAN or GEOMETRY, whatever the warehouse."""
    crs: str | None = None

    @property
    def kind(self) -> str:
        return self.type.partition("(")[0]

    @property
    def digits(self) -> tuple[int, int] | None:
        """How many an exact number has before and after its point."""
        if found := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", self.type):
            return int(found[1]) - int(found[2]), int(found[2])
        return (_BIGINT_DIGITS, 0) if self.type == "BIGINT" else None

    @property
    def engine_type(self) -> str:
        """Outside a warehouse, geometry is WKB."""
        return "BLOB" if self.type == "GEOMETRY" else self.type

    @property
    def srid(self) -> int:
        """0, for unknown, unless the CRS is an EPSG code."""
        crs = (self.crs or "").upper()
        found = re.fullmatch(r"EPSG:(\d+)", "EPSG:4326" if crs == "OGC:CRS84" else crs)
        return int(found[1]) if found else 0

    @property
    def label(self) -> str:
        return f"{self.type} in {self.crs}" if self.crs else self.type


_LINEAGE_TYPES = {
    "_row_number": "BIGINT",
    "_ingested_at": "TIMESTAMPTZ",
    "_spec_id": "BIGINT",
    "_delivery_id": "BIGINT",
    **MARKS,
}
LINEAGE_COLUMNS = tuple(Column(name, _LINEAGE_TYPES.get(name, "VARCHAR")) for name in LINEAGE)
DELIVERY_ID = Column("_delivery_id", "BIGINT")
MARK_COLUMNS = tuple(column for column in LINEAGE_COLUMNS if column.name in MARKS)


def names(columns: Iterable[Column]) -> str:
    return ", ".join(identifier(column.name) for column in columns)


def by_name(columns: Iterable[Column]) -> dict[str, Column]:
    return {fold(column.name): column for column in columns}


def wider(one: Column, other: Column) -> Column | None:
    """The column, under the first one's name, that holds the values of both."""
    if (one.type, one.crs) == (other.type, other.crs):
        return one
    if one.digits and other.digits:
        whole, scale = map(max, one.digits, other.digits)
        return replace(one, type=f"DECIMAL({min(whole + scale, _MOST_DIGITS)},{scale})")
    if {one.type, other.type} in ({"BIGINT", "DOUBLE"}, {"BIGINT", "VARCHAR"}):
        return replace(one, type=other.type) if one.type == "BIGINT" else one
    return None


def combine(columns: Iterable[Column]) -> tuple[Column, ...]:
    """One column for each name: fields, then extensions, then lineage."""
    combined: dict[str, Column] = {}
    for column in columns:
        known = combined.get(fold(column.name), column)
        if not (both := wider(known, column)):
            raise Refused(
                f"The column '{known.name}' cannot be both {known.label} and {column.label} without changing "
                f"values. {NEW_TABLE}"
            )
        combined[fold(column.name)] = both
    own = [column for column in combined.values() if fold(column.name) not in LINEAGE]
    lineage = [combined.get(column.name, column) for column in LINEAGE_COLUMNS]
    return (*sorted(own, key=lambda column: column.name.startswith(EXTENSION_PREFIX)), *lineage)


def require_fit(db: Engine, rows: str, old: Column, new: Column) -> None:
    """Some values do not survive even a widening, such as integers over 2**53 in a double."""
    value = identifier(old.name)
    back = f"TRY_CAST(TRY_CAST({value} AS {new.engine_type}) AS {old.engine_type})"
    if db.execute(f"SELECT 1 FROM {rows} WHERE {back} IS DISTINCT FROM {value} LIMIT 1").fetchall():
        raise Refused(
            f"The column '{old.name}' has {old.type} values that would lose digits as {new.type}. {NEW_TABLE}"
        )
