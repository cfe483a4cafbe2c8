"""`rebuild` and `contract`: a published table as a whole."""

from datetime import UTC, datetime

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.terminal import print_json, say
from schemagate_dagster.pipeline.decisions import dropping
from schemagate_dagster.pipeline.upkeep import rebuilding


@click.command()
@click.argument("table", required=False)
@click.option("--take-over", is_flag=True, help="Replace the rows of a table or mirror that another project owns.")
@click.option("--set-aside", is_flag=True, help="If the warehouse's file is damaged, rename it and start a new one.")
@options.json
@click.pass_obj
def rebuild(call: Invocation, table: str | None, take_over: bool, set_aside: bool, as_json: bool) -> None:
    """Rebuild one table, or all of them, from the archive and the audit log."""
    done = rebuilding.rebuild(call.project, call.actor, table, take_over=take_over, set_aside=set_aside)
    if as_json:
        return print_json(done)
    if done.set_aside:
        say(f"The damaged file is now {done.set_aside}. Views and tables that others made in it are only there.")
    return say(
        "\n".join(f"Rebuilt {name}: {count:,} rows." for name, count in done.tables.items()) or "There is no table yet."
    )


@click.command()
@click.argument("table")
@click.option("--column", "columns", multiple=True, metavar="C", help="Drop only these retired columns.")
@options.reason
@options.json
@click.pass_obj
def contract(call: Invocation, table: str, columns: tuple[str, ...], reason: str, as_json: bool) -> None:
    """Drop a superseded table, or retired columns. Each of the table's approvers must run it."""
    drop = dropping.drop(call.project, call.actor, table, columns, reason, datetime.now(UTC).date())
    what = f"{', '.join(drop.columns)} of {table}" if columns else f"the table {table}"
    if as_json:
        print_json(drop)
    elif drop.done:
        say(f"Dropped {what}. The senders' files stay in the archive.")
    else:
        say(f"{len(drop.approvers)} of {drop.required} have approved dropping {what}. Someone else must run this too.")
