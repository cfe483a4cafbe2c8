"""One change to a schema, decided once for all its feeds: sixty feeds do not cost sixty reviews."""

import hashlib
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from schemagate_dagster import matching, values
from schemagate_dagster.domain import approval
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.changes import spec_changes
from schemagate_dagster.domain.errors import Invalid, NotFound, Refused
from schemagate_dagster.domain.events import Rejected, Switched
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.rules import Filter
from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState, SpecState, SpecStatus
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.decisions import approve as approving
from schemagate_dagster.pipeline.decisions import backfill
from schemagate_dagster.pipeline.people.access import authorize
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import baseline, staging
from schemagate_dagster.pipeline.steps.propose import put_on_record
from schemagate_dagster.pipeline.tables.compatibility import require_room, using


@dataclass(frozen=True)
class NewField:
    """What one layout does with a field that the schema gains."""

    field: str
    feed: str
    layout: int
    """The spec that the layout has until now."""
    file: str
    """A file in that layout."""
    source: str | None
    """The column that fills it. None if it stays empty."""


@dataclass(frozen=True)
class SchemaChange:
    schema: str
    specs: Sequence[tuple[str, SpecState]]
    """Each open spec that holds only this change, with its feed. A feed's last one follows its active spec."""
    diff: dict[str, list[str]]
    """Each line, with the feeds to which it applies."""
    apart: Sequence[str]
    """Feeds in which the change alters a mapping, so that each needs a review of its own."""
    new_fields: Sequence[NewField] = ()
    unusable: Sequence[tuple[str, int]] = ()
    """Earlier layouts that cannot follow without a review of their own, each as its feed and spec."""

    @property
    def digest(self) -> str:
        return hashlib.sha256(" ".join(spec.digest for _, spec in self.specs).encode()).hexdigest()

    @property
    def pending(self) -> list[SpecState]:
        return [spec for _, spec in self.specs if spec.status is SpecStatus.PENDING]


class _Successor(NamedTuple):
    base: SpecState
    example: Delivery
    spec: Spec | None


def propose(project: Project, actor: Actor, name: str) -> SchemaChange:
    schema = project.files.schema(name)
    values.check_schema(schema)
    require_room(project, contract := schema.contract())
    for feed in _feeds(project, name):
        with project.journal(feed) as journal:
            state = journal.state
            if not _is_behind(project, state, contract):
                continue
            successors = [
                successor
                for base in _layouts(project, state)
                for successor in _successors(project, state, base, schema)
            ]
            active = [successor.spec for successor in successors if successor.base is state.active]
            is_together = all(spec and spec.terms == project.files.config(feed).terms for spec in active)
            proposed = [spec for spec in state.open_specs() if spec.proposed.schema_change]
            earlier = {(spec.proposed.based_on, spec.proposed.delivery): spec for spec in proposed}
            for base, example, spec in successors:
                if spec is None or not is_together:
                    continue
                stale = earlier.pop((base.number, example.number), None)
                if not (stale and project.spec(stale) == spec):
                    replaced = stale if stale and stale.status is SpecStatus.PENDING else None
                    put_on_record(project, actor, spec, example, base, replaced, schema_change=True)
            # An edit to the aliases leaves the contract as it is, and may still undo a mapping.
            undone = [
                s for s in earlier.values() if s.status is SpecStatus.PENDING and _is_member(project, s, contract)
            ]
            journal.record(actor, *(Rejected(spec=s.number, comment="The schema has changed again.") for s in undone))
    return review(project, name)


