"""The in-memory DuckDB that does all work on cells, and the quoting that keeps senders' text out of its SQL."""

from pathlib import Path

import duckdb

Engine = duckdb.DuckDBPyConnection
_SESSION = "SET TimeZone = 'UTC'; SET enable_progress_bar = false"


def connect(scratch: Path, memory_limit: str | None = None, database: Path | str = ":memory:") -> Engine:
    """A connection that downloads nothing, ignores the host's time zone and spills into `scratch`."""
    config: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "temp_directory": str(scratch / "spill"),
    }
    if memory_limit:
        config["memory_limit"] = memory_limit
    return duckdb.connect(database, config=config).execute(_SESSION)


def session_of(db: Engine) -> Engine:
    """A further connection to the same engine, whose temporary tables go when it closes."""
    return db.cursor().execute(_SESSION)


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def exactly(path: Path) -> str:
    """A literal for this one file, although its folder may be named like a glob."""
    return literal("".join(f"[{char}]" if char in "*?[" else char for char in str(path)))


def parquet(path: Path) -> str:
    """A FROM clause. A folder that is named like a Hive partition adds no column."""
    return f"read_parquet({exactly(path)}, hive_partitioning = false)"


def plain_decimal(value: str) -> str:
    """SQL for a decimal as text, without the zeros that only pad it past two places."""
    return rf"regexp_replace({value}::VARCHAR, '(\.\d\d\d*?)0+$', '\1')"


def spreadsheet_safe(text: str) -> str:
    """SQL for the text expression `text`, with an apostrophe before what a spreadsheet would run. Numbers stay."""
    runs = rf"regexp_matches({text}, '^(\s*[=+@＝＋－＠-]|[\t\r])')"
    harmless = rf"regexp_full_match({text}, '\s*[+-][$€£ ]*[0-9., '']*([eE][+-]?[0-9]+)?[$€£% ]*')"
    return f"CASE WHEN {runs} AND NOT {harmless} THEN '''' || {text} ELSE {text} END"
