"""Words that say what kind of value a column holds, as against what it is about."""

from schemagate_dagster.domain.schema import Field

IDENTIFYING = frozenset({"id", "code", "number", "reference", "sequence"})
_NAMING = frozenset({"name", "description", "title", "text"})
_TIMING = frozenset({"date", "time"})
_GROUPING = frozenset({"type", "category", "group", "method"})
KINDS = (
    IDENTIFYING,
    _NAMING,
    _TIMING,
    _GROUPING,
    frozenset({"amount", "value", "total", "price", "cost"}),
    frozenset({"quantity", "count"}),
    frozenset({"percent", "rate"}),
    frozenset({"status"}),
    frozenset({"currency"}),
    frozenset({"address", "city", "country", "postcode", "email", "phone", "url"}),
)
GENERIC = IDENTIFYING | _NAMING | _TIMING | _GROUPING | {"value", "information", "flag"}
"""These could end the name of a column about anything."""
_IMPLIED_BY_TYPE = {
    "string": {"name", "text"},
    "date": {"date", "day", "time"},
    "datetime": {"date", "time"},
    "number": {"value", "amount"},
    "integer": {"count", "number"},
    "boolean": {"flag"},
    "geometry": {"geometry"},
}


def implied_by(field: Field) -> set[str]:
    """The words that go without saying in a name for this field."""
    of_money = {"total", "cost"} if field.currency else set()
    return _IMPLIED_BY_TYPE[field.type] | of_money
