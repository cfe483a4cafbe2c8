"""What typing has to tell people: why rows were rejected, and what loaded but deserves a look."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from schemagate_dagster.domain.findings import Example, Finding, Severity
from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.domain.spec import Proposal
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.engine import Engine, parquet
from schemagate_dagster.values.fields import ERROR_CELL
from schemagate_dagster.values.parsing import epochs, numbers
from schemagate_dagster.values.parsing.sql import kind_sql, shortened, struct, trimmed
from schemagate_dagster.values.plan import Plan

# Findings are for people to read. The file of left-out rows has every row.
_EXAMPLES = 5
_MOST_FINDINGS = 50

_RECENT_YEARS = range(13, 30)
"""As two digits. Below them a number may be a month, and above them a month's last day."""
_SPREAD_OF_DAYS = 8
"""Numbers so far apart are likelier to be the days of a month than the years of one file."""
_DAYS = range(1, 32)


def rejections(db: Engine, plan: Plan, left_out: Path, beyond_tolerance: bool) -> list[Finding]:
    """One finding for each field and reason, commonest first."""
    findings = []
    for field, column, reason, count, examples in _rejected_groups(db, left_out):
        values = dict.fromkeys(example["value"] for example in examples if example["value"] is not None)
        finding = Finding(
            kind="rows-rejected",
            severity=Severity.VALUES if beyond_tolerance else Severity.WARNING,
            summary=f"{counted(count, 'row')} rejected: {plan.in_words(field, reason).rstrip('.')}.",
            column=column,
            field=field,
            seen=", ".join(map(repr, values)),
            examples=tuple(Example(**example) for example in examples),
        )
        reference = plan.source.references.get(field)
        findings.append(reference.explain(db, finding, reason, left_out) if reference else finding)
    return findings


def misfits(db: Engine, left_out: Path) -> dict[str | None, Example]:
    """By field, a rejected value. An error cell fits no type, so it says nothing about the field's."""
    groups = _rejected_groups(db, left_out)
    return {field: Example(**examples[0]) for field, _, reason, _, examples in groups if reason != ERROR_CELL}


def _rejected_groups(db: Engine, left_out: Path) -> list[tuple[Any, ...]]:
    example = struct(row="_row_number", sheet="_sheet", value=shortened("value"))
    return db.execute(f"""
        SELECT field, "column", reason, count(*) AS n, min_by({example}, file_row_number, {_EXAMPLES})
        FROM {parquet(left_out)} WHERE outcome = 'rejected'
        GROUP BY ALL ORDER BY n DESC, min(file_row_number) LIMIT {_MOST_FINDINGS}""").fetchall()


def warnings(db: Engine, plan: Plan) -> list[Finding]:
    schema = plan.spec.contract
    found = []
    for proposal in plan.spec.proposals:
        column = plan.source.profile.column(proposal.source)
        if column is None:
            continue
        field = schema.by_name.get(proposal.target or "")
        if field is None:
            if column.rounded and proposal.extension:
                found.append(_rounded(db, plan, column, None))
            continue
        if column.rounded and field.type == "string" and field.name not in schema.key:  # A key's rows are rejected.
            found.append(_rounded(db, plan, column, field))
        found += _field_warnings(plan, proposal, column, field)
    return found


def _field_warnings(plan: Plan, proposal: Proposal, column: ColumnProfile, field: Field) -> Iterator[Finding]:
    is_as_sent = field.name not in plan.spec.computed
    if field.type in ("date", "datetime") and is_as_sent:
        yield from _short_years(column, field) or _padded_years(column, field)
    if field.type == "number" and is_as_sent:
        yield from _mixed_shares(column, field)
    if field.type in ("integer", "number"):
        yield from _sign_warnings(column, field)
    if field.type == "date":
        if any(count % epochs.DAY for count in epochs.counts_in(column.samples)):
            note = f"counts milliseconds, and {field.name} keeps the day in {plan.spec.terms.timezone}"
            yield _warning("time-dropped", column, field, note)
        elif column.has_time and not proposal.drops_time:
            note = f"now holds times of day, which the date field {field.name} drops"
            yield _warning("time-dropped", column, field, note)


def _warning(kind: str, column: ColumnProfile, field: Field, note: str) -> Finding:
    """A warning. `note` continues a sentence that starts with the column's name."""
    summary = f"'{column.name}' {note}."
    return Finding(kind=kind, severity=Severity.WARNING, summary=summary, column=column.name, field=field.name)


