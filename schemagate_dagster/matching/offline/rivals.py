"""A column that has a field's name, beside one that is more exactly what the field's description asks for."""

from collections.abc import Iterable

from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.matching.fitting import fit
from schemagate_dagster.matching.names import split_unit, words
from schemagate_dagster.matching.offline.vocabulary import vocabulary
from schemagate_dagster.matching.protocol import VETO_BELOW

_BASES = frozenset({"net", "gross"})


def rival_doubt(column: ColumnProfile, field: Field, unmapped: Iterable[ColumnProfile]) -> str | None:
    """As for `Amount` beside `Net Amount`, or a `Supplier` of codes beside `Supplier Name`."""
    own = _meanings(split_unit(column.header)[0])
    coded = field.type == "string" and all(any(map(str.isdigit, sample)) for sample in column.samples)
    telling = {"name"} if coded else _BASES if field.type == "number" else set()
    wanted = _meanings(field.description) & telling - own
    for other in unmapped if wanted else ():
        theirs = _meanings(other.header)
        named = own <= theirs or theirs <= wanted
        if named and theirs & wanted and other.distinct and fit(other, field) >= VETO_BELOW:
            return f"The description of {field.name} may mean '{other.name}' instead."
    return None


def _meanings(text: str) -> set[str]:
    known = vocabulary().meanings
    return {sense for word in words(text) for meaning in known.get((word,), [(word,)]) for sense in meaning}
