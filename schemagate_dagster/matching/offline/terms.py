"""Reads a name as terms: words with their meanings, after phrases are joined and compounds are split."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice, product

from rapidfuzz import process
from rapidfuzz.distance import OSA

from schemagate_dagster.matching.offline.vocabulary import FILLER, Phrase, vocabulary

_ENDINGS = ("s", "es", "en", "n", "e", "er", "r", "et", "ed", "d", "ing", "i", "a", "u", "y", "x")
_LINKS = ("", "s", "en", "n", "e", "es")
"""The letters that join the parts of a Germanic compound."""
_SHORT_PARTS = {"nr", "no", "id", "dt", "cd"}

# Lengths, in letters. The shorter a string, the likelier it is found in a word by chance.
_SHORTEST_PART = 3
SHORTEST_WORD = 4
_SHORTEST_SURE_WORD = 5
_SHORTEST_MISSPELLED = 6

# These keep the work on one name small.
_MOST_PARSES = 6
_MOST_SPLIT_PARSES = 3
_MOST_PARTS = 4
_LONGEST_PHRASE = 3
_LONGEST_COMPOUND = 40


@dataclass(frozen=True)
class Term:
    word: str
    senses: frozenset[str] = frozenset()
    """Its meanings in the vocabulary."""
    guessed: bool = False
    """The senses are those of a word that it seems to abbreviate or misspell."""

    @property
    def is_listed(self) -> bool:
        return bool(self.senses) and not self.guessed


Parse = tuple[Term, ...]


def senses_of(terms: Iterable[Term]) -> frozenset[str]:
    return frozenset().union(*(term.senses for term in terms))


class Parser:
    """`own_words` are the schema's, which compounds and abbreviations may also be made of."""

    def __init__(self, own_words: Iterable[str] = ()) -> None:
        self._meanings = vocabulary().meanings
        self._own = {word for word in own_words if len(word) >= SHORTEST_WORD and consonants(word) != word}
        self._read: dict[str, list[Parse]] = {}

    def parses(self, phrase: Phrase) -> list[Parse]:
        """Several, where a word can stand for a phrase: `valuta` is a currency or a value date."""
        choices = list(self._choices(phrase))
        parses = (sum(parts, ()) for parts in islice(product(*choices), _MOST_PARSES))
        return [parse or tuple(map(Term, phrase)) for parse in parses]

    def _choices(self, phrase: Phrase) -> Iterator[list[Parse]]:
        at = 0
        while at < len(phrase):
            sizes = range(min(_LONGEST_PHRASE, len(phrase) - at), 1, -1)
            size = next((n for n in sizes if phrase[at : at + n] in self._meanings), 1)
            part = phrase[at : at + size]
            if size == 1:
                yield self._word(part[0])
            else:
                meant = [_spelled(meaning) for meaning in self._meanings[part]]
                yield list(dict.fromkeys([*meant, sum((self._word(word)[0] for word in part), ())]))
            at += size

    def _word(self, word: str) -> list[Parse]:
        if word not in self._read:
            self._read[word] = self._listed(word) or self._unlisted(word)
        return self._read[word]

    def _listed(self, word: str) -> list[Parse]:
        meanings = next((self._meanings[stem,] for stem in _stems(word) if (stem,) in self._meanings), [])
        senses = frozenset(meaning[0] for meaning in meanings if len(meaning) == 1 and meaning != FILLER)
        parses: list[Parse] = [()] if FILLER in meanings else []
        if senses:
            parses.append((Term(word, senses),))
        parses += [_spelled(meaning) for meaning in meanings if len(meaning) > 1]
        if parses and not senses:  # It may also be meant as it stands.
            parses.append((Term(word),))
        return parses

    def _unlisted(self, word: str) -> list[Parse]:
        if not word.isalpha() or len(word) > _LONGEST_COMPOUND:
            return [(Term(word),)]
        whole: list[Parse] = [(Term(word),)]
        parts = self._split(word)
        if word not in self._own:
            if full := _likely_word(word):
                whole = [_as_guess(word, parse) for parse in self._listed(full)]
            parts = parts or self._split_off(word)
        if not parts:
            return whole
        choices = islice(product(*map(self._part, parts)), _MOST_SPLIT_PARSES)
        return [sum(choice, ()) for choice in choices] + whole

    def _part(self, part: str) -> list[Parse]:
        return self._listed(part) or [(Term(part),)]

    def _is_part(self, part: str) -> bool:
        if part in _SHORT_PARTS or part in self._own:
            return True
        return len(part) >= _SHORTEST_PART and self._meanings.get((part,)) not in (None, [FILLER])

    def _split(self, word: str, most: int = _MOST_PARTS) -> Phrase:
        """The fewest known words that make it up."""
        splits = []
        for cut in range(len(word) - 2, 1, -1):
            if not self._is_part(word[:cut]):
                continue
            for rest in (word[cut + len(link) :] for link in _LINKS if word.startswith(link, cut)):
                if self._is_part(rest) or (len(rest) >= _SHORTEST_SURE_WORD and self._listed(rest)):
                    return word[:cut], rest
                if most > 2 and (tail := self._split(rest, most - 1)):
                    splits.append((word[:cut], *tail))
        return min(splits, key=len, default=())

    def _split_off(self, word: str) -> Phrase:
        """A long known word at either end of an unknown one."""
        for size in reversed(range(SHORTEST_WORD, len(word) - SHORTEST_WORD + 1)):
            if self._is_part(word[-size:]):
                return word[:-size], word[-size:]
            if size >= _SHORTEST_SURE_WORD and self._is_part(word[:size]):
                return word[:size], word[size:]
        return ()


