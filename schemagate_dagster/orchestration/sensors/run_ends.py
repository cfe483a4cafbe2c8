"""How a Dagster run ended for each of its feeds."""

from collections.abc import Iterator, Sequence

import dagster as dg

from schemagate_dagster.orchestration.catalog import Catalog
from schemagate_dagster.pipeline.alerting.failures import RunEnd


def ends_of(instance: dg.DagsterInstance, catalog: Catalog, run: dg.DagsterRun) -> Iterator[RunEnd]:
    """One for each feed that the run was about. Other people's runs give none."""
    feeds = catalog.feeds_of(run)
    tables = [table for table in catalog.tables if table.key in (run.asset_selection or ())]
    if run.is_success:
        yield from map(RunEnd, feeds)
        if tables:
            yield RunEnd(None)
    elif feeds or tables:
        cause = _cause(instance, run)
        # A run of several feeds names those at fault, each at the start of a line.
        lines = dict(line.partition(": ")[::2] for line in cause.splitlines())
        blamed: Sequence[str | None] = [feed for feed in feeds if feed in lines] or feeds
        for feed in blamed or [None]:
            yield RunEnd(feed, "DagsterRunFailure", lines.get(feed or "", cause), run.run_id)


def _cause(instance: dg.DagsterInstance, run: dg.DagsterRun) -> str:
    """Only the product's own messages are known to hold no secret."""
    for entry in instance.all_logs(run.run_id, of_type=dg.DagsterEventType.STEP_FAILURE):
        failure = entry.get_dagster_event().step_failure_data
        if failure.user_failure_data and failure.user_failure_data.description:
            return failure.user_failure_data.description
    return "It crashed or did not start. Its page in Dagster says why."
