"""Named locks that all of a project's processes respect, and that die with their holder."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import filelock
import sqlalchemy as sa

from schemagate_dagster.domain.errors import Unavailable
from schemagate_dagster.store.database import Database

_POLL_SECONDS = 0.02


class Locks:
    """Files beside an embedded store; advisory locks in PostgreSQL, whose workers share no disk."""

    def __init__(self, database: Database, folder: Path, wait_seconds: float) -> None:
        self._database = database
        self._folder = folder
        self._wait_seconds = wait_seconds
        self._held: set[str] = set()
        self._session: sa.Connection | None = None

    @contextmanager
    def hold(self, name: str) -> Iterator[None]:
        """May be nested. To rule out deadlocks, take them in this order: feed, table, project, log."""
        if name in self._held:
            yield
            return
        with self._acquire(name):
            self._held.add(name)
            try:
                yield
            finally:
                self._held.remove(name)

    def _acquire(self, name: str) -> AbstractContextManager[object]:
        key = hashlib.sha256(f"schemagate {name}".encode()).digest()[:8]
        if not self._database.is_embedded:
            return self._advisory(name, int.from_bytes(key, signed=True))
        self._folder.mkdir(exist_ok=True)
        try:
            return filelock.FileLock(self._folder / key.hex()).acquire(self._wait_seconds, _POLL_SECONDS)
        except filelock.Timeout:
            raise self._busy(name) from None

    @contextmanager
    def _advisory(self, name: str, key: int) -> Iterator[None]:
        deadline, number = time.monotonic() + self._wait_seconds, sa.literal(key, sa.BigInteger)
        while not self._ask(sa.func.pg_try_advisory_lock(number)):
            if time.monotonic() > deadline:
                raise self._busy(name)
            time.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            with suppress(Unavailable):  # a lost connection has given its locks up
                self._ask(sa.func.pg_advisory_unlock(number))

    def _ask(self, function: sa.ColumnElement[bool]) -> bool:
        with self._database.explaining():
            if self._session is None or (self._session.invalidated and not self._held):
                self._session = self._database.session()
            return bool(self._session.scalar(sa.select(function)))

    def close(self) -> None:
        if self._session:
            self._session.close()

    def _busy(self, name: str) -> Unavailable:
        return Unavailable(
            f"Another process has been working on {name} for over {self._wait_seconds:g} s. "
            "Run this again when it is done, or raise wait_seconds in schemagate.yaml."
        )
