"""Failures of a warehouse that a caller can do something about."""

from schemagate_dagster.domain.errors import Refused, Unavailable
from schemagate_dagster.domain.suggestions import Suggestion


class InUse(Unavailable):
    """Another connection holds a lock. Nothing is broken."""


class Damaged(Unavailable):
    def __init__(self, file: object, reason: object) -> None:
        super().__init__(
            f"The warehouse {file} is damaged: {str(reason).rstrip('.!')}.",
            Suggestion("rebuild --set-aside", "to keep that file under another name, and make the tables again"),
        )


class CannotHold(Refused):
    """The database refuses a value."""
