"""Amounts that one column does not give with their sign: debits beside credits."""

from collections.abc import Callable, Sequence

from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.engine import identifier
from schemagate_dagster.matching.protocol import MOSTLY

SIDES = frozenset({"debit", "credit"})


def one_sided_columns(columns: Sequence[ColumnProfile], meanings: Callable[[str], frozenset[str]]) -> dict[str, str]:
    """By name, the two columns, each with advice for the reviewer."""
    numeric = [column for column in columns if not column.distinct or column.parse_rates.get("number", 0) > MOSTLY]
    sides = {meanings(column.header) & SIDES: column for column in reversed(numeric)}
    debit, credit = sides.get(frozenset({"debit"})), sides.get(frozenset({"credit"}))
    if not debit or not credit:
        return {}
    debits_are_negative = bool(debit.quantiles) and debit.quantiles[len(debit.quantiles) // 2] < 0
    sign = "+" if debits_are_negative else "-"
    sql = f"coalesce({identifier(credit.name)}, 0) {sign} coalesce({identifier(debit.name)}, 0)"
    return dict.fromkeys((debit.name, credit.name), f"It holds one side only. An expression rule can join both: {sql}")
