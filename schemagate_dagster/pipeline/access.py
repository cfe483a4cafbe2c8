"""Who may decide. Accounts, roles and the demand for identity come from the signed log, afresh each time."""

from collections.abc import Iterator
from contextlib import suppress

from schemagate_dagster.domain.accounts import Account, Accounts
from schemagate_dagster.domain.actor import PROOFS, Actor
from schemagate_dagster.domain.approval import require_person
from schemagate_dagster.domain.errors import Invalid, NotFound, Refused
from schemagate_dagster.domain.events import PROJECT_STREAM, ApprovalGiven, Entry
from schemagate_dagster.domain.events.accounts import IdentitySet, Role
from schemagate_dagster.domain.state import SpecStatus
from schemagate_dagster.pipeline.project import Project

USE_A_TOKEN = "Set SCHEMAGATE_TOKEN to a token from your page on the site, or from: schemagate user token NAME"


def accounts(project: Project) -> Accounts:
    return Accounts.of(project.log.read(PROJECT_STREAM).entries)


def is_required(project: Project, known: Accounts) -> bool:
    """An edit to the YAML can demand identity, but cannot lift the demand once that is on record."""
    return known.required or project.settings.identity == "required"


def record_requirement(project: Project, actor: Actor) -> Accounts:
    """The accounts, once the YAML's demand for identity is on record."""
    known = accounts(project)
    if known.required or not is_required(project, known):
        return known
    with project.project_journal() as journal:
        if not Accounts.of(journal.stream.entries).required:
            journal.record(actor, IdentitySet(required=True))
        return Accounts.of(journal.stream.entries)


def authorize(project: Project, actor: Actor, role: Role, feed: str) -> None:
    """Unless identity is required, a typed name is believed: as its account's holder, if it has one."""
    require_person(actor)
    known = record_requirement(project, actor)
    if known.required and not actor.is_proven:
        raise Refused(f"This project requires identity, so the command line decides only with a token. {USE_A_TOKEN}")
    if actor.is_proven or known.find(actor.name):
        account = known.get(actor.name)
        if account.disabled:
            raise Refused(f"The account {account.name} is disabled. Ask an admin.")
        if not may(project, account, role, feed):
            raise Refused(f"This takes the {role} role for {feed}, which {account.name} does not have. Ask an admin.")
    elif known.by_person and role == "reviewer":
        for entry in _standing_approvals(project, feed):
            if entry.known_by in PROOFS:
                raise Refused(
                    f"{entry.actor} signed in to approve spec {entry.event.entity_id}, and '{actor.name}' has no "
                    "account, so could be the same person. Act under your own account's name."
                )


def require_countable(project: Project, feed: str, spec: int) -> None:
    """Before an account's approval is added to those that the spec has."""
    known = accounts(project)
    for entry in _standing_approvals(project, feed):
        if entry.event.entity_id == spec and not known.find(entry.actor):
            raise Refused(
                f"'{entry.actor}' approved spec {spec} without an account, and could be you. Ask an admin to add "
                "that account, or reject the spec and propose it again."
            )


def may(project: Project, account: Account, role: Role, feed: str) -> bool:
    return account.may(role) or (any(g.only for g in account.grants) and account.may(role, _schemas(project, feed)))


def _schemas(project: Project, feed: str) -> set[str]:
    """Those of its approved and pending specs too, so that an edit to the YAML hands a feed to nobody else."""
    specs = project.state(feed).specs.values()
    names = {project.spec(spec).contract.name for spec in specs if spec.in_use or spec.is_open}
    with suppress(NotFound, Invalid):
        names.add(project.files.feed(feed).schema_name)
    return names


def _standing_approvals(project: Project, feed: str) -> Iterator[Entry]:
    with project.journal(feed) as journal:
        entries, specs = journal.stream.entries, journal.state.specs
    for entry in entries:
        if isinstance(event := entry.event, ApprovalGiven):
            spec = specs[event.spec]
            if spec.status is SpecStatus.PENDING and spec.approvers and spec.digest == event.digest:
                yield entry
