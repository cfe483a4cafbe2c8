"""`correct`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.decisions import effect_json, print_effect
from schemagate_dagster.cli.printing.deliveries import print_delivery, print_finding, view_delivery
from schemagate_dagster.cli.printing.documents import delivery_json
from schemagate_dagster.cli.printing.terminal import print_json, print_table, say
from schemagate_dagster.domain.suggestions import Suggestion, command_lines
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.pipeline.decisions import bulk, editing, effects
from schemagate_dagster.pipeline.decisions.mended_report import changes_in
from schemagate_dagster.pipeline.steps.mending import SentRows
from schemagate_dagster.pipeline.views.corrections import CorrectionView, correction_view, listed_rows

_REJECTED_SHOWN = 20
_ROW_OPTIONS = ("skip", "keep", "undo", "join", "remove")


@click.command()
@click.argument("number", type=options.NUMBER, metavar="DELIVERY")
@click.argument("pairs", nargs=-1, metavar="[COLUMN=VALUE]...")
@click.option(
    "--row", "rows", type=options.NUMBER, multiple=True, metavar="N", help="The row's number in the file. Repeatable."
)
@click.option("--sheet", metavar="S", help="The row's sheet, if several are read.")
@click.option("--where", metavar="COLUMN=VALUE", help="Instead of --row, select every row with this value.")
@click.option("--skip", is_flag=True, help="Leave the row out.")
@click.option("--keep", is_flag=True, help="Treat the row as data.")
@click.option("--join", metavar="COLUMN", help="Join the row's extra fields to this cell.")
@click.option("--remove", metavar="COLUMN", help="Remove this cell from a row with an extra field.")
@click.option("--undo", is_flag=True, help="Put the row back as it was sent.")
@click.option(
    "--from", "workbook", type=options.FILE, metavar="FILE", help="Take the edits from a corrected report workbook."
)
@click.option("--reason", default="", metavar="TEXT", help="The reason, for the audit log. Do not quote cells.")
@click.option("--approve", is_flag=True, help="Approve the pending correction, as a second person.")
@click.option("--withdraw", is_flag=True, help="Undo the pending correction, or else the last approved one.")
@click.option("--digest", metavar="D", help="Approve or withdraw only if the correction still has this digest.")
@click.option(
    "--dry-run", is_flag=True, help="With --approve or --withdraw: only show which rows would be added and removed."
)
@options.comment
@options.json
@click.pass_obj
def correct(call: Invocation, /, number: int, approve: bool, withdraw: bool, as_json: bool, **given: Any) -> None:
    """Correct rows of one delivery, with a second person's approval. With no option, show its correction."""
    ways = [approve, withdraw, given["workbook"], given["rows"], given["where"]]
    if sum(map(bool, ways)) > 1:
        raise click.UsageError("Pass only one of --row, --where, --from, --approve and --withdraw.")
    if not given["rows"] and (given["sheet"] or any(given[name] for name in _ROW_OPTIONS)):
        raise click.UsageError("Say which row, with --row N.")
    if given["pairs"] and not (given["rows"] or given["where"]):
        raise click.UsageError("Say which rows, with --row N or --where COLUMN=VALUE.")
    if given["dry_run"] and not (approve or withdraw):
        raise click.UsageError("--dry-run goes with --approve or --withdraw.")
    if approve:
        decision = bulk.Decision("approve", given["comment"] or given["reason"], correction=given["digest"])
        return _decide(call, number, decision, given["dry_run"], as_json)
    if withdraw:
        decision = bulk.Decision("withdraw", given["reason"], correction=given["digest"])
        return _decide(call, number, decision, given["dry_run"], as_json)
    if any(ways):
        if not given["reason"].strip():
            raise click.UsageError("Give --reason TEXT. It goes on record.")
        editing.correct(call.project, call.actor, number, _changes(call, number, given), given["reason"])
    return print_json(_document(call, number)) if as_json else _show(call, number)


def _changes(call: Invocation, number: int, given: dict[str, Any]) -> list[editing.Change | editing.Everywhere]:
    workbook: Path | None = given["workbook"]
    if workbook:
        return [*changes_in(call.project, number, workbook)]
    cells, chosen = dict(map(_pair, given["pairs"])), [name for name in _ROW_OPTIONS if given[name]]
    edits_a_dropped_row = cells and (given["skip"] or given["undo"])
    if len(chosen) > 1 or not (cells or chosen) or edits_a_dropped_row:
        raise click.UsageError("Give COLUMN=VALUE, or one of --skip, --keep, --join, --remove and --undo.")
    if given["where"]:
        return [editing.Everywhere(*_pair(given["where"]), cells)]
    actions: tuple[Literal["skip", "keep", "undo"], ...] = ("skip", "keep", "undo")
    action = next((name for name in actions if given[name]), None)
    return [editing.Change(row, given["sheet"], cells, action, given["join"], given["remove"]) for row in given["rows"]]


