"""Many feeds, many files, and the commands that must start at once."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg

from benchmarks.speed import invoices
from benchmarks.speed.bench import FEED, Bench, Result, Task, cli, seconds_of
from benchmarks.speed.loads import SMALL
from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.events import Received, Repeated, Sighting
from schemagate_dagster.orchestration.hosting.inline import Inline
from schemagate_dagster.orchestration.hosting.standalone import standalone_definitions
from schemagate_dagster.orchestration.sensors.ticks import INTERVAL_SECONDS
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import receive

_FEEDS, _FILES_A_FEED, _DROPPED = 1000, 100, 200
_LANDING_SENSOR = "schemagate_landing"
_HEAVY = ("anthropic", "dagster", "openai", "pandas")


def imports(bench: Bench) -> Iterator[Result]:
    root = bench.project(bench.file(invoices.clean, SMALL, 0))
    for words in (["--help"], ["status"], ["review", "--all"]):
        script = f"import sys; from schemagate_dagster.cli import main; main({['-C', str(root), *words]})"
        [timing] = bench.race(Task([sys.executable, "-c", script]))
        listing = f"{script}; print('imports:', *(name for name in {_HEAVY} if name in sys.modules))"
        heavy = subprocess.check_output([sys.executable, "-c", listing], text=True).rpartition("imports:")[2].strip()
        yield Result(f"`{words[0]}`", f"{timing.seconds:.1f} s", f"heavy imports: {heavy or 'none'}", "none", not heavy)


def feeds(bench: Bench) -> Iterator[Result]:
    root = bench.made("project-feeds", _many_feeds)
    load = (
        "import os; from schemagate_dagster.definitions import defs;"
        f"os.chdir({str(root)!r}); defs().get_repository_def().load_all_definitions()"
    )
    ours, bare = bench.race(Task([sys.executable, "-c", load]), Task([sys.executable, "-c", "import dagster"]))
    ratio, beside = ours.seconds / bare.seconds, f"`import dagster` {bare.seconds:.1f} s"
    yield Result(f"definitions of {_FEEDS:,} feeds", f"{ours.seconds:.1f} s, {ratio:.1f}×", beside, "15×", ratio <= 15)
    with _deployed(root) as dagster:
        first = seconds_of(lambda: dagster.tick(_LANDING_SENSOR))
        dagster.tick(_LANDING_SENSOR)
        idle = seconds_of(lambda: dagster.tick(_LANDING_SENSOR))
    work, beside = f"an idle tick over {_FEEDS * _FILES_A_FEED:,} files", f"the first, with no cursor, {first:.0f} s"
    yield Result(work, f"{idle:.1f} s", beside, f"within {INTERVAL_SECONDS} s", idle < INTERVAL_SECONDS)


def crowd(bench: Bench) -> Iterator[Result]:
    root = bench.folder / "work"
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(bench.project(bench.file(invoices.clean, SMALL, 0)), root)
    for batch in range(1, _DROPPED + 1):
        invoices.clean(root / f"feeds/{FEED}/landing/lines-{batch:04}.csv", SMALL, batch)
    runs = []
    with _deployed(root) as dagster:
        seconds = seconds_of(lambda: runs.extend(dagster.settle()))
    loaded, failed = cli(root, "status")["feeds"][0]["deliveries"]["loaded"] - 1, sum(bool(run.failure) for run in runs)
    ours, beside = f"{loaded} loaded in {seconds:.0f} s", f"{failed} of {len(runs)} runs failed"
    yield Result(f"{_DROPPED} files dropped at once", ours, beside, "all", loaded == _DROPPED and not failed)


@contextmanager
def _deployed(root: Path) -> Iterator[Inline]:
    with dg.instance_for_test() as instance:
        yield Inline(standalone_definitions(ProjectFiles(root)), instance)


def _many_feeds(root: Path) -> None:
    """Each feed's files are on record as repeats of one delivery, which is quick to write and as much to scan."""
    cli(root, "init")
    (root / "schemas/invoice.yaml").write_text(invoices.SCHEMA)
    with Project.open(root) as project:
        for number in range(1, _FEEDS + 1):
            name = f"sender{number}"
            landing = root / "feeds" / name / "landing"
            landing.mkdir(parents=True)
            landing.with_name("feed.yaml").write_text("schema: invoice\n")
            for at in range(_FILES_A_FEED):
                (landing / f"lines-{at}.csv").write_text("x")
            seen = [
                Repeated(delivery=number, file=file.name, sighting=Sighting(folder="", stamp=file.stamp))
                for file in receive.scan(project, name).files
            ]
            with project.journal(name) as journal:
                journal.record(SYSTEM, Received(delivery=number, file="lines-0.csv", content_hash="", size=1), *seen)
