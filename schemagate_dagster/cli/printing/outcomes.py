"""What a load did, for a terminal and as JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

from schemagate_dagster.cli import exits
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.deliveries import print_delivery
from schemagate_dagster.cli.printing.documents import delivery_json
from schemagate_dagster.cli.printing.summaries import cause_json, print_left_out, print_summary
from schemagate_dagster.cli.printing.terminal import print_json, say
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.running import Outcome
from schemagate_dagster.pipeline.steps import staging
from schemagate_dagster.pipeline.views.causes import causes, repeats
from schemagate_dagster.pipeline.views.deliveries import DeliveryView, delivery_view

_MOST_ONE_BY_ONE = 5
"""More deliveries than this, each with its findings, would not fit a screen."""


def report_outcomes(
    call: Invocation,
    outcomes: Sequence[Outcome],
    as_json: bool,
    if_nothing: str,
    errors: Mapping[str, str] | None = None,
    verbose: bool = False,
) -> int:
    """Returns the exit code. `errors` are those of feeds that failed, and have been shown."""
    if as_json:
        print_json({"feeds": [_outcome_json(call, outcome) for outcome in outcomes], "errors": errors or {}})
    elif not sum(_print_outcome(call, each, len(outcomes) > 1, verbose) for each in outcomes) and not errors:
        say(if_nothing)
    if errors:
        return exits.REFUSED
    return exits.BLOCKED if any(outcome.blocked for outcome in outcomes) else 0


def print_receipt(call: Invocation, view: DeliveryView, is_repeat: bool) -> None:
    delivery = view.delivery
    if is_repeat:
        say(f"A repeat, which changes nothing. {view.summary}")
    elif delivery.failure:
        print_delivery(call, view)
    elif profile := staging.shown(call.project, view.feed, delivery):
        layout = profile.layout
        size = f"{layout.records:,} rows, {len(layout.columns)} columns"
        dated = f", for {delivery.period}" if delivery.period else ""
        say(f"Delivery {delivery.number} ({delivery.file}): {size}{dated}.")
        for note in (*layout.notes, *(finding.summary for finding in layout.findings)):
            say(f"  {note}")


def _views(call: Invocation, outcome: Outcome) -> list[DeliveryView]:
    touched = [*(receipt.delivery for receipt in outcome.received), *outcome.loaded, *outcome.blocked]
    return [delivery_view(call.project, outcome.state, number) for number in sorted({d.number for d in touched})]


def _outcome_json(call: Invocation, outcome: Outcome) -> dict[str, Any]:
    views = _views(call, outcome)
    return {
        "feed": outcome.state.name,
        "loaded": [delivery.number for delivery in outcome.loaded],
        "blocked": [delivery.number for delivery in outcome.blocked],
        "proposed": [spec.number for spec in outcome.proposed],
        "repeats": repeats(outcome.state, outcome.received),
        "causes": [cause_json(cause) for cause in causes(call.project, views)],
        "caught_up": outcome.caught_up,
        "left_out": dict(outcome.left_out),
        "deliveries": [delivery_json(view) for view in views],
    }


def _print_outcome(call: Invocation, outcome: Outcome, heading: bool, verbose: bool) -> bool:
    views = _views(call, outcome)
    is_long = not verbose and len(views) > _MOST_ONE_BY_ONE
    if heading and (views or outcome.left_out or outcome.caught_up):
        say(outcome.state.name, bold=True)
    if outcome.caught_up:
        say("The table now follows a decision that was already on record.")
    if is_long:
        print_summary(call, outcome, views)
    else:
        _print_each(call, outcome, views)
    if not verbose and len(outcome.left_out) > _MOST_ONE_BY_ONE:
        print_left_out(outcome.left_out)
    else:
        for name, reason in outcome.left_out:
            say(f"Left out {name}: {reason}")
    return bool(views or outcome.left_out or outcome.caught_up)


def _print_each(call: Invocation, outcome: Outcome, views: Sequence[DeliveryView]) -> None:
    repeated = repeats(outcome.state, outcome.received)
    unchanged = {repeat.delivery for repeat in repeated} - {delivery.number for delivery in outcome.loaded}
    suggested: Sequence[Suggestion] = ()
    for view in views:
        if view.delivery.number in unchanged and not view.suggestions:
            print_receipt(call, view, is_repeat=True)
            continue
        print_delivery(call, view)
        for repeat in repeated:
            if repeat.delivery == view.delivery.number and repeat.file:
                say(f"  note: {repeat.file} is a repeat of it, which changes nothing.")
        if view.suggestions != suggested:
            call.suggest(suggested := view.suggestions)
