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
_SHORT_PARTS = {"nr", "no", "id", "dt", "cd"}
_MOST_PARSES = 6
_LONGEST_PHRASE = 3
_LONGEST_COMPOUND = 40


@dataclass(frozen=True)
class Term:
    word: str
    senses: frozenset[str] = frozenset()
    """Its meanings in the vocabulary."""
    guessed: bool = False
    """The senses are those of a word that it seems to abbreviate or misspell."""


Parse = tuple[Term, ...]


class Parser:
    """`own_words` are the schema's, which compounds and abbreviations may also be made of."""

    def __init__(self, own_words: Iterable[str] = ()) -> None:
        self._meanings = vocabulary().meanings
        self._own = {word for word in own_words if len(word) > 3 and consonants(word) != word}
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
        stems = [word, *(word.removesuffix(end) for end in _ENDINGS if len(word) - len(end) > (2 if end == "s" else 3))]
        stems += [word.removesuffix("ies") + "y"]
        meanings = next((self._meanings[stem,] for stem in stems if (stem,) in self._meanings), [])
        senses = frozenset(meaning[0] for meaning in meanings if len(meaning) == 1 and meaning != FILLER)
        parses: list[Parse] = [()] if FILLER in meanings else []
        parses += [(Term(word, senses),)] if senses else []
        parses += [_spelled(meaning) for meaning in meanings if len(meaning) > 1]
        return parses if senses or not parses else [*parses, (Term(word),)]

    def _unlisted(self, word: str) -> list[Parse]:
        if not word.isalpha() or len(word) > _LONGEST_COMPOUND:
            return [(Term(word),)]
        whole: list[Parse] = [(Term(word),)]
        if word not in self._own and (full := _likely_word(word)):
            whole = [
                tuple(Term(word if len(r) == 1 else t.word, t.senses, True) for t in r) for r in self._listed(full)
            ]
        if parts := self._split(word) or (word not in self._own and self._split_off(word)):
            split = [sum(choice, ()) for choice in islice(product(*(self._part(part) for part in parts)), 3)]
            return split + whole
        return whole

    def _part(self, part: str) -> list[Parse]:
        return self._listed(part) or [(Term(part),)]

    def _is_part(self, part: str) -> bool:
        listed = self._meanings.get((part,))
        return part in _SHORT_PARTS or part in self._own or (len(part) > 2 and listed not in (None, [FILLER]))

    def _split(self, word: str, most: int = 4) -> Phrase:
        """The fewest known words that make it up, with the linking letters of Germanic compounds."""
        splits = []
        for cut in range(len(word) - 2, 1, -1):
            if not self._is_part(word[:cut]):
                continue
            for rest in (word[cut + len(link) :] for link in _LINKS if word.startswith(link, cut)):
                if self._is_part(rest) or (len(rest) > 4 and self._listed(rest)):
                    return word[:cut], rest
                if most > 2 and (tail := self._split(rest, most - 1)):
                    splits.append((word[:cut], *tail))
        return min(splits, key=len, default=())

    def _split_off(self, word: str) -> Phrase:
        """A long known word at either end of an unknown one."""
        for size in range(len(word) - 4, 3, -1):
            if self._is_part(word[-size:]):
                return word[:-size], word[-size:]
            if size > 4 and self._is_part(word[:size]):
                return word[:size], word[size:]
        return ()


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
    found = shortened.get(word) or (word[1:] == consonants(word[1:]) and shortened.get(skeleton(word)))
    if not found and len(word) > 5:
        found = {hit for hit, _, _ in process.extract(word, listed, scorer=OSA.distance, score_cutoff=1)}
    meanings = vocabulary().meanings
    return min(found) if found and len({meanings[hit,][0] for hit in found}) == 1 else None


@cache
def _listed_forms() -> tuple[dict[str, set[str]], list[str]]:
    listed = [phrase[0] for phrase in vocabulary().meanings if len(phrase) == 1 and len(phrase[0]) > 4]
    shortened = defaultdict(set)
    for word in vocabulary().english.intersection(listed):
        for short in (skeleton(word), *(word[:size] for size in range(4, len(word)))):
            if len(short) > 2:
                shortened[short].add(word)
    return dict(shortened), listed
