"""Decisions on one delivery, or on several."""

import functools
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import click

from schemagate_dagster.cli import exits, options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.decisions import effect_json, print_effect, print_plan
from schemagate_dagster.cli.printing.deliveries import view_delivery
from schemagate_dagster.cli.printing.documents import delivery_json
from schemagate_dagster.cli.printing.terminal import complain, print_json, say, warn
from schemagate_dagster.domain.dating import Period
from schemagate_dagster.domain.errors import Refused
from schemagate_dagster.domain.state import DeliveryStatus, SpecState
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.wording import deliveries_named
from schemagate_dagster.pipeline.decisions import bulk, effects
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


def _choosing(command: Callable[..., int]) -> Callable[..., int]:
    """The ways to name deliveries, which the command gets as `chosen`."""

    @click.argument("ids", nargs=-1, type=options.NUMBER, metavar="[ID]...")
    @options.any_feed
    @click.option(
        "--kind",
        "kinds",
        multiple=True,
        metavar="KIND",
        help="With --feed, select all deliveries that have this finding.",
    )
    @click.option("--dry-run", is_flag=True, help="Only show which rows would be added and removed.")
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
@click.option("--part", is_flag=True, help="Load it in addition to the file that has the same date.")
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
    return _decide(call, chosen, "release", reason, as_json, part, Placement(as_of, replaces))


@click.command()
@_choosing
@options.reason
@options.json
@click.pass_obj
def dismiss(call: Invocation, chosen: _Chosen, reason: str, as_json: bool) -> int:
    """Decide that held or waiting deliveries will not be loaded."""
    return _decide(call, chosen, "dismiss", reason, as_json)


@click.command()
@_choosing
@options.reason
@options.json
@click.pass_obj
def retract(call: Invocation, chosen: _Chosen, reason: str, as_json: bool) -> int:
    """Take deliveries out of the table, and bring back the rows that they hid or overwrote."""
    return _decide(call, chosen, "retract", reason, as_json)


@click.command()
@_choosing
@options.reason
@options.replaces
@click.option("--part", is_flag=True, help="Its rows are real, although another delivery looks like a copy of it.")
@options.json
@click.pass_obj
def restore(call: Invocation, chosen: _Chosen, reason: str, replaces: int | None, part: bool, as_json: bool) -> int:
    """Undo retractions or dismissals."""
    return _decide(call, chosen, "restore", reason, as_json, part, Placement(replaces=replaces))


def _decide(
    call: Invocation,
    chosen: _Chosen,
    verb: bulk.Verb,
    reason: str,
    as_json: bool,
    part: bool = False,
    placement: Placement | None = None,
) -> int:
    if len(chosen.ids) != 1 and placement not in (None, Placement()):
        raise click.UsageError("--as-of and --replaces go with one ID.")
    decision = bulk.Decision(verb, reason, part, placement or Placement())
    if len(chosen.ids) == 1 and not chosen.dry_run:
        _decide_one(call, decision, chosen.ids[0], as_json)
        return 0
    selection = _select(call, chosen, verb)
    if as_json:
        result = _decide_as_json(call, decision, selection, chosen.dry_run)
    else:
        result = _announce_and_decide(call, decision, selection.numbers, chosen)
    for number, why in result.refused.items():
        complain(f"Delivery {number}{' would be refused' if chosen.dry_run else ''}: {why}")
    if result.failure:
        complain(f"{result.failure}\nThe rest were not tried. Run the command again to finish its work.")
        return result.failure.exit_code
    return exits.REFUSED if result.refused else 0


def _decide_one(call: Invocation, decision: bulk.Decision, number: int, as_json: bool) -> None:
    effect = effects.decide(call.project, call.actor, decision, [number])
    effect.result.require_done()
    view = view_delivery(call, number)
    if as_json:
        print_json(delivery_json(view) | effect_json(effect))
        return
    say(view.summary)
    print_effect(effect)
    call.suggest(view.suggestions)
    _print_next(call, decision, effect.result)


def _decide_as_json(call: Invocation, decision: bulk.Decision, selection: Selection, dry_run: bool) -> bulk.Result:
    if dry_run:
        effect = effects.foresee(call.project, decision, selection.numbers)
    else:
        effect = effects.decide(call.project, call.actor, decision, selection.numbers)
    result = effect.result
    print_json(
        {
            "dry_run": dry_run,
            "decided": [] if dry_run else result.done,
            "refused": {number: str(why) for number, why in result.refused.items()},
            "passed_over": selection.passed_over,
            "withdrawn": [spec.number for spec in result.withdrawn],
            **effect_json(effect),
            "deliveries": [delivery_json(view) for view in _views(call, selection.numbers)],
        }
    )
    return result


def _announce_and_decide(call: Invocation, decision: bulk.Decision, numbers: list[int], chosen: _Chosen) -> bulk.Result:
    forecast = effects.foresee(call.project, decision, numbers)
    print_plan(decision.verb, _views(call, numbers), forecast)
    if chosen.dry_run:
        say("Nothing was done.")
        return forecast.result
    if forecast.result.refused:
        warn(f"It would be refused for {deliveries_named(list(forecast.result.refused))}.")
    if not (chosen.yes or _is_confirmed()):
        say("Nothing was done.")
        return bulk.Result()
    effect = effects.decide(call.project, call.actor, decision, numbers)
    result = effect.result
    if result.done:
        say(f"{bulk.PAST_TENSE[decision.verb]} {deliveries_named(result.done)}.", color="green")
        if not result.failure:
            print_effect(effect)
        _print_next(call, decision, result)
    elif not result.failure:
        say("Nothing was done.")
    return result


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


def _print_next(call: Invocation, decision: bulk.Decision, result: bulk.Result) -> None:
    _print_withdrawn(call, result.withdrawn)
    if decision.verb == "retract":
        call.suggest([Suggestion(f"restore {' '.join(map(str, sorted(result.done)))} --reason TEXT")], "To undo:")
    if decision.verb == "restore" and len(result.done) > 1:
        feeds = sorted({view.feed.name for view in _views(call, result.done) if not view.delivery.is_live})
        call.suggest(Suggestion(f"run --feed {feed}", "to take on those that had been dismissed") for feed in feeds)


def _print_withdrawn(call: Invocation, specs: Sequence[SpecState]) -> None:
    for spec in specs:
        say(f"Spec {spec.number} is withdrawn, since all its files are dismissed.")
    for feed in sorted({call.project.feed_of_spec(spec.number) for spec in specs}):
        if call.project.state(feed).with_status(DeliveryStatus.WAITING):
            call.suggest([Suggestion(f"run --feed {feed}", "to propose a spec from a file that still waits")])
