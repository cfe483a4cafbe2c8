"""DuckDB as the warehouse. It is its own engine, so rows never leave it."""

import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb

from schemagate_dagster.domain.errors import SchemagateError
from schemagate_dagster.engine import Engine, connect, identifier, literal
from schemagate_dagster.warehouse.columns import Column, names
from schemagate_dagster.warehouse.database import PULLED, Database, is_damage
from schemagate_dagster.warehouse.dialects import DUCKDB
from schemagate_dagster.warehouse.errors import Damaged, InUse

_IN_USE = re.compile("Could not set lock|different configuration|file handle conflict|used by another process")
_LARGE_LOAD = 100_000
"""Rows. About one of DuckDB's row groups: a smaller load sets off no compaction worth avoiding."""
_STORED_TO_LIVE = 1.25
"""A table is compacted once its rows, with the deleted ones, are this many times its live rows."""
_RETRY_SECONDS = 0.05


def with_geometry(function: str, columns: Sequence[Column]) -> str:
    named = ((column, identifier(column.name)) for column in columns)
    return ", ".join(f"{function}({name}) AS {name}" if c.type == "GEOMETRY" else name for c, name in named)


class DuckDB(Database):
    dialect = DUCKDB

    def __init__(self, path: Path, wait_seconds: float, scratch: Path, memory_limit: str | None) -> None:
        self.label = str(path)
        self.engine = _wait_for(path, wait_seconds, scratch, memory_limit)

    def close(self) -> None:
        self.engine.close()

    def leave_uncompacted(self) -> None:
        self.execute("SET max_vacuum_tasks = 0")

    def explain(self, error: Exception) -> SchemagateError | None:
        return Damaged(self.label, str(error).partition("\n")[0]) if is_damage(error) else super().explain(error)

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        return self.engine.execute(sql).fetchall()

    def execute(self, sql: str) -> None:
        self.engine.execute(sql)

    def relations(self) -> list[str]:
        here = "WHERE database_name = current_database() AND schema_name = current_schema()"
        both = f"SELECT table_name FROM duckdb_tables() {here} UNION ALL SELECT view_name FROM duckdb_views {here}"
        return [name for (name,) in self.query(both)]

    def stored_columns(self, table: str) -> dict[str, str]:
        described = self.engine.execute(f"FROM {identifier(table)} LIMIT 0").description
        return {name: str(kind) for name, kind, *_ in described}

    def retype(self, table: str, old: Column, new: Column) -> None:
        # The cast also meets rows that were deleted. The loader has checked those that stay.
        name = identifier(old.name)
        self.execute(
            f"ALTER TABLE {identifier(table)} ALTER {name} TYPE {new.type} USING TRY_CAST({name} AS {new.type})"
        )

    def append(self, table: str, columns: Sequence[Column], select: str) -> None:
        source = self.push(table, columns, select)
        [(rows,)] = self.query(f"INSERT INTO {identifier(table)} ({names(columns)}) {source}")
        if rows >= _LARGE_LOAD:
            self._put_off_compaction(table)

    def _put_off_compaction(self, table: str) -> None:
        """After a large load, DuckDB would rewrite much of the table for a few deleted rows. Wait for many."""
        stored = f"SELECT max(estimated_size) FROM duckdb_tables() WHERE table_name = {literal(table)}"
        [(with_deleted, live)] = self.query(f"SELECT ({stored}), count(*) FROM {identifier(table)}")
        if (with_deleted or 0) < _STORED_TO_LIVE * live:
            self.leave_uncompacted()
        else:
            self.execute("RESET max_vacuum_tasks")

    def pull(self, table: str, columns: Sequence[Column], where: str = "true") -> str:
        return f"(SELECT {with_geometry('ST_AsWKB', columns)} FROM {identifier(table)} WHERE {where})"

    def delete_returning(self, table: str, columns: Sequence[Column], where: str) -> str:
        # RETURNING fetches each row by itself, which is many times slower than a second look for the few found.
        self.execute(f"CREATE OR REPLACE TEMPORARY TABLE {PULLED} AS FROM {self.pull(table, columns, where)}")
        found = self.push(table, columns, f"FROM {PULLED}")
        self.execute(f"DELETE FROM {identifier(table)} WHERE ({names(columns)}) IN {found}")
        return PULLED

    def push(self, table: str, columns: Sequence[Column], select: str) -> str:
        return f"(SELECT {with_geometry('ST_GeomFromWKB', columns)} FROM ({select}))"


def _wait_for(path: Path, wait_seconds: float, scratch: Path, memory_limit: str | None) -> Engine:
    deadline = time.monotonic() + wait_seconds
    while True:
        try:
            return connect(scratch, memory_limit, path)
        except duckdb.Error as error:
            if not _IN_USE.search(str(error)):
                raise
            if time.monotonic() >= deadline:
                holder = re.search(r"held in (.+? \(PID \d+\))", str(error))
                raise InUse(
                    f"The warehouse {path} is open in {holder[1] if holder else 'another connection'}, and still was "
                    f"after {wait_seconds:g} s. DuckDB lets one process have a file open: close it there and try again."
                ) from None
            time.sleep(_RETRY_SECONDS)
