"""Failed runs. A feed that keeps failing in one way is logged once, until a run of it succeeds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.errors import SchemagateError, Tampered
from schemagate_dagster.domain.events import RunFailed, RunRecovered
from schemagate_dagster.domain.findings import Finding, Report, Severity
from schemagate_dagster.domain.state import ProjectState
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.alerting.notices import AlertText, Notice
from schemagate_dagster.pipeline.project import Project


@dataclass(frozen=True)
class RunEnd:
    feed: str | None
    """None for a run that is about a table, and no one feed."""
    error: str | None = None
    """The kind of error, if the run failed."""
    message: str = ""
    run: str | None = None

    @classmethod
    def failed(cls, feed: str, error: Exception) -> Self:
        """Only the product's own messages are known to hold no secret."""
        message = str(error) if isinstance(error, SchemagateError) else getattr(error, "strerror", None)
        return cls(feed, type(error).__name__, message or f"An unexpected {type(error).__name__}.")


def record_ends(project: Project, ends: Sequence[RunEnd]) -> None:
    with project.project_journal() as journal:
        unresolved = journal.state.failures
        for end in ends:
            if end.error is None and end.feed in unresolved:
                journal.record(SYSTEM, RunRecovered(feed=end.feed))
            elif end.error and end.error not in unresolved.get(end.feed, {}):
                finding = Finding(kind="run-failed", severity=Severity.NONE, summary=end.message)
                report = project.archive.add_model(Report(findings=(finding,)))
                journal.record(SYSTEM, RunFailed(feed=end.feed, error=end.error, report=report, run=end.run))


def failure_notices(project: Project, shared: ProjectState) -> Iterator[Notice]:
    for failures in shared.failures.values():
        for entry, event in failures.values():
            is_audit = event.error == Tampered.__name__
            text = partial(_text, project, event)
            yield Notice(entry.seq, "audit" if is_audit else "failure", event.feed, entry.at, text)


def _text(project: Project, event: RunFailed) -> AlertText:
    causes = [finding.summary for finding in project.archive.model(event.report, Report).findings]
    summary = f"The Dagster run {event.run} failed." if event.run else "A run failed."
    command = f"run --feed {event.feed}" if event.feed else "run"
    return AlertText(summary, causes, [Suggestion(command, "once that is mended")])
