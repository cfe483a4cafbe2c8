"""Likeness by letters alone: abbreviations, dropped vowels and typos. Each function gives 0 to 1."""

import re
from functools import lru_cache

from rapidfuzz.distance import OSA, LCSseq, Prefix

from schemagate_dagster.matching.offline.terms import Term, consonants, skeleton
from schemagate_dagster.matching.offline.vocabulary import Phrase

_SAME_WORD_ENDINGS = re.compile(r"(s|es|y|ies|e|ed|ing|al|ic|ical|ion|ions|ation|ment|is|a|o|um)?")


def word_likeness(one: Term, other: Term) -> float:
    short, long = sorted((one, other), key=lambda term: len(term.word))
    a, b = short.word, long.word
    if not (a.isalpha() and b.isalpha()):
        return 0
    shared = Prefix.similarity(a, b)
    if shared > 3 and all(_SAME_WORD_ENDINGS.fullmatch(word[shared:]) for word in (a, b)):
        return 0.9
    # A whole word of the vocabulary shortens nothing: `count` is not `country`.
    whole = len(a) > 3 and bool(short.senses) and not short.guessed
    if whole and long.senses and not long.guessed:
        return 0
    if len(b) > 3 and len(a) > 2 and OSA.distance(a, b) <= (1 if len(a) < 9 else 2):
        return 0.85 if len(b) > 4 else 0.7
    if whole:
        return 0
    if b.startswith(a):
        return {1: 0.4, 2: 0.65, 3: 0.8}.get(len(a), 0.85)
    if len(a) > 1 and (a == consonants(b) or skeleton(a) == skeleton(b) == a):
        return 0.9 if len(a) > 2 else 0.7
    if len(a) > 2 and a[0] == b[0] and a[1:] == consonants(a[1:]) and LCSseq.similarity(a, b) == len(a):
        return 0.75
    return 0.7 if shared > 5 else 0


def without_vowels(phrase: Phrase) -> str:
    return re.sub("[aeiouy]", "", "".join(phrase))


def abbreviates(short: str, long: Phrase) -> float:
    """`short` runs together a shortened form of each word, as `custaddr2` or `dob` do. A word may be left out."""
    letters = len("".join(long))
    if len(short) >= letters or len(long) > 12:
        return 0
    left_out = _left_out(short, long)
    if left_out is None or left_out > len(long) / 3:
        return 0
    # Few letters could stand for many things.
    return min(0.38 + 0.1 * len(short), 0.92) * (1 - 0.8 * left_out / len(long))


@lru_cache(maxsize=4096)
def _left_out(short: str, long: Phrase) -> float | None:
    if not short:
        return sum(map(_cost, long))
    if not long:
        return None
    word, costs = long[0], []
    for form in {word, skeleton(word), word[:1] + consonants(word[1:])}:
        reach = Prefix.similarity(short, form)
        for size in range(reach if word.isdigit() else 1, reach + 1):
            if size and (rest := _left_out(short[size:], long[1:])) is not None:
                costs.append(rest + (99 if word.isdigit() and short[:size] != word else 0))
    if (rest := _left_out(short, long[1:])) is not None:
        costs.append(rest + _cost(word))
    return min(costs, default=None)


def _cost(word: str) -> float:
    return 99 if word.isdigit() else 0.2 if word in ("of", "the", "and", "for", "a", "in", "to") else 1
