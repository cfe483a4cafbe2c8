"""A spec: its columns, what it would publish, and the decisions on it as a whole."""

from dataclasses import dataclass
from typing import Any

from starlette.responses import Response

from schemagate_dagster.domain import approval
from schemagate_dagster.domain.actor import person
from schemagate_dagster.domain.errors import Invalid, NotFound, Refused, SchemagateError, Unavailable
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.state import SpecStatus
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.pipeline import running
from schemagate_dagster.pipeline.decisions import answering, screened
from schemagate_dagster.pipeline.decisions import approve as approving
from schemagate_dagster.pipeline.decisions.spec_history import history
from schemagate_dagster.pipeline.steps import baseline
from schemagate_dagster.pipeline.views import spec_effects
from schemagate_dagster.pipeline.views.preview import Trial
from schemagate_dagster.pipeline.views.specs import SpecView, spec_view
from schemagate_dagster.web.mapping import Column, Mapping
from schemagate_dagster.web.visit import Visit, action, page, whole_number

_FOLDED_BEYOND = 20
"""More columns without a field would push the approval far down the page."""


@dataclass(frozen=True)
class Group:
    title: str
    columns: list[Column]
    folded: bool = False


def view_of(visit: Visit) -> SpecView:
    number = visit.number("spec")
    return spec_view(visit.project, visit.state(visit.project.feed_of_spec(number)), number)


def context(visit: Visit, view: SpecView, mapping: Mapping) -> dict[str, Any]:
    """What every page about a spec needs."""
    may_edit = view.state.status is SpecStatus.PENDING and visit.may("reviewer", view.feed.name)
    return {
        "view": view,
        "mapping": mapping,
        "here": f"/specs/{view.state.number}",
        "delivery": view.delivery,
        "may_edit": may_edit,
        "may_decide": may_edit and visit.actor.person != person(view.state.proposer),
    }


def show(visit: Visit) -> Response:
    view = view_of(visit)
    mapping, spec, filled = Mapping(visit, view), view.spec, view.spec.filled
    sources = {header_key(proposal.source) for proposal in spec.proposals}
    policy = visit.project.settings.confidence
    fresh = [c for c in mapping.columns if not c.proposal.decided_by and (c.change or not view.base)]
    trial, forecast = _tried(visit, view, mapping)
    layouts = [each for each in baseline.layouts(visit.project, view.feed) if each is not view.state]
    filled_elsewhere = {name for each in layouts for name in visit.project.spec(each).filled}
    return visit.render(
        "spec",
        **context(visit, view, mapping),
        groups=_groups(view, mapping.columns),
        undecided=[column for column in mapping.columns if column.proposal.needs_decision],
        plain=[column for column in fresh if screened.is_plain_fact(column.proposal, policy)],
        empty=[target for name, target in mapping.targets.items() if name not in filled],
        lacking=[name for name in mapping.targets if name in filled_elsewhere - filled],
        layouts=layouts,
        takes_files=view.state in baseline.layouts(visit.project, view.feed),
        changes=view.changes,
        gone=[p for p in view.base.proposals if header_key(p.source) not in sources] if view.base else [],
        trial=trial,
        forecast=forecast,
        ending=_ending(visit, view),
        history=list(history(visit.project, view.state)),
        is_enough=approval.is_enough(view.state, view.state.approvers, view.required),
        is_last=approval.is_enough(view.state, [*view.state.approvers, visit.actor.person], view.required),
        is_first=not any(each.was_active for each in view.feed.specs.values()),
        may_switch=_may_switch(view),
        may_operate=visit.may("operator", view.feed.name),
    )


def back_to(visit: Visit, number: int, text: str, after: int = 0) -> Response:
    """To the next question or column that needs a decision, or else to the approval."""
    view = view_of(visit)
    if view.spec.open_questions and not (after and view.state.undecided(view.spec)):
        return visit.done(f"/specs/{number}#question-1", text)
    undecided = list(view.state.undecided(view.spec))
    following = next((n for n in undecided if n > after), undecided[0] if undecided else None)
    return visit.done(f"/specs/{number}#{f'column-{following}' if following else 'approval'}", text)


def answer(visit: Visit) -> Response:
    view, question = view_of(visit), visit.text("question")
    with screened.as_seen(visit.project, view.state.number, visit.text("digest")):
        if question not in view.questions:
            raise NotFound(f"Spec {view.state.number} has no such question.")
        answering.answer(visit.project, visit.actor, question, visit.text("choice"))
    return back_to(visit, view.state.number, "Your answer is kept, for this file and later ones.")


def accept_in_bulk(visit: Visit) -> Response:
    number, ids = view_of(visit).state.number, [whole_number(text) for text in visit.texts("id")]
    screened.accept_in_bulk(visit.project, visit.actor, number, visit.text("digest"), ids)
    return back_to(visit, number, f"Accepted {counted(len(ids), 'column')}.")


