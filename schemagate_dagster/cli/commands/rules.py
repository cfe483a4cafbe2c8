"""`rule`: for a column that needs more than a rename."""

from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from functools import wraps
from typing import Any, get_args

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.documents import spec_json
from schemagate_dagster.cli.printing.previews import print_effect, rule_effect
from schemagate_dagster.cli.printing.specs import report_spec, view_spec
from schemagate_dagster.cli.printing.terminal import print_json, say
from schemagate_dagster.domain import rules
from schemagate_dagster.domain.changes import describe_rule
from schemagate_dagster.pipeline.decisions import review
from schemagate_dagster.pipeline.views.preview import sample_rows

_COMPARED_ROWS = 2000
"""Enough to find rows that a rule changes, and few enough to answer at once."""

field_argument = click.argument("field")


@click.group()
def rule() -> None:
    """Add rules to a pending spec. Each is previewed on sample rows, and approved with the spec."""


def adds_rule(name: str) -> Callable[[Callable[..., rules.Rule]], click.Command]:
    """Turns a function that builds a rule into a command that adds it."""

    def decorate(build: Callable[..., rules.Rule]) -> click.Command:
        @rule.command(name, context_settings={"ignore_unknown_options": True})  # for -1 and -"Debit"
        @options.spec
        @options.comment
        @options.json
        @click.pass_obj
        @wraps(build)
        def command(call: Invocation, /, spec: int, comment: str, as_json: bool, **arguments: Any) -> None:
            _add(call, spec, build(**arguments), comment, as_json)

        return command

    return decorate


@adds_rule("map")
@field_argument
@click.argument("pairs", nargs=-1, required=True, metavar="OLD=NEW...")
def value_map(field: str, pairs: tuple[str, ...]) -> rules.Rule:
    """Replace a field's values. An empty OLD or NEW is an empty cell."""
    return rules.ValueMap(field=field, values={old: new or None for old, new in _split(pairs, "OLD=NEW").items()})


@adds_rule("lookup")
@field_argument
@click.argument("column")
@click.argument("pairs", nargs=-1, metavar="[SPELLING=VALUE]...")
@click.option("--by", required=True, metavar="FIELD", help="The master's field that has the column's text.")
def lookup(field: str, column: str, pairs: tuple[str, ...], by: str) -> rules.Rule:
    """Look a field up in the table that it references, for example an ID from a name.

    Each SPELLING=VALUE confirms what one of the sender's spellings stands for.
    """
    return rules.Lookup(field=field, column=column, by=by, spellings=_split(pairs, "SPELLING=VALUE"))


def _split(pairs: tuple[str, ...], form: str) -> dict[str, str]:
    if odd := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"'{odd[0]}' is not of the form {form}.")
    return {old: new for old, _, new in (pair.rpartition("=") for pair in pairs)}


@adds_rule("constant")
@field_argument
@click.argument("value")
def constant(field: str, value: str) -> rules.Rule:
    """Give a field the same value in every row."""
    return rules.Constant(field=field, value=value)


@adds_rule("from-name")
@field_argument
@click.option("--sheet", is_flag=True, help="Use the sheet's name instead of the file's.")
@click.option("--pattern", metavar="REGEX", help="Use only what this matches, or its first group.")
def from_name(field: str, sheet: bool, pattern: str | None) -> rules.Rule:
    """Take a field from the file's or the sheet's name."""
    return rules.FromName(field=field, of="sheet" if sheet else "file", pattern=pattern)


@adds_rule("scale")
@field_argument
@click.argument("factor")
def scale(field: str, factor: str) -> rules.Rule:
    """Multiply a number, for example by 0.01 for cents or by 1000 for thousands."""
    try:
        return rules.Scale(field=field, factor=Decimal(factor))
    except (InvalidOperation, ValueError):
        raise click.BadParameter(f"'{factor}' is not a number such as 1000 or 0.01.") from None


@adds_rule("fill-down")
@field_argument
def fill_down(field: str) -> rules.Rule:
    """Give an empty cell the value above it."""
    return rules.FillDown(field=field)


@adds_rule("expression")
@field_argument
@click.argument("sql")
def expression(field: str, sql: str) -> rules.Rule:
    """Compute a field from a row's cells, in SQL. Headers go in double quotes."""
    return rules.Expression(field=field, sql=sql)


@adds_rule("filter")
@click.argument("sql")
def row_filter(sql: str) -> rules.Rule:
    """Keep only the rows for which the SQL is true. The others count as skipped."""
    return rules.Filter(sql=sql)


@adds_rule("reshape")
@field_argument
@click.argument("steps", nargs=-1, required=True, type=click.Choice(get_args(rules.ReshapeStep)))
def reshape(field: str, steps: tuple[rules.ReshapeStep, ...]) -> rules.Rule:
    """Make geometry uniform."""
    return rules.Reshape(field=field, steps=steps)


@rule.command("list")
@options.spec
@options.json
@click.pass_obj
def list_rules(call: Invocation, spec: int, as_json: bool) -> None:
    """List a spec's rules, with their numbers."""
    found = view_spec(call, spec).spec.rules
    if as_json:
        return print_json({"spec": spec, "rules": found})
    return say("\n".join(f"{at}. {describe_rule(each)}" for at, each in enumerate(found, 1)) or "It has no rule.")


@rule.command()
@options.spec
@click.argument("position", type=options.NUMBER, metavar="N")
@options.comment
@options.json
@click.pass_obj
def remove(call: Invocation, spec: int, position: int, comment: str, as_json: bool) -> None:
    """Remove a rule, by its number in `rule list`."""
    review.remove_rule(call.project, call.actor, spec, position, comment)
    report_spec(call, spec, f"Removed rule {position}.", as_json)


def _add(call: Invocation, spec: int, new: rules.Rule, comment: str, as_json: bool) -> None:
    view = view_spec(call, spec)
    before = sample_rows(call.project, view.spec, view.delivery, _COMPARED_ROWS)
    review.add_rule(call.project, call.actor, spec, new, comment, joins=True)
    view = view_spec(call, spec)
    after = sample_rows(call.project, view.spec, view.delivery, _COMPARED_ROWS)
    effect = rule_effect(before, after, None if isinstance(new, rules.Filter) else new.field)
    if as_json:
        return print_json(spec_json(view) | vars(effect))
    say(f"Added: {describe_rule(view.spec.rules[-1])}")
    print_effect(effect)
    return report_spec(call, spec, "", as_json=False)
