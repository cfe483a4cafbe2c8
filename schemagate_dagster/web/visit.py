"""One request: who makes it, what its form says, and how it is answered.

To refuse a form, a handler raises a `SchemagateError`. The browser then goes back to the page that held the form, which
comes back unfolded, with the error in it and with all that was typed but passwords and files (web/refill.py). The
error's `next_steps` become links (web/steps.py). The template need only give each <option> a `value`, and tell forms
with one action apart by a hidden field or a button's value. If a hidden field other than `digest` has changed
meanwhile, the form is about something else, and only `reason` and `comment` are put back.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any
from urllib.parse import urlencode, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from schemagate_dagster.domain import errors
from schemagate_dagster.domain.dating import Period, parse_period
from schemagate_dagster.domain.events import Role
from schemagate_dagster.domain.state import FeedState
from schemagate_dagster.domain.state.accounts import Account
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.decisions.effects import Effect
from schemagate_dagster.pipeline.people import access
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.upkeep.reporting import ReportingProject
from schemagate_dagster.web.refill import refill
from schemagate_dagster.web.sessions import Notice, Refusal, Session
from schemagate_dagster.web.site import Site
from schemagate_dagster.web.throttle import TooManyAttempts

FORGED = (
    "Nothing was recorded: that form did not come from this site, or is from before you signed in. Open the page again."
)
TOO_LATE = "You were signed out when you sent this, so it was not recorded. Check it, and send it again."
_MOST_FIELDS = 25_000
"""A form may have a few inputs for each of the widest file's columns."""
_STATUSES = {TooManyAttempts: 429, errors.Refused: 403, errors.NotFound: 404, errors.Unavailable: 503}


class Caller:
    """Anybody, signed in or not."""

    def __init__(self, request: Request, form: FormData | None = None) -> None:
        self.request = request
        self.site: Site = request.app.state.site
        self.key = self.site.sessions.key(request)
        self.form = form or FormData()

    @property
    def address(self) -> str:
        return self.request.client.host if self.request.client else ""

    @property
    def sent_own_form(self) -> bool:
        return self.site.sessions.is_own_form(self.request, self.key, self.exact("csrf"))

    def exact(self, name: str) -> str:
        value = self.form.get(name)
        return value if isinstance(value, str) else ""

    def text(self, name: str) -> str:
        return self.exact(name).strip()

    def texts(self, name: str) -> list[str]:
        return [value for value in self.form.getlist(name) if isinstance(value, str)]

    def html(self, template: str, **context: Any) -> str:
        shared = {"csrf": self.site.sessions.form_token(self.key), "settings": self.site.settings, "draft": {}}
        return self.site.templates.get_template(f"{template}.html").render(shared | context)

    def render(self, template: str, status: int = 200, **context: Any) -> Response:
        return HTMLResponse(self.html(template, **context).encode(errors="replace"), status)

    def problem(self, text: str, status: int, next_steps: Sequence[Suggestion] = ()) -> Response:
        return self.render("problem", status, text=text, code=status, next_steps=next_steps)

    def error_page(self, error: errors.SchemagateError) -> Response:
        return self.problem(error.message, status_of(error), error.next_steps)

    def refusal(self, error: errors.SchemagateError) -> Refusal:
        sent = {name: self.texts(name) for name in self.form if "password" not in name}
        return Refusal(error, self.request.url.path, {name: values for name, values in sent.items() if values})


class Visit(Caller):
    """Someone who is signed in, with the project open for this request's thread."""

    def __init__(self, request: Request, form: FormData, session: Session, project: Project, account: Account) -> None:
        super().__init__(request, form)
        self.session, self.project, self.account, self.actor = session, project, account, session.actor

    def may(self, role: Role, feed: str) -> bool:
        return access.may(self.project, self.account, role, feed)

    def require(self, feed: str, *roles: Role) -> None:
        """Any one of the roles. For work that is no decision, and that the step itself therefore lets anybody do."""
        role = next((role for role in roles if self.may(role, feed)), roles[0])
        access.authorize(self.project, self.actor, role, feed)

    @cached_property
    def feeds(self) -> list[str]:
        return [name for name in self.project.files.feed_names() if self._may_list(name)]

    def _may_list(self, feed: str) -> bool:
        try:
            return self.may("viewer", feed)
        except errors.Tampered:
            return False  # a role for some schemas cannot be checked against a broken log

    def visible(self, feed: str) -> str:
        if not self.may("viewer", feed):
            raise errors.NotFound("There is no such page, or none of your roles covers it.")
        return feed

    def screened(self, effect: Effect) -> Effect:
        """With `key_scope: table`, a decision can move rows of a feed that this person may not see."""
        if self.account.may("viewer"):
            return effect
        return effect.without_sums(lambda number: self.project.feed_of_delivery(number) not in self.feeds)

    def state(self, feed: str) -> FeedState:
        return self.project.state(self.visible(feed))

    def number(self, name: str) -> int:
        """From the path, or else from the form."""
        return whole_number(self.request.path_params.get(name) or self.text(name))

    def period(self, name: str) -> Period | None:
        return period_of_text(self.text(name))

    def reason(self) -> str:
        if not self.text("reason"):
            raise errors.Invalid("Give a reason. It goes on record.")
        return self.text("reason")

    def html(self, template: str, **context: Any) -> str:
        notice, self.session.notice = self.session.notice, None
        refusal, self.session.refusal = self.session.refusal, None
        shared = {"me": self.account, "notice": notice, "draft": notice.draft if notice else {}}
        html = super().html(template, project=self.project.root.name, **shared | context)
        if refusal is None:
            return html
        return refill(html, refusal.action, refusal.sent, super().html("refusal", error=refusal.error))

    def done(self, path: str, text: str, warn: bool = False) -> Response:
        self.session.notice = Notice(text, "warn" if warn else "good")
        return RedirectResponse(path, 303)

    def refuse(self, error: errors.SchemagateError) -> Response:
        if self.request.method != "POST" or "referer" not in self.request.headers:
            return self.error_page(error)
        self.session.refusal = self.refusal(error)
        return RedirectResponse(f"{_page_of(self.request)}#refused", 303)


