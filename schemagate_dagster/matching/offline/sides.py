"""Amounts that one column does not give with their sign: debits beside credits, or a column that names the side."""

from collections.abc import Callable, Sequence

from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.engine import identifier, literal

SIDES = frozenset({"debit", "credit"})
_MARKS = "d c|dr cr|db cr|debit credit|dbit crdt|s h|soll haben|af bij|debet credit|débit crédit|d k"
"""Debit, then credit."""


def halves(columns: Sequence[ColumnProfile], meanings: Callable[[str], frozenset[str]]) -> dict[str, str]:
    """By name, the two columns, each with advice for the reviewer."""
    numeric = [column for column in columns if not column.distinct or column.parse_rates.get("number", 0) > 0.8]
    sides = {meanings(column.header) & SIDES: column for column in reversed(numeric)}
    debit, credit = sides.get(frozenset({"debit"})), sides.get(frozenset({"credit"}))
    if not debit or not credit:
        return {}
    sign = "+" if debit.quantiles and debit.quantiles[len(debit.quantiles) // 2] < 0 else "-"
    sql = f"coalesce({identifier(credit.name)}, 0) {sign} coalesce({identifier(debit.name)}, 0)"
    return dict.fromkeys((debit.name, credit.name), f"It holds one side only. `rule expression` can join both: {sql}")


def sign_advice(columns: Sequence[ColumnProfile], amount: ColumnProfile, field: str) -> str | None:
    """For amounts without a sign, beside a column that says which are debits."""
    if not amount.quantiles or amount.quantiles[0] < 0:
        return None
    for column in columns:
        marks = {sample.strip().casefold(): sample for sample in column.samples}
        for debit, credit in map(str.split, _MARKS.split("|")):
            if marks.keys() == {debit, credit}:
                name, number = identifier(column.name), identifier(amount.name)
                sql = f"if({name} = {literal(marks[debit].strip())}, -{number}, {number})"
                return f"It has no sign, and '{column.name}' marks debits. For a signed {field}, add a rule: {sql}"
    return None
