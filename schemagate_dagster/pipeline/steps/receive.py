"""A file arrives: it is archived, and becomes a delivery unless it repeats one."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path

from schemagate_dagster import landing
from schemagate_dagster.domain import ranking
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.dating import DatedBy, Period, period_in
from schemagate_dagster.domain.errors import (
    Invalid,
    NotFound,
    Refused,
    SchemagateError,
    Tampered,
    Unavailable,
    Unreadable,
)
from schemagate_dagster.domain.events import Dismissed, Gone, Purged, Received, Repeated, Sighting, Untaken
from schemagate_dagster.domain.feed import Feed
from schemagate_dagster.domain.file_names import clues_in, in_grain, original_and_copy, period_of_name
from schemagate_dagster.domain.spec import LoadMode
from schemagate_dagster.domain.state import Delivery, FeedState
from schemagate_dagster.pipeline.journal import Journal
from schemagate_dagster.pipeline.people.access import authorize
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.store import LOG_LOCK

_CHUNK_BYTES = 1 << 20
_COPIED_WITHIN = 2
"""Seconds. Files that were copied together have times in no telling order."""


@dataclass(frozen=True)
class Receipt:
    delivery: Delivery
    is_repeat: bool


@dataclass(frozen=True)
class Placement:
    """What a person says about a file's place among the others."""

    as_of: Period | None = None
    replaces: int | None = None


@dataclass(frozen=True)
class Naming:
    """How a feed's file names are read."""

    feed: Feed
    mode: LoadMode
    goes_by_arrival: bool
    """Its files have loaded undated, and would outrank one that is dated by the month in its name."""

    @classmethod
    def of(cls, project: Project, state: FeedState) -> "Naming":
        mode, accepted = _mode(project, state), state.accepted()
        by_arrival = mode != "period" and bool(accepted) and not ranking.mostly_dated(accepted)
        return cls(project.files.feed(state.name), mode, by_arrival)

    @property
    def settings(self) -> str:
        return " ".join(filter(None, (self.mode, self.feed.period, self.feed.date_pattern)))

    def period(self, name: str) -> Period | None:
        if self.goes_by_arrival:
            return in_grain(period_in(name, self.feed.date_pattern), self.feed)
        return period_of_name(name, self.feed, by_period=self.mode == "period")


@dataclass(frozen=True)
class _Archived:
    """A file that is in the archive, and not yet in the log."""

    name: str
    content_hash: str
    size: int
    sighting: Sighting | None
    period: Period | None
    dated_by: DatedBy | None
    dating: str
    replaces: int | None
    repeats: Delivery | None
    gives_up: Delivery | None
    """An earlier part of this very file, which has not loaded."""


class _StillGrowing(Exception):
    pass


def given(project: Project, actor: Actor, feed: str, files: Sequence[Path], placement: Placement) -> list[Receipt]:
    """Archives files that a person named, in that order."""
    if placement.replaces and len(files) > 1:
        raise Invalid("--replaces goes with one file.")
    require_files(files)
    with project.journal(feed) as journal:
        if placement.replaces:
            authorize(project, actor, "operator", feed)
            require_replaceable(journal.state, placement.replaces)
        arrivals = {arrival.parts: arrival for arrival in map(landing.arrival_of, files)}
        for arrival in arrivals.values():
            if too_large := _too_large(project, arrival):
                _leave(journal, actor, too_large)
                raise Unreadable(too_large.summary)
        return [_record(project, journal, actor, _archive(project, journal, a, placement)) for a in arrivals.values()]


def require_files(files: Sequence[Path]) -> None:
    for file in files:
        if not file.exists():
            raise NotFound(f"{file} does not exist.")
        if not file.is_file():
            raise Invalid(f"{file} is not a file. For a folder, name the files in it.")


def scan(project: Project, feed: str) -> landing.Scan:
    config = project.files.feed(feed)
    folder = project.files.landing(feed, config)
    if config.landing is None:
        Path(folder).mkdir(exist_ok=True)  # a fresh clone has none
    return landing.scan(folder, config.pattern)


def unseen(state: FeedState, arrivals: Sequence[landing.Arrival]) -> list[landing.Arrival]:
    """Those that the log has not seen as they are now. No file is opened."""
    stamps = {name: sighting.stamp for name, (sighting, _) in state.sightings.items()}
    return [arrival for arrival in arrivals if stamps.get(_name(arrival)) != arrival.stamp]


