"""Checking the whole record: every link, signature, head and file."""

from dataclasses import dataclass

from schemagate_dagster.domain.errors import Tampered
from schemagate_dagster.store.archive import Archive
from schemagate_dagster.store.log import Log
from schemagate_dagster.store.rows import LogFault


@dataclass(frozen=True)
class Verified:
    entries: int
    files: int
    head: str | None
    fault: str | None = None
    """The first one found."""
    fault_at: int | None = None


def verify(log: Log, archive: Archive, expect_head: str | None = None) -> Verified:
    hashes: list[str] = []
    files: dict[str, int] = {}
    try:
        _walk(log, hashes, files)
    except LogFault as fault:
        return Verified(len(hashes), 0, None, f"Entry {fault.seq}: {fault.why}.", fault.seq)
    head = hashes[-1] if hashes else None
    if expect_head is not None and expect_head.strip().lower() not in hashes:
        return Verified(len(hashes), 0, head, f"No entry has the expected head {expect_head}: the log was rolled back.")
    for checked, (digest, seq) in enumerate(files.items()):
        try:
            archive.path(digest)
        except Tampered as error:
            return Verified(len(hashes), checked, head, f"Entry {seq}: {error}", seq)
    return Verified(len(hashes), len(files), head)


def _walk(log: Log, hashes: list[str], files: dict[str, int]) -> None:
    heads = sorted(head for stream in log.heads.streams() for head in log.heads.of(stream))
    tips: dict[str, str] = {}
    for seq, row in enumerate(log.rows(), 1):
        if row.seq != seq:
            raise LogFault(min(seq, row.seq), "it was removed" if row.seq > seq else "it was inserted")
        entry = row.opened(log.key)
        if not log.key.signed(row.hash, row.signature):
            raise LogFault(seq, "it is not signed with this project's key")
        if entry.previous != (hashes[-1] if hashes else None) or entry.previous_in_stream != tips.get(entry.stream):
            raise LogFault(seq, "it does not follow from the entry before it")
        hashes.append(row.hash)
        tips[entry.stream] = row.hash
        for digest in entry.event.files:
            files.setdefault(digest, seq)
    for head in heads:
        if head.seq > len(hashes):
            raise LogFault(len(hashes) + 1, f"it was cut off the end of the log, which reached entry {heads[-1].seq}")
        if hashes[head.seq - 1] != head.hash:
            raise LogFault(head.seq, "another entry once stood in its place")
