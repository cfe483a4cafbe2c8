"""What a column's values say about each field: its examples, allowed values, pattern and expected kind."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.domain.schema import CURRENCIES, Field
from schemagate_dagster.matching.names import unaccented
from schemagate_dagster.matching.offline.clues import FAINTEST, Clue
from schemagate_dagster.matching.offline.vocabulary import vocabulary
from schemagate_dagster.matching.offline.word_kinds import IDENTIFYING
from schemagate_dagster.matching.protocol import FULL_FIT, MOSTLY, Question

Kind = Literal["dates", "decimals", "integers", "codes", "words", "nothing"]
Senses = Callable[[Field], tuple[frozenset[str], frozenset[str]]]

_FORMATS = {
    "iban": r"[A-Z]{2}\d\d ?([A-Z0-9] ?){11,30}",
    "email": r"[^@\s]+@[^@\s]+\.\w+",
    "url": r"(https?://|www\.)\S+",
    "currency": "|".join(sorted(code.upper() for code in CURRENCIES)),
    "postcode": r"[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|\d{4} [A-Z]{2}|\d{5}-\d{4}",
    "phone": r"\+\d[\d ()./-]{7,18}|\(\d{3}\) ?\d{3}-\d{4}",
}
"""Values that show what they are, by their meaning in the vocabulary."""
_EVERYDAY = re.compile(r"-?\d{1,3}([.,]\d0?)?|-?\d\d?[.,]\d\d|.|yes|no|true|false|unknown|none|other|not .*")
_NUMBER = re.compile(r"-?\d+\.\d*")
_PROSE = r"(?s).{25,}"
_NO_DIGIT = r"\D+"
_SEVERAL_WORDS = r"\D* \D*"
_AMOUNT = r"-?\d+[.,]\d\d?|0"
_CODE = r"\S*\d\S*"
_MOST_EXAMPLES = 8
"""The latest columns that filled a field are enough to show what it holds."""
_SAMPLES_TRIED = 30
_CHARACTERS_TRIED = 200
"""So many samples, and so many characters of each, show what a column is like."""
_MOST = 0.7
"""The share of the samples that must be written in some way."""
_IN_FORMAT = 0.6
"""A strict format needs fewer, since it is not met by chance."""
_VARIED = 3
"""Unless some column has so many values, the file is too short for repeats to say anything."""
_MOST_FIELDS = 40
"""A value that more fields hold points to none."""
_EVERYDAY_SHARED, _EVERYDAY_ALLOWED = 0.12, 0.3
"""What a value such as `yes` or `12` counts for beside a rare one: among examples, and among allowed values."""
_FORMAT_NAMED, _FORMAT_DESCRIBED = 0.55, 0.3
"""Values in a format that the field's name states are enough for a proposal. Its description is only a hint."""
_CLEAR_NAME = 0.72
"""An empty column has only its header to go by."""


@dataclass(frozen=True)
class _Values:
    column: ColumnProfile
    kind: Kind
    texts: frozenset[str]
    words: frozenset[str]


