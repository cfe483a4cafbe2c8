"""Refuses a rule or a check that could not work, before it enters a spec."""

import re

import duckdb

from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.domain.layout import Layout, header_key
from schemagate_dagster.domain.profile import ColumnProfile, Profile
from schemagate_dagster.domain.rules import (
    FILLS_FIELD,
    Constant,
    Expression,
    Filter,
    FromName,
    Lookup,
    Reshape,
    Rule,
    Scale,
    ValueMap,
)
from schemagate_dagster.domain.schema import Field, Schema
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.wording import name_hint
from schemagate_dagster.engine import identifier, literal
from schemagate_dagster.values import contract
from schemagate_dagster.values.fitting import accepts
from schemagate_dagster.values.parsing import cells
from schemagate_dagster.values.source import Source

_SMALLEST_FACTOR, _LARGEST_FACTOR = 1e-9, 1e12
"""From nano to tera. Beyond them, a product would leave too few of the digits that rules calculate with."""


def columns_used(rule: Rule) -> set[str]:
    """The sender's columns that the rule names, as it writes them: compare them by `header_key`."""
    if isinstance(rule, Lookup):
        return {rule.column}
    if not isinstance(rule, Expression | Filter):
        return set()
    from schemagate_dagster.values import syntax

    return set(syntax.columns(syntax.parse(rule.sql)))


def check_rule(rule: Rule, spec: Spec, layout: Layout) -> None:
    if isinstance(rule, Filter):
        _check_sql(rule, Field(name="filter", type="boolean"), spec, layout)
        return
    field = spec.contract.by_name.get(rule.field)
    if field is None:
        known = list(spec.contract.by_name)
        raise Invalid(f"The schema '{spec.contract.name}' has no field '{rule.field}'. {name_hint(rule.field, known)}")
    match rule:
        case Expression():
            _check_sql(rule, field, spec, layout)
        case Lookup():
            _check_lookup(rule, field, spec, layout)
        case Constant():
            _check_values([rule.value], field, spec)
        case ValueMap():
            _check_values([value for value in rule.values.values() if value], field, spec)
        case FromName():
            _check_from_name(rule, layout)
        case Scale() if field.type not in ("integer", "number"):
            raise Invalid(f"Only a number can be scaled, and '{field.name}' is a {field.type} field.")
        case Scale() if not rule.factor.is_finite() or not _SMALLEST_FACTOR <= abs(rule.factor) <= _LARGEST_FACTOR:
            raise Invalid(f"The factor {rule.factor} is out of range: its size must be from 1e-9 to 1e12.")
        case Reshape() if field.type != "geometry":
            raise Invalid(f"Only a geometry can be reshaped, and '{field.name}' is a {field.type} field.")
        case Reshape() if "reproject" in rule.steps and field.crs is None:
            raise Invalid(f"To reproject, give the field '{field.name}' a crs in its schema.")
    if not isinstance(rule, FILLS_FIELD) and field.name not in spec.filled:
        raise Invalid(
            f"No column or rule fills '{field.name}', so this rule would do nothing. Map a column to it first."
        )


def check_schema(schema: Schema) -> None:
    """Raises Invalid for a check that is not a condition on the fields, or allowed values of the wrong type."""
    for field in schema.fields:
        contract.allowed_values(field)
    if not schema.checks:
        return
    from schemagate_dagster.values import checks

    row = ", ".join(f"NULL::{cells.sql_type(field)} AS {identifier(field.name)}" for field in schema.fields)
    for check in schema.checks:
        try:
            condition = checks.condition_sql(check, schema)
            if _evaluate(f"SELECT typeof({condition}) FROM (SELECT {row})") != ["BOOLEAN"]:
                raise Invalid("It must be true or false, as a comparison is.")
        except Invalid as error:
            raise Invalid(f"The check '{check.rule}' of the schema '{schema.name}' cannot be used. {error}") from error


def _check_sql(rule: Expression | Filter, field: Field, spec: Spec, layout: Layout) -> None:
    from schemagate_dagster.values import expressions, syntax

    columns = tuple(ColumnProfile(**column.model_dump()) for column in layout.columns)
    source = Source(Profile(layout=layout, columns=columns, plain_text=True), spec, "The file")
    tree = syntax.parse(rule.sql)
    sql = expressions.Compiler(source, field).attempt(tree, expressions.wanted(field, tree))
    empty_cells = [f"NULL::VARCHAR AS c{source.position(name)}" for name in syntax.columns(tree)]
    row = ", ".join(["NULL", *empty_cells])
    _evaluate(f"SELECT {sql} FROM (SELECT {row})")
    for node in tree.walk():  # A bad pattern shows only when there is text to match.
        if (syntax.call(node) or "").startswith("regexp_") and node.expressions[1].is_string:
            _evaluate(f"SELECT regexp_matches('', {literal(node.expressions[1].name)})")


def _check_lookup(rule: Lookup, field: Field, spec: Spec, layout: Layout) -> None:
    if not field.references:
        raise Invalid(f"To look '{field.name}' up, give it `references: SCHEMA.FIELD` in its schema, and propose anew.")
    if header_key(rule.column) not in layout.positions():
        hint = name_hint(rule.column, [column.name for column in layout.columns])
        raise Invalid(f"The file has no column '{rule.column}'. {hint}")
    if not all(text.strip() and key.strip() for text, key in rule.spellings.items()):
        raise Invalid(f"A spelling needs both the sender's text and the {field.name} that it stands for.")
    _check_values(list(rule.spellings.values()), field, spec)


def _check_values(values: list[str], field: Field, spec: Spec) -> None:
    if field.type not in ("string", "geometry") and values:
        cell = cells.Cell("text", read_as="decimal-point" if field.type in ("integer", "number") else None)
        parser = cells.parser(cell, field, spec.terms.timezone)
        texts = ", ".join(literal(value.strip()) for value in values)
        if wrong := _evaluate(f"SELECT text FROM unnest([{texts}]) AS given(text) WHERE {parser.full} IS NULL"):
            raise Invalid(
                f"'{wrong[0]}' does not fit the {field.type} field '{field.name}'. "
                "Write numbers as in 1234.5 and dates as in 2026-07-31."
            )
    if wrong := [value for value in values if not accepts(field, value)]:
        hint = name_hint(wrong[0], list(field.allowed_values)) if field.allowed_values else f"Match {field.pattern}."
        raise Invalid(f"The field '{field.name}' does not allow '{wrong[0]}'. {hint}")


def _check_from_name(rule: FromName, layout: Layout) -> None:
    try:
        re.compile(rule.pattern or "")
    except re.error as error:
        raise Invalid(f"The pattern '{rule.pattern}' is not a regular expression: {error}.") from error
    if rule.of == "sheet" and not layout.sheets:
        raise Invalid("The file has no sheets. Take the value from the file's name instead.")


def _evaluate(query: str) -> list[str]:
    with duckdb.connect(config={"enable_external_access": False, "threads": 1}) as db:
        try:
            return [value for (value,) in db.execute(query).fetchall()]
        except duckdb.Error as error:
            raise Invalid(f"The SQL does not work: {str(error).splitlines()[0]}") from error
