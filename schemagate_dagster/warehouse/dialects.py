"""How each warehouse spells names and types. A dialect states only how it differs from DuckDB."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from schemagate_dagster.domain.loads import Mark
from schemagate_dagster.engine import literal
from schemagate_dagster.warehouse.columns import Column


@dataclass(frozen=True)
class Dialect:
    types: Mapping[str, str] = field(default_factory=dict)
    longest_name: int | None = None
    """In bytes."""
    quote_mark: str = '"'
    capitalises: bool = False
    """Unquoted names are read as capitals, so a plain name is stored in them and needs no quotes in a query."""

    def stored_name(self, name: str) -> str:
        """A name that is too long ends in a hash, so that two with the same start stay apart."""
        if self.capitalises and re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name):
            name = name.upper()
        encoded = name.encode()
        if self.longest_name is None or len(encoded) <= self.longest_name:
            return name
        suffix = "_" + hashlib.sha256(encoded).hexdigest()[:8]
        return encoded[: self.longest_name - len(suffix)].decode(errors="ignore") + suffix

    def quote(self, name: str) -> str:
        mark = self.quote_mark
        return mark + self.stored_name(name).replace(mark, mark * 2) + mark

    def names(self, columns: Iterable[Column]) -> str:
        return ", ".join(self.quote(column.name) for column in columns)

    def type(self, column: Column) -> str:
        return self.types.get(column.kind, column.type)

    def define(self, column: Column) -> str:
        return f"{self.quote(column.name)} {self.type(column)}"


DUCKDB = Dialect()
POSTGRES = Dialect({"VARCHAR": "TEXT", "DOUBLE": "DOUBLE PRECISION", "GEOMETRY": "BYTEA"}, longest_name=63)
# A column declared DECIMAL would turn its values into doubles: https://www.sqlite.org/datatype3.html
# And an unknown name in double quotes would be read as text: https://www.sqlite.org/quirks.html
SQLITE = Dialect(
    dict.fromkeys(("VARCHAR", "DECIMAL", "DATE", "TIMESTAMPTZ"), "TEXT")
    | {"BIGINT": "INTEGER", "DOUBLE": "REAL", "GEOMETRY": "BLOB"},
    quote_mark="`",
)
SNOWFLAKE = Dialect({"TIMESTAMPTZ": "TIMESTAMP_TZ", "GEOMETRY": "BINARY"}, capitalises=True)
DATABRICKS = Dialect({"VARCHAR": "STRING", "TIMESTAMPTZ": "TIMESTAMP", "GEOMETRY": "BINARY"}, quote_mark="`")


def mark_literal(mark: Mark) -> str:
    if mark is None:
        return "NULL"
    return literal(mark) if isinstance(mark, str) else str(mark).lower()


def iso_timestamp(value: str) -> str:
    """Engine SQL for a TIMESTAMPTZ as text with its offset, in a form that sorts as the times do."""
    # East of Greenwich, year 1 begins in 1 BC by UTC. ISO 8601 calls that year 0.
    text = f"replace(({value} AT TIME ZONE 'UTC')::VARCHAR, '0001-12-31 (BC)', '0000-12-31')"
    return f"replace({text}, ' ', 'T') || '+00:00'"
