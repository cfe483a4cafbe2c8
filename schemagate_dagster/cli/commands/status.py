"""`status`: what needs me?"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import click

from schemagate_dagster.cli import exits, options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.documents import advised_json
from schemagate_dagster.cli.printing.terminal import print_json, print_table, say
from schemagate_dagster.domain.dating import Period
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.views import status as statuses
from schemagate_dagster.pipeline.views.periods import period_status

_LEFT_OUT_SHOWN = 5


@click.command()
@options.any_feed
@options.period
@options.json
@click.pass_obj
def status(call: Invocation, feed: str | None, period: Period | None, as_json: bool) -> int:
    """Show what needs a person, and the state of each feed now or for a period.

    Exits with 1 if the audit log, the archive or a table is unreachable, lost or damaged.
    """
    if feed:
        call.files.require_feed(feed)
    if period:
        _print_period(call, period, [feed] if feed else (), as_json)
        return exits.FOUND if statuses.is_record_down(call.project) else 0
    feeds = statuses.status(call.project, [feed] if feed else (), every_gap=bool(feed))
    _print_status(call, feeds, as_json)
    if feed and not as_json:
        for excuse in feeds[0].excuses:
            say(f"{feed} is excused for {excuse} by {excuse.by}: {excuse.reason}")
    return exits.FOUND if any(each.outage for each in feeds) else 0


def _print_status(call: Invocation, feeds: Sequence[statuses.FeedStatus], as_json: bool) -> None:
    tasks = [task for each in feeds for task in each.tasks]
    if as_json:
        return print_json({"needs_attention": [*map(advised_json, tasks)], "feeds": [*map(_feed_json, feeds)]})
    if not feeds:
        say("There is no feed yet.")
        return call.suggest([Suggestion("ingest --feed NAME --schema S FILE", "to take a sender's first file")])
    _print_feeds(feeds)
    say()
    say("Needs you:" if tasks else "Nothing needs you.", bold=True)
    for task in tasks:
        say(f"{task.feed}: {task.summary}")
        call.suggest(task.suggestions, " ")
    return None


def _feed_json(feed: statuses.FeedStatus) -> dict[str, Any]:
    return vars(feed) | {"tasks": [*map(advised_json, feed.tasks)]}


def _print_period(call: Invocation, period: Period, feeds: Sequence[str], as_json: bool) -> None:
    lines = period_status(call.project, period, datetime.now(UTC), feeds)
    if as_json:
        return print_json({"period": str(period), "feeds": [*map(advised_json, lines)]})
    rows = (
        [
            line.feed,
            line.status,
            line.owner,
            *((f"{n:,}" if line.deliveries else None) for n in (len(line.deliveries), line.rows, line.rejected)),
            "\n".join(f"{name} {total:,f}" for name, total in line.totals.items()),
        ]
        for line in lines
    )
    print_table(["feed", str(period), "owner", "files", "rows", "rejected", "totals"], rows)
    say()
    for line in (line for line in lines if line.summary):
        say(f"{line.feed}: {line.summary}")
        call.suggest(line.suggestions, " ")
    return None


def _print_feeds(feeds: Sequence[statuses.FeedStatus]) -> None:
    print_table(
        ["feed", "table", "spec", "deliveries", "latest", "arrived (UTC)"],
        (
            [
                feed.name,
                feed.table,
                feed.active_spec,
                ", ".join(f"{count} {status}" for status, count in feed.deliveries.items()),
                feed.last_file,
                feed.last_arrival and f"{feed.last_arrival:%Y-%m-%d %H:%M}",
            ]
            for feed in feeds
        ),
    )
    for feed in feeds:
        for name, reason in feed.left_out[:_LEFT_OUT_SHOWN]:
            say(f"{feed.name}: left out {name}: {reason}")
        if len(feed.left_out) > _LEFT_OUT_SHOWN:
            say(f"{feed.name}: left out {len(feed.left_out) - _LEFT_OUT_SHOWN} more, which --json lists.")
