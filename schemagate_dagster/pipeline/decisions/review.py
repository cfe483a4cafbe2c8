"""A reviewer's changes to a pending spec: decisions on columns, and rules. Each gives the spec a new digest."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from schemagate_dagster import matching, values
from schemagate_dagster.domain import approval
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Invalid, NotFound, Refused
from schemagate_dagster.domain.events import Edited, EditKind
from schemagate_dagster.domain.profile import Profile, ReadAs
from schemagate_dagster.domain.rules import FILLS_FIELD, Lookup, Reshape, Rule, ValueMap
from schemagate_dagster.domain.spec import Proposal, Spec, Tier
from schemagate_dagster.domain.state import FeedState, SpecState
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.people.access import deciding
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import carrying, meaning, propose, staging
from schemagate_dagster.pipeline.tables import masters

_RULED = "A rule fills {} instead."
"""The rationale by which a column is found again when that rule is removed."""


@dataclass
class _Edit:
    feed: FeedState
    state: SpecState
    spec: Spec
    profile: Profile

    def get(self, number: int) -> Proposal:
        return self.state.numbered(self.spec)[number]

    def put(self, number: int, proposal: Proposal) -> None:
        numbered = self.state.numbered(self.spec) | {number: proposal}
        self.spec = self.spec.but(proposals=tuple(numbered.values()))

    def holder(self, field: str) -> int | None:
        numbered = self.state.numbered(self.spec).items()
        return next((number for number, proposal in numbered if proposal.target == field), None)


def accept(
    project: Project, actor: Actor, numbers: Sequence[int], read_as: Sequence[ReadAs] = (), comment: str = ""
) -> list[SpecState]:
    by_spec: dict[int, list[int]] = {}
    for number in numbers:
        by_spec.setdefault(project.spec_of_proposal(number), []).append(number)
    edited = []
    for spec, ids in by_spec.items():
        with _editing(project, actor, spec, "accept", ids, comment) as edit:
            if read_as and not any(edit.get(number).choices for number in ids):
                raise Invalid("--read-as answers a column that reads two ways, and none of these does. Leave it out.")
            for number in ids:
                edit.put(number, _answered(number, edit.get(number), read_as).but(decided_by=actor.name))
        edited.append(edit.state)
    return edited


def override(project: Project, actor: Actor, number: int, target: str, reason: str) -> SpecState:
    """The column that held the target, if one did, becomes an extension, or is dropped if the field is sensitive."""
    with _editing(project, actor, project.spec_of_proposal(number), "override", [number], reason) as edit:
        old, contract = edit.get(number), edit.spec.contract
        if target not in contract.by_name:
            raise NotFound(f"'{target}' is not a field of {contract.name}, which has: {', '.join(contract.by_name)}.")
        if target in edit.spec.computed:
            raise Refused(f"A rule fills {target}.", Suggestion(f"rule list {edit.state.number}", "to remove it first"))
        if old.target == target:  # Saved unchanged, it keeps its answers.
            edit.put(number, old.but(decided_by=actor.name))
            return edit.state
        _vacate(edit, actor, target, f"'{old.source}' fills {target} instead.")
        _map(project, edit, number, _by_hand(old, actor, reason).but(target=target, confidence=1.0))
        if column := edit.profile.column(old.source):
            proposed = matching.value_map(column, contract.by_name[target])
            edit.spec = edit.spec.but(rules=matching.with_value_map(edit.spec.rules, proposed))
    return edit.state


def demote(project: Project, actor: Actor, number: int, reason: str, drop: bool = False) -> SpecState:
    with _editing(project, actor, project.spec_of_proposal(number), "demote", [number], reason) as edit:
        _unmap(edit, actor, number, reason, drop)
    return edit.state


def add_rule(
    project: Project, actor: Actor, spec: int, rule: Rule, comment: str = "", joins: bool = False
) -> SpecState:
    """A rule that fills a field takes it over, and filters add up. Any other replaces or `joins` one of its kind."""
    with _editing(project, actor, spec, "add-rule", [], comment) as edit:
        rule = _joined(rule, edit.spec.rules) if joins else rule
        if isinstance(rule, FILLS_FIELD):
            _vacate(edit, actor, rule.field, _RULED.format(rule.field))
        edit.spec = edit.spec.but(rules=tuple(old for old in edit.spec.rules if not _supersedes(rule, old)))
        values.check_rule(rule, edit.spec, edit.profile.layout)
        if isinstance(rule, Lookup):
            masters.check_lookup(project.files, rule, edit.spec.contract)
        edit.spec = edit.spec.but(rules=(*edit.spec.rules, rule))
    return edit.state


def remove_rule(project: Project, actor: Actor, spec: int, position: int, comment: str = "") -> SpecState:
    """Rules count from 1."""
    with _editing(project, actor, spec, "remove-rule", [], comment) as edit:
        rules = edit.spec.rules
        if not 1 <= position <= len(rules):
            raise NotFound(f"Spec {spec} has no rule {position}.", Suggestion(f"rule list {spec}", "to list them"))
        edit.spec = edit.spec.but(rules=rules[: position - 1] + rules[position:])
        if isinstance(removed := rules[position - 1], FILLS_FIELD):
            _give_back(project, edit, actor, removed.field)
    return edit.state


@contextmanager
def _editing(
    project: Project, actor: Actor, spec: int, change: EditKind, proposals: Sequence[int], comment: str
) -> Iterator[_Edit]:
    feed = project.feed_of_spec(spec)
    with deciding(project, actor, "reviewer", feed) as journal:
        state = journal.state.spec(spec)
        if proposals:
            approval.require_reviewer(state, actor)
        else:
            approval.require_pending(state)  # the proposer may write rules, which others then approve
        before = project.spec(state)
        delivery = journal.state.delivery(state.proposed.delivery)
        staged = staging.required(project, delivery, before.reading)
        edit = _Edit(journal.state, state, before, staged.profile)
        yield edit
        if edit.spec != before:
            after = carrying.reopened(edit.spec, before)
            if change != "accept":
                after = meaning.asked(after, before, {}, staged, delivery)
            digest, illustrated = propose.archived(project, after, spec, delivery.number)
            edited = Edited(spec=spec, digest=digest, change=change, proposals=tuple(proposals), comment=comment)
            journal.record(actor, edited, *illustrated)


def _answered(number: int, proposal: Proposal, read_as: Sequence[ReadAs]) -> Proposal:
    answers = [choice for choice in proposal.choices if choice in read_as]
    if len(answers) > 1 or (proposal.choices and not (answers or proposal.read_as)):
        ways = (Suggestion(f"accept {number} --read-as {way}", f"if it is {way}") for way in proposal.choices)
        raise Refused(f"Proposal {number} ('{proposal.source}') reads two ways.", *ways)
    return proposal.but(read_as=answers[0]) if answers else proposal


def _by_hand(old: Proposal, actor: Actor, reason: str) -> Proposal:
    was = (f"It was proposed for {old.target} ({old.tier}).",) if old.target and old.tier is not Tier.HUMAN else ()
    return Proposal(
        source=old.source,
        header=old.header,
        tier=Tier.HUMAN,
        resolver="human",
        rationale=reason,
        evidence=was,
        runners_up=old.runners_up,
        decided_by=actor.name,
    )


def _map(project: Project, edit: _Edit, number: int, proposal: Proposal) -> None:
    approved = project.spec(edit.feed.active) if edit.feed.active else None
    edit.put(number, values.settle(proposal, edit.spec.contract, edit.profile, approved))


def _give_back(project: Project, edit: _Edit, actor: Actor, field: str) -> None:
    """The column needs a decision, since it may have had none before the rule displaced it."""
    for number, old in edit.state.numbered(edit.spec).items():
        if not old.target and old.rationale == _RULED.format(field):
            restored = _by_hand(old, actor, f"It filled {field} before a rule did.")
            doubts = (f"The rule that filled {field} was removed, so this column fills it again.",)
            _map(project, edit, number, restored.but(target=field, confidence=1.0, doubts=doubts, decided_by=None))
            return


def _unmap(edit: _Edit, actor: Actor, number: int, reason: str, drop: bool) -> None:
    old = edit.get(number)
    taken = {proposal.extension for proposal in edit.spec.proposals if proposal.extension}
    kept = not drop and edit.spec.contract.extensions == "keep"
    extension = (old.extension or matching.extension_name(old.header or old.source, taken)) if kept else None
    edit.put(number, _by_hand(old, actor, reason).but(extension=extension))


def _vacate(edit: _Edit, actor: Actor, field: str, reason: str) -> None:
    if (holder := edit.holder(field)) is not None:
        _unmap(edit, actor, holder, reason, drop=field in edit.spec.contract.sensitive_fields)


def _supersedes(new: Rule, old: Rule) -> bool:
    if new.kind == "filter" or old.kind == "filter":
        return new == old
    both_fill = isinstance(new, FILLS_FIELD) and isinstance(old, FILLS_FIELD)
    return new.field == old.field and (new.kind == old.kind or both_fill)


def _joined(new: Rule, old_rules: Sequence[Rule]) -> Rule:
    """A further pair, spelling or step adds to those that the field has."""
    for old in old_rules:
        if isinstance(new, ValueMap) and isinstance(old, ValueMap) and old.field == new.field:
            return new.but(values=old.values | new.values)
        if isinstance(new, Lookup) and isinstance(old, Lookup) and old.field == new.field:
            return new.but(spellings=old.spellings | new.spellings)
        if isinstance(new, Reshape) and isinstance(old, Reshape) and old.field == new.field:
            return new.but(steps=tuple(dict.fromkeys(old.steps + new.steps)))
    return new
