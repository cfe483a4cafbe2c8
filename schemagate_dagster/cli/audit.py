"""`audit`: reading and checking the log."""

import click

from schemagate_dagster import store
from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.output import json_option, print_json, print_table, say, shorten
from schemagate_dagster.domain.events import Entry, feed_of, feed_stream

EXIT_FAULT = 1
_SHOWN = ("file", "change", "proposals", "severity", "table", "rows", "required", "reason", "comment")


@click.group()
def audit() -> None:
    """Read and verify the audit log."""


@audit.command()
@click.option("--entity-type", type=click.Choice(["delivery", "spec", "feed", "project"]), help="Only this kind.")
@click.option("--entity-id", type=options.NUMBER, metavar="N", help="Only this delivery or spec.")
@options.any_feed
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True, help="How many of the newest entries.")
@click.option("-v", "--verbose", is_flag=True, help="With all that each entry says.")
@json_option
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
    if as_json:
        return print_json({"entries": entries})
    rows = (
        [
            entry.seq,
            f"{entry.at:%Y-%m-%d %H:%M:%S}",
            entry.actor,
            feed_of(entry.stream),
            f"{entry.event.action} {entry.event.entity_id or ''}",
            entry.event.model_dump_json(exclude={"action"}) if verbose else _gist(entry),
        ]
        for entry in entries
    )
    return print_table(["#", "at (UTC)", "actor", "feed", "what", "details"], rows)


@audit.command()
@click.option("--expect-head", metavar="H", help="A head noted earlier, which the log must still hold.")
@json_option
@click.pass_obj
def verify(call: Invocation, expect_head: str | None, as_json: bool) -> int:
    """Check every link, signature, head and archived file, and name the first fault."""
    project = call.project
    with project.working("Verifying the record"):
        result = store.verify(project.log, project.archive, expect_head)
    if as_json:
        print_json({"ok": not result.fault, **vars(result)})
    elif result.fault:
        say(f"The record does not verify. {result.fault}", color="red")
    else:
        say(f"The record verifies: {result.entries:,} entries and {result.files:,} files.", color="green")
        say(f"Head: {result.head}")
    return EXIT_FAULT if result.fault else 0


def _gist(entry: Entry) -> str:
    said = entry.event.model_dump(mode="json")
    return ", ".join(f"{key}: {shorten(str(said[key]), 60)}" for key in _SHOWN if said.get(key))
