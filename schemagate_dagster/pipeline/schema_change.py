"""One change to a schema, decided once for all its feeds: sixty feeds do not cost sixty reviews."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from schemagate_dagster import values
from schemagate_dagster.domain import approval
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Invalid, NotFound, Refused
from schemagate_dagster.domain.events import Switched
from schemagate_dagster.domain.evolution import require_undropped
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.rules import Filter
from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState, SpecState, SpecStatus
from schemagate_dagster.pipeline import approve as approving
from schemagate_dagster.pipeline import backfill, staging
from schemagate_dagster.pipeline.access import authorize
from schemagate_dagster.pipeline.changes import spec_changes
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.propose import put_on_record
from schemagate_dagster.pipeline.setup import current_terms
from schemagate_dagster.pipeline.tables import require_room


@dataclass(frozen=True)
class SchemaChange:
    schema: str
    specs: Sequence[tuple[str, SpecState]]
    """Each open spec that holds only this change, with its feed. A feed's last one follows its active spec."""
    diff: dict[str, list[str]]
    """Each line, with the feeds to which it applies."""
    apart: Sequence[str]
    """Feeds in which the change alters a mapping, so that each needs a review of its own."""

    @property
    def digest(self) -> str:
        return hashlib.sha256(" ".join(spec.digest for _, spec in self.specs).encode()).hexdigest()

    @property
    def pending(self) -> list[SpecState]:
        return [spec for _, spec in self.specs if spec.status is SpecStatus.PENDING]


def propose(project: Project, actor: Actor, name: str) -> SchemaChange:
    schema = project.files.schema(name)
    values.check_schema(schema)
    require_room(project, contract := schema.contract())
    for feed in _feeds(project, name):
        with project.journal(feed) as journal:
            state = journal.state
            if not _is_behind(project, state, contract):
                continue
            upgrades = [(base, *_upgraded(project, state, base, contract)) for base in _layouts(project, state)]
            if upgrades[-1][2] is None or upgrades[-1][2].terms != current_terms(project, feed):
                continue
            earlier = {s.proposed.based_on: s for s in state.specs.values() if s.is_open and s.proposed.schema_change}
            for base, example, spec in upgrades:
                stale = earlier.get(base.number)
                if spec and not (stale and project.spec(stale) == spec):
                    replaced = stale if stale and stale.status is SpecStatus.PENDING else None
                    put_on_record(project, actor, spec, example, base, replaced, schema_change=True)
    return review(project, name)


def review(project: Project, name: str) -> SchemaChange:
    contract = project.files.schema(name).contract()
    specs: list[tuple[str, SpecState]] = []
    diff: dict[str, list[str]] = {}
    apart = []
    for state in map(project.state, _feeds(project, name)):
        members = [spec for spec in state.specs.values() if _is_member(project, spec, contract)]
        members.sort(key=lambda spec: state.spec(spec.proposed.based_on or 0) is state.active)
        if not (members and state.spec(members[-1].proposed.based_on or 0) is state.active):
            apart += [state.name] if _is_behind(project, state, contract) else []
            continue
        for spec in members:
            specs.append((state.name, spec))
            for line in spec_changes(project.spec(state.spec(spec.proposed.based_on or 0)), project.spec(spec)):
                diff[line] = list(dict.fromkeys([*diff.get(line, []), state.name]))
    return SchemaChange(name, specs, diff, apart)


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
    """Each loaded delivery goes by the newest spec of today's schema that fits it. Returns the feeds."""
    contract, feeds = project.files.schema(name).contract(), _feeds(project, name)
    if review(project, name).pending:
        raise Refused(f"The change to {name} is not approved yet. See: schemagate schema review {name}")
    for feed in feeds:
        with project.journal(feed) as journal:
            state = journal.state
            specs = [
                s for s in state.specs.values() if approval.is_approved(s) and project.spec(s).contract == contract
            ]
            current = {spec.number for spec in specs}
            for spec in reversed(specs):
                loaded = state.with_status(DeliveryStatus.LOADED)
                if behind := [d.number for d in loaded if not current & {d.loads.get(contract.table), d.reload}]:
                    backfill.order(project, actor, spec.number, behind, reason)
    return feeds


