"""How well a column's values suit a field."""

import re
from decimal import Decimal, InvalidOperation

from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.domain.schema import Field


def fit(column: ColumnProfile, field: Field) -> float:
    """The share of the filled cells that the field's type, pattern and allowed values accept."""
    rate = column.parse_rates.get(field.type, 1.0)
    if not rate or (field.pattern is None and field.allowed_values is None):
        return rate
    if field.type not in ("string", "integer"):  # Their constraints are on a typed value, which a sample is not.
        return rate
    accepted = sum(share for value, share in column.top.items() if accepts(field, value))
    seen = sum(column.top.values())
    if rest := [value for value in column.samples if value not in column.top]:
        accepted += (1 - seen) * sum(accepts(field, value) for value in rest) / len(rest)
        seen = 1
    return min(rate, round(accepted / seen, 6)) if seen else rate


def accepts(field: Field, value: str) -> bool:
    if field.type == "integer":
        try:
            value = f"{Decimal(value).normalize():f}" if len(value) < 20 and "e" not in value.lower() else value
        except InvalidOperation:
            return True  # Its type's parse rate has judged it.
    if field.allowed_values is not None and value not in field.allowed_values:
        return False
    return field.pattern is None or re.fullmatch(field.pattern, value) is not None
