"""Dagster with many feeds and many files."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg

from benchmarks.speed import invoices
from benchmarks.speed.bench import Bench, Result, Task, cli, seconds_of
from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.events import Received, Repeated, Sighting
from schemagate_dagster.orchestration.hosting.inline import Inline
from schemagate_dagster.orchestration.hosting.standalone import standalone_definitions
from schemagate_dagster.orchestration.sensors.ticks import INTERVAL_SECONDS
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import receive

_FEEDS, _FILES_A_FEED = 1000, 100
_LANDING_SENSOR = "schemagate_landing"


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
