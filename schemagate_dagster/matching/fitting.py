"""How well a column's values fit a field, once a proposed value map has been applied."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from schemagate_dagster import values
from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.domain.rules import Rule, ValueMap
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.matching.names import unaccented, words
from schemagate_dagster.matching.offline.terms import SHORTEST_WORD, skeleton
from schemagate_dagster.matching.offline.vocabulary import vocabulary

_MOST_CATEGORIES = 60
_SPELLINGS_OF_EACH = 3
"""A column with more values than both of these allow holds free text, which no value map can cover."""


def fit(column: ColumnProfile, field: Field) -> float:
    if rule := value_map(column, field):
        field = field.but(allowed_values=(*(field.allowed_values or ()), *rule.values), pattern=None)
    return values.fit(column, field)


def value_map(column: ColumnProfile, field: Field) -> ValueMap | None:
    """Maps each value that stands for exactly one allowed value. The others stay, and their rows are rejected."""
    allowed = field.allowed_values
    if not allowed or field.type != "string":
        return None
    if column.distinct > max(_MOST_CATEGORIES, _SPELLINGS_OF_EACH * len(allowed)):
        return None
    strays = sorted({*column.top, *column.samples}.difference(allowed))
    found = {value: meant for value in strays if (meant := _meant(value, allowed))}
    return ValueMap(field=field.name, values=dict(found)) if found else None


def with_value_map(rules: Sequence[Rule], proposed: ValueMap | None) -> tuple[Rule, ...]:
    """A field has one map. What it already says stands."""
    if proposed is None:
        return tuple(rules)
    old = next((rule for rule in rules if isinstance(rule, ValueMap) and rule.field == proposed.field), None)
    if old is None:
        return (*rules, proposed)
    return tuple(old.but(values=proposed.values | old.values) if rule is old else rule for rule in rules)


@lru_cache(maxsize=4096)
def _meant(value: str, allowed: tuple[str, ...]) -> str | None:
    """By spelling, then meaning, then abbreviation. Never by a typo's distance: `unpaid` is close to `paid`."""
    index = _index(allowed)
    keys = list(_keys(value))
    if (letters := value.strip(". ").casefold()).isalpha():
        keys.append(("short", letters))
    for way in ("spelling", "meaning", "short"):
        if hits := {hit for key in keys if key[0] == way for hit in index.get(key, ())}:
            return hits.pop() if len(hits) == 1 else None
    return None


def _keys(value: str) -> Iterator[tuple[str, str]]:
    # Signs stay, since `A+` is not `A-`, and so do the marks between digits.
    spelling = re.sub(r"(?<=[^\W\d])[\s_-]+(?=\w)", "", unaccented(value).casefold().strip())
    yield "spelling", spelling
    if spelling.isalpha():
        yield from (("meaning", " ".join(meaning)) for meaning in vocabulary().meanings.get(words(value), ()))


@lru_cache(maxsize=256)
def _index(allowed: tuple[str, ...]) -> dict[tuple[str, str], set[str]]:
    index = defaultdict(set)
    for value in allowed:
        parts = words(value)
        letters = "".join(parts)
        shorts = {skeleton(letters), "".join(part[0] for part in parts)}
        shorts |= {letters[:size] for size in range(1, len(parts[0]) + (len(parts) == 1))} if parts else set()
        for key in _keys(value):
            index[key].add(value)
        if letters.isalpha() and len(letters) >= SHORTEST_WORD:
            for short in shorts:
                index["short", short].add(value)
    return dict(index)
