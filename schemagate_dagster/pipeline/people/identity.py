"""Who is acting, for a caller that has not signed in at the site."""

import getpass
import os

from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Refused
from schemagate_dagster.pipeline.people import access, credentials
from schemagate_dagster.pipeline.project import Project


def identify(project: Project | None, given: str | None, option: str = "--actor") -> Actor:
    """The holder of $SCHEMAGATE_TOKEN, or else a name that nobody has checked. `option` is how `given` was passed."""
    name = given if given is not None else os.environ.get("SCHEMAGATE_ACTOR") or None
    claimed = Actor(getpass.getuser(), "os-user") if name is None else Actor(" ".join(name.split()), "typed")
    if project is None:
        return claimed
    token = os.environ.get("SCHEMAGATE_TOKEN", "").strip()
    was_typed = given is not None if token else name is not None
    if was_typed and access.is_required(project, access.accounts(project)):
        raise Refused(f"This project requires identity, so {option} is refused. {access.USE_A_TOKEN}", access.NEW_TOKEN)
    holder = credentials.token_holder(project, token) if token else claimed
    if was_typed and holder.person != claimed.person:
        raise Refused(f"SCHEMAGATE_TOKEN is {holder.name}'s, and {option} names someone else. Leave one out.")
    return holder
