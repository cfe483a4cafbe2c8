"""Whether the record verifies, without hashing a large archive for every look at the log."""

import threading
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from schemagate_dagster import store
from schemagate_dagster.pipeline.project import Project

_CHEAP_SECONDS = 1
"""A log that verifies this fast is verified at each visit."""


@dataclass(frozen=True)
class Verification:
    result: store.Verified
    at: datetime
    seconds: float


class LatestVerification:
    def __init__(self) -> None:
        self._latest: Verification | None = None
        self._lock = threading.Lock()

    def get(self, project: Project, afresh: bool = False) -> Verification:
        with self._lock:
            if afresh or self._latest is None or self._latest.seconds < _CHEAP_SECONDS:
                start = time.monotonic()
                result = store.verify(project.log, project.archive)
                self._latest = Verification(result, datetime.now(UTC), time.monotonic() - start)
            return self._latest

    def is_faulty(self, project: Project) -> bool:
        """By the last check. It is repeated only if it failed and was quick, so that the inbox never waits for one."""
        return bool(self._latest and self._latest.result.fault and self.get(project).result.fault)
