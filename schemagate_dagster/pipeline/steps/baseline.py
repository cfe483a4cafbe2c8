"""A feed's accepted deliveries, as the baseline for judging the next."""

from schemagate_dagster import drift
from schemagate_dagster.domain.events import Judged
from schemagate_dagster.domain.findings import Finding
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.state import Delivery, FeedState, SpecState
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import staging


def others_accepted(state: FeedState, delivery: Delivery) -> list[Delivery]:
    return [d for d in state.accepted() if d is not delivery and d.number != delivery.replaces]


def previous_profile(project: Project, state: FeedState, delivery: Delivery, spec: SpecState) -> Profile | None:
    """Of the last delivery before this one that the spec accepted, or else of the one that it was proposed from."""
    earlier = (d for d in reversed(state.accepted()) if d.rank < delivery.rank and d.is_cleared(spec.number))
    previous = next(earlier, state.delivery(spec.proposed.delivery))
    staged = staging.stored(project, previous, project.spec(spec).reading)
    return staged.profile if staged else None


def findings(project: Project, state: FeedState, delivery: Delivery, verdict: Judged) -> list[Finding]:
    """How the delivery's typed rows differ from those that are accepted now."""
    feed, spec = project.files.feed(state.name), project.spec(state.spec(verdict.spec))
    history = [_observed(project, d, known) for d in others_accepted(state, delivery) if (known := state.verdict(d))]
    current = _observed(project, delivery, verdict)
    return drift.compare_values(project.db, current, history, spec, feed.drift, feed.allow_empty)


def _observed(project: Project, delivery: Delivery, verdict: Judged) -> drift.Observed:
    return drift.Observed(
        delivery=delivery.number,
        day=delivery.day,
        dated=delivery.period is not None,
        released=verdict.spec in delivery.releases,
        rows=verdict.counts.loaded,
        sketch=verdict.sketch,
        measures=lambda: project.archive.model(verdict.measures or "", drift.Measures),
        typed=lambda: project.archive.path(verdict.typed or ""),
    )
