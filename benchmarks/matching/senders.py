"""Invents senders of four schemas: each renames, drops, adds and shuffles columns."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from random import Random
from typing import NamedTuple

import yaml

from schemagate_dagster.domain.schema import Field, FieldType, Schema

ROWS = 30
_WORDS = ("steel", "blue", "paper", "mild", "large", "spare", "fresh", "cable", "filter", "light", "rash", "tea")
_NAMES = ("Okafor", "Lindqvist", "Moreau", "Tanaka", "Novak", "Silva", "Haddad", "Byrne")
_VALUES: dict[str, Callable[[Random], object]] = {
    "code": lambda r: f"{r.choice('ABKX')}-{r.randrange(10**5):05}",
    "digits": lambda r: r.randrange(10**12, 10**13),
    "date": lambda r: date(2025, 1, 1) + timedelta(r.randrange(365)),
    "company": lambda r: f"{r.choice(_NAMES)} {r.choice(('Ltd', 'GmbH', 'and Sons'))}",
    "person": lambda r: f"{r.choice('AJMS')}. {r.choice(_NAMES)}",
    "city": lambda r: r.choice(("Lyon", "Gdansk", "Porto", "Leeds", "Graz", "Turin")),
    "text": lambda r: " ".join(r.sample(_WORDS, 2)),
    "phone": lambda r: f"+44 20 7946 {r.randrange(1000):04}",
    "count": lambda r: r.randint(1, 40),
    "pressure": lambda r: r.randint(60, 160),
    "money": lambda r: f"{r.uniform(1, 900):.2f}",
    "mass": lambda r: f"{r.uniform(45, 190):.1f}",
    "percent": lambda r: f"{r.randint(1, 25)}%",
}
_UNITS = {"money": "(USD)", "mass": "(kg)"}


class Entry(NamedTuple):
    type: FieldType
    values: str | list[str]
    description: str
    aliases: list[str]
    paraphrases: list[str]
    foreign: list[str]


@dataclass(frozen=True)
class SentColumn:
    header: str
    target: str | None
    perturbation: str
    cells: list[object]


@dataclass(frozen=True)
class Sender:
    schema: Schema
    columns: list[SentColumn]


def senders(seed: int, each: int) -> Iterator[Sender]:
    random = Random(seed)
    for name, listed in yaml.safe_load(Path(__file__).with_name("schemas.yaml").read_text("utf-8")).items():
        entries = {field: Entry(*entry) for field, entry in listed["fields"].items()}
        schema = Schema(name=name, fields=tuple(_field(field, entry) for field, entry in entries.items()))
        for _ in range(each):
            columns = [_column(field, entry, random) for field, entry in entries.items() if random.random() > 0.1]
            for header in random.sample(sorted(listed["decoys"]), 3):
                columns.append(SentColumn(header, None, "decoy", _cells(listed["decoys"][header], random)))
            random.shuffle(columns)
            yield Sender(schema, columns)


def _field(name: str, entry: Entry) -> Field:
    allowed = tuple(entry.values) if isinstance(entry.values, list) else None
    return Field(
        name=name, type=entry.type, description=entry.description, aliases=tuple(entry.aliases), allowed_values=allowed
    )


def _cells(values: str | list[str], random: Random) -> list[object]:
    return [random.choice(values) if isinstance(values, list) else _VALUES[values](random) for _ in range(ROWS)]


def _column(name: str, entry: Entry, random: Random) -> SentColumn:
    parts = name.split("_")
    spaced = " ".join(parts)
    at = random.randrange(1, len(spaced) - 1)
    headers = {
        "casing": random.choice([name.upper(), spaced.title(), spaced.title().replace(" ", "")]),
        "alias": random.choice(entry.aliases),
        "paraphrase": random.choice(entry.paraphrases),
        "foreign": random.choice(entry.foreign),
        "abbreviation": "_".join(random.choice([p[:3], p[:4], p[0] + re.sub("[aeiou]", "", p[1:])]) for p in parts),
        "typo": spaced[:at] + random.choice([spaced[at + 1] + spaced[at], spaced[at + 1]]) + spaced[at + 2 :],
    }
    if len(parts) > 1:
        headers["reversal"] = " ".join(reversed(parts))
    if unit := _UNITS.get(str(entry.values)):
        headers["unit"] = f"{spaced.title()} {unit}"
    perturbation = random.choice(list(headers))
    return SentColumn(headers[perturbation], name, perturbation, _cells(entry.values, random))
