"""Sending what is due: each notice that still matters, to each route that the log does not show it sent to."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache

from schemagate_dagster import alerts, store
from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.config.files import SETTINGS_FILE
from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.alerting import DIGEST_TOPICS, Route
from schemagate_dagster.domain.errors import SchemagateError, Tampered, Unavailable
from schemagate_dagster.domain.events import AlertSent, Overdue, RouteOpened
from schemagate_dagster.domain.feed import FeedConfig
from schemagate_dagster.domain.state import FeedState, ProjectState
from schemagate_dagster.domain.timetable import Breach, Timetable
from schemagate_dagster.pipeline.alerting.failures import RunEnd, failure_notices, record_ends
from schemagate_dagster.pipeline.alerting.faults import Faults
from schemagate_dagster.pipeline.alerting.notices import Notice, feed_notices
from schemagate_dagster.pipeline.journal import Journal
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.store.rows import LogFault

_WAIT_SECONDS = 5
"""For a lock. An alert can go out at the next check, so it must not keep a command or a tick waiting."""


@dataclass
class Dispatch:
    sent: dict[str, int] = field(default_factory=dict)
    """How many alerts each route took."""
    problems: list[str] = field(default_factory=list)
    """What they held back is still due."""


def send_due(
    files: ProjectFiles,
    now: datetime,
    ends: Sequence[RunEnd] = (),
    feeds: Sequence[str] | None = None,
    verify: bool = False,
) -> Dispatch:
    """Logs the `ends` of runs first. An outage or a broken log is in the result, and is not raised."""
    with Project(files) as project, ExitStack() as lock:
        if not project.settings.alerts.routes:
            return Dispatch()
        project.settings = project.settings.but(wait_seconds=min(project.settings.wait_seconds, _WAIT_SECONDS))
        dispatcher = _Dispatcher(project, now)
        with dispatcher.faults.checking("store"):
            project.log.head()
        if not dispatcher.faults.found:
            with suppress(SchemagateError, OSError):  # a broken stream is found again below, and told
                record_ends(project, [end for end in ends if end.error != LogFault.__name__])
            try:
                lock.enter_context(project.log.locks.hold("the alerts"))
                dispatcher.gather(feeds, verify)
            except (Unavailable, OSError) as error:
                dispatcher.result.problems.append(str(error))
                return dispatcher.result
        for route in project.settings.alerts.routes:
            dispatcher.tell(route)
        return dispatcher.result


def send_test(project: Project, route: Route) -> None:
    body = f"The route {route.name} works. It is told of: {', '.join(route.topics)}."
    alerts.deliver(route, alerts.Message("[schemagate] A test", body), project.settings.alerts.timeout_seconds)


class _Dispatcher:
    def __init__(self, project: Project, now: datetime) -> None:
        self.project, self.now, self.settings = project, now, project.settings.alerts
        self.faults = Faults(project.state_folder / "alerts")
        self.result = Dispatch()
        self.notices: list[Notice] = []
        self.shared = ProjectState()
        """Empty if the project's stream is broken. Then only faults are told, since no sending could be recorded."""
        self.schema, self.feed = cache(project.files.schema), cache(project.files.feed)

    def gather(self, feeds: Sequence[str] | None, verify: bool) -> None:
        names = self.project.files.feed_names()
        with self.faults.checking("project"):
            self.project.project_state()
        if "project" not in self.faults.found:
            self._open_routes()
        self._check_feeds(names if feeds is None else feeds)
        if feeds is not None and any(self._due(route, digest=True) for route in self.settings.routes):
            self._check_feeds(name for name in names if name not in feeds)  # a digest covers every feed
        if verify and not any(alert.topic == "audit" for alert in self.faults.found.values()):
            with self.faults.checking("record"):
                if fault := store.verify(self.project.log, self.project.archive).fault:
                    raise Tampered(f"The record does not verify. {fault}")

    def tell(self, route: Route) -> None:
        try:
            for digest in (False, True):
                self._send(route, digest)
        except (SchemagateError, OSError) as error:
            self.result.problems.append(f"Alerts to {route.name} are still due. {error}")

    def _open_routes(self) -> None:
        """A new route hears of what has happened since the settings that name it were saved."""
        with self.project.project_journal() as journal:
            saved = datetime.fromtimestamp((self.project.root / SETTINGS_FILE).stat().st_mtime, UTC)
            new = [route.name for route in self.settings.routes if route.name not in journal.state.routes]
            journal.record(SYSTEM, *(RouteOpened(route=name, since=min(saved, self.now)) for name in new))
        self.shared = journal.state
        self.notices += failure_notices(self.project, self.shared)

    def _check_feeds(self, feeds: Iterable[str]) -> None:
        failing = {notice.feed for notice in self.notices if notice.topic == "failure"}
        for feed in feeds:
            with self.faults.checking(f"stream {feed}", feed):
                seen = self.project.read(feed)
                breaches: list[Breach] = []
                with self.faults.checking(f"yaml {feed}", feed):
                    breaches = Timetable.of(seen.state, self._config(feed), self.now).breaches()
                if feed in failing:
                    self.faults.found.pop(f"yaml {feed}", None)  # the failed run says the same
                seen = self._log_overdue(feed, seen, breaches)
                self.notices += feed_notices(self.project, seen, breaches)

    def _log_overdue(self, feed: str, seen: Journal[FeedState], breaches: list[Breach]) -> Journal[FeedState]:
        """The feed's journal, with an entry for each new breach."""
        new = [breach for breach in breaches if breach.key not in seen.state.overdue and self._is_news(breach)]
        if not new:
            return seen
        # If the feed is busy, its file may be arriving. The next check will tell.
        with suppress(Unavailable), self.project.journal(feed) as journal:
            if journal.state.position == seen.state.position:
                journal.record(SYSTEM, *(Overdue(breach=breach.key, deadline=breach.deadline) for breach in new))
                seen = journal
        return seen

    def _is_news(self, breach: Breach) -> bool:
        return any(since <= breach.deadline for since in self.shared.routes.values())

    def _due(self, route: Route, digest: bool) -> list[Notice]:
        since, last_digest = self.shared.routes.get(route.name), self.settings.last_digest(self.now)
        if not since:
            return []
        recent = [notice for notice in self.notices if notice.at >= since]
        unsent = [notice for notice in recent if (route.name, notice.entry) not in self.shared.sent]
        if digest:  # What came after the last digest's hour waits for the next.
            due = [notice for notice in unsent if notice.topic in DIGEST_TOPICS and notice.at < last_digest]
        else:
            due = [notice for notice in unsent if notice.topic not in DIGEST_TOPICS]
        return [notice for notice in due if route.takes(notice.topic, notice.feed, self._owner(notice.feed))]

    def _send(self, route: Route, digest: bool) -> None:
        due = self._due(route, digest)
        untold = {} if digest else self.faults.untold(route)
        faults = {key: replace(alert, owner=self._owner(alert.feed)) for key, alert in untold.items()}
        faults = {key: alert for key, alert in faults.items() if route.takes(alert.topic, alert.feed, alert.owner)}
        if not (told := [*faults.values(), *map(self._alert, due)]):
            return
        message = alerts.compose(self.project.root.name, told, self.project.settings.site.url)
        alerts.deliver(route, message, self.settings.timeout_seconds)
        self.result.sent[route.name] = self.result.sent.get(route.name, 0) + len(told)
        for subject in faults:
            self.faults.mark_told(route, subject)
        if due:
            with self.project.project_journal() as journal:
                journal.record(SYSTEM, AlertSent(route=route.name, entries=tuple(notice.entry for notice in due)))

    def _alert(self, notice: Notice) -> alerts.Alert:
        """One whose report cannot be opened says so, and holds back no other."""
        try:
            return notice.alert(self._owner(notice.feed))
        except (SchemagateError, OSError) as error:
            summary = f"Entry {notice.entry} of the log needs a person, and cannot be shown. {error}"
            return alerts.Alert(notice.topic, notice.feed, summary, owner=self._owner(notice.feed))

    def _config(self, feed: str) -> FeedConfig:
        return FeedConfig(self.feed(feed), self.schema(self.feed(feed).schema_name))

    def _owner(self, feed: str | None) -> str | None:
        with suppress(SchemagateError, OSError):
            return feed and (self.feed(feed).owner or self._config(feed).owner)
        return None
