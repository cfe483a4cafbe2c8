"""The queries that type a delivery's data rows under a spec."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import compress, zip_longest
from pathlib import Path
from typing import Any

from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.rules import FillDown, Filter, Lookup
from schemagate_dagster.domain.schema import Check, Field
from schemagate_dagster.engine import Engine, identifier, literal, parquet, session_of
from schemagate_dagster.values.aggregating import aggregated
from schemagate_dagster.values.fields import UNREADABLE_CELL, FieldPlan, FieldPlanner
from schemagate_dagster.values.parsing import clocks
from schemagate_dagster.values.parsing.sql import first, struct, trimmed
from schemagate_dagster.values.source import Source

_SHORT_FILE = 50_000
"""Rows. Up to about this many, preparing a full parser takes longer than reading the column twice."""


def check_reason(check: Check) -> str:
    return f"breaks the check {check.rule}"


class Plan:
    def __init__(self, db: Engine, source: Source, staged: Path) -> None:
        self.source, self.spec = source, source.spec
        self.staged = f"(SELECT *, file_row_number AS _place FROM {parquet(staged)})"
        """Every staged row. `_place` counts them from 0."""
        self.data_rows = f"(SELECT *, row_number() OVER () - 1 AS _data_row FROM {self.staged} WHERE _skip IS NULL)"
        """Those that the reader did not skip. `_data_row` counts them from 0, and so gives their place in the draft."""
        self._unnumbered_rows = f"FROM {self.staged} WHERE _skip IS NULL"
        self.fields = [FieldPlanner(source, at).plan() for at in range(len(self.spec.contract.fields))]
        if source.profile.layout.rows <= _SHORT_FILE:
            self._drop_needless_parsers(db)
        self._place_repeated_hours(db)
        self.filters = {f"keep{at}": rule for at, rule in enumerate(self.spec.rules) if isinstance(rule, Filter)}
        self.extensions = {
            proposal.extension: source.positions.get(header_key(proposal.source))
            for proposal in self.spec.proposals
            if proposal.extension and not proposal.target
        }

    def _drop_needless_parsers(self, db: Engine) -> None:
        probes = {at: plan.shortcuts_suffice for at, plan in enumerate(self.fields) if plan.shortcuts_suffice}
        answers = aggregated(db, list(probes.values()), self.data_rows)
        for at in compress(probes, answers):
            self.fields[at] = FieldPlanner(self.source, at, shortcuts_only=True).plan()

    def _place_repeated_hours(self, db: Engine) -> None:
        for at, plan in enumerate(self.fields):
            if plan.wall_time:
                before_typing = _with_clause(self._unnumbered_rows, [plan.steps[:-1]])
                wall_times = f"{before_typing} SELECT _place, {plan.wall_time} AS wall FROM typed"
                if passes := clocks.find_passes(db, wall_times, self.spec.terms.timezone):
                    self.fields[at] = FieldPlanner(self.source, at, passes=passes).plan()

    @cached_property
    def checked(self) -> dict[str, list[FieldPlan]]:
        """The fields of each check across columns, by the reason that it gives."""
        schema = self.spec.contract
        if not schema.checks:
            return {}
        from schemagate_dagster.values import checks

        plans = {plan.field.name: plan for plan in self.fields}
        return {
            check_reason(check): [plans[field.name] for field in checks.fields_of(check, schema)]
            for check in schema.checks
        }

    def fields_at_fault(self, field: str | None, reason: str | None) -> list[str]:
        """The fields that a row was left out for. An exclusion holds only the first of a check's."""
        if of_check := self.checked.get(reason or ""):
            return [plan.field.name for plan in of_check]
        return [field] if field else []

    def in_words(self, field: str | None, reason: str) -> str:
        """Such as `total is not a number`."""
        names = self.fields_at_fault(field, reason)
        if len(names) <= 1:
            return " ".join([*names, reason])
        all_but_last = ", ".join(names[:-1])
        plural = reason.replace("breaks", "break", 1)  # Only a check has several fields.
        return f"{all_but_last} and {names[-1]} {plural}"

    @contextmanager
    def session(self, db: Engine) -> Iterator[Engine]:
        """A connection that knows the plan's functions."""
        converters = [field.converter for field in self.fields if field.converter]
        arrow: dict[str, Any] = {"type": "arrow", "null_handling": "special"}
        with session_of(db) as session:
            # The steps already name what is shared, and DuckDB's search for more grows with the square of the fields.
            session.execute("SET disabled_optimizers = 'common_subexpressions'")
            for converter in converters:
                session.create_function(converter.name, converter.convert, ["VARCHAR"], "BLOB", **arrow)
            try:
                yield session
            finally:
                session.execute("RESET disabled_optimizers")  # The setting is the whole engine's.
                for converter in converters:
                    session.remove_function(converter.name)

    def draft(self) -> str:
        """Every data row in its final form and order. One that is left out has a null `_row_number`."""
        columns = [f"{plan.value} AS {identifier(plan.field.name)}" for plan in self.fields]
        for name, at in self.extensions.items():
            text = "NULL" if at is None else f"c{at}"
            columns.append(f"{text}::VARCHAR AS {identifier(name)}")
        faults = [condition for condition, _ in self._row_exclusions()]
        faults += [plan.failed for plan in self.fields if plan.failed != "false"]
        row_number = first([(fault, "NULL") for fault in faults], "_row_number")
        columns += ["_sheet::VARCHAR AS _sheet", f"({row_number})::BIGINT AS _row_number"]
        # A window or a join loses the file's order.
        order = "ORDER BY _place" if self._has_rule(FillDown, Lookup) else ""
        selected = ", ".join(columns)
        return f"{self._typed(self._unnumbered_rows)} SELECT {selected} FROM typed {order}"

    def explained(self, wanted: str) -> str:
        """The data rows whose `_data_row` is in the relation `wanted`.

        Each has the plans' names, and an `_exclusion` that is null unless typing leaves it out.
        """
        exclusions = self._row_exclusions()
        for plan in self.fields:
            if plan.reasons:
                reason = first((condition, literal(reason)) for condition, reason in plan.reasons)
                exclusions.append((plan.failed, _exclusion("rejected", reason, literal(plan.field.name))))
        select = f"SELECT *, {first(exclusions)} AS _exclusion FROM typed"
        only_wanted = f"SEMI JOIN {wanted} USING (_data_row)"
        all_rows = f"FROM {self.data_rows}"
        if self._has_rule(FillDown):  # A cell that is filled down needs the rows above it.
            return f"{self._typed(all_rows)} {select} {only_wanted}"
        wanted_rows = f"{all_rows} {only_wanted}"
        return f"{self._typed(wanted_rows)} {select}"

    def _has_rule(self, *kinds: type) -> bool:
        return any(isinstance(rule, kinds) for rule in self.spec.rules)

    def _typed(self, rows: str) -> str:
        """A WITH clause whose `typed` has these rows with every field's value and every filter's result."""
        steps = [plan.steps for plan in self.fields]
        for name, rule in self.filters.items():
            steps.append([{name: self._filter(rule)}])
        return _with_clause(rows, steps)

    def _filter(self, rule: Filter) -> str:
        from schemagate_dagster.values import expressions, syntax

        return expressions.Compiler(self.source, Field(name="filter")).attempt(syntax.parse(rule.sql), "boolean")

    def _row_exclusions(self) -> list[tuple[str, str]]:
        """The conditions that leave out a row whatever its fields' values, each with its exclusion."""
        exclusions = [
            ("_fault IS NOT NULL", _exclusion("rejected", "_fault")),
            (self._is_empty_row(), _exclusion("skipped", "'empty in every mapped column'")),
        ]
        for name, rule in self.filters.items():
            reason = f"left out by the filter {rule.sql}"
            is_filtered_out = f"{name}.value IS NOT true AND {name} IS NOT NULL"
            exclusions.append((is_filtered_out, _exclusion("skipped", literal(reason))))
        for name, rule in self.filters.items():
            reason = f"the filter {rule.sql} cannot be worked out: {UNREADABLE_CELL}"
            exclusions.append((f"{name} IS NULL", _exclusion("rejected", literal(reason))))
        return exclusions

    def _is_empty_row(self) -> str:
        mapped = {self.source.position(name) for plan in self.fields for name in plan.reads}
        positions = sorted(mapped or range(len(self.source.profile.columns)))
        texts = [trimmed(f"c{at}") for at in positions]
        signs_of_content = [f"{text} IS NOT NULL" for text in texts]
        if not self.source.profile.plain_text:  # A formula without a result may have no text.
            kinds = ", ".join(f"_kinds[{at + 1}]" for at in positions)
            signs_of_content.append(f"list_contains([{kinds}], 'e')")
        return first([(condition, "false") for condition in signs_of_content], "true")


def _exclusion(outcome: str, reason: str, field: str = "NULL") -> str:
    """Why a row is left out. `reason` and `field` are SQL."""
    return struct(outcome=literal(outcome), field=f"{field}::VARCHAR", reason=reason)


def _with_clause(rows: str, steps: list[list[dict[str, str]]]) -> str:
    """Ends in `typed`: the rows, with what each step names. One query holds the nth step of every field."""
    queries = [f"step0 AS ({rows})"]
    last = "step0"
    for number, nth_steps in enumerate(zip_longest(*steps, fillvalue={}), start=1):
        named = ", ".join(f"{sql} AS {name}" for step in nth_steps for name, sql in step.items())
        queries.append(f"step{number} AS (SELECT *, {named} FROM {last})")
        last = f"step{number}"
    queries.append(f"typed AS (FROM {last})")
    return "WITH " + ", ".join(queries)
