"""The deterministic tiers: a header is a field's name, one of its aliases, or either after synonyms."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from schemagate_dagster.domain.schema import Field, Schema
from schemagate_dagster.domain.spec import FACT_TIERS, Tier
from schemagate_dagster.matching.names import split_unit, words

# Only abbreviations that have one meaning in business data: these matches pass without a decision of their own.
_SAFE_ABBREVIATIONS = {
    "acct": "account",
    "addr": "address",
    "amt": "amount",
    "ccy": "currency",
    "cust": "customer",
    "dept": "department",
    "desc": "description",
    "descr": "description",
    "dt": "date",
    "nbr": "number",
    "no": "number",
    "nr": "number",
    "num": "number",
    "pct": "percent",
    "qty": "quantity",
    "ref": "reference",
    "txn": "transaction",
}


@dataclass(frozen=True)
class Fact:
    field: Field
    tier: Tier
    rationale: str
    whole: bool
    """No unit had to be taken off the header."""


class Names:
    """A schema's names and aliases, indexed for look-up by header."""

    def __init__(self, schema: Schema) -> None:
        self._synonyms = {words(theirs): words(ours) for theirs, ours in schema.synonyms.items() if words(theirs)}
        self._longest = max(map(len, self._synonyms), default=1)
        self._index: dict[tuple[Tier, str], list[tuple[Field, str]]] = defaultdict(list)
        for field in schema.fields:
            self._add(Tier.EXACT, field.name, field, f"The header is the name of {field.name}.")
            for alias in field.aliases:
                self._add(Tier.DICTIONARY, alias, field, f"The header is the alias '{alias}' of {field.name}.")
            for name in (field.name, *field.aliases):
                self._add(Tier.SYNONYM, name, field, f"With synonyms and abbreviations replaced, it is '{name}'.")

    def facts(self, header: str) -> list[Fact]:
        """The strongest fact for each field that the header names, strongest first."""
        bare, unit = split_unit(header)
        spellings = [(header, True)]
        if unit:
            spellings += [(f"{bare} {unit}", True), (bare, False)]
        found: dict[str, Fact] = {}
        for tier in FACT_TIERS:
            for spelling, whole in spellings:
                for field, rationale in self._index.get((tier, self._key(tier, spelling)), ()):
                    found.setdefault(field.name, Fact(field, tier, rationale, whole))
        return list(found.values())

    def in_schema_words(self, header_words: tuple[str, ...]) -> tuple[str, ...]:
        """Replaces the schema's synonyms, the longest phrase first."""
        replaced: list[str] = []
        rest = header_words
        while rest:
            size = next((n for n in range(self._longest, 1, -1) if rest[:n] in self._synonyms), 1)
            replaced += self._synonyms.get(rest[:size], rest[:size])
            rest = rest[size:]
        return tuple(replaced)

    def _add(self, tier: Tier, name: str, field: Field, rationale: str) -> None:
        self._index[tier, self._key(tier, name)].append((field, rationale))

    def _key(self, tier: Tier, name: str) -> str:
        parts = words(name)
        if tier is Tier.SYNONYM:
            parts = _spelled_out(self.in_schema_words(_spelled_out(self.in_schema_words(parts))))
        # Digits stay apart, so that `1.11` is not `11.1`.
        return "".join(f"{part}." if part.isdigit() else part for part in parts) or name.strip()


def _spelled_out(parts: Iterable[str]) -> tuple[str, ...]:
    return tuple(_SAFE_ABBREVIATIONS.get(part, part) for part in parts)
