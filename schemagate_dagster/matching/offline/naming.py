"""How much a header sounds like each field: its name, aliases, earlier headers and description."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from rapidfuzz import process

from schemagate_dagster.domain.schema import Field
from schemagate_dagster.matching.facts import Names
from schemagate_dagster.matching.names import split_unit, words
from schemagate_dagster.matching.offline.clues import FAINTEST, Clue
from schemagate_dagster.matching.offline.spelling import phrase_likeness, without_vowels
from schemagate_dagster.matching.offline.term_index import TermIndex
from schemagate_dagster.matching.offline.terms import Parse, Parser, Term, senses_of
from schemagate_dagster.matching.offline.vocabulary import Phrase
from schemagate_dagster.matching.offline.word_kinds import implied_by
from schemagate_dagster.matching.offline.word_match import RELATED, FieldWords, WordMatch
from schemagate_dagster.matching.protocol import Question

_ASIDE = re.compile(r"\[\d+\]$|\([^()]{0,6}[$€£][^()]{0,10}\)")
"""A footnote's mark, or a currency and its multiple."""
_ALIAS_TRUST = 0.95
_PRECEDENT_TRUST = 0.85
"""Another sender's header says less about a field than an alias that the schema's author chose."""

# A header is compared with a shortlist of names, so that it costs no more in a wider schema.
_LISTED_BY_WORDS = 30
_LISTED_BY_LETTERS = 8
_MOST_SEARCHED = 1000

_SHARED_START = 0.8
"""Words with which this share of the names begin tell none of them apart."""
_FEWEST_FOR_A_START = 4
"""Fewer names may begin alike by chance."""
_SHORTEST_ALTERNATIVE = 5
"""Shorter parts around a slash, as in `A/C` or `km/h`, are not names."""


@dataclass(frozen=True)
class _Name:
    """One way to call a field."""

    field: str
    text: str
    phrase: Phrase
    parses: list[Parse]
    trust: float


class Naming:
    def __init__(self, question: Question) -> None:
        fields = question.schema.fields
        headers = [*question.taken.values(), *(column.header for column in question.columns)]
        self._synonyms = Names(question.schema)
        self._header_prefix = _shared_start([words(header) for header in headers])
        self._field_prefix = _shared_start([words(field.name) for field in fields])
        self._parser = Parser(word for field in fields for name in (field.name, *field.aliases) for word in words(name))

        names: list[_Name] = []
        self._fields: dict[str, FieldWords] = {}
        for field in fields:
            own, *others = self._names_of(field, question)
            names += [own, *others]
            self._fields[field.name] = FieldWords(own.parses[0], self._parse(field.description), implied_by(field))

        self._index = _NameIndex(names, self._fields)
        self._words = WordMatch(
            self._index.terms,
            header_counts=_word_counts(self._header(header)[1][0] for header in headers),
            field_counts=_word_counts(field.name for field in self._fields.values()),
            subject=senses_of(self._parse(question.schema.table)[-1:]),
        )

    def senses(self, field: Field) -> tuple[frozenset[str], frozenset[str]]:
        """The meanings in its name, and those in its description."""
        known = self._fields[field.name]
        return senses_of(known.name), senses_of(known.description)

    def meanings(self, header: str) -> frozenset[str]:
        _, parses = self._header(header)
        return senses_of(parses[0])

    def clues(self, header: str) -> dict[str, Clue]:
        phrase, parses = self._header(header)
        clues: dict[str, Clue] = {}
        for name in self._index.shortlist(phrase, parses):
            field = self._fields[name.field]
            by_words = max(self._words.score(ours, theirs, field) for ours in parses for theirs in name.parses)
            by_letters = phrase_likeness(phrase, name.phrase)
            strength = max(by_words, by_letters) * name.trust
            to_beat = clues[name.field].strength if name.field in clues else FAINTEST
            if strength > to_beat:
                how = "One is short for the other" if by_letters > by_words else "They share words or meanings"
                clues[name.field] = Clue(strength, f"The header is like {name.text}. {how}.")
        return clues

    def _parse(self, text: str) -> Parse:
        return self._parser.parses(words(text))[0]

    def _header(self, header: str) -> tuple[Phrase, list[Parse]]:
        """Its words, and each way to read them, the likeliest first."""
        bare, unit = split_unit(_ASIDE.sub(" ", header).strip() or header)
        whole = words(bare)
        if unit == "percent":
            whole += ("percent",)
        phrase = _without_start(self._header_prefix, whole)
        phrases = dict.fromkeys([phrase, self._synonyms.in_schema_words(phrase), whole, *_alternatives(bare)])
        return phrase, [parse for each in phrases for parse in self._parser.parses(each)]

    def _names_of(self, field: Field, question: Question) -> Iterable[_Name]:
        earlier = sorted({p.header for p in question.knowledge.precedents if p.target == field.name})
        known = [(field.name, f"the name {field.name}", 1.0)]
        known += [(alias, f"the alias '{alias}'", _ALIAS_TRUST) for alias in field.aliases]
        known += [(header, f"'{header}', approved for another feed", _PRECEDENT_TRUST) for header in earlier]
        for name, text, trust in known:
            is_percent = "%" in name or "pct" in name
            whole = words(name if is_percent else split_unit(name)[0])
            phrase = _without_start(self._field_prefix, whole)
            yield _Name(field.name, text, phrase, self._parser.parses(phrase), trust)


