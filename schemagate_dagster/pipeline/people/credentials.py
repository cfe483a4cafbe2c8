"""Proving who someone is: by password, by token, or on an OpenID Connect provider's word."""

import hashlib
import hmac
import secrets
from datetime import UTC, datetime, timedelta

from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Invalid, Refused
from schemagate_dagster.domain.events import Linked, TokenIssued
from schemagate_dagster.domain.model import Stored
from schemagate_dagster.pipeline.people.access import NEW_TOKEN, accounts
from schemagate_dagster.pipeline.project import Project

SHORTEST_PASSWORD = 12
"""Length is the only rule, and the site has no second factor."""
LONGEST_TOKEN_DAYS = 366
"""A forgotten token stops working within a year."""


class _Secret(Stored):
    hash: str


def new_password() -> str:
    """Eighty random bits, in characters that are hard to mistake for each other."""
    return "-".join("".join(secrets.choice("abcdefghijkmnpqrstuvwxyz23456789") for _ in range(4)) for _ in range(4))


def archive_password(project: Project, password: str) -> str:
    from argon2 import PasswordHasher

    if len(password) < SHORTEST_PASSWORD:
        raise Invalid(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    return _archive(project, PasswordHasher().hash(password))


def password_holder(project: Project, name: str, password: str) -> Actor:
    from argon2 import PasswordHasher
    from argon2.exceptions import VerificationError

    wrong = Refused("The name or the password is wrong.")
    account = accounts(project).find(name)
    if account is None or account.password is None or account.disabled:
        PasswordHasher().hash(password)  # takes as long, so that the wait does not tell which names exist
        raise wrong
    try:
        PasswordHasher().verify(project.archive.model(account.password, _Secret).hash, password)
    except VerificationError:
        raise wrong from None
    return Actor(account.name, "password")


def issue_token(project: Project, actor: Actor, days: float) -> str:
    """Only to its holder, and never for another token, which could then be kept alive for ever."""
    if actor.known_by not in ("password", "oidc"):
        raise Refused("A token is issued only to someone who has just signed in.")
    if not 0 < days <= LONGEST_TOKEN_DAYS:
        raise Invalid(f"A token lasts up to {LONGEST_TOKEN_DAYS} days.")
    public, expires = secrets.token_hex(4), datetime.now(UTC) + timedelta(days)
    token = f"sg_{public}_{secrets.token_hex(24)}"
    secret = _archive(project, _sha256(token))
    with project.project_journal() as journal:
        name = journal.state.accounts.get(actor.name).name
        journal.record(actor, TokenIssued(account=name, token=public, secret=secret, expires=expires))
    return token


def token_holder(project: Project, token: str) -> Actor:
    public = token.removeprefix("sg_").partition("_")[0]
    for account in accounts(project).by_person.values():
        issued = account.tokens.get(public)
        if issued and hmac.compare_digest(project.archive.model(issued.secret, _Secret).hash, _sha256(token)):
            if issued.expires <= datetime.now(UTC):
                raise Refused(f"The token in SCHEMAGATE_TOKEN expired on {issued.expires:%Y-%m-%d}.", NEW_TOKEN)
            return Actor(account.name, "token")
    raise Refused("The token in SCHEMAGATE_TOKEN is not one of this project's, or was revoked.", NEW_TOKEN)


def subject_holder(project: Project, issuer: str, subject: str, verified_email: str | None) -> Actor | None:
    """None if no account is theirs. An address finds an account once; from then on only the subject does."""
    with project.project_journal() as journal:
        known = journal.state.accounts
        linked = known.linked_to(issuer, subject)
        account = linked or (known.with_email(verified_email) if verified_email else None)
        if account is None or (not linked and any(issuer == other for other, _ in account.subjects)):
            return None
        if account.disabled:
            raise Refused(f"The account {account.name} is disabled. Ask an admin.")
        actor = Actor(account.name, "oidc")
        if not linked:
            journal.record(actor, Linked(account=account.name, issuer=issuer, subject=subject))
        return actor


def _archive(project: Project, hashed: str) -> str:
    digest = project.archive.add_model(_Secret(hash=hashed))
    project.archive.path(digest).chmod(0o600)
    return digest


def _sha256(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
