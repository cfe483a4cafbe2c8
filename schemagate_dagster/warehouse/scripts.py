"""A load as SQL text, for a warehouse that someone else runs it in."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from schemagate_dagster.domain.errors import Invalid, NotFound
from schemagate_dagster.domain.loads import Load
from schemagate_dagster.domain.schema import LINEAGE, MARKS
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.engine import connect, identifier, literal, parquet
from schemagate_dagster.warehouse.columns import MARK_COLUMNS, Column
from schemagate_dagster.warehouse.content import Content, as_text
from schemagate_dagster.warehouse.dialects import DATABRICKS, DUCKDB, POSTGRES, SNOWFLAKE, SQLITE, Dialect
from schemagate_dagster.warehouse.duck import with_geometry
from schemagate_dagster.warehouse.exporting import file_name, whole_file
from schemagate_dagster.warehouse.sqlite import stored_value
from schemagate_dagster.warehouse.stored_loads import StoredLoad, require_one_key
from schemagate_dagster.warehouse.typed_files import Fetch, TypedFiles

_ROWS_AN_INSERT = 500
"""It keeps each statement short enough for a client to hold and show."""


@dataclass(frozen=True)
class Script:
    sql: str
    parquet: Path
    rows: int


@dataclass(frozen=True)
class _Plan:
    dialect: Dialect
    content: Content
    file: Path
    feed: str | None

    @property
    def table(self) -> str:
        return self.dialect.quote(self.content.table)

    @property
    def target(self) -> str:
        return f"{self.table} ({self.dialect.names(self.content.columns)})"

    @property
    def replaced(self) -> str:
        return "_delivery_id IS NOT NULL" if self.feed is None else f"_feed = {literal(self.feed)}"

    def create(self) -> Iterator[str]:
        defined = ",\n  ".join(map(self.dialect.define, self.content.columns))
        yield f"CREATE TABLE IF NOT EXISTS {self.table} (\n  {defined}\n)"
        yield f"-- Fails on a table that schemagate did not make.\nSELECT _delivery_id FROM {self.table} LIMIT 0"

    def add_columns(self) -> Iterator[str]:
        for column in self.content.columns:
            if column.name not in LINEAGE or column.name in MARKS:
                yield f"ALTER TABLE {self.table} ADD COLUMN IF NOT EXISTS {self.dialect.define(column)}"

    def delete(self) -> str:
        return f"DELETE FROM {self.table} WHERE {self.replaced}"

    def inserts(self, cell: Callable[[Column], str]) -> Iterator[str]:
        """For a warehouse that reads no Parquet. `cell` gives engine SQL for a value's literal."""
        literals = ", ".join(f"coalesce({cell(column)}, 'NULL')" for column in self.content.columns)
        in_brackets = f"'(' || concat_ws(', ', {literals}) || ')'"
        rows = self.content.engine.execute(self.content.select(in_brackets))
        while batch := rows.fetchmany(_ROWS_AN_INSERT):
            yield f"INSERT INTO {self.target} VALUES\n" + ",\n".join(row for (row,) in batch)


def _quoted(value: str) -> str:
    """Engine SQL for the value as a text literal."""
    quote, doubled = literal("'"), literal("''")
    return f"{quote} || replace(({value})::VARCHAR, {quote}, {doubled}) || {quote}"


def _duckdb(plan: _Plan) -> Iterator[str]:
    yield from ("BEGIN", *plan.create(), *plan.add_columns(), plan.delete())
    cells = with_geometry("ST_GeomFromWKB", plan.content.columns)
    yield from (f"INSERT INTO {plan.target}\nSELECT {cells} FROM {parquet(plan.file)}", "COMMIT")


def _postgres(plan: _Plan) -> Iterator[str]:
    def cell(column: Column) -> str:
        if column.type == "GEOMETRY":
            return _quoted(rf"'\x' || hex({identifier(column.name)})")
        return _quoted(as_text(column))

    yield from ("BEGIN", "SET LOCAL standard_conforming_strings = on", *plan.create(), *plan.add_columns())
    yield from (plan.delete(), *plan.inserts(cell), "COMMIT")


def _sqlite(plan: _Plan) -> Iterator[str]:
    def cell(column: Column) -> str:
        value = stored_value(column)
        if column.type == "GEOMETRY":
            return f"'X' || {_quoted(f'hex({value})')}"
        if SQLITE.type(column) == "TEXT":
            spliced_nul = literal("' || char(0) || '")
            return f"replace({_quoted(value)}, chr(0), {spliced_nul})"
        return f"{value}::VARCHAR"

    # SQLite cannot add a column only if it is missing.
    older = "".join(f"--   ALTER TABLE ... ADD COLUMN {SQLITE.define(column)}\n" for column in MARK_COLUMNS)
    begin = f"-- A table from an earlier release's script needs this once:\n{older}BEGIN IMMEDIATE"
    yield from (begin, *plan.create(), plan.delete(), *plan.inserts(cell), "COMMIT")


