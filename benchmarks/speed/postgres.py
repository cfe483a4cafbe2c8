"""PostgreSQL as the warehouse and as the store, on the server that $SCHEMAGATE_TEST_POSTGRES names."""

import os
import statistics
import sys
import tempfile
import uuid
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from benchmarks.speed import invoices
from benchmarks.speed.bench import Bench, Result, Task, output_of, seconds_of
from benchmarks.speed.loads import second_load
from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.events import TableSynced
from schemagate_dagster.pipeline.project import Project

_COMMITS, _WRITERS, _ENTRIES, _FEEDS = 200, 4, 10_000, 10_000


def postgres(bench: Bench) -> Iterator[Result]:
    if server := os.environ.get("SCHEMAGATE_TEST_POSTGRES"):
        yield from _warehouse(bench, server)
        yield from _store(server)
    else:
        print("postgres is left out, because SCHEMAGATE_TEST_POSTGRES names no server", file=sys.stderr)


def _warehouse(bench: Bench, server: str) -> Iterator[Result]:
    lines = bench.file(invoices.clean, bench.rows, 1)
    with _into_postgres(bench, server) as today, _into_postgres(bench.released, server) as before:
        ours, released, duckdb = bench.race(today, before, second_load(bench, invoices.clean, bench.rows))
    with _database(server) as url:
        copy = statistics.median(seconds_of(lambda: _bare_copy(url, lines)) for _ in range(bench.repeats))
    allowed = 2 * duckdb.seconds + copy
    yield Result(
        f"{bench.rows:,} lines into as many in PostgreSQL",
        f"{ours.seconds:.1f} s",
        f"into DuckDB {duckdb.seconds:.1f} s, bare `COPY` {copy:.1f} s",
        f"2× DuckDB + `COPY`, {allowed:.1f} s",
        ours.seconds <= allowed,
        f"{released.seconds:.1f} s",
    )


@contextmanager
def _into_postgres(bench: Bench, server: str) -> Iterator[Task]:
    """The second load, each time into a new copy of a database that holds the first."""
    load = second_load(bench, invoices.clean, bench.rows)
    with _database(server) as filled, _database(server) as url:
        root = bench.fresh_copy(load.start)
        output_of(["env", f"SCHEMAGATE_WAREHOUSE={filled}", *bench.schemagate, "-C", root, "rebuild"])
        name, template = (urlsplit(each).path.lstrip("/") for each in (url, filled))

        def renew() -> None:
            with psycopg.connect(server, autocommit=True) as admin:
                admin.execute(f"DROP DATABASE {name}")
                admin.execute(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY")

        # Each run starts from the record as the rebuild left it, which knows this warehouse.
        with tempfile.TemporaryDirectory(dir=bench.folder) as kept:
            start = root.rename(Path(kept, "project"))
            yield Task(["env", f"SCHEMAGATE_WAREHOUSE={url}", *load.command], start, prepare=renew)


def _store(server: str) -> Iterator[Result]:
    with _database(server) as url, tempfile.TemporaryDirectory() as folder:
        Path(folder, "schemagate.yaml").write_text(f"store: {url}\n")
        feeds = [f"writer{number}" for number in range(_WRITERS)]
        with ProcessPoolExecutor(_WRITERS) as pool:
            list(pool.map(partial(_commit, folder, 1), feeds))
            shared = seconds_of(lambda: list(pool.map(partial(_commit, folder, _COMMITS // _WRITERS), feeds)))
        alone = seconds_of(lambda: _commit(folder, _COMMITS, "alone"))
        yield Result(
            f"{_COMMITS} commits to a log in PostgreSQL", f"{alone:.1f} s", f"{_WRITERS} writers {shared:.1f} s"
        )
        with Project.open(folder) as project, psycopg.connect(url, autocommit=True) as db:
            with project.journal("long") as journal:
                journal.record(SYSTEM, *[TableSynced()] * _ENTRIES)
            yield Result(
                f"the gate on a feed of {_ENTRIES:,} entries", f"{seconds_of(lambda: project.state('long')):.2f} s"
            )
            db.execute(
                f"INSERT INTO audit_log SELECT 1e6 + n, 'feed.' || n % {_FEEDS}, '', '', 0, repeat('x', 500), '', '' "
                f"FROM generate_series(1, {100 * _FEEDS}) AS n"
            )
            db.execute("VACUUM ANALYZE audit_log")
            yield Result(f"the newest entry of each of {_FEEDS:,} feeds", f"{seconds_of(project.log.positions):.2f} s")


def _commit(root: str, count: int, feed: str) -> None:
    with Project.open(root) as project, project.journal(feed) as journal:
        for _ in range(count):
            journal.record(SYSTEM, TableSynced())


@contextmanager
def _database(server: str) -> Iterator[str]:
    name = f"schemagate_bench_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server)._replace(path=f"/{name}").geturl()
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def _bare_copy(url: str, file: Path) -> None:
    with psycopg.connect(url) as connection, file.open("rb") as lines:
        width = lines.readline().count(b",") + 1
        connection.execute("DROP TABLE IF EXISTS bare")
        connection.execute(f"CREATE TABLE bare ({', '.join(f'c{at} text' for at in range(width))})")
        with connection.cursor().copy("COPY bare FROM STDIN (FORMAT csv)") as copy:
            while block := lines.read(2**20):
                copy.write(block)
