"""From work that is due to requests for runs: one at a time for a feed, and one for a whole crowd of files."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import dagster as dg

from schemagate_dagster.domain.events import feed_stream
from schemagate_dagster.domain.state import Delivery
from schemagate_dagster.orchestration.catalog import Asset, Catalog, FeedNode, TableNode, digest, partition_key

UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]
_WORK_TAG = "schemagate/work"
_MOST_SINGLE_RUNS = 4
"""As many as the default `dagster.yaml` lets run at once."""
_MOST_FILE_TAGS = 500
"""As many files as one tick takes from a feed. Only a backfill has more."""
_TAG_NAME_LENGTH = 63
"""Dagster's limit."""
_ABANDONED_AFTER = timedelta(hours=1)
"""A run whose process was killed stays unfinished, and must not keep its feed waiting for ever."""
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 30, 3600
"""A lock is soon free again, while a warehouse that stays down should not fill the Runs page."""


@dataclass(frozen=True)
class Work:
    feed: FeedNode
    table: TableNode
    deliveries: Sequence[Delivery]
    """Empty if only the table has to follow a decision, such as a retraction."""
    mark: str
    """Changes with the feed's position in the audit log, with its masters', and with its YAML."""


def mark(feed: FeedNode, position: int | None, positions: Mapping[str, int]) -> str:
    """`positions` has the newest entry of each stream."""
    masters = (positions.get(feed_stream(name)) for name in feed.master_feeds)
    settings = feed.config.feed if feed.config else feed.fault
    schema = feed.table.version if feed.table else None
    return digest(feed.name, position, settings, schema, *masters)


def busy_feeds(instance: dg.DagsterInstance, catalog: Catalog) -> set[str]:
    """Those that an unfinished run is about, whoever launched it."""
    recent = dg.RunsFilter(statuses=UNFINISHED, updated_after=datetime.now(UTC) - _ABANDONED_AFTER)
    return {feed for run in instance.get_runs(recent) for feed in catalog.feeds_of(run)}


def requests(instance: dg.DagsterInstance, works: Sequence[Work]) -> Iterator[dg.RunRequest]:
    for group in _groups(works):
        work = digest(*(each.mark for each in group))
        earlier = _earlier_runs(instance, work)
        if not earlier or _may_retry(earlier):
            # Dagster skips a key that it has seen, even if that run failed.
            run_key = f"{work}-{len(earlier) + 1}"
            yield _request(group)._replace(run_key=run_key, tags={_WORK_TAG: work, **_search_tags(group)})


def is_done(instance: dg.DagsterInstance, work: Work) -> bool:
    """A run that succeeded and moved nothing on would do no better again."""
    return any(record.dagster_run.is_success for record in _earlier_runs(instance, digest(work.mark)))


def _earlier_runs(instance: dg.DagsterInstance, work: str) -> Sequence[dg.RunRecord]:
    return instance.get_run_records(dg.RunsFilter(tags={_WORK_TAG: work}))


def _groups(works: Sequence[Work]) -> list[list[Work]]:
    """Starting a run costs seconds, so more than a few deliveries share one for each table."""
    single = [work for work in works if len(work.deliveries) == 1]
    if len(single) <= _MOST_SINGLE_RUNS:
        return [[work] for work in works]
    by_table: dict[dg.AssetKey, list[Work]] = {}
    for work in works:
        by_table.setdefault(work.table.key, []).append(work)
    return list(by_table.values())


def _request(group: Sequence[Work]) -> dg.RunRequest:
    first = group[0]
    if _is_one_delivery(group):
        keys = [*map(first.feed.key, Asset), first.table.key]
        return dg.RunRequest(asset_selection=keys, partition_key=partition_key(first.deliveries[0]))
    config = {"ops": {first.table.op: {"config": {"feeds": [work.feed.name for work in group]}}}}
    return dg.RunRequest(asset_selection=[first.table.key], run_config=config)


def _is_one_delivery(group: Sequence[Work]) -> bool:
    return len(group) == len(group[0].deliveries) == 1


def _search_tags(group: Sequence[Work]) -> dict[str, str]:
    """By which people find a run. A tag has only one value, so each feed and each file is a tag of its own."""
    tags = {f"feed/{work.feed.name[:_TAG_NAME_LENGTH]}": work.table.name for work in group}
    if not _is_one_delivery(group):  # that run has Dagster's own tag for its partition
        deliveries = [delivery for work in group for delivery in work.deliveries]
        tags |= {f"file/{partition_key(delivery)}": delivery.file for delivery in deliveries[:_MOST_FILE_TAGS]}
    return tags


def _may_retry(earlier: Sequence[dg.RunRecord]) -> bool:
    """A failed run waits longer each time."""
    newest = earlier[0]
    pause = min(_FIRST_RETRY_SECONDS * 2 ** (len(earlier) - 1), _LAST_RETRY_SECONDS)
    return not newest.dagster_run.is_success and time.time() - newest.update_timestamp.timestamp() >= pause
