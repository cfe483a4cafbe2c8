"""PostgreSQL as the warehouse. Rows go both ways by COPY, as CSV that the engine writes or reads."""

import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from schemagate_dagster.domain.errors import Invalid, Refused, SchemagateError
from schemagate_dagster.engine import Engine, exactly, identifier, literal
from schemagate_dagster.remotes import urls
from schemagate_dagster.warehouse.columns import Column
from schemagate_dagster.warehouse.database import PULLED, Database
from schemagate_dagster.warehouse.dialects import POSTGRES
from schemagate_dagster.warehouse.errors import CannotHold, InUse

_ROWS_A_COPY = 20_000
"""The driver holds in memory all that the server has yet to read, so one COPY of a whole file would hold the file."""
_LEAST_LINE_LIMIT = 1 << 20
"""Bytes. The engine is told of any longer line of CSV."""
# A role's or a server's own settings must not change how a value is written or read.
_SESSION = (
    "SET TimeZone = 'UTC'; SET DateStyle = 'ISO, YMD'; SET extra_float_digits = 3; SET bytea_output = 'hex'; "
    "SET standard_conforming_strings = on; SET jit = off"
)
_IN_DEFAULT_SCHEMA = "relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())"


def _settings(url: str) -> dict[str, Any]:
    """libpq quotes the parts of a URL that it misreads, and they may be pieces of the password."""
    try:
        if urls.is_plain(url):
            return {"connect_timeout": 10, **conninfo_to_dict(url), "client_encoding": "UTF8"}
    except (psycopg.Error, UnicodeError):
        pass
    raise Invalid(
        "The warehouse's URL is not of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE. "
        "Percent-encode a password (@ as %40, / as %2F, % as %25), or set PGPASSWORD instead."
    )


def _csv_cell(column: Column, is_postgis: bool) -> str:
    """Engine SQL for a value as COPY reads it. Text is always quoted, since an empty cell without quotes is a null."""
    value = identifier(column.name)
    if column.type == "GEOMETRY":
        prefix = f"SRID={column.srid};" if is_postgis else r"\x"
        return f"'{prefix}' || hex({value})"
    if column.type == "VARCHAR":
        quote, doubled = literal('"'), literal('""')
        return f"{quote} || replace({value}, {quote}, {doubled}) || {quote}"
    return f"{value}::VARCHAR"


