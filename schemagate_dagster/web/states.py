"""Feeds' states for the pages that list every feed, without folding the whole log at each visit."""

from collections import defaultdict
from collections.abc import Callable

from schemagate_dagster.domain.events import feed_stream
from schemagate_dagster.domain.state import FeedState
from schemagate_dagster.pipeline.project import Project


class KnownStates:
    """For looking only. A decision reads its feed afresh, under the lock."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[int, FeedState]] = {}

    def reader(self, project: Project) -> Callable[[str], FeedState]:
        """Reads a feed again if any of its rows has changed, so that an edit to an old entry shows too."""
        fingerprints: dict[str, int] = defaultdict(int)
        for row in project.log.rows():
            fingerprints[row.stream] = hash((fingerprints[row.stream], row))

        def read(feed: str) -> FeedState:
            fingerprint = fingerprints[feed_stream(feed)]
            known = self._known.get(feed)
            if known is None or known[0] != fingerprint:
                known = self._known[feed] = fingerprint, project.state(feed)
            return known[1]

        return read
