"""Changing the key that signs the log."""

from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.pipeline.people.access import record_requirement, require_admin
from schemagate_dagster.pipeline.project import Project


def rotate_key(project: Project, actor: Actor) -> str:
    """Returns the new public key."""
    require_admin(record_requirement(project, actor), actor, "rotate the key")
    return project.log.rotate_key(actor).public