class Postgres(Database):
    begin_writing = "BEGIN ISOLATION LEVEL READ COMMITTED"
    begin_reading = "BEGIN ISOLATION LEVEL REPEATABLE READ"

    def __init__(self, url: str, wait_seconds: float, engine: Engine, scratch: Path) -> None:
        settings = _settings(url)
        self.engine = engine
        self.label = f"{settings.get('dbname', 'PostgreSQL')} on {settings.get('host', 'this machine')}"
        self._scratch = scratch
        with self.explaining():
            self._connection = psycopg.connect(**settings, autocommit=True, prepare_threshold=None)
            self.execute(f"{_SESSION}; SET lock_timeout = {max(1, round(wait_seconds * 1000))}")
            has_postgis = self.query("SELECT to_regtype('geometry') IS NOT NULL")[0][0]
        self.dialect = replace(POSTGRES, types={**POSTGRES.types, "GEOMETRY": "GEOMETRY"}) if has_postgis else POSTGRES

    def close(self) -> None:
        self._connection.close()
        self.engine.close()

    def explain(self, error: Exception) -> SchemagateError | None:
        if not isinstance(error, psycopg.Error):
            return super().explain(error)
        if isinstance(error, psycopg.errors.LockNotAvailable):
            return InUse(f"Another session has locked a table in {self.label}. Try again when it is done.")
        # The rest of the error's text quotes the row.
        said = error.diag.message_primary or " ".join(str(error).split())
        if isinstance(error, psycopg.errors.DependentObjectsStillExist | psycopg.errors.FeatureNotSupported):
            return Refused(
                f"The table cannot be changed in {self.label}: {said} ({error.diag.message_detail}). "
                "Drop what depends on it, run this again, and make that anew."
            )
        if isinstance(error, psycopg.DataError | psycopg.errors.ProgramLimitExceeded | psycopg.errors.TooManyColumns):
            return CannotHold(f"PostgreSQL cannot hold a value of this load: {said}. Ask for a corrected file.")
        return self.failure(urls.with_password_advice(said))

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql).fetchall()

    def execute(self, sql: str) -> None:
        self._connection.execute(sql)

    def relations(self) -> list[str]:
        return [name for (name,) in self.query(f"SELECT relname FROM pg_class WHERE {_IN_DEFAULT_SCHEMA}")]

    def stored_columns(self, table: str) -> dict[str, str]:
        kind = "replace(upper(format_type(atttypid, atttypmod)), 'NUMERIC', 'DECIMAL')"
        own = f"attrelid = {literal(self.dialect.quote(table))}::regclass AND attnum > 0 AND NOT attisdropped"
        return dict(self.query(f"SELECT attname, {kind} FROM pg_attribute WHERE {own}"))

    def _in_postgis(self, table: str, columns: Sequence[Column]) -> list[Column]:
        """A column made before PostGIS was installed stays BYTEA."""
        shapes = [column for column in columns if column.type == "GEOMETRY"]
        stored = self.stored_columns(table) if shapes else {}
        return [column for column in shapes if stored[self.dialect.stored_name(column.name)] != "BYTEA"]

    def append(self, table: str, columns: Sequence[Column], select: str) -> None:
        """The engine spells the next rows while the server takes those before."""
        in_postgis = self._in_postgis(table, columns)
        cells = ", ',', ".join(_csv_cell(column, column in in_postgis) for column in columns)
        lines = self.engine.execute(f"SELECT concat({cells}, chr(10)) FROM ({select})")
        statement = f"COPY {self.dialect.quote(table)} ({self.dialect.names(columns)}) FROM STDIN (FORMAT csv)"
        with ThreadPoolExecutor(1) as sender:
            batch = lines.fetchmany(_ROWS_A_COPY)
            while batch:
                sending = sender.submit(self._copy_in, statement, "".join(line for (line,) in batch))
                batch = lines.fetchmany(_ROWS_A_COPY)
                sending.result()

    def _copy_in(self, statement: str, text: str) -> None:
        with self._connection.cursor() as cursor, cursor.copy(statement) as copy:
            copy.write(text)

    def pull(self, table: str, columns: Sequence[Column], where: str = "true") -> str:
        cells = self._as_sent(table, columns)
        return self._copy_out(f"SELECT {cells} FROM {self.dialect.quote(table)} WHERE {where}", columns)

    def delete_returning(self, table: str, columns: Sequence[Column], where: str) -> str:
        cells = self._as_sent(table, columns)
        return self._copy_out(f"DELETE FROM {self.dialect.quote(table)} WHERE {where} RETURNING {cells}", columns)

    def _as_sent(self, table: str, columns: Sequence[Column]) -> str:
        """The server's SQL for the columns, with geometry as WKB in hexadecimal."""
        in_postgis = self._in_postgis(table, columns)
        cells = []
        for column in columns:
            value = self.dialect.quote(column.name)
            if column in in_postgis:
                value = f"ST_AsBinary({value})"
            cells.append(f"encode({value}, 'hex')" if column.type == "GEOMETRY" else value)
        return ", ".join(cells)

    def _copy_out(self, query: str, columns: Sequence[Column]) -> str:
        """Puts the rows of the server's query into a table of the engine."""
        cells = []
        for position, column in enumerate(columns):
            value = f"unhex(c{position})" if column.type == "GEOMETRY" else f"c{position}"
            cells.append(f"{value}::{column.engine_type} AS {identifier(column.name)}")
        layout = ", ".join(f"c{position}: 'VARCHAR'" for position in range(len(columns)))
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder, self._connection.cursor() as cursor:
            path, longest = Path(folder, "rows.csv"), _LEAST_LINE_LIMIT
            with path.open("wb") as file, cursor.copy(f"COPY ({query}) TO STDOUT (FORMAT csv, FORCE_QUOTE *)") as copy:
                for row in copy:
                    longest = max(longest, file.write(row))
            source = (
                f"read_csv({exactly(path)}, columns = {{{layout}}}, auto_detect = false, header = false, delim = ',', "
                rf"""quote = '"', escape = '"', new_line = '\n', allow_quoted_nulls = false, parallel = false, """
                f"hive_partitioning = false, max_line_size = {longest + 1})"
            )
            self.engine.execute(f"CREATE OR REPLACE TABLE {PULLED} AS SELECT {', '.join(cells)} FROM {source}")
        return PULLED

    def push(self, table: str, columns: Sequence[Column], select: str) -> str:
        pushed = super().push(table, columns, select)
        # Autovacuum never sees a temporary table, and the plan for 200 keys is not that for a million.
        self.execute(f"ANALYZE {pushed}")
        return pushed

    def retype(self, table: str, old: Column, new: Column) -> None:
        name, kind = self.dialect.quote(old.name), self.dialect.type(new)
        self.execute(f"ALTER TABLE {self.dialect.quote(table)} ALTER {name} TYPE {kind} USING {name}::TEXT::{kind}")

    def index(self, table: str, name: str, columns: Sequence[Column]) -> None:
        # A delivery's rows lie together, so a block range index finds them and costs a load next to nothing.
        method = "brin" if columns[0].name == "_delivery_id" else "btree"
        if name not in self.relations():
            on = f"{self.dialect.quote(table)} USING {method} ({self.dialect.names(columns)})"
            self.execute(f"CREATE INDEX {name} ON {on}")

    def lock(self, name: str) -> None:
        self.execute(f"SELECT pg_advisory_xact_lock(hashtextextended({literal('schemagate table ' + name)}, 0))")
