"""Specs, for a terminal."""

from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.documents import empty_fields, spec_json
from schemagate_dagster.cli.printing.proposals import print_proposals
from schemagate_dagster.cli.printing.questions import print_reading
from schemagate_dagster.cli.printing.terminal import print_json, say
from schemagate_dagster.domain.changes import describe_rule
from schemagate_dagster.domain.errors import Invalid, NotFound
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.views.preview import loads_nothing
from schemagate_dagster.pipeline.views.specs import SpecView, spec_view


def view_spec(call: Invocation, number: int) -> SpecView:
    return spec_view(call.project, call.project.state(call.project.feed_of_spec(number)), number)


def print_spec(call: Invocation, view: SpecView, verbose: bool = False) -> None:
    state, spec = view.state, view.spec
    delivery = view.delivery
    say(f"Spec {state.number}: {spec.feed} → {state.table} ({spec.terms.load}), {state.status}", bold=True)
    say(f"Proposed by {state.proposer} from delivery {delivery.number} ({delivery.file}). Digest {state.digest[:12]}.")
    if view.base:
        changes = view.changes or ["No published value would differ yet."]
        say("\n  ".join([f"Changes from spec {state.proposed.based_on}:", *changes]))
    say()
    print_reading(view)
    say()
    print_proposals(spec.proposals, view.profile, state.proposal_ids.start, verbose)
    say()
    for position, rule in enumerate(spec.rules, 1):
        say(f"Rule {position}: {describe_rule(rule)}")
    if empty := empty_fields(spec):
        say(f"Will be empty: {', '.join(empty)}")
    for note in spec.notes:
        say(note, color="yellow")
    if state.is_open and view.profile and not view.obstacles:
        _warn_if_nothing_loads(call, view)
    say(view.summary)
    call.suggest(view.suggestions)


def _warn_if_nothing_loads(call: Invocation, view: SpecView) -> None:
    try:
        if loads_nothing(call.project, view.spec, view.delivery):
            say(f"No row of {view.delivery.file} would load under it.", color="yellow")
            call.suggest([Suggestion(f"preview {view.state.number}", "to see why")])
    except (Invalid, NotFound) as error:
        say(f"It cannot be tried. {error}", color="yellow")


def report_spec(call: Invocation, number: int, done: str, as_json: bool) -> None:
    """After a decision: what was done, how the spec stands, and what comes next."""
    view = view_spec(call, number)
    if as_json:
        print_json(spec_json(view))
    else:
        say(f"{done} {view.summary}".strip())
        if view.state.approvers and (empty := empty_fields(view.spec)):
            say(f"This layout leaves {', '.join(empty)} empty.", color="yellow")
        call.suggest(view.suggestions)
