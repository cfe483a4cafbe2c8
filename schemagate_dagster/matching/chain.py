"""Facts first, then a model for what is left, then extensions."""

from collections.abc import Mapping
from dataclasses import dataclass

from schemagate_dagster.domain.profile import ColumnProfile, Profile
from schemagate_dagster.domain.rules import ValueMap
from schemagate_dagster.domain.schema import Field, Schema
from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.domain.spec import MODEL_DOUBT, Candidate, ModelTrace, Proposal, Tier
from schemagate_dagster.matching.facts import Names
from schemagate_dagster.matching.fitting import fit, value_map
from schemagate_dagster.matching.knowledge import Knowledge
from schemagate_dagster.matching.names import ExtensionNames
from schemagate_dagster.matching.offline.rivals import Rivals
from schemagate_dagster.matching.protocol import FULL_FIT, VETO_BELOW, Provider, Question
from schemagate_dagster.matching.providers import load_provider
from schemagate_dagster.matching.screening import screened_answer
from schemagate_dagster.matching.units import unit_doubts

_NO_KNOWLEDGE = Knowledge()
_STRENGTH = {tier: -place for place, tier in enumerate(Tier)}


@dataclass(frozen=True)
class Matched:
    proposals: tuple[Proposal, ...]
    """One for each column, in file order."""
    rules: tuple[ValueMap, ...] = ()
    notes: tuple[str, ...] = ()


def propose(
    profile: Profile,
    schema: Schema,
    settings: Settings,
    knowledge: Knowledge = _NO_KNOWLEDGE,
    carried: Mapping[str, Proposal] | None = None,
) -> Matched:
    """`carried` holds, by column name, the proposals that an expand spec keeps. They come back unchanged."""
    chain = Chain(profile, schema, settings, carried or {})
    provider = load_provider(settings)
    chain.apply_facts()
    if provider:
        chain.ask(provider, knowledge)
    return chain.finish()


@dataclass(frozen=True)
class _Claim:
    column: ColumnProfile
    field: Field
    proposal: Proposal
    whole: bool = True

    @property
    def rank(self) -> tuple[float, int]:
        return self.proposal.confidence, _STRENGTH[self.proposal.tier]


