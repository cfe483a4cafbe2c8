"""Named locks that all of a project's processes respect, and that die with their holder."""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from schemagate_dagster.domain.errors import Unavailable
from schemagate_dagster.store.database import Database

_POLL_SECONDS = 0.02
# By default the server would keep the locks of a machine that has lost power for two hours.
_SESSION = (
    "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3; "
    "SET statement_timeout = 0"
)


class Locks:
    """Files beside an embedded store; advisory locks in PostgreSQL, whose workers share no disk."""

    def __init__(self, database: Database, folder: Path, wait_seconds: float) -> None:
        self._database = database
        self._folder = folder
        self._wait_seconds = wait_seconds
        self._held: set[str] = set()
        self._session: Any = None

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
        from psycopg.errors import LockNotAvailable

        with self._database.explaining():
            session = self._connected()
            try:
                session.execute("SELECT pg_advisory_lock(%s::bigint)", [key])  # waiters are served in turn
            except LockNotAvailable:
                raise self._busy(name) from None
        try:
            yield
        finally:
            with suppress(Unavailable), self._database.explaining():  # a lost connection has given its locks up
                session.execute("SELECT pg_advisory_unlock(%s::bigint)", [key])

    def confirm(self) -> None:
        """Raises Unavailable if the locks were lost with their connection, as in a restart of the database."""
        if self._session and self._held:
            with self._database.explaining():
                self._session.execute("SELECT 1")

    def _connected(self) -> Any:
        """While it holds a lock, a session is never replaced: the new one would not hold it."""
        if self._session and not self._held and not self._database.is_alive(self._session):
            self.close()
        if self._session is None:
            self._session = self._database.connect()
            self._session.autocommit = True
            self._session.execute(f"SET lock_timeout = {max(1, round(self._wait_seconds * 1000))}; {_SESSION}")
        return self._session

    def close(self) -> None:
        if self._session:
            self._session.close()
            self._session = None

    def _busy(self, name: str) -> Unavailable:
        return Unavailable(
            f"Another process has been working on {name} for over {self._wait_seconds:g} s. "
            "Run this again when it is done, or raise wait_seconds in schemagate.yaml."
        )