def _snowflake(plan: _Plan) -> Iterator[str]:
    # DDL commits any open transaction, so it all comes first: https://docs.snowflake.com/en/sql-reference/transactions
    yield from (*plan.create(), *plan.add_columns())
    defined = ", ".join(map(SNOWFLAKE.define, plan.content.columns))
    yield f"CREATE OR REPLACE TEMPORARY TABLE _schemagate_rows ({defined})"
    yield "CREATE OR REPLACE TEMPORARY STAGE _schemagate_stage"
    yield f"PUT {_backslashed('file://' + plan.file.as_posix())} @_schemagate_stage AUTO_COMPRESS = FALSE"
    # Without these options, timestamps lose their unit, WKB is taken for text, and the text \N for null.
    yield (
        "COPY INTO _schemagate_rows FROM @_schemagate_stage\n"
        "  FILE_FORMAT = (TYPE = PARQUET USE_LOGICAL_TYPE = TRUE BINARY_AS_TEXT = FALSE NULL_IF = ())\n"
        "  MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE ON_ERROR = ABORT_STATEMENT"
    )
    insert = f"INSERT INTO {plan.target}\nSELECT {SNOWFLAKE.names(plan.content.columns)} FROM _schemagate_rows"
    yield from ("BEGIN", plan.delete(), insert, "COMMIT")


def _databricks(plan: _Plan) -> Iterator[str]:
    create, check = plan.create()
    # Column mapping lets a name hold spaces and punctuation.
    yield from (f"{create} USING DELTA TBLPROPERTIES ('delta.columnMapping.mode' = 'name')", check)
    source = DATABRICKS.quote(f"{DATABRICKS_FOLDER}/{plan.file.name}")
    # One statement is one Delta transaction. Nothing matches, so all new rows go in and all old ones out.
    yield (
        f"-- First upload {plan.file.name} to a volume, and put that volume's path below.\n"
        f"MERGE WITH SCHEMA EVOLUTION INTO {plan.table} AS target\n"
        f"USING (SELECT * FROM parquet.{source}) AS source ON false\n"
        f"WHEN NOT MATCHED THEN INSERT *\n"
        f"WHEN NOT MATCHED BY SOURCE AND target.{plan.replaced} THEN DELETE"
    )


def _backslashed(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


DATABRICKS_FOLDER = "/Volumes/main/default/schemagate"
_WRITERS = {
    "duckdb": (DUCKDB, _duckdb),
    "postgres": (POSTGRES, _postgres),
    "sqlite": (SQLITE, _sqlite),
    "snowflake": (SNOWFLAKE, _snowflake),
    "databricks": (DATABRICKS, _databricks),
}
DIALECTS = tuple(_WRITERS)


def script(
    dialect: str,
    table: str,
    loads: Sequence[Load],
    fetch: Fetch,
    out_dir: Path,
    *,
    feed: str | None = None,
    dropped: Collection[str] = (),
    memory_limit: str | None = None,
) -> Script:
    """SQL that replaces the rows of `feed`, or of the whole table, with what `loads` imply. It can be run twice."""
    if dialect not in _WRITERS:
        raise Invalid(f"There is no dialect '{dialect}'. Choose one of: {', '.join(DIALECTS)}.")
    if not loads:
        raise NotFound(
            f"No delivery is cleared for '{table}', so there is no script.", Suggestion("status", "to see why")
        )
    if feed is not None and any(load.feed != feed or load.key_scope == "table" for load in loads):
        raise ValueError("where feeds share keys, a script needs the loads of them all, and no feed")
    spelling, write = _WRITERS[dialect]
    stored = [StoredLoad.of(load) for load in loads]
    require_one_key(stored, dropped)
    file = out_dir.absolute() / file_name(table if feed is None else f"{table}.{feed}")
    with whole_file(file) as draft, closing(connect(draft.parent, memory_limit)) as engine:
        files = TypedFiles(engine, fetch, dropped)
        columns = files.columns(stored)
        content = Content(engine, table, f"({files.implied(stored, columns)})", columns)
        rows = content.copy("*", draft, "FORMAT parquet")
        statements = list(write(_Plan(spelling, content, file, feed)))
    return Script("".join(f"{statement};\n\n" for statement in statements), file, rows)
