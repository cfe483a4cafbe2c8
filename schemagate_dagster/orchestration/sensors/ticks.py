"""What the sensors' ticks share: a time budget, a cursor of digests, and faults that stop only their own feed."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import dagster as dg

from schemagate_dagster.domain.errors import SchemagateError
from schemagate_dagster.orchestration.catalog import Catalog, FeedNode
from schemagate_dagster.orchestration.sensors import runs
from schemagate_dagster.pipeline.project import Project

INTERVAL_SECONDS = 4
"""Just under the five seconds of the daemon's loop, so that each turn of it ticks."""
_BUDGET_SECONDS = 20
"""A third of the minute that Dagster gives a tick, since work that has begun may overrun it."""
_WAIT_SECONDS = 3
"""For a feed's lock. The next tick will try again."""
_FAULTS_SHOWN = 5


@dataclass
class Tick:
    context: dg.SensorEvaluationContext
    project: Project
    remembered: set[str]
    """The digests that the tick before kept. They only save work: an empty cursor gives the same results."""
    kept: set[str] = field(default_factory=set)
    works: list[runs.Work] = field(default_factory=list)
    partitions: list[dg.AddDynamicPartitionsRequest] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)

    @property
    def has_time(self) -> bool:
        """What does not fit is left to the next one."""
        return time.monotonic() - self.started < _BUDGET_SECONDS

    @contextmanager
    def isolating(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # whatever is wrong with one feed, the others go on
            if not isinstance(error, SchemagateError):
                self.context.log.exception(name)
            self.faults.append(f"{name}: {error}")

    def add_partitions(self, feed: FeedNode, keys: list[str]) -> None:
        if keys:
            self.partitions.append(dg.AddDynamicPartitionsRequest(feed.partitions, keys))

    def result(self, idle: str) -> dg.SensorResult:
        requests = list(runs.requests(self.context.instance, self.works))
        faults = self.faults[:_FAULTS_SHOWN]
        if len(self.faults) > len(faults):
            faults.append(f"And {len(self.faults) - len(faults):,} more.")
        return dg.SensorResult(
            run_requests=requests,
            skip_reason=None if requests else "\n".join([idle, *faults]),
            cursor=" ".join(sorted(self.kept)) or "-",
            dynamic_partitions_requests=self.partitions,
        )


@contextmanager
def ticking(context: dg.SensorEvaluationContext, catalog: Catalog) -> Iterator[Tick]:
    with Project(catalog.files) as project:
        project.settings = project.settings.but(wait_seconds=min(project.settings.wait_seconds, _WAIT_SECONDS))
        yield Tick(context, project, set((context.cursor or "").split()))
