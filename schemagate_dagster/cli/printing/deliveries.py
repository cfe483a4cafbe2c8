"""Deliveries and their findings, for a terminal."""

from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.terminal import say
from schemagate_dagster.domain.findings import Finding, Severity
from schemagate_dagster.domain.state import DeliveryStatus
from schemagate_dagster.pipeline.views.consequences import Consequences
from schemagate_dagster.pipeline.views.deliveries import DeliveryView, delivery_view

_MOST_SHOWN, _MOST_IN_FULL = 8, 2
_LABELS = {
    Severity.NONE: ("note", None),
    Severity.ADDITIVE: ("new", "blue"),
    Severity.WARNING: ("warning", "yellow"),
    Severity.VALUES: ("HOLD", "red"),
    Severity.SHAPE: ("HOLD", "red"),
}


_STATUS_COLORS = {DeliveryStatus.LOADED: "green", DeliveryStatus.UNREADABLE: "red"}


def view_delivery(call: Invocation, number: int) -> DeliveryView:
    return delivery_view(call.project, call.project.state(call.project.feed_of_delivery(number)), number)


def print_delivery(call: Invocation, view: DeliveryView, details: bool = False) -> None:
    """Without `details`, only the first findings that hold it are shown in full."""
    say(view.summary, color="red" if view.is_held else _STATUS_COLORS.get(view.status))
    if view.upserted:
        say(f"  {view.upserted}")
    is_held = view.is_held
    shown = view.findings if details else view.findings[:_MOST_SHOWN]
    for at, finding in enumerate(shown):
        print_finding(finding, details or (is_held and finding.severity.holds and at < _MOST_IN_FULL), is_held)
    if more := len(view.findings) - len(shown):
        say(f"  And {more:,} more: {call.command(f'drift --feed {view.feed.name} --delivery {view.delivery.number}')}")


def print_finding(finding: Finding, details: bool, is_held: bool) -> None:
    label, color = _LABELS[finding.severity]
    if finding.severity.holds and not is_held:
        label, color = ("cause" if finding.kind == "unreadable" else "was held"), None
    say(f"  {label}: {finding.summary}", color=color)
    if not details:
        return
    rows = map(str, finding.examples)
    lines = {"expected": finding.expected, "seen": finding.seen, "at": "; ".join(rows), "likely cause": finding.cause}
    for name, text in lines.items():
        if text:
            say(f"      {name}: {text}")
    for step in finding.next_steps:
        say(f"      {step.sentence()}")


def print_consequences(found: Consequences | None) -> None:
    if found:
        say("\n  ".join(["If it is released:", *found.summary]))
