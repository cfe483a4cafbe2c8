"""The project's accounts."""

from collections.abc import Collection
from dataclasses import dataclass, field

from schemagate_dagster.domain import events as ev
from schemagate_dagster.domain.actor import person
from schemagate_dagster.domain.errors import NotFound
from schemagate_dagster.domain.events import Grant, Role
from schemagate_dagster.domain.suggestions import Suggestion


@dataclass
class Account:
    """One person. The name never changes or passes to another, so approvals count by it."""

    name: str
    grants: tuple[Grant, ...]
    email: str | None = None
    password: str | None = None
    """The archived file that holds its hash."""
    subjects: set[tuple[str, str]] = field(default_factory=set)
    """Each with its issuer first."""
    tokens: dict[str, ev.TokenIssued] = field(default_factory=dict)
    disabled: bool = False
    epoch: int = 0
    """Rises when earlier sign-ins must end."""

    def may(self, role: Role, schemas: Collection[str] = ()) -> bool:
        """For all of the schemas, or with none named, for the whole project. Every role includes viewing."""
        scopes = {grant.only for grant in self.grants if role in (grant.role, "viewer")}
        return not self.disabled and (None in scopes or (bool(schemas) and scopes.issuperset(schemas)))

    def apply(self, event: ev.AccountEvent) -> None:
        match event:
            case ev.RolesSet():
                self.grants = event.grants
            case ev.PasswordSet():
                self.password = event.secret
                self._sign_out()
            case ev.Linked():
                self.subjects.add((event.issuer, event.subject))
            case ev.Disabled() | ev.Enabled():
                self.disabled = isinstance(event, ev.Disabled)
                self._sign_out()
            case ev.TokenIssued():
                self.tokens[event.token] = event
            case ev.TokenRevoked():
                self.tokens.pop(event.token, None)

    def _sign_out(self) -> None:
        self.epoch += 1
        self.tokens.clear()


@dataclass
class Accounts:
    by_person: dict[str, Account] = field(default_factory=dict)
    required: bool = False

    def apply(self, event: ev.AccountEvent) -> None:
        if isinstance(event, ev.AccountAdded):
            self.by_person[person(event.account)] = Account(event.account, event.grants, event.email)
        else:
            self.get(event.account).apply(event)

    @property
    def admins(self) -> list[Account]:
        return [account for account in self.by_person.values() if account.may("admin")]

    def find(self, name: str) -> Account | None:
        return self.by_person.get(person(name))

    def get(self, name: str) -> Account:
        if account := self.find(name):
            return account
        raise NotFound(f"There is no account '{name}'.", Suggestion("user list", "to list them"))

    def linked_to(self, issuer: str, subject: str) -> Account | None:
        return next((account for account in self.by_person.values() if (issuer, subject) in account.subjects), None)

    def with_email(self, email: str) -> Account | None:
        # Not `person`, which would make addresses equal that a provider tells apart.
        wanted = email.encode().lower()
        return next((a for a in self.by_person.values() if a.email and a.email.encode().lower() == wanted), None)
