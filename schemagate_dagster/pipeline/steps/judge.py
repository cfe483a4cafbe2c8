"""The third step: each staged delivery is bound to a spec, typed, and given its one verdict under that spec."""

from collections.abc import Iterator

from schemagate_dagster import drift
from schemagate_dagster.domain import ranking
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.events import Bound, Judged, NotRead
from schemagate_dagster.domain.findings import Finding, Report, Severity, gravest_first, worst
from schemagate_dagster.domain.questions import QUESTION
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState, SpecState
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import baseline, dating, overlapping, staging
from schemagate_dagster.pipeline.steps.failures import contained
from schemagate_dagster.pipeline.tables import capacity, masters


def judge(project: Project, actor: Actor, feed: str, up_to: int | None = None) -> None:
    """In order of rank, so that a verdict does not depend on which run got there first. It reads no file."""
    with project.journal(feed) as journal:
        state = journal.state
        _reopen(project, actor, feed, up_to)
        _date(project, actor, feed, up_to)
        waiting = state.with_status(DeliveryStatus.WAITING) if state.active else []
        for delivery in waiting:
            if up_to is not None and delivery.rank > state.delivery(up_to).rank:
                break
            if state.active and _is_staged(project, delivery, state.active) and delivery.staged:
                with contained(project, actor, feed, delivery.number, "judge"):
                    journal.record(actor, *_judged(project, state, delivery, state.active))
            elif not delivery.failure:
                break
        for number, ordered in state.reloading().items():
            if up_to in (None, number) and _is_staged(project, state.delivery(number), state.spec(ordered)):
                with contained(project, actor, feed, number, "judge"):
                    judge_again(project, actor, state, state.delivery(number), state.spec(ordered))


def _reopen(project: Project, actor: Actor, feed: str, up_to: int | None) -> None:
    with project.journal(feed) as journal:
        state = journal.state
        for event in masters.reopenings(project, state):
            if up_to is None or state.delivery(event.delivery).rank <= state.delivery(up_to).rank:
                journal.record(actor, event)


def _date(project: Project, actor: Actor, feed: str, up_to: int | None) -> None:
    """Before any verdict, since a date decides the rank."""
    with project.journal(feed) as journal:
        state, active = journal.state, journal.state.active
        last = state.delivery(up_to).rank if up_to else None
        journal.record(actor, *dating.by_name_again(project, state))
        for delivery in state.with_status(DeliveryStatus.WAITING):
            is_asked_for = last is None or delivery.rank <= last or delivery.number == up_to
            if not (active and is_asked_for and _is_staged(project, delivery, active) and delivery.staged):
                continue
            if dating.needs_rows(project, state, delivery, project.spec(active)):
                with contained(project, actor, feed, delivery.number, "judge"):
                    spec, shape = _bind(project, state, delivery, active)
                    if worst(shape) is not Severity.SHAPE:
                        journal.record(actor, *dating.by_rows(project, state, delivery, project.spec(spec)))


def judge_again(project: Project, actor: Actor, state: FeedState, delivery: Delivery, spec: SpecState) -> None:
    """Gives a delivery that has loaded its verdict under another spec."""
    if spec.number not in delivery.verdicts:
        with project.journal(state.name) as journal:
            journal.record(actor, _verdict(project, state, delivery, spec, shape_under(project, state, delivery, spec)))


def verdict_anew(project: Project, state: FeedState, delivery: Delivery, spec: SpecState) -> Judged:
    """From its stagings as they are now, whatever verdict it has. It is not recorded."""
    return _verdict(project, state, delivery, spec, _shape(project, state, delivery, spec))


def shape_under(project: Project, state: FeedState, delivery: Delivery, spec: SpecState) -> list[Finding]:
    """Of a delivery that has been staged under the spec."""
    if verdict := delivery.verdicts.get(spec.number):
        return list(project.archive.model(verdict.report, Report).findings)
    return _shape(project, state, delivery, spec)


def _shape(project: Project, state: FeedState, delivery: Delivery, spec: SpecState) -> list[Finding]:
    body = project.spec(spec)
    previous = baseline.previous_profile(project, state, delivery, spec)
    if staged := staging.stored(project, delivery, body.reading):
        return baseline.shape(project, state, spec, staged.profile, previous)
    # How the file looks when it is read in any other way may say what has changed.
    other = staging.stored(project, delivery)
    changes = baseline.shape(project, state, spec, other.profile, previous) if other else []
    if changes := [f for f in changes if f.severity is Severity.SHAPE and f.kind != QUESTION]:
        return changes
    attempt = staging.attempt(delivery, body.reading)
    why = staging.why_not(project, attempt) if isinstance(attempt, NotRead) else ""
    return [staging.unreadable(f"It cannot be read as spec {spec.number} says. {why}".strip())]


