"""A feed: its history and trends, and the way in for a file."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.responses import Response
from starlette.routing import Route

from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.dating import Period
from schemagate_dagster.domain.errors import Invalid, SchemagateError
from schemagate_dagster.domain.feed import FeedConfig
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState, SpecState
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.pipeline import running
from schemagate_dagster.pipeline.decisions.excuse import excuse_period
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import propose as proposing
from schemagate_dagster.pipeline.views import samples
from schemagate_dagster.pipeline.views.deliveries import delivery_view
from schemagate_dagster.pipeline.views.periods import FeedPeriods
from schemagate_dagster.pipeline.views.status import status
from schemagate_dagster.web import plots, uploads
from schemagate_dagster.web.evidence import label
from schemagate_dagster.web.pages.inbox import items
from schemagate_dagster.web.visit import Visit, action, page, whole_number

_PAGE = 50
_TRENDED = 60
"""The newest deliveries that a plot shows. More would not be told apart."""
_FIELDS_TRENDED = 4
_NOTABLE_SPREAD = 0.05
"""A field gets a plot of its own if its share of empty cells has moved by this much."""
_YEAR = timedelta(366)


@dataclass(frozen=True)
class Settings:
    """What today's YAML says of a feed, and what follows from that."""

    config: FeedConfig
    next_due: str | None
    missing: Period | None
    routes: dict[str, list[str]]


def show(visit: Visit) -> Response:
    project, name, now = visit.project, _name(visit), datetime.now(UTC)
    state, query = visit.state(name), visit.request.query_params
    [feed] = status(project, [name], now, every_gap=True, read=lambda _: state)
    skip = whole_number(query.get("skip", 0))
    history: list[Delivery | SpecState] = [*state.deliveries.values(), *state.specs.values()]
    history.sort(key=lambda each: each.arrived if isinstance(each, Delivery) else each.proposed_at, reverse=True)
    shown = history[skip : skip + _PAGE]
    return visit.render(
        "feed",
        feed=feed,
        about=_settings(project, state, now),
        here=f"/feeds/{name}",
        terms=project.spec(state.active).terms if state.active else None,
        to_excuse={"period": query.get("excuse", ""), "through": query.get("through", "")},
        waiting=items(visit, feed, lambda _: state),
        history=[delivery_view(project, state, each.number) if isinstance(each, Delivery) else each for each in shown],
        older=skip + _PAGE if len(history) > skip + _PAGE else None,
        trends=list(_trends(project, state)),
        may_send=visit.may("reviewer", name) or visit.may("operator", name),
        may_operate=visit.may("operator", name),
    )


def upload_route(most_bytes: int) -> Route:
    return action("/feeds/{feed}/upload", upload, most_bytes)


def upload(visit: Visit) -> Response:
    name = _name(visit)
    visit.require(name, "reviewer", "operator")
    with TemporaryDirectory(dir=visit.project.scratch) as folder:
        outcome = running.run(visit.project, visit.actor, name, uploads.save(visit.form, Path(folder)))
    if len(outcome.received) != 1:
        return _report(visit, outcome)
    [receipt] = outcome.received
    delivery = receipt.delivery
    if receipt.is_repeat:
        return visit.done(f"/deliveries/{delivery.number}", "That file is here already, so it adds nothing.", warn=True)
    if outcome.proposed and outcome.state.active is None:
        return visit.done(f"/specs/{outcome.proposed[0].number}", f"Received {delivery.file}, and proposed a mapping.")
    return visit.done(f"/deliveries/{delivery.number}", f"Received {delivery.file}.", warn=not delivery.loads)


def run(visit: Visit) -> Response:
    name = _name(visit)
    visit.require(name, "reviewer", "operator")
    return _report(visit, running.run(visit.project, visit.actor, name))


def propose(visit: Visit) -> Response:
    """The product proposes, as it does for a dropped file, so that whoever asked may review."""
    name = _name(visit)
    visit.require(name, "reviewer", "operator")
    spec = proposing.propose(visit.project, SYSTEM, name, force=visit.text("anew") == "yes")
    return visit.done(f"/specs/{spec.number}", f"Spec {spec.number} is {'proposed' if spec.is_open else spec.status}.")


