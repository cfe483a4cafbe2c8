"""What people decided about the same header in other feeds."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from schemagate_dagster.matching.knowledge import Precedent
from schemagate_dagster.matching.names import split_unit, words
from schemagate_dagster.matching.offline.clues import Clue

_CORRECTION_VOTES = 3
"""A person who corrects a column has looked at it. One who approves a whole spec may not have."""
_APPROVAL_OVER_REFUSAL = 2
"""A refusal may have been about that file's values, so an approval of the same field outweighs it."""


class Precedents:
    def __init__(self, precedents: Iterable[Precedent]) -> None:
        self._votes: dict[str, Counter[str | None]] = defaultdict(Counter)
        self._refusals: dict[str, Counter[str]] = defaultdict(Counter)
        for precedent in precedents:
            if key := _key(precedent.header):
                self._votes[key][precedent.target] += _CORRECTION_VOTES if precedent.corrected else 1
                if precedent.turned_down:
                    self._refusals[key][precedent.turned_down] += _CORRECTION_VOTES

    def leads(self, header: str) -> dict[str, Clue]:
        votes = self._votes.get(_key(header), Counter())
        return {
            target: Clue(0.85 * count / votes.total(), "People approved this header for the field in another feed.")
            for target, count in votes.items()
            if target
        }

    def checks(self, header: str, target: str) -> Iterable[Clue]:
        votes = self._votes.get(_key(header), Counter())
        if refusals := self._refusals.get(_key(header), Counter())[target]:
            share = refusals / (refusals + _APPROVAL_OVER_REFUSAL * votes[target])
            yield Clue(-0.6 * share, "People turned this field down for the same header in another feed.")
        elif votes and not votes[target]:
            # Weak, since a better column may have filled the field there.
            yield Clue(-0.15, "In another feed, the same header did not go to this field.")


def _key(header: str) -> str:
    return "".join(words(split_unit(header)[0]))
