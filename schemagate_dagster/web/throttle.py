"""Limits on guessing passwords."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from schemagate_dagster.domain.actor import person
from schemagate_dagster.domain.errors import Refused

_WINDOW_SECONDS = 15 * 60
_FOR_BOTH, _FOR_EITHER = 5, 25
"""Failures for one name from one address, and for either alone. An office may share an address."""


class TooManyAttempts(Refused):
    pass


class _Attempt(NamedTuple):
    at: float
    name: str
    address: str


class Throttle:
    """Few wrong passwords for a name from one address, and more from all, so that a stranger locks nobody out."""

    def __init__(self) -> None:
        self._failed: deque[_Attempt] = deque()
        self._lock = threading.Lock()

    @contextmanager
    def attempt(self, name: str, address: str) -> Iterator[None]:
        """It counts as failed until it succeeds, so that attempts in parallel gain nothing."""
        new = _Attempt(time.monotonic(), person(name[:200]), address)
        with self._lock:
            while self._failed and self._failed[0].at < new.at - _WINDOW_SECONDS:
                self._failed.popleft()
            by_name = [old for old in self._failed if old.name == new.name]
            by_address = [old for old in self._failed if old.address == address]
            both = [old for old in by_name if old.address == address]
            if len(both) >= _FOR_BOTH or max(len(by_name), len(by_address)) >= _FOR_EITHER:
                raise TooManyAttempts(f"Too many wrong passwords. Try again in {_WINDOW_SECONDS // 60} minutes.")
            self._failed.append(new)
        yield
        with self._lock:
            self._failed = deque(old for old in self._failed if old[1:] != new[1:])