def approve(visit: Visit) -> Response:
    view = view_of(visit)
    number = view.state.number
    digest, comment, switches = visit.text("digest"), visit.text("comment"), visit.text("switch") == "yes"
    state = screened.approve_as_seen(visit.project, visit.actor, number, digest, comment, switches)
    if state.status is SpecStatus.ACTIVE:
        return _load(visit, view, f"Spec {number} is approved and in use.")
    then = "Switch to it to load under it." if state.status is SpecStatus.APPROVED else "It needs another approver."
    return visit.done(f"/specs/{number}#approval", f"You approved spec {number}, and nothing has loaded yet. {then}")


def reject(visit: Visit) -> Response:
    view = view_of(visit)
    effect = spec_effects.rejection_effect(visit.project, view.feed, view.state)
    with screened.as_seen(visit.project, view.state.number, visit.text("digest")) as state:
        approving.reject(visit.project, visit.actor, state.number, visit.reason())
    return visit.done(f"/feeds/{view.feed.name}", f"Spec {state.number} is rejected. {effect}")


def switch(visit: Visit) -> Response:
    view = view_of(visit)
    approving.switch(visit.project, visit.actor, view.state.number)
    return _load(visit, view, f"Spec {view.state.number} is in use.")


def revoke(visit: Visit) -> Response:
    view = view_of(visit)
    effect = spec_effects.revocation_effect(visit.project, view.feed, view.state)
    approving.revoke(visit.project, visit.actor, view.state.number, visit.reason())
    return visit.done(f"/feeds/{view.feed.name}", f"Spec {view.state.number} is revoked. {effect}")


def _load(visit: Visit, before: SpecView, decided: str) -> Response:
    feed = before.feed.name
    try:
        outcome = running.catch_up(visit.project, visit.actor, feed)
    except SchemagateError as error:
        # The decision stands, so this must not look like a refusal of it.
        return visit.done(f"/feeds/{feed}", f"{decided} Loading failed: {error.message}", warn=True)
    effect = spec_effects.switch_effect(visit.project, before.feed, outcome.state, before.state.table)
    proposed = [f"Spec {spec.number} is proposed, and waits for review." for spec in outcome.proposed]
    path = f"/deliveries/{effect.files[0].delivery}" if len(effect.files) == 1 else f"/feeds/{feed}"
    return visit.done(path, " ".join([decided, *effect.sentences(done=True), *proposed]), warn=bool(outcome.blocked))


def _may_switch(view: SpecView) -> bool:
    was_left = view.state.status is SpecStatus.SUPERSEDED and view.state.was_active
    return was_left or view.state.status is SpecStatus.APPROVED


def _ending(visit: Visit, view: SpecView) -> str:
    """What rejecting or revoking it would do, whichever is possible."""
    if view.state.status is SpecStatus.PENDING:
        return spec_effects.rejection_effect(visit.project, view.feed, view.state)
    if approval.is_approved(view.state):
        return spec_effects.revocation_effect(visit.project, view.feed, view.state)
    return ""


def _groups(view: SpecView, columns: list[Column]) -> list[Group]:
    rest = [column for column in columns if not column.proposal.needs_decision]
    groups = [Group("Needs a decision", [column for column in columns if column.proposal.needs_decision])]
    if view.base:
        groups += [
            Group("Changed", [column for column in rest if column.change]),
            Group(f"As in spec {view.state.proposed.based_on}", [c for c in rest if not c.change], folded=True),
        ]
    else:
        unmapped = [column for column in rest if not column.target]
        groups += [
            Group("Mapped", [column for column in rest if column.target]),
            Group("Without a field", unmapped, folded=len(unmapped) > _FOLDED_BEYOND),
        ]
    return [group for group in groups if group.columns]


def _tried(visit: Visit, view: SpecView, mapping: Mapping) -> tuple[Trial | None, spec_effects.SwitchEffect | None]:
    """On its own file, and on all that wait. It types whole files, so it waits until nothing is undecided."""
    previews, trial = visit.site.previews, None
    if view.obstacles or not (view.state.is_open or _may_switch(view)):
        return None, None
    try:
        if view.state.is_open and not mapping.problem:
            trial = previews.trial(visit.project, view.spec, view.delivery)
        return trial, previews.forecast(visit.project, view.feed, view.state)
    except (Invalid, NotFound, Refused, Unavailable) as error:
        mapping.problem = error.message
        return trial, None


ROUTES = [
    page("/specs/{spec}", show),
    action("/specs/{spec}/answer", answer),
    action("/specs/{spec}/accept", accept_in_bulk),
    action("/specs/{spec}/approve", approve),
    action("/specs/{spec}/reject", reject),
    action("/specs/{spec}/switch", switch),
    action("/specs/{spec}/revoke", revoke),
]