def excuse(visit: Visit) -> Response:
    name, period, through = _name(visit), visit.period("period"), visit.period("through")
    if period is None:
        raise Invalid("Say for which day or period no file is owed.")
    if through and through.label:
        raise Invalid(f"{through} is a numbered period, which has no last day. Name each one by itself.")
    withdraw, last_day = visit.text("withdraw") == "yes", through.end if through else None
    excuses = excuse_period(visit.project, visit.actor, name, period, visit.reason(), last_day, withdraw)
    named = " and ".join(map(str, excuses))
    said = f"Withdrew the excuse for {named}." if withdraw else f"No file is owed for {named}."
    return visit.done(f"/feeds/{name}#excuses", said)


def outcome_in_words(outcome: running.Outcome) -> str:
    state, said = outcome.state, []
    if verdicts := [verdict for delivery in outcome.loaded if (verdict := state.verdict(delivery))]:
        rows = counted(sum(verdict.counts.loaded for verdict in verdicts), "row")
        said.append(f"Loaded {rows} into {state.spec(verdicts[-1].spec).table}.")
    if held := sum(state.status(delivery) is DeliveryStatus.HELD for delivery in outcome.blocked):
        said.append(f"{counted(held, 'file is', 'files are')} held.")
    if unread := sum(state.status(receipt.delivery) is DeliveryStatus.UNREADABLE for receipt in outcome.received):
        said.append(f"{counted(unread, 'file')} could not be read.")
    said += [f"Spec {spec.number} is proposed, and waits for review." for spec in outcome.proposed]
    if said:
        return " ".join(said)
    return "Nothing could load yet." if outcome.blocked else "Nothing was waiting to load."


def _name(visit: Visit) -> str:
    name = visit.visible(visit.request.path_params["feed"])
    visit.project.files.require_feed(name)
    return name


def _report(visit: Visit, outcome: running.Outcome) -> Response:
    received = f"Received {counted(len(outcome.received), 'file')}. " if outcome.received else ""
    return visit.done(f"/feeds/{outcome.state.name}", received + outcome_in_words(outcome), warn=bool(outcome.blocked))


def _settings(project: Project, state: FeedState, now: datetime) -> Settings | None:
    try:
        config = project.files.config(state.name)
    except SchemagateError:
        return None  # the fault is among what waits
    periods = FeedPeriods(project, state, config, now)
    deadline = periods.timetable.next_deadline((now.date() - _YEAR, now.date() + _YEAR))
    next_due = periods.timetable.shown(deadline) if deadline else None
    return Settings(config, next_due, periods.newest_missing(), _routes(project, state.name, config.owner))


def _routes(project: Project, feed: str, owner: str | None) -> dict[str, list[str]]:
    """The routes of alerts that hear of the feed, each with its topics."""
    routes = project.settings.alerts.routes
    topics = {route.name: [str(t) for t in route.topics if route.takes(t, feed, owner)] for route in routes}
    return {name: taken for name, taken in topics.items() if taken}


def _trends(project: Project, state: FeedState) -> Iterator[plots.Plot]:
    deliveries = state.with_status(DeliveryStatus.LOADED, DeliveryStatus.CLEARED, DeliveryStatus.HELD)[-_TRENDED:]
    mask = project.mask(state)
    series = [
        (label(delivery), measures, state.status(delivery) is DeliveryStatus.HELD)
        for delivery in deliveries
        if (measures := samples.measures(project, state.verdict(delivery), mask))
    ]
    if len(series) < 2:
        return
    yield plots.trend("Rows", [(name, measures.records, held) for name, measures, held in series])
    empty: dict[str, list[tuple[str, float, bool]]] = {}
    overall = []
    for name, measures, held in series:
        fields = {field: each for field, each in measures.fields.items() if each.rows}
        overall.append((name, sum(1 - each.filled_share for each in fields.values()) / max(len(fields), 1), held))
        for field, each in fields.items():
            empty.setdefault(field, []).append((name, 1 - each.filled_share, held))
    yield plots.trend("Empty cells, all fields", overall, shares=True)
    spread = {field: max(v for _, v, _ in each) - min(v for _, v, _ in each) for field, each in empty.items()}
    for field in sorted(spread, key=lambda field: -spread[field])[:_FIELDS_TRENDED]:
        if spread[field] >= _NOTABLE_SPREAD:
            yield plots.trend(f"Empty cells in {field}", empty[field], shares=True)


ROUTES = [page("/feeds/{feed}", show), *(action(f"/feeds/{{feed}}/{s.__name__}", s) for s in (run, propose, excuse))]