class Contents:
    def __init__(self, question: Question, senses: Senses) -> None:
        self._question, self._senses = question, senses
        self._fields = question.schema.by_name
        self._columns = {column.name: _summary(column) for column in question.columns}
        self._kinds = Counter(values.kind for values in self._columns.values())
        self._most_distinct = max(column.distinct for column in question.columns)
        self._examples = {
            name: [_summary(column) for column in columns if column.samples][-_MOST_EXAMPLES:]
            for name, columns in question.knowledge.published.items()
            if name in self._fields
        }
        self._texts = _Overlap({name: [e.texts for e in examples] for name, examples in self._examples.items()})
        self._words = _Overlap({name: [e.words for e in examples] for name, examples in self._examples.items()})
        self._strict = [field for field in question.fields if field.pattern or field.allowed_values]
        self._by_format: dict[str, list[tuple[str, float]]] = defaultdict(list)
        for field in question.schema.fields:
            if field.type == "string":
                named, described = senses(field)
                for name in _FORMATS.keys() & (named | described):
                    self._by_format[name].append((field.name, _FORMAT_NAMED if name in named else _FORMAT_DESCRIBED))

    def leads(self, column: ColumnProfile) -> dict[str, Clue]:
        """The fields that the values point to by themselves."""
        values = self._columns[column.name]
        found: list[tuple[str, Clue]] = []
        for name, share in self._words.shares(values.words).items():
            found.append((name, Clue(0.55 * share, "Its values use words that the field already holds.")))
        for name, share in self._texts.shares(values.texts).items():
            found.append((name, Clue(0.85 * share, "It has values that the field already holds.")))
        for format_name, fields in self._by_format.items():
            if _share(_FORMATS[format_name], column.samples) > _IN_FORMAT:
                found += [(name, Clue(strength, f"Its values look like: {format_name}.")) for name, strength in fields]
        for field in self._strict:
            if column.samples and self._question.fit(column, field) >= FULL_FIT:
                found.append((field.name, _contract_clue(values, field)))
        return dict(sorted(found, key=lambda pair: pair[1].strength))

    def checks(self, column: ColumnProfile, field: Field, lead: float) -> Iterable[Clue]:
        """What the values add for or against a field that something else has pointed to, as strongly as `lead`."""
        values = self._columns[column.name]
        if values.kind == "nothing":
            if any(kind != "nothing" for kind in self._kinds):
                yield Clue(-0.08 if lead > _CLEAR_NAME else -0.3, "It is empty.")
        elif field.type in ("date", "datetime") and values.kind == "decimals":
            yield Clue(-0.4, "It holds decimals, which are dates only as a spreadsheet's serial numbers.")
        elif field.type == "string" and values.kind == "decimals" and not self._holds_numbers(field):
            yield Clue(-0.5, "It holds decimals, and the field holds text.")
        elif examples := self._examples.get(field.name):
            best = max((_resemblance(values, example) for example in examples), key=lambda clue: clue.strength)
            # Senders differ, so examples count less against a column where they are not all that defines the field.
            if best.strength < 0 and field.description:
                best = Clue(best.strength / 2, best.reason)
            yield best
        elif field.type == "string":
            yield from self._as_text(values, field)
        elif field.type != "integer":
            yield Clue(0.15 if values.kind in ("dates", "decimals") else 0.05, f"Its values are of type {field.type}.")

    def is_sole_candidate(self, column: ColumnProfile, field: Field) -> bool:
        """No other open column holds dates, or decimals, as this field does."""
        kind = self._columns[column.name].kind
        wanted = {"date": "dates", "datetime": "dates", "number": "decimals"}.get(field.type)
        return kind == wanted and self.is_one_of_a_kind(column)

    def is_one_of_a_kind(self, column: ColumnProfile) -> bool:
        return self._kinds[self._columns[column.name].kind] == 1

    def by_variety(self, column: ColumnProfile, meanings: frozenset[str], field: Field) -> Iterable[Clue]:
        """What the repeating of its values says. `meanings` are the header's."""
        named, _ = self._senses(field)
        if self._most_distinct < _VARIED:
            return
        # One `City` throughout is more likely the sender's own than a `destination_city`.
        is_constant = field.type == "string" and column.distinct == 1 and not column.null_rate
        unsaid = vocabulary().sides(named - meanings)
        if is_constant and any(not meanings & vocabulary().near.get(side, set()) for side in unsaid):
            yield Clue(-0.4, "It is the same in every row, and its header does not say which side it is about.")
        is_prose = column.distinct >= MOSTLY * self._most_distinct and _share(_PROSE, column.samples) > _MOST
        if is_prose and named & {"type", "status", "method"}:
            yield Clue(-0.35, "It holds long texts that hardly repeat, and the field holds categories.")

    def _holds_numbers(self, field: Field) -> bool:
        """Or may well do: nothing is known of a text field without a description or examples."""
        examples = self._examples.get(field.name)
        return any(e.kind == "decimals" for e in examples) if examples else not field.description

    def _as_text(self, values: _Values, field: Field) -> Iterable[Clue]:
        named, described = self._senses(field)
        if field.pattern or field.allowed_values:
            return
        if values.kind in ("dates", "decimals") and not named & {"date", "time", "period", "month", "amount", "value"}:
            yield Clue(-0.35, f"It holds {values.kind}, and the field holds text.")
        elif named & (IDENTIFYING | {"account", "postcode", "phone"}):
            wordy = _NO_DIGIT if "number" in named else _SEVERAL_WORDS
            if _share(wordy, values.column.samples) > _MOST:
                yield Clue(-0.3, "It holds words, and the field holds identifiers.")
            elif _share(_AMOUNT, values.column.samples) > _MOST:
                yield Clue(-0.3, "It holds amounts, and the field holds identifiers.")
        elif values.kind in ("integers", "codes") and (named | described) & {"name", "description", "text", "type"}:
            yield Clue(-0.1 if described & IDENTIFYING else -0.25, f"It holds {values.kind}; the field holds words.")


