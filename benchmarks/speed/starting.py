"""The commands that must not keep a person waiting, beside the import of DuckDB alone."""

from collections.abc import Iterator

from benchmarks.speed import invoices
from benchmarks.speed.bench import Bench, Result, Task
from benchmarks.speed.loads import SMALL, second_load

_TARGETS = {"`--help`": 1, "`status`": 3.5, f"`run` of {SMALL} rows": 7}
_REPEATS = 7
"""These runs are short, so their times vary most."""


def start(bench: Bench) -> Iterator[Result]:
    bare = Task([*bench.python, "-c", "import duckdb"])
    duckdb, *timings = bench.race(bare, *_tasks(bench), *_tasks(bench.released), repeats=_REPEATS)
    today, released = timings[: len(_TARGETS)], timings[len(_TARGETS) :]
    beside = f"`import duckdb` {duckdb.seconds:.2f} s"
    for (work, target), ours, before in zip(_TARGETS.items(), today, released, strict=True):
        ratio = ours.seconds / duckdb.seconds
        earlier = f"{before.seconds:.2f} s, {before.seconds / duckdb.seconds:.1f}×"
        yield Result(work, f"{ours.seconds:.2f} s, {ratio:.1f}×", beside, f"{target}×", ratio <= target, earlier)


def _tasks(bench: Bench) -> list[Task]:
    run = second_load(bench, invoices.clean, SMALL)
    return [Task([*bench.schemagate, "--help"]), Task([*bench.schemagate, "-C", "{}", "status"], run.start), run]
