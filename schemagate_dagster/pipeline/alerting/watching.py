"""The alerts that follow a run outside Dagster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime

from schemagate_dagster.domain.errors import Invalid, NotFound, Refused
from schemagate_dagster.pipeline.alerting.dispatch import send_due
from schemagate_dagster.pipeline.alerting.failures import RunEnd
from schemagate_dagster.pipeline.project import Project


@dataclass
class Runs:
    is_by_hand: bool
    """The caller names a file, spec or delivery, and so sees a mistake in that at once."""
    errors: dict[str, Exception | None] = field(default_factory=dict)
    """How each feed's run has ended."""

    @contextmanager
    def of(self, feed: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not (self.is_by_hand and isinstance(error, Invalid | NotFound | Refused)):
                self.errors[feed] = error
            raise
        self.errors[feed] = None


@contextmanager
def watching(project: Project, warn: Callable[[str], object], is_by_hand: bool = False) -> Iterator[Runs]:
    """Sends what is due when the block ends or fails. What goes wrong in that goes to `warn`, and changes nothing."""
    runs = Runs(is_by_hand)
    try:
        yield runs
    except Exception:
        _send(project, runs, warn)
        raise
    _send(project, runs, warn)


def _send(project: Project, runs: Runs, warn: Callable[[str], object]) -> None:
    if not project.settings.alerts.routes:
        return
    try:
        known = set(project.files.feed_names())
        ends = [RunEnd.failed(feed, e) if e else RunEnd(feed) for feed, e in runs.errors.items() if feed in known]
        problems = send_due(project.files, datetime.now(UTC), ends).problems
    except Exception as error:
        problems = [f"Alerts are still due, after a {type(error).__name__}. To see it: schemagate alerts send"]
    for problem in problems:
        warn(problem)
