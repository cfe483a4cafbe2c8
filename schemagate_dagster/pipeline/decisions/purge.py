"""Erasing what the archive keeps of a delivery. It takes two people, and the hash stays on record."""

from collections.abc import Sequence
from dataclasses import dataclass

from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Refused
from schemagate_dagster.domain.events import PurgeAsked, Purged, Rejected, feed_of
from schemagate_dagster.domain.state import Delivery, FeedState, SpecStatus
from schemagate_dagster.pipeline.people.access import deciding
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps.publish import publish_if_unsynced

_PEOPLE = 2


@dataclass(frozen=True)
class Purge:
    delivery: Delivery
    twins: Sequence[int]
    """Other deliveries of the same bytes, which keep the sender's file in the archive."""


def purge(project: Project, actor: Actor, number: int, reason: str) -> Purge:
    """One person's request. The second erases; run again, it finishes a purge that was cut short."""
    feed = project.feed_of_delivery(number)
    with deciding(project, actor, "operator", feed) as journal:
        state, delivery = journal.state, journal.state.delivery(number)
        if not (delivery.dismissed or delivery.retracted):
            first = "retract" if delivery.loads else "dismiss"
            raise Refused(
                f"Delivery {number} is {state.status(delivery)}. First: schemagate {first} {number} --reason TEXT"
            )
        publish_if_unsynced(project, actor, state)
        feeds = filter(None, map(feed_of, project.log.positions()))
        others = [d for name in feeds for d in project.state(name).deliveries.values() if d.number != number]
        kept = {file for other in others for file in other.files}
        if not delivery.purged:
            if actor.person in delivery.purge_askers:
                raise Refused(f"{actor.name} has asked for this purge already. A second person must run it too.")
            agreed = len(delivery.purge_askers) + 1 >= _PEOPLE
            purged = Purged(delivery=number, erased=tuple(sorted(delivery.files - kept)))
            done: list[Purged | Rejected] = [purged, *_rejections(state, number)] if agreed else []
            journal.record(actor, PurgeAsked(delivery=number, reason=reason), *done)
        for file in set(delivery.purged.erased if delivery.purged else ()) - kept:
            project.archive.erase(file)
        return Purge(delivery, [other.number for other in others if delivery.content_hash in other.files])


def _rejections(state: FeedState, number: int) -> list[Rejected]:
    """Nobody could review a spec without the delivery that it was proposed from."""
    pending = [s for s in state.specs.values() if s.status is SpecStatus.PENDING and s.proposed.delivery == number]
    return [Rejected(spec=spec.number, comment=f"Delivery {number} was purged.") for spec in pending]
