"""Entries of the log, for a terminal."""

from collections.abc import Iterable

from schemagate_dagster.cli.printing.terminal import print_table, shorten
from schemagate_dagster.domain.events import Entry, feed_of

_SHOWN = ("file", "change", "proposals", "severity", "table", "rows", "required", "reason", "comment")


def print_entries(entries: Iterable[Entry], verbose: bool = False) -> None:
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
    print_table(["#", "at (UTC)", "actor", "feed", "what", "details"], rows)


def _gist(entry: Entry) -> str:
    said = entry.event.model_dump(mode="json")
    return ", ".join(f"{key}: {shorten(str(said[key]), 60)}" for key in _SHOWN if said.get(key))
