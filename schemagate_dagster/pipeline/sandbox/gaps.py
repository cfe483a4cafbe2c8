"""The periods that a set of files skips, where no feed says how often one is due."""

import re
from calendar import SATURDAY
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise

from schemagate_dagster.domain.dating import Grain, Period, numbered

_COARSEST_FIRST: tuple[Grain, ...] = ("year", "quarter", "month", "week", "day")
_NUMBERED = re.compile(r"(?P<stem>.+ [PQ])(?P<number>\d+)")


@dataclass(frozen=True)
class Gap:
    after: Period
    """That of the file before it."""
    missing: tuple[Period, ...]

    def __str__(self) -> str:
        first, last = self.missing[0], self.missing[-1]
        return str(first) if first == last else f"{first} to {last}"


def gaps(periods: Iterable[Period]) -> list[Gap]:
    """Between the first and the last. Weekends count only if some file is dated on one."""
    known = sorted(set(periods), key=lambda period: period.days)
    dated = [period for period in known if not period.label]
    fiscal = [period for period in known if period.label]
    return [*_in_calendar(dated), *_in_numbers(fiscal)]


def _in_numbers(known: list[Period]) -> Iterator[Gap]:
    """Only within a fiscal year, since it is not known how many periods one has."""
    for before, after in pairwise(known):
        one, other = _NUMBERED.fullmatch(before.label), _NUMBERED.fullmatch(after.label)
        if one and other and one["stem"] == other["stem"]:
            skipped = range(int(one["number"]) + 1, int(other["number"]))
            labels = (f"{one['stem']}{number}" for number in skipped)
            if between := tuple(filter(None, map(numbered, labels))):
                yield Gap(before, between)


def _in_calendar(known: list[Period]) -> list[Gap]:
    grain = _frequency(known)
    has_weekends = grain != "day" or any(period.start.weekday() >= SATURDAY for period in known)
    found = []
    for at, (before, after) in enumerate(pairwise(known), 1):
        # An earlier file for a longer period may reach past the one before.
        covered = max(known[:at], key=lambda period: period.end)
        between = _between(covered, after, grain)
        missing = tuple(period for period in between if has_weekends or period.start.weekday() < SATURDAY)
        if missing:
            found.append(Gap(before, missing))
    return found


def _frequency(periods: list[Period]) -> Grain:
    """The commonest grain. Files that are each dated by a day are as frequent as the closest two allow."""
    grains = [period.grain for period in periods]
    if (usual := max(_COARSEST_FIRST, key=grains.count)) != "day":
        return usual
    days = [period.start for period in periods if period.grain == "day"]

    def has_one_file_each(grain: Grain) -> bool:
        return len({Period.around(day, grain) for day in days}) == len(days)

    return next(filter(has_one_file_each, _COARSEST_FIRST))


def _between(before: Period, after: Period, grain: Grain) -> Iterator[Period]:
    period = Period.around(before.end, grain)
    while period.end < after.start:
        if period.start > before.end:
            yield period
        period = Period.around(period.end + timedelta(1), grain)
