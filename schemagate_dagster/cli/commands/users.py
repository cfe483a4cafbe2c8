"""`user`: accounts, roles and tokens."""

import shlex
import sys
from typing import Any, get_args

import click
import pydantic

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.terminal import print_json, print_table, say
from schemagate_dagster.domain.events import Grant, Role
from schemagate_dagster.domain.state.accounts import Account
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.people import access, credentials, users

name_argument = click.argument("name")
stdin_option = click.option("--password-stdin", is_flag=True, help="Read the password from standard input.")


def _grants(ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[Grant]:
    try:
        return [Grant.model_validate(dict(zip(("role", "only"), text.split(":", 1), strict=False))) for text in texts]
    except pydantic.ValidationError:
        roles = ", ".join(get_args(Role))
        raise click.BadParameter(f"the roles are {roles}. For one schema only, write ROLE:SCHEMA.") from None


@click.group()
def user() -> None:
    """Manage the accounts that sign in to the review site."""


@user.command()
@name_argument
@click.option(
    "--role",
    "grants",
    multiple=True,
    default=("reviewer", "operator"),
    show_default=True,
    callback=_grants,
    metavar="ROLE[:SCHEMA]",
    help="viewer, reviewer, operator, revealer or admin. Repeatable.",
)
@click.option("--email", metavar="ADDRESS", help="Sign in through OpenID Connect, with this verified address.")
@click.option("--subject", metavar="SUB", help="Sign in through OpenID Connect, as this subject.")
@stdin_option
@options.json
@click.pass_obj
def add(
    call: Invocation,
    name: str,
    grants: list[Grant],
    email: str | None,
    subject: str | None,
    password_stdin: bool,
    as_json: bool,
) -> None:
    """Add an account. Unless you give it a way to sign in, a password is made and shown once."""
    made = None if password_stdin or email or subject else credentials.new_password()
    ways = users.WaysIn(_read_line() if password_stdin else made, subject, email)
    users.add(call.project, call.actor, name, grants, ways)
    _report(call, name, as_json, made)
    if not as_json:
        if email and not subject:
            say(
                "An address links only if the provider sends email_verified, which Microsoft Entra ID does not. "
                "The sign-in then shows the person their subject, for: "
                + call.command(f"user link {shlex.quote(name)} SUBJECT")
            )
        call.suggest([Suggestion("serve", "to start the review site")])


@user.command("list")
@options.json
@click.pass_obj
def list_accounts(call: Invocation, as_json: bool) -> None:
    """List the accounts, with their roles and tokens."""
    known = access.accounts(call.project)
    identity = "required" if access.is_required(call.project, known) else "optional"
    if as_json:
        return print_json({"identity": identity, "accounts": [_account_json(a) for a in known.by_person.values()]})
    rows = [
        [
            account.name,
            _roles(account),
            "\n".join(_ways(account)),
            "\n".join(f"{token.token} until {token.expires:%Y-%m-%d}" for token in account.tokens.values()),
        ]
        for account in known.by_person.values()
    ]
    if rows:
        print_table(["name", "roles", "signs in by", "tokens"], rows)
    say(f"{'' if rows else 'There is no account yet. '}Identity is {identity}.")
    return call.suggest([] if rows else [Suggestion("user add NAME")])


@user.command()
@name_argument
@click.argument("grants", nargs=-1, required=True, callback=_grants, metavar="ROLE[:SCHEMA]...")
@options.json
@click.pass_obj
def roles(call: Invocation, name: str, grants: list[Grant], as_json: bool) -> None:
    """Replace an account's roles."""
    users.set_roles(call.project, call.actor, name, grants)
    _report(call, name, as_json)


@user.command()
@name_argument
@stdin_option
@options.json
@click.pass_obj
def password(call: Invocation, name: str, password_stdin: bool, as_json: bool) -> None:
    """Give an account a new password, which ends its sessions and tokens."""
    made = None if password_stdin else credentials.new_password()
    users.set_password(call.project, call.actor, name, made or _read_line())
    _report(call, name, as_json, made)


@user.command()
@name_argument
@click.argument("subject")
@options.json
@click.pass_obj
def link(call: Invocation, name: str, subject: str, as_json: bool) -> None:
    """Let a subject of the OpenID Connect provider sign in to an account."""
    users.link(call.project, call.actor, name, subject)
    _report(call, name, as_json)


@user.command()
@name_argument
@options.reason
@options.json
@click.pass_obj
def disable(call: Invocation, name: str, reason: str, as_json: bool) -> None:
    """Disable an account at once. Its past decisions remain valid."""
    users.disable(call.project, call.actor, name, reason)
    _report(call, name, as_json)


@user.command()
@name_argument
@options.reason
@options.json
@click.pass_obj
def enable(call: Invocation, name: str, reason: str, as_json: bool) -> None:
    """Enable a disabled account again."""
    users.enable(call.project, call.actor, name, reason)
    _report(call, name, as_json)


@user.command()
@name_argument
@click.option("--days", type=float, default=30, show_default=True, help="How long it lasts.")
@stdin_option
@options.json
@click.pass_obj
def token(call: Invocation, name: str, days: float, password_stdin: bool, as_json: bool) -> None:
    """Print a new token for SCHEMAGATE_TOKEN, in exchange for the account's password."""
    given = _read_line() if password_stdin else click.prompt("Password", hide_input=True, err=True)
    made = credentials.issue_token(call.project, credentials.password_holder(call.project, name, given), days)
    return print_json({"token": made}) if as_json else say(made)


@user.command("revoke-token")
@click.argument("public", metavar="ID")
@click.pass_obj
def revoke_token(call: Invocation, public: str) -> None:
    """Revoke a token, by its id in `user list`."""
    users.revoke_token(call.project, call.actor, public)
    say(f"Token {public} is revoked.")


@user.command()
@options.reason
@click.pass_obj
def relax(call: Invocation, reason: str) -> None:
    """Turn off `identity: required`, so that --actor is believed again."""
    users.relax(call.project, call.actor, reason)
    say("Identity is optional.")


def _read_line() -> str:
    return sys.stdin.readline().rstrip("\r\n")


def _report(call: Invocation, name: str, as_json: bool, made: str | None = None) -> None:
    account = access.accounts(call.project).get(name)
    if as_json:
        return print_json(_account_json(account) | ({"password": made} if made else {}))
    say(f"{account.name} ({_roles(account)}) signs in by {' or '.join(_ways(account))}.")
    if made:
        say(f"Password, shown only now: {made}", bold=True)
    return None


def _roles(account: Account) -> str:
    return "disabled" if account.disabled else ", ".join(map(str, account.grants))


def _ways(account: Account) -> list[str]:
    ways = [f"subject {subject} of {issuer}" for issuer, subject in sorted(account.subjects)]
    if account.email and not ways:
        ways.append(f"the provider, as {account.email}")
    return ["password", *ways] if account.password else ways


def _account_json(account: Account) -> dict[str, Any]:
    return {
        "name": account.name,
        "roles": [str(grant) for grant in account.grants],
        "disabled": account.disabled,
        "email": account.email,
        "subjects": [{"issuer": issuer, "subject": subject} for issuer, subject in sorted(account.subjects)],
        "tokens": [{"id": token.token, "expires": token.expires} for token in account.tokens.values()],
    }
