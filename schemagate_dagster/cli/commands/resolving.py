"""Decisions on one delivery, or on several."""

import functools
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import click

from schemagate_dagster.cli import exits, options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.decisions import changes_json, print_plan, print_result
from schemagate_dagster.cli.printing.deliveries import report_delivery
from schemagate_dagster.cli.printing.documents import delivery_json
from schemagate_dagster.cli.printing.terminal import complain, print_json, say, warn
from schemagate_dagster.domain.dating import Period
from schemagate_dagster.domain.errors import Refused
from schemagate_dagster.domain.state import DeliveryStatus, SpecState
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.decisions import bulk, resolve
from schemagate_dagster.pipeline.steps.receive import Placement
from schemagate_dagster.pipeline.views.causes import Selection, select
from schemagate_dagster.pipeline.views.deliveries import DeliveryView, delivery_view


@dataclass(frozen=True)
class _Chosen:
    ids: tuple[int, ...]
    feed: str | None
    kinds: tuple[str, ...]
    dry_run: bool
    yes: bool

    @property
    def is_one(self) -> bool:
        return len(self.ids) == 1 and not self.dry_run


def _choosing(command: Callable[..., int]) -> Callable[..., int]:
    """The ways to name deliveries, which the command gets as `chosen`."""

    @click.argument("ids", nargs=-1, type=options.NUMBER, metavar="[ID]...")
    @options.any_feed
    @click.option("--kind", "kinds", multiple=True, metavar="KIND", help="With --feed: all that have this finding.")
    @click.option("--dry-run", is_flag=True, help="Only show the rows that would come and go.")
    @click.option("-y", "--yes", is_flag=True, help="Do not ask before deciding on several.")
    @functools.wraps(command)
    def choose(
        ids: tuple[int, ...], feed: str | None, kinds: tuple[str, ...], dry_run: bool, yes: bool, **others: Any
    ) -> int:
        if not (bool(feed) == bool(kinds) != bool(ids)):
            raise click.UsageError("Name the deliveries either by ID, or with both --feed and --kind.")
        return command(chosen=_Chosen(ids, feed, kinds, dry_run, yes), **others)

    return choose


@click.command()
@_choosing
@options.reason
@options.as_of
@options.replaces
@click.option("--part", is_flag=True, help="It adds to the file that has the same date.")
@options.json
@click.pass_obj
def release(
    call: Invocation,
    chosen: _Chosen,
    reason: str,
    as_of: Period | None,
    replaces: int | None,
    part: bool,
    as_json: bool,
) -> int:
    """Load the good rows of deliveries that are held for their values."""
    if not chosen.is_one:
        _require_none(as_of=as_of, replaces=replaces)
        return _decide_all(call, chosen, bulk.Decision("release", reason, part), as_json)
    resolve.release(call.project, call.actor, chosen.ids[0], reason, Placement(as_of, replaces), part)
    report_delivery(call, chosen.ids[0], as_json)
    return 0


@click.command()
@_choosing
@options.reason
@options.json
@click.pass_obj
def dismiss(call: Invocation, chosen: _Chosen, reason: str, as_json: bool) -> int:
    """Give up deliveries that have not loaded."""
    if not chosen.is_one:
        return _decide_all(call, chosen, bulk.Decision("dismiss", reason), as_json)
    withdrawn = bulk.dismiss(call.project, call.actor, chosen.ids[0], reason)
    report_delivery(call, chosen.ids[0], as_json)
    if not as_json:
        _print_withdrawn(call, withdrawn)
    return 0


@click.command()
@_choosing
@options.reason
@options.json
@click.pass_obj
def retract(call: Invocation, chosen: _Chosen, reason: str, as_json: bool) -> int:
    """Take deliveries out of the table, and bring back the rows that they replaced."""
    if not chosen.is_one:
        return _decide_all(call, chosen, bulk.Decision("retract", reason), as_json)
    resolve.retract(call.project, call.actor, chosen.ids[0], reason)
    report_delivery(call, chosen.ids[0], as_json)
    if not as_json:
        call.suggest([Suggestion(f"restore {chosen.ids[0]} --reason TEXT")], "To undo:")
    return 0


