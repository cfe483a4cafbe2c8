"""What to type next."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

from schemagate_dagster.domain.dating import Grain, Period
from schemagate_dagster.domain.timetable import Breach


@dataclass(frozen=True)
class Suggestion:
    command: str
    """What follows `schemagate`. It holds no text of the sender's."""
    purpose: str = ""

    def line(self, program: str = "schemagate") -> str:
        return f"{program} {self.command}" + (f"   # {self.purpose}" if self.purpose else "")


def command_lines(suggestions: Iterable[Suggestion]) -> list[str]:
    """As JSON has them, under `next`."""
    return [f"schemagate {suggestion.command}" for suggestion in suggestions]


def excusing(feed: str, breach: Breach) -> Suggestion:
    first, last = breach.days
    whole = (Period.around(first, grain) for grain in get_args(Grain))
    period = next((str(p) for p in whole if p.days == breach.days), f"{first} --through {last}")
    return Suggestion(f"excuse --feed {feed} --period {period} --reason TEXT", "if no file is owed")
