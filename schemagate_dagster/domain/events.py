"""Everything that can happen, as it stands in the audit log. Files are named by hash, and no cell is quoted."""

from datetime import datetime
from typing import Annotated, ClassVar, Literal

import pydantic

from schemagate_dagster.domain.actor import KnownBy
from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.model import Model
from schemagate_dagster.domain.settings import Approval, Confidence

PROJECT_STREAM = "project"


def feed_stream(feed: str) -> str:
    return f"feed.{feed}"


def feed_of(stream: str) -> str | None:
    return None if stream == PROJECT_STREAM else stream.removeprefix("feed.")


class Event(Model):
    entity_type: ClassVar[str] = "project"
    file_fields: ClassVar[tuple[str, ...]] = ()
    action: str

    @property
    def entity_id(self) -> int | None:
        return None

    @property
    def files(self) -> list[str]:
        """The hashes of the archived files that it names."""
        return [digest for name in self.file_fields if (digest := getattr(self, name))]


class FeedEvent(Event):
    entity_type = "feed"


class DeliveryEvent(FeedEvent):
    entity_type = "delivery"
    delivery: int

    @property
    def entity_id(self) -> int:
        return self.delivery


class SpecEvent(FeedEvent):
    entity_type = "spec"
    spec: int

    @property
    def entity_id(self) -> int:
        return self.spec


class PolicySet(Event):
    action: Literal["policy.set"] = "policy.set"
    confidence: Confidence
    approval: Approval


class TableJoined(Event):
    """Kept in the project's stream, so that hiding a feed's entries cannot make a shared table look private."""

    action: Literal["table.joined"] = "table.joined"
    table: str
    feed: str


class Sighting(Model):
    """A file in a landing folder. While its stamp stays the same, it is not opened again."""

    folder: str
    stamp: str


class Received(DeliveryEvent):
    file_fields = ("content_hash",)
    action: Literal["delivery.received"] = "delivery.received"
    file: str
    content_hash: str
    size: int
    period: str | None = None
    replaces: int | None = None
    sighting: Sighting | None = None


class Repeated(DeliveryEvent):
    action: Literal["delivery.repeated"] = "delivery.repeated"
    file: str
    sighting: Sighting


class Staged(DeliveryEvent):
    file_fields = ("staged", "profile")
    action: Literal["delivery.staged"] = "delivery.staged"
    reading: str
    """The reading options, as JSON."""
    staged: str
    profile: str
    fingerprint: str
    rows: int


class NotRead(DeliveryEvent):
    file_fields = ("report",)
    action: Literal["delivery.unreadable"] = "delivery.unreadable"
    reading: str
    report: str


class Counts(Model):
    read: int = 0
    loaded: int = 0
    rejected: int = 0
    skipped: int = 0


class Judged(DeliveryEvent):
    """The verdict on a delivery under one spec. One that breaks the spec's shape has no typed rows."""

    file_fields = ("report", "typed", "left_out", "measures")
    action: Literal["delivery.judged"] = "delivery.judged"
    spec: int
    severity: Severity
    kinds: tuple[str, ...] = ()
    report: str
    typed: str | None = None
    left_out: str | None = None
    measures: str | None = None
    sketch: str = ""
    counts: Counts = Counts()
    part: bool = False
    """It adds to the deliveries of its date, instead of hiding them."""


class Bound(DeliveryEvent):
    """While `active` is the active spec, the delivery goes by the earlier `spec`, whose layout has returned."""

    action: Literal["delivery.bound"] = "delivery.bound"
    active: int
    spec: int


class Released(DeliveryEvent):
    action: Literal["delivery.released"] = "delivery.released"
    spec: int
    reason: str
    period: str | None = None
    replaces: int | None = None
    part: bool = False


class Dismissed(DeliveryEvent):
    action: Literal["delivery.dismissed"] = "delivery.dismissed"
    reason: str


class Loaded(DeliveryEvent):
    action: Literal["delivery.loaded"] = "delivery.loaded"
    spec: int
    table: str
    rows: int
    approvers: tuple[str, ...]


class Retracted(DeliveryEvent):
    action: Literal["delivery.retracted"] = "delivery.retracted"
    reason: str


class Restored(DeliveryEvent):
    action: Literal["delivery.restored"] = "delivery.restored"
    reason: str


class TableSynced(FeedEvent):
    """The warehouse has caught up with a change that loaded nothing new, such as a retraction."""

    action: Literal["table.synced"] = "table.synced"


class Proposed(SpecEvent):
    file_fields = ("digest",)
    action: Literal["spec.proposed"] = "spec.proposed"
    digest: str
    table: str
    delivery: int
    first_proposal: int
    proposals: int
    based_on: int | None = None
    replaces: int | None = None


class Edited(SpecEvent):
    file_fields = ("digest",)
    action: Literal["spec.edited"] = "spec.edited"
    digest: str
    change: Literal["accept", "override", "demote", "add-rule", "remove-rule"]
    proposals: tuple[int, ...] = ()
    comment: str = ""


class ApprovalGiven(SpecEvent):
    action: Literal["spec.approval"] = "spec.approval"
    digest: str
    required: int
    comment: str = ""


class Approved(SpecEvent):
    action: Literal["spec.approved"] = "spec.approved"
    digest: str


class Rejected(SpecEvent):
    action: Literal["spec.rejected"] = "spec.rejected"
    comment: str


class Switched(SpecEvent):
    action: Literal["spec.switched"] = "spec.switched"


class Revoked(SpecEvent):
    action: Literal["spec.revoked"] = "spec.revoked"
    reason: str


AnyEvent = (
    PolicySet
    | TableJoined
    | Received
    | Repeated
    | Staged
    | NotRead
    | Judged
    | Bound
    | Released
    | Dismissed
    | Loaded
    | Retracted
    | Restored
    | TableSynced
    | Proposed
    | Edited
    | ApprovalGiven
    | Approved
    | Rejected
    | Switched
    | Revoked
)


class Entry(Model):
    """One row of the log. Its JSON is what is hashed and signed."""

    format: Literal[1] = 1
    seq: int
    stream: str
    previous: str | None
    """The hash of the entry before it in the log."""
    previous_in_stream: str | None
    at: datetime
    actor: str
    known_by: KnownBy
    event: Annotated[AnyEvent, pydantic.Field(discriminator="action")]
