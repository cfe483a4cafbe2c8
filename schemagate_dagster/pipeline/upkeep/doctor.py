"""Whether this machine can do the project's work, and what to mend if not. It writes no entry and migrates nothing."""

import os
import shutil
import stat
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from schemagate_dagster import store
from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.config.files import SETTINGS_FILE
from schemagate_dagster.config.parsing import parse
from schemagate_dagster.domain.errors import Invalid, SchemagateError, Tampered
from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.matching.providers import load_provider
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import receive
from schemagate_dagster.pipeline.tables.implied import all_implied_loads, recorded_tables
from schemagate_dagster.pipeline.tables.ownership import Claimant
from schemagate_dagster.remotes import urls

_LOW_DISK_BYTES = 1 << 30
"""A large file's staged and typed copies can take this much."""


@dataclass(frozen=True)
class Diagnosis:
    name: str
    result: Literal["ok", "warning", "fault"]
    summary: str


class Doubt(SchemagateError):
    """Work goes on, but somebody should look."""


def check(name: str, probe: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis(name, "ok", probe())
    except Doubt as doubt:
        return Diagnosis(name, "warning", str(doubt))
    except (SchemagateError, OSError) as error:
        return Diagnosis(name, "fault", str(error))


def examine(files: ProjectFiles) -> Iterator[Diagnosis]:
    """One fault hides only the checks that rest on it."""
    settings = check("settings", partial(_settings, files))
    yield settings
    for name in files.schema_paths():
        yield check(f"schema {name}", partial(_schema, files, name))
    if settings.result == "fault":
        return
    with Project(files) as project:
        folder = check("folder", partial(_folder, project))
        yield folder
        if folder.result != "fault":
            yield from _connections(project)
        for name in files.feed_names():
            yield check(f"feed {name}", partial(_feed, project, name))
        if mirror := project.settings.mirror:
            yield check("mirror", partial(_mirror, project.root / mirror))
        yield check("provider", partial(_provider, project))
        for route in project.settings.alerts.routes:
            yield check(f"route {route.name}", partial(_variable, route.url_env))


def _connections(project: Project) -> Iterator[Diagnosis]:
    database = check("store", partial(_store, project))
    yield database
    archive = check("archive", partial(_archive, project))
    yield archive
    has_log = False
    if database.result == "ok" and archive.result != "fault":
        key = check("key", partial(_key, project))
        yield key
        if key.result != "fault":
            log = check("log", partial(_log, project))
            yield log
            has_log = log.result != "fault"
    yield check("warehouse", partial(_warehouse, project, has_log))


def _settings(files: ProjectFiles) -> str:
    written = parse(files.root / SETTINGS_FILE, Settings)
    for name in ("store", "warehouse", "broker"):
        if urls.has_password(getattr(written, name) or ""):
            raise Doubt(f"`{name}` in {SETTINGS_FILE} holds a password. Move the URL to SCHEMAGATE_{name.upper()}.")
    return f"{files.root / SETTINGS_FILE} is valid."


def _schema(files: ProjectFiles, name: str) -> str:
    return f"Valid, for the table {files.schema(name).table}."


def _folder(project: Project) -> str:
    tempfile.TemporaryFile(dir=project.scratch).close()
    free = shutil.disk_usage(project.scratch).free
    if free < _LOW_DISK_BYTES:
        raise Doubt(f"{project.state_folder} has {free >> 20} MB free. A load needs a few times its file's size.")
    return f"{project.state_folder} can be written, and has {free >> 30:,} GB free."


def _store(project: Project) -> str:
    with closing(store.Database(project.store_url, project.settings.wait_seconds)) as database:
        if not database.is_current():
            raise Doubt(
                f"{database.name} is empty, or from an older schemagate. The next command will set it up.",
                Suggestion("move --store URL", "to bring an existing log there, after taking the setting out again"),
            )
        if database.is_retired():
            raise Invalid(f"The log has moved out of {database.name}. Set `store` to its new address.")
        if not database.is_append_only():
            raise Tampered(
                f"The triggers that keep audit_log append-only in {database.name} are gone or switched off.",
                Suggestion("audit verify", "first"),
                Suggestion("move --store URL", "then, to a new database"),
            )
        return f"{database.name} answers, is migrated and is append-only."


def _archive(project: Project) -> str:
    if not (remote := project.remote):
        if project.store_url.startswith("postgres"):
            raise Doubt(
                "The store is shared, but the archive is on this machine.",
                Suggestion("move --archive URL", "for more machines"),
            )
        return f"In {project.state_folder / 'archive'}."
    probe = uuid.uuid4().hex
    remote.mark(f"probes/{probe}")
    if probe not in remote.names("probes"):
        raise Invalid(f"{remote.name} does not list a file that was just written, so a head could be missed. Move it.")
    try:
        remote.remove(f"probes/{probe}")
    except SchemagateError as error:
        raise Doubt(f"Only `purge` will fail, as it deletes. {error}") from None
    if (old := project.state_folder / "archive").exists():
        raise Doubt(f"{old} is out of use, and `purge` does not reach it. Delete it once you have a backup.")
    return f"{remote.name} can be written and listed."


def _key(project: Project) -> str:
    project.log.require_own_key()
    public = project.log.key().public
    if os.name == "posix" and project.key_file.stat().st_mode & stat.S_IRWXO:
        raise Doubt(f"Every user of this machine can read the key. Run: chmod 600 {project.key_file}")
    return f"{project.key_file} signs this log. Its public key is {public}."


def _log(project: Project) -> str:
    log = project.log
    streams, known = log.positions(), log.heads.streams()
    if streams and not known:
        raise Invalid(
            "The archive has none of this log's heads, so it is not the one that the log was kept with. Set `archive` "
            "as the other machines do.",
            Suggestion("move --archive URL", "to change it, after setting it back"),
        )
    for name in {*streams, *known}:
        log.read(name)
    return f"{max(streams.values(), default=0):,} entries reach their heads. For the files too: schemagate audit verify"


def _warehouse(project: Project, has_log: bool) -> str:
    with project.warehouse() as warehouse:
        found = {table: warehouse.holding(table) for table in warehouse.tables()}
    expected = recorded_tables(project) if has_log else ()
    for table in expected:
        if table in found:
            Claimant.of_table(project, table)(found[table])
        elif all_implied_loads(project, table):
            raise Invalid(
                f"The table {table} is on record, but not in the warehouse.",
                Suggestion(f"rebuild {table}", "to make the table again"),
            )
    return f"It answers. Tables: {', '.join(sorted(found)) or 'none yet'}."


def _feed(project: Project, name: str) -> str:
    project.files.config(name)
    files = receive.scan(project, name).files
    landing = project.files.feed(name).landing or ""
    if urls.has_password(landing) and "$" not in landing:
        raise Doubt(f"`landing` in {project.files.feed_path(name)} holds a password. Write ${{NAME}} for a variable.")
    return f"Valid. Files in its landing folder: {len(files):,}."


def _mirror(folder: Path) -> str:
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    return f"{folder} can be written."


def _provider(project: Project) -> str:
    load_provider(project.settings)
    return f"{project.settings.provider} loads. No model was asked."


def _variable(name: str) -> str:
    if not os.environ.get(name):
        raise Doubt(f"{name} is not set, so this machine sends no alert there. Set it to an Apprise URL.")
    return f"{name} is set."