class Chain:
    """One file's columns on their way to proposals. A field that one step fills is closed to the next."""

    def __init__(self, profile: Profile, schema: Schema, settings: Settings, carried: Mapping[str, Proposal]) -> None:
        columns = profile.columns
        self._columns = columns
        self._layout = profile.layout
        self._schema = schema
        self._settings = settings
        self._carried = {column.name: carried[column.name] for column in columns if column.name in carried}
        self._won: dict[str, _Claim] = {}
        self._taken = {p.target: p.header for p in self._carried.values() if p.target}
        self._unmapped = {
            c.name: Proposal(source=c.name, header=c.header, rationale="No field matches it.") for c in columns
        }
        self._named: set[str] = set()
        self._notes: list[str] = []
        self._names = Names(schema)

    def apply_facts(self) -> None:
        claims = []
        for column in self._open_columns():
            for fact in self._names.facts(column.header or column.name):
                proposal = Proposal(
                    source=column.name,
                    header=column.header,
                    tier=fact.tier,
                    confidence=getattr(self._settings.confidence, fact.tier.value),
                    resolver=fact.tier.value,
                    rationale=fact.rationale,
                )
                if checked := self._checked(column, fact.field, proposal):
                    claims.append(_Claim(column, fact.field, checked, fact.whole))
                    self._named.add(column.name)
        self._award(claims)

    def ask(self, provider: Provider, knowledge: Knowledge) -> None:
        columns = {column.name: column for column in self._open_columns()}
        question = Question(self._schema, list(columns.values()), dict(self._taken), knowledge, fit)
        if not question.columns or not question.fields:
            return
        answer = screened_answer(provider, self._settings.provider, question)
        self._notes += answer.notes
        fields, claims = self._schema.by_name, []
        for guess in answer.guesses:
            column = columns[guess.source]
            if guess.target is None:
                self._explain(column, guess.rationale or "No field matches it.", guess.runners_up)
                continue
            proposal = Proposal(
                source=column.name,
                header=column.header,
                tier=Tier.MODEL,
                confidence=min(guess.confidence, self._settings.confidence.model_cap),
                resolver=self._settings.provider,
                rationale=guess.rationale or f"Proposed by {answer.model_id}.",
                evidence=guess.evidence,
                runners_up=guess.runners_up,
                model=ModelTrace(
                    model_id=answer.model_id, prompt_version=answer.prompt_version, raw_confidence=guess.confidence
                ),
            )
            if checked := self._checked(column, fields[guess.target], proposal):
                claims.append(_Claim(column, fields[guess.target], checked))
        self._award(claims)

    def finish(self) -> Matched:
        extensions = ExtensionNames([p.extension for p in self._carried.values() if p.extension])
        rivals = Rivals(c for c in self._columns if c.name not in self._won and c.name not in self._carried)
        proposals: list[Proposal] = []
        for column in self._columns:
            unmapped = self._unmapped[column.name]
            if column.name in self._carried:
                proposals.append(self._carried[column.name])
            elif claim := self._won.get(column.name):
                doubts = (*claim.proposal.doubts, *unmapped.doubts, rivals.doubt(column, claim.field))
                proposals.append(claim.proposal.but(doubts=tuple(filter(None, doubts))))
            elif self._schema.extensions == "drop":
                proposals.append(unmapped)
            else:
                proposals.append(unmapped.but(extension=extensions.take(column.header or column.name)))
        maps = (value_map(claim.column, claim.field) for claim in self._won.values())
        return Matched(tuple(proposals), tuple(filter(None, maps)), tuple(self._notes))

    def _open_columns(self) -> list[ColumnProfile]:
        return [c for c in self._columns if c.name not in self._carried and c.name not in self._named]

    def _explain(self, column: ColumnProfile, rationale: str, runners_up: tuple[Candidate, ...]) -> None:
        """Says why a column has no target, unless a vetoed name already does."""
        unmapped = self._unmapped[column.name]
        if not unmapped.doubts:
            self._unmapped[column.name] = unmapped.but(rationale=rationale, runners_up=runners_up)

    def _checked(self, column: ColumnProfile, field: Field, proposal: Proposal) -> Proposal | None:
        """The proposal after a look at the values, or None if they veto it."""
        policy, share = self._settings.confidence, fit(column, field)
        fitting = f"{int(share * 100)}% of its values fit {field.name} ({field.type})."
        if share < VETO_BELOW:
            self._explain(column, f"Only {fitting}", (Candidate(target=field.name, score=0),))
            if proposal.tier is not Tier.MODEL:
                unmapped = self._unmapped[column.name]
                doubt = f"The header names {field.name}, but only {fitting}"
                self._unmapped[column.name] = unmapped.but(doubts=(*unmapped.doubts, doubt))
            return None
        penalty = policy.compat_penalty if share < FULL_FIT else 0
        confidence = round(max(proposal.confidence - penalty, 0), 6)
        doubts = []
        if proposal.tier is Tier.MODEL:
            doubts.append(MODEL_DOUBT)
        elif confidence < policy.gate_threshold:
            doubts.append(f"Its confidence is under {policy.gate_threshold:g}: {fitting}")
        units = unit_doubts(column, field, self._layout)
        doubts += units
        if value_map(column, field):
            doubts.append(f"A proposed value map turns its values into the allowed values of {field.name}.")
        evidence = (*proposal.evidence, fitting if column.distinct else "The column is empty, so it fits any field.")
        return proposal.but(
            target=field.name,
            confidence=confidence,
            evidence=evidence,
            doubts=tuple(doubts),
            doubts_its_unit=bool(units),
        )

    def _award(self, claims: list[_Claim]) -> None:
        """Higher confidence wins, then the stronger tier. Equals are put in a likely order, and marked as a tie."""
        claims.sort(key=_preference, reverse=True)
        by_field: dict[str, list[_Claim]] = {}
        by_column: dict[str, list[_Claim]] = {}
        for claim in claims:
            by_field.setdefault(claim.field.name, []).append(claim)
            by_column.setdefault(claim.column.name, []).append(claim)
        winners = []
        for claim in claims:
            if claim.column.name in self._won:
                continue
            if holder := self._taken.get(claim.field.name):
                lost = Candidate(target=claim.field.name, score=claim.proposal.confidence)
                self._explain(claim.column, f"It matches {claim.field.name}, which '{holder}' fills.", (lost,))
                continue
            self._won[claim.column.name] = claim
            self._taken[claim.field.name] = claim.column.header or claim.column.name
            winners.append(claim)
        for claim in winners:
            rivals = [c for c in by_field[claim.field.name] if c.column.name not in self._won]
            others = [c for c in by_column[claim.column.name] if c is not claim]
            ties = [f"It ties with '{c.column.name}' for {c.field.name}." for c in rivals if c.rank == claim.rank]
            ties += [
                f"The header names {c.field.name} just as well."
                for c in others
                if (c.rank, c.whole) == (claim.rank, claim.whole) and c.field.name not in self._taken
            ]
            runners_up = tuple(Candidate(target=c.field.name, score=c.proposal.confidence) for c in others)
            proposal = claim.proposal.but(
                doubts=(*claim.proposal.doubts, *ties), runners_up=claim.proposal.runners_up or runners_up
            )
            self._won[claim.column.name] = _Claim(claim.column, claim.field, proposal)


def _preference(claim: _Claim) -> tuple[tuple[float, int], float, bool, bool, bool]:
    """After rank: the model's own confidence, the exact name, the whole header, and a column that is not empty."""
    raw = claim.proposal.model.raw_confidence if claim.proposal.model else 0
    return claim.rank, raw, claim.column.header == claim.field.name, claim.whole, claim.column.distinct > 0
