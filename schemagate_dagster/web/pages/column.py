"""One of the sender's columns, and the decision on where it goes."""

from starlette.responses import Response

from schemagate_dagster.domain.errors import Invalid, NotFound
from schemagate_dagster.domain.spec import Proposal
from schemagate_dagster.pipeline.decisions import review
from schemagate_dagster.pipeline.decisions.screened import as_seen
from schemagate_dagster.pipeline.views.specs import SpecView
from schemagate_dagster.web.mapping import Mapping
from schemagate_dagster.web.pages.spec import back_to, context, view_of
from schemagate_dagster.web.visit import Visit, action, page


def show(visit: Visit) -> Response:
    view = view_of(visit)
    number, proposal = _chosen(visit, view)
    mapping = Mapping(visit, view, samples=10)
    scores = {candidate.target: candidate.score for candidate in proposal.runners_up}
    holders = view.spec.mapped
    by_rule = view.spec.computed - holders.keys()
    targets = sorted(
        (target for name, target in mapping.targets.items() if name not in by_rule),
        key=lambda t: (t.field.name != proposal.target, -scores.get(t.field.name, -1), t.field.name in holders),
    )
    return visit.render(
        "column",
        **context(visit, view, mapping),
        column=mapping.columns[view.state.proposal_ids.index(number)],
        targets=targets,
        scores=scores,
        holders=holders,
    )


def accept(visit: Visit) -> Response:
    view = view_of(visit)
    number, proposal = _chosen(visit, view)
    answer = [choice for choice in proposal.choices if choice == visit.text("read_as")]
    with as_seen(visit.project, view.state.number, visit.text("digest")):
        if proposal.choices and not (answer or proposal.read_as):
            raise Invalid(f"“{proposal.source}” reads two ways. Choose one.")
        review.accept(visit.project, visit.actor, [number], answer)
    read = f", read {answer[0].replace('-', ' ')}" if answer else ""
    return back_to(visit, view.state.number, f"Accepted “{proposal.source}”{read}.", number)


def move(visit: Visit) -> Response:
    view = view_of(visit)
    number, proposal = _chosen(visit, view)
    kind, _, field = visit.exact("to").partition(":")
    with as_seen(visit.project, view.state.number, visit.text("digest")):
        if kind == "field":
            review.override(visit.project, visit.actor, number, field, visit.reason())
        elif kind in ("keep", "drop"):
            review.demote(visit.project, visit.actor, number, visit.reason(), drop=kind == "drop")
        else:
            raise Invalid("Choose where the column goes.")
    now = {"field": f"now fills {field}", "keep": "fills no field", "drop": "is left out"}[kind]
    return back_to(visit, view.state.number, f"“{proposal.source}” {now}.", number - 1)


def _chosen(visit: Visit, view: SpecView) -> tuple[int, Proposal]:
    number = visit.number("column")
    if number not in view.state.proposal_ids:
        raise NotFound(f"Spec {view.state.number} has no such column.")
    return number, view.state.numbered(view.spec)[number]


ROUTES = [
    page("/specs/{spec}/columns/{column}", show),
    action("/specs/{spec}/columns/accept", accept),
    action("/specs/{spec}/columns/move", move),
]
