"""A schema's checks across columns, as SQL over typed rows."""

from sqlglot import exp

from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.domain.schema import Check, Field, Schema
from schemagate_dagster.domain.wording import name_hint
from schemagate_dagster.engine import identifier
from schemagate_dagster.values import syntax
from schemagate_dagster.values.syntax import Node

_FLOAT_ERROR = "1e-14"
"""Relative to the largest term. Binary fractions are off in the sixteenth digit."""


def fields_of(check: Check, schema: Schema) -> list[Field]:
    by_name = {field.name.lower(): field for field in schema.fields}
    names = syntax.columns(syntax.parse(check.rule))
    if unknown := [name for name in names if name.lower() not in by_name]:
        raise Invalid(f"There is no field '{unknown[0]}'. {name_hint(unknown[0], list(schema.by_name))}")
    return list({name.lower(): by_name[name.lower()] for name in names}.values())


def condition_sql(check: Check, schema: Schema) -> str:
    """True if the row passes, and null if an empty field leaves nothing to compare."""
    fields = fields_of(check, schema)
    numbers = {field.name.lower() for field in fields if field.type in ("integer", "number")}
    doubles = [identifier(field.name) for field in fields if field.type == "number" and not field.is_exact]

    def within_tolerance(node: Node) -> Node:
        sides = [node.this, node.expression] if isinstance(node, exp.EQ) else []
        if not any(_is_number(side, numbers) for side in sides):
            return node
        left, right = (f"({side.transform(within_tolerance).sql('duckdb')})" for side in sides)
        slack = f"{check.tolerance:f}"
        if doubles or node.find(exp.Div):
            sizes = ", ".join(f"abs({term})" for term in (left, right, *doubles))
            slack += f" + {_FLOAT_ERROR} * greatest({sizes})"
        return exp.Var(this=f"(abs({left} - {right}) - ({slack}) <= 0)")

    tree = syntax.parse(check.rule)
    for column in tree.find_all(exp.Column):
        column.this.set("quoted", True)
    return tree.transform(within_tolerance).sql("duckdb", comments=False)


def broken_sql(check: Check, schema: Schema) -> str:
    """Arithmetic that fails breaks the check too."""
    return f"coalesce(TRY(({condition_sql(check, schema)}) IS false), true)"


def _is_number(node: Node, numbers: set[str]) -> bool:
    node = node.unnest()
    if isinstance(node, exp.Column):
        return node.name.lower() in numbers
    if syntax.call(node) in syntax.CHOOSERS:
        return any(_is_number(argument, numbers) for argument in node.expressions)
    if isinstance(node, exp.Add | exp.Sub):
        return _is_number(node.this, numbers) and _is_number(node.expression, numbers)
    returns_number = syntax.FUNCTIONS.get(syntax.call(node) or "", "").endswith("number")
    return node.is_number or returns_number or isinstance(node, exp.Mul | exp.Div | exp.Neg)
