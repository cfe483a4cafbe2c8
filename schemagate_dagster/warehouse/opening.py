"""From a URL to an open warehouse."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import duckdb

from schemagate_dagster.domain.errors import Invalid, Unavailable
from schemagate_dagster.warehouse.database import Database
from schemagate_dagster.warehouse.duck import open_duckdb
from schemagate_dagster.warehouse.tables import Warehouse


@contextmanager
def open_warehouse(url: str, scratch: Path, wait_seconds: float, memory_limit: str | None) -> Iterator[Warehouse]:
    with _open(url, scratch, wait_seconds, memory_limit) as db:
        yield Warehouse(db)


def _open(url, scratch, wait_seconds, memory_limit):
    path = Path(url.partition(":///")[2])
    path.parent.mkdir(parents=True, exist_ok=True)
    return open_duckdb(path, scratch, wait_seconds, memory_limit)
