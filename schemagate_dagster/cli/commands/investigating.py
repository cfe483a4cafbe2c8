"""`history`, `diff` and `trace`."""

from typing import Any

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.entries import print_entries
from schemagate_dagster.cli.printing.row_changes import print_changes
from schemagate_dagster.cli.printing.terminal import print_json, print_table, say, shorten
from schemagate_dagster.domain.errors import NotFound
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.pipeline.views import investigate
from schemagate_dagster.pipeline.views.trace import trace as trace_rows

_STATISTICS = ("inferred", "null_rate", "distinct", "min", "median", "max")


@click.command()
@options.feed
@click.option("--column", metavar="HEADER", help="Follow this column's statistics.")
@options.json
@click.pass_obj
def history(call: Invocation, feed: str, column: str | None, as_json: bool) -> None:
    """List a feed's deliveries, each with what first changed in it."""
    rows = [_moment(moment, column) for moment in investigate.history(call.project, feed)]
    if column and not any(row["inferred"] for row in rows):
        raise NotFound(f"No delivery of {feed} has a column '{column}'. Give the header as the sender writes it.")
    if as_json:
        return print_json({"feed": feed, "deliveries": rows})
    headers = ["delivery", "file", "status", *(_STATISTICS if column else ("spec", "rows", "fingerprint"))]
    return print_table([*headers, "changes"], ([*(row[h] for h in headers), "\n".join(row["changes"])] for row in rows))


def _moment(moment: investigate.Moment, column: str | None) -> dict[str, Any]:
    profile = moment.profile
    changes = [
        (about, text) for about, text in moment.changes if not column or header_key(about or "") == header_key(column)
    ]
    found = profile.column(column) if profile and column else None
    statistics = {name: getattr(found, name, None) for name in _STATISTICS} if column else {}
    return {
        "delivery": moment.delivery.number,
        "file": moment.delivery.file,
        "date": moment.delivery.day,
        "status": moment.status,
        "spec": moment.spec,
        "rows": profile and profile.layout.records,
        "fingerprint": profile and profile.fingerprint,
        **statistics,
        **({"null_rate": round(found.null_rate, 3)} if found else {}),
        "changes": [f"{about}: {text}" if about else text for about, text in changes],
    }


@click.command()
@click.argument("first", type=options.NUMBER, metavar="ID")
@click.argument("second", type=options.NUMBER, metavar="ID")
@click.option("--key", multiple=True, metavar="FIELD", help="Pair rows by these fields, not by the schema's key.")
@options.json
@click.pass_obj
def diff(call: Invocation, first: int, second: int, key: tuple[str, ...], as_json: bool) -> None:
    """Compare two deliveries by key: rows added, removed and changed, and shapes that moved."""
    changes = investigate.diff(call.project, first, second, key)
    if as_json:
        print_json(changes)
    else:
        print_changes(changes)


@click.command()
@click.argument("table")
@click.argument("conditions", nargs=-1, required=True, metavar="COLUMN=VALUE...")
@click.option("--limit", type=click.IntRange(1, 1000), default=3, show_default=True, help="How many rows to trace.")
@options.json
@click.pass_obj
def trace(call: Invocation, table: str, conditions: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Follow a published row back to its file, raw text, spec and approvers."""
    if odd := [condition for condition in conditions if "=" not in condition]:
        raise click.BadParameter(f"'{odd[0]}' is not of the form COLUMN=VALUE.")
    where = {name: value for name, _, value in (condition.partition("=") for condition in conditions)}
    matches, traces = trace_rows(call.project, table, where, limit)
    if as_json:
        return print_json({"matches": matches, "rows": traces})
    for row in traces:
        sheet = f"sheet {row.sheet}, " if row.sheet else ""
        say(f"{row.file}, {sheet}row {row.row}: delivery {row.delivery} of {row.feed}", bold=True)
        say(f"Spec {row.spec}, proposed by {row.proposer}, approved by {' and '.join(row.approvers)}.")
        say(f"The file's SHA-256 is {row.archived_as}.\n")
        cells = (
            [c.column, shorten(c.published or "", 60), c.header, shorten(c.raw or "", 60), "\n".join(c.rules)]
            for c in row.cells
        )
        print_table(["column", "published", "header", "as sent", "rules"], cells)
        for each in row.corrections:
            who = f"Corrected by {' and '.join(each.authors)}, approved by {each.approver}"
            say(f"\n{who}: {'; '.join(each.reasons)}", color="yellow")
            edited = each.edit.cells if each.edit else {}
            for name, text in edited.items():
                say(f"  {name} is set to '{shorten(text or '', 60)}'.")
        say()
        print_entries(row.entries)
        say()
    return say(f"Traced {len(traces)} of {matches:,} matching rows.")
