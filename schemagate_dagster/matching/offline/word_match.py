"""Scores a header against one name of a field, word by word.

1. Pair the words one to one, the most alike first. The field's description may account for a word that is left over.
2. Work out how much of the header, and how much of the name, is accounted for. The score is their harmonic mean.
3. Take a share off the score for each way in which the unpaired words contradict each other.
"""

import math
from collections import Counter
from dataclasses import dataclass

from schemagate_dagster.matching.offline.term_index import TermIndex
from schemagate_dagster.matching.offline.terms import Parse, Term, senses_of
from schemagate_dagster.matching.offline.vocabulary import vocabulary
from schemagate_dagster.matching.offline.word_kinds import GENERIC, KINDS

# The weights run from 0 to 1. They were set by trial on the benchmarks, and only their order has a reason.

# From which likeness two words count as paired, as related, and as the same.
_PAIRED = 0.4
RELATED = 0.5
_SAME = 0.8

# What a word counts for.
_GENERIC_WORD = 0.6
_IMPLIED_WORD = 0.25
_COMMONNESS = 0.25
"""How fast a word's weight falls with the logarithm of the number of names that have it."""
_ONLY_DESCRIBED = 0.75
_ONLY_DESCRIBED_AND_GENERIC = 0.4
_EACH_DESCRIBED_WORD = 0.3
"""How much of a name one word of its description makes up for."""
_ALL_DESCRIBED_WORDS = 0.6
_OPENS_DESCRIPTION = 0.66
"""The score of the header `Name` for a field that is described as "Name of the ward"."""

# What is left of a score after each kind of contradiction.
_OPPOSITE = 0.4
_ONLY_A_PART = 0.6
_OTHER_KIND = 0.6
_NOT_SET_APART = 0.7
_EXTRA_KIND = 0.8
_OTHER_SUBJECT = 0.85


@dataclass(frozen=True)
class FieldWords:
    name: Parse
    description: Parse
    implied: set[str]


@dataclass(frozen=True)
class WordMatch:
    terms: TermIndex
    header_counts: Counter[str]
    """In how many of the file's headers each word stands."""
    field_counts: Counter[str]
    subject: frozenset[str]
    """What the table is about. In a table of transactions, `Type` is the transaction's."""

    def score(self, header: Parse, name: Parse, field: FieldWords) -> float:
        of_header_words, of_name_words = self._pair(header, name)
        described_words = 0.0
        for at, term in enumerate(header):
            like = self.terms.like(term)
            likeness = max((like.get(other, 0) for other in field.description), default=0)
            if likeness > RELATED and of_header_words[at] < _ONLY_DESCRIBED * likeness:
                of_header_words[at] = _ONLY_DESCRIBED * likeness
                described_words += likeness * (_ONLY_DESCRIBED_AND_GENERIC if _is_generic(term) else 1)

        of_header = _covered(header, of_header_words, self.header_counts, field.implied)
        of_name = _covered(name, of_name_words, self.field_counts, field.implied | self.subject)
        of_name += (1 - of_name) * min(_EACH_DESCRIBED_WORD * described_words, _ALL_DESCRIBED_WORDS)
        if not of_header or not of_name:
            return 0
        score = 2 * of_header * of_name / (of_header + of_name)
        if len(header) == 1 and header[0].senses & senses_of(field.description[:1]) & GENERIC:
            score = max(score, _OPENS_DESCRIPTION)

        extra, missing = _unpaired(header, of_header_words), _unpaired(name, of_name_words)
        if self._lacks_what_sets_apart(name, missing):
            score *= _NOT_SET_APART
        return score * _consistency(header, name, extra, missing, field.implied)

    def _pair(self, header: Parse, name: Parse) -> tuple[list[float], list[float]]:
        """For each word of the header, and of the name, how like its partner it is. Of equals, the nearest wins."""
        links = [
            (like[other], -abs(at - to), at, to)
            for at, like in enumerate(map(self.terms.like, header))
            for to, other in enumerate(name)
            if other in like
        ]
        of_header, of_name = [0.0] * len(header), [0.0] * len(name)
        for likeness, _, at, to in sorted(links, reverse=True):
            if not of_header[at] and not of_name[to]:
                of_header[at] = of_name[to] = likeness
        return of_header, of_name

    def _lacks_what_sets_apart(self, name: Parse, missing: list[Term]) -> bool:
        """`Site ID` has only those words of `site_licence_number` that other fields have too."""
        specific = {term for term in name if not _is_generic(term)}
        unique = {term for term in specific if self.field_counts[term.word] == 1}
        return bool(unique) and unique.issubset(missing) and not specific.issubset(missing)


def _is_generic(term: Term) -> bool:
    return bool(term.senses & GENERIC)


def _unpaired(terms: Parse, likenesses: list[float]) -> list[Term]:
    return [term for term, likeness in zip(terms, likenesses, strict=True) if likeness < _PAIRED]


def _covered(terms: Parse, likenesses: list[float], counts: Counter[str], implied: set[str]) -> float:
    """Words that many names share count for less, and one that the field's type implies is hardly missed."""
    found = total = 0.0
    for term, likeness in zip(terms, likenesses, strict=True):
        weight = _GENERIC_WORD if _is_generic(term) else 1
        weight /= 1 + _COMMONNESS * math.log(counts[term.word] or 1)
        if term.senses & implied and likeness < _SAME:
            weight *= _IMPLIED_WORD
        found += weight * likeness
        total += weight
    return found / total if total else 0


def _consistency(header: Parse, name: Parse, extra: list[Term], missing: list[Term], implied: set[str]) -> float:
    """`extra` and `missing` are the words of the header and of the name that found no partner."""
    known = vocabulary()
    in_header, in_name, in_extra = senses_of(header), senses_of(name), senses_of(extra)
    factor = 1.0
    if any(known.opposed.get(sense, set()) & (in_name - in_header) for sense in in_extra):
        factor *= _OPPOSITE
    if any(term.word.isdigit() for term in extra) and any(term.word.isdigit() for term in missing):
        factor *= _OPPOSITE
    # `Tare` is only a part of a weight, but `Net of tare` is a weight.
    parts = {part for whole in in_name | implied for part in known.parts.get(whole, ())}
    if in_header & parts and not in_name & parts and not known.sides(in_header):
        factor *= _ONLY_A_PART
    adds_a_kind = any(kind & (in_extra - implied) and not kind & in_name for kind in KINDS)
    if adds_a_kind and not in_extra & implied:
        lacks_a_kind = any(kind & senses_of(missing) for kind in KINDS)
        factor *= _OTHER_KIND if lacks_a_kind else _EXTRA_KIND
    # Each is about something that the other is not, as `order date` and `invoice date` are.
    if not all(map(_is_generic, extra)) and not all(map(_is_generic, missing)):
        factor *= _OTHER_SUBJECT
    return factor
