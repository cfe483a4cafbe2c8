"""A spec's answers about values, and the hashes by which they name cells."""

import hashlib
import re
from collections.abc import Iterable

from schemagate_dagster.domain.meanings import REJECTED, Meaning, Treatment
from schemagate_dagster.domain.rules import FILLS_FIELD, Scale
from schemagate_dagster.domain.schema import Field, FieldType
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.engine import literal
from schemagate_dagster.values.parsing.sql import one_of
from schemagate_dagster.values.validation import columns_used

NUMBERS: tuple[FieldType, ...] = ("integer", "number")
DATES: tuple[FieldType, ...] = ("date", "datetime")
# -999.0 is -999, and midnight is its day. Three zeros stay, since they may be thousands.
_PADDING = r"(?:[ T]00?:00(?::00(?:\.0+)?)?|[.,](?:00?|0{4,}))$"


def hash_of(text: str) -> str:
    """A spec names a cell by this, since a purge cannot reach a spec."""
    unpadded = re.sub(_PADDING, "", text)
    return hashlib.md5(unpadded.encode(), usedforsecurity=False).hexdigest()


def hash_sql(text: str) -> str:
    return f"md5(regexp_replace(coalesce({text}, ''), {literal(_PADDING)}, ''))"


def has_hash_sql(text: str, hashes: Iterable[str]) -> str:
    return one_of(hash_sql(text), hashes)


def answers_for(spec: Spec, kind: str, field: Field) -> list[Meaning]:
    """Oldest first. An open question counts with its likeliest choice, so that its rows can be tried."""
    chosen = (question.chosen.meaning for question in spec.questions if question.kind == kind)
    return [meaning for meaning in chosen if meaning and meaning.covers(field)]


def is_answered_with(does: Treatment, spec: Spec, kind: str, field: Field) -> bool:
    return any(meaning.does == does for meaning in answers_for(spec, kind, field))


def neighbour_answers(spec: Spec, kind: str, field: Field) -> tuple[str, dict[str, str]] | None:
    """The column that the field depends on, and the factor or zone for the hash of each value that is not rejected."""
    meanings = [meaning for meaning in answers_for(spec, kind, field) if meaning.does != "unrelated"]
    if not meanings:
        return None
    accepted = {hashed: meant for meaning in meanings for hashed, meant in meaning.marks.items() if meant != REJECTED}
    return meanings[0].beside or "", accepted


def columns_beside(spec: Spec) -> set[str]:
    """The neighbouring columns that the spec's answers read."""
    chosen = (question.chosen.meaning for question in spec.questions)
    in_use = (meaning for meaning in chosen if meaning and spec.filled.intersection(meaning.fields))
    return {meaning.beside for meaning in in_use if meaning.beside and meaning.does != "unrelated"}


def inputs_of(spec: Spec, field: str) -> list[str]:
    """The sender's columns that a field comes from."""
    if fillers := [rule for rule in spec.rules_of(field) if isinstance(rule, FILLS_FIELD)]:
        return sorted(columns_used(fillers[-1]))
    return [proposal.source for proposal in spec.proposals if proposal.target == field]


def scale_of(spec: Spec, field: str) -> Scale | None:
    return next((rule for rule in spec.rules_of(field) if isinstance(rule, Scale)), None)
