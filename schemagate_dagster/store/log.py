"""Reading and appending to the audit log."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Unavailable
from schemagate_dagster.domain.events import AnyEvent, Entry
from schemagate_dagster.store.database import AUDIT_LOG, Database
from schemagate_dagster.store.heads import Head, Heads
from schemagate_dagster.store.keys import SigningKey
from schemagate_dagster.store.locks import Locks
from schemagate_dagster.store.rows import LogFault, Row

_BATCH = 5000
_C = AUDIT_LOG.c


@dataclass
class Stream:
    """A feed's entries, or the project's, known to be whole and signed."""

    name: str
    entries: list[Entry] = field(default_factory=list)
    tip: str | None = None


class Log:
    def __init__(self, url: str, state: Path, wait_seconds: float) -> None:
        self.database = Database(url, wait_seconds)
        self.locks = Locks(self.database, state / "locks", wait_seconds)
        self.heads = Heads(state / "archive" / "heads")
        try:
            self.key = self._prepare(state / "signing.key")
        except BaseException:
            self.close()
            raise

    def _prepare(self, key_file: Path) -> SigningKey:
        if not (self.database.is_current() and key_file.exists()):
            with self.locks.hold("the log"):
                self.database.migrate()
                if not (key_file.exists() or self.head() or self.heads.streams()):
                    return SigningKey.create(key_file)
        return SigningKey.load(key_file)

    def close(self) -> None:
        self.database.close()

    def read(self, name: str) -> Stream:
        """Rehashes the stream, checks its last signature, and requires that it reaches its newest head."""
        heads = self.heads.of(name)  # before the rows: a head is written after its commit
        rows = self._select(sa.select(AUDIT_LOG).where(_C.stream == name).order_by(_C.seq))
        stream = Stream(name)
        for row in rows:
            entry = row.opened(self.key)
            if entry.previous_in_stream != stream.tip:
                raise LogFault(row.seq, f"the entry before it in {name} was changed or removed")
            stream.entries.append(entry)
            stream.tip = row.hash
        if rows and not self.key.signed(rows[-1].hash, rows[-1].signature):
            raise LogFault(rows[-1].seq, "it is not signed with this project's key")
        if heads and not any((row.seq, row.hash) == heads[-1] for row in reversed(rows)):
            raise LogFault(heads[-1].seq, f"it was removed from the end of {name}")
        return stream

    def append(self, stream: Stream, actor: Actor, events: Sequence[AnyEvent]) -> list[Entry]:
        """Commits the events together, onto a stream that nobody has extended since it was read."""
        entries: list[Entry] = []
        with self.locks.hold("the log"):
            last, in_stream = self.head(), self.head(stream.name)
            if (in_stream and in_stream.hash) != stream.tip:
                raise Unavailable(f"{stream.name} changed while this command ran. Run it again.")
            seq, previous = last or (0, None)
            tip, now = stream.tip, datetime.now(UTC)
            rows = []
            for event in events:
                seq += 1
                entry = Entry(
                    seq=seq,
                    stream=stream.name,
                    previous=previous,
                    previous_in_stream=tip,
                    at=now,
                    actor=actor.name,
                    known_by=actor.known_by,
                    event=event,
                )
                entries.append(entry)
                rows.append(Row.sealed(entry, self.key))
                previous = tip = rows[-1].hash
            with self.database.transaction() as connection:
                connection.execute(sa.insert(AUDIT_LOG), [row._asdict() for row in rows])
            self.heads.add(stream.name, Head(seq, rows[-1].hash))
        stream.entries += entries
        stream.tip = tip
        return entries

    def head(self, stream: str | None = None) -> Head | None:
        query = sa.select(AUDIT_LOG).order_by(_C.seq.desc()).limit(1)
        rows = self._select(query.where(_C.stream == stream) if stream else query)
        return Head(rows[0].seq, rows[0].hash) if rows else None

    def positions(self) -> dict[str, int]:
        """Each stream's newest entry, by number: a cheap way to see what has changed."""
        with self.database.transaction() as connection:
            found = connection.execute(sa.select(_C.stream, sa.func.max(_C.seq)).group_by(_C.stream))
            return {str(stream): int(seq) for stream, seq in found}

    def search(self, limit: int | None = None, before: int | None = None, **equal: str | int | None) -> list[Entry]:
        """The newest entries whose columns have these values, newest first. For look-ups and display, not decisions."""
        query = sa.select(AUDIT_LOG).order_by(_C.seq.desc()).limit(limit)
        query = query.where(*(_C[name] == value for name, value in equal.items() if value is not None))
        return [row.opened(self.key) for row in self._select(query.where(_C.seq < before) if before else query)]

    def rows(self) -> Iterator[Row]:
        """All of them, in order."""
        query = sa.select(AUDIT_LOG).order_by(_C.seq).limit(_BATCH)
        batch = self._select(query)
        while batch:
            yield from batch
            batch = self._select(query.where(_C.seq > batch[-1].seq))

    def _select(self, query: sa.Executable) -> list[Row]:
        with self.database.transaction() as connection:
            return [Row(*row) for row in connection.execute(query)]
