"""What happens to the project as a whole."""

from typing import Literal

from schemagate_dagster.domain.events.base import Event
from schemagate_dagster.domain.settings import Approval, Confidence


class PolicySet(Event):
    action: Literal["policy.set"] = "policy.set"
    confidence: Confidence
    approval: Approval


class TableJoined(Event):
    """Kept in the project's stream, so that hiding a feed's entries cannot make a shared table look private."""

    action: Literal["table.joined"] = "table.joined"
    table: str
    feed: str


ProjectEvents = PolicySet | TableJoined
