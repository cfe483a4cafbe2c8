"""What the record holds and Dagster has yet to show, such as work done at the command line."""

import uuid
from collections.abc import Iterator, Mapping

import dagster as dg
from dagster._core.event_api import PartitionKeyFilter

from schemagate_dagster.domain.state import FeedState
from schemagate_dagster.orchestration.catalog import Asset, FeedNode, partition_key
from schemagate_dagster.orchestration.standing import CHECKS, Standing
from schemagate_dagster.pipeline.project import Project

Event = dg.AssetMaterialization | dg.AssetCheckEvaluation
_VERSION_TAG = "dagster/data_version"


def missing_partitions(instance: dg.DagsterInstance, feed: FeedNode, state: FeedState) -> list[str]:
    known = set(instance.get_dynamic_partitions(feed.partitions))
    return [key for key in map(partition_key, state.deliveries.values()) if key not in known]


def missing_events(
    instance: dg.DagsterInstance, project: Project, feed: FeedNode, state: FeedState
) -> Iterator[list[Event]]:
    """A list for each delivery that has moved on since Dagster last showed it."""
    shown = {asset: _shown(instance, feed.key(asset)) for asset in Asset} if state.deliveries else {}
    for delivery in state.deliveries.values():
        standing, key = Standing(project, feed, state, delivery), partition_key(delivery)
        events: list[Event] = [
            dg.AssetMaterialization(
                feed.key(asset), partition=key, metadata=standing.metadata(asset), tags={_VERSION_TAG: version}
            )
            for asset, version in standing.versions().items()
            if shown[asset].get(key, {}).get(_VERSION_TAG) != version
        ]
        if events:
            yield events + [_evaluation(standing, asset, key) for asset in CHECKS]


def report(instance: dg.DagsterInstance, event: Event) -> None:
    """Outside any run."""
    if isinstance(event, dg.AssetCheckEvaluation) and _was_reported(instance, event):
        # Dagster stores one result for each check, partition and run, and "no run" counts as one run.
        kind = dg.DagsterEventType.ASSET_CHECK_EVALUATION.value
        instance.report_dagster_event(dg.DagsterEvent(kind, "", event_specific_data=event), str(uuid.uuid4()))
    else:
        instance.report_runless_asset_event(event)


def publishes(feed: FeedNode, events: list[Event]) -> bool:
    return any(event.asset_key == feed.key(Asset.PUBLISHED) for event in events)


def _shown(instance: dg.DagsterInstance, key: dg.AssetKey) -> Mapping[str, Mapping[str, str]]:
    return instance.event_log_storage.get_latest_tags_by_partition(
        key, dg.DagsterEventType.ASSET_MATERIALIZATION, [_VERSION_TAG]
    )


def _was_reported(instance: dg.DagsterInstance, event: dg.AssetCheckEvaluation) -> bool:
    history = instance.event_log_storage.get_asset_check_execution_history(
        event.asset_check_key, limit=2**31 - 1, partition_filter=PartitionKeyFilter(key=event.partition)
    )
    return any(not record.run_id for record in history)


def _evaluation(standing: Standing, asset: Asset, key: str) -> dg.AssetCheckEvaluation:
    result = standing.check(asset)
    return dg.AssetCheckEvaluation(
        asset_key=standing.feed.key(asset),
        check_name=CHECKS[asset],
        passed=result.passed,
        metadata=result.metadata,
        severity=result.severity,
        description=result.description,
        partition=key,
    )
