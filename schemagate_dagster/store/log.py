"""Reading and appending to the audit log."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Invalid, Tampered, Unavailable
from schemagate_dagster.domain.events import PROJECT_STREAM, AnyEvent, Entry, KeyRotated
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.store.database import Database
from schemagate_dagster.store.heads import Head, Heads
from schemagate_dagster.store.keys import SigningKey
from schemagate_dagster.store.locks import Locks
from schemagate_dagster.store.rows import LogFault, Row

LOG_LOCK = "the log"
_BATCH = 5000
"""Rows in memory at once, on a walk along the whole log."""
_COLUMNS = ", ".join(Row._fields)


@dataclass
class Stream:
    """A feed's entries, or the project's, known to be whole and signed."""

    name: str
    entries: list[Entry] = field(default_factory=list)
    tip: str | None = None


class Log:
    def __init__(self, url: str, heads: Heads, key_file: Path, locks: Path, wait_seconds: float) -> None:
        self.database = Database(url, wait_seconds)
        self.locks = Locks(self.database, locks, wait_seconds)
        self.heads = heads
        self.key_file = key_file
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        if not (self.database.is_current() and self.key_file.exists()):
            with self.locks.hold(LOG_LOCK):
                self.database.migrate()
                if not (self.key_file.exists() or self.head() or self.heads.streams()):
                    SigningKey.create(self.key_file)

    def close(self) -> None:
        self.locks.close()
        self.database.close()

    def key(self) -> SigningKey:
        """Read afresh, since another process may have rotated it. A rotation that died half way is finished first."""
        successor = self.key_file.with_suffix(".next")
        if successor.exists():
            with self.locks.hold(LOG_LOCK):
                if successor.exists():
                    last = self._last()
                    if last and last.is_signed_by(SigningKey.load(successor).public):
                        successor.replace(self.key_file)
                    else:
                        successor.unlink()
        return SigningKey.load(self.key_file)

    def rotate_key(self, actor: Actor) -> SigningKey:
        with self.locks.hold(LOG_LOCK):
            old = self.key()
            streams = [self.read(name) for name in sorted({PROJECT_STREAM, *self.positions(), *self.heads.streams()})]
            new = SigningKey.create(self.key_file.with_suffix(".next"))
            rotated = KeyRotated(old=old.public, new=new.public, endorsement=old.sign(f"successor {new.public}"))
            self._commit(new, actor, [(stream, rotated) for stream in streams])
            return self.key()

    def read(self, name: str) -> Stream:
        """Rehashes the stream, checks its last signature, and requires that it reaches its newest head."""
        try:
            return self._read(name)
        except LogFault:
            with self.locks.hold(LOG_LOCK):  # the key may have been rotated between its reading and the rows'
                return self._read(name)

    def _read(self, name: str) -> Stream:
        key, heads = self.key().public, self.heads.of(name)  # before the rows: a head is written after its commit
        rows = self._select({"stream =": name})
        stream = Stream(name)
        for row in rows:
            entry = row.opened(key)
            if entry.previous_in_stream != stream.tip:
                raise LogFault(row.seq, f"the entry before it in {name} was changed or removed")
            stream.entries.append(entry)
            stream.tip = row.hash
        if rows and not rows[-1].is_signed_by(key):
            raise LogFault(rows[-1].seq, "it is not signed with this project's key")
        if heads and not (rows or self.head()):
            raise Tampered(
                f"The audit log in {self.database.name} is empty, but this project has had entries. If `store` was "
                "changed, set it back. If not, restore it from a backup.",
                Suggestion("move --store URL", "to change the store, once it is set back"),
            )
        if heads and not any((row.seq, row.hash) == heads[-1] for row in reversed(rows)):
            raise LogFault(heads[-1].seq, f"it was removed from the end of {name}")
        if not (heads or self.database.is_embedded):
            self._require_own_archive(stream)
        if rows and heads[-1:] != [tip := Head(rows[-1].seq, rows[-1].hash)]:
            self.heads.add(name, tip)  # its writer may have died just after the commit
        return stream

    def _require_own_archive(self, stream: Stream) -> None:
        """A crash explains one commit without a head, but not two."""
        if len({entry.at for entry in stream.entries}) > 1 and not self.heads.of(stream.name):
            raise Invalid(
                f"The archive has no head of {stream.name}, so this log was kept with another. Set `archive` as the "
                "other machines do.",
                Suggestion("move --archive URL", "to change the archive, once it is set back"),
            )

    def append(self, stream: Stream, actor: Actor, events: Sequence[AnyEvent]) -> list[Entry]:
        """Commits the events together, onto a stream that nobody has extended since it was read."""
        with self.locks.hold(LOG_LOCK):
            newest = self.head(stream.name)
            if (newest and newest.hash) != stream.tip:
                raise Unavailable(f"{stream.name} changed while this command ran. Run it again.")
            if stream.tip is None:  # reading an empty stream has proved nothing about the key or the heads
                self.require_own_key()
                self.read(PROJECT_STREAM)
            return self._commit(self.key(), actor, [(stream, event) for event in events])

    def require_own_key(self) -> None:
        """One entry signed with another project's key, or a rotated one, would break the log for good."""
        with self.locks.hold(LOG_LOCK):
            if (last := self._last()) and not last.is_signed_by(self.key().public):
                raise Tampered(
                    f"The newest entry in {self.database.name} is not signed with the key {self.key_file}. "
                    "Give this machine the project's current key.",
                    Suggestion("audit verify", "if it has that"),
                )

    def _commit(self, key: SigningKey, actor: Actor, events: Sequence[tuple[Stream, AnyEvent]]) -> list[Entry]:
        seq, previous = self.head() or (0, None)
        tips, now = {stream.name: stream.tip for stream, _ in events}, datetime.now(UTC)
        entries, rows = [], []
        for stream, event in events:
            seq += 1
            entry = Entry(
                seq=seq,
                stream=stream.name,
                previous=previous,
                previous_in_stream=tips[stream.name],
                at=now,
                actor=actor.name,
                known_by=actor.known_by,
                event=event,
            )
            entries.append(entry)
            rows.append(Row.sealed(entry, key))
            previous = tips[stream.name] = rows[-1].hash
        # The tips were read under the lock. If it is lost after this, a rival's entry takes `seq` and ours is refused.
        self.locks.confirm()
        self.insert(rows)
        for name, row in {row.stream: row for row in rows}.items():
            self.heads.add(name, Head(row.seq, row.hash))
        for (stream, _), entry in zip(events, entries, strict=True):
            stream.entries.append(entry)
            stream.tip = tips[stream.name]
        return entries

    def insert(self, rows: Iterable[Row]) -> None:
        """In one transaction."""
        marks = ", ".join("?" for _ in Row._fields)
        statement = self.database.with_placeholders(f"INSERT INTO audit_log ({_COLUMNS}) VALUES ({marks})")
        with self.database.transaction() as cursor:
            cursor.executemany(statement, rows)

    def head(self, stream: str | None = None) -> Head | None:
        row = self._last(stream)
        return Head(row.seq, row.hash) if row else None

    def first(self) -> Head | None:
        rows = self._select({}, limit=1)
        return Head(rows[0].seq, rows[0].hash) if rows else None

    def holds(self, head: Head) -> bool:
        return bool(self._select({"seq =": head.seq, "hash =": head.hash}))

    def _last(self, stream: str | None = None) -> Row | None:
        rows = self._select({"stream =": stream}, "seq DESC", limit=1)
        return rows[0] if rows else None

    def positions(self) -> dict[str, int]:
        """Each stream's newest entry, by number: a cheap way to see what has changed."""
        return dict(self.database.query("SELECT stream, max(seq) FROM audit_log GROUP BY stream"))

    def search(self, limit: int | None = None, before: int | None = None, **equal: str | int | None) -> list[Entry]:
        """The newest entries whose columns have these values, newest first. For look-ups and display, not decisions."""
        key = self.key().public
        return [row.opened(key) for row in self.search_rows(limit, before, **equal)]

    def search_rows(self, limit: int | None = None, before: int | None = None, **equal: str | int | None) -> list[Row]:
        """As `search`, but unchecked, so that a broken entry hides no other."""
        if unknown := equal.keys() - Row._fields:
            raise KeyError(unknown)
        conditions = {f"{column} =": value for column, value in equal.items()} | {"seq <": before or None}
        return self._select(conditions, "seq DESC", limit)

    def rows(self, action: str | None = None) -> Iterator[Row]:
        """In order."""
        after = None
        while batch := self._select({"action =": action, "seq >": after}, limit=_BATCH):
            yield from batch
            after = batch[-1].seq

    def _select(self, conditions: Mapping[str, object], order: str = "seq", limit: int | None = None) -> list[Row]:
        """Each condition is a column with a comparison, and its value. One whose value is None is left out."""
        given = {condition: value for condition, value in conditions.items() if value is not None}
        where = " AND ".join(f"{condition} ?" for condition in given) or "true"
        query = f"SELECT {_COLUMNS} FROM audit_log WHERE {where} ORDER BY {order}"
        if limit is not None:
            query += f" LIMIT {limit:d}"
        return [Row(*row) for row in self.database.query(query, list(given.values()))]
