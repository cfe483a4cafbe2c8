"""Decisions on a delivery: release, dismiss, retract, restore."""

from schemagate_dagster.domain import approval
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Invalid, Refused
from schemagate_dagster.domain.events import Dismissed, Released, Restored, Retracted
from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.state import Delivery
from schemagate_dagster.pipeline.access import authorize
from schemagate_dagster.pipeline.judge import judge
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.publish import cleared, publish
from schemagate_dagster.pipeline.receive import Placement, in_grain, require_replaceable


def release(
    project: Project, actor: Actor, number: int, reason: str, placement: Placement | None = None, part: bool = False
) -> Delivery:
    """Loads the good rows of a delivery that is held for its values. With `part`, it hides no file of its date."""
    feed, placement = project.feed_of_delivery(number), placement or Placement()
    authorize(project, actor, "operator", feed)
    if part and placement.replaces:
        raise Invalid("A file either replaces another or is a further part. Pass one of --replaces and --part.")
    with project.journal(feed) as journal:
        state, delivery = journal.state, journal.state.delivery(number)
        judge(project, actor, feed, number)
        verdict = state.hold(delivery)
        if verdict is None and (not delivery.releases or delivery.dismissed or delivery.retracted):
            raise Refused(f"Delivery {number} is {state.status(delivery)}, and only a held one can be released.")
        if verdict:
            if verdict.severity is Severity.SHAPE:
                raise Refused(
                    f"Delivery {number} is held for its shape, which only a new spec can clear. "
                    f"Next: schemagate drift --feed {feed} --delivery {number} --remediate"
                )
            if placement.replaces:
                require_replaceable(state, placement.replaces)
            period = in_grain(placement.as_of, project.files.feed(feed))
            if placement.replaces and not (period or delivery.period):
                period = state.delivery(placement.replaces).period
            released = Released(
                delivery=number,
                spec=verdict.spec,
                reason=reason,
                period=period and str(period),
                replaces=placement.replaces,
                part=part,
            )
            journal.record(actor, released)
        publish(project, actor, feed, [join for join in cleared(state) if join.delivery == number])
        return delivery


def dismiss(project: Project, actor: Actor, number: int, reason: str) -> Delivery:
    feed = project.feed_of_delivery(number)
    authorize(project, actor, "operator", feed)
    with project.journal(feed) as journal:
        delivery = journal.state.delivery(number)
        if delivery.loads:
            raise Refused(f"Delivery {number} has loaded. To take it out: schemagate retract {number} --reason TEXT")
        if not delivery.dismissed:
            journal.record(actor, Dismissed(delivery=number, reason=reason))
        if journal.state.unsynced:
            publish(project, actor, feed)
        return delivery


def retract(project: Project, actor: Actor, number: int, reason: str) -> Delivery:
    """Takes its rows out, and brings back those that it had replaced or hidden."""
    feed = project.feed_of_delivery(number)
    authorize(project, actor, "operator", feed)
    with project.journal(feed) as journal:
        delivery = journal.state.delivery(number)
        if not delivery.loads:
            raise Refused(f"Delivery {number} has not loaded. To give it up: schemagate dismiss {number} --reason TEXT")
        if not delivery.retracted:
            journal.record(actor, Retracted(delivery=number, reason=reason))
        publish(project, actor, feed)
        return delivery


def restore(project: Project, actor: Actor, number: int, reason: str) -> Delivery:
    """Undoes a retraction. The rows pass the gate again."""
    feed = project.feed_of_delivery(number)
    authorize(project, actor, "operator", feed)
    with project.journal(feed) as journal:
        state, delivery = journal.state, journal.state.delivery(number)
        if not delivery.loads:
            raise Refused(f"Delivery {number} is {state.status(delivery)}, and only a retracted one can be restored.")
        if delivery.purged:
            raise Refused(f"Delivery {number} was purged, so there is nothing to restore.")
        if delivery.retracted:
            for spec in delivery.loads.values():
                approval.require_gate(state.spec(spec))
            journal.record(actor, Restored(delivery=number, reason=reason))
        publish(project, actor, feed)
        return delivery
