"""One's own roles, password and tokens."""

from datetime import UTC, datetime

from starlette.responses import RedirectResponse, Response

from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.pipeline.people import access, credentials, users
from schemagate_dagster.web.pages.signin import admit
from schemagate_dagster.web.sessions import Notice
from schemagate_dagster.web.visit import Visit, action, page


def show(visit: Visit) -> Response:
    return visit.render(
        "account",
        known_by=visit.actor.known_by,
        tokens=[token for token in visit.account.tokens.values() if token.expires > datetime.now(UTC)],
        required=access.is_required(visit.project, access.accounts(visit.project)),
        shortest=credentials.SHORTEST_PASSWORD,
    )


def change_password(visit: Visit) -> Response:
    with visit.site.throttle.attempt(visit.actor.name, visit.address):
        actor = credentials.password_holder(visit.project, visit.actor.name, visit.exact("password"))
    if visit.exact("new_password") != visit.exact("new_password_again"):
        raise Invalid("The two new passwords differ.")
    users.set_password(visit.project, actor, actor.name, visit.exact("new_password"))
    response = RedirectResponse("/account", 303)
    session = admit(visit, visit.project, actor, response)
    session.notice = Notice("Your password is changed. Your other sign-ins and your tokens have ended.")
    return response


def issue_token(visit: Visit) -> Response:
    token = credentials.issue_token(visit.project, visit.actor, visit.number("days"))
    visit.session.notice = Notice("Copy the token now. It is not shown again.", draft={"new_token": token})
    return RedirectResponse("/account", 303)


def revoke_token(visit: Visit) -> Response:
    users.revoke_token(visit.project, visit.actor, visit.text("token"))
    return visit.done("/account", "The token is revoked.")


ROUTES = [
    page("/account", show),
    action("/account/password", change_password),
    action("/account/tokens", issue_token),
    action("/account/tokens/revoke", revoke_token),
]
