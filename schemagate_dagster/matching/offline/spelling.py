"""Likeness by letters alone: abbreviations, dropped vowels and typos. Each function gives 0 to 1."""

import re
from functools import lru_cache

from rapidfuzz.distance import OSA, LCSseq, Prefix

from schemagate_dagster.matching.offline.terms import SHORTEST_WORD, Term, consonants, skeleton
from schemagate_dagster.matching.offline.vocabulary import Phrase, vocabulary

_SAME_WORD_ENDINGS = re.compile(r"(s|es|y|ies|e|ed|ing|al|ic|ical|ion|ions|ation|ment|is|a|o|um)?")
_FILLER_WORDS = ("of", "the", "and", "for", "a", "in", "to")

# Lengths, in letters.
_FEW_LETTERS = 2
"""So few could stand for many words."""
_STEM = 4
_LONG_STEM = 6
"""Words that share so long a start are related, whatever follows."""
_LONG_WORD = 9
"""It may hold two typos."""

# Scores. They were set by trial on the benchmarks, and only their order has a reason.
_INFLECTED = 0.9
_ALL_CONSONANTS = 0.9
_TYPO = 0.85
_SOME_CONSONANTS = 0.75
_DOUBTFUL = 0.7
"""For a likeness that rests on few letters."""
_CUT_SHORT = {1: 0.4, 2: 0.65, 3: 0.8}
"""By the letters that are left of a word."""
_CUT_LONG = 0.85

# These two grow with each letter, from a least score to a greatest.
_NO_VOWELS, _EACH_CONSONANT, _MOST_BY_CONSONANTS = 0.5, 0.12, 0.95
_ABBREVIATED, _EACH_LETTER, _MOST_ABBREVIATED = 0.38, 0.1, 0.92

_MOST_WORDS = 12
"""The search for an abbreviation grows fast with the words of the phrase."""
_WORDS_LEFT_OUT = 0.8
"""How much the share of words that an abbreviation leaves out takes from its score."""
_FILLER_COST = 0.2
_NUMBER_COST = 99
"""More than any phrase can afford, because `line 1` is not `line 2`."""


def word_likeness(one: Term, other: Term) -> float:
    shorter, longer = sorted((one, other), key=lambda term: len(term.word))
    short, long = shorter.word, longer.word
    if not (short.isalpha() and long.isalpha()):
        return 0
    shared = Prefix.similarity(short, long)
    if shared >= _STEM and all(_SAME_WORD_ENDINGS.fullmatch(word[shared:]) for word in (short, long)):
        return _INFLECTED
    # A whole word of the vocabulary shortens nothing: `count` is not `country`.
    is_whole_word = len(short) >= SHORTEST_WORD and shorter.is_listed
    if is_whole_word and longer.is_listed:
        return 0
    if _is_typo(short, long):
        return _TYPO if len(long) > _STEM else _DOUBTFUL
    if is_whole_word:
        return 0
    if long.startswith(short):
        return _CUT_SHORT.get(len(short), _CUT_LONG)
    if len(short) > 1 and (short == consonants(long) or skeleton(short) == skeleton(long) == short):
        return _ALL_CONSONANTS if len(short) > _FEW_LETTERS else _DOUBTFUL
    if _has_some_consonants_of(short, long):
        return _SOME_CONSONANTS
    return _DOUBTFUL if shared >= _LONG_STEM else 0


def phrase_likeness(header: Phrase, name: Phrase) -> float:
    ours, theirs = "".join(header), "".join(name)
    if not ours or not theirs or _numbers(header) != _numbers(name):
        return 0
    if ours == theirs:
        return 1
    bare = without_vowels(header)
    one_lacks_vowels = any(letters[1:] == consonants(letters[1:]) for letters in (ours, theirs))
    if bare and bare == without_vowels(name) and one_lacks_vowels:
        return min(_NO_VOWELS + _EACH_CONSONANT * len(bare), _MOST_BY_CONSONANTS)
    if ours[0] != theirs[0]:
        return 0
    short, long = (header, name) if len(ours) < len(theirs) else (name, header)
    if all(len(word) >= SHORTEST_WORD and (word,) in vocabulary().meanings for word in short):
        return 0
    return _abbreviates("".join(short), long)


def without_vowels(phrase: Phrase) -> str:
    return re.sub("[aeiouy]", "", "".join(phrase))


def _numbers(phrase: Phrase) -> list[str]:
    return [word for word in phrase if word.isdigit()]


def _is_typo(short: str, long: str) -> bool:
    if len(long) < SHORTEST_WORD or len(short) <= _FEW_LETTERS:
        return False
    most_typos = 1 if len(short) < _LONG_WORD else 2
    return OSA.distance(short, long) <= most_typos


def _has_some_consonants_of(short: str, long: str) -> bool:
    """As `qty` has of `quantity`."""
    if len(short) <= _FEW_LETTERS or short[0] != long[0] or short[1:] != consonants(short[1:]):
        return False
    return LCSseq.similarity(short, long) == len(short)


def _abbreviates(short: str, long: Phrase) -> float:
    """`short` runs together a shortened form of each word, as `custaddr2` or `dob` do. A third may be left out."""
    if len(short) >= len("".join(long)) or len(long) > _MOST_WORDS:
        return 0
    left_out = _left_out(short, long)
    if left_out is None or left_out > len(long) / 3:
        return 0
    by_length = min(_ABBREVIATED + _EACH_LETTER * len(short), _MOST_ABBREVIATED)
    return by_length * (1 - _WORDS_LEFT_OUT * left_out / len(long))


@lru_cache(maxsize=4096)
def _left_out(short: str, long: Phrase) -> float | None:
    """The least cost of the words that `short` skips, or None if it cannot be made from them."""
    if not short:
        return sum(map(_cost, long))
    if not long:
        return None
    word, later = long[0], long[1:]
    costs = []
    for form in {word, skeleton(word), word[:1] + consonants(word[1:])}:
        shared = Prefix.similarity(short, form)
        for size in range(shared if word.isdigit() else 1, shared + 1):
            if size and (rest := _left_out(short[size:], later)) is not None:
                cuts_a_number = word.isdigit() and short[:size] != word
                costs.append(rest + (_NUMBER_COST if cuts_a_number else 0))
    if (rest := _left_out(short, later)) is not None:
        costs.append(rest + _cost(word))
    return min(costs, default=None)


def _cost(word: str) -> float:
    if word.isdigit():
        return _NUMBER_COST
    return _FILLER_COST if word in _FILLER_WORDS else 1
