"""A file arrives: it is archived, and becomes a delivery unless it repeats one."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from schemagate_dagster import landing
from schemagate_dagster.domain import ranking
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.dating import Period, period_in
from schemagate_dagster.domain.errors import Invalid, NotFound, Refused
from schemagate_dagster.domain.events import Received, Repeated, Sighting
from schemagate_dagster.domain.feed import Feed
from schemagate_dagster.domain.spec import LoadMode
from schemagate_dagster.domain.state import Delivery, FeedState
from schemagate_dagster.pipeline.people.access import authorize
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.store import LOG_LOCK


@dataclass(frozen=True)
class Receipt:
    delivery: Delivery
    is_repeat: bool


@dataclass(frozen=True)
class Placement:
    """What a person says about a file's place among the others."""

    as_of: Period | None = None
    replaces: int | None = None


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
        return [_receive(project, actor, feed, arrival, placement) for arrival in arrivals.values()]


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
    """Those that the record has not seen as they are now. No file is opened."""
    stamps = {name: sighting.stamp for name, (sighting, _) in state.sightings.items()}
    return [arrival for arrival in arrivals if stamps.get(_name(arrival)) != arrival.stamp]


def take(project: Project, actor: Actor, feed: str, arrivals: Sequence[landing.Arrival]) -> list[Receipt]:
    """Archives files from the feed's landing folder, in order of rank."""
    config = project.files.feed(feed)
    folder = hashlib.sha256(project.files.landing(feed, config).rpartition("@")[2].encode()).hexdigest()[:12]

    def rank(arrival: landing.Arrival) -> tuple[date, float, str]:
        period = period_of(arrival.name, config)
        return (period.start, 0, arrival.name) if period else (date.max, arrival.modified, arrival.name)

    receipts = []
    with project.journal(feed) as journal:
        for arrival in sorted(unseen(journal.state, arrivals), key=rank):
            try:
                sighting = Sighting(folder=folder, stamp=arrival.stamp)
                receipts.append(_receive(project, actor, feed, arrival, Placement(), sighting))
            except FileNotFoundError:
                continue  # the sender took it back
    return receipts


def period_of(name: str, feed: Feed) -> Period | None:
    return in_grain(period_in(name, feed.date_pattern), feed)


def in_grain(period: Period | None, feed: Feed) -> Period | None:
    return Period.around(period.start, feed.period) if period and feed.period else period


def require_replaceable(state: FeedState, number: int) -> None:
    old = state.delivery(number)
    if not old.is_live:
        raise Refused(f"Delivery {number} is {state.status(old)}, and only a loaded one can be replaced.")


def _receive(
    project: Project,
    actor: Actor,
    feed: str,
    arrival: landing.Arrival,
    placement: Placement,
    sighting: Sighting | None = None,
) -> Receipt:
    config, name, today = project.files.feed(feed), _name(arrival), datetime.now(UTC).date()
    with project.journal(feed) as journal:
        state = journal.state
        with project.working(f"Archiving {name}") as drafts:
            copy = project.archive.copy(landing.fetch(arrival, drafts))
        content_hash = copy.digest
        period = in_grain(placement.as_of, config) or period_of(name, config)
        if placement.replaces and not period:
            period = state.delivery(placement.replaces).period
        known = _moved(state, name, content_hash, sighting)
        known = known or ranking.repeated(state, content_hash, period, today, _mode(project, state))
        if known and placement.replaces not in (None, known.replaces):
            known = None
        if known and known.purged:
            copy.path.unlink()
        else:
            project.archive.keep(copy)  # for a repeat too, which mends a lost or damaged file
        if known:
            if sighting:
                journal.record(actor, Repeated(delivery=known.number, file=name, sighting=sighting))
            return Receipt(known, is_repeat=True)
        with project.log.locks.hold(LOG_LOCK):
            newest = project.log.search(1, action="delivery.received")
            received = Received(
                delivery=1 + sum(entry.event.entity_id or 0 for entry in newest),
                file=name,
                content_hash=content_hash,
                size=arrival.size,
                period=period and str(period),
                replaces=placement.replaces,
                sighting=sighting,
            )
            journal.record(actor, received)
        return Receipt(state.delivery(received.delivery), is_repeat=False)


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
    """Bytes of a name that are not UTF-8 are spelled out."""
    return arrival.name.encode(errors="surrogateescape").decode(errors="backslashreplace")
