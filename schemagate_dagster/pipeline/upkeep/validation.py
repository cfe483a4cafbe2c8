"""Whether a project's YAML is sound, and what an edit to it sets off. Nothing is recorded, and no state is made."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from schemagate_dagster import values
from schemagate_dagster.config import ProjectFiles, load_settings
from schemagate_dagster.config.files import SETTINGS_FILE
from schemagate_dagster.config.revisions import at_revision
from schemagate_dagster.domain import evolution, references
from schemagate_dagster.domain.changes import terms_changes
from schemagate_dagster.domain.errors import Invalid, NotFound, Refused
from schemagate_dagster.domain.feed import FeedConfig
from schemagate_dagster.domain.schema import CURRENCIES, Schema
from schemagate_dagster.domain.spec import Terms
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps.propose import is_due
from schemagate_dagster.pipeline.tables.capacity import require_holdable
from schemagate_dagster.pipeline.tables.compatibility import require_room
from schemagate_dagster.values.parsing.numbers import CURRENCY_SIGNS


@dataclass(frozen=True)
class Due:
    feed: str
    schema: str
    spec: int | None
    """The active spec, if the log was read."""
    changes: list[str]


@dataclass
class Validation:
    schemas: dict[str, Schema] = field(default_factory=dict)
    feeds: dict[str, Terms] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    compared_with: str | None = None
    due: list[Due] = field(default_factory=list)
    breaking: list[str] = field(default_factory=list)
    """Changes that the published rows could not follow, so that `propose` would refuse them."""
    notes: list[str] = field(default_factory=list)

    @contextmanager
    def collecting(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (Invalid, NotFound) as error:
            self.errors += [line if str(path) in line else f"{path}: {line}" for line in str(error).splitlines()]


def validate(files: ProjectFiles, against: str | None = None) -> Validation:
    """Compares with `against`, a folder or a git revision. Without it, with the log, if that is here."""
    found = _read(files)
    if against is not None:
        with tempfile.TemporaryDirectory(prefix="schemagate-") as folder:
            is_folder = Path(against, SETTINGS_FILE).is_file()
            base = ProjectFiles(Path(against)) if is_folder else at_revision(files, against, Path(folder))
            _compare_with_yaml(found, _read(base), files)
        found.compared_with = against
    elif _has_log(files):
        with Project(files) as project:
            _compare_with_log(found, project)
        found.compared_with = "the active specs"
    found.errors = [error.replace(f"{files.root}/", "") for error in found.errors]
    return found


def _read(files: ProjectFiles) -> Validation:
    found = Validation()
    warehouse = ""
    with found.collecting(files.root / SETTINGS_FILE):
        warehouse = load_settings(files.root).warehouse or ""
    _read_schemas(found, files, warehouse)
    _read_feeds(found, files)
    return found


def _read_schemas(found: Validation, files: ProjectFiles, warehouse: str) -> None:
    paths = files.schema_paths()
    for name, path in paths.items():
        with found.collecting(path):
            values.check_schema(schema := files.schema(name))
            require_holdable(warehouse, schema)
            _require_agreement(schema, found.schemas)
            found.schemas[name] = schema
            found.notes += _near_currencies(schema)
    for name, schema in found.schemas.items():
        # A master that could not be read has had its own error.
        if all(master in found.schemas or master not in paths for master in schema.masters):
            found.errors += [f"{paths[name]}: {fault}" for fault in references.faults(schema, found.schemas)]
        if chain := references.cycle(schema, found.schemas):
            found.errors.append(f"{paths[name]}: Its references form a cycle: {' → '.join(chain)}. Remove one.")


def _read_feeds(found: Validation, files: ProjectFiles) -> None:
    paths = files.schema_paths()
    for name in files.feed_names():
        with found.collecting(files.root / "feeds" / name / "feed.yaml"):
            feed = files.feed(name)
            if feed.schema_name in paths and feed.schema_name not in found.schemas:
                continue  # its fault has been reported
            schema = files.schema(feed.schema_name)
            if unknown := [each for each in feed.drift.fields if each not in schema.by_name]:
                raise Invalid(f"drift.fields names '{unknown[0]}', which is not a field of {schema.name}.")
            if feed.load == "upsert" and not schema.key:
                found.notes.append(f"{name} is an upsert, but {schema.name} has no key, so its rows are only added.")
            found.feeds[name] = FeedConfig(feed, schema).terms
    for stray in sorted(files.root.glob("feeds/*/feed.yml")):
        found.errors.append(f"{stray} is not read. Name it feed.yaml.")


def _require_agreement(schema: Schema, others: dict[str, Schema]) -> None:
    for other in others.values():
        if other.table.lower() == schema.table.lower() and (clashes := list(evolution.clashes(other, schema))):
            raise Invalid(f"It shares the table {schema.table} with {other.name}, but {'; '.join(clashes)}.")


def _near_currencies(schema: Schema) -> Iterator[str]:
    """Any text is a unit, so a slip would go unseen, and leave the money a double in any currency."""
    for each in schema.fields:
        unit = (each.unit or "").lower()
        same_letters = [code for code in CURRENCIES if sorted(code) == sorted(unit)]
        meant = CURRENCY_SIGNS.get(unit, "").split() or same_letters
        if meant and not each.currency:
            yield f"The unit '{each.unit}' of {schema.name}.{each.name} is no currency. Did you mean '{meant[0]}'?"


def _has_log(files: ProjectFiles) -> bool:
    """Opening a log that is not there would make one."""
    with suppress(Invalid), Project(files) as project:
        file = project.store_url.removeprefix("sqlite:///")
        has_store = file == project.store_url or Path(file).exists()
        return has_store and project.state_folder.is_dir() and project.key_file.exists()
    return False


def _compare_with_log(found: Validation, project: Project) -> None:
    for name, terms in found.feeds.items():
        state = project.state(name)
        if state.active and is_due(project, state):
            changes = _changes(project.spec(state.active).terms, terms)
            found.due.append(Due(name, terms.contract.name, state.active.number, changes))
    for schema in found.schemas.values():
        try:
            require_room(project, schema.contract())
        except Refused as error:
            found.breaking.append(str(error))
    recorded = {feed for feeds in project.project_state().table_feeds.values() for feed in feeds}
    _note_gone(found, recorded, project.files)


def _compare_with_yaml(found: Validation, base: Validation, files: ProjectFiles) -> None:
    for name, terms in found.feeds.items():
        if name in base.feeds and base.feeds[name] != terms:
            found.due.append(Due(name, terms.contract.name, None, _changes(base.feeds[name], terms)))
        elif name not in base.feeds:
            found.notes.append(f"{name} is new, and needs a first spec.")
    tables = {terms.contract.table.lower(): terms.contract for terms in base.feeds.values()}
    for schema in found.schemas.values():
        if (old := tables.get(schema.table.lower())) and (breaks := list(evolution.breaks(old, schema))):
            found.breaking.append(
                f"The rows in {schema.table} cannot follow this change to the schema {schema.name}: "
                f"{'; '.join(breaks)}. Raise its version and name a new table."
            )
    _note_gone(found, set(base.feeds), files)


def _note_gone(found: Validation, known: set[str], files: ProjectFiles) -> None:
    gone = sorted(known.difference(files.feed_names()))
    found.notes += [f"The feed {name} is gone. Rows that it has loaded stay published." for name in gone]


def _changes(old: Terms, new: Terms) -> list[str]:
    return list(terms_changes(old, new)) or ["The fields are in another order."]
