"""Files that are dropped in a landing folder, and taken by Dagster's sensors."""

import shutil
import socket
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.speed import invoices
from benchmarks.speed.bench import FEED, Bench, Result, output_of
from benchmarks.speed.loads import SMALL

_DROPPED = 200
_DROPS = 5
_PAUSE_SECONDS = 4
"""After a load, for its run to end. Each pause is a second longer, so that the drops fall all over a sensor's cycle."""
_GIVE_UP_SECONDS = 120


def crowd(bench: Bench) -> Iterator[Result]:
    rounds = [(_settle(bench), _settle(bench.released)) for _ in range(bench.repeats)]
    ours, released = map(statistics.median, zip(*rounds, strict=True))
    work, ratio = f"{_DROPPED} small files through the sensors", ours / released
    yield Result(work, f"{ours:.0f} s, {ratio:.2f}×", "0.1.0", "0.4×", ratio <= 0.4, f"{released:.0f} s")


def dev(bench: Bench) -> Iterator[Result]:
    ours, released = _drop_under_dev(bench), _drop_under_dev(bench.released)
    work, ratio = "a dropped file to its table under `dev`", ours / released
    yield Result(work, f"{ours:.1f} s, {ratio:.2f}×", "0.1.0", "0.5×", ratio <= 0.5, f"{released:.1f} s")


def _settle(bench: Bench) -> float:
    root = bench.fresh_copy(bench.project(bench.file(invoices.clean, SMALL, 0)))
    for batch in range(1, _DROPPED + 1):
        invoices.clean(_landing(root, batch), SMALL, batch)
    seconds = float(output_of([*bench.python, Path(__file__).with_name("settle.py"), root]))
    if (loaded := _loads(root) - 1) != _DROPPED:
        raise SystemExit(f"Only {loaded} of the {_DROPPED} dropped files loaded.")
    return seconds


def _drop_under_dev(bench: Bench) -> float:
    root = bench.fresh_copy(bench.project(bench.file(invoices.clean, SMALL, 0)))
    command = [*bench.schemagate, "-C", root, "dev", "--port", _free_port(), "--site-port", _free_port()]
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, text=True) as server:
        try:
            if not any("Dagster is at" in line for line in server.stdout):
                raise SystemExit("`dev` did not start.")
            _drop(bench, root, 1)  # not counted, since the daemon is still starting
            return statistics.median(_drop(bench, root, batch) for batch in range(2, _DROPS + 2))
        finally:
            server.terminate()
            server.communicate()


def _drop(bench: Bench, root: Path, batch: int) -> float:
    file, before = bench.file(invoices.clean, SMALL, batch), _loads(root)
    time.sleep(_PAUSE_SECONDS + batch - 1)
    shutil.copyfile(file, _landing(root, batch))
    start = time.perf_counter()
    while _loads(root) == before:
        if time.perf_counter() - start > _GIVE_UP_SECONDS:
            raise SystemExit(f"A dropped file did not load within {_GIVE_UP_SECONDS} seconds.")
        time.sleep(0.05)
    return time.perf_counter() - start


def _landing(root: Path, batch: int) -> Path:
    return root / f"feeds/{FEED}/landing/lines-{batch:04}.csv"


def _loads(root: Path) -> int:
    """A load's entry is written once the warehouse has committed. Opening the warehouse would block the writer."""
    with closing(sqlite3.connect(root / ".schemagate/governance.db")) as log:
        [(count,)] = log.execute("SELECT count(*) FROM audit_log WHERE action = 'delivery.loaded'")
    return count


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
