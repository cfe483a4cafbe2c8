"""`ingest`, `materialize` and `run`: the way from a file to the table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.output import complain, json_option, print_json, say
from schemagate_dagster.cli.showing import print_delivery
from schemagate_dagster.domain.dating import Period
from schemagate_dagster.domain.errors import SchemagateError
from schemagate_dagster.domain.layout import ReadOptions
from schemagate_dagster.domain.spec import LoadMode
from schemagate_dagster.domain.state import DeliveryStatus
from schemagate_dagster.pipeline import materialize as steps
from schemagate_dagster.pipeline import receive, staging
from schemagate_dagster.pipeline.propose import is_due
from schemagate_dagster.pipeline.setup import ensure_feed
from schemagate_dagster.pipeline.views import DeliveryView, Step, delivery_view

EXIT_REFUSED, EXIT_BLOCKED = 2, 3
_FILE = click.Path(path_type=Path)


@click.command()
@click.argument("files", nargs=-1, required=True, type=_FILE)
@options.feed
@click.option("--schema", metavar="S", help="The schema of a feed that is new.")
@options.load
@click.option("--sheet", "sheets", multiple=True, metavar="S", help="Read only this sheet, from now on.")
@click.option("--header-row", type=click.IntRange(0), metavar="N", help="The header's row from now on, counted from 0.")
@options.as_of
@options.replaces
@json_option
@click.pass_obj
def ingest(
    call: Invocation,
    files: tuple[Path, ...],
    feed: str,
    schema: str | None,
    load: LoadMode | None,
    sheets: tuple[str, ...],
    header_row: int | None,
    as_of: Period | None,
    replaces: int | None,
    as_json: bool,
) -> int:
    """Archive, stage and profile files."""
    project = call.project
    receive.require_files(files)
    ensure_feed(project, feed, schema, load, ReadOptions(sheets=sheets, header_row=header_row))
    with project.journal(feed) as journal:
        receipts = receive.ingest(project, call.actor, feed, files, receive.Placement(as_of, replaces))
    views = [delivery_view(project, journal.state, receipt.delivery.number) for receipt in receipts]
    unreadable = [view for view in views if view.status is DeliveryStatus.UNREADABLE]
    if as_json:
        documents = [view.as_json() | {"repeat": r.is_repeat} for view, r in zip(views, receipts, strict=True)]
        print_json({"deliveries": documents})
    else:
        for view, receipt in zip(views, receipts, strict=True):
            _print_receipt(call, view, receipt.is_repeat)
        if is_due(project, journal.state):
            say("The feed's YAML differs from its active spec, which decides until a new one is approved.")
            call.suggest([Step(f"propose --feed {feed}")])
        else:
            call.suggest(next((view.steps for view in views if view.steps and view not in unreadable), []))
    for view in unreadable:
        complain(f"{view.findings[0].summary} It is on record as delivery {view.delivery.number}.")
    return EXIT_REFUSED if unreadable else 0


@click.command()
@options.feed
@click.option("--spec", type=options.NUMBER, metavar="N", help="Only deliveries that go by this spec.")
@options.delivery
@click.option("--force", is_flag=True, help="Load again what is loaded. No check is skipped.")
@json_option
@click.pass_obj
def materialize(call: Invocation, feed: str, spec: int | None, delivery: int | None, force: bool, as_json: bool) -> int:
    """Check each waiting delivery for drift, and load those that the gate clears."""
    outcome = steps.materialize(call.project, call.actor, feed, delivery=delivery, spec=spec, force=force)
    if as_json:
        print_json(_outcome_json(call, outcome))
    elif not _print_outcome(call, outcome):
        say(f"Nothing waits in {feed}.")
    return EXIT_BLOCKED if outcome.blocked else 0


@click.command()
@click.argument("files", nargs=-1, type=_FILE)
@options.any_feed
@json_option
@click.pass_obj
def run(call: Invocation, files: tuple[Path, ...], feed: str | None, as_json: bool) -> int:
    """Take the files, or the landing folders, as far as the gate allows."""
    names = [feed] if feed else call.project.files.feed_names()
    if files and len(names) != 1:
        raise click.UsageError("Say whose files these are with --feed.")
    outcomes, failures, printed = [], {}, False
    for name in names:
        try:
            outcomes.append(steps.run(call.project, call.actor, name, files))
        except (SchemagateError, OSError) as error:
            if feed or files:
                raise
            failures[name] = str(error)
            complain(f"{name}: {error}")
        else:
            printed |= not as_json and _print_outcome(call, outcomes[-1], heading=len(names) > 1)
    if as_json:
        print_json({"feeds": [_outcome_json(call, outcome) for outcome in outcomes], "errors": failures})
    elif not printed and not failures:
        say(
            "Nothing is new." if names else f"There is no feed yet. Add one: {call.command('feed add NAME --schema S')}"
        )
    given = [outcome.state.status(receipt.delivery) for outcome in outcomes for receipt in outcome.received if files]
    if failures or DeliveryStatus.UNREADABLE in given:
        return EXIT_REFUSED
    return EXIT_BLOCKED if any(outcome.blocked for outcome in outcomes) else 0


def _print_receipt(call: Invocation, view: DeliveryView, is_repeat: bool) -> None:
    delivery = view.delivery
    if is_repeat:
        say(f"A repeat, which changes nothing. {view.summary}")
    elif staged := staging.stored(call.project, delivery):
        layout = staged.profile.layout
        size = f"{layout.records:,} rows, {len(layout.columns)} columns"
        dated = f", for {delivery.period}" if delivery.period else ""
        say(f"Delivery {delivery.number} ({delivery.file}): {size}{dated}.")
        for note in (*layout.notes, *(finding.summary for finding in layout.findings)):
            say(f"  {note}")


def _views(call: Invocation, outcome: steps.Outcome) -> list[DeliveryView]:
    touched = [*(receipt.delivery for receipt in outcome.received), *outcome.loaded, *outcome.blocked]
    return [delivery_view(call.project, outcome.state, number) for number in sorted({d.number for d in touched})]


def _outcome_json(call: Invocation, outcome: steps.Outcome) -> dict[str, Any]:
    return {
        "feed": outcome.state.name,
        "loaded": [delivery.number for delivery in outcome.loaded],
        "blocked": [delivery.number for delivery in outcome.blocked],
        "proposed": [spec.number for spec in outcome.proposed],
        "left_out": dict(outcome.left_out),
        "deliveries": [view.as_json() for view in _views(call, outcome)],
    }


def _print_outcome(call: Invocation, outcome: steps.Outcome, heading: bool = False) -> bool:
    views = _views(call, outcome)
    if heading and (views or outcome.left_out):
        say(outcome.state.name, bold=True)
    repeats = {r.delivery.number for r in outcome.received if r.is_repeat} - {d.number for d in outcome.loaded}
    suggested: Sequence[Step] = ()
    for view in views:
        if view.delivery.number in repeats and not view.steps:
            _print_receipt(call, view, is_repeat=True)
            continue
        print_delivery(call, view)
        if view.steps != suggested:
            call.suggest(suggested := view.steps)
    for name, reason in outcome.left_out:
        say(f"Left out {name}: {reason}")
    return bool(views or outcome.left_out)
