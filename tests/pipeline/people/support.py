from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.events import Grant
from schemagate_dagster.pipeline.people import credentials, users
from tests.support import sales

PASSWORD = "a long enough password"


def add_user(desk, name, *roles, password=None, **ways):
    """A password costs an Argon2 hash, so an account has one only if the test needs it."""
    grants = [Grant(role=role, only=only or None) for role, _, only in (each.partition(":") for each in roles)]
    with desk.open() as project:
        users.add(project, Actor("dana"), name, grants, users.WaysIn(password, **ways))


def token_of(desk, name, days=1):
    with desk.open() as project:
        return credentials.issue_token(project, Actor(name, "password"), days)


def settings(desk, text):
    (desk.root / "schemagate.yaml").write_text(text)


def pending(desk, approvers=1):
    """Spec 1, which dana proposed and which lacks only its approvals."""
    if approvers > 1:
        desk.edit_schema("key:", "published: true\nkey:")
    desk.ingest("jan.csv", sales(("a", 1)))
    desk.propose()
