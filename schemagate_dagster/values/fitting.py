"""How well a column's values suit a field."""

import re
from decimal import Decimal

from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.domain.schema import Field

_PLAIN = re.compile(r"-?[0-9]{1,19}(\.[0-9]{1,9})?")


def fit(column: ColumnProfile, field: Field) -> float:
    """The share of the filled cells that the field's type, pattern and allowed values accept."""
    rate = column.parse_rates.get(field.type, 1.0)
    if not rate or (field.pattern is None and field.allowed_values is None):
        return rate
    accepted = sum(share for value, share in column.top.items() if accepts(field, value))
    seen = sum(column.top.values())
    if rest := [value for value in column.samples if value not in column.top]:
        accepted += (1 - seen) * sum(accepts(field, value) for value in rest) / len(rest)
        seen = 1
    return min(rate, round(accepted / seen, 6)) if seen else rate


def accepts(field: Field, value: str) -> bool:
    """By its pattern and allowed values."""
    allowed = field.allowed_values
    if field.type != "string":
        if not _PLAIN.fullmatch(value):
            return True  # Its type's parse rate has judged it.
        value, allowed = _shortest(value), allowed and tuple(map(_shortest, allowed))
    if allowed is not None and value not in allowed:
        return False
    return field.pattern is None or re.fullmatch(field.pattern, value) is not None


def _shortest(number: str) -> str:
    return f"{Decimal(number).normalize():f}" if _PLAIN.fullmatch(number) else number
