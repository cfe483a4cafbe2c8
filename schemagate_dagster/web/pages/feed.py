"""A feed: its history and trends, and the way in for a file."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.responses import Response
from starlette.routing import Route

from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.errors import Invalid, SchemagateError
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState, SpecState
from schemagate_dagster.domain.timetable import Timetable
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.pipeline import running
from schemagate_dagster.pipeline.decisions.excuse import record_excuse
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import propose as proposing
from schemagate_dagster.pipeline.views import samples
from schemagate_dagster.pipeline.views.deliveries import delivery_view
from schemagate_dagster.pipeline.views.status import status
from schemagate_dagster.web import plots, uploads
from schemagate_dagster.web.evidence import label
from schemagate_dagster.web.pages.inbox import items
from schemagate_dagster.web.visit import Visit, action, page, whole_number

_PAGE, _TRENDED, _FIELDS_TRENDED = 50, 60, 4
_YEAR = timedelta(366)


def show(visit: Visit) -> Response:
    project, name = visit.project, _name(visit)
    config, state = project.files.feed(name), visit.state(name)
    [standing] = status(project, [name])
    skip = whole_number(visit.request.query_params.get("skip", 0))
    history: list[Delivery | SpecState] = [*state.deliveries.values(), *state.specs.values()]
    history.sort(key=lambda each: each.arrived if isinstance(each, Delivery) else each.proposed_at, reverse=True)
    shown = history[skip : skip + _PAGE]
    return visit.render(
        "feed",
        feed=standing,
        config=config,
        here=f"/feeds/{name}",
        load=project.spec(state.active).terms.load if state.active else None,
        next_due=_next_due(project, name),
        waiting=list(items(visit, standing)),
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
    name, period = _name(visit), visit.period("period")
    if period is None:
        raise Invalid("Say for which day or period no file is owed.")
    record_excuse(visit.project, visit.actor, name, period.days, visit.reason())
    return visit.done(f"/feeds/{name}", f"No file is owed for {period}.")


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
    return " ".join(said) or ("Nothing could load yet." if outcome.blocked else "Nothing was waiting to load.")


def _name(visit: Visit) -> str:
    name = visit.visible(visit.request.path_params["feed"])
    visit.project.files.require_feed(name)
    return name


def _report(visit: Visit, outcome: running.Outcome) -> Response:
    received = f"Received {counted(len(outcome.received), 'file')}. " if outcome.received else ""
    return visit.done(f"/feeds/{outcome.state.name}", received + outcome_in_words(outcome), warn=bool(outcome.blocked))


def _next_due(project: Project, name: str) -> str | None:
    now = datetime.now(UTC)
    try:
        timetable = Timetable.of(project.state(name), project.files.config(name), now)
    except SchemagateError:
        return None  # the fault is among what waits
    deadline = timetable.next_deadline((now.date() - _YEAR, now.date() + _YEAR))
    return timetable.shown(deadline) if deadline else None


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
        if spread[field] >= 0.05:
            yield plots.trend(f"Empty cells in {field}", empty[field], shares=True)


ROUTES = [page("/feeds/{feed}", show), *(action(f"/feeds/{{feed}}/{s.__name__}", s) for s in (run, propose, excuse))]