Handler = Callable[[Visit], Response]


def page(path: str, handler: Handler) -> Route:
    return _route("GET", path, handler, None)


def action(path: str, handler: Handler, most_bytes: int | None = None) -> Route:
    return _route("POST", path, handler, most_bytes)


def whole_number(text: object) -> int:
    if not re.fullmatch("[0-9]{1,15}", str(text)):
        raise errors.NotFound("There is nothing with that number.")
    return int(str(text))


def period_of_text(text: str) -> Period | None:
    period = parse_period(text) if text else None
    if text and period is None:
        raise errors.Invalid(f"“{text}” is not a date or period such as 2026-07-31, 2026-07, 2026-Q3 or 2026-W31.")
    return period


def own_path(path: str) -> str:
    """A place to go to next that cannot lie on another site."""
    return path if re.fullmatch(r"/(?!/)[\w/?=&%+.-]*", path, re.ASCII) else "/"


def status_of(error: errors.SchemagateError) -> int:
    if isinstance(error, errors.Tampered):
        return 500
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)


def _route(method: str, path: str, handler: Handler, most_bytes: int | None) -> Route:
    async def endpoint(request: Request) -> Response:
        caller = Caller(request)
        # Before the body is read, so that a stranger's upload never reaches the disk.
        if (session := caller.site.sessions.find(caller.key)) is None:
            await _keep_late_form(caller)
            return _to_sign_in(request)
        async with request.form(max_fields=_MOST_FIELDS, max_files=100) as form:
            if method == "POST" and not Caller(request, form).sent_own_form:
                return caller.problem(FORGED, 403)
            return await run_in_threadpool(_serve, Caller(request, form), session, handler)

    return Route(path, endpoint, methods=[method], max_body_size=most_bytes)


def _serve(caller: Caller, session: Session, handler: Handler) -> Response:
    try:
        with ReportingProject(caller.site.files) as project:
            account = access.accounts(project).find(session.actor.name)
            if account is None or account.epoch != session.epoch:
                caller.site.sessions.end(caller.key)
                return _to_sign_in(caller.request)
            visit = Visit(caller.request, caller.form, session, project, account)
            try:
                return handler(visit)
            except errors.SchemagateError as error:
                return visit.refuse(error)
    except errors.SchemagateError as error:
        return caller.error_page(error)
    except OSError as error:
        return caller.problem(f"The server could not use a file: {error.strerror}. Tell whoever runs it.", 503)


async def _keep_late_form(caller: Caller) -> None:
    """So that it is there again once the same person has signed in. An upload is not read."""
    request, ended = caller.request, caller.site.sessions.last(caller.key)
    if ended and request.headers.get("content-type") == "application/x-www-form-urlencoded":
        async with request.form(max_fields=_MOST_FIELDS) as form:
            sender = Caller(request, form)
            if sender.sent_own_form:
                ended.refusal = sender.refusal(errors.Refused(TOO_LATE))


def _page_of(request: Request) -> str:
    """The page that is asked for, or that a form was sent from."""
    address = request.url if request.method != "POST" else urlsplit(request.headers.get("referer", "/"))
    with_query = own_path(f"{address.path}?{address.query}")
    return with_query if address.query and with_query != "/" else own_path(address.path)


def _to_sign_in(request: Request) -> Response:
    query = {}
    if _page_of(request) != "/":
        query["next"] = _page_of(request)
    if request.method == "POST" and request.url.path != "/sign-out":
        query["unrecorded"] = "yes"
    return RedirectResponse(f"/sign-in?{urlencode(query)}" if query else "/sign-in", 303)
