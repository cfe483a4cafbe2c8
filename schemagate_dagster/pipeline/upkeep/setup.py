"""Making a project and its feeds."""

from collections.abc import Sequence
from pathlib import Path

from schemagate_dagster.config import ProjectFiles, load_schema
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Invalid, NotFound
from schemagate_dagster.domain.feed import Feed
from schemagate_dagster.domain.layout import ReadOptions
from schemagate_dagster.domain.spec import LoadMode
from schemagate_dagster.pipeline.policy import record_policy
from schemagate_dagster.pipeline.project import Project


def init(root: Path, actor: Actor, schemas: Sequence[Path] = ()) -> ProjectFiles:
    for schema in schemas:
        load_schema(schema)  # a bad one leaves nothing behind
    files = ProjectFiles.create(root)
    for schema in schemas:
        files.add_schema(schema)
    with Project(files) as project:
        record_policy(project, actor)
    return files


def ensure_feed(project: Project, name: str, schema: str | None, load: LoadMode | None, reading: ReadOptions) -> None:
    """Adds the feed if it is new. The reading options that were given become the feed's."""
    files = project.files
    with project.log.locks.hold(f"the feed {name}"):
        if not files.feed_path(name).exists():
            if schema is None:
                known = ", ".join(files.schema_paths()) or "none yet"
                raise NotFound(f"There is no feed '{name}'. To add it, pass --schema (the project has: {known}).")
            files.add_feed(name, Feed(schema_name=schema, load=load, reading=reading))
        terms = project.files.config(name).terms
        for option, given, has in (("schema", schema, terms.contract.name), ("load", load, terms.load)):
            if given and given != has:
                raise Invalid(
                    f"The feed '{name}' has {option}: {has}, not {given}. "
                    f"Leave out --{option}, or edit {files.feed_path(name)}."
                )
        changes = reading.model_dump(exclude_defaults=True)
        if terms.reading != terms.reading.but(**changes):
            files.set_reading(name, terms.reading.but(**changes))
