"""Dagster's SQLite event log, without the cost of a new engine for each write."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from typing import Any, Self

import dagster as dg
import sqlalchemy as sa
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.event_log.sqlite.sqlite_event_log import INDEX_SHARD_NAME
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS
from dagster._serdes import ConfigurableClassData

_MOST_RUN_ENGINES = 8
"""Each run has a file of its own. A run's process writes to one, and the UI reads a few at a time."""


class EventLog(SqliteEventLogStorage):
    """An engine that is kept compiles each statement once, and keeps its connection. The files are Dagster's own."""

    def __init__(self, base_dir: str, inst_data: ConfigurableClassData | None = None) -> None:
        self._index: sa.Engine | None = None
        self._run_engine = lru_cache(_MOST_RUN_ENGINES)(self._new_engine)
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: ConfigurableClassData | None, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    def run_connection(self, run_id: str | None = None) -> AbstractContextManager[sa.Connection]:
        return self._run_engine(run_id).begin()

    @contextmanager
    def index_connection(self) -> Iterator[sa.Connection]:
        if self._index is None:
            self._index = self._new_engine(INDEX_SHARD_NAME)
        with self._index.begin() as connection:
            yield connection

    def store_event(self, event: dg.EventLogEntry) -> None:
        super().store_event(event)
        # The UI follows a run by watching its file, but an open connection writes only to the write-ahead log.
        os.utime(self.path_for_shard(event.run_id))

    def has_table(self, table_name: str) -> bool:
        with self.index_connection() as connection:
            return sa.inspect(connection).has_table(table_name)

    def wipe(self) -> None:
        super().wipe()
        self._run_engine.cache_clear()  # their files are gone

    def dispose(self) -> None:
        super().dispose()
        self._run_engine.cache_clear()
        if self._index:
            self._index.dispose()
        self._index = None

    def _new_engine(self, shard: str) -> sa.Engine:
        with super().run_connection(shard):
            pass  # Dagster's first connection makes the tables
        url = self.conn_string_for_shard(shard)
        engine = sa.create_engine(url, connect_args={"timeout": SQLITE_BUSY_TIMEOUT_SECONDS}, max_overflow=-1)
        # With a write-ahead log, a power cut can then lose only the last events, which the sensors report again.
        sa.event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous = NORMAL"))
        return engine
