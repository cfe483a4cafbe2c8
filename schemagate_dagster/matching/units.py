"""Signs that a column's numbers are in another unit than its field's."""

import re
from collections.abc import Iterator

from schemagate_dagster.domain.layout import Layout
from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.domain.statistics import MEDIAN
from schemagate_dagster.domain.units import at_odds
from schemagate_dagster.domain.wording import listed
from schemagate_dagster.matching.names import UNITS, split_unit
from schemagate_dagster.values.parsing.numbers import CURRENCY_SIGNS

_MULTIPLIER = re.compile(
    r"(?<![\d.,])['’]?000s?\b|\b(thousands?|millions?|billions?|cents|pence|mio|tsd|[kmt](eur|usd|gbp))\b"
    r"|[€£$]\s?(k|m|mn|mil|bn|bil)\b|\b[km][€£$]",
    re.IGNORECASE,
)


def unit_doubts(column: ColumnProfile, field: Field, layout: Layout) -> tuple[str, ...]:
    if field.type not in ("number", "integer"):
        return ()
    return tuple(f"Its unit may differ: {reason}." for reason in _reasons(column, field, layout))


def _reasons(column: ColumnProfile, field: Field, layout: Layout) -> Iterator[str]:
    stated = split_unit(column.header)[1]
    wanted = UNITS.get(field.unit.lower()) if field.unit else split_unit(field.name)[1]
    if _MULTIPLIER.search(column.header.replace("_", " ")) and not _MULTIPLIER.search(field.name.replace("_", " ")):
        yield "the header states a multiple or a fraction of a unit"
    elif stated and wanted and stated != wanted and wanted not in CURRENCY_SIGNS.get(stated, "").split():
        yield f"the header states {stated}, but {field.name} is in {wanted}"
    if others := at_odds(layout.units, field):
        yield f"a title or a footnote speaks of {' and '.join(others)}"
    if column.quantiles and "%" not in column.signs:
        largest = max(abs(column.quantiles[0]), abs(column.quantiles[-1]))
        if field.is_percent and 0 < largest <= 1:
            yield f"{field.name} is in percent, but no value is over 1, as in {listed(column.samples[:3])}"
        if field.unit == "fraction" and column.quantiles[MEDIAN] > 1:
            yield f"{field.name} is a fraction, but most values are over 1, as in {listed(column.samples[:3])}"
