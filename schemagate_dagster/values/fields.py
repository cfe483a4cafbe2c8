"""The SQL for one field: where its text comes from, the rules on the way, and its typed value."""

import re
from dataclasses import dataclass, replace
from typing import TypeVar

from schemagate_dagster.domain.profile import ReadAs
from schemagate_dagster.domain.rules import (
    FILLS_FIELD,
    Constant,
    Expression,
    FillDown,
    FromName,
    Lookup,
    Reshape,
    Rule,
    Scale,
    ValueMap,
)
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.engine import literal
from schemagate_dagster.values.meanings import credits, damage, markers, times, years
from schemagate_dagster.values.meanings.answers import DATES, NUMBERS, hash_sql, neighbour_answers
from schemagate_dagster.values.meanings.dependencies import MULTIPLE, SIGN, UNIT, ZONE
from schemagate_dagster.values.notations import NOTATIONS
from schemagate_dagster.values.parsing import cells, clocks, geometry, numbers
from schemagate_dagster.values.parsing.cells import Cell, Reasons
from schemagate_dagster.values.parsing.sql import coalesce, first, let, one_of, side_by_side, trimmed
from schemagate_dagster.values.parsing.words import missing_sql
from schemagate_dagster.values.source import Source

R = TypeVar("R")
ERROR_CELL = "is an error cell, a formula without a result, or a value that cannot be read"
UNREADABLE_CELL = "a cell that it needs is empty or does not parse, or its arithmetic fails"


@dataclass(frozen=True)
class FieldPlan:
    field: Field
    column: str | None
    """The sender's header."""
    raw: str
    """The sender's text, for people to read."""
    steps: list[dict[str, str]]
    """Named expressions. Each step may use the names of those before it."""
    value: str
    """The name that the last step gives to the typed value."""
    failed: str
    """SQL for whether this field rejects the row."""
    reasons: Reasons
    reads: list[str]
    """The sender's columns that it depends on."""
    converter: geometry.Converter | None
    shortcuts_suffice: str | None
    """An aggregate over the staged file: whether the shortcuts alone read every cell."""
    wall_time: str | None
    """Its local time, if a clock change may repeat one."""


