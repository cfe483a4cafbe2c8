"""The words by which a column says on which side of an account an amount stands: debit or credit."""

import re

from schemagate_dagster.domain.profile import ColumnProfile

_PAIRS = (
    ("d", "c"), ("dr", "cr"), ("db", "cr"), ("debit", "credit"), ("dbit", "crdt"), ("s", "h"), ("soll", "haben"),
    ("af", "bij"), ("debet", "credit"), ("débit", "crédit"), ("d", "k"), ("debe", "haber"), ("out", "in"),
    ("withdrawal", "deposit"), ("-", "+"),
)  # fmt: skip
"""Money out, then money in."""


def pair_of(column: ColumnProfile, least_share: float) -> tuple[str, str] | None:
    """Its words for money out and in, if such a share of its cells hold one of them."""
    values = {text.casefold() for text in column.top}
    header = set(re.findall(r"\w+|[-+]", column.header.casefold()))
    for out, into in _PAIRS:
        # A single letter could mean anything, unless its opposite is there too.
        is_clear = len(out) > 1 or {out, into} <= values | header
        share = sum(share for text, share in column.top.items() if text.casefold() in (out, into))
        if is_clear and share >= least_share:
            return out, into
    return None


def synonyms(text: str) -> list[str]:
    """The words for the same side, in their usual cases."""
    for words in zip(*_PAIRS, strict=True):
        if text.casefold() in words:
            return [spelling for word in words for spelling in (word, word.upper(), word.title())]
    return []