def _hold(kind: str, column: ColumnProfile, field: Field, note: str, cause: str) -> Finding:
    return _warning(kind, column, field, note).but(severity=Severity.VALUES, cause=cause)


def _short_years(column: ColumnProfile, field: Field) -> list[Finding]:
    """A year of two digits is taken to come last. Read so, these dates would fall on one day over many years."""
    matches = (re.match(r"(\d\d?)\W(\w+)\W(\d\d)(?!\d)", sample) for sample in column.samples)
    dates = [match for match in matches if match]
    if not dates:
        return []
    firsts = {int(date[1]) for date in dates}
    lasts = {int(date[3]) for date in dates}
    years_come_first = firsts.issubset(_RECENT_YEARS) and max(firsts) - min(firsts) <= 1
    days_come_last = lasts.issubset(_DAYS) and len(lasts) > 2 and max(lasts) - min(lasts) >= _SPREAD_OF_DAYS
    if not (years_come_first and days_come_last):
        return []
    note = f"seems to have the year first, as in {dates[0][0]}, but is read with the year last"
    cause = "If the year is first, fill the field by an expression rule that puts the century before it."
    return [_hold("year-first", column, field, note, cause)]


def _padded_years(column: ColumnProfile, field: Field) -> list[Finding]:
    """The year 1 is let through: databases write it for no date."""
    if column.inferred not in ("date", "datetime") or not re.match(r"00(?!01)", column.min or ""):
        return []
    note = f"has a date in the first century: {column.min}"
    cause = "A year of two digits was padded with zeros. Ask the sender for the full year."
    return [_hold("year-padded", column, field, note, cause)]


def _mixed_shares(column: ColumnProfile, field: Field) -> list[Finding]:
    """Beside `20%`, a bare `0.2` in a field of percent, or a bare `20` in one of fractions, is a hundred times off."""
    bare = [sample for sample in column.samples if re.fullmatch(r"-?\d+([.,]\d+)?", sample)]
    sizes = {sample: size for sample in bare if (size := abs(float(sample.replace(",", "."))))}
    if "%" not in column.signs or not sizes:
        return []
    some_suit_the_field = max(sizes.values()) > 1 if field.is_percent else min(sizes.values()) <= 1
    if some_suit_the_field:
        return []
    note = f"mixes percentages with bare numbers on another scale, such as {next(iter(sizes))}"
    cause = "Some cells were entered without their sign. A release loads them as they are written."
    return [_hold("percent-mixed", column, field, note, cause)]


def _sign_warnings(column: ColumnProfile, field: Field) -> Iterator[Finding]:
    if field.unit is None and "%" in column.signs:
        note = f"has percentages, and {field.name} has no unit: 20% is read as 0.2"
        yield _warning("percent-as-fraction", column, field, note)
    signs = [sign for sign in column.signs if sign in numbers.CURRENCY_SIGNS]
    currencies = [set(numbers.CURRENCY_SIGNS[sign].split()) for sign in signs]
    if field.currency is None and currencies and not set.intersection(*currencies):
        note = f"mixes currencies ({', '.join(signs)}), and {field.name} names none"
        yield _warning("currencies-mixed", column, field, note)


def _rounded(db: Engine, plan: Plan, column: ColumnProfile, field: Field | None) -> Finding:
    at = plan.source.position(column.name)
    is_number = numbers.is_spreadsheet_number_sql(plan.source.profile.layout, kind_sql(at))
    is_rounded = numbers.rounded_sql(trimmed(f"c{at}"), is_number)
    examples = db.execute(f"""
        SELECT _row_number, _sheet, c{at} FROM {plan.staged}
        WHERE _skip IS NULL AND {is_rounded} ORDER BY _place LIMIT {_EXAMPLES}""")
    return Finding(
        kind="identifier-rounded",
        severity=Severity.WARNING,
        summary=f"'{column.name}' has {counted(column.rounded, 'value')} that a spreadsheet seems to have rounded.",
        column=column.name,
        field=field.name if field else None,
        examples=tuple(Example(row=row, sheet=sheet, value=value) for row, sheet, value in examples.fetchall()),
        cause="A spreadsheet took a long identifier for a number. Ask the sender to format the column as text.",
    )