def review(project: Project, name: str) -> SchemaChange:
    contract = project.files.schema(name).contract()
    specs: list[tuple[str, SpecState]] = []
    diff: dict[str, list[str]] = {}
    apart, new_fields, unusable = [], [], []
    for state in map(project.state, _feeds(project, name)):
        members = [spec for spec in state.specs.values() if _is_member(project, spec, contract)]
        members.sort(key=lambda spec: len(project.spec(spec).filled))
        members.sort(key=lambda spec: state.spec(spec.proposed.based_on or 0) is state.active)
        if not (members and state.spec(members[-1].proposed.based_on or 0) is state.active):
            apart += [state.name] if _is_behind(project, state, contract) else []
            continue
        followed = {spec.proposed.based_on for spec in members}
        unusable += [(state.name, base.number) for base in _layouts(project, state) if base.number not in followed]
        for spec in members:
            specs.append((state.name, spec))
            new_fields += _new_fields(project, state, spec)
            for line in spec_changes(project.spec(state.spec(spec.proposed.based_on or 0)), project.spec(spec)):
                diff[line] = list(dict.fromkeys([*diff.get(line, []), state.name]))
    return SchemaChange(name, specs, diff, apart, new_fields, unusable)


def approve(project: Project, actor: Actor, name: str, comment: str = "", digest: str | None = None) -> SchemaChange:
    """One person's approval of every spec in the change. Run again after a failure, it does the rest."""
    change = _standing(project, name)
    if digest is not None and not (digest and change.digest.startswith(digest)):
        raise Refused(f"The change to {name} is not the one that you saw. Review it again before you approve.")
    mine = [spec for spec in change.pending if actor.person not in spec.approvers]
    if change.pending and not mine:
        raise Refused(f"{actor.name} has approved this change already, and counts once. Ask someone else.")
    for spec in mine:
        approving.approve(project, actor, spec.number, comment, spec.digest)
    return review(project, name)


def order_backfill(project: Project, actor: Actor, name: str, reason: str = "") -> list[str]:
    """A loaded delivery goes by the successor of the spec that loaded it, so no mapping changes. Gives the feeds."""
    contract, feeds = project.files.schema(name).contract(), _feeds(project, name)
    if (change := review(project, name)).pending:
        raise Refused(f"The change to {name} is not approved yet.", Suggestion(f"schema review {name}", "to see it"))
    held = (project.spec(spec).contract for feed in change.apart for spec in project.state(feed).specs.values())
    if feeds and change.apart == feeds and contract not in held:
        raise _unproposed(name)
    for feed in feeds:
        with project.journal(feed) as journal:
            state = journal.state
            specs = [
                s for s in state.specs.values() if approval.is_approved(s) and project.spec(s).contract == contract
            ]
            # Layouts that map alike may differ in a column for a new field, so each one's own successor comes first.
            for follows, spec in product((_descends, _succeeds), reversed(specs)):
                behind = _behind(project, state, contract)
                heir_to = {old for old in set(behind.values()) if follows(project, state, spec, state.spec(old))}
                if numbers := [number for number, old in behind.items() if old in heir_to]:
                    backfill.order(project, actor, spec.number, numbers, reason)
    return feeds


def left_behind(project: Project, name: str) -> dict[str, list[int]]:
    """By feed, the loaded deliveries that neither follow today's schema nor are ordered to."""
    contract = project.files.schema(name).contract()
    behind = {feed: list(_behind(project, project.state(feed), contract)) for feed in _feeds(project, name)}
    return {feed: numbers for feed, numbers in behind.items() if numbers}


def switch(project: Project, actor: Actor, name: str) -> SchemaChange:
    """The specs of a feed's earlier layouts are switched to in passing, so that those layouts may still return."""
    change = _standing(project, name)
    if change.pending:
        raise Refused(f"The change to {name} is not approved yet.", Suggestion(f"schema review {name}", "to see it"))
    contract = project.files.schema(name).contract()
    for feed in dict(change.specs):
        authorize(project, actor, "operator", feed)
    for feed in dict(change.specs):
        with project.journal(feed) as journal, using(project, contract):
            specs = [journal.state.spec(spec.number) for owner, spec in change.specs if owner == feed]
            journal.record(actor, *(Switched(spec=spec.number) for spec in specs if approval.is_approved(spec)))
    return change


