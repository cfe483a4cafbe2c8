"""`schemagate inspect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.printing.terminal import print_json, print_table, say, shorten
from schemagate_dagster.domain.layout import ReadOptions, Unpivot
from schemagate_dagster.domain.questions import QUESTION

if TYPE_CHECKING:
    from schemagate_dagster.pipeline.sandbox.inspect import Inspection, ShownRow

_PREVIEW_COLUMNS = 10
_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "none": ""}


def _character(ctx: click.Context, option: click.Parameter, text: str | None) -> str | None:
    char = _NAMED.get(text, text) if text else text
    if char is not None and (len(char) > 1 or (not char and option.name == "delimiter")):
        raise click.BadParameter("give one character, or 'tab'.")
    return char


@click.command("inspect")
@click.argument("file", type=options.PATH)
@click.option("--sheet", "sheets", multiple=True, metavar="NAME", help="A sheet, or a member of a zip. Repeatable.")
@click.option("--header-row", type=click.IntRange(0), metavar="N", help="The header's first row, counted from 0.")
@click.option("--header-rows", type=click.IntRange(0), metavar="N", help="How many rows it spans. 0 for no header.")
@click.option("--footer-rows", type=click.IntRange(0), metavar="N", help="How many rows to skip at the end.")
@click.option("--encoding", metavar="NAME", help="Such as cp1252.")
@click.option("--delimiter", callback=_character, metavar="CHAR", help="The character between fields, or 'tab'.")
@click.option("--quote", callback=_character, metavar="CHAR", help="The character around fields, or 'none'.")
@click.option("--escape", callback=_character, metavar="CHAR", help="The character before a quote inside a field.")
@click.option("--layer", metavar="NAME", help="The layer of a GIS file.")
@click.option("--crs", metavar="CRS", help="The CRS of a GIS file that names none, such as EPSG:27700.")
@click.option("--unpivot", "keep", multiple=True, metavar="COLUMN", help="Unpivot all but this column. Repeatable.")
@click.option("--rows", type=click.IntRange(0, 10**6), default=10, metavar="N", help="How many data rows to show.")
@click.option("--out", type=options.FILE, help="Write all data rows to this CSV file.")
@click.option("--raw", is_flag=True, help="In --out, do not escape text that looks like a formula.")
@options.json
def inspect(
    file: Path, keep: tuple[str, ...], rows: int, out: Path | None, raw: bool, as_json: bool, **given: Any
) -> None:
    """Show how a file is read, and why."""
    from schemagate_dagster.pipeline.sandbox.inspect import inspect_file

    found = inspect_file(file, ReadOptions(**given, unpivot=Unpivot(keep=keep) if keep else None), rows, out, raw)
    if as_json:
        shown = {"preview": found.preview, "skipped_rows": found.skipped, "faulty_rows": found.faulty}
        print_json({"file": found.file, "records": found.layout.records, **dict(found.layout), **shown})
        return
    _describe(found)
    if out:
        say(f"\nWrote {out}.")


def _describe(found: "Inspection") -> None:
    layout = found.layout
    say(f"{found.file}: {layout.format}, {len(layout.columns):,} columns, {layout.records:,} data rows", bold=True)
    settings = layout.detected.model_dump(exclude_defaults=True)
    if settings:
        say("Read with " + ", ".join(f"{name}={value!r}" for name, value in settings.items()))
    for note in layout.notes:
        say(f"- {note}")
    if layout.cross_tab:
        flags = " ".join(f"--unpivot {name!r}" for name in layout.cross_tab.keep)
        say(f"- The headers are periods. For one row for each period, add: {flags}")
    if layout.unknown_text:
        say("- It is not in Unicode, so its code page is a guess. A spec would show it, or ask.")
    for use in layout.rules_used:
        say(f"- {use.rule}")
    for finding in layout.findings:
        word, color = ("Would be held", "red") if finding.severity.holds else ("Warning", "yellow")
        if finding.kind == QUESTION:
            say(f"Would be asked: {finding.summary}", color="yellow")
        else:
            say(f"{word}: {finding.summary} {finding.cause}".strip(), color=color)
    say()
    if len(layout.columns) <= _PREVIEW_COLUMNS:
        names = [column.name for column in layout.columns]
        print_table(["row", *names], ([_place(found, row), *_cells(row)[: len(names)]] for row in found.preview))
    else:
        some = found.preview[:3]
        columns = ([column.name, *(_cells(row)[at] for row in some)] for at, column in enumerate(layout.columns))
        print_table(["column", *(f"row {_place(found, row)}" for row in some)], columns)
    for title, rows in (("skipped", found.skipped), ("rejected", found.faulty)):
        if rows:
            say()
            lines = ([_place(found, r), r.reason, shorten(" | ".join(filter(None, r.cells)), 70)] for r in rows)
            print_table([title, "why", "cells"], lines)


def _place(found: "Inspection", row: "ShownRow") -> str:
    return f"{row.sheet}:{row.row}" if len(found.layout.sheets) > 1 else str(row.row)


def _cells(row: "ShownRow") -> list[str]:
    return [shorten(cell or "") for cell in row.cells]
