"""`audit`: reading and checking the log."""

import re
import shlex
from pathlib import Path

import click

from schemagate_dagster import store
from schemagate_dagster.cli import exits, options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.entries import print_entries
from schemagate_dagster.cli.printing.terminal import print_json, say
from schemagate_dagster.domain.events import feed_stream
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.decisions import rotation
from schemagate_dagster.pipeline.tables import syncing
from schemagate_dagster.pipeline.tables.implied import recorded_tables

_DIFFERENCES_SHOWN = 20


@click.group()
def audit() -> None:
    """Read and verify the audit log."""


@audit.command()
@click.option("--entity-type", type=click.Choice(["delivery", "spec", "feed", "project"]), help="Only this kind.")
@click.option("--entity-id", type=options.NUMBER, metavar="N", help="Only this delivery or spec.")
@options.any_feed
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True, help="How many of the newest entries.")
@click.option("-v", "--verbose", is_flag=True, help="Show each entry in full.")
@options.json
@click.pass_obj
def show(
    call: Invocation,
    entity_type: str | None,
    entity_id: int | None,
    feed: str | None,
    limit: int,
    verbose: bool,
    as_json: bool,
) -> None:
    """List entries, oldest first."""
    stream = feed and feed_stream(feed)
    entries = call.project.log.search(limit, entity_type=entity_type, entity_id=entity_id, stream=stream)[::-1]
    if feed and not entries:
        call.files.require_feed(feed)
    if as_json:
        return print_json({"entries": entries})
    return print_entries(entries, verbose)


@audit.command()
@click.option("--expect-head", metavar="H", help="A head noted earlier, or its file. The log must still hold it.")
@click.option("--tables", "with_tables", is_flag=True, help="Also name the published rows that were edited by hand.")
@click.option("--log", "exported", type=options.FILE, help="Check this exported log instead. It needs no project.")
@click.option("--public-key", metavar="KEY", help="With --log: the key that `audit head` shows.")
@options.json
@click.pass_obj
def verify(
    call: Invocation,
    expect_head: str | None,
    with_tables: bool,
    exported: Path | None,
    public_key: str | None,
    as_json: bool,
) -> int:
    """Check every link, signature, head and archived file, and name the first fault."""
    if bool(exported) != bool(public_key) or (exported and with_tables):
        raise click.UsageError("--log and --public-key go together, and without --tables.")
    if expect_head and Path(expect_head).is_file():
        expect_head = store.read_head(Path(expect_head))
    elif expect_head is not None and not re.fullmatch(r"\s*[0-9a-fA-F]+\s*", expect_head):
        raise click.BadParameter(f"'{expect_head}' is neither a head nor a file.", param_hint="--expect-head")
    if exported and public_key:
        result = store.verify_export(exported, public_key.strip().lower(), expect_head)
    else:
        with call.project.working("Verifying the record"):
            result = store.verify(call.project.log, call.project.archive, expect_head)
    names = recorded_tables(call.project) if with_tables and not result.fault else []
    differences = {name: syncing.differences(call.project, name) for name in names}
    is_sound = not result.fault and not any(differences.values())
    if as_json:
        print_json({"ok": is_sound, **vars(result), **({"tables": differences} if with_tables else {})})
    elif result.fault:
        say(f"The record does not verify. {result.fault}", color="red")
    else:
        files = "" if exported else f" and {result.files:,} files"
        say(f"The record verifies: {result.entries:,} entries{files}.", color="green")
        say(f"Head: {result.head}")
        for name, found in differences.items():
            say(
                f"The table {name} {'departs from' if found else 'follows'} the record.", color="red" if found else None
            )
            for difference in found[:_DIFFERENCES_SHOWN]:
                say(f"  {difference.message}")
            if len(found) > _DIFFERENCES_SHOWN:
                say("  There are more, which --json lists.")
        if not is_sound:
            call.suggest([Suggestion("rebuild", "to make the tables follow the record again")])
    return 0 if is_sound else exits.FOUND


@audit.command()
@click.option("--out", type=options.FILE, help="Write it to this file, to keep somewhere else.")
@options.json
@click.pass_obj
def head(call: Invocation, out: Path | None, as_json: bool) -> None:
    """Show the log's signed head and the public key.

    With the head, `audit verify --expect-head` can later prove that no entry was removed.
    """
    signed = store.signed_head(call.project.log)
    if out:
        out.write_text(signed.model_dump_json(indent=2) + "\n")
    if as_json:
        print_json(signed)
    else:
        say(f"Head: {signed.head} (entry {signed.seq})\nPublic key: {signed.public_key}")


@audit.command("export")
@click.option("--out", required=True, type=options.FILE, help="A JSON Lines file.")
@options.json
@click.pass_obj
def export_log(call: Invocation, out: Path, as_json: bool) -> None:
    """Write the whole log to a file, which anyone can verify with the public key."""
    entries, key = store.export_log(call.project.log, out), call.project.log.key().public
    if as_json:
        return print_json({"out": out, "entries": entries, "public_key": key})
    say(f"Wrote {entries:,} entries to {out}. Hand over the public key by another way.")
    return say(f"To check it anywhere: schemagate audit verify --log {shlex.quote(str(out))} --public-key {key}")


@audit.command("rotate-key")
@options.json
@click.pass_obj
def rotate_key(call: Invocation, as_json: bool) -> None:
    """Sign with a new key from now on. The old key signs the change, and is then erased."""
    key = rotation.rotate_key(call.project, call.actor)
    if as_json:
        print_json({"public_key": key})
    else:
        say(f"The new public key is {key}. Back the project up again, and give any other machine the new key file.")