def _new_fields(project: Project, state: FeedState, successor: SpecState) -> list[NewField]:
    base = state.spec(successor.proposed.based_on or 0)
    spec, known = project.spec(successor), project.spec(base).contract.by_name
    file, sources = (
        state.delivery(successor.proposed.delivery).file,
        {name: p.source for name, p in spec.mapped.items()},
    )
    gained = [name for name in spec.contract.by_name if name not in known]
    return [NewField(name, state.name, base.number, file, sources.get(name)) for name in gained]


def _standing(project: Project, name: str) -> SchemaChange:
    if not (change := review(project, name)).specs:
        raise _unproposed(name)
    return change


def _unproposed(name: str) -> NotFound:
    return NotFound(f"No change to {name} is proposed.", Suggestion(f"schema propose {name}", "after editing it"))


def _feeds(project: Project, name: str) -> list[str]:
    return [feed for feed in project.files.feed_names() if project.files.feed(feed).schema_name == name]


def _is_behind(project: Project, state: FeedState, contract: Schema) -> bool:
    return state.active is not None and project.spec(state.active).contract != contract


def _is_member(project: Project, spec: SpecState, contract: Schema) -> bool:
    return spec.is_schema_change and spec.is_open and project.spec(spec).contract == contract


def _layouts(project: Project, state: FeedState) -> list[SpecState]:
    """For each way in which files were or may be mapped, its newest spec. The active one comes last."""
    used = {verdict.spec for d in state.with_status(DeliveryStatus.LOADED) if (verdict := state.verdict(d))}
    used |= {spec.number for spec in baseline.layouts(project, state)}
    # A layout that an earlier change has brought up to date goes on by its successor.
    used -= {
        spec.proposed.based_on
        for spec in state.specs.values()
        if spec.is_schema_change and spec.was_active and spec.number in used
    }
    earlier = [spec for spec in state.specs.values() if spec.number in used and spec.status is SpecStatus.SUPERSEDED]
    newest: dict[Hashable, SpecState] = {}
    for spec in [*earlier, *filter(None, [state.active])]:
        body = project.spec(spec)
        # A column that no field uses today may fill a new one.
        layout = _mapping(body), body.reading.model_dump_json(), frozenset(header_key(p.source) for p in body.proposals)
        newest.pop(layout, None)
        newest[layout] = spec
    return list(newest.values())


def _mapping(spec: Spec) -> Hashable:
    """What decides a field's values, apart from the schema."""
    columns = frozenset((header_key(p.source), p.target, p.read_as) for p in spec.mapped.values())
    rules = tuple(rule.model_dump_json() for rule in spec.rules)
    return columns, rules, spec.reading.options.model_dump_json(), spec.terms.load, spec.terms.timezone


def _behind(project: Project, state: FeedState, contract: Schema) -> dict[int, int]:
    """The spec that loaded each delivery that does not follow the contract, and is not ordered to."""
    current = {number for number, spec in state.specs.items() if project.spec(spec).contract == contract}
    loaded = [d for d in state.with_status(DeliveryStatus.LOADED) if not current & {*d.loads.values(), d.reload}]
    return {delivery.number: verdict.spec for delivery in loaded if (verdict := state.verdict(delivery))}


def _descends(project: Project, state: FeedState, new: SpecState, old: SpecState) -> bool:
    """It comes from the old one by changes to the schema alone."""
    if not (new.is_schema_change and new.proposed.based_on):
        return False
    base = state.spec(new.proposed.based_on)
    return base is old or _descends(project, state, base, old)


def _succeeds(project: Project, state: FeedState, new: SpecState, old: SpecState) -> bool:
    """It maps as the old one does, or it brought such a spec in line with the schema."""
    spec = project.spec(new)
    base = project.spec(state.spec(new.proposed.based_on or new.number))
    mapping = _mapping(project.spec(old))
    return _mapping(spec) == mapping or (base.contract != spec.contract and _mapping(base) == mapping)


