"""What waits for me, oldest first, and each feed's health."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from starlette.responses import Response

from schemagate_dagster.domain.actor import person
from schemagate_dagster.domain.dating import Period
from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.state import FeedState
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.pipeline.views.deliveries import delivery_view
from schemagate_dagster.pipeline.views.periods import FeedPeriods
from schemagate_dagster.pipeline.views.specs import SpecView, spec_view
from schemagate_dagster.pipeline.views.status import FeedStatus, Task, status
from schemagate_dagster.web.steps import on_site
from schemagate_dagster.web.visit import Visit, page

_CAUSES_SHOWN = 2
_BUTTONS = {"run": ("run", "Load now"), "materialize": ("run", "Load now"), "propose": ("propose", "Propose a spec")}
"""For the commands that the site can do in one click: the feed's action, and its label."""


@dataclass(frozen=True)
class Item:
    task: Task
    label: str
    tone: str
    title: str
    detail: str
    path: str
    button: str
    mine: bool
    posts: bool = False
    """The button does the work, instead of leading to a page."""
    steps: tuple[Suggestion, ...] = ()
    """What the terminal suggests beyond the button."""


@dataclass(frozen=True)
class Health:
    """One line of the list of feeds."""

    feed: FeedStatus
    items: list[Item]
    missing: Period | None
    """A period that month end calls missing, although no timetable makes a task of it."""


def show(visit: Visit) -> Response:
    now, read = datetime.now(UTC), visit.site.states.reader(visit.project)
    feeds = status(visit.project, visit.feeds, now, read=read) if visit.feeds else []
    lines = [Health(feed, items(visit, feed, read), _missing(visit, feed, read, now)) for feed in feeds]
    waiting = sorted((item for line in lines for item in line.items), key=lambda item: item.task.since or now)
    is_broken = any(feed.log_is_broken for feed in feeds) or visit.site.check.is_faulty(visit.project)
    return visit.render("inbox", lines=lines, waiting=waiting, is_broken=is_broken)


def items(visit: Visit, feed: FeedStatus, read: Callable[[str], FeedState]) -> list[Item]:
    found: list[Item] = []
    for task in feed.tasks:
        if task.spec:
            found.append(_of_spec(visit, task, spec_view(visit.project, read(feed.name), task.spec)))
        elif task.delivery:
            found += _of_delivery(visit, task, read(feed.name), task.delivery)
        else:
            found.append(_of_feed(visit, task))
    return found


def _missing(visit: Visit, feed: FeedStatus, read: Callable[[str], FeedState], now: datetime) -> Period | None:
    if any(task.kind in ("fault", "late") for task in feed.tasks):
        return None
    return FeedPeriods(visit.project, read(feed.name), visit.project.files.config(feed.name), now).newest_missing()


def _of_spec(visit: Visit, task: Task, view: SpecView) -> Item:
    state, path = view.state, f"/specs/{view.state.number}"
    file = view.delivery.file
    steps = tuple(task.suggestions) if state.is_schema_change else ()
    if task.kind == "switch":
        title, mine = f"Spec {state.number} is approved", visit.may("operator", task.feed)
        detail = "Nothing loads under it until an operator switches to it."
        return Item(task, "Switch", "info", title, detail, path, "Open", mine, steps=steps)
    to_do = []
    if undecided := sum(proposal.needs_decision for proposal in view.spec.proposals):
        to_do.append(f"{counted(undecided, 'column needs', 'columns need')} a decision.")
    if questions := view.spec.open_questions:
        to_do.append(f"{counted(len(questions), 'question needs', 'questions need')} an answer.")
    if view.spec.missing:
        to_do.append(f"Nothing fills the required {', '.join(view.spec.missing)}.")
    if state.approvers:
        to_do.append(f"Approved by {' and '.join(state.approvers.values())}.")
    lacking = max(view.required - len(state.approvers), 1)
    to_do.append(f"It needs {counted(lacking, 'more approval' if state.approvers else 'approval')}.")
    title = f"{'Changes' if view.base else 'First mapping'} for {file}"
    mine = visit.may("reviewer", task.feed) and visit.actor.person not in (person(state.proposer), *state.approvers)
    return Item(task, "Review", "warn", title, " ".join(to_do), path, f"Review spec {state.number}", mine, steps=steps)


def _of_delivery(visit: Visit, task: Task, state: FeedState, number: int) -> Iterator[Item]:
    if task.kind == "correction" and (pending := state.delivery(number).corrections.pending):
        mine = visit.may("reviewer", task.feed) and pending.may_approve(visit.actor.name)
        yield Item(task, "Correction", "warn", task.summary, "", f"/deliveries/{number}/correction", "Review", mine)
        return
    view = delivery_view(visit.project, state, number)
    for_shape = view.has_question or (view.verdict is not None and view.verdict.severity is Severity.SHAPE)
    if for_shape and any(spec.is_open and spec.proposed.delivery == number for spec in state.specs.values()):
        return  # its spec stands for it
    causes = [finding.summary for finding in view.findings if finding.severity.holds]
    detail = " ".join(causes[:_CAUSES_SHOWN])
    if len(causes) > _CAUSES_SHOWN:
        detail += f" And {len(causes) - _CAUSES_SHOWN} more."
    mine = visit.may("operator", task.feed) or (for_shape and visit.may("reviewer", task.feed))
    yield Item(task, task.kind.capitalize(), "bad", view.delivery.file, detail, f"/deliveries/{number}", "Open", mine)


def _of_feed(visit: Visit, task: Task) -> Item:
    path, is_operator = f"/feeds/{task.feed}", visit.may("operator", task.feed)
    tone = "bad" if task.kind == "fault" else "warn"
    item = Item(task, task.kind.capitalize(), tone, task.summary, "", path, "Open", is_operator)
    for suggestion in task.suggestions:
        if suggestion.action == "excuse" and is_operator:
            item = replace(item, path=on_site(suggestion).path, button="Excuse…")
        elif suggestion.action == "excuse":
            item = replace(item, detail="An operator can excuse it, if no file is owed.")
        elif suggestion.action not in _BUTTONS:
            item = replace(item, steps=(*item.steps, suggestion))
        elif is_operator or visit.may("reviewer", task.feed):
            step, button = _BUTTONS[suggestion.action]
            item = replace(item, tone="info", path=f"{path}/{step}", button=button, mine=True, posts=True)
        else:
            item = replace(item, detail="A reviewer or an operator can do this.")
    return item


ROUTES = [page("/", show)]
