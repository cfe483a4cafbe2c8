"""Bringing the tables for BI up to date, once a command's own work is done and its locks are free."""

import logging
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from datetime import UTC, datetime

from schemagate_dagster import warehouse
from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.domain.errors import Invalid, NotFound, SchemagateError, Tampered, Unavailable
from schemagate_dagster.domain.events import feed_of
from schemagate_dagster.domain.state import FeedState
from schemagate_dagster.pipeline.journal import Journal
from schemagate_dagster.pipeline.project import Progress, Project
from schemagate_dagster.pipeline.tables import syncing
from schemagate_dagster.pipeline.tables.ownership import Claimant
from schemagate_dagster.pipeline.views.reports import feed_report

_WAIT_SECONDS = 3
"""Long enough for another run's small load, and short enough that nobody waits for a BI tool to let go."""
_TRIES = 3
"""A try fails only if another process has just written the same feed, so more would add little."""
_PROJECT_DIGITS = 12
"""Of the hash of the log's first entry, which names a project in a warehouse that several share."""
Fresh = Mapping[str, Journal[FeedState] | None]
"""Feeds to look at in any case, each with its log if that has been read already."""


class ReportingProject(Project):
    """For the entry points that may write to the audit log. On closing, it updates the tables for BI."""

    def __init__(self, files: ProjectFiles, progress: Progress = nullcontext) -> None:
        super().__init__(files, progress)
        self._worked_on: dict[str, Journal[FeedState]] = {}

    @contextmanager
    def journal(self, feed: str) -> Iterator[Journal[FeedState]]:
        with super().journal(feed) as journal:
            self._worked_on[feed] = journal
            yield journal

    def __exit__(self, *exception: object) -> None:
        try:
            if self._worked_on and isinstance(exception[1], Exception | None):
                refresh(self, self._worked_on)
        finally:
            super().__exit__(*exception)


def refresh(project: Project, fresh: Fresh | None = None, whole: bool = False) -> None:
    """Of the `fresh` feeds, whose status may have changed with the time, and of all that are behind the log."""
    with _never_failing():
        if (file := warehouse.file_of(project.warehouse_url)) and not file.exists():
            return
        for _ in range(_TRIES):
            if _refresh(project, fresh or {}, whole):
                return
        raise Unavailable("Other processes keep writing them.")


def _refresh(project: Project, fresh: Fresh, whole: bool) -> bool:
    """False if another process wrote a feed's rows meanwhile."""
    if not (first := project.log.first()):
        return True
    name = first.hash[:_PROJECT_DIGITS]
    with ExitStack() as kept_open:
        opened = kept_open.enter_context(_warehouse(project))
        tables = opened.tables()
        own = [table for table in tables if not Claimant.of_table(project, table).objection(opened.holding(table))]
        if not own:
            return True
        stored = opened.reports(name)
        if whole:
            stored.start_again(own)
        entries = stored.entries()
        newest = dict.fromkeys(project.files.feed_names(), 0) | _positions(project)
        stamps = {feed: stored.stamps(feed) for feed in newest if feed in fresh or entries.get(feed) != newest[feed]}
        outdated = [table for table in own if opened.is_outdated(table)]
        # One feed's news takes less time than opening a warehouse. During more, a load must be able to get in.
        is_quick = len(stamps) <= 1 and not whole
        if not is_quick:
            kept_open.close()
        reports = _reports(project, fresh, stamps, foreign=set(tables) - set(own))
        changed = [each for each in reports if each.after != each.before or each.entry != entries.get(each.feed)]
        is_done = True
        for report in changed:
            with nullcontext(opened) if is_quick else _warehouse(project) as writing:
                is_done &= writing.reports(name).write(report)
    for table in outdated:
        syncing.upgrade(project, table)
    return is_done


def _reports(
    project: Project, fresh: Fresh, stamps: Mapping[str, warehouse.Stamps], foreign: Collection[str]
) -> list[warehouse.FeedReport]:
    positions = _positions(project)  # read after the stamps, so that an older state never overwrites a newer
    reports = []
    for feed, before in stamps.items():
        with _never_failing(), suppress(Tampered):  # a broken feed is reported where it is used
            journal = fresh.get(feed)
            if journal is None or journal.state.position != positions.get(feed):
                journal = project.read(feed)
            if report := _report(project, journal, before, foreign):
                reports.append(report)
    return reports


def _positions(project: Project) -> dict[str, int]:
    return {feed: at for stream, at in project.log.positions().items() if (feed := feed_of(stream))}


def _report(
    project: Project, journal: Journal[FeedState], before: warehouse.Stamps, foreign: Collection[str]
) -> warehouse.FeedReport | None:
    """None if the feed loads into another log's table, as that of a copied project does."""
    state, config = journal.state, None
    if any(spec.in_use and spec.table in foreign for spec in state.specs.values()):
        return None
    with suppress(Invalid, NotFound):
        config = project.files.config(state.name)
    with project.seeing(journal):
        return feed_report(project, state, config, before, datetime.now(UTC))


def _warehouse(project: Project) -> AbstractContextManager[warehouse.Warehouse]:
    wait = min(project.settings.wait_seconds, _WAIT_SECONDS)
    return warehouse.open_warehouse(project.warehouse_url, project.scratch, wait, project.settings.memory_limit)


@contextmanager
def _never_failing() -> Iterator[None]:
    """The command's own work is done and logged, whatever happens here."""
    try:
        yield
    except Exception as error:
        # Only our own messages are known to quote no cell.
        reason = error if isinstance(error, SchemagateError) else f"They met an unforeseen {type(error).__name__}."
        logging.getLogger(__name__).warning("The tables for BI are behind the audit log until the next run. %s", reason)