def _successors(project: Project, state: FeedState, base: SpecState, schema: Schema) -> list[_Successor]:
    """One for each way in which the base's files fill the new fields.

    A column that no field used may have come or gone without a new spec.
    """
    old = project.spec(base)
    first = next(_examples(state, base), state.delivery(base.proposed.delivery))
    gains = bool(schema.by_name.keys() - old.contract.by_name.keys())
    others = [d for d in state.accepted() if gains and (v := state.verdict(d)) and v.spec == base.number]
    shapes: dict[str | None, Delivery] = {}
    for delivery in (first, *others):
        shapes.setdefault(delivery.staged.fingerprint if delivery.staged else None, delivery)
    successors: dict[Hashable, _Successor] = {}
    for example in shapes.values():
        staged = staging.stored(project, example, old.reading)
        spec = _upgraded(project, old, schema, staged.profile) if staged else None
        successors.setdefault(spec and _mapping(spec), _Successor(base, example, spec))
    return list(successors.values())


def _upgraded(project: Project, old: Spec, schema: Schema, profile: Profile) -> Spec | None:
    """The old spec under the new contract. None if a person must look at the mapping."""
    contract, fields = schema.contract(), schema.by_name
    proposals = []
    for proposal in old.proposals:
        if proposal.target and proposal.target not in fields:
            proposal = proposal.but(target=None, choices=(), read_as=None, rationale="Its field is retired.")
        elif proposal.target and fields[proposal.target].type != old.contract.by_name[proposal.target].type:
            proposal = values.settle(proposal, contract, profile, old)
        proposals.append(proposal.but(extension=None) if contract.extensions == "drop" else proposal)
    rules = tuple(rule for rule in old.rules if isinstance(rule, Filter) or rule.field in fields)
    spec = old.but(terms=old.terms.but(contract=contract), proposals=tuple(proposals), rules=rules, notes=())
    spec = _with_new_fields(project, spec, old, schema, profile)
    try:
        for rule in rules:
            values.check_rule(rule, spec.but(rules=tuple(r for r in rules if r is not rule)), profile.layout)
    except Invalid:
        return None
    # A field that goes while another comes may be a rename, which only a person can map.
    renamed = old.filled - set(fields) and set(fields) - set(old.contract.by_name)
    return None if renamed or spec.missing or any(p.needs_decision for p in spec.proposals) else spec


def _with_new_fields(project: Project, spec: Spec, old: Spec, schema: Schema, profile: Profile) -> Spec:
    """Maps each free column that a new field's name or alias names. No model is asked."""
    if not (gained := [field for field in schema.fields if field.name not in old.contract.by_name]):
        return spec
    columns = {p.source: column.name for p in spec.proposals if (column := profile.column(p.source))}
    taken = {columns[p.source]: p for p in spec.mapped.values() if p.source in columns}
    # The fields that are filled stay in, so that the matcher sees what a whole proposal would.
    offered = schema.but(fields=tuple(f for f in schema.fields if f in gained or f.name in spec.mapped))
    matched = matching.propose(profile, offered, project.settings.but(provider="none"), carried=taken)
    named = {
        header_key(p.source): values.settle(p, spec.contract, profile, old)
        for p in matched.proposals
        if p.source not in taken and (p.target or p.doubts) and p.target not in old.contract.by_name
    }
    kept = [named.pop(header_key(p.source), p) for p in spec.proposals if p.target or p.source in columns]
    return spec.but(proposals=(*kept, *named.values()))


def _examples(state: FeedState, base: SpecState) -> Iterator[Delivery]:
    yield from (d for d in [state.delivery(base.proposed.delivery)] if not d.purged)
    yield from (d for d in reversed(state.accepted()) if d.is_cleared(base.number))
