"""Decisions made from a screen. Each holds only for the digest that was shown."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Invalid, Refused
from schemagate_dagster.domain.settings import Confidence
from schemagate_dagster.domain.spec import FACT_TIERS, Proposal
from schemagate_dagster.domain.state import SpecState, SpecStatus
from schemagate_dagster.pipeline.decisions import review
from schemagate_dagster.pipeline.decisions.approve import approve, approve_and_switch
from schemagate_dagster.pipeline.decisions.spec_history import changed_since
from schemagate_dagster.pipeline.people.access import require_countable
from schemagate_dagster.pipeline.project import Project


@contextmanager
def as_seen(project: Project, number: int, digest: str) -> Iterator[SpecState]:
    """Keeps the feed locked, so that the spec stays as it was seen until the decision is on record."""
    with project.journal(project.feed_of_spec(number)) as journal:
        state = journal.state.spec(number)
        if state.digest != digest or state.status is not SpecStatus.PENDING:
            raise changed_since(project, state, digest)
        yield state


def is_plain_fact(proposal: Proposal, policy: Confidence) -> bool:
    """Matched by name, confidently, and with nothing that calls for a decision of its own."""
    by_name = proposal.tier in FACT_TIERS and proposal.target is not None
    return by_name and proposal.confidence >= policy.gate_threshold and not (proposal.doubts or proposal.choices)


def accept_in_bulk(project: Project, actor: Actor, number: int, digest: str, ids: Sequence[int]) -> None:
    """All or nothing."""
    with as_seen(project, number, digest) as state:
        proposals = state.numbered(project.spec(state))
        if not ids or not proposals.keys() >= set(ids):
            raise Invalid(f"Choose columns of spec {number} to accept.")
        for each in ids:
            if not is_plain_fact(proposals[each], project.settings.confidence):
                raise Refused(f"'{proposals[each].source}' needs a decision of its own, so nothing was accepted.")
        review.accept(project, actor, ids, comment="Accepted in bulk.")


def approve_as_seen(
    project: Project, actor: Actor, number: int, digest: str, comment: str, switch: bool = False
) -> SpecState:
    with as_seen(project, number, digest) as state:
        require_countable(project, state)
        return (approve_and_switch if switch else approve)(project, actor, number, comment, digest)
