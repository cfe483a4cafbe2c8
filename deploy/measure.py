"""The figures of docs/deployment.md. From the repository's root: python -m deploy.measure POSTGRES_URL

The URL's role must be allowed to create databases. Each figure gets one of its own, which is dropped afterwards.
"""

import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from benchmarks.speed import bench, invoices
from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.events import TableSynced
from schemagate_dagster.pipeline.project import Project

LINES, COMMITS, ENTRIES, FEEDS = 1_000_000, 200, 10_000, 10_000


@contextmanager
def place(server: str) -> Iterator[tuple[Path, str]]:
    """A folder whose project keeps its log and tables in a new database."""
    name = f"schemagate_measure_{uuid.uuid4().hex}"
    url = urlsplit(server)._replace(path=f"/{name}").geturl()
    with psycopg.connect(server, autocommit=True) as admin, tempfile.TemporaryDirectory() as folder:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            Path(folder, "schemagate.yaml").write_text(f"store: {url}\nwarehouse: {url}\n")
            yield Path(folder), url
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def took(work: Callable[[], object]) -> str:
    start = time.process_time()
    return f"{bench.seconds_of(work):.2f} s, with {time.process_time() - start:.2f} s of this process's CPU"


def commit(root: Path, count: int, feed: str) -> None:
    with Project.open(root) as project, project.journal(feed) as journal:
        for _ in range(count):
            journal.record(SYSTEM, TableSynced())


def shared_commits(root: Path, writers: int) -> None:
    feeds = [f"writer{number}" for number in range(writers)]
    with ProcessPoolExecutor(writers) as pool:
        list(pool.map(partial(commit, root, 1), feeds))
        seconds = bench.seconds_of(lambda: list(pool.map(partial(commit, root, COMMITS // writers), feeds)))
    print(f"The same, shared among {writers} writers: {seconds:.2f} s")


def long_log(root: Path, url: str) -> None:
    with Project.open(root) as project, psycopg.connect(url, autocommit=True) as db:
        with project.journal("long") as journal:
            journal.record(SYSTEM, *[TableSynced()] * ENTRIES)
        print(f"The gate on a feed of {ENTRIES:,} entries: {took(lambda: project.state('long'))}")
        db.execute(
            f"INSERT INTO audit_log SELECT 1e6 + n, 'feed.' || n % {FEEDS}, '', '', NULL, repeat('x', 500), '', '' "
            f"FROM generate_series(1, {100 * FEEDS}) AS n"
        )
        db.execute("VACUUM ANALYZE audit_log")
        print(f"A sensor's look at {FEEDS:,} feeds of 100 entries: {took(project.log.positions)}")


def million(root: Path, url: str) -> None:
    small, file = invoices.clean(root / "small.csv", 1000, 0), invoices.clean(root / "lines.csv", LINES, 1)
    seconds = {}
    for name in ("DuckDB", "PostgreSQL"):
        bench.onboard(root / name, small)
        if name == "PostgreSQL":
            bench.cli(root / name, "move", "--store", url, "--warehouse", url)
        seconds[name] = bench.timed([*bench.SCHEMAGATE, "-C", root / name, "run", "--feed", bench.FEED, file]).seconds
    with psycopg.connect(url, autocommit=True) as db:
        db.execute("CREATE TABLE bare (LIKE invoice)")
        with db.cursor().copy("COPY invoice TO STDOUT (FORMAT csv)") as out:
            rows = b"".join(out)

        def bare() -> None:
            with db.cursor().copy("COPY bare FROM STDIN (FORMAT csv)") as copy:
                copy.write(rows)

        seconds["a bare COPY"] = bench.seconds_of(bare)
    print(f"{LINES:,} lines:", ", ".join(f"{name} {taken:.1f} s" for name, taken in seconds.items()))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with place(sys.argv[1]) as (root, url):
        commit(root, 1, "first")
        print(f"{COMMITS} commits to the log: {took(partial(commit, root, COMMITS, 'alone'))}")
        shared_commits(root, 4)
        long_log(root, url)
    with place(sys.argv[1]) as (root, url):
        million(root, url)
