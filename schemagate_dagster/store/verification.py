"""Checking the audit log and the archive: every link, signature, head and file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from schemagate_dagster.domain.errors import Tampered
from schemagate_dagster.domain.events import KeyRotated, Purged
from schemagate_dagster.store.archive import Archive
from schemagate_dagster.store.heads import Head
from schemagate_dagster.store.keys import is_signed
from schemagate_dagster.store.log import Log
from schemagate_dagster.store.rows import LogFault, Row


@dataclass(frozen=True)
class Verified:
    entries: int
    files: int
    head: str | None
    fault: str | None = None
    """The first one found."""
    fault_at: int | None = None


@dataclass
class Chain:
    """What a walk along the log has found so far."""

    keys: list[str]
    """The public key that signed its first entry, and each successor."""
    hashes: list[str] = field(default_factory=list)
    files: dict[str, int] = field(default_factory=dict)
    """Those that the archive must hold, each with the first entry that names it."""
    _tips: dict[str, str] = field(default_factory=dict)

    def check(self, rows: Iterable[Row], heads: Sequence[Head] = (), expect_head: str | None = None) -> Verified:
        try:
            for row in rows:
                self._follow(row)
            self._reach(heads)
        except LogFault as fault:
            return self.result(f"Entry {fault.seq}: {fault.why}.", fault.seq)
        if expect_head is not None and expect_head.strip().lower() not in self.hashes:
            return self.result(f"No entry has the expected head {expect_head}: the log was rolled back or replaced.")
        return self.result()

    def result(self, fault: str | None = None, at: int | None = None) -> Verified:
        return Verified(len(self.hashes), len(self.files), self.hashes[-1] if self.hashes else None, fault, at)

    def _follow(self, row: Row) -> None:
        seq = len(self.hashes) + 1
        if row.seq > seq:
            raise LogFault(seq, "it was removed")
        if row.seq < seq:
            raise LogFault(row.seq, "it was inserted")
        entry = row.opened(self.keys[-1])
        event = entry.event
        if isinstance(event, KeyRotated) and is_signed(self.keys[-1], f"successor {event.new}", event.endorsement):
            self.keys.append(event.new)
        if not row.is_signed_by(self.keys[-1]):
            raise LogFault(seq, "it is not signed with this project's key")
        if (entry.previous, entry.previous_in_stream) != (self.result().head, self._tips.get(entry.stream)):
            raise LogFault(seq, "it does not follow from the entry before it")
        self.hashes.append(row.hash)
        self._tips[entry.stream] = row.hash
        for digest in event.files:
            self.files.setdefault(digest, seq)
        if isinstance(event, Purged):
            for digest in event.erased:
                self.files.pop(digest, None)

    def _reach(self, heads: Sequence[Head]) -> None:
        for head in heads:
            if head.seq > len(self.hashes):
                why = f"it was cut off the end of the log, which reached entry {heads[-1].seq}"
                raise LogFault(len(self.hashes) + 1, why)
            if self.hashes[head.seq - 1] != head.hash:
                raise LogFault(head.seq, "another entry once stood in its place")


def named_files(log: Log) -> list[str]:
    """Those that the archive must hold, as far as the log is sound."""
    chain = _chain(log)
    chain.check(log.rows())
    return list(chain.files)


def _chain(log: Log) -> Chain:
    return Chain([first_key(log.rows(action="key.rotated"), log.key().public)])


def verify(log: Log, archive: Archive, expect_head: str | None = None) -> Verified:
    heads = sorted(head for stream in log.heads.streams() for head in log.heads.of(stream))
    chain = _chain(log)
    result = chain.check(log.rows(), heads, expect_head)
    if result.fault:
        return result
    if chain.keys[-1] != log.key().public:
        return chain.result("The log's last entries are not signed with this project's key.", len(chain.hashes))
    for digest, seq in chain.files.items():
        try:
            archive.check(digest)
        except Tampered as error:
            return chain.result(f"Entry {seq}: {error}", seq)
    return result


def first_key(rows: Iterable[Row], known: str) -> str:
    """Back from a known key, through the rotations that each successor has signed, to the one that began the log."""
    for row in reversed([row for row in rows if row.action == "key.rotated"]):
        try:
            event = row.opened(known).event
        except LogFault:
            continue  # the walk will name it
        if isinstance(event, KeyRotated) and event.new == known and row.is_signed_by(known):
            known = event.old
    return known
