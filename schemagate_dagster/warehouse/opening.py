"""From a URL to an open warehouse."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path

import duckdb

from schemagate_dagster.domain.errors import Invalid, MissingExtra, Unavailable
from schemagate_dagster.engine import connect
from schemagate_dagster.warehouse.database import Database
from schemagate_dagster.warehouse.duck import DuckDB
from schemagate_dagster.warehouse.sqlite import SQLite
from schemagate_dagster.warehouse.tables import Warehouse


@contextmanager
def open_warehouse(url: str, scratch: Path, wait_seconds: float, memory_limit: str | None) -> Iterator[Warehouse]:
    """`wait_seconds` bounds each wait for a lock. Work that outgrows `memory_limit` spills into `scratch`."""
    try:
        scratch.mkdir(parents=True, exist_ok=True)
        db = _open(url, scratch, wait_seconds, memory_limit)
    except (OSError, duckdb.Error) as error:
        raise Unavailable(f"Cannot open the warehouse: {error}. Check the settings in schemagate.yaml.") from error
    with closing(db):
        yield Warehouse(db)


def _open(url: str, scratch: Path, wait_seconds: float, memory_limit: str | None) -> Database:
    scheme, _, rest = url.partition("://")
    kind = scheme.partition("+")[0].lower()
    if kind in ("postgresql", "postgres"):
        if not find_spec("psycopg"):
            raise MissingExtra("postgres", "A PostgreSQL warehouse")
        from schemagate_dagster.warehouse.postgres import Postgres

        return Postgres(f"postgresql://{rest}", wait_seconds, connect(scratch, memory_limit), scratch)
    if kind not in ("duckdb", "sqlite") or not rest.startswith("/") or rest == "/":
        # The URL is not quoted, as it may hold a password.
        raise Invalid(
            "The warehouse's URL must be duckdb:///FILE, sqlite:///FILE or postgresql://USER@HOST/DATABASE. "
            "Mend `warehouse` in schemagate.yaml, or SCHEMAGATE_WAREHOUSE."
        )
    path = Path(rest[1:]).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    if kind == "duckdb":
        return DuckDB(path, wait_seconds, scratch, memory_limit)
    return SQLite(path, wait_seconds, connect(scratch, memory_limit))
