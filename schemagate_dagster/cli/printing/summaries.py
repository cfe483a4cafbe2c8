"""A run over many files, in a few lines for each cause."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.terminal import say
from schemagate_dagster.domain.findings import Finding, Severity
from schemagate_dagster.domain.state import DeliveryStatus
from schemagate_dagster.domain.suggestions import Suggestion, command_lines
from schemagate_dagster.domain.wording import counted, deliveries_named, listed
from schemagate_dagster.pipeline.running import Outcome
from schemagate_dagster.pipeline.views.causes import Cause, Repeat, causes, holding, repeats
from schemagate_dagster.pipeline.views.deliveries import DeliveryView

_EXAMPLES = 3


def cause_json(cause: Cause) -> dict[str, Any]:
    return {
        "kinds": cause.kinds,
        "deliveries": [view.delivery.number for view in cause.views],
        "spec": cause.spec and cause.spec.number,
        "next": command_lines(cause.suggestions or [each for view in cause.views for each in view.suggestions[:1]]),
    }


def print_summary(call: Invocation, outcome: Outcome, views: Sequence[DeliveryView]) -> None:
    parts: list[Callable[[], None]] = []
    numbers = {delivery.number for delivery in outcome.loaded}
    if loaded := [view for view in views if view.delivery.number in numbers]:
        parts.append(partial(_print_loaded, loaded))
    if repeated := repeats(outcome.state, outcome.received):
        parts.append(partial(_print_repeats, outcome, repeated))
    parts += [partial(_print_cause, call, cause) for cause in causes(call.project, views)]
    for at, print_part in enumerate(parts):
        if at:
            say()
        print_part()
    if any(view.findings for view in views):
        one = Suggestion(f"drift --feed {outcome.state.name} --delivery ID")
        call.suggest([one], "\nAll that was found in one file:")


def print_left_out(left_out: Sequence[tuple[str, str]]) -> None:
    names: dict[str, list[str]] = {}
    for name, reason in left_out:
        names.setdefault(reason, []).append(name)
    for reason, same in names.items():
        say(f"Left out {listed(same)}: {reason}")


def _print_loaded(views: Sequence[DeliveryView]) -> None:
    shown = [view for view in views if not view.hidden_by]
    counts = [view.counts for view in shown if view.counts]
    rows = [counted(sum(each.loaded for each in counts), "row")]
    rows += [f"{n:,} {word}" for word in ("rejected", "skipped") if (n := sum(getattr(c, word) for c in counts))]
    periods = [view.delivery.period for view in sorted(views, key=lambda view: view.delivery.rank)]
    dated = [str(period) for period in periods if period]
    span = f", for {' to '.join(dict.fromkeys([dated[0], dated[-1]]))}" if dated else ""
    tables = ", ".join(sorted({next(reversed(view.delivery.loads)) for view in views}))
    say(f"Loaded {counted(len(views), 'file')} into {tables}{span}: {', '.join(rows)}.", color="green")
    if hidden := [view for view in views if view.hidden_by]:
        say(f"  Not counted, since a later file hides their rows: {_numbers(hidden)}.")
    if gone := _displaced(views):
        say(f"  They take the place of {deliveries_named(list(gone))}, which had {counted(sum(gone.values()), 'row')}.")
    if upserts := [view.delivery.upserted for view in views if view.delivery.upserted]:
        added, overwritten = sum(each.added for each in upserts), sum(each.overwritten for each in upserts)
        say(f"  They added {counted(added, 'row')} and overwrote {overwritten:,}.")
    noticed: dict[str, dict[int, tuple[DeliveryView, Finding]]] = {}
    for view in views:
        for finding in view.findings:
            if finding.severity is not Severity.NONE:
                noticed.setdefault(finding.kind, {}).setdefault(view.delivery.number, (view, finding))
    for kind, found in noticed.items():
        having, findings = zip(*found.values(), strict=True)
        example = findings[0].summary
        if len(having) > 1:
            example = f"In {having[0].delivery.number}: {example}"
        say(f"  {kind}, in {_numbers(having)}. {example}", color="yellow")


def _displaced(views: Sequence[DeliveryView]) -> dict[int, int]:
    """The rows of each earlier delivery that these hide or replace."""
    state, own = views[0].feed, {view.delivery.number for view in views}
    hidden = [other for view in views for other in view.hides]
    replaced = [state.delivery(view.delivery.replaces) for view in views if view.delivery.replaces]
    earlier = (delivery for delivery in (*hidden, *replaced) if delivery.number not in own)
    return {d.number: verdict.counts.loaded for d in earlier if (verdict := state.verdict(d))}


def _print_repeats(outcome: Outcome, repeated: Sequence[Repeat]) -> None:
    say(f"{counted(len(repeated), 'file is a repeat', 'files are repeats')}, which changes nothing.", bold=True)
    for repeat in repeated[:_EXAMPLES]:
        first = outcome.state.delivery(repeat.delivery)
        say(f"  {repeat.file or 'A file'} repeats delivery {first.number} ({first.file}).")
    if len(repeated) > _EXAMPLES:
        say(f"  And {len(repeated) - _EXAMPLES:,} more.")


def _print_cause(call: Invocation, cause: Cause) -> None:
    say(_heading(cause), color="red" if cause.views[0].is_held else None, bold=True)
    for view in cause.views[:_EXAMPLES]:
        # One finding of each kind, since the command answers them all.
        findings = {finding.kind: finding.summary for finding in reversed(holding(view))}
        said = " ".join(reversed(findings.values()))
        say(f"  {view.delivery.number} ({view.delivery.file}){': ' * bool(said)}{said}")
        if not cause.suggestions:
            call.suggest(view.suggestions, "    Next:")
    if rest := cause.views[_EXAMPLES:]:
        say(f"  And {_numbers(rest)}.")
        if not cause.suggestions:
            call.suggest([Suggestion(f"status --feed {rest[0].feed.name}", "for the command of each")], "  Next:")
    call.suggest(cause.suggestions, "  Next:")


def _heading(cause: Cause) -> str:
    count, first, kinds = len(cause.views), cause.views[0], ", ".join(cause.kinds)
    waits = counted(count, "file waits", "files wait")
    if cause.spec:
        return f"{waits} for spec {cause.spec.number}" + (f" ({kinds})." if first.is_held else ".")
    if first.delivery.failure:
        return f"{counted(count, 'file is', 'files are')} stuck: a step has failed."
    if first.status is DeliveryStatus.UNREADABLE:
        return f"{counted(count, 'file')} cannot be read."
    if first.is_held:
        return f"{counted(count, 'file is', 'files are')} held ({kinds})."
    return f"{waits} {'to be checked and loaded' if first.feed.active else 'for an active spec'}."


def _numbers(views: Sequence[DeliveryView]) -> str:
    return deliveries_named([view.delivery.number for view in views])
