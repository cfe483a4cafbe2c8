"""A column that has a field's name, beside one that is more exactly what the field's description asks for."""

from collections import defaultdict
from collections.abc import Iterable, Set

from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.matching.fitting import fit
from schemagate_dagster.matching.names import split_unit, words
from schemagate_dagster.matching.offline.vocabulary import vocabulary
from schemagate_dagster.matching.protocol import VETO_BELOW


class Rivals:
    def __init__(self, unmapped: Iterable[ColumnProfile]) -> None:
        self._by_meaning: dict[str, list[tuple[ColumnProfile, set[str]]]] = defaultdict(list)
        for column in unmapped:
            meanings = _meanings(column.header) if column.distinct else set()
            for meaning in meanings:
                self._by_meaning[meaning].append((column, meanings))

    def doubt(self, column: ColumnProfile, field: Field) -> str | None:
        """As for `Pressure` beside `Systolic pressure`, or a `Site` of codes beside `Site name`."""
        if not self._by_meaning or not field.description:
            return None
        own = _meanings(split_unit(column.header)[0])
        for word in sorted(_asked_for(field, column) - own):
            for other, theirs in self._by_meaning.get(word, ()):
                if (own <= theirs or theirs == {word}) and fit(other, field) >= VETO_BELOW:
                    return f"The description of {field.name} may mean '{other.name}' instead."
        return None


def _asked_for(field: Field, column: ColumnProfile) -> Set[str]:
    """The words of the description that would make another column the better one."""
    described = _meanings(field.description)
    if field.type in ("integer", "number"):
        return vocabulary().sides(described)
    holds_codes = all(any(map(str.isdigit, sample)) for sample in column.samples)
    return described & {"name"} if field.type == "string" and holds_codes else set()


def _meanings(text: str) -> set[str]:
    known = vocabulary().meanings
    return {sense for word in words(text) for meaning in known.get((word,), [(word,)]) for sense in meaning}
