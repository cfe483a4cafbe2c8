"""One piece of evidence for or against a pair of column and field.

Each clue's strength stands beside its reason. Strengths were set by trial on the benchmarks, so only their order means
anything.
"""

from collections.abc import Iterable
from dataclasses import dataclass

FAINTEST = 0.1
"""A likeness below this is chance, and is no clue."""
_SUREST = 0.97
"""Some doubt is always left, so that further clues can still rank two sure pairs."""


@dataclass(frozen=True)
class Clue:
    strength: float
    """Up to 1 in favour, down to -1 against. Under 0.2 it breaks ties, and from 0.55 it is enough for a proposal."""
    reason: str
    """A sentence for the reviewer. It quotes no cell."""


def weigh(clues: Iterable[Clue]) -> float:
    """Each clue in favour removes its share of the doubt that is left. One against takes its share of the score."""
    doubt = kept = 1.0
    for clue in clues:
        if clue.strength > 0:
            doubt *= 1 - min(clue.strength, _SUREST)
        else:
            kept *= 1 + clue.strength
    return (1 - doubt) * kept
