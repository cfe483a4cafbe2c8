"""Brings Dagster's partitions and events up to date with the audit log, as after work at the command line."""

import uuid
from collections.abc import Iterator, Mapping

import dagster as dg
from dagster._core.event_api import PartitionKeyFilter
from dagster._core.execution.backfill import BULK_ACTION_TERMINAL_STATUSES, BulkActionsFilter, BulkActionStatus

from schemagate_dagster.domain.state import Delivery, FeedState
from schemagate_dagster.orchestration.catalog import Asset, FeedNode, partition_key
from schemagate_dagster.orchestration.progress import CHECKS, REASON_TAG, DeliveryProgress, FeedProgress

Event = dg.AssetMaterialization | dg.AssetObservation | dg.AssetCheckEvaluation
_VERSION_TAG = "dagster/data_version"
_ALL_ROWS = 2**31 - 1
"""Dagster's query demands a limit."""


def missing_partitions(instance: dg.DagsterInstance, feed: FeedNode, state: FeedState) -> list[str]:
    known = set(instance.get_dynamic_partitions(feed.partitions))
    wanted = [partition_key(delivery) for delivery in state.deliveries.values() if _has_partition(delivery)]
    return [key for key in wanted if key not in known]


def missing_events(instance: dg.DagsterInstance, feed: FeedProgress) -> Iterator[tuple[DeliveryProgress, list[Event]]]:
    """Each delivery that has moved on since Dagster last showed it, with the events that would show that."""
    node = feed.node
    if not feed.state.deliveries:
        return
    known = set(instance.get_dynamic_partitions(node.partitions))
    versions = {asset: _shown_versions(instance, node.key(asset)) for asset in Asset}
    for delivery in feed.state.deliveries.values():
        progress = DeliveryProgress(feed, delivery)
        key = progress.partition
        if not _has_partition(delivery) and key not in known:
            continue
        events: list[Event] = [
            dg.AssetMaterialization(
                node.key(asset), partition=key, metadata=progress.metadata(asset), tags={_VERSION_TAG: version}
            )
            for asset, version in progress.versions().items()
            if versions[asset].get(key) != version
        ]
        if not delivery.loads and _shown_reason(instance, node, key) != progress.reason_version:
            events.append(progress.nothing_loaded())
        if events:
            yield progress, [*events, *_evaluations(progress)]


def remove_partitions(instance: dg.DagsterInstance, feed: FeedProgress) -> bool:
    """Those of dismissed and retracted files. False if that must wait: a backfill fails if it loses a partition."""
    deliveries = feed.state.deliveries.values()
    unwanted = {partition_key(delivery) for delivery in deliveries if not _has_partition(delivery)}
    if unwanted:
        unwanted &= set(instance.get_dynamic_partitions(feed.node.partitions))
    if not unwanted:
        return True
    unfinished = [status for status in BulkActionStatus if status not in BULK_ACTION_TERMINAL_STATUSES]
    if instance.get_backfills(BulkActionsFilter(statuses=unfinished), limit=1):
        return False
    # Dagster shows a check by its latest result, which should be that of a partition that is left.
    if newest := next(filter(_has_partition, reversed(deliveries)), None):
        for event in _evaluations(DeliveryProgress(feed, newest)):
            report(instance, event)
    for key in unwanted:
        instance.delete_dynamic_partition(feed.node.partitions, key)
    return True


def report(instance: dg.DagsterInstance, event: Event) -> None:
    """Outside any run."""
    if isinstance(event, dg.AssetCheckEvaluation) and _was_reported(instance, event):
        # Dagster stores one result for each check, partition and run, and "no run" counts as one run.
        kind = dg.DagsterEventType.ASSET_CHECK_EVALUATION.value
        instance.report_dagster_event(dg.DagsterEvent(kind, "", event_specific_data=event), str(uuid.uuid4()))
    else:
        instance.report_runless_asset_event(event)


def report_if_changed(instance: dg.DagsterInstance, result: dg.AssetCheckResult) -> None:
    """For a check of the whole feed, outside any run."""
    new = evaluation(result)
    latest = instance.get_latest_asset_check_evaluation_record(new.asset_check_key)
    old = latest.evaluation if latest else None  # only a plan, if a run skipped the check
    shown = (old.description, old.metadata) if isinstance(old, dg.AssetCheckEvaluation) else None
    if shown != (new.description, new.metadata):
        instance.report_runless_asset_event(new)


def evaluation(result: dg.AssetCheckResult, partition: str | None = None) -> dg.AssetCheckEvaluation:
    assert result.asset_key and result.check_name
    return dg.AssetCheckEvaluation(
        asset_key=result.asset_key,
        check_name=result.check_name,
        passed=result.passed,
        metadata=result.metadata,
        severity=result.severity,
        description=result.description,
        partition=partition,
    )


def publishes(feed: FeedNode, events: list[Event]) -> bool:
    published = feed.key(Asset.PUBLISHED)
    return any(isinstance(event, dg.AssetMaterialization) and event.asset_key == published for event in events)


def _has_partition(delivery: Delivery) -> bool:
    """Dagster cannot take back a materialization, and fails a backfill over a partition that will never load."""
    return not (delivery.dismissed or delivery.retracted)


def _evaluations(progress: DeliveryProgress) -> list[dg.AssetCheckEvaluation]:
    return [evaluation(progress.check(asset), progress.partition) for asset in CHECKS]


def _shown_versions(instance: dg.DagsterInstance, key: dg.AssetKey) -> Mapping[str, str | None]:
    """By partition."""
    kind = dg.DagsterEventType.ASSET_MATERIALIZATION
    found = instance.event_log_storage.get_latest_tags_by_partition(key, kind, [_VERSION_TAG])
    return {partition: tags.get(_VERSION_TAG) for partition, tags in found.items()}


def _shown_reason(instance: dg.DagsterInstance, feed: FeedNode, partition: str) -> str | None:
    wanted = dg.AssetRecordsFilter(feed.key(Asset.PUBLISHED), asset_partitions=[partition])
    latest = instance.fetch_observations(wanted, limit=1).records
    observation = latest[0].asset_observation if latest else None
    return observation.tags.get(REASON_TAG) if observation else None


def _was_reported(instance: dg.DagsterInstance, event: dg.AssetCheckEvaluation) -> bool:
    results = instance.event_log_storage.get_asset_check_execution_history(
        event.asset_check_key, limit=_ALL_ROWS, partition_filter=PartitionKeyFilter(key=event.partition)
    )
    return any(not result.run_id for result in results)
