"""Erasing what the archive keeps of a delivery. It takes two people, and the hash stays on record."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import dropwhile

from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Refused, Unavailable
from schemagate_dagster.domain.events import (
    DeliveryEvent,
    Judged,
    Loaded,
    PurgeAsked,
    Purged,
    Redacted,
    Rejected,
    feed_of,
)
from schemagate_dagster.domain.findings import Report
from schemagate_dagster.domain.questions import QUESTION
from schemagate_dagster.domain.state import Delivery, FeedState, SpecStatus
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.journal import Journal
from schemagate_dagster.pipeline.people.access import authorize
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import staging
from schemagate_dagster.pipeline.steps.publish import publish_if_unsynced
from schemagate_dagster.store import LOG_LOCK

_PEOPLE = 2
"""A purge cannot be undone, so one person is not enough."""
_ABOUT_ITSELF = ("rows-rejected", QUESTION)
"""The findings that quote only their own delivery."""


@dataclass(frozen=True)
class Purge:
    delivery: Delivery
    twins: Sequence[int]
    """Other deliveries of the same bytes, which keep the sender's file in the archive."""


def purge(project: Project, actor: Actor, number: int, reason: str) -> Purge:
    """One person's request. The second erases; run again, it finishes a purge that was cut short."""
    feed = project.feed_of_delivery(number)
    authorize(project, actor, "operator", feed)
    locked = _feeds_with(project, project.state(feed).delivery(number))
    with ExitStack() as held:
        # A feed with the same bytes makes the same files from them, and names each only once it is archived.
        journal = {name: held.enter_context(project.journal(name)) for name in sorted(locked)}[feed]
        state, delivery = journal.state, journal.state.delivery(number)
        if not (delivery.dismissed or delivery.retracted):
            first = "retract" if delivery.loads else "dismiss"
            raise Refused(
                f"Delivery {number} is {state.status(delivery)}.",
                Suggestion(f"{first} {number} --reason TEXT", "first"),
            )
        if not delivery.purged and actor.person in delivery.purge_askers:
            raise Refused(f"{actor.name} has asked for this purge already. A second person must run it too.")
        publish_if_unsynced(project, actor, state)
        held.enter_context(project.log.locks.hold(LOG_LOCK))  # no file is received between the count and the erasing
        if _feeds_with(project, delivery) - locked:
            raise Unavailable(f"The bytes of delivery {number} have just arrived in another feed. Run this again.")
        if not delivery.purged:
            agreed = len(delivery.purge_askers) + 1 >= _PEOPLE
            done = _erasure(project, journal, delivery) if agreed else []
            journal.record(actor, PurgeAsked(delivery=number, reason=reason), *done)
        others = _others(project, delivery)
        for file in set(delivery.purged.erased if delivery.purged else ()).difference(*(d.files for d in others)):
            project.archive.erase(file)
        return Purge(delivery, [other.number for other in others if delivery.content_hash in other.files])


def _states(project: Project) -> list[FeedState]:
    return [project.state(feed) for feed in filter(None, map(feed_of, project.log.positions()))]


def _others(project: Project, delivery: Delivery) -> list[Delivery]:
    return [d for state in _states(project) for d in state.deliveries.values() if d.number != delivery.number]


def _feeds_with(project: Project, delivery: Delivery) -> set[str]:
    return {s.name for s in _states(project) for d in s.deliveries.values() if d.content_hash == delivery.content_hash}


def _erasure(project: Project, journal: Journal[FeedState], delivery: Delivery) -> list[Redacted | Purged | Rejected]:
    events = [entry.event for entry in journal.stream.entries if isinstance(entry.event, DeliveryEvent)]
    redactions = list(_redactions(project, journal.state, delivery, events))
    files = {file for event in events if event.delivery == delivery.number for file in event.files}
    files |= {redaction.old for redaction in redactions}
    files -= {redaction.report for redaction in redactions}
    redacted = {(redaction.delivery, redaction.old) for redaction in redactions}
    files -= {file for d in _others(project, delivery) for file in d.files if (d.number, file) not in redacted}
    purged = Purged(delivery=delivery.number, erased=tuple(sorted(files)))
    return [*redactions, purged, *_rejections(journal.state, delivery.number)]


def _redactions(
    project: Project, state: FeedState, delivery: Delivery, events: Sequence[DeliveryEvent]
) -> Iterator[Redacted]:
    """A delivery that was accepted, or that a spec came from, is what the verdicts after it were compared with."""
    is_origin = any(spec.proposed.delivery == delivery.number for spec in state.specs.values())
    has_loaded = any(isinstance(event, Loaded) and event.delivery == delivery.number for event in events)
    if not (is_origin or has_loaded or any(map(delivery.is_cleared, delivery.verdicts))):
        return
    since = dropwhile(lambda event: event.delivery != delivery.number, events)
    names = project.mask(state).closed()
    for other in map(state.delivery, sorted({event.delivery for event in since if isinstance(event, Judged)})):
        if other is delivery or other.purged:
            continue
        staged = staging.stored(project, other)
        mask = names.knowing(staged.profile.layout if staged else None)
        for old in sorted({verdict.report for verdict in (*other.verdicts.values(), *other.outdated)}):
            findings = project.archive.model(old, Report).findings
            masked = tuple(finding if finding.kind in _ABOUT_ITSELF else mask.finding(finding) for finding in findings)
            if masked != findings:
                report = project.archive.add_model(Report(findings=masked))
                yield Redacted(delivery=other.number, purged=delivery.number, old=old, report=report)


def _rejections(state: FeedState, number: int) -> list[Rejected]:
    """Nobody could review a spec without the delivery that it was proposed from."""
    pending = [s for s in state.specs.values() if s.status is SpecStatus.PENDING and s.proposed.delivery == number]
    return [Rejected(spec=spec.number, comment=f"Delivery {number} was purged.") for spec in pending]