def take(
    project: Project, actor: Actor, feed: str, arrivals: Sequence[landing.Arrival], ready: Collection[str] | None = None
) -> list[Receipt]:
    """Archives what is new among all the files of the feed's landing folder, in order of rank.

    `ready` names the only ones to take, if the caller has seen them stop growing.
    A file that cannot be taken stops no other: it is in the state's `untaken`, with the cause.
    """
    config = project.files.feed(feed)
    folder = project.files.landing(feed, config)
    mark = hashlib.sha256(folder.rpartition("@")[2].encode()).hexdigest()[:12]

    receipts = []
    with project.journal(feed) as journal:
        journal.record(actor, *(Gone(file=name) for name in gone(journal.state, arrivals)))
        new = [arrival for arrival in unseen(journal.state, arrivals) if ready is None or arrival.name in ready]
        growing = landing.growing(folder, new) if ready is None else set()
        for arrival in sorted(new, key=partial(_order, Naming.of(project, journal.state))):
            if untaken := _growing(arrival) if arrival.name in growing else _too_large(project, arrival):
                _leave(journal, actor, untaken)
                continue
            try:
                archived = _archive(project, journal, arrival, Placement(), Sighting(folder=mark, stamp=arrival.stamp))
            except _StillGrowing:
                _leave(journal, actor, _growing(arrival))
            except Exception as error:  # whatever is wrong with one file, the others go on
                if not _was_taken_back(folder, arrival, error):
                    _leave(journal, actor, _fault(arrival, error))
            else:
                receipts.append(_record(project, journal, actor, archived))
    return receipts


def gone(state: FeedState, arrivals: Sequence[landing.Arrival]) -> list[str]:
    """The untaken files that wait no longer."""
    return sorted(state.untaken.keys() - map(_name, unseen(state, arrivals))) if state.untaken else []


def _order(naming: Naming, arrival: landing.Arrival) -> tuple[date, str, float, str]:
    """For one date, names may hold a time or a version. Of a name and its numbered copies, the newest comes last."""
    period, (original, copy) = naming.period(arrival.name), original_and_copy(arrival.name)
    written = arrival.modified + copy * _COPIED_WITHIN
    return (period.start, original, written, arrival.name) if period else (date.max, "", written, arrival.name)


def require_replaceable(state: FeedState, number: int) -> None:
    old = state.delivery(number)
    if not old.is_live:
        raise Refused(f"Delivery {number} is {state.status(old)}, and only a loaded one can be replaced.")


def _archive(
    project: Project,
    journal: Journal[FeedState],
    arrival: landing.Arrival,
    placement: Placement,
    sighting: Sighting | None = None,
) -> _Archived:
    state, name, today = journal.state, _name(arrival), datetime.now(UTC).date()
    naming = Naming.of(project, state)
    with project.working(f"Archiving {name}") as drafts:
        copy = project.archive.copy(landing.fetch(arrival, drafts))
    if sighting and landing.has_changed(arrival, copy.path):
        copy.path.unlink()
        raise _StillGrowing
    size = copy.path.stat().st_size if len(arrival.parts) == 1 else arrival.size
    period, replaces = in_grain(placement.as_of, naming.feed) or naming.period(name), placement.replaces
    dated_by: DatedBy | None = "person" if placement.as_of else "name"
    if replaces and not period:
        period, dated_by = state.delivery(replaces).period, "predecessor"
    part = None if replaces else _earlier_part(journal, name, copy.path)
    if part and placement.as_of and part.period != period:
        part = None  # a person says that it is for another date
    if part:
        period, replaces = part.period, _in_place_of(part, naming.mode)
        dated_by = "predecessor" if part.loads else part.dated_by
    sent_for = period if placement.as_of else _as_dated_before(state, name, copy.digest, period)
    known = _moved(state, name, copy.digest, sighting)
    known = known or ranking.repeated(state, copy.digest, sent_for, today, naming.mode)
    if known and replaces not in (None, known.replaces):
        known = None
    if known and known.purged:
        copy.path.unlink()
    else:
        project.archive.keep(copy)  # for a repeat too, which mends a lost or damaged file
    return _Archived(
        name=name,
        content_hash=copy.digest,
        size=size,
        sighting=sighting,
        period=period,
        dated_by=dated_by if period else None,
        dating=naming.settings,
        replaces=replaces,
        repeats=known,
        gives_up=None if part and part.loads else part,
    )


def _as_dated_before(state: FeedState, name: str, content_hash: str, named: Period | None) -> Period | None:
    """The same bytes may have been dated by their rows, or have come before such a name was understood."""
    for twin in reversed(state.deliveries.values()):
        if twin.content_hash != content_hash:
            continue
        if twin.file == name and twin.dated_by in (None, "rows"):
            return twin.period
        if twin.period and twin.dated_by == "rows" and not named and clues_in(name).allow(twin.period):
            return twin.period
    return named


def _record(project: Project, journal: Journal[FeedState], actor: Actor, file: _Archived) -> Receipt:
    if known := file.repeats:
        seen = [Repeated(delivery=known.number, file=file.name, sighting=file.sighting)] if file.sighting else []
        journal.record(actor, *seen, *_giving_up(file.gives_up, known.number))
        return Receipt(known, is_repeat=True)
    with project.log.locks.hold(LOG_LOCK):
        _require_unpurged(project, file)
        newest = project.log.search(1, action="delivery.received")
        received = Received(
            delivery=1 + sum(entry.event.entity_id or 0 for entry in newest),
            file=file.name,
            content_hash=file.content_hash,
            size=file.size,
            period=file.period and str(file.period),
            replaces=file.replaces,
            sighting=file.sighting,
            dated_by=file.dated_by,
            dating=file.dating,
        )
        journal.record(actor, received, *_giving_up(file.gives_up, received.delivery))
    return Receipt(journal.state.delivery(received.delivery), is_repeat=False)


