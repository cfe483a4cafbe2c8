"""`excuse`: no file is owed."""

from datetime import datetime

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.terminal import print_json, say
from schemagate_dagster.domain.dating import Period
from schemagate_dagster.pipeline.decisions.excuse import record_excuse


@click.command()
@options.feed
@options.period
@click.option("--through", type=click.DateTime(["%Y-%m-%d"]), metavar="DATE", help="The last day, if it is later.")
@options.reason
@click.option("--withdraw", is_flag=True, help="End the excuses that touch these days.")
@options.json
@click.pass_obj
def excuse(
    call: Invocation,
    feed: str,
    period: Period | None,
    through: datetime | None,
    reason: str,
    withdraw: bool,
    as_json: bool,
) -> None:
    """Record that a feed owes no file for a day or period."""
    if period is None:
        raise click.UsageError("Say what is excused with --period, such as --period 2026-07.")
    first, last = period.start, through.date() if through else period.end
    record_excuse(call.project, call.actor, feed, (first, last), reason, withdraw)
    if as_json:
        return print_json({"feed": feed, "first": first, "last": last, "excused": not withdraw})
    return say(f"{feed} is {'no longer ' * withdraw}excused for {f'{first} to {last}' if through else period}.")
