"""The usual file into PostgreSQL, on the server that $SCHEMAGATE_TEST_POSTGRES names."""

import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from benchmarks.speed import invoices
from benchmarks.speed.bench import SCHEMAGATE, Bench, Result, Task, run_task, seconds_of


def postgres(bench: Bench) -> Iterator[Result]:
    if not (server := os.environ.get("SCHEMAGATE_TEST_POSTGRES")):
        print("postgres is left out, because SCHEMAGATE_TEST_POSTGRES names no server", file=sys.stderr)
        return
    first, second = (bench.file(invoices.clean, bench.rows, batch) for batch in (0, 1))
    embedded = run_task(bench.project(first), second)
    with _database(server) as url:
        there = ["env", f"SCHEMAGATE_WAREHOUSE={url}"]
        fill = Task([*there, *SCHEMAGATE, "-C", "{}", "rebuild"], embedded.start)
        _, ours, duckdb = bench.race(fill, Task([*there, *embedded.command], embedded.start), embedded, repeats=1)
        copy = seconds_of(lambda: _bare_copy(url, second))
    allowed = 2 * duckdb.seconds + copy
    beside = f"into DuckDB {duckdb.seconds:.1f} s, bare `COPY` {copy:.1f} s"
    work = f"{bench.rows:,} lines into as many in PostgreSQL"
    yield Result(work, f"{ours.seconds:.1f} s", beside, f"2× DuckDB + `COPY`, {allowed:.1f} s", ours.seconds <= allowed)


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
        connection.execute(f"CREATE TABLE bare ({', '.join(f'c{at} text' for at in range(width))})")
        with connection.cursor().copy("COPY bare FROM STDIN (FORMAT csv)") as copy:
            while block := lines.read(2**20):
                copy.write(block)
