"""Each feed's six assets, and one asset for each table."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import dagster as dg

from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.errors import SchemagateError
from schemagate_dagster.orchestration import history, markdown, metadata, waiting
from schemagate_dagster.orchestration.catalog import Asset, Catalog, FeedNode, TableNode, delivery_of, identifier
from schemagate_dagster.orchestration.guarantees import freshness_policy
from schemagate_dagster.orchestration.progress import CHECKS, DeliveryProgress, FeedProgress
from schemagate_dagster.pipeline import running
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.running import materialize
from schemagate_dagster.pipeline.steps.judge import judge
from schemagate_dagster.pipeline.steps.propose import propose_for_waiting
from schemagate_dagster.pipeline.steps.stage import stage
from schemagate_dagster.pipeline.upkeep.reporting import ReportingProject

_STEPS: dict[Asset, Callable[[Project, str, int], object]] = {
    Asset.RAW: lambda project, feed, number: stage(project, SYSTEM, feed, number, retry=[number]),
    Asset.DRIFT_REPORT: lambda project, feed, number: judge(project, SYSTEM, feed, number),
    Asset.PROPOSED_SPEC: lambda project, feed, number: propose_for_waiting(project, feed),
    # The gate runs inside this step, so launching it alone skips nothing.
    Asset.PUBLISHED: lambda project, feed, number: materialize(project, SYSTEM, feed, delivery=number),
}
"""`profile` and `approval_check` have no step: they show what staging and people have added to the audit log."""
_DESCRIPTIONS = {
    Asset.RAW: "The sender's file, archived and staged as text.",
    Asset.PROFILE: "Each column's type, gaps and shapes.",
    Asset.DRIFT_REPORT: "How the file differs from the approved spec.",
    Asset.PROPOSED_SPEC: "The mapping from columns to fields.",
    Asset.APPROVAL_CHECK: "Who approved the mapping.",
    Asset.PUBLISHED: "Typed rows, loaded in one transaction.",
}
_CHECK_DESCRIPTIONS = {
    Asset.DRIFT_REPORT: "Warns while the file is held or cannot be read.",
    Asset.APPROVAL_CHECK: "Passes once the file is cleared to load under a spec that people have approved.",
}
_WAITING_DESCRIPTION = "Warns while any file, spec or correction of the feed waits for a person, and lists them."


class CatchUp(dg.Config):
    feeds: list[str] = []  # noqa: RUF012 (pydantic copies it)
    """Before the table is reported, everything that waits in these feeds is taken as far as the gate allows."""


def feed_assets(catalog: Catalog, feed: FeedNode) -> dg.AssetsDefinition:
    """One op for all six, which keeps a thousand feeds quick to load."""
    partitions = dg.DynamicPartitionsDefinition(name=feed.partitions)
    upstream = {after: [feed.key(before)] for before, after in pairwise(Asset)}
    upstream[Asset.DRIFT_REPORT] += [table.key for table in feed.masters]
    descriptions = dict(_DESCRIPTIONS)
    if feed.fault:
        descriptions[Asset.RAW] = f"**This feed is broken.** {markdown.text(feed.fault)}"
    elif feed.config and feed.config.feed.description:
        descriptions[Asset.RAW] = markdown.text(feed.config.feed.description)
    specs = [
        dg.AssetSpec(
            feed.key(asset),
            deps=upstream.get(asset),
            description=descriptions[asset],
            group_name=identifier("_".join(feed.path)),
            metadata=metadata.link(feed.site_url, feed.page) if feed.site_url else None,
            owners=_owners(feed.owner),
            partitions_def=partitions,
            freshness_policy=freshness_policy(feed) if asset is Asset.PUBLISHED else None,
            skippable=True,
        )
        for asset in Asset
    ]
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        checks = [
            dg.AssetCheckSpec(name, asset=feed.key(at), description=_CHECK_DESCRIPTIONS[at], partitions_def=partitions)
            for at, name in CHECKS.items()
        ]
    checks.append(dg.AssetCheckSpec(waiting.CHECK, asset=feed.key(Asset.PUBLISHED), description=_WAITING_DESCRIPTION))

    @dg.multi_asset(name=f"{feed.identifier}_feed", specs=specs, check_specs=checks, can_subset=True)
    def deliver(context: dg.AssetExecutionContext):  # type: ignore[no-untyped-def]  # Dagster reads the annotation
        with _explained(), ReportingProject(catalog.files) as project:
            yield from _deliver(context, project, feed)

    return deliver


def table_asset(catalog: Catalog, table: TableNode) -> dg.AssetsDefinition:
    feeds = [feed for feed in catalog.feeds if feed.table is table]
    spec = dg.AssetSpec(
        table.key,
        description=markdown.text(table.schema.description) or "The rows that its feeds have published.",
        group_name=catalog.name("tables"),
        owners=_owners(table.schema.owner),
        skippable=True,
    )

    # Left to itself, Dagster names the output after the table, and refuses such names as `input` and `type`.
    outs = {"table": dg.AssetOut.from_spec(spec, dagster_type=dg.Nothing, is_required=False)}

    @dg.multi_asset(name=table.op, outs=outs, deps=[feed.key(Asset.PUBLISHED) for feed in feeds])
    def report(context: dg.AssetExecutionContext, config: CatchUp):  # type: ignore[no-untyped-def]
        with _explained(), ReportingProject(catalog.files) as project:
            if unknown := set(config.feeds) - {feed.name for feed in feeds}:
                raise dg.Failure(f"These feeds do not load {table.name}: {', '.join(sorted(unknown))}.")
            yield from _report(context, project, table, [feed for feed in feeds if feed.name in config.feeds])

    return report


def _deliver(context: dg.AssetExecutionContext, project: Project, node: FeedNode) -> Iterator[object]:
    selected = [asset for asset in Asset if node.key(asset) in context.selected_asset_keys]
    selected_checks = {key.name for key in context.selected_asset_check_keys}
    # The check of the whole feed can be run alone, and that run has no partition.
    keys = context.partition_keys if context.has_partition_key or context.has_partition_key_range else []
    with project.journal(node.name) as journal:
        for key in keys:
            delivery = delivery_of(journal.state, key)
            for asset, step in _STEPS.items():
                if asset in selected:
                    step(project, node.name, delivery.number)
    feed = FeedProgress(project, node, journal.state)
    if len(keys) > 1:
        # Dagster takes one result for each asset, so a range of partitions is reported as events.
        for events in _missing_events(context, feed):
            yield from events
    elif keys:
        yield from _results(context, DeliveryProgress(feed, delivery), selected, selected_checks)
    if waiting.CHECK in selected_checks:
        yield waiting.check(feed)


def _results(
    context: dg.AssetExecutionContext, progress: DeliveryProgress, selected: list[Asset], selected_checks: set[str]
) -> Iterator[object]:
    versions = progress.versions()
    for asset in Asset:
        if asset in versions and asset in selected:
            key, version = progress.feed.node.key(asset), dg.DataVersion(versions[asset])
            yield dg.MaterializeResult(key, progress.metadata(asset), data_version=version)
        if CHECKS.get(asset) in selected_checks:
            yield progress.check(asset)
    if Asset.PUBLISHED in selected and not progress.delivery.is_live:
        context.log.warning(progress.warning())
        yield progress.nothing_loaded()


def _report(
    context: dg.AssetExecutionContext, project: Project, table: TableNode, feeds: Sequence[FeedNode]
) -> Iterator[object]:
    faults, has_changed = [], not feeds
    for feed in feeds:
        try:
            state = running.catch_up_in_turns(project, SYSTEM, feed.name).state
            for events in _missing_events(context, FeedProgress(project, feed, state)):
                has_changed |= history.publishes(feed, events)
                yield from events
        except Exception as error:  # whatever is wrong with one feed, the others go on
            if not isinstance(error, SchemagateError):
                context.log.exception(feed.name)
            faults.append(f"{feed.name}: {error}")
    if has_changed and (found := metadata.of_table(project, table)):
        # Dagster noted its inputs' versions before these feeds loaded, and would call the table "Unsynced".
        for feed in feeds:
            context.get_step_execution_context().wipe_input_asset_version_info(feed.key(Asset.PUBLISHED))
        yield dg.MaterializeResult(table.key, found)
    if faults:
        raise dg.Failure("\n".join(faults))


def _missing_events(context: dg.AssetExecutionContext, feed: FeedProgress) -> Iterator[list[history.Event]]:
    keys = history.missing_partitions(context.instance, feed.node, feed.state)
    context.instance.add_dynamic_partitions(feed.node.partitions, keys)
    for progress, events in history.missing_events(context.instance, feed):
        if not progress.delivery.loads:
            context.log.warning(progress.warning())
        yield events


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except SchemagateError as error:
        raise dg.Failure(str(error)) from None


def _owners(owner: str | None) -> list[str]:
    """Dagster takes an e-mail address or `team:NAME`."""
    if not owner:
        return []
    is_address = re.fullmatch(r"\w[\w.%+-]*@[a-z0-9.-]+\.[a-z]{2,7}", owner, re.ASCII | re.IGNORECASE)
    return [owner if is_address else f"team:{owner.removeprefix('team:') or owner}"]
