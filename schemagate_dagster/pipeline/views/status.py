"""What needs a person, and what each feed has loaded."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from schemagate_dagster.domain.errors import SchemagateError, Tampered, Unavailable
from schemagate_dagster.domain.state import DeliveryStatus, Excuse, FeedState, SpecState, SpecStatus
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.timetable import Breach, Timetable
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import receive
from schemagate_dagster.pipeline.steps.propose import is_due
from schemagate_dagster.pipeline.tables import health
from schemagate_dagster.pipeline.views.causes import awaited
from schemagate_dagster.pipeline.views.deliveries import delivery_view
from schemagate_dagster.pipeline.views.specs import count_strays, spec_view
from schemagate_dagster.pipeline.views.suggestions import excusing, explained

TaskKind = Literal["review", "switch", "propose", "held", "unreadable", "late", "load", "fault", "correction"]
_BREACHES_SHOWN = 5
"""Of each feed, so that one silent sender does not bury what else waits."""


@dataclass(frozen=True)
class Task:
    kind: TaskKind
    feed: str
    summary: str
    """It holds no command: those are in `suggestions`."""
    suggestions: Sequence[Suggestion] = ()
    since: datetime | None = None
    spec: int | None = None
    delivery: int | None = None


@dataclass
class FeedStatus:
    name: str
    schema: str | None = None
    table: str | None = None
    owner: str | None = None
    active_spec: int | None = None
    deliveries: dict[DeliveryStatus, int] = field(default_factory=dict)
    last_file: str | None = None
    last_arrival: datetime | None = None
    left_out: Sequence[tuple[str, str]] = ()
    """What lies in the landing folder and will not be taken, with the reason."""
    excuses: Sequence[Excuse] = ()
    tasks: list[Task] = field(default_factory=list)
    outage: bool = False
    """Its log cannot be read, or its table is out of reach or not as recorded."""
    log_is_broken: bool = False

    def fail(self, error: Exception, outage: bool = False) -> None:
        self.tasks.append(Task("fault", self.name, *explained(error)))
        self.outage |= outage


def status(
    project: Project,
    feeds: Sequence[str] = (),
    now: datetime | None = None,
    every_gap: bool = False,
    read: Callable[[str], FeedState] | None = None,
) -> list[FeedStatus]:
    """A feed whose YAML, record or landing folder is broken shows that as a task, and hides no other.

    `read` gives a feed's state, if the caller has a quicker way than the log.
    """
    now = now or datetime.now(UTC)
    statuses = [FeedStatus(name) for name in feeds or project.files.feed_names()]
    states = _read(read or project.state, statuses)
    readable = [feed for feed in statuses if feed.name in states]
    for feed in readable:
        try:
            _fill(project, feed, states[feed.name], now, every_gap)
        except (SchemagateError, OSError) as error:
            feed.fail(error)
    _check_tables(project, readable, states)
    return statuses


def is_record_down(project: Project) -> bool:
    try:
        project.project_state()
    except (SchemagateError, OSError):
        return True
    return False


def _read(read: Callable[[str], FeedState], feeds: Sequence[FeedStatus]) -> dict[str, FeedState]:
    states: dict[str, FeedState] = {}
    down: Exception | None = None
    for feed in feeds:
        try:
            if down:
                raise down  # asking again would wait for the same time-out
            states[feed.name] = read(feed.name)
        except (SchemagateError, OSError) as error:
            down = error if isinstance(error, Unavailable) else None
            feed.log_is_broken = isinstance(error, Tampered)
            feed.fail(error, outage=True)
    return states


def _check_tables(project: Project, feeds: Sequence[FeedStatus], states: Mapping[str, FeedState]) -> None:
    try:
        seen = health.glance(project) if feeds else None
    except (SchemagateError, OSError) as error:
        for feed in feeds:
            feed.fail(error, outage=True)
        return
    if seen is None:
        return
    check = health.TableCheck(project, seen)
    for feed in feeds:
        try:
            check.require_sound(states[feed.name], feed.table)
        except (SchemagateError, OSError) as error:
            feed.fail(error, outage=True)


def _fill(project: Project, feed: FeedStatus, state: FeedState, now: datetime, every_gap: bool) -> None:
    config = project.files.config(feed.name)
    feed.schema, feed.owner = config.schema.name, config.owner
    feed.table = state.active.table if state.active else config.schema.table
    feed.excuses = state.excuses
    feed.active_spec = state.active.number if state.active else None
    for delivery in state.deliveries.values():
        outcome = state.status(delivery)
        feed.deliveries[outcome] = feed.deliveries.get(outcome, 0) + 1
        feed.last_file, feed.last_arrival = delivery.file, delivery.arrived
    feed.tasks += _spec_tasks(project, state)
    feed.tasks += _delivery_tasks(project, state)
    feed.tasks += _correction_tasks(state)
    feed.tasks += _backfill_tasks(project, state)
    feed.tasks += _late_tasks(feed.name, Timetable.of(state, config, now).breaches(), every_gap)
    _add_landing_folder(project, feed, state)


def _add_landing_folder(project: Project, feed: FeedStatus, state: FeedState) -> None:
    scan = receive.scan(project, feed.name)
    feed.left_out = scan.left_out
    gone = receive.gone(state, scan.files)
    stuck = {name: file for name, file in state.untaken.items() if file.kind != "growing" and name not in gone}
    feed.tasks += [Task("unreadable", feed.name, file.summary) for file in stuck.values()]
    if new := [file for file in receive.unseen(state, scan.files) if file.name not in stuck]:
        summary = f"{counted(len(new), 'new file')} in the landing folder."
        feed.tasks.append(Task("load", feed.name, summary, [Suggestion(f"run --feed {feed.name}")]))


def _spec_tasks(project: Project, state: FeedState) -> Iterator[Task]:
    for spec in state.open_specs():
        yield _open_spec_task(project, state, spec)
    if is_due(project, state):
        summary = "A new spec is due: the schema or feed has changed, and nothing changes until that is approved."
        suggestions = [Suggestion(f"propose --feed {state.name}")]
        contract = project.files.config(state.name).terms.contract
        if state.active and contract != project.spec(state.active).contract:
            suggestions.insert(0, Suggestion(f"schema propose {contract.name}", "for all its feeds at once"))
        yield Task("propose", state.name, summary, suggestions)


def _open_spec_task(project: Project, state: FeedState, spec: SpecState) -> Task:
    view = spec_view(project, state, spec.number)
    kind: TaskKind = "review" if spec.status is SpecStatus.PENDING else "switch"
    if spec.is_schema_change:
        suggestions = [Suggestion(f"schema review {view.spec.contract.name}", "to decide it for all feeds at once")]
    elif kind == "review":
        suggestions = [Suggestion(f"review --spec {spec.number}")]
    else:
        suggestions = view.suggestions
    return Task(kind, state.name, view.summary, suggestions, spec.proposed_at, spec.number)


def _delivery_tasks(project: Project, state: FeedState) -> Iterator[Task]:
    backfills = [state.delivery(number) for number in state.reloading() if state.hold(state.delivery(number))]
    for delivery in (*state.with_status(DeliveryStatus.HELD, DeliveryStatus.UNREADABLE), *backfills):
        if delivery.failure:
            continue
        view = delivery_view(project, state, delivery.number)
        kind: TaskKind = "held" if view.is_held else "unreadable"
        summary = " ".join([view.summary, *(finding.summary for finding in view.findings[:1])])
        suggestions = view.suggestions
        if suggestions and suggestions[0].action == "drift" and (spec := awaited(project, view)):
            suggestions[0] = Suggestion(f"review --spec {spec.number}", "to decide the spec that covers it")
        yield Task(kind, state.name, summary, suggestions, delivery.arrived, delivery=delivery.number)
    for delivery in (d for d in state.deliveries.values() if d.failure):
        view = delivery_view(project, state, delivery.number)
        summary = f"{view.summary} {view.findings[0].summary}"
        yield Task("held", state.name, summary, view.suggestions, delivery.arrived, delivery=delivery.number)
    waiting = [d for d in state.with_status(DeliveryStatus.WAITING, DeliveryStatus.CLEARED) if not d.failure]
    if waiting and (state.active or not state.open_specs()):
        view = delivery_view(project, state, waiting[0].number)
        summary = view.summary + (f" So do {len(waiting) - 1} more." if len(waiting) > 1 else "")
        yield Task("load" if state.active else "propose", state.name, summary, view.suggestions, waiting[0].arrived)
    elif state.unsynced:
        load = Suggestion(f"materialize --feed {state.name}")
        yield Task("load", state.name, "The table has yet to follow the latest decision.", [load])


def _correction_tasks(state: FeedState) -> Iterator[Task]:
    for delivery in (d for d in state.deliveries.values() if not (d.dismissed or d.retracted)):
        if pending := delivery.corrections.pending:
            summary = f"A correction of {delivery.file} by {' and '.join(pending.authors)} waits for a second person."
            suggestions = [Suggestion(f"correct {delivery.number}", "to see its edits")]
            yield Task("correction", state.name, summary, suggestions, delivery.arrived, delivery=delivery.number)


def _backfill_tasks(project: Project, state: FeedState) -> Iterator[Task]:
    if left := sum(not state.hold(state.delivery(number)) for number in state.reloading()):
        load = Suggestion(f"materialize --feed {state.name}")
        yield Task("load", state.name, f"Deliveries that a backfill has yet to load again: {left}.", [load])
    if active := state.active:
        if strays := count_strays(project, state, active):
            summary = f"Loaded deliveries that are in another table or load mode, or under a revoked spec: {strays}."
            yield Task("load", state.name, summary, [Suggestion(f"backfill {active.number}")])
    elif state.with_status(DeliveryStatus.LOADED) and not state.open_specs():
        summary = "Its spec is revoked, so nothing loads. The rows that came from that spec are still published."
        yield Task("propose", state.name, summary, [Suggestion(f"propose --feed {state.name}")])


def _late_tasks(feed: str, breaches: Sequence[Breach], every_gap: bool) -> Iterator[Task]:
    newest = sorted(breaches, key=lambda breach: breach.deadline, reverse=True)
    shown = newest if every_gap else newest[:_BREACHES_SHOWN]
    left_out = len(newest) - len(shown)
    for breach in shown:
        summary, suggestions = breach.summary, [excusing(feed, breach)]
        if left_out and breach is shown[-1]:
            summary += f" {left_out:,} more went before it."
            suggestions.append(Suggestion(f"status --feed {feed}", "to list them"))
        yield Task("late", feed, summary, suggestions, breach.deadline)
