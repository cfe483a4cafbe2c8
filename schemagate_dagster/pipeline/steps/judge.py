"""Detecting drift: each waiting delivery is bound to a spec, typed, and given its one verdict under that spec."""

from collections.abc import Iterator

from schemagate_dagster import drift
from schemagate_dagster.domain import ranking
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.events import Bound, Judged
from schemagate_dagster.domain.findings import Finding, Report, Severity, gravest_first, worst
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState, SpecState, SpecStatus
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import baseline, staging


def judge(project: Project, actor: Actor, feed: str, up_to: int | None = None) -> None:
    """In order of rank, so that a verdict does not depend on which run got there first."""
    with project.journal(feed) as journal:
        state = journal.state
        for delivery in state.with_status(DeliveryStatus.WAITING, DeliveryStatus.UNREADABLE):
            if up_to is not None and delivery.rank > state.delivery(up_to).rank:
                break
            if not staging.prepare(project, actor, feed, delivery.number) or not (active := state.active):
                continue
            spec, shape = _bind(project, actor, state, delivery, active)
            events: list[Judged | Bound] = []
            if spec.number not in delivery.verdicts:
                events.append(_verdict(project, actor, state, delivery, spec, shape))
            if spec.number != delivery.bindings.get(active.number, active.number):
                events.append(Bound(delivery=delivery.number, active=active.number, spec=spec.number))
            journal.record(actor, *events)
        for number, ordered in state.reloading().items():
            if up_to in (None, number):
                rejudge(project, actor, state, state.delivery(number), state.spec(ordered))


def rejudge(project: Project, actor: Actor, state: FeedState, delivery: Delivery, spec: SpecState) -> Finding | None:
    """Gives a delivery that has loaded its verdict under another spec. Returns what holds it there."""
    with project.journal(state.name) as journal:
        if spec.number not in delivery.verdicts:
            shape = shape_under(project, actor, state, delivery, spec)
            journal.record(actor, _verdict(project, actor, state, delivery, spec, shape))
    if delivery.is_cleared(spec.number):
        return None
    return project.archive.model(delivery.verdicts[spec.number].report, Report).findings[0]


def shape_under(project: Project, actor: Actor, state: FeedState, delivery: Delivery, spec: SpecState) -> list[Finding]:
    if verdict := delivery.verdicts.get(spec.number):
        return list(project.archive.model(verdict.report, Report).findings)
    body = project.spec(spec)
    try:
        profile = staging.stage(project, actor, state.name, delivery.number, body.reading).profile
    except Unreadable as error:
        return [staging.unreadable(f"It cannot be read with the options of spec {spec.number}. {error}")]
    previous = baseline.previous_profile(project, state, delivery, spec)
    return drift.compare_shape(body, profile, previous, project.files.feed(state.name).strict)


def same_date(project: Project, state: FeedState, delivery: Delivery, spec: SpecState) -> tuple[bool, list[Finding]]:
    """Whether the feed's setting makes it a further part for its date, and the hold if a person must say."""
    feed, mode = project.files.feed(state.name), project.spec(spec).terms.load
    others = baseline.others_accepted(state, delivery)
    if loaded := state.verdict(delivery) if delivery.loads else None:
        # A published delivery has its place, unless the question never came up in the mode that loaded it.
        is_settled = delivery.part or project.spec(state.spec(loaded.spec)).terms.load in ranking.HIDING
        others = [] if is_settled else [other for other in others if other.rank < delivery.rank]
    part = feed.same_date == "add" and bool(ranking.rivals(delivery, others, mode))
    return part, list(ranking.second_file(delivery, others, mode, feed))


def _verdict(
    project: Project, actor: Actor, state: FeedState, delivery: Delivery, spec: SpecState, shape: list[Finding]
) -> Judged:
    """Types the delivery if its shape fits, and archives what was found."""
    verdict = Judged(delivery=delivery.number, spec=spec.number, severity=Severity.NONE, report="")
    findings = list(shape)
    if worst(shape) is not Severity.SHAPE:
        verdict, found = _typed(project, actor, state, delivery, spec, verdict)
        findings += found
    findings = gravest_first(project.files.config(state.name).guarantees.enforce(findings))
    return verdict.but(
        severity=worst(findings),
        kinds=tuple(dict.fromkeys(finding.kind for finding in findings)),
        report=project.archive.add_model(Report(findings=tuple(findings))),
    )


def _bind(
    project: Project, actor: Actor, state: FeedState, delivery: Delivery, active: SpecState
) -> tuple[SpecState, list[Finding]]:
    shape = shape_under(project, actor, state, delivery, active)
    if worst(shape) is Severity.SHAPE:
        for earlier in _returnable(project, state, active):
            earlier_shape = shape_under(project, actor, state, delivery, earlier)
            if worst(earlier_shape) is not Severity.SHAPE:
                return earlier, [*_return_notice(state, delivery, earlier), *earlier_shape]
    return active, shape


def _returnable(project: Project, state: FeedState, active: SpecState) -> Iterator[SpecState]:
    """Earlier specs that would publish all that the active one does, under the same contract."""
    now = project.spec(active)
    for spec in reversed(state.specs.values()):
        if spec.was_active and spec.status is SpecStatus.SUPERSEDED:
            then = project.spec(spec)
            if then.terms.but(reading=now.terms.reading) == now.terms and then.filled >= now.filled:
                yield spec


def _return_notice(state: FeedState, delivery: Delivery, spec: SpecState) -> Iterator[Finding]:
    before = [d for d in state.accepted() if d.rank < delivery.rank]
    if not (before and (verdict := state.verdict(before[-1])) and verdict.spec == spec.number):
        summary = f"The layout of spec {spec.number} has returned, so the file loads under that spec."
        yield Finding(kind="layout-returned", severity=Severity.WARNING, summary=summary)


def _typed(
    project: Project, actor: Actor, state: FeedState, delivery: Delivery, spec_state: SpecState, verdict: Judged
) -> tuple[Judged, list[Finding]]:
    feed, spec, archive = project.files.feed(state.name), project.spec(spec_state), project.archive
    staged = staging.stage(project, actor, state.name, delivery.number, spec.reading)
    accepted = baseline.others_accepted(state, delivery)
    part, second = same_date(project, state, delivery, spec_state)
    with project.working(f"Checking {delivery.file}") as drafts:
        typed = staged.typed(spec, delivery.file, drafts)
        measures = drift.measure(project.db, typed.rows, staged.path, staged.profile, spec)
        verdict = verdict.but(
            typed=archive.add(typed.rows),
            left_out=archive.add(typed.left_out),
            measures=archive.add_model(measures),
            sketch=measures.sketch,
            counts=typed.counts,
            part=part,
        )
        findings = [*typed.findings, *second]
        # A delivery that is already published is not compared with history again.
        if not delivery.loads:
            findings += ranking.doubts_of_order(state, delivery, accepted, spec.terms.load, feed)
            findings += baseline.findings(project, state, delivery, verdict)
    return verdict, findings
