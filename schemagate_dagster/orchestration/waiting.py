"""The check that lists all that waits for a person in a feed. A later file that loads does not turn it green."""

from collections.abc import Iterator
from typing import NamedTuple

import dagster as dg

from schemagate_dagster.domain.state import DeliveryStatus
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.orchestration import markdown, metadata
from schemagate_dagster.orchestration.catalog import Asset
from schemagate_dagster.orchestration.progress import FeedProgress
from schemagate_dagster.pipeline.steps.propose import is_due

CHECK = "nothing_waits"
_MOST_LISTED = 50
"""The feed's page on the site has them all."""


class _Item(NamedTuple):
    summary: str
    page: str


def check(feed: FeedProgress) -> dg.AssetCheckResult:
    items = list(_items(feed))
    details = metadata.link(feed.node.site_url, feed.node.page)
    description = "Nothing waits for a person."
    if items:
        description = f"Waiting for a person: {counted(len(items), 'item')}. {markdown.text(items[0].summary)}"
        lines = [_line(item, feed.node.site_url) for item in items[:_MOST_LISTED]]
        if len(items) > _MOST_LISTED:
            lines.append(f"- And {len(items) - _MOST_LISTED:,} more.")
        details["waiting"] = dg.MetadataValue.md("\n".join(lines))
    return dg.AssetCheckResult(
        asset_key=feed.node.key(Asset.PUBLISHED),
        check_name=CHECK,
        passed=not items,
        severity=dg.AssetCheckSeverity.WARN,
        description=description,
        metadata=details,
    )


def _items(feed: FeedProgress) -> Iterator[_Item]:
    node, state = feed.node, feed.state
    if node.fault:
        yield _Item(node.fault, node.page)
        return
    for delivery in state.deliveries.values():
        if delivery.dismissed or delivery.retracted:
            continue
        page, status = f"deliveries/{delivery.number}", state.status(delivery)
        lacks_spec = status is DeliveryStatus.WAITING and not state.active
        if state.hold(delivery) or delivery.failure or lacks_spec or status is DeliveryStatus.UNREADABLE:
            view = feed.delivery_view(delivery.number)
            yield _Item(" ".join([view.summary, *(finding.summary for finding in view.findings[:1])]), page)
        if delivery.corrections.pending:
            yield _Item(f"A correction of {delivery.file} waits for a second person.", f"{page}/correction")
    for spec in state.open_specs():
        yield _Item(feed.spec_view(spec.number).summary, f"specs/{spec.number}")
    if is_due(feed.project, state):
        yield _Item("The schema or the feed has changed, so a new spec is due.", node.page)
    if not state.active and not state.open_specs() and state.with_status(DeliveryStatus.LOADED):
        yield _Item("The feed's spec is revoked, so no further file can load.", node.page)
    for file in state.untaken.values():
        if file.kind != "growing":
            yield _Item(file.summary, node.page)


def _line(item: _Item, site_url: str | None) -> str:
    link = f" [Open](<{site_url}/{item.page}>)" if site_url else ""
    return f"- {markdown.text(item.summary)}{link}"
