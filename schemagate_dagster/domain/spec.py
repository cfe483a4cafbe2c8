"""A spec: everything that decides a published value. Approvals are given to the hash of its JSON."""

from enum import StrEnum
from typing import Literal, Self

import pydantic

from schemagate_dagster.domain.layout import Layout, Reading, ReadOptions, header_key
from schemagate_dagster.domain.model import Model, Stored
from schemagate_dagster.domain.once import once
from schemagate_dagster.domain.profile import ReadAs
from schemagate_dagster.domain.questions import Question
from schemagate_dagster.domain.rules import FILLS_FIELD, Expression, Filter, Lookup, Rule
from schemagate_dagster.domain.schema import Schema

LoadMode = Literal["upsert", "append", "snapshot", "period"]
MODEL_DOUBT = "A model proposed it."


class Tier(StrEnum):
    """Strongest first."""

    HUMAN = "human"
    EXACT = "exact"
    DICTIONARY = "dictionary"
    SYNONYM = "synonym"
    RENAME = "rename"
    MODEL = "model"
    NONE = "none"


FACT_TIERS = (Tier.EXACT, Tier.DICTIONARY, Tier.SYNONYM)


class Candidate(Model):
    target: str
    score: float


class ModelTrace(Model):
    model_id: str
    prompt_version: str
    raw_confidence: float


class SourceShape(Model):
    """What a column was when it was approved. A change to any of it is drift of shape."""

    declared: str | None = None
    crs: str | None = None
    geometry_types: tuple[str, ...] = ()
    has_z: bool = False


class Proposal(Model):
    """One source column. It quotes no cell, so that a purge can leave specs alone."""

    source: str
    """The column's unique name in the layout."""
    header: str
    target: str | None = None
    extension: str | None = None
    """The `ext_` column that holds it as text. With no target and no extension, it is left out."""
    tier: Tier = Tier.NONE
    confidence: float = 0
    resolver: str = ""
    rationale: str = ""
    evidence: tuple[str, ...] = ()
    runners_up: tuple[Candidate, ...] = ()
    model: ModelTrace | None = None
    doubts: tuple[str, ...] = ()
    """Why it needs a decision of its own, apart from `choices`."""
    doubts_its_unit: bool = pydantic.Field(default=False, exclude_if=lambda doubted: not doubted)
    """One of the doubts is that it is in another unit than its field, which accepting alone does not mend."""
    choices: tuple[ReadAs, ...] = ()
    """Offered if the column reads two ways and nothing settles it."""
    read_as: ReadAs | None = None
    drops_time: bool = False
    shape: SourceShape = SourceShape()
    decided_by: str | None = None

    @property
    def needs_decision(self) -> bool:
        return bool((self.doubts and not self.decided_by) or (self.choices and not self.read_as))


class Terms(Model):
    """The part of a spec that comes from YAML. When the YAML differs from it, a new spec is due."""

    contract: Schema
    reading: ReadOptions = ReadOptions()
    load: LoadMode = "append"
    timezone: str = "UTC"
    """Of timestamps that state no offset."""
    tolerance: float = 0
    """The share of data rows that may be rejected without a hold."""
    empty_markers: tuple[str, ...] = ()
    """The schema's and the feed's."""
    date_field: str | None = None
    """The field that says which period a row is for. By default, the contract's date fields must agree."""


class Spec(Stored):
    feed: str
    terms: Terms
    reading: Reading = Reading()
    """It follows the likeliest choice of each question that is still open."""
    questions: tuple[Question, ...] = ()
    proposals: tuple[Proposal, ...]
    rules: tuple[Rule, ...] = ()
    notes: tuple[str, ...] = ()
    """What the reviewer should know about the matching, such as a provider's outage."""

    @property
    def contract(self) -> Schema:
        return self.terms.contract

    @property
    @once
    def mapped(self) -> dict[str, Proposal]:
        """By target."""
        return {proposal.target: proposal for proposal in self.proposals if proposal.target}

    @property
    def computed(self) -> set[str]:
        """The fields that a rule fills."""
        return {rule.field for rule in self.rules if isinstance(rule, FILLS_FIELD)}

    @property
    def filled(self) -> set[str]:
        """The fields that get values, from a column or a rule."""
        return set(self.mapped) | self.computed

    @property
    def missing(self) -> list[str]:
        """The required fields that nothing fills."""
        filled = self.filled
        return [f.name for f in self.contract.fields if self.contract.is_required(f) and f.name not in filled]

    @property
    def open_questions(self) -> list[Question]:
        return [question for question in self.questions if question.answer is None]

    def depends_on_code_page(self, layout: Layout) -> bool:
        """Whether it would publish text from the file that no approved code page has decoded."""
        unknown = set(map(header_key, layout.unknown_text_columns))
        fields = self.contract.by_name
        # A number or a date is checked when it is typed, and a wrong sign beside it is rejected.
        texts = (p for p in self.proposals if p.extension or (p.target and fields[p.target].type == "string"))
        is_computed = any(isinstance(rule, Expression | Filter | Lookup) for rule in self.rules)
        return bool(unknown) and (is_computed or any(header_key(p.source) in unknown for p in texts))

    def rules_of(self, field: str | None) -> list[Rule]:
        return [rule for rule in self.rules if not isinstance(rule, Filter) and rule.field == field]

    def answered(self) -> Self:
        """As if each open question had its first answer, so that the rows can be tried."""
        asked = (p.but(read_as=p.choices[0]) if p.choices and not p.read_as else p for p in self.proposals)
        return self.but(proposals=tuple(asked))
