"""Changes to accounts."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from schemagate_dagster.domain import events as ev
from schemagate_dagster.domain.actor import SYSTEM, Actor, person
from schemagate_dagster.domain.errors import Invalid, NotFound, Refused
from schemagate_dagster.domain.events import Grant
from schemagate_dagster.domain.state.accounts import Account, Accounts
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.people import access, credentials
from schemagate_dagster.pipeline.project import Project

_LONGEST_NAME = 100
"""Room for an e-mail address. The name goes into every entry that its holder makes."""


@dataclass(frozen=True)
class WaysIn:
    password: str | None = None
    subject: str | None = None
    """At the project's OpenID Connect provider."""
    email: str | None = None


def add(project: Project, actor: Actor, name: str, grants: Sequence[Grant], ways: WaysIn) -> None:
    name = " ".join(name.split())
    if person(name) in ("", SYSTEM.person) or not name.isprintable() or len(name) > _LONGEST_NAME:
        raise Invalid(
            f"'{name}' cannot name an account. Use up to {_LONGEST_NAME} printable characters, and not '{SYSTEM.name}'."
        )
    with _managing(project, actor) as (known, events):
        if taken := known.find(name):
            exists = f"The account {taken.name} exists."
            if ways.subject:
                # Whoever was added by an address that the provider never vouches for ends up here.
                raise Refused(
                    exists, Suggestion(f"user link {shlex.quote(taken.name)} SUBJECT", "if it is this person's")
                )
            raise Refused(f"{exists} A name belongs to one person for good: choose another.")
        if ways.email and (other := known.with_email(ways.email)):
            raise Refused(f"{ways.email} is {other.name}'s address, and a person has one account.")
        events.append(ev.AccountAdded(account=name, grants=_checked(project, grants), email=ways.email))
        if ways.subject:
            events.append(_link(project, known, name, ways.subject))
        if ways.password is not None:
            events.append(ev.PasswordSet(account=name, secret=credentials.archive_password(project, ways.password)))


def set_roles(project: Project, actor: Actor, name: str, grants: Sequence[Grant]) -> None:
    with _managing(project, actor) as (known, events):
        account = known.get(name)
        if Grant(role="admin") not in grants:
            _require_another_admin(known, account)
        events.append(ev.RolesSet(account=account.name, grants=_checked(project, grants)))


def set_password(project: Project, actor: Actor, name: str, password: str) -> None:
    """It ends the account's sessions and tokens. Its holder may do this after giving the old one."""
    own = actor.known_by == "password" and actor.person == person(name)
    with _managing(project, actor, own) as (known, events):
        account = known.get(name)
        events.append(ev.PasswordSet(account=account.name, secret=credentials.archive_password(project, password)))


def link(project: Project, actor: Actor, name: str, subject: str) -> None:
    with _managing(project, actor) as (known, events):
        events.append(_link(project, known, known.get(name).name, subject))


def disable(project: Project, actor: Actor, name: str, reason: str) -> None:
    with _managing(project, actor) as (known, events):
        account = known.get(name)
        _require_another_admin(known, account)
        events.append(ev.Disabled(account=account.name, reason=reason))


def enable(project: Project, actor: Actor, name: str, reason: str) -> None:
    with _managing(project, actor) as (known, events):
        if (account := known.get(name)).disabled:
            events.append(ev.Enabled(account=account.name, reason=reason))


def revoke_token(project: Project, actor: Actor, token: str) -> None:
    holder = next((a for a in access.accounts(project).by_person.values() if token in a.tokens), None)
    if holder is None:
        raise NotFound("There is no such token.", Suggestion("user list", "to list them"))
    with _managing(project, actor, own=actor.is_proven and actor.person == person(holder.name)) as (_, events):
        events.append(ev.TokenRevoked(account=holder.name, token=token))


def relax(project: Project, actor: Actor, reason: str) -> None:
    """Lets typed names decide again."""
    with _managing(project, actor) as (known, events):
        if project.settings.identity == "required":
            raise Refused("schemagate.yaml still says identity: required. Take that line out first.")
        if known.required:
            if not actor.is_proven:
                raise Refused(
                    "Only an admin can lift this, and there is none.",
                    Suggestion("user add NAME --role admin", "to add one"),
                )
            events.append(ev.IdentitySet(required=False, reason=reason))


@contextmanager
def _managing(project: Project, actor: Actor, own: bool = False) -> Iterator[tuple[Accounts, list[ev.AccountEvents]]]:
    access.record_requirement(project, actor)
    with project.project_journal() as journal:
        known = journal.state.accounts
        if not own:
            access.require_admin(known, actor, "change accounts")
        events: list[ev.AccountEvents] = []
        yield known, events
        journal.record(actor, *events)


def _require_another_admin(known: Accounts, leaving: Account) -> None:
    if known.required and known.admins == [leaving]:
        raise Refused(f"{leaving.name} is the last admin. Make another one first.")


def _checked(project: Project, grants: Sequence[Grant]) -> tuple[Grant, ...]:
    for grant in grants:
        if grant.only and grant.role == "admin":
            raise Invalid("An admin is one for the whole project. Leave the schema out.")
        if grant.only:
            project.files.schema(grant.only)
    return tuple(dict.fromkeys(grants))


def _link(project: Project, known: Accounts, name: str, subject: str) -> ev.Linked:
    if (oidc := project.settings.site.oidc) is None:
        raise Invalid("A subject belongs to a provider. Set site.oidc in schemagate.yaml first.")
    if other := known.linked_to(oidc.issuer, subject):
        raise Refused(f"That subject is {other.name}, and a person has one account.")
    return ev.Linked(account=name, issuer=oidc.issuer, subject=subject)