def _require_unpurged(project: Project, file: _Archived) -> None:
    """A purge in another feed may have erased the same bytes since they were archived. It holds the log's lock too."""
    purges = (entry.event for entry in project.log.search(None, action="delivery.purged"))
    if any(isinstance(event, Purged) and file.content_hash in event.erased for event in purges):
        try:
            project.archive.check(file.content_hash)
        except Tampered:
            raise Unavailable(
                f"A copy of {file.name} was purged as it arrived. If it is wanted, run this again."
            ) from None


def _earlier_part(journal: Journal[FeedState], name: str, file: Path) -> Delivery | None:
    """The last delivery of this name that still counts, if the file has only grown since."""
    state = journal.state
    namesakes = (d for d in reversed(state.deliveries.values()) if d.file == name and not d.dismissed)
    last = next((d for d in namesakes if not d.loads or state.live_versions_of(d.number)), None)
    if last is None:
        return None
    events = (entry.event for entry in reversed(journal.stream.entries))
    size = next(event.size for event in events if isinstance(event, Received) and event.delivery == last.number)
    return last if size < file.stat().st_size and _hash_of_start(file, size) == last.content_hash else None


def _hash_of_start(file: Path, size: int) -> str:
    digest = hashlib.sha256()
    with file.open("rb") as source:
        while chunk := source.read(min(size - source.tell(), _CHUNK_BYTES)):
            digest.update(chunk)
    return digest.hexdigest()


def _in_place_of(part: Delivery, mode: LoadMode) -> int | None:
    """The delivery that the whole file replaces."""
    if not part.loads:
        return part.replaces
    # An undated file keeps its own rank where it can: a snapshot hides the part, and a bare header left no row.
    leaves_rows = mode != "snapshot" and any(verdict.counts.loaded for verdict in part.verdicts.values())
    return part.number if part.period or leaves_rows else None


def _giving_up(part: Delivery | None, whole: int) -> list[Dismissed]:
    return [Dismissed(delivery=part.number, reason=f"It was only the start of delivery {whole}.")] if part else []


def _leave(journal: Journal[FeedState], actor: Actor, untaken: Untaken) -> None:
    """It is tried again at each look, and recorded again only for another cause."""
    before = journal.state.untaken.get(untaken.file)
    if not before or before.cause != untaken.cause:
        journal.record(actor, untaken)


def _growing(arrival: landing.Arrival) -> Untaken:
    cause = "it is still being written. A later run will take it."
    return Untaken(file=_name(arrival), size=arrival.size, kind="growing", cause=cause)


def _too_large(project: Project, arrival: landing.Arrival) -> Untaken | None:
    if arrival.size <= (limit := project.settings.limits.file_bytes):
        return None
    cause = (
        f"its {arrival.size:,} bytes pass the limit of {limit:,}. "
        "If that is intended, raise limits.file_bytes in schemagate.yaml."
    )
    return Untaken(file=_name(arrival), size=arrival.size, kind="too-large", cause=cause)


def _fault(arrival: landing.Arrival, error: Exception) -> Untaken:
    """Only the product's own messages and the system's are known to hold no secret."""
    if isinstance(error, SchemagateError):
        cause = _spelled_out(str(error))
    else:
        what = getattr(error, "strerror", None) or f"an unexpected {type(error).__name__}"
        cause = f"{what}. Each run tries it again."
    return Untaken(file=_name(arrival), size=arrival.size, kind="fault", cause=cause)


def _was_taken_back(folder: str, arrival: landing.Arrival, error: Exception) -> bool:
    """Raises if the whole folder is out of reach, so that a dead server is not waited for once for each file."""
    if not isinstance(error, FileNotFoundError | Unavailable):
        return False
    return all(other.name != arrival.name for other in landing.scan(folder).files)


def _moved(state: FeedState, name: str, content_hash: str, sighting: Sighting | None) -> Delivery | None:
    """Copying a project stamps its landing files anew, although nobody has sent them again."""
    if sighting and name in state.sightings:
        before, number = state.sightings[name]
        if before.folder != sighting.folder and state.deliveries[number].content_hash == content_hash:
            return state.deliveries[number]
    return None


def _mode(project: Project, state: FeedState) -> LoadMode:
    return (project.spec(state.active).terms if state.active else project.files.config(state.name).terms).load


def _name(arrival: landing.Arrival) -> str:
    return _spelled_out(arrival.name)


def _spelled_out(text: str) -> str:
    """For the bytes of a name that are not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
