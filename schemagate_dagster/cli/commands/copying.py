"""`move` and `backup`: the record, copied to another place."""

from pathlib import Path

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.terminal import print_json, say
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.upkeep import moving
from schemagate_dagster.pipeline.upkeep.backup import backup as back_up


@click.command()
@click.option("--store", metavar="URL", help="An empty database for the audit log.")
@click.option("--archive", metavar="URL", help="A folder or URL for the senders' files and the log's heads.")
@click.option("--warehouse", metavar="URL", help="A database in which to rebuild the tables.")
@options.json
@click.pass_obj
def move(call: Invocation, store: str | None, archive: str | None, warehouse: str | None, as_json: bool) -> None:
    """Move the audit log, the archive or the tables, and update the settings. Stop Dagster first."""
    if not (store or archive or warehouse):
        raise click.UsageError("Pass --store, --archive or --warehouse.")
    places = moving.Places(store, archive, warehouse)
    moving.require_no_override(call.files.root, places)  # before a store that a variable names is opened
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
@click.argument("folder", type=options.PATH, metavar="DIR")
@options.json
@click.pass_obj
def backup(call: Invocation, folder: Path, as_json: bool) -> None:
    """Copy the YAML, the audit log, the archive and the key into a new folder.

    The project can stay in use meanwhile.
    """
    result = back_up(call.project, folder)
    if as_json:
        return print_json({"folder": folder, "entries": result.entries, "files": result.files, "head": result.head})
    say(f"Backed up and verified {result.entries:,} entries and {result.files:,} files in {folder}.")
    say("It names none of this project's databases, nor a mirror outside its own folder.")
    return say("It holds the signing key, so guard it. To restore: copy it into place, then run `schemagate rebuild`.")
