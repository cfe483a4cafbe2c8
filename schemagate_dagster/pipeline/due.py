"""The deliveries that can move on without a person."""

from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState
from schemagate_dagster.pipeline import staging
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.propose import lacking_spec


def due(project: Project, state: FeedState) -> list[Delivery]:
    """Those that a run would stage, judge, propose a spec for or load, in order of rank."""
    reading = project.files.feed(state.name).reading
    found = [
        *state.with_status(DeliveryStatus.CLEARED),
        *(d for d in map(state.delivery, state.reloading()) if not state.hold(d)),
        *(d for d in state.with_status(DeliveryStatus.WAITING) if state.active or not d.stagings),
        *(d for d in state.with_status(DeliveryStatus.UNREADABLE) if not staging.was_tried(d, reading)),
        *lacking_spec(project, state),
    ]
    return sorted({delivery.number: delivery for delivery in found}.values(), key=lambda d: d.rank)