class _Overlap:
    """Shared values, each weighed by how few fields have it and how unlikely it is to be shared by chance."""

    def __init__(self, examples: dict[str, list[frozenset[str]]]) -> None:
        self._holders: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self._sizes = {(name, at): len(texts) for name, each in examples.items() for at, texts in enumerate(each)}
        self._fields = Counter(text for each in examples.values() for text in frozenset().union(*each))
        for name, at in self._sizes:
            for text in examples[name][at]:
                self._holders[text].append((name, at))

    def shares(self, texts: frozenset[str]) -> dict[str, float]:
        shared: Counter[tuple[str, int]] = Counter()
        telling: dict[tuple[str, int], float] = defaultdict(float)
        for text in sorted(texts & self._holders.keys()):
            if self._fields[text] <= _MOST_FIELDS:
                weight = (_EVERYDAY_SHARED if _EVERYDAY.fullmatch(text) else 1) / self._fields[text] ** 0.5
                shared.update(self._holders[text])
                for example in self._holders[text]:
                    telling[example] += weight
        shares: dict[str, float] = {}
        for example, count in shared.items():
            overlap = math.sqrt(count / min(len(texts), self._sizes[example]))
            share = overlap * _certainty(telling[example] / 2)
            name, _ = example
            if share > shares.get(name, FAINTEST):
                shares[name] = share
        return shares


def _certainty(evidence: float) -> float:
    """From 0 towards 1. Each further piece of evidence adds less."""
    return 1 - math.exp(-evidence)


def _summary(column: ColumnProfile) -> _Values:
    texts = frozenset(map(_plain, (*column.samples, *column.top))) - {""}
    kind = _kind(column)
    words = re.findall(r"[^\W\d_]{3,}", " ".join(texts)) if kind == "words" else ()
    return _Values(column, kind, texts, frozenset(words))


def _plain(value: str) -> str:
    text = value.strip()[:_CHARACTERS_TRIED]
    if _NUMBER.fullmatch(text):
        return text.rstrip("0").rstrip(".")
    if not text.isascii():
        text = unaccented(text)
    return " ".join(text.casefold().replace("_", " ").split())


def _kind(column: ColumnProfile) -> Kind:
    if not column.samples:
        return "nothing"
    rate = column.parse_rates.get
    if rate("integer", 0) > MOSTLY and column.inferred not in ("number", "date"):
        return "integers"
    if rate("number", 0) > MOSTLY and column.inferred not in ("date", "datetime"):
        return "decimals"
    if max(rate("date", 0), rate("datetime", 0)) > MOSTLY:
        return "dates"
    return "codes" if _share(_CODE, column.samples) > _MOST else "words"


def _share(pattern: str, samples: Sequence[str]) -> float:
    some = samples[:_SAMPLES_TRIED]
    return sum(bool(re.fullmatch(pattern, sample.strip()[:_CHARACTERS_TRIED])) for sample in some) / (len(some) or 1)


def _contract_clue(values: _Values, field: Field) -> Clue:
    if field.allowed_values:
        telling = sum(_EVERYDAY_ALLOWED if _EVERYDAY.fullmatch(text) else 1 for text in values.texts)
        return Clue(0.75 * _certainty(telling), "Its values are among the field's allowed values.")
    # A pattern that takes everyday text, or any number, says little.
    loose = any(re.fullmatch(field.pattern or "", text) for text in ("a b", "Abc", "ABC", "7", "1234", "12345"))
    return Clue(0.2 if loose else 0.6, "Its values match the field's pattern.")


def _resemblance(values: _Values, example: _Values) -> Clue:
    kinds = {values.kind, example.kind}
    if kinds <= {"integers", "decimals"}:
        gap = _magnitude_gap(values.column.quantiles, example.column.quantiles)
        if gap > 1:
            return Clue(-min(0.12 * gap, 0.35), "Its numbers are of another size than the field's.")
        most = 0.25 if values.kind == example.kind else 0.125
        return Clue(most * (1 - gap), "Its numbers are of the same size as the field's.")
    if len(kinds) > 1:
        strength = -0.12 if "codes" in kinds else -0.35
        return Clue(strength, f"It holds {values.kind}, and the field holds {example.kind}.")
    patterns = example.column.patterns
    same = sum(min(share, patterns.get(pattern, 0)) for pattern, share in values.column.patterns.items())
    most = 0.1 if values.kind == "words" else 0.2  # All words are written much alike.
    return Clue(0.05 + most * same, "Its values are written like the field's.")


def _magnitude_gap(ours: Sequence[float], theirs: Sequence[float]) -> float:
    """The mean distance between deciles, in powers of ten."""
    gaps = [abs(math.asinh(a) - math.asinh(b)) / math.log(10) for a, b in zip(ours, theirs, strict=False)]
    return sum(gaps) / len(gaps) if gaps else 1