def switch(project: Project, actor: Actor, name: str) -> SchemaChange:
    """The specs of a feed's earlier layouts are switched to in passing, so that those layouts may still return."""
    change = _standing(project, name)
    if change.pending:
        raise Refused(f"The change to {name} is not approved yet. See: schemagate schema review {name}")
    require_undropped(project.project_state(), project.files.schema(name))
    for feed in dict(change.specs):
        authorize(project, actor, "operator", feed)
    for feed in dict(change.specs):
        with project.journal(feed) as journal:
            specs = [journal.state.spec(spec.number) for owner, spec in change.specs if owner == feed]
            journal.record(actor, *(Switched(spec=spec.number) for spec in specs if approval.is_approved(spec)))
    return change


def _standing(project: Project, name: str) -> SchemaChange:
    if not (change := review(project, name)).specs:
        raise NotFound(f"No change to {name} is proposed. After editing it: schemagate schema propose {name}")
    return change


def _feeds(project: Project, name: str) -> list[str]:
    return [feed for feed in project.files.feed_names() if project.files.feed(feed).schema_name == name]


def _is_behind(project: Project, state: FeedState, contract: Schema) -> bool:
    return state.active is not None and project.spec(state.active).contract != contract


def _is_member(project: Project, spec: SpecState, contract: Schema) -> bool:
    untouched = spec.proposed.schema_change and spec.digest == spec.proposed.digest
    return untouched and spec.is_open and project.spec(spec).contract == contract


def _layouts(project: Project, state: FeedState) -> list[SpecState]:
    """For each layout that has loaded deliveries, its newest spec. The active one comes last."""
    used = {verdict.spec for d in state.with_status(DeliveryStatus.LOADED) if (verdict := state.verdict(d))}
    earlier = [spec for spec in state.specs.values() if spec.number in used and spec.status is SpecStatus.SUPERSEDED]
    newest: dict[frozenset[tuple[str, str | None]], SpecState] = {}
    for spec in [*earlier, *filter(None, [state.active])]:
        layout = frozenset((header_key(p.source), p.read_as) for p in project.spec(spec).mapped.values())
        newest.pop(layout, None)
        newest[layout] = spec
    return list(newest.values())


def _upgraded(project: Project, state: FeedState, base: SpecState, contract: Schema) -> tuple[Delivery, Spec | None]:
    """The base under the new contract, and a delivery in its layout. None if a person must look at the mapping."""
    old, fields = project.spec(base), contract.by_name
    example = next(_examples(state, base), state.delivery(base.proposed.delivery))
    if not (staged := staging.stored(project, example, old.reading)):
        return example, None
    proposals = []
    for proposal in old.proposals:
        if proposal.target and proposal.target not in fields:
            proposal = proposal.but(target=None, choices=(), read_as=None, rationale="Its field is retired.")
        elif proposal.target and fields[proposal.target].type != old.contract.by_name[proposal.target].type:
            proposal = values.settle(proposal, contract, staged.profile, old)
        proposals.append(proposal.but(extension=None) if contract.extensions == "drop" else proposal)
    rules = tuple(rule for rule in old.rules if isinstance(rule, Filter) or rule.field in fields)
    spec = old.but(terms=old.terms.but(contract=contract), proposals=tuple(proposals), rules=rules, notes=())
    try:
        for rule in rules:
            values.check_rule(rule, spec.but(rules=tuple(r for r in rules if r is not rule)), staged.profile.layout)
    except Invalid:
        return example, None
    # A field that goes while another comes may be a rename, which only a person can map.
    renamed = old.filled - set(fields) and set(fields) - set(old.contract.by_name)
    return example, None if renamed or spec.missing or any(p.needs_decision for p in proposals) else spec


def _examples(state: FeedState, base: SpecState) -> Iterator[Delivery]:
    yield from (d for d in [state.delivery(base.proposed.delivery)] if not d.purged)
    yield from (d for d in reversed(state.accepted()) if d.is_cleared(base.number))
