"""How well a column's values fit a field, once a proposed value map has been applied."""

from schemagate_dagster import values
from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.domain.rules import ValueMap
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.matching.names import words

VETO_BELOW = 0.5
FULL_FIT = 0.9


def fit(column: ColumnProfile, field: Field) -> float:
    return values.fit(column, field)


def value_map(column: ColumnProfile, field: Field) -> ValueMap | None:
    allowed = {words(value): value for value in field.allowed_values or ()}
    found = {v: allowed[words(v)] for v in column.samples if words(v) in allowed and v not in allowed.values()}
    return ValueMap(field=field.name, values=dict(found)) if found else None
