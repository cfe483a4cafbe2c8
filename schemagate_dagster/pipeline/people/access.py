"""Who may decide. Accounts, roles and the demand for identity come from the signed log, afresh each time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.approval import require_person
from schemagate_dagster.domain.errors import Invalid, NotFound, Refused
from schemagate_dagster.domain.events import IdentitySet, Role
from schemagate_dagster.domain.state import FeedState, SpecState, SpecStatus
from schemagate_dagster.domain.state.accounts import Account, Accounts
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.journal import Journal
from schemagate_dagster.pipeline.project import Project

USE_A_TOKEN = "Set SCHEMAGATE_TOKEN to a token from your page on the site."
NEW_TOKEN = Suggestion("user token NAME", "for a new one")


def accounts(project: Project) -> Accounts:
    return project.project_state().accounts


def is_required(project: Project, known: Accounts) -> bool:
    """An edit to the YAML can demand identity, but cannot lift the demand once that is on record."""
    return known.required or project.settings.identity == "required"


def record_requirement(project: Project, actor: Actor) -> Accounts:
    """The accounts, once the YAML's demand for identity is on record."""
    known = accounts(project)
    if known.required or not is_required(project, known):
        return known
    with project.project_journal() as journal:
        if not journal.state.accounts.required:
            journal.record(actor, IdentitySet(required=True))
        return journal.state.accounts


def authorize(project: Project, actor: Actor, role: Role, feed: str) -> None:
    """Unless identity is required, a typed name is believed: as its account's holder, if it has one."""
    if project.is_dry_run:
        return  # it records nothing, so whoever may look may try it
    require_person(actor)
    known = record_requirement(project, actor)
    if known.required and not actor.is_proven:
        raise Refused(
            f"This project requires identity, so the command line decides only with a token. {USE_A_TOKEN}", NEW_TOKEN
        )
    if actor.is_proven or known.find(actor.name):
        account = known.get(actor.name)
        if account.disabled:
            raise Refused(f"The account {account.name} is disabled. Ask an admin.")
        if not may(project, account, role, feed):
            raise Refused(f"This takes the {role} role for {feed}, which {account.name} does not have. Ask an admin.")
    elif known.by_person and role == "reviewer":
        for spec in project.state(feed).specs.values():
            if spec.status is SpecStatus.PENDING and spec.signed_in:
                raise Refused(
                    f"{spec.signed_in[0]} signed in to approve spec {spec.number}, and '{actor.name}' has no "
                    "account, so could be the same person. Act under your own account's name."
                )


@contextmanager
def deciding(project: Project, actor: Actor, role: Role, feed: str) -> Iterator[Journal[FeedState]]:
    """The feed's journal, for someone who has the role."""
    authorize(project, actor, role, feed)
    with project.journal(feed) as journal:
        yield journal


def require_admin(known: Accounts, actor: Actor, to: str) -> None:
    """While names can be typed, whoever has the command line could type an admin's too."""
    if actor.is_proven and not known.get(actor.name).may("admin"):
        raise Refused(f"Only an admin can {to}, and {actor.name} is not one.")
    if not actor.is_proven and known.required and known.admins:
        raise Refused(f"This project requires identity, so only an admin can {to}. {USE_A_TOKEN}", NEW_TOKEN)


def require_countable(project: Project, spec: SpecState) -> None:
    """Before an account's approval is added to those that the spec has."""
    if spec.status is not SpecStatus.PENDING:
        return
    known = accounts(project)
    for name in spec.approvers.values():
        if not known.find(name):
            raise Refused(
                f"'{name}' approved spec {spec.number} without an account, and could be you. Ask an admin to add "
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