def _pair(text: str) -> tuple[str, str]:
    column, is_pair, value = text.partition("=")
    if not (is_pair and column):
        raise click.BadParameter(f"'{text}' is not of the form COLUMN=VALUE.")
    return column, value


def _decide(call: Invocation, number: int, decision: bulk.Decision, dry_run: bool, as_json: bool) -> None:
    if dry_run:
        effect = effects.foresee(call.project, decision, [number])
    else:
        if decision.verb == "approve" and decision.correction is None and not as_json:
            decision = replace(decision, correction=_confirmed_digest(call, number))
        effect = effects.decide(call.project, call.actor, decision, [number])
    effect.result.require_done()
    if as_json:
        return print_json(_document(call, number) | {"dry_run": dry_run, **effect_json(effect)})
    if dry_run:
        print_effect(effect)
        return say("Nothing was done.")
    say(f"{bulk.PAST_TENSE[decision.verb]}.")
    print_effect(effect)
    print_delivery(call, view := view_delivery(call, number))
    return call.suggest(view.suggestions)


def _confirmed_digest(call: Invocation, number: int) -> str | None:
    """Without a digest, the approval is for the edits that are printed here."""
    view = correction_view(_sent(call, number))
    if not (view and view.trial):
        return None
    _print(view)
    if sys.stdin.isatty() and view.state.may_approve(call.actor.name):
        forecast = effects.foresee(call.project, bulk.Decision("approve"), [number])
        if not forecast.result.error:
            print_effect(forecast)
            click.confirm("Approve these edits?", abort=True)
    return view.state.digest


def _sent(call: Invocation, number: int) -> SentRows:
    return SentRows.of(call.project, call.project.state(call.project.feed_of_delivery(number)), number)


def _show(call: Invocation, number: int) -> None:
    sent = _sent(call, number)
    if view := correction_view(sent):
        _print(view)
        if view.trial:
            return call.suggest(view.suggestions)
    count, rejected = listed_rows(sent, "rejected", 0, _REJECTED_SHOWN)
    say(f"Delivery {number} has {'' if view else 'no correction, and '}{counted(count, 'rejected row')}.")
    if rejected:
        print_table(["row", "why"], ([_place(*place), why] for place, why in rejected.items()))
    return call.suggest([Suggestion(f"correct {number} --row N COLUMN=VALUE --reason TEXT", "to mend a row")])


def _print(view: CorrectionView) -> None:
    state = view.state
    standing = f"approved by {state.approver}" if state.approver else "pending"
    say(f"Correction {state.digest[:12]} of delivery {view.delivery}, by {' and '.join(state.authors)}: {standing}.")
    say(f"Reason: {'; '.join(state.reasons)}")
    lines = (
        [_place(row.sheet, row.row), each.column or "(row)", each.before, each.after, "" if at else row.outcome]
        for row in view.rows
        for at, each in enumerate(row.differences)
    )
    print_table(["row", "column", "before", "after", "then"], lines)
    if view.trial and (counts := view.trial.counts):
        left_out = f"{counts.rejected:,} rejected, {counts.skipped:,} skipped"
        say(f"With it, {counted(counts.loaded, 'row')} would load: {left_out}.")
    findings = view.trial.findings if view.trial else ()
    for finding in findings:
        if finding.severity.holds:
            print_finding(finding, details=False, is_held=True)


def _place(sheet: str | None, row: int) -> str:
    return f"{sheet}, {row}" if sheet else str(row)


def _document(call: Invocation, number: int) -> dict[str, Any]:
    delivery = view_delivery(call, number)
    document = delivery_json(delivery) | {"correction": None}
    if delivery.delivery.corrections.newest and delivery.verdict and (view := correction_view(_sent(call, number))):
        document["next"] = command_lines(view.suggestions or delivery.suggestions)
        document["correction"] = {
            "digest": view.state.digest,
            "status": view.status,
            "authors": view.state.authors,
            "approver": view.state.approver,
            "reasons": view.state.reasons,
            "rows": view.rows,
            "counts": view.trial and view.trial.counts,
            "findings": view.trial.findings if view.trial else (),
        }
    return document
