"""The approval policy: keeping it on record, and how many approvers it calls for."""

from schemagate_dagster.domain import approval
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import SchemagateError, Tampered
from schemagate_dagster.domain.events import PolicySet
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import ProjectState
from schemagate_dagster.pipeline.project import Project


def record_policy(project: Project, actor: Actor) -> None:
    """Called before the policy is used, so that an edit to it is on record ahead of its first effect."""
    policy = PolicySet(confidence=project.settings.confidence, approval=project.settings.approval)
    with project.project_journal() as journal:
        if journal.state.policy != policy:
            journal.record(actor, policy)


def required_approvers(project: Project, shared: ProjectState, spec: Spec) -> int:
    policy, table = project.settings.approval, spec.contract.table
    others = sorted(shared.feeds_of(table) - {spec.feed})
    is_shared = _is_published(project, spec) or any(_loads_into(project, other, table) for other in others)
    return policy.shared_table_approvers if is_shared else policy.new_table_approvers


def _is_published(project: Project, spec: Spec) -> bool:
    try:
        return project.files.schema(spec.contract.name).published
    except SchemagateError:
        return True  # in doubt, the stricter rule


def _loads_into(project: Project, feed: str, table: str) -> bool:
    try:
        specs = project.state(feed).specs.values()
    except Tampered:
        return True
    return any(spec.table.lower() == table.lower() and approval.is_approved(spec) for spec in specs)