class _NameIndex:
    """Names are known by their place in the list."""

    def __init__(self, names: Sequence[_Name], fields: Mapping[str, FieldWords]) -> None:
        self._names = names
        self._by_term: dict[Term, set[int]] = defaultdict(set)
        self._by_consonants: dict[str, set[int]] = defaultdict(set)
        for number, name in enumerate(names):
            for term in frozenset(fields[name.field].description).union(*name.parses):
                self._by_term[term].add(number)
            self._by_consonants[without_vowels(name.phrase)].add(number)
        self._letters = ["".join(name.phrase) for name in names]
        self._alphabetical = sorted(range(len(names)), key=self._letters.__getitem__)
        self.terms = TermIndex(self._by_term)

    def shortlist(self, phrase: Phrase, parses: list[Parse]) -> Sequence[_Name]:
        if len(self._names) <= _LISTED_BY_WORDS:
            return self._names
        same_consonants = self._by_consonants.get(without_vowels(phrase), ())
        chosen = {*self._sharing_words(parses), *self._spelled_like("".join(phrase)), *same_consonants}
        return [self._names[number] for number in sorted(chosen)]

    def _sharing_words(self, parses: list[Parse]) -> list[int]:
        """A rare word counts for more. Points are whole thousandths, so that the order of adding cannot break a tie."""
        points: Counter[int] = Counter()
        for term in dict.fromkeys(term for parse in parses for term in parse):
            for other, likeness in self.terms.like(term).items():
                names = self._by_term[other]
                if likeness > RELATED and len(names) <= _MOST_SEARCHED:
                    points.update(dict.fromkeys(names, int(1000 * likeness / len(names) ** 0.5)))
        ranked = sorted(points, key=lambda number: (-points[number], len(self._letters[number]), number))
        return ranked[:_LISTED_BY_WORDS]

    def _spelled_like(self, letters: str) -> list[int]:
        """Sought among the names that come nearest in the alphabet."""
        place = bisect_left(self._alphabetical, letters, key=self._letters.__getitem__)
        start = max(0, min(place - _MOST_SEARCHED // 2, len(self._letters) - _MOST_SEARCHED))
        near = sorted(self._alphabetical[start : start + _MOST_SEARCHED])
        hits = process.extract(letters, {number: self._letters[number] for number in near}, limit=_LISTED_BY_LETTERS)
        return [number for _, _, number in hits]


def _word_counts(names: Iterable[Parse]) -> Counter[str]:
    return Counter(term.word for name in names for term in set(name))


def _alternatives(header: str) -> list[Phrase]:
    """`Payer/Payee` is either."""
    parts = header.split("/")
    if len(parts) == 2 and all(len(part.strip()) >= _SHORTEST_ALTERNATIVE for part in parts):
        return [words(part) for part in parts]
    return []


def _shared_start(phrases: Sequence[Phrase]) -> Phrase:
    """The words, such as a table's name, with which nearly all of the names begin."""
    start: Phrase = ()
    while len(phrases) >= _FEWEST_FOR_A_START:
        size = len(start) + 1
        longer = Counter(p[:size] for p in phrases if len(p) > size and p[: len(start)] == start)
        if not longer:
            break
        [(commonest, count)] = longer.most_common(1)
        if count < _SHARED_START * len(phrases):
            break
        start = commonest
    return start


def _without_start(start: Phrase, phrase: Phrase) -> Phrase:
    if phrase[: len(start)] == start and phrase != start:
        return phrase[len(start) :]
    return phrase
