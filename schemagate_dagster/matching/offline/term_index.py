"""Finds the schema's terms that a header's term is like, by meaning or by spelling."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from rapidfuzz import process
from rapidfuzz.distance import OSA

from schemagate_dagster.matching.offline.spelling import word_likeness
from schemagate_dagster.matching.offline.terms import Term
from schemagate_dagster.matching.offline.vocabulary import vocabulary
from schemagate_dagster.matching.offline.word_kinds import IDENTIFYING

# How alike two words are, from 0 to 1. They were set by trial, and only their order has a reason.
_SAME_SENSE = 0.92
_BOTH_IDENTIFY = 0.75
_NEAR_SENSE = 0.62
_GUESSED = 0.88
"""The factor for a word whose meaning is itself a guess."""
_MOST_MISSPELLINGS = 10
"""More words than this, each one typo away, are numbered codes."""


class TermIndex:
    def __init__(self, terms: Iterable[Term]) -> None:
        self._by_word: dict[str, list[Term]] = defaultdict(list)
        self._by_sense: dict[str, list[Term]] = defaultdict(list)
        self._by_initial: dict[str, list[Term]] = defaultdict(list)
        for term in terms:
            self._by_word[term.word].append(term)
            self._by_initial[term.word[0]].append(term)
            for sense in term.senses:
                self._by_sense[sense].append(term)
        self._words = list(self._by_word)
        self._found: dict[Term, dict[Term, float]] = {}

    def like(self, term: Term) -> dict[Term, float]:
        """Each similar term, with the greatest likeness that was found for it."""
        if term not in self._found:
            same = [(other, 1.0) for other in self._by_word.get(term.word, ())]
            links = [*same, *self._by_meaning(term), *self._by_spelling(term)]
            self._found[term] = dict(sorted(links, key=lambda link: link[1]))
        return self._found[term]

    def _by_meaning(self, term: Term) -> Iterator[tuple[Term, float]]:
        for sense in term.senses:
            for meaning in (sense, *vocabulary().near.get(sense, ())):
                likeness = _likeness(sense, meaning)
                for other in self._by_sense.get(meaning, ()):
                    yield other, likeness * (_GUESSED if term.guessed or other.guessed else 1)

    def _by_spelling(self, term: Term) -> Iterator[tuple[Term, float]]:
        if not term.word.isalpha():
            return
        hits = process.extract(term.word, self._words, scorer=OSA.distance, score_cutoff=1, limit=_MOST_MISSPELLINGS)
        one_typo_away = [other for word, _, _ in hits for other in self._by_word[word]]
        for other in [*self._by_initial.get(term.word[0], ()), *one_typo_away]:
            if likeness := word_likeness(term, other):
                yield other, likeness


def _likeness(sense: str, near_sense: str) -> float:
    if sense == near_sense:
        return _SAME_SENSE
    return _BOTH_IDENTIFY if {sense, near_sense} <= IDENTIFYING else _NEAR_SENSE
