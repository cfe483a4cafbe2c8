"""The project's one key for pseudonyms. It is in the archive, so it goes wherever the log goes."""

import secrets

from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.events import PseudonymKeyMade
from schemagate_dagster.domain.model import Stored
from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.pipeline.project import Project

_KEY_BYTES = 32


class _Secret(Stored):
    key: str


def key_for(project: Project, schema: Schema) -> bytes | None:
    """None if the schema has no pseudonyms. The first spec that has some makes it."""
    if not any(field.publish == "pseudonym" for field in schema.fields):
        return None
    digest = project.project_state().pseudonym_key or _make(project)
    return bytes.fromhex(project.archive.model(digest, _Secret).key)


def _make(project: Project) -> str:
    with project.project_journal() as journal:
        if journal.state.pseudonym_key:
            return journal.state.pseudonym_key
        digest = project.archive.add_model(_Secret(key=secrets.token_hex(_KEY_BYTES)))
        project.archive.path(digest).chmod(0o600)
        journal.record(SYSTEM, PseudonymKeyMade(secret=digest))
        return digest
