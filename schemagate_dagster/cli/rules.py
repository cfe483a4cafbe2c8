"""`rule` and `preview`: for a column that needs more than a rename."""

from collections.abc import Callable, Sequence
from decimal import Decimal, InvalidOperation
from functools import wraps
from typing import Any, get_args

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.documents import spec_json
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.output import json_option, print_json, print_table, say, shorten
from schemagate_dagster.cli.showing import print_finding, report_spec, view_spec
from schemagate_dagster.domain import rules
from schemagate_dagster.domain.changes import describe_rule
from schemagate_dagster.pipeline.decisions import review
from schemagate_dagster.pipeline.views.preview import sample_rows, trial
from schemagate_dagster.pipeline.views.specs import SpecView
from schemagate_dagster.values import PreviewRow

_COMPARED_ROWS = 2000

spec_argument = click.argument("spec", type=options.NUMBER)
field_argument = click.argument("field")


@click.group()
def rule() -> None:
    """Add rules to a pending spec. Each is previewed on sample rows, and approved with the spec."""


def adds_rule(name: str) -> Callable[[Callable[..., rules.Rule]], click.Command]:
    """Turns a function that builds a rule into a command that adds it."""

    def decorate(build: Callable[..., rules.Rule]) -> click.Command:
        @rule.command(name, context_settings={"ignore_unknown_options": True})  # for -1 and -"Debit"
        @spec_argument
        @options.comment
        @json_option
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
    if odd := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"'{odd[0]}' is not of the form OLD=NEW.")
    return rules.ValueMap(field=field, values={old: new or None for old, _, new in (p.rpartition("=") for p in pairs)})


@adds_rule("constant")
@field_argument
@click.argument("value")
def constant(field: str, value: str) -> rules.Rule:
    """Give a field the same value in every row."""
    return rules.Constant(field=field, value=value)


@adds_rule("from-name")
@field_argument
@click.option("--sheet", is_flag=True, help="The sheet's name, not the file's.")
@click.option("--pattern", metavar="REGEX", help="Its first group is the value.")
def from_name(field: str, sheet: bool, pattern: str | None) -> rules.Rule:
    """Take a field from the file's or the sheet's name."""
    return rules.FromName(field=field, of="sheet" if sheet else "file", pattern=pattern)


@adds_rule("scale")
@field_argument
@click.argument("factor")
def scale(field: str, factor: str) -> rules.Rule:
    """Multiply a number, as for cents (0.01) or thousands (1000)."""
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
    """Work a field out from one row, in SQL. Headers go in double quotes."""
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
@spec_argument
@json_option
@click.pass_obj
def list_rules(call: Invocation, spec: int, as_json: bool) -> None:
    """List a spec's rules, with their numbers."""
    found = view_spec(call, spec).spec.rules
    if as_json:
        return print_json({"spec": spec, "rules": found})
    return say("\n".join(f"{at}. {describe_rule(each)}" for at, each in enumerate(found, 1)) or "It has no rule.")


@rule.command()
@spec_argument
@click.argument("position", type=options.NUMBER, metavar="N")
@options.comment
@json_option
@click.pass_obj
def remove(call: Invocation, spec: int, position: int, comment: str, as_json: bool) -> None:
    """Remove a rule, by its number in `rule list`."""
    review.remove_rule(call.project, call.actor, spec, position, comment)
    report_spec(call, spec, f"Removed rule {position}.", as_json)


@click.command()
@spec_argument
@click.option("--rows", type=click.IntRange(1, 100), default=3, show_default=True, help="How many sample rows.")
@json_option
@click.pass_obj
def preview(call: Invocation, spec: int, rows: int, as_json: bool) -> None:
    """Show what a spec would load and reject, with sample rows as they would be published."""
    view = view_spec(call, spec)
    delivery = view.feed.delivery(view.state.proposed.delivery)
    result, samples = trial(call.project, view.spec, delivery), _samples(call, view, rows)
    if as_json:
        return print_json({"spec": spec, "counts": result.counts, "findings": result.findings, "rows": samples})
    cells = (
        [None if at else _place(row), cell.field, _cell(cell.raw), cell.reason or _cell(cell.value)]
        for row in samples
        for at, cell in enumerate(row.cells)
    )
    print_table(["row", "field", "as sent", "as published"], cells)
    n = result.counts
    say(f"\nOf {n.read:,} rows, {n.loaded:,} would load, {n.rejected:,} be rejected and {n.skipped:,} skipped.")
    for finding in result.findings:
        print_finding(finding, details=True, is_held=True)
    return call.suggest(view.suggestions)


def _add(call: Invocation, spec: int, new: rules.Rule, comment: str, as_json: bool) -> None:
    view = view_spec(call, spec)
    new = _joined(new, view.spec.rules)
    before = {_place(row): row for row in _samples(call, view, _COMPARED_ROWS)}
    review.add_rule(call.project, call.actor, spec, new, comment)
    view = view_spec(call, spec)
    field = None if isinstance(new, rules.Filter) else new.field
    after = [row for row in _samples(call, view, _COMPARED_ROWS) if _place(row) in before]
    # What the rule breaks comes first, then what it changes.
    after.sort(key=lambda row: not any(cell.reason for cell in row.cells if cell.field == field))
    lines = [
        (_place(row), _sent(row, field), _result(before[_place(row)], field), _result(row, field)) for row in after
    ]
    changed = [line for line in lines if line[2] != line[3]]
    shown = (changed or lines)[:5]
    if as_json:
        return print_json(spec_json(view) | {"preview": shown, "compared": len(lines), "changed": len(changed)})
    say(f"Added: {describe_rule(new)}")
    print_table(
        ["row", "as sent", "before", "after"], ([*map(_cell, line[:3]), shorten(line[3], 120)] for line in shown)
    )
    say(f"It changes {len(changed):,} of {len(lines):,} sample rows.", color=None if changed else "yellow")
    return report_spec(call, spec, "", as_json=False)


def _joined(new: rules.Rule, old_rules: Sequence[rules.Rule]) -> rules.Rule:
    """A further pair or step adds to those that the field has."""
    for old in old_rules:
        if isinstance(new, rules.ValueMap) and isinstance(old, rules.ValueMap) and old.field == new.field:
            return new.but(values=old.values | new.values)
        if isinstance(new, rules.Reshape) and isinstance(old, rules.Reshape) and old.field == new.field:
            return new.but(steps=tuple(dict.fromkeys(old.steps + new.steps)))
    return new


def _samples(call: Invocation, view: SpecView, rows: int) -> list[PreviewRow]:
    return sample_rows(call.project, view.spec, view.feed.delivery(view.state.proposed.delivery), rows)


def _sent(row: PreviewRow, field: str | None) -> str:
    """For a filter, the row's first cells, to know it by."""
    return ", ".join(cell.raw or "(empty)" for cell in row.cells if field in (None, cell.field))


def _result(row: PreviewRow, field: str | None) -> str:
    """Of this field alone: another's open question is not the rule's doing."""
    if row.outcome == "skipped":
        return "(skipped)"
    cell = next((cell for cell in row.cells if cell.field == field), None)
    if cell is None:
        return "(empty)" if field else "(kept)"
    return f"(rejected: {cell.reason})" if cell.reason else cell.value or "(empty)"


def _place(row: PreviewRow) -> str:
    return f"{row.sheet}, {row.row}" if row.sheet else str(row.row)


def _cell(text: str | None) -> str:
    return "(empty)" if text is None else shorten(text, 50)
