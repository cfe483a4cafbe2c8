"""A person's word that a feed owes no file."""

from dataclasses import dataclass
from datetime import datetime

from schemagate_dagster.domain.dating import Days, overlap, period_of


@dataclass(frozen=True)
class Excuse:
    days: Days
    label: str
    """Of the numbered period that it is for. Such a period has no true days."""
    reason: str
    by: str
    at: datetime

    def touches(self, days: Days, label: str = "") -> bool:
        if label or self.label:
            return label == self.label
        return overlap(days, self.days)

    def __str__(self) -> str:
        return self.label or str(period_of(self.days) or f"{self.days[0]} to {self.days[1]}")
