"""`report`: a delivery's findings, for whoever must resolve them and for its sender."""

from pathlib import Path

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.deliveries import print_consequences, print_delivery, view_delivery
from schemagate_dagster.cli.printing.documents import consequences_json, delivery_json
from schemagate_dagster.cli.printing.terminal import print_json, say
from schemagate_dagster.pipeline.views.consequences import consequences
from schemagate_dagster.pipeline.views.sender_report import write_report


@click.command()
@options.number
@click.option(
    "--out",
    type=options.FILE,
    metavar="FILE",
    help="Defaults to FEED-delivery-ID.xlsx. A .csv file gets only the rejected rows, with no limit.",
)
@options.json
@click.pass_obj
def report(call: Invocation, number: int, out: Path | None, as_json: bool) -> None:
    """Explain a delivery, and write a workbook for its sender."""
    view = view_delivery(call, number)
    out = out or Path(f"{view.feed.name}-delivery-{number}.xlsx")
    write_report(call.project, number, out)
    if_released = consequences(call.project, view.feed, number)
    if as_json:
        return print_json(delivery_json(view) | consequences_json(if_released) | {"out": out})
    print_delivery(call, view, details=True)
    print_consequences(if_released)
    say(f"Wrote {out} for the sender.")
    return call.suggest(view.suggestions)
