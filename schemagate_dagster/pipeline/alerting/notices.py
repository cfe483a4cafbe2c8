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
class Words:
    summary: str
    details: Sequence[str] = ()
    suggestions: Sequence[Suggestion] = ()


@dataclass(frozen=True)
class Notice:
    entry: int
    topic: Topic
    feed: str | None
    at: datetime
    words: Callable[[], Words]
    """Called only for what is to be sent, since it opens archived files."""

    def alert(self, owner: str | None) -> Alert:
        words = self.words()
        commands = [suggestion.line() for suggestion in words.suggestions]
        return Alert(self.topic, self.feed, words.summary, words.details, commands, owner)


def feed_notices(project: Project, journal: Journal[FeedState], breaches: Sequence[Breach]) -> Iterator[Notice]:
    state, unread = journal.state, set()
    standing = {breach.key: breach for breach in breaches}
    for entry in journal.stream.entries:
        event, topic = entry.event, None
        if isinstance(event, ev.Judged):
            topic = _topic_of_verdict(state, event)
            words = partial(_of_delivery, project, state, event.delivery)
        elif isinstance(event, ev.NotRead) and event.delivery not in unread:
            unread.add(event.delivery)
            topic = "unreadable" if state.status(state.delivery(event.delivery)) is DeliveryStatus.UNREADABLE else None
            words = partial(_of_delivery, project, state, event.delivery)
        elif isinstance(event, ev.Untaken):
            topic = "unreadable" if event.kind != "growing" and state.untaken.get(event.file) is event else None
            words = partial(Words, event.summary, (), [Suggestion(f"run --feed {state.name}", "once that is mended")])
        elif isinstance(event, ev.Proposed | ev.Approved):
            awaited = SpecStatus.PENDING if isinstance(event, ev.Proposed) else SpecStatus.APPROVED
            topic = "approval" if state.spec(event.spec).status is awaited else None
            words = partial(_of_spec, project, state, event.spec)
        elif isinstance(event, Overdue) and (breach := standing.get(event.breach)):
            words = partial(Words, breach.summary, (), [excusing(state.name, breach)])
            yield Notice(entry.seq, "late", state.name, breach.deadline, words)
        if topic:
            yield Notice(entry.seq, topic, state.name, entry.at, words)


def _topic_of_verdict(state: FeedState, verdict: ev.Judged) -> Topic | None:
    delivery = state.delivery(verdict.delivery)
    if state.hold(delivery) is verdict:
        return "hold"
    stands = state.verdict(delivery) is verdict and not (delivery.dismissed or delivery.retracted)
    return _DIGESTED.get(verdict.severity) if stands else None


def _of_delivery(project: Project, state: FeedState, number: int) -> Words:
    view = delivery_view(project, state, number)
    holding = [finding for finding in view.findings if finding.severity.holds]
    told = holding or [finding for finding in view.findings if finding.severity is not Severity.NONE]
    suggestions = [Suggestion(f"report {number}", "to see more"), *view.suggestions]
    return Words(view.summary, [finding.summary for finding in told], suggestions)


def _of_spec(project: Project, state: FeedState, number: int) -> Words:
    view = spec_view(project, state, number)
    is_pending = view.state.status is SpecStatus.PENDING
    return Words(view.summary, (), [Suggestion(f"review --spec {number}")] if is_pending else view.suggestions)
