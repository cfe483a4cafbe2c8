"""Moving a project's log, archive and tables to other places, such as a team's PostgreSQL and S3."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path

from schemagate_dagster import store
from schemagate_dagster.config.environment import DOTENV_FILE, dotenv_of
from schemagate_dagster.config.files import SETTINGS_FILE
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Invalid, Refused, Tampered
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.tables import capacity, syncing
from schemagate_dagster.pipeline.tables.implied import all_implied_loads, recorded_tables
from schemagate_dagster.pipeline.tables.ownership import Claimant
from schemagate_dagster.pipeline.upkeep import reporting
from schemagate_dagster.remotes import urls


@dataclass(frozen=True)
class Places:
    """Named as in the settings. One that is None stays where it is."""

    store: str | None = None
    archive: str | None = None
    warehouse: str | None = None

    def __post_init__(self) -> None:
        for name, place in self.changes().items():
            if urls.has_password(place):
                raise Invalid(
                    f"--{name} goes into {SETTINGS_FILE}, so leave its password to the environment: PGPASSWORD for "
                    "PostgreSQL, AWS_SECRET_ACCESS_KEY for S3."
                )

    def changes(self) -> dict[str, str]:
        return {name: place for name, place in asdict(self).items() if place}


@dataclass(frozen=True)
class Moved:
    record: store.Verified
    tables: dict[str, int]
    """The rows of each table that was made again."""


def move(project: Project, actor: Actor, places: Places) -> Moved:
    """Deletes nothing, and changes the settings only once the copy verifies. Run again, it finishes its work."""
    with project.working("Moving the record"), Project(project.files) as target:
        target.settings = project.settings.but(**places.changes())
        original = store.verify(project.log, project.archive)
        _require_verified(original, "The record does not verify, so it was not moved.")
        if places.warehouse:
            _require_free_tables(project, target)
        _require_room(project, target)
        has_new_store = target.log.database.identity() != project.log.database.identity()
        has_new_archive = target.settings.archive != project.settings.archive
        # Most files are copied before the lock is taken, so that writers wait only for the last of them.
        copied = _copy_files(project, target, set()) if has_new_archive else set()
        with project.log.locks.hold(store.LOG_LOCK):
            if has_new_archive:
                _copy_files(project, target, copied)
            _copy_log(project.log, target.log)
            record = store.verify(target.log, target.archive)
            _require_verified(record, "The copy does not verify, so the project stays as it was.")
            if has_new_store:
                syncing.hand_over(project, target)
                project.log.database.retire()
            project.files.set_settings(places.changes())
        names = recorded_tables(target) if places.warehouse else []
        rows = {name: syncing.rebuild(target, actor, name) for name in names}
        reporting.refresh(target)
        return Moved(record, rows)


def require_no_override(root: Path, places: Places) -> None:
    dotenv = dotenv_of(root)
    for name in places.changes():
        variable = f"SCHEMAGATE_{name.upper()}"
        if dotenv.get(variable):
            raise Invalid(
                f"{variable} in {DOTENV_FILE} would override the move. "
                f"Take it out, put its value under `{name}` in {SETTINGS_FILE}, and run this again."
            )
        if os.environ.get(variable):
            raise Invalid(f"{variable} hides where the {name} is now, and would override the move. Unset it.")


def _require_verified(result: store.Verified, refusal: str) -> None:
    if result.fault:
        raise Tampered(f"{refusal} {result.fault}")


def _require_free_tables(project: Project, target: Project) -> None:
    """A wrong address, another log's table or a value that does not fit stops the move before it starts."""
    with Project(project.files) as trial, target.warehouse() as warehouse:
        trial.settings = project.settings.but(warehouse=target.settings.warehouse)
        warehouse.tables()
        for table in recorded_tables(trial):
            loads, holding = all_implied_loads(trial, table), warehouse.holding(table)
            if Claimant.of_table(target, table).objection(holding):
                Claimant.of_table(trial, table)(holding)
            for contract in {load.spec: load.contract for load in loads}.values():
                capacity.require_holdable(trial.warehouse_url, contract)
            capacity.require_all_fit(trial, loads)


def _require_room(project: Project, target: Project) -> None:
    """The new places must be empty, or hold the start of this same log."""
    log = target.log
    if log.database.is_retired():
        raise Refused(f"A log was moved out of {log.database.name}, which takes no more entries. Name a new store.")
    if (head := log.head()) and not project.log.holds(head):
        raise Refused(f"{log.database.name} holds entries that this project lacks. Name an empty database.")
    for stream in log.heads.streams():
        if not all(map(project.log.holds, log.heads.of(stream)[-1:])):
            raise Refused(
                "The archive has seen entries that this project lacks: it is another project's, or newer than this "
                "backup. Name an empty one with --archive."
            )


def _copy_files(project: Project, target: Project, done: set[str]) -> set[str]:
    digests = set(store.named_files(project.log))
    target.archive.take(project.archive, digests - done)
    return digests


def _copy_log(source: store.Log, target: store.Log) -> None:
    """Without the target's lock, which may be the source's own: the entries' numbers keep a rival out."""
    last = target.head()
    copied_up_to = last.seq if last else 0
    target.insert(row for row in source.rows() if row.seq > copied_up_to)
    for stream in source.positions():
        if head := source.head(stream):
            target.heads.add(stream, head)
