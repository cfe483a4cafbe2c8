"""Releasing, dismissing, retracting and restoring: choosing deliveries, seeing what would change, and confirming it."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache, partial
from typing import Any, get_args
from urllib.parse import urlencode

from starlette.datastructures import ImmutableMultiDict
from starlette.responses import RedirectResponse, Response

from schemagate_dagster.domain.errors import Invalid, NotFound, Refused
from schemagate_dagster.domain.state import DeliveryStatus
from schemagate_dagster.domain.wording import deliveries_named
from schemagate_dagster.pipeline.decisions import bulk, effects
from schemagate_dagster.pipeline.steps.receive import Placement
from schemagate_dagster.pipeline.views.causes import causes
from schemagate_dagster.pipeline.views.deliveries import DeliveryView, delivery_view
from schemagate_dagster.web.sessions import Notice
from schemagate_dagster.web.visit import Visit, action, page, period_of_text, whole_number

_VERBS: dict[str, bulk.Verb] = {verb: verb for verb in get_args(bulk.Verb)}
_OPTIONS = ("as_of", "replaces", "part")
_MOST_SETTLED = 200
"""Of the deliveries that wait for nothing, so many are listed."""
_SETTLED = (DeliveryStatus.LOADED, DeliveryStatus.RETRACTED, DeliveryStatus.DISMISSED)
_CONFIRM = "Nothing is done yet. See what would change, and confirm it."
_Fields = ImmutableMultiDict[str, Any]


def choose(visit: Visit) -> Response:
    name = visit.visible(visit.request.path_params["feed"])
    visit.project.files.require_feed(name)
    state = visit.state(name)
    settled = [each for each in state.with_status(*_SETTLED) if not (state.hold(each) or each.purged)]
    listed = {each.number for each in settled}
    waiting = [delivery_view(visit.project, state, number) for number in state.deliveries if number not in listed]
    return visit.render(
        "choose",
        feed=state,
        causes=causes(visit.project, waiting),
        settled=settled[::-1][:_MOST_SETTLED],
        settled_count=len(settled),
        applies=partial(bulk.applies, state),
        may_operate=visit.may("operator", name),
    )


def show(visit: Visit) -> Response:
    asked = visit.request.query_params
    views = _views(visit, asked.getlist("id"))
    decision = _decision(asked.get("verb", ""), asked)
    return visit.render(
        "decision",
        views=views,
        decision=decision,
        forecast=visit.screened(effects.foresee(visit.project, decision, _numbers(views))),
        may_operate=all(visit.may("operator", feed) for feed in {view.feed.name for view in views}),
    )


def decide_many(visit: Visit) -> Response:
    return _decide(visit, visit.text("verb"), visit.texts("id"))


def decide_one(verb: str, visit: Visit) -> Response:
    return _decide(visit, verb, [visit.request.path_params["delivery"]])


def _decide(visit: Visit, verb: str, ids: Sequence[str]) -> Response:
    project, views = visit.project, _views(visit, ids)
    numbers, feeds = _numbers(views), sorted({view.feed.name for view in views})
    if visit.text("preview"):
        return _to_forecast(visit, _decision(verb, visit.form), numbers)
    for feed in feeds:
        visit.require(feed, "operator")
    decision = _decision(verb, visit.form, visit.reason())
    with ExitStack() as locks:
        for feed in feeds:
            locks.enter_context(project.journal(feed))
        if verb == "release" and len(numbers) == 1:
            _require_seen_findings(visit, _views(visit, ids)[0])
        forecast = effects.foresee(project, decision, numbers)
        if not forecast.result.done:
            forecast.result.require_done()
        if not _is_confirmed(visit, decision, forecast):
            return _to_forecast(visit, decision, numbers)
        effect = effects.decide(project, visit.actor, decision, numbers)
    return _report(visit, decision, visit.screened(effect), views)


def _require_seen_findings(visit: Visit, view: DeliveryView) -> None:
    if view.verdict and view.verdict.report != visit.text("report"):
        raise Refused("The findings have changed since you saw them, so nothing was done. Look at them again.")


def _is_confirmed(visit: Visit, decision: bulk.Decision, forecast: effects.Effect) -> bool:
    """A form names the forecast that stood beside it. Without one, no option may take rows out."""
    if seen := visit.text("digest"):
        return seen == forecast.digest
    return decision.placement == Placement() or not forecast.may_remove_rows


def _to_forecast(visit: Visit, decision: bulk.Decision, numbers: Sequence[int]) -> Response:
    options = {name: visit.text(name) for name in _OPTIONS if visit.text(name)}
    visit.session.notice = Notice(_CONFIRM, "warn", {"reason": visit.text("reason")})
    return RedirectResponse(f"/decide?{urlencode({'verb': decision.verb, 'id': numbers, **options}, doseq=True)}", 303)


def _report(visit: Visit, decision: bulk.Decision, effect: effects.Effect, views: Sequence[DeliveryView]) -> Response:
    result = effect.result
    if result.error and not result.done:
        raise result.error
    said = [f"{bulk.PAST_TENSE[decision.verb]} {deliveries_named(result.done)}."]
    if result.failure:
        said.append(f"{result.failure.message} The rest were not tried.")
    else:
        said += effect.sentences
    if result.refused:
        said.append(f"It was refused for {deliveries_named(list(result.refused))}.")
    said += [f"Spec {spec.number} is withdrawn, since all its files are dismissed." for spec in result.withdrawn]
    first = views[0]
    path = f"/deliveries/{first.delivery.number}" if len(views) == 1 else f"/feeds/{first.feed.name}/deliveries"
    return visit.done(path, " ".join(said), warn=bool(result.error or effect.hidden))


def _decision(verb: str, given: _Fields, reason: str = "") -> bulk.Decision:
    if verb not in _VERBS:
        raise NotFound("There is no such decision.")
    as_of, replaces, part = (str(given.get(name, "")).strip() for name in _OPTIONS)
    placement = Placement(period_of_text(as_of), whole_number(replaces) if replaces else None)
    return bulk.Decision(_VERBS[verb], reason, part == "yes", placement)


def _views(visit: Visit, ids: Sequence[str]) -> list[DeliveryView]:
    if not ids:
        raise Invalid("Tick at least one delivery.")
    project, state_of = visit.project, cache(visit.state)
    numbers = sorted(set(map(whole_number, ids)))
    return [delivery_view(project, state_of(project.feed_of_delivery(number)), number) for number in numbers]


def _numbers(views: Sequence[DeliveryView]) -> list[int]:
    return [view.delivery.number for view in views]


ROUTES = [
    page("/feeds/{feed}/deliveries", choose),
    page("/decide", show),
    action("/decide", decide_many),
    *(action(f"/deliveries/{{delivery}}/{verb}", partial(decide_one, verb)) for verb in _VERBS),
]
