"""What approved specs teach: evidence for the next sender, and aliases for the schema."""

from collections.abc import Iterator

from schemagate_dagster import matching
from schemagate_dagster.domain.errors import Tampered
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.domain.spec import Spec, Tier
from schemagate_dagster.domain.state import FeedState, SpecState
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import staging

_MOST_FEEDS = 50
"""Each costs a read of its log, and more add few new headers."""


def knowledge(project: Project, state: FeedState, schema: Schema) -> matching.Knowledge:
    precedents: list[matching.Precedent] = []
    published: dict[str, list[ColumnProfile]] = {}
    others = sorted(project.project_state().feeds_of(schema.table) - {state.name})
    for other, active in _active_specs(project, others[:_MOST_FEEDS]):
        spec = project.spec(active)
        first = project.archive.model(active.proposed.digest, Spec)
        staged = staging.stored(project, other.delivery(active.proposed.delivery), spec.reading)
        at_first = {proposal.source: proposal for proposal in first.proposals}
        for proposal in spec.proposals:
            proposed = at_first.get(proposal.source, proposal)
            if not proposal.target and proposed.target in spec.computed:
                continue  # a rule took its field over, which says nothing against the header
            changed = proposal.target != proposed.target
            corrected, turned_down = changed or proposal.tier is Tier.HUMAN, proposed.target if changed else None
            precedents.append(matching.Precedent(proposal.header, proposal.target, corrected, turned_down))
            if proposal.target and staged and (column := staged.profile.column(proposal.source)):
                published.setdefault(proposal.target, []).append(column)
    return matching.Knowledge(precedents, published)


def new_aliases(project: Project, name: str) -> dict[str, list[str]]:
    """By field: the headers that a person confirmed in an active spec, and that mean nothing else in any other."""
    schema = project.files.schema(name)
    meanings: dict[str, set[str | None]] = {}
    confirmed: dict[str, tuple[str, str]] = {}
    for _, active in _active_specs(project, sorted(project.project_state().feeds_of(schema.table))):
        for proposal in project.spec(active).proposals:
            key = header_key(proposal.header)
            if proposal.target or proposal.decided_by:
                meanings.setdefault(key, set()).add(proposal.target)
            if key and proposal.target in schema.by_name and proposal.tier in (Tier.HUMAN, Tier.MODEL, Tier.RENAME):
                confirmed.setdefault(key, (proposal.target, proposal.header.strip()))
    known = {header_key(alias) for field in schema.fields for alias in (field.name, *field.aliases)}
    aliases: dict[str, list[str]] = {}
    for key, (target, header) in confirmed.items():
        if key not in known and meanings[key] == {target}:
            aliases.setdefault(target, []).append(header)
    return aliases


def _active_specs(project: Project, feeds: list[str]) -> Iterator[tuple[FeedState, SpecState]]:
    for feed in feeds:
        try:
            state = project.state(feed)
            if state.active and project.spec(state.active):
                yield state, state.active
        except Tampered:
            continue  # one broken feed teaches nothing, and stops no other
