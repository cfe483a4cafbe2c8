"""The site's pages that list every feed."""

import re
import shutil
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from starlette.testclient import TestClient

from benchmarks.speed import invoices
from benchmarks.speed.bench import FEED, Bench, Result, cli, seconds_of
from benchmarks.speed.loads import SMALL
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.events import Event, Grant, TableJoined
from schemagate_dagster.pipeline.people import users
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.web.app import create_app
from schemagate_dagster.web.site import Site

_FEEDS, _MONTHS = 1000, 12
_PAGES = {"the site's inbox": "/", "month end": "/month-end"}
_NAME, _PASSWORD = "kim", "only for the benchmark"


def site(bench: Bench) -> Iterator[Result]:
    root = bench.made("project-site", partial(_a_year_of_many_feeds, bench))
    for page, path in _PAGES.items():
        visit = partial(_visit, _signed_in(root), path)
        first = seconds_of(visit)
        again = statistics.median(seconds_of(visit) for _ in range(bench.repeats))
        work = f"{page}, with {_FEEDS:,} feeds of {_MONTHS} deliveries"
        yield Result(work, f"{again:.1f} s", f"the first visit after a start {first:.1f} s")


def _visit(client: TestClient, path: str) -> None:
    client.get(path, follow_redirects=False).raise_for_status()


def _signed_in(root: Path) -> TestClient:
    with Project.open(root) as project:
        client = TestClient(create_app(Site(project.files, project.settings.site)), base_url="http://localhost")
    [token, *_] = re.findall(r'name="csrf" value="([^"]*)"', client.get("/sign-in").text)
    client.post("/sign-in", data={"csrf": token, "name": _NAME, "password": _PASSWORD}, follow_redirects=False)
    return client


def _a_year_of_many_feeds(bench: Bench, root: Path) -> None:
    """One feed really loads a year's files. Its entries are then written again for each other feed, which is quick."""
    shutil.copytree(bench.project(bench.file(invoices.clean, SMALL, 0)), root)
    for month in range(2, _MONTHS + 1):
        file = bench.file(invoices.clean, SMALL, month)
        cli(root, "ingest", "--feed", FEED, "--as-of", f"2026-{month:02}", file)
    cli(root, "run")
    with Project.open(root) as project:
        users.add(project, Actor("dana"), _NAME, [Grant(role="operator")], users.WaysIn(_PASSWORD))
        for number in range(1, _FEEDS):
            _copy_feed(project, f"sender{number}", number * _MONTHS)


def _copy_feed(project: Project, name: str, offset: int) -> None:
    folder, model = project.files.root / "feeds", project.read(FEED)
    (folder / name / "landing").mkdir(parents=True)
    shutil.copy(folder / FEED / "feed.yaml", folder / name)
    spec = project.spec(model.state.spec(1)).but(feed=name)
    digest = project.archive.add_model(spec)

    def renumbered(event: Event) -> Event:
        numbers = {key: value + offset for key, value in event if key in ("delivery", "spec") and value}
        return event.but(**numbers, **{key: digest for key, _ in event if key == "digest"})

    with project.journal(name) as journal:
        journal.record(Actor("omar"), *(renumbered(entry.event) for entry in model.stream.entries))
    with project.project_journal() as journal:
        journal.record(Actor("omar"), TableJoined(table=spec.contract.table, feed=name))
