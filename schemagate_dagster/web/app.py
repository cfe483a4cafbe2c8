"""The site's routes, and what is asked of and added to every request."""

from pathlib import Path

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from schemagate_dagster.web.pages import (
    account,
    audit,
    column,
    correction,
    decision,
    delivery,
    feed,
    field,
    inbox,
    month_end,
    reveal,
    signin,
    spec,
)
from schemagate_dagster.web.site import Site
from schemagate_dagster.web.visit import Caller

_FORM_BYTES = 2**20
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def create_app(site: Site) -> Starlette:
    pages = (
        signin,
        account,
        inbox,
        month_end,
        spec,
        column,
        field,
        delivery,
        decision,
        correction,
        reveal,
        feed,
        audit,
    )
    app = Starlette(
        routes=[
            *(route for page in pages for route in page.ROUTES),
            feed.upload_route(site.settings.upload_megabytes * 2**20),
            correction.upload_route(site.settings.upload_megabytes * 2**20),
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        ],
        middleware=[Middleware(Guard, site)],
        exception_handlers={404: _no_such_page, 405: _no_such_page, 500: _crashed},
        max_body_size=_FORM_BYTES,
    )
    app.state.site = site
    return app


class Guard:
    """Answers only to the site's own names, which stops DNS rebinding, and sets the headers that browsers enforce."""

    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._site = app, site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["Cache-Control"] = "no-cache" if scope["path"].startswith("/static/") else "no-store"
                if self._site.sessions.secure:
                    headers["Strict-Transport-Security"] = "max-age=31536000"
            await send(message)

        app = self._app
        if Request(scope).url.hostname not in self._site.hosts:
            app = PlainTextResponse("This is not the site's address. Set site.url in schemagate.yaml.", 400)
        return await app(scope, receive, send_guarded)


def _no_such_page(request: Request, error: Exception) -> Response:
    status = error.status_code if isinstance(error, HTTPException) else 404
    return Caller(request).problem("There is no such page.", status)


def _crashed(request: Request, error: Exception) -> Response:
    response = Caller(request).problem(
        "Something went wrong. The site's own log, where it was started, says what.", 500
    )
    response.headers.update(_HEADERS)  # this answer does not pass the middleware
    return response
