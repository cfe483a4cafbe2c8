"""SQLite as the warehouse. Exact numbers, dates and times are text in it."""

import sqlite3
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from schemagate_dagster.domain.errors import SchemagateError, Tampered
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.engine import Engine, identifier, literal
from schemagate_dagster.warehouse.columns import Column
from schemagate_dagster.warehouse.database import PULLED, PUSHED, Database
from schemagate_dagster.warehouse.dialects import SQLITE, iso_timestamp
from schemagate_dagster.warehouse.errors import Damaged, InUse

_BATCH_ROWS = 10_000


def stored_value(column: Column) -> str:
    """Engine SQL for a value as SQLite keeps it."""
    value = identifier(column.name)
    if column.type == "TIMESTAMPTZ":
        return iso_timestamp(value)
    return f"{value}::VARCHAR" if SQLITE.type(column) == "TEXT" else value


class SQLite(Database):
    dialect = SQLITE
    begin_writing = "BEGIN IMMEDIATE"

    def __init__(self, path: Path, wait_seconds: float, engine: Engine) -> None:
        self.engine = engine
        self.label = str(path)
        with self.explaining():
            self._connection = sqlite3.connect(path, timeout=wait_seconds, isolation_level=None)

    def close(self) -> None:
        self._connection.close()
        self.engine.close()

    def explain(self, error: Exception) -> SchemagateError | None:
        code = getattr(error, "sqlite_errorcode", None)
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_CORRUPT_INDEX, sqlite3.SQLITE_NOTADB):
            return Damaged(self.label, error)
        if code == sqlite3.SQLITE_BUSY:
            return InUse(f"Another connection has locked the warehouse {self.label}. Try again when it is done.")
        return self.failure(error) if isinstance(error, sqlite3.Error) else super().explain(error)

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql).fetchall()

    def execute(self, sql: str) -> None:
        self._connection.execute(sql)

    def relations(self) -> list[str]:
        return [name for (name,) in self.query("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")]

    def stored_columns(self, table: str) -> dict[str, str]:
        return dict(self.query(f"SELECT name, type FROM pragma_table_info({literal(table)})"))

    def append(self, table: str, columns: Sequence[Column], select: str) -> None:
        marks = ", ".join("?" * len(columns))
        insert = f"INSERT INTO {SQLITE.quote(table)} ({SQLITE.names(columns)}) VALUES ({marks})"
        rows = self.engine.execute(f"SELECT {', '.join(map(stored_value, columns))} FROM ({select})")
        while batch := rows.fetchmany(_BATCH_ROWS):
            self._connection.executemany(insert, batch)

    def pull(self, table: str, columns: Sequence[Column], where: str = "true") -> str:
        defined = ", ".join(f"{identifier(column.name)} {column.engine_type}" for column in columns)
        self.engine.execute(f"CREATE OR REPLACE TABLE {PULLED} ({defined})")
        rows = self._connection.execute(f"SELECT {SQLITE.names(columns)} FROM {SQLITE.quote(table)} WHERE {where}")
        while batch := rows.fetchmany(_BATCH_ROWS):
            self._pull_batch(table, columns, batch)
        return PULLED

    def _pull_batch(self, table: str, columns: Sequence[Column], rows: Sequence[tuple[Any, ...]]) -> None:
        """SQLite lets anyone put any value in any column, and a cast would round some of them."""
        import pyarrow as pa

        arrow_types = {"TEXT": pa.string(), "REAL": pa.float64(), "BLOB": pa.binary()}
        arrays = {}
        for column, values in zip(columns, zip(*rows, strict=True), strict=True):
            try:
                arrays[column.name] = pa.array(values)
            except pa.ArrowException:
                raise _misfit(table, column.name) from None
            expected = arrow_types.get(SQLITE.type(column), pa.int64())
            if arrays[column.name].type not in (expected, pa.null()):
                raise _misfit(table, column.name)
        batch = self.engine.from_arrow(pa.table(arrays))
        [answers] = batch.aggregate(", ".join(map(_has_misfit, columns))).fetchall()
        for column, has_misfit in zip(columns, answers, strict=True):
            if has_misfit:
                raise _misfit(table, column.name)
        batch.insert_into(PULLED)

    def retype(self, table: str, old: Column, new: Column) -> None:
        """SQLite alters no column: https://www.sqlite.org/lang_altertable.html. Views find the new table by name."""
        quote, quoted = SQLITE.quote, SQLITE.quote(table)
        stored = self.stored_columns(table) | {old.name: SQLITE.type(new)}
        values = {name: quote(name) for name in stored}
        if new.kind == "DECIMAL" and new.digits:
            places = f".{new.digits[1]}f"
            self._connection.create_function("rescale", 1, lambda v: v if v is None else format(Decimal(v), places))
            values[old.name] = f"rescale({quote(old.name)})"
        attached = self.query(f"SELECT sql FROM sqlite_master WHERE tbl_name = {literal(table)} AND type != 'table'")
        defined = ", ".join(f"{quote(name)} {kind}" for name, kind in stored.items())
        for statement in (
            f"DROP TABLE IF EXISTS {PUSHED}",
            f"CREATE TEMPORARY TABLE {PUSHED} AS SELECT {', '.join(values.values())} FROM {quoted}",
            f"DROP TABLE {quoted}",
            f"CREATE TABLE {quoted} ({defined})",
            f"INSERT INTO {quoted} SELECT * FROM {PUSHED}",
            *(sql for (sql,) in attached),
        ):
            self.execute(statement)

    def index(self, table: str, name: str, columns: Sequence[Column]) -> None:
        self.execute(f"CREATE INDEX IF NOT EXISTS {name} ON {SQLITE.quote(table)} ({SQLITE.names(columns)})")


def _has_misfit(column: Column) -> str:
    """An aggregate in the engine: whether some value would not survive the cast to the column's type."""
    value = identifier(column.name)
    cast = f"TRY_CAST({value} AS {column.engine_type})"
    survives = f"TRY_CAST({value} AS DOUBLE) = {cast}::DOUBLE" if column.digits else f"{cast} IS NOT NULL"
    return f"bool_or({value} IS NOT NULL AND ({survives}) IS NOT true)"


def _misfit(table: str, column: str) -> Tampered:
    return Tampered(
        f"A value that is not of its type was put in the column '{column}' of '{table}' by hand.",
        Suggestion(f"rebuild {table}", "to make the table again"),
    )
