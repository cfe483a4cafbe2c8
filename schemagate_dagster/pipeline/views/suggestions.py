"""The command that excuses a missing period."""

from typing import get_args

from schemagate_dagster.domain.dating import Grain, Period
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.timetable import Breach


def excusing(feed: str, breach: Breach) -> Suggestion:
    first, last = breach.days
    whole = (Period.around(first, grain) for grain in get_args(Grain))
    period = next((str(p) for p in whole if p.days == breach.days), f"{first} --through {last}")
    return Suggestion(f"excuse --feed {feed} --period {period} --reason TEXT", "if no file is owed")