def same_date(
    project: Project, state: FeedState, delivery: Delivery, spec: SpecState, resembles: int | None = None
) -> tuple[bool, list[Finding]]:
    """Whether the feed's setting makes it a further part for its date, and the hold if a person must say."""
    feed, mode = project.files.feed(state.name), project.spec(spec).terms.load
    others = baseline.others_accepted(state, delivery)
    if loaded := state.verdict(delivery) if delivery.loads else None:
        # A published delivery has its place, unless the question never came up in the mode that loaded it.
        is_settled = delivery.part or project.spec(state.spec(loaded.spec)).terms.load in ranking.HIDING
        others = [] if is_settled else [other for other in others if other.rank < delivery.rank]
    part = feed.same_date == "add" and bool(ranking.same_date(delivery, others, mode))
    return part, list(ranking.second_file(delivery, others, mode, feed, resembles))


def _verdict(project: Project, state: FeedState, delivery: Delivery, spec: SpecState, shape: list[Finding]) -> Judged:
    """Types the delivery if its shape fits, and archives what was found."""
    verdict = Judged(delivery=delivery.number, spec=spec.number, severity=Severity.NONE, report="")
    findings = list(shape)
    if worst(shape) is not Severity.SHAPE:
        verdict, found = _typed(project, state, delivery, spec, verdict)
        findings += found
    findings = gravest_first(project.files.config(state.name).guarantees.enforce(findings))
    return verdict.but(
        correction=delivery.corrections.in_force,
        severity=worst(findings),
        kinds=tuple(dict.fromkeys(finding.kind for finding in findings)),
        report=project.archive.add_model(Report(findings=tuple(findings))),
    )


def _is_staged(project: Project, delivery: Delivery, spec: SpecState) -> bool:
    reading = project.spec(spec).reading
    return spec.number in delivery.verdicts or bool(reading.table and staging.attempt(delivery, reading))


def _judged(project: Project, state: FeedState, delivery: Delivery, active: SpecState) -> list[Judged | Bound]:
    spec, shape = _bind(project, state, delivery, active)
    events: list[Judged | Bound] = []
    if spec.number not in delivery.verdicts:
        events.append(_verdict(project, state, delivery, spec, shape))
    if spec.number != delivery.bindings.get(active.number, active.number):
        events.append(Bound(delivery=delivery.number, active=active.number, spec=spec.number))
    return events


def _bind(project: Project, state: FeedState, delivery: Delivery, active: SpecState) -> tuple[SpecState, list[Finding]]:
    shape = shape_under(project, state, delivery, active)
    # A file that only raises a question has the active layout.
    if any(finding.severity is Severity.SHAPE and finding.kind != QUESTION for finding in shape):
        for earlier in baseline.layouts(project, state):
            if earlier is not active and _is_staged(project, delivery, earlier):
                earlier_shape = shape_under(project, state, delivery, earlier)
                staged = staging.stored(project, delivery, project.spec(earlier).reading)
                fits = worst(earlier_shape) is not Severity.SHAPE
                if staged and fits and baseline.takes(project, state, earlier, staged.profile):
                    return earlier, [*_return_notice(state, delivery, earlier), *earlier_shape]
    return active, shape


def _return_notice(state: FeedState, delivery: Delivery, spec: SpecState) -> Iterator[Finding]:
    before = [d for d in state.accepted() if d.rank < delivery.rank]
    if not (before and (verdict := state.verdict(before[-1])) and verdict.spec == spec.number):
        summary = f"The layout of spec {spec.number} has returned, so the file loads under that spec."
        yield Finding(kind="layout-returned", severity=Severity.WARNING, summary=summary)


def _typed(
    project: Project, state: FeedState, delivery: Delivery, spec_state: SpecState, verdict: Judged
) -> tuple[Judged, list[Finding]]:
    feed, spec, archive = project.files.feed(state.name), project.spec(spec_state), project.archive
    staged = staging.required(project, delivery, spec.reading)
    accepted = baseline.others_accepted(state, delivery)
    with project.working(f"Checking {delivery.file}") as drafts:
        seen = masters.look(project, spec.contract)
        typed = staged.typed(spec, delivery.file, drafts, seen)
        measures = drift.measure(project.db, typed.plain, staged.path, staged.profile, spec)
        verdict = verdict.but(
            typed=archive.add(typed.rows),
            left_out=archive.add(typed.left_out),
            measures=archive.add_model(measures),
            sketch=measures.sketch,
            counts=typed.counts,
            masters=seen.states,
        )
        resembles = baseline.resembled(project, state, delivery, verdict) if verdict.counts.loaded else None
        part, second = same_date(project, state, delivery, spec_state, resembles)
        verdict = verdict.but(part=part, resembles=resembles)
        findings = [*capacity.findings(project, spec, archive.path(verdict.typed or "")), *typed.findings, *second]
        # A delivery that is already published is not compared with history again.
        if not delivery.loads:
            findings += ranking.doubts_of_order(state, delivery, accepted, spec.terms.load, feed)
            rows = archive.path(verdict.typed or "")
            findings += dating.disagreements(project, state, delivery, spec, rows, accepted)
            findings += overlapping.findings(project, state, delivery, verdict)
            findings += baseline.findings(project, state, delivery, verdict)
    return verdict, findings
