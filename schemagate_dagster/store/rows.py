"""An entry as a row of `audit_log`."""

import hashlib
from typing import NamedTuple, Self

import pydantic

from schemagate_dagster.domain.errors import Invalid, Tampered
from schemagate_dagster.domain.events import Entry
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.store.keys import SigningKey, is_signed


class Row(NamedTuple):
    """`entry` is the truth. The columns before it repeat parts of it, as an index."""

    seq: int
    stream: str
    action: str
    entity_type: str
    entity_id: int | None
    entry: str
    hash: str
    signature: str

    @classmethod
    def sealed(cls, entry: Entry, key: SigningKey) -> Self:
        text = entry.model_dump_json()
        digest = _sha256(text)
        return cls(*index_of(entry), text, digest, key.sign(digest))

    def opened(self, public_key: str) -> Entry:
        """The entry, if it is the one that the hash names. Whether the hash is vouched for is the caller's to check."""
        if _sha256(str(self.entry)) != self.hash:
            raise LogFault(self.seq, "its text does not match its hash")
        try:
            entry = Entry.model_validate_json(self.entry)
        except pydantic.ValidationError:
            if self.is_signed_by(public_key):
                raise Invalid(f"Audit entry {self.seq} is from a newer schemagate. Upgrade to read it.") from None
            raise LogFault(self.seq, "it is not an entry that schemagate wrote") from None
        if index_of(entry) != (self.seq, self.stream, self.action, self.entity_type, self.entity_id):
            raise LogFault(self.seq, "its columns do not match its text")
        return entry

    def is_signed_by(self, public_key: str) -> bool:
        return is_signed(public_key, self.hash, self.signature)


def index_of(entry: Entry) -> tuple[int, str, str, str, int | None]:
    return entry.seq, entry.stream, entry.event.action, entry.event.entity_type, entry.event.entity_id


class LogFault(Tampered):
    def __init__(self, seq: int, why: str) -> None:
        super().__init__(
            f"The audit log is broken at entry {seq}: {why}. Nothing that rests on it will load until the store is "
            "restored from a backup.",
            Suggestion("audit verify", "to check all of it"),
        )
        self.seq, self.why = seq, why


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
