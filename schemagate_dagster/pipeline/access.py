"""Who may decide."""

from typing import Literal

from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.approval import require_person
from schemagate_dagster.pipeline.project import Project

Role = Literal["reviewer", "operator"]


def authorize(project: Project, actor: Actor, role: Role, feed: str) -> None:
    require_person(actor)
