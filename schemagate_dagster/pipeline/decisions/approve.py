"""Decisions on a whole spec: approve, reject, switch, revoke."""

from schemagate_dagster.domain import approval
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Refused
from schemagate_dagster.domain.events import (
    AnyEvent,
    ApprovalGiven,
    Approved,
    Rejected,
    Revoked,
    Switched,
    TableJoined,
)
from schemagate_dagster.domain.evolution import require_undropped
from schemagate_dagster.domain.state import SpecState, SpecStatus
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.decisions.spec_history import changed_since
from schemagate_dagster.pipeline.people.access import authorize, deciding
from schemagate_dagster.pipeline.policy import record_policy, required_approvers
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps.publish import publish_if_unsynced
from schemagate_dagster.pipeline.tables.compatibility import require_agreement, using


def approve(project: Project, actor: Actor, number: int, comment: str = "", digest: str | None = None) -> SpecState:
    """`digest`, or the start of it, is what the approver saw. A feed's first approved spec becomes active."""
    feed = project.feed_of_spec(number)
    authorize(project, actor, "reviewer", feed)
    record_policy(project, actor)
    # The project's lock makes two feeds' approvals for one table take turns, so that the second sees the first.
    with project.journal(feed) as journal, project.project_journal() as shared:
        state = journal.state.spec(number)
        spec = project.spec(state)
        if digest is not None and not (digest and state.digest.startswith(digest)):
            raise changed_since(project, state, digest)
        required = required_approvers(project, shared.state, spec)
        approval.require_approver(state, spec, actor, required)
        require_undropped(shared.state, spec.contract)
        require_agreement(project, spec.contract)
        events: list[AnyEvent] = [ApprovalGiven(spec=number, digest=state.digest, required=required, comment=comment)]
        if approval.is_enough(state, [*state.approvers, actor.person], required):
            if feed not in shared.state.feeds_of(state.table):
                shared.record(actor, TableJoined(table=state.table, feed=feed))
            events.append(Approved(spec=number, digest=state.digest))
            if not any(other.was_active for other in journal.state.specs.values()):
                events.append(Switched(spec=number))
        journal.record(actor, *events)
        return state


def approve_and_switch(
    project: Project, actor: Actor, number: int, comment: str = "", digest: str | None = None
) -> SpecState:
    """For someone who has both roles. A spec that needs a further approver stays pending."""
    with deciding(project, actor, "operator", project.feed_of_spec(number)):
        state = approve(project, actor, number, comment, digest)
        return switch(project, actor, number) if approval.is_approved(state) else state


def reject(project: Project, actor: Actor, number: int, comment: str) -> SpecState:
    feed = project.feed_of_spec(number)
    with deciding(project, actor, "reviewer", feed) as journal:
        state = journal.state.spec(number)
        if approval.is_approved(state):
            revoking = Suggestion(f"revoke {number} --reason TEXT", "to withdraw it")
            raise Refused(f"Spec {number} is {state.status}.", revoking)
        approval.require_pending(state)
        journal.record(actor, Rejected(spec=number, comment=comment))
        return state


def switch(project: Project, actor: Actor, number: int) -> SpecState:
    """To any approved spec, an earlier one too. Held deliveries are judged again under it."""
    feed = project.feed_of_spec(number)
    with deciding(project, actor, "operator", feed) as journal:
        state = journal.state.spec(number)
        if not approval.is_approved(state):
            raise Refused(f"Spec {number} is {state.status}, and only an approved spec can be switched to.")
        if state.status is not SpecStatus.ACTIVE:
            with using(project, project.spec(state).contract):
                journal.record(actor, Switched(spec=number))
        return state


def revoke(project: Project, actor: Actor, number: int, reason: str) -> SpecState:
    """Nothing more loads under it. Its published rows stay until they are retracted or backfilled."""
    feed = project.feed_of_spec(number)
    with deciding(project, actor, "operator", feed) as journal:
        state = journal.state.spec(number)
        if state.status is not SpecStatus.REVOKED:
            if not approval.is_approved(state):
                raise Refused(f"Spec {number} is {state.status}, and only an approved spec can be revoked.")
            journal.record(actor, Revoked(spec=number, reason=reason))
        publish_if_unsynced(project, actor, journal.state)
        return state
