"""What the log knows of one delivery."""

from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum
from typing import NamedTuple

from schemagate_dagster.domain import events as ev
from schemagate_dagster.domain.dating import DatedBy, Period
from schemagate_dagster.domain.state.corrections import Corrections

_ORIGINS: dict[DatedBy, str] = {
    "name": "by its name",
    "rows": "by its rows",
    "person": "by hand",
    "predecessor": "like the file that it replaces",
}


class DeliveryStatus(StrEnum):
    WAITING = "waiting"  # for a spec, or to be judged
    UNREADABLE = "unreadable"
    HELD = "held"
    CLEARED = "cleared"  # may load, and has not yet
    LOADED = "loaded"
    DISMISSED = "dismissed"
    RETRACTED = "retracted"


class Rank(NamedTuple):
    """The order of a feed's deliveries. The higher is the newer: it wins a key, and can hide the lower."""

    day: date
    turn: int
    is_further_part: bool
    number: int


@dataclass
class Delivery:
    number: int
    file: str
    content_hash: str
    arrived: datetime
    period: Period | None
    replaces: int | None
    stagings: dict[str, ev.Staged | ev.NotRead] = field(default_factory=dict)
    """By reading options, the newest last."""
    verdicts: dict[int, ev.Judged] = field(default_factory=dict)
    bindings: dict[int, int] = field(default_factory=dict)
    releases: dict[int, ev.Released] = field(default_factory=dict)
    loads: dict[str, int] = field(default_factory=dict)
    """The spec that loaded it into each table, the newest last."""
    upserted: ev.Upserted | None = None
    part: bool = False
    taken: tuple[date, int] | None = None
    """The day and turn that it took from the delivery that it replaces, or from those that it is a part of."""
    dismissed: bool = False
    retracted: bool = False
    reload: int | None = None
    """The spec under which a backfill is to load it again."""
    purge_askers: set[str] = field(default_factory=set)
    purged: ev.Purged | None = None
    illustrations: list[ev.Illustrated] = field(default_factory=list)
    failures: list[ev.Failed] = field(default_factory=list)
    failure: ev.Failed | None = None
    """The last one, until the delivery moves on."""
    dated_by: DatedBy | None = None
    dating: str | None = None
    """The feed's settings by which it was last dated."""
    outdated: list[ev.Judged] = field(default_factory=list)
    """The verdicts that it had under another date, correction or state of a master."""
    corrections: Corrections = field(default_factory=Corrections)
    set_aside: set[str] = field(default_factory=set)
    """The files of its corrections, and those that were made under another than the one in force."""

    @property
    def loaded_by(self) -> tuple[ev.Judged, ...]:
        """Its verdict in each table that it has loaded into."""
        return tuple(self.verdicts[spec] for spec in self.loads.values())

    @property
    def origin_of_date(self) -> str:
        """To follow "dated 2026-07"."""
        return _ORIGINS[self.dated_by] if self.dated_by else ""

    @property
    def day(self) -> date:
        if self.period:
            return self.period.start
        return self.taken[0] if self.taken else self.arrived.date()

    @property
    def turn(self) -> int:
        """Its place among the deliveries of its day."""
        return self.taken[1] if self.taken else self.number

    @property
    def rank(self) -> Rank:
        return Rank(self.day, self.turn, self.part, self.number)

    @property
    def is_live(self) -> bool:
        return bool(self.loads) and not self.retracted

    @property
    def staged(self) -> ev.Staged | None:
        """The newest reading of it that found a table."""
        return next((event for event in reversed(self.stagings.values()) if isinstance(event, ev.Staged)), None)

    @property
    def files(self) -> set[str]:
        """All that the archive keeps of it."""
        events: list[ev.Event] = [*self.stagings.values(), *self.verdicts.values(), *self.illustrations, *self.failures]
        events += self.outdated
        named = (file for event in events for file in event.files)
        return set() if self.purged else {self.content_hash, *named, *self.set_aside}

    def redact(self, old: str, report: str) -> None:
        def renewed(verdict: ev.Judged) -> ev.Judged:
            return verdict.but(report=report) if verdict.report == old else verdict

        self.verdicts = {spec: renewed(verdict) for spec, verdict in self.verdicts.items()}
        self.outdated = list(map(renewed, self.outdated))

    def is_cleared(self, spec: int) -> bool:
        return self._is_typed(spec) and (self._passed_checks(spec) or self._was_released(spec))

    def _is_typed(self, spec: int) -> bool:
        return spec in self.verdicts and bool(self.verdicts[spec].typed)

    def _passed_checks(self, spec: int) -> bool:
        return not self.verdicts[spec].severity.holds

    def _was_released(self, spec: int) -> bool:
        """Once it has loaded, a release under any spec counts, so that a backfill does not ask the same again."""
        specs = [number for number in self.releases if number == spec or self.loads]
        return any(_covers(self.verdicts[number], self.verdicts[spec]) for number in specs)


def _covers(released: ev.Judged, verdict: ev.Judged) -> bool:
    """The verdict leaves out the same rows as the released one, and has no further kind of finding."""
    return released.left_out == verdict.left_out and set(verdict.kinds) <= set(released.kinds)
