"""A client that uses the site as a browser without scripts would."""

import html
import re

from starlette.responses import Response
from starlette.testclient import TestClient

from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.pipeline.people import access
from schemagate_dagster.web.app import create_app
from schemagate_dagster.web.sessions import Session
from schemagate_dagster.web.site import Site
from tests.pipeline.people.support import PASSWORD, add_user


def app_of(desk):
    with desk.open() as project:
        return create_app(Site(project.files, project.settings.site))


def words(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def hidden(response, name):
    return html.unescape(re.search(rf'name="{name}" value="([^"]*)"', response.text)[1])


class Person(TestClient):
    def __init__(self, app, address="http://localhost"):
        super().__init__(app, base_url=address)

    def sign_in(self, name, password=PASSWORD, **fields):
        return self.send_form("/sign-in", "/sign-in", name=name, password=password, **fields)

    def send_form(self, page, action, files=None, **fields):
        """With the token, and the digest if there is one, that `page` holds now."""
        shown = self.get(page)
        given = {name: hidden(shown, name) for name in ("csrf", "digest") if f'name="{name}"' in shown.text}
        return self.post(action, data=given | fields, files=files)

    def upload(self, name, content, feed="shop"):
        return self.send_form("/account", f"/feeds/{feed}/upload", files={"file": (name, content)})


def signed_in(desk, app, name, *roles):
    """A new account with a session, without the cost of a password."""
    add_user(desk, name, *roles)
    person, sessions = Person(app), app.state.site.sessions
    with desk.open() as project:
        session = Session(Actor(name, "password"), access.accounts(project).get(name).epoch)
    response = Response()
    sessions.begin(response, session)
    person.cookies.set(*response.headers["set-cookie"].partition(";")[0].split("="), domain="localhost.local")
    return person