def _stems(word: str) -> Iterator[str]:
    yield word
    for ending in _ENDINGS:
        shortest = _SHORTEST_PART if ending == "s" else SHORTEST_WORD
        if len(word) - len(ending) >= shortest:
            yield word.removesuffix(ending)
    yield word.removesuffix("ies") + "y"


def _as_guess(written: str, parse: Parse) -> Parse:
    """A single word keeps the sender's spelling."""
    return tuple(Term(written if len(parse) == 1 else term.word, term.senses, guessed=True) for term in parse)


def _spelled(meaning: Phrase) -> Parse:
    return tuple(Term(word, frozenset({word})) for word in meaning)


def consonants(word: str) -> str:
    return re.sub("[aeiou]", "", word)


def skeleton(word: str) -> str:
    """The first letter and the later consonants, each once in a row: `splr` for `supplier`."""
    return re.sub(r"(.)\1+", r"\1", word[:1] + consonants(word[1:]))


def _likely_word(word: str) -> str | None:
    """The listed word that this one shortens or misspells, if there is just one."""
    shortened, listed = _listed_forms()
    found = shortened.get(word)
    if not found and word[1:] == consonants(word[1:]):
        found = shortened.get(skeleton(word))
    if not found and len(word) >= _SHORTEST_MISSPELLED:
        found = {hit for hit, _, _ in process.extract(word, listed, scorer=OSA.distance, score_cutoff=1)}
    if not found:
        return None
    meanings = {vocabulary().meanings[hit,][0] for hit in found}
    return min(found) if len(meanings) == 1 else None


@cache
def _listed_forms() -> tuple[dict[str, set[str]], list[str]]:
    """The English words that each short form could stand for, and all long words."""
    single_words = (phrase[0] for phrase in vocabulary().meanings if len(phrase) == 1)
    listed = [word for word in single_words if len(word) >= _SHORTEST_SURE_WORD]
    shortened = defaultdict(set)
    for word in vocabulary().english.intersection(listed):
        for short in (skeleton(word), *(word[:size] for size in range(SHORTEST_WORD, len(word)))):
            if len(short) >= _SHORTEST_PART:
                shortened[short].add(word)
    return dict(shortened), listed
