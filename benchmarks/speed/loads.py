"""One delivery through the whole gate, beside bare loads and peers."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed import invoices
from benchmarks.speed.bench import FEED, Bench, Result, Task, cli
from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.events import TableSynced
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.upkeep import reporting

SMALL = 200
_EARLIER, _ENTRIES = 1000, 100_000


def second_load(bench: Bench, write, rows: int, suffix: str = "csv", settings: str = "") -> Task:
    first, second = (bench.file(write, rows, batch, suffix) for batch in (0, 1))
    return bench.run(bench.project(first, settings), second)


def usual(bench: Bench) -> Iterator[Result]:
    ours, released, legacy, bare = bench.race(
        second_load(bench, invoices.clean, bench.rows),
        second_load(bench.released, invoices.clean, bench.rows),
        second_load(bench, invoices.continental, bench.rows),
        bench.peer("bare", bench.file(invoices.clean, bench.rows, 1)),
    )
    ratio, time = ours.seconds / bare.seconds, f"{ours.seconds:.1f} s"
    before = f"{released.seconds:.1f} s, {released.seconds / bare.seconds:.1f}×"
    work, beside = f"{bench.rows:,} lines into as many", f"bare DuckDB {bare.seconds:.1f} s"
    yield Result(work, f"{time}, {ratio:.1f}×", beside, "2.2×", ratio <= 2.2, before)
    ratio = legacy.seconds / ours.seconds
    work = "the same in cp1252, with semicolons, a title and a total"
    yield Result(work, f"{legacy.seconds:.1f} s, {ratio:.2f}×", f"clean {time}", "1.5×", ratio <= 1.5)


def peers(bench: Bench) -> Iterator[Result]:
    first, second = (bench.file(invoices.clean, bench.rows, batch) for batch in (0, 1))
    ours, script, dlt = bench.race(
        second_load(bench, invoices.clean, bench.rows),
        bench.peer("pandas_pandera", second, first),
        bench.peer("dlt_merge", second, first),
    )
    work, time = f"{bench.rows:,} lines into as many", f"{ours.seconds:.1f} s"
    for name, peer in (("pandas and pandera", script), ("dlt", dlt)):
        yield Result(work, time, f"{name} {peer.seconds:.1f} s", "ahead", ours.seconds < peer.seconds)


def large(bench: Bench) -> Iterator[Result]:
    tasks = (
        second_load(bench, invoices.clean, bench.rows * 10, settings="memory_limit: 500MB"),
        second_load(bench, invoices.clean, bench.rows),
    )
    tenfold, ours = bench.race(*tasks, repeats=1)
    work, ratio = f"{bench.rows * 10:,} lines into as many, `memory_limit: 500MB`", tenfold.seconds / ours.seconds
    yield Result(work, f"{tenfold.seconds:.0f} s, {ratio:.1f}×", f"a tenth {ours.seconds:.1f} s", "11×", ratio <= 11)
    yield Result(work, f"{tenfold.peak_mib:.0f} MiB", "", "1 GiB", tenfold.peak_mib <= 1024)


def workbook(bench: Bench) -> Iterator[Result]:
    rows = bench.rows // 5
    book = bench.file(invoices.workbook, rows, 1, "xlsx")
    ours, small, released, released_small, calamine = bench.race(
        second_load(bench, invoices.workbook, rows, "xlsx"),
        second_load(bench, invoices.clean, SMALL),
        second_load(bench.released, invoices.workbook, rows, "xlsx"),
        second_load(bench.released, invoices.clean, SMALL),
        bench.peer("calamine", book),
    )
    [pandas] = bench.race(bench.peer("read_excel", book), repeats=1)
    net, released_net = ours.seconds - small.seconds, released.seconds - released_small.seconds
    ratio, before = net / calamine.seconds, f"{released_net:.1f} s, {released_net / calamine.seconds:.1f}×"
    work, beside = f"a workbook of {rows:,} rows, less a run of {SMALL}", f"calamine's read {calamine.seconds:.1f} s"
    yield Result(work, f"{net:.1f} s, {ratio:.1f}×", beside, "1.5×", ratio <= 1.5, before)
    work, time = "the same workbook, the whole run", f"{ours.seconds:.1f} s"
    yield Result(work, time, f"`pandas.read_excel` {pandas.seconds:.1f} s", "ahead", ours.seconds < pandas.seconds)


def history(bench: Bench) -> Iterator[Result]:
    new = bench.project(bench.file(invoices.clean, SMALL, 0))

    def age(root: Path) -> None:
        shutil.copytree(new, root)
        for batch in range(1, _EARLIER):
            invoices.clean(root / f"feeds/{FEED}/landing/lines-{batch:04}.csv", SMALL, batch)
        cli(root, "run", "--feed", FEED)
        with Project.open(root) as project:
            for other in range(_ENTRIES // 1000):
                with project.journal(f"other{other}") as journal:
                    journal.record(SYSTEM, *[TableSynced()] * 1000)
            reporting.refresh(project)  # as the other feeds' own runs would have

    file = bench.file(invoices.clean, SMALL, _EARLIER)
    old, young = bench.race(bench.run(bench.made("project-aged", age), file), bench.run(new, file))
    work, ratio = f"{SMALL} rows after {_EARLIER:,} deliveries and {_ENTRIES:,} entries", old.seconds / young.seconds
    yield Result(work, f"{old.seconds:.1f} s, {ratio:.2f}×", f"new project {young.seconds:.1f} s", "1.5×", ratio <= 1.5)
