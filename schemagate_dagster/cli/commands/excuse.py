"""`excuse`: no file is owed."""

from datetime import datetime

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.terminal import print_json, say
from schemagate_dagster.domain.dating import Period
from schemagate_dagster.pipeline.decisions.excuse import excuse_period


@click.command()
@options.feed
@options.period
@click.option(
    "--through", type=click.DateTime(["%Y-%m-%d"]), metavar="DATE", help="The last day to excuse, for a longer span."
)
@options.reason
@click.option("--withdraw", is_flag=True, help="Withdraw the excuses that overlap these days.")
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
    last_day = through.date() if through else None
    excuses = excuse_period(call.project, call.actor, feed, period, reason, last_day, withdraw)
    if as_json:
        last = last_day or period.end
        return print_json({"feed": feed, "first": period.start, "last": last, "excused": not withdraw})
    named = " and ".join(map(str, excuses))
    return say(f"{feed} is no longer excused for {named}." if withdraw else f"{feed} is excused for {named}.")
