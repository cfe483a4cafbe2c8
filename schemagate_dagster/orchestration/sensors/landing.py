"""The sensor that watches every landing folder. Listing and copying go on in threads, which may outlast a tick."""

import time
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path

import dagster as dg

from schemagate_dagster import landing
from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.events import feed_stream
from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.domain.state import FeedState
from schemagate_dagster.landing import Arrival, Scan
from schemagate_dagster.orchestration import history
from schemagate_dagster.orchestration.catalog import Catalog, FeedNode, digest
from schemagate_dagster.orchestration.sensors import runs
from schemagate_dagster.orchestration.sensors.ticks import INTERVAL_SECONDS, Tick, ticking
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.running import due
from schemagate_dagster.pipeline.steps import receive
from schemagate_dagster.remotes import urls
from schemagate_dagster.remotes.waiting import in_background

_MOST_FILES = 500
"""For one feed in one tick. Each has a mark in the cursor."""
_QUIET_SECONDS = 5
"""As long as lies between two ticks. A new file in the project's own folder that rests this long needs only one."""
_LISTING_SECONDS, _TAKING_SECONDS = 5, 10
"""How long a tick waits for what it has started. A later tick picks up the rest."""


def landing_sensor(catalog: Catalog) -> dg.SensorDefinition:
    watcher = _Watcher(catalog)

    @dg.sensor(
        name=catalog.name("landing"),
        description="Takes each new file from the landing folders once it has stopped growing.",
        asset_selection=catalog.selection,
        minimum_interval_seconds=INTERVAL_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def watch(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        with ticking(context, catalog) as tick:
            watcher.look(tick)
            return tick.result("No new file is ready.")

    return watch


class _Watcher:
    """What is under way, by feed. If the process ends, the next one starts that again."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._listings: dict[str, Future[Scan]] = {}
        self._takings: dict[str, Future[FeedState | None]] = {}
        self._listed_at = 0.0

    def look(self, tick: Tick) -> None:
        self._list(tick.project)
        positions, busy = tick.project.log.positions(), runs.busy_feeds(tick.context.instance, self._catalog)
        # Each mark starts with its feed's name, so that a feed that gets no look can keep its own.
        marks: dict[str, set[str]] = {}
        for mark in tick.remembered:
            marks.setdefault(mark.partition(":")[0], set()).add(mark)
        for feed in self._catalog.feeds:
            name, seen = feed.name, None
            with tick.isolating(name):
                if name in self._takings:
                    self._finish(tick, feed)
                elif not self._listings[name].done():
                    tick.faults.append(f"{name}: Its landing folder has yet to answer.")
                else:
                    files = self._listings.pop(name).result().files
                    seen = self._look_at(tick, feed, files, positions.get(feed_stream(name)), name in busy)
            if seen is None:
                seen = marks.get(name, set())
            tick.kept |= seen

    def _list(self, project: Project) -> None:
        """One server's folders take turns, so a server that hangs delays only its own feeds."""
        by_server: dict[str, list[str]] = {}
        for feed in self._catalog.feeds:
            if feed.name not in self._listings and feed.name not in self._takings:
                by_server.setdefault(self._server(feed), []).append(feed.name)
        started: dict[str, Future[Scan]] = {}
        for names in by_server.values():
            started |= zip(names, in_background([partial(receive.scan, project, name) for name in names]), strict=True)
        self._listings |= started
        wait(started.values(), _LISTING_SECONDS)
        self._listed_at = time.time()

    def _server(self, feed: FeedNode) -> str:
        """Empty for the project's own disk. A folder outside the project may be a mount of its own."""
        folder = self._folder(feed)
        if urls.is_url(folder):
            return urls.host(folder)
        return "" if Path(folder).is_relative_to(self._catalog.files.root) else folder

    def _folder(self, feed: FeedNode) -> str:
        files = self._catalog.files
        return files.landing(feed.name, feed.config.feed) if feed.config else str(files.root)

    def _look_at(
        self, tick: Tick, feed: FeedNode, files: list[Arrival], position: int | None, is_busy: bool
    ) -> set[str] | None:
        """Returns the marks to keep, or None if there was no time to look."""
        all_taken = _mark(feed, position, [(file.name, file.stamp) for file in files])
        if all_taken in tick.remembered or not (files or position):
            return tick.remembered & {all_taken}
        if not tick.has_time:
            return None
        state = tick.project.state(feed.name)
        new = {_mark(feed, file.name, file.stamp): file for file in receive.unseen(state, files)[:_MOST_FILES]}
        # A sender's timestamp proves nothing, so a file is ready once two ticks have seen the same size and time.
        ready = {file.name for mark, file in new.items() if mark in tick.remembered}
        if feed.config and not is_busy and not self._server(feed):
            ready |= self._quiet_files(tick, feed, list(new.values()))
        tick.faults += [f"{feed.name}: {file.summary}" for file in state.untaken.values()]
        if ready and not feed.config:
            tick.faults.append(f"{feed.name}: {feed.fault}")
        elif feed.config and not is_busy and (ready or receive.gone(state, files)):
            take = partial(self._take, tick.project.settings, feed, files, ready)
            [self._takings[feed.name]] = in_background([take], must_finish=True)
            wait([self._takings[feed.name]], _TAKING_SECONDS)
            self._finish(tick, feed)
        if not (new or state.untaken):
            return {all_taken}
        return set(new) | {_mark(feed, file.name) for file in new.values()}

    def _quiet_files(self, tick: Tick, feed: FeedNode, files: list[Arrival]) -> set[str]:
        """Those that need no second tick. One that the last tick saw too may have been growing, and does need it."""
        last_tick = tick.context.last_tick_completion_time
        if last_tick is None:
            return set()  # without a daemon, the next tick follows at once
        first_seen = [file for file in files if _mark(feed, file.name) not in tick.remembered]
        return landing.left_alone(self._folder(feed), first_seen, _QUIET_SECONDS, last_tick, self._listed_at)

    def _take(self, settings: Settings, feed: FeedNode, files: list[Arrival], ready: set[str]) -> FeedState | None:
        """The feed's state, if a file was taken."""
        with Project(self._catalog.files) as project:
            project.settings = settings
            with project.journal(feed.name) as journal:
                return journal.state if receive.take(project, SYSTEM, feed.name, files, ready) else None

    def _finish(self, tick: Tick, feed: FeedNode) -> None:
        if not self._takings[feed.name].done():
            tick.faults.append(f"{feed.name}: Its new files are being archived.")
            tick.kept.add(digest(tick.started))  # a cursor that moves says that the sensor is not at rest
        elif (state := self._takings.pop(feed.name).result()) and feed.table:
            tick.add_partitions(feed, history.missing_partitions(tick.context.instance, feed, state))
            if deliveries := due(tick.project, state):
                positions = tick.project.log.positions() if feed.masters else {}
                mark = runs.mark(feed, state.position, positions)
                tick.works.append(runs.Work(feed, feed.table, deliveries, mark))


def _mark(feed: FeedNode, *facts: object) -> str:
    return f"{feed.name}:{digest(*facts)}"
