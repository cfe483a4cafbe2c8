"""Whether a column of text holds words or codes, by how its values are spelled."""

import re
from collections.abc import Mapping
from typing import Literal

TextKind = Literal["words", "codes"]

_NEARLY_ALL = 0.9
"""It leaves room for a few odd cells."""
_REPRESENTATIVE = 0.5
"""Codes have few spellings, so the commonest ones cover at least this share of their column."""
_LONGEST_ABBREVIATION = 3
"""As for states, countries and currencies."""
_SPACED_WORD = re.compile("[aA] | [aA]")


def kind_of(patterns: Mapping[str, float], length: float) -> TextKind | None:
    """None for a mix. In `patterns`, `9` is a digit, `A` capitals and `a` other letters. `length` is the median."""
    covered = sum(patterns.values())
    is_short = length <= _LONGEST_ABBREVIATION
    coded = sum(share for pattern, share in patterns.items() if _is_code(pattern) or (is_short and pattern == "A"))
    if coded >= _NEARLY_ALL * covered and covered >= _REPRESENTATIVE:
        return "codes"
    if covered and not is_short and coded <= (1 - _NEARLY_ALL) * covered:
        return "words"
    return None


def _is_code(pattern: str) -> bool:
    """`SUP-0042` is, and `Ward 7` is not."""
    return "9" in pattern and not _SPACED_WORD.search(pattern)
