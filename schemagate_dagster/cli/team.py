"""`doctor`, `move` and `worker`."""

import os
from collections.abc import Iterator
from functools import partial

import click

from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.output import json_option, print_json, say
from schemagate_dagster.config import ProjectFiles, load_settings
from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.pipeline.upkeep import moving
from schemagate_dagster.pipeline.upkeep.doctor import Check, Doubt, check, examine
from schemagate_dagster.pipeline.views.suggestions import Suggestion

EXIT_FAULT = 1
_COLORS = {"ok": None, "warning": "yellow", "fault": "red"}


@click.command()
@json_option
@click.pass_obj
def doctor(call: Invocation, as_json: bool) -> int:
    """Check the settings, connections, key, migrations and folders, and say what to mend."""
    checks = []
    for each in _checks(ProjectFiles.find(call.folder)):
        checks.append(each)
        if not as_json:
            say(f"{each.result:<8}{each.name}: {each.summary}", color=_COLORS[each.result])
    is_sound = all(each.result != "fault" for each in checks)
    if as_json:
        print_json({"ok": is_sound, "checks": checks})
    return 0 if is_sound else EXIT_FAULT


def _checks(files: ProjectFiles) -> Iterator[Check]:
    checks = examine(files)
    yield (first := next(checks))
    yield from checks
    if first.result != "fault" and (settings := load_settings(files.root)).broker:
        yield check("workers", partial(_workers, settings))


def _workers(settings: Settings) -> str:
    from schemagate_dagster.orchestration.workers import answering

    if not (names := answering(settings)):
        raise Doubt("The broker answers, but no worker does, so runs will wait. Start one: schemagate worker")
    return f"{', '.join(names)}."


@click.command()
@click.option("--store", metavar="URL", help="An empty database for the audit log.")
@click.option("--archive", metavar="URL", help="A folder or URL for the senders' files and the log's heads.")
@click.option("--warehouse", metavar="URL", help="A database in which to make the tables again.")
@json_option
@click.pass_obj
def move(call: Invocation, store: str | None, archive: str | None, warehouse: str | None, as_json: bool) -> None:
    """Move the log, the archive or the tables, verify them, and change the settings. Stop Dagster first."""
    if not (store or archive or warehouse):
        raise click.UsageError("Pass --store, --archive or --warehouse.")
    places = moving.Places(store, archive, warehouse)
    moved = moving.move(call.project, call.actor, places)
    record = moved.record
    if as_json:
        return print_json(
            {"entries": record.entries, "files": record.files, "head": record.head, "tables": moved.tables}
        )
    say(f"Moved. The record verifies: {record.entries:,} entries and {record.files:,} files.", color="green")
    for name, rows in moved.tables.items():
        say(f"Rebuilt {name}: {rows:,} rows.")
    say("schemagate.yaml names the new places. Nothing was deleted from the old ones, which `purge` does not reach.")
    say(f"Other machines need the YAML and a copy of {call.project.key_file}, named in SCHEMAGATE_KEY_FILE.")
    return call.suggest([Suggestion("doctor", "on each machine")])


@click.command()
@click.option("--concurrency", type=click.IntRange(1), default=1, show_default=True, help="Steps at a time.")
@click.option("--name", metavar="NAME", help="How Dagster's log calls it. By default, its process id and host.")
@click.pass_obj
def worker(call: Invocation, concurrency: int, name: str | None) -> None:
    """Take Dagster's steps from the broker, until stopped."""
    from schemagate_dagster.orchestration.standalone import PROJECT_VARIABLE
    from schemagate_dagster.orchestration.workers import work

    files = ProjectFiles.find(call.folder)
    os.environ[PROJECT_VARIABLE] = str(files.root)
    work(files, concurrency, name)
