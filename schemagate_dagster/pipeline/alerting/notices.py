"""The entries of a feed's stream that someone should hear of, for as long as they still matter."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from schemagate_dagster.alerts import Alert
from schemagate_dagster.domain import events as ev
from schemagate_dagster.domain.alerting import Topic
from schemagate_dagster.domain.events import Overdue
from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.state import DeliveryStatus, FeedState, SpecStatus
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.timetable import Breach
from schemagate_dagster.pipeline.journal import Journal
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.views.deliveries import delivery_view
from schemagate_dagster.pipeline.views.specs import spec_view
from schemagate_dagster.pipeline.views.suggestions import excusing

_DIGESTED: dict[Severity, Topic] = {Severity.WARNING: "warning", Severity.ADDITIVE: "additive"}


@dataclass(frozen=True)
class AlertText:
    summary: str
    details: Sequence[str] = ()
    suggestions: Sequence[Suggestion] = ()


@dataclass(frozen=True)
class Notice:
    entry: int
    topic: Topic
    feed: str | None
    at: datetime
    text: Callable[[], AlertText]
    """Called only for what is to be sent, since it opens archived files."""

    def alert(self, owner: str | None) -> Alert:
        text = self.text()
        commands = [suggestion.line() for suggestion in text.suggestions]
        return Alert(self.topic, self.feed, text.summary, text.details, commands, owner)


def feed_notices(project: Project, journal: Journal[FeedState], breaches: Sequence[Breach]) -> Iterator[Notice]:
    state, unread = journal.state, set()
    current = {breach.key: breach for breach in breaches}
    for entry in journal.stream.entries:
        event, topic = entry.event, None
        if isinstance(event, ev.Judged):
            topic = _topic_of_verdict(state, event)
            text = partial(_of_delivery, project, state, event.delivery)
        elif isinstance(event, ev.NotRead) and event.delivery not in unread:
            unread.add(event.delivery)
            status = state.status(state.delivery(event.delivery))
            topic = "unreadable" if status is DeliveryStatus.UNREADABLE else None
            text = partial(_of_delivery, project, state, event.delivery)
        elif isinstance(event, ev.Untaken):
            is_latest = state.untaken.get(event.file) is event
            topic = "unreadable" if is_latest and event.kind != "growing" else None
            run_again = Suggestion(f"run --feed {state.name}", "once that is mended")
            text = partial(AlertText, event.summary, (), [run_again])
        elif isinstance(event, ev.Proposed | ev.Approved):
            awaited = SpecStatus.PENDING if isinstance(event, ev.Proposed) else SpecStatus.APPROVED
            topic = "approval" if state.spec(event.spec).status is awaited else None
            text = partial(_of_spec, project, state, event.spec)
        elif isinstance(event, Overdue) and (breach := current.get(event.breach)):
            text = partial(AlertText, breach.summary, (), [excusing(state.name, breach)])
            yield Notice(entry.seq, "late", state.name, breach.deadline, text)
        if topic:
            yield Notice(entry.seq, topic, state.name, entry.at, text)


def _topic_of_verdict(state: FeedState, verdict: ev.Judged) -> Topic | None:
    delivery = state.delivery(verdict.delivery)
    if state.hold(delivery) is verdict:
        return "hold"
    is_current = state.verdict(delivery) is verdict and not (delivery.dismissed or delivery.retracted)
    return _DIGESTED.get(verdict.severity) if is_current else None


def _of_delivery(project: Project, state: FeedState, number: int) -> AlertText:
    view = delivery_view(project, state, number)
    holding = [finding for finding in view.findings if finding.severity.holds]
    told = holding or [finding for finding in view.findings if finding.severity is not Severity.NONE]
    suggestions = [Suggestion(f"report {number}", "to see more"), *view.suggestions]
    return AlertText(view.summary, [finding.summary for finding in told], suggestions)


def _of_spec(project: Project, state: FeedState, number: int) -> AlertText:
    view = spec_view(project, state, number)
    is_pending = view.state.status is SpecStatus.PENDING
    return AlertText(view.summary, (), [Suggestion(f"review --spec {number}")] if is_pending else view.suggestions)