@click.command()
@_choosing
@options.reason
@options.replaces
@click.option("--part", is_flag=True, help="Its rows are real, although another delivery looks like a copy of it.")
@options.json
@click.pass_obj
def restore(call: Invocation, chosen: _Chosen, reason: str, replaces: int | None, part: bool, as_json: bool) -> int:
    """Undo retractions or dismissals."""
    if not chosen.is_one:
        _require_none(replaces=replaces)
        return _decide_all(call, chosen, bulk.Decision("restore", reason, part), as_json)
    resolve.restore(call.project, call.actor, chosen.ids[0], reason, replaces, part)
    report_delivery(call, chosen.ids[0], as_json)
    return 0


def _require_none(**given: object) -> None:
    for name, value in given.items():
        if value is not None:
            raise click.UsageError(f"--{name.replace('_', '-')} goes with one ID, and without --dry-run.")


def _decide_all(call: Invocation, chosen: _Chosen, decision: bulk.Decision, as_json: bool) -> int:
    selection = _select(call, chosen, decision.verb)
    numbers = selection.numbers
    foreseen = bulk.foresee(call.project, decision, numbers)
    if not as_json:
        print_plan(decision.verb, _views(call, numbers), foreseen)
    if chosen.dry_run or not (as_json or chosen.yes or _is_confirmed()):
        result = bulk.Result(changes=foreseen)
    else:
        result = bulk.decide(call.project, call.actor, decision, numbers)
    if as_json:
        print_json(
            {
                "dry_run": chosen.dry_run,
                "decided": result.done,
                "refused": result.refused,
                "passed_over": selection.passed_over,
                "withdrawn": [spec.number for spec in result.withdrawn],
                "tables": changes_json(result.changes),
                "deliveries": [delivery_json(view) for view in _views(call, numbers)],
            }
        )
    elif result.done:
        print_result(decision.verb, result, foreseen)
        _print_next(call, decision.verb, result)
    elif not result.failure:
        say("Nothing was done.")
    for number, why in result.refused.items():
        complain(f"Delivery {number}: {why}")
    if result.failure:
        complain(f"{result.failure}\nThe rest were not tried. Run the command again to finish its work.")
        return result.failure.exit_code
    return exits.REFUSED if result.refused else 0


def _select(call: Invocation, chosen: _Chosen, verb: bulk.Verb) -> Selection:
    if chosen.feed is None:
        return Selection(sorted(set(chosen.ids)), {})
    call.files.require_feed(chosen.feed)
    selection = select(call.project, call.project.state(chosen.feed), verb, chosen.kinds)
    for number, others in selection.passed_over.items():
        warn(f"Delivery {number} is passed over, since it is also held for {', '.join(others)}.")
    if not selection.numbers:
        raise Refused("Nothing was done. Name each of their kinds with --kind, or release them by ID.")
    return selection


def _is_confirmed() -> bool:
    """A script is not asked."""
    return not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()) or click.confirm("Go ahead?")


def _views(call: Invocation, numbers: Sequence[int]) -> list[DeliveryView]:
    state_of = functools.cache(call.project.state)
    return [delivery_view(call.project, state_of(call.project.feed_of_delivery(n)), n) for n in numbers]


def _print_next(call: Invocation, verb: bulk.Verb, result: bulk.Result) -> None:
    _print_withdrawn(call, result.withdrawn)
    if verb == "retract":
        call.suggest([Suggestion(f"restore {' '.join(map(str, sorted(result.done)))} --reason TEXT")], "To undo:")
    if verb == "restore":
        feeds = sorted({view.feed.name for view in _views(call, result.done) if not view.delivery.is_live})
        call.suggest(Suggestion(f"run --feed {feed}", "to take on those that had been dismissed") for feed in feeds)


def _print_withdrawn(call: Invocation, specs: Sequence[SpecState]) -> None:
    for spec in specs:
        say(f"Spec {spec.number} is withdrawn, since all its files are dismissed.")
    for feed in sorted({call.project.feed_of_spec(spec.number) for spec in specs}):
        if call.project.state(feed).with_status(DeliveryStatus.WAITING):
            call.suggest([Suggestion(f"run --feed {feed}", "to propose a spec from a file that still waits")])