class FieldPlanner:
    """Applies a field's rules in a fixed order: origin, fill down, lookup, value map, answers, scale, type."""

    def __init__(
        self, source: Source, at: int, shortcuts_only: bool = False, passes: clocks.Passes | None = None
    ) -> None:
        self.source = source
        self.at = at
        self.shortcuts_only = shortcuts_only
        self.passes = passes
        self.field = source.spec.contract.fields[at]
        self.rules = source.spec.rules_of(self.field.name)
        # Planning fills these in.
        self.steps: list[dict[str, str]] = []
        self.faults: Reasons = []
        self.reads: list[str] = []
        self.converter: geometry.Converter | None = None
        self.shortcuts_suffice: str | None = None
        self.wall_time: str | None = None

    def plan(self) -> FieldPlan:
        sql_type = cells.sql_type(self.field)
        value, does_not_parse = f"NULL::{sql_type}", "false"
        reasons: Reasons = []
        if origin := self._origin():
            cell = self._with_rules(origin)
            parsed, reasons = self._typed(cell)
            value = self._add_step(f"CAST({parsed} AS {sql_type})")
            if implausible := years.implausible_sql(value, self.source.spec, self.field):
                self.faults.append((implausible, "has a year that cannot be meant"))
            if reasons:
                is_empty = cells.empty_sql(cell.text, self.field.type)
                does_not_parse = first([(f"{value} IS NULL", f"NOT {is_empty}")], "false")
        faults = [condition for condition, _ in self.faults]
        positions = [self.source.position(name) for name in self.reads]
        headers = [self.source.profile.columns[at].name for at in positions]
        return FieldPlan(
            field=self.field,
            column=", ".join(headers) or None,
            raw=side_by_side([f"c{at}" for at in positions]),
            steps=self.steps,
            value=value,
            failed=" OR ".join([*faults, does_not_parse]),
            reasons=self.faults + reasons,
            reads=self.reads,
            converter=self.converter,
            shortcuts_suffice=self.shortcuts_suffice,
            wall_time=self.wall_time,
        )

    def _with_rules(self, cell: Cell) -> Cell:
        """The cell after the field's rules and answers, ready to be typed."""
        cell, faults = damage.repaired(cell, self.source.spec, self.field)
        self.faults += faults
        if self.rules or self.field.type == "string":
            cell = self._as_step(cell)
        if self._rules(FillDown):
            cell = self._as_step(_filled_down(cell))
        if self._rules(Lookup):
            cell = self._looked_up(cell)
        for rule in self._rules(ValueMap):
            cell = self._as_step(self._mapped(cell, rule))
        cell = self._as_answered(cell)
        self._check_for_error(cell)
        self._check_for_rounding(cell)
        cell = self._by_neighbours(cell)
        for scale in self._rules(Scale):
            cell = self._scaled(cell, literal(f"{scale.factor:f}"))
        return cell

    @property
    def _own_mark(self) -> ReadAs | None:
        """A rule's or a master's numbers have a decimal point, whatever the sender's have."""
        return "decimal-point" if self.field.type in NUMBERS else None

    def _rules(self, kind: type[R]) -> list[R]:
        return [rule for rule in self.rules if isinstance(rule, kind)]

    def _add_step(self, sql: str) -> str:
        """The name by which later steps use it."""
        name = f"f{self.at}_{len(self.steps)}"
        self.steps.append({name: sql})
        return name

    def _as_step(self, cell: Cell) -> Cell:
        text = self._add_step(cell.text)
        if cell.kind:
            self.steps[-1][f"{text}_kind"] = cell.kind
        return replace(cell, text=text, kind=cell.kind and f"{text}_kind", staged=None)

    def _origin(self) -> Cell | None:
        fillers: list[Rule] = [rule for rule in self.rules if isinstance(rule, FILLS_FIELD)]
        match fillers[-1] if fillers else None:
            case Constant(value=value):
                return Cell(trimmed(literal(value)), read_as=self._own_mark)
            case FromName() as rule:
                return self._from_name(rule)
            case Expression(sql=sql):
                return self._expression(sql)
            case Lookup(column=column):
                self.reads = [column]
                return self.source.cell(column)
        if proposal := self.source.spec.mapped.get(self.field.name):
            self.reads = [proposal.source]
            return self.source.cell(proposal.source, NOTATIONS.get(self.field.type))
        return None

    def _from_name(self, rule: FromName) -> Cell:
        if rule.of == "file":
            part = _part_of_name(self.source.file_name, rule, self.field)
        else:
            sheets = self.source.profile.layout.sheets
            by_sheet = [(f"_sheet = {literal(name)}", _part_of_name(name, rule, self.field)) for name in sheets]
            part = first(by_sheet, "NULL::VARCHAR")
        text = self._add_step(part)
        self.faults.append((f"{text} IS NULL", f"cannot be found in the {rule.of}'s name"))
        return Cell(text)

    def _expression(self, sql: str) -> Cell:
        from schemagate_dagster.values import expressions, syntax

        tree, compiler = syntax.parse(sql), expressions.Compiler(self.source, self.field)
        self.reads = syntax.columns(tree)
        want = expressions.wanted(self.field, tree)
        result = self._add_step(compiler.attempt(tree, want))
        self.faults.append((f"{result} IS NULL", f"cannot be worked out: {UNREADABLE_CELL}"))
        text = expressions.as_text(f"{result}.value", want)
        if want == "text":
            return Cell(trimmed(text), read_as=compiler.cell(tree, "date").read_as)
        return Cell(text, read_as="decimal-point" if want == "number" else None)

    def _looked_up(self, cell: Cell) -> Cell:
        reference = self.source.references[self.field.name]
        text = self._add_step(markers.emptied(cell, self.source.spec, self.field).text)
        found = self._add_step(reference.matches(text))
        self._check_for_error(cell)
        self.faults.append((f"{found} IS NULL AND {text} IS NOT NULL", reference.unmatched))
        self.faults.append((f"{found}.several IS true", reference.ambiguous))
        return Cell(self._add_step(f"{found}.key"), read_as=self._own_mark)

    def _mapped(self, cell: Cell, rule: ValueMap) -> Cell:
        text = f"coalesce({cell.text}, '')"
        values = {old.strip(): literal(new) if new else "NULL" for old, new in rule.values.items()}
        listed = one_of(text, values)
        replacement = first((f"{text} = {literal(old)}", new) for old, new in values.items())
        mapped = first([(listed, replacement)], cell.text)
        # The rule's own numbers have a decimal point, whatever the sender's have.
        own_kind = "'n'" if self.field.type in NUMBERS else "'t'"
        kind = first([(listed, own_kind)], cell.kind or "'t'")
        return replace(cell, text=mapped, kind=kind)

    def _as_answered(self, cell: Cell) -> Cell:
        for treat in (markers.emptied, credits.signed):
            if (treated := treat(cell, self.source.spec, self.field)) is not cell:
                cell = self._as_step(treated)
        timed, faults = times.joined(cell, self.source, self.field)
        if timed is not cell:
            cell = self._as_step(timed)
            self.faults += faults
        return replace(cell, years=years.as_answered(self.source.spec, self.field))

    def _by_neighbours(self, cell: Cell) -> Cell:
        for kind in (SIGN, UNIT, MULTIPLE, ZONE):
            if not (answered := neighbour_answers(self.source.spec, kind, self.field)):
                continue
            column, by_hash = answered
            hashed = self._add_step(hash_sql(self.source.cell(column).text))
            is_unapproved = f"NOT {one_of(hashed, by_hash)} AND NOT {missing_sql(cell.text)}"
            self.faults.append((is_unapproved, f"has a {kind} in '{column}' that the spec does not accept"))
            cases = tuple((f"{hashed} = {literal(each)}", meant) for each, meant in by_hash.items())
            if kind == SIGN:
                is_negative = f"prefix({cells.plain_sql(cell, self.field)}, '-')"
                self.faults.append((is_negative, f"has a sign of its own, as well as one in '{column}'"))
            if kind == ZONE:
                cell = replace(cell, zones=cases, staged=None)
            elif any(factor != "1" for factor in by_hash.values()):
                cell = self._scaled(cell, first((condition, literal(factor)) for condition, factor in cases))
        return cell

    def _check_for_error(self, cell: Cell) -> None:
        if cell.kind:
            self.faults.append((f"{cell.kind} = 'e'", ERROR_CELL))

    def _check_for_rounding(self, cell: Cell) -> None:
        spec, layout = self.source.spec, self.source.profile.layout
        is_key = self.field.name in spec.contract.key
        needs_every_digit = self.field.type == "integer" or is_key or damage.rejects_rounded(spec, self.field)
        may_be_rounded = cell.column is None or cell.column.rounded
        if needs_every_digit and may_be_rounded:
            is_number = numbers.is_spreadsheet_number_sql(layout, cell.kind) if cell.kind else "false"
            self.faults.append((numbers.rounded_sql(cell.text, is_number), "was rounded by a spreadsheet"))

    def _scaled(self, cell: Cell, factor: str) -> Cell:
        """`factor` is SQL for a number as text."""
        product = numbers.product_sql(f"plain::{numbers.EXACT}", f"({factor})::{numbers.EXACT}")
        exact = first([(numbers.fits_exact_sql("plain"), f"TRY({numbers.decimal_text(product)})")])
        text = self._add_step(let("plain", cells.plain_sql(cell, self.field), exact))
        self.faults.append((f"{text} IS NULL AND NOT {missing_sql(cell.text)}", "is not a number that can be scaled"))
        return Cell(text, read_as="decimal-point")

    def _typed(self, cell: Cell) -> tuple[str, Reasons]:
        """SQL for the value, and the reasons for which it can be null although the cell is filled."""
        if self.field.type == "string":
            return cell.text, []
        if self.field.type == "geometry":
            return self._geometry(cell)
        zone = self.source.spec.terms.timezone
        parser = cells.parser(cell, self.field, zone)
        by_shortcuts = coalesce(parser.shortcuts)
        if self.shortcuts_only:
            return by_shortcuts, []
        if cell.staged and parser.shortcuts:
            self.shortcuts_suffice = f"bool_and({cell.staged} IS NULL OR {by_shortcuts} IS NOT NULL)"
        self.wall_time = parser.wall_time
        attempts = [*parser.shortcuts, first([(f"{cell.untrimmed} IS NOT NULL", parser.full)])]
        if self.passes and parser.wall_time:
            attempts.append(clocks.repeated_sql(parser.wall_time, zone, self.passes))
        return coalesce(attempts), parser.reasons

    def _geometry(self, cell: Cell) -> tuple[str, Reasons]:
        steps = tuple(step for rule in self._rules(Reshape) for step in rule.steps)
        crs = (cell.column and cell.column.crs) or self.source.spec.reading.crs
        if fault := geometry.crs_fault(crs, self.field.crs, steps):
            return "NULL", [("true", f"cannot be placed: {fault}")]
        self.converter = geometry.converter(crs, self.field.crs, steps)
        return f"{self.converter.name}({cell.text})", [("true", "is not a geometry, or lies outside its CRS")]


def _part_of_name(name: str, rule: FromName, field: Field) -> str:
    """SQL for what the rule takes from a file's or a sheet's name."""
    text = ""
    if found := re.search(rule.pattern or "(.+)", name):
        group = 1 if found.re.groups else 0
        text = found[group] or ""
    if field.type in DATES:  # A period's name stands for its first day.
        text = re.sub(r"^(\d{4})-?(\d\d)$", r"\1-\2-01", text.replace("_", "-"))
        text = re.sub(r"^([^\W\d]+)[- ]?(\d{4})$", r"1 \1 \2", text)
    return literal(text.strip()) if text.strip() else "NULL::VARCHAR"


def _filled_down(cell: Cell) -> Cell:
    def last(sql: str) -> str:
        above = "PARTITION BY _sheet ORDER BY _place ROWS UNBOUNDED PRECEDING"
        return f"last_value(CASE WHEN {cell.text} IS NOT NULL THEN {sql} END IGNORE NULLS) OVER ({above})"

    kind = None
    if cell.kind:  # An error cell stays one, even if it has no text.
        kind = first([(f"{cell.kind} = 'e'", "'e'")], f"coalesce({last(cell.kind)}, 't')")
    return replace(cell, text=last(cell.text), kind=kind)
