"""Next steps that several views share."""

from collections.abc import Sequence

from schemagate_dagster.domain.dating import period_of
from schemagate_dagster.domain.errors import SchemagateError
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.timetable import Breach


def excusing(feed: str, breach: Breach) -> Suggestion:
    first, last = breach.days
    period = period_of(breach.days) or f"{first} --through {last}"
    return Suggestion(f"excuse --feed {feed} --period {period} --reason TEXT", "if no file is owed")


def explained(error: Exception) -> tuple[str, Sequence[Suggestion]]:
    """What failed, and apart from that what to do."""
    if isinstance(error, SchemagateError):
        return error.message, error.next_steps
    return str(error), ()
