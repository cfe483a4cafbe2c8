"""Signing in and out. These are the only pages that a stranger gets, and they show nothing of the project."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Invalid, NotFound, SchemagateError, Tampered
from schemagate_dagster.pipeline.people import access, credentials
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.web.oidc import Provider, Vouched
from schemagate_dagster.web.sessions import Session
from schemagate_dagster.web.visit import FORGED, Caller, Visit, action, own_path, status_of

_CALLBACK = "/sign-in/oidc/callback"


def show(request: Request) -> Response:
    return _form(Caller(request), own_path(request.query_params.get("next", "/")))


async def with_password(request: Request) -> Response:
    async with request.form(max_files=0) as form:
        return await run_in_threadpool(_check_password, Caller(request, form))


async def to_provider(request: Request) -> Response:
    caller, wanted = Caller(request), own_path(request.query_params.get("next", "/"))
    callback = (caller.site.settings.url or str(request.base_url)).rstrip("/") + _CALLBACK
    try:
        response = await _provider(caller).begin(request, caller.key, callback, wanted)
    except SchemagateError as error:
        return await run_in_threadpool(_form, caller, wanted, error)
    caller.site.sessions.keep(response, caller.key)
    return response


async def from_provider(request: Request) -> Response:
    caller = Caller(request)
    try:
        vouched = await _provider(caller).finish(request, caller.key)
        return await run_in_threadpool(_admit_vouched, caller, vouched)
    except SchemagateError as error:
        return await run_in_threadpool(_form, caller, "/", error)


def sign_out(visit: Visit) -> Response:
    visit.site.sessions.end(visit.key)
    return RedirectResponse("/sign-in", 303)


def admit(caller: Caller, project: Project, actor: Actor, response: Response) -> Session:
    session = Session(actor, access.accounts(project).get(actor.name).epoch)
    ended = caller.site.sessions.last(caller.key)
    if ended and ended.actor.person == actor.person:
        session.refusal = ended.refusal
    caller.site.sessions.end(caller.key)
    caller.site.sessions.begin(response, session)
    return session


def _provider(caller: Caller) -> Provider:
    if caller.site.provider is None:
        raise NotFound("This site has no single sign-on.")
    return caller.site.provider


def _check_password(caller: Caller) -> Response:
    if not caller.sent_own_form:
        return caller.problem(FORGED, 403)
    response = RedirectResponse(wanted := own_path(caller.text("next")), 303)
    try:
        with caller.site.throttle.attempt(caller.text("name"), caller.address), Project(caller.site.files) as project:
            actor = credentials.password_holder(project, caller.text("name"), caller.exact("password"))
            admit(caller, project, actor, response)
    except SchemagateError as error:
        return _form(caller, wanted, error)
    return response


def _admit_vouched(caller: Caller, vouched: Vouched) -> Response:
    with Project(caller.site.files) as project:
        actor = credentials.subject_holder(project, _provider(caller).settings.issuer, vouched.subject, vouched.email)
        if actor is None:
            return caller.render("stranger", 403, subject=vouched.subject)
        response = RedirectResponse(vouched.wanted, 303)
        admit(caller, project, actor, response)
        return response


def _form(caller: Caller, wanted: str, error: SchemagateError | None = None) -> Response:
    try:
        with Project(caller.site.files) as project:
            accounts = list(access.accounts(project).by_person.values())
    except SchemagateError:
        accounts, error = [], Tampered()
    if isinstance(error, Tampered | Invalid):  # its message names the project's files
        return caller.problem("The project's settings or record cannot be read. Tell whoever runs this site.", 500)
    response = caller.render(
        "signin",
        status_of(error) if error else 200,
        error=error and error.message,
        unrecorded="unrecorded" in caller.request.query_params,
        wanted=wanted,
        name=caller.text("name"),
        has_accounts=bool(accounts),
        has_passwords=any(account.password for account in accounts),
    )
    caller.site.sessions.keep(response, caller.key)
    return response


ROUTES = [
    Route("/sign-in", show),
    Route("/sign-in", with_password, methods=["POST"]),
    Route("/sign-in/oidc", to_provider),
    Route(_CALLBACK, from_provider),
    action("/sign-out", sign_out),
]
