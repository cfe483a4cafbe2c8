"""Specs and deliveries, for a terminal and as JSON."""

from schemagate_dagster.cli.documents import delivery_json, spec_json
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.output import print_json, say, shorten
from schemagate_dagster.cli.proposals import print_proposals
from schemagate_dagster.domain.changes import describe_rule, spec_changes
from schemagate_dagster.domain.findings import Finding, Severity
from schemagate_dagster.domain.state import DeliveryStatus
from schemagate_dagster.pipeline.views.deliveries import DeliveryView, delivery_view
from schemagate_dagster.pipeline.views.specs import SpecView, spec_view

_LABELS = {
    Severity.NONE: ("note", None),
    Severity.ADDITIVE: ("new", "blue"),
    Severity.WARNING: ("warning", "yellow"),
    Severity.VALUES: ("HOLD", "red"),
    Severity.SHAPE: ("HOLD", "red"),
}
_STATUS_COLORS = {DeliveryStatus.LOADED: "green", DeliveryStatus.UNREADABLE: "red"}


def view_spec(call: Invocation, number: int) -> SpecView:
    return spec_view(call.project, call.project.state(call.project.feed_of_spec(number)), number)


def view_delivery(call: Invocation, number: int) -> DeliveryView:
    return delivery_view(call.project, call.project.state(call.project.feed_of_delivery(number)), number)


def print_spec(call: Invocation, view: SpecView, verbose: bool = False) -> None:
    state, spec = view.state, view.spec
    delivery = view.feed.delivery(state.proposed.delivery)
    say(f"Spec {state.number}: {spec.feed} → {state.table} ({spec.terms.load}), {state.status}", bold=True)
    say(f"Proposed by {state.proposer} from delivery {delivery.number} ({delivery.file}). Digest {state.digest[:12]}.")
    if view.base:
        changes = list(spec_changes(view.base, spec)) or ["Nothing yet."]
        say("\n  ".join([f"Changes from spec {state.proposed.based_on}:", *changes]))
    say()
    print_proposals(spec.proposals, view.profile, state.proposed.first_proposal, verbose)
    say()
    for position, rule in enumerate(spec.rules, 1):
        say(f"Rule {position}: {describe_rule(rule)}")
    if empty := [name for name in spec.contract.by_name if name not in spec.filled]:
        say(f"Will be empty: {', '.join(empty)}")
    for note in spec.notes:
        say(note, color="yellow")
    say(view.summary)
    call.suggest(view.suggestions)


def report_spec(call: Invocation, number: int, done: str, as_json: bool) -> None:
    """After a decision: what was done, how the spec stands, and what comes next."""
    view = view_spec(call, number)
    if as_json:
        print_json(spec_json(view))
    else:
        say(f"{done} {view.summary}".strip())
        call.suggest(view.suggestions)


def report_delivery(call: Invocation, number: int, as_json: bool) -> None:
    view = view_delivery(call, number)
    if as_json:
        print_json(delivery_json(view))
    else:
        say(view.summary)
        call.suggest(view.suggestions)


def print_delivery(call: Invocation, view: DeliveryView, details: bool = False) -> None:
    """What holds it is always shown in full; warnings only with `details`."""
    say(view.summary, color="red" if view.is_held else _STATUS_COLORS.get(view.status))
    is_held = view.is_held
    for finding in view.findings:
        print_finding(finding, details or (is_held and finding.severity.holds), is_held)


def print_finding(finding: Finding, details: bool, is_held: bool) -> None:
    label, color = _LABELS[finding.severity]
    if finding.severity.holds and not is_held:
        label, color = ("cause" if finding.kind == "unreadable" else "was held"), None
    say(f"  {label}: {finding.summary}", color=color)
    if not details:
        return
    rows = (
        f"{f'{example.sheet}, ' if example.sheet else ''}row {example.row}"
        + (f" ({shorten(example.value, 40)})" if example.value else "")
        for example in finding.examples
    )
    lines = {"expected": finding.expected, "seen": finding.seen, "at": "; ".join(rows), "likely cause": finding.cause}
    for name, text in lines.items():
        if text:
            say(f"      {name}: {text}")
