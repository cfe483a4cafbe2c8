"""A feed's accepted deliveries, as the baseline for judging the next."""

from collections.abc import Iterator, Sequence

from schemagate_dagster import drift
from schemagate_dagster.domain import ranking
from schemagate_dagster.domain.dating import overlap
from schemagate_dagster.domain.events import Judged
from schemagate_dagster.domain.file_names import original_and_copy
from schemagate_dagster.domain.findings import ALREADY_LOADED, Finding, Severity
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.questions import Question
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import Delivery, FeedState, SpecState, SpecStatus
from schemagate_dagster.drift import periods, reloads
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import staging

_NEIGHBOURS = 12
"""Rows are sought in so many of the periods nearest to a file's own."""
_ALIKE = 0.5
"""A file resembles a part with which it shares this much of its rows."""


def layouts(project: Project, state: FeedState) -> Iterator[SpecState]:
    """The active spec, and then the others that were once active under the same terms, newest first."""
    if state.active is None:
        return
    yield state.active
    now = project.spec(state.active)
    for spec in reversed(state.specs.values()):
        if spec.was_active and spec.status is SpecStatus.SUPERSEDED:
            then = project.spec(spec)
            if then.terms.but(reading=now.terms.reading) == now.terms:
                yield spec


def answers(project: Project, state: FeedState) -> dict[str, Question]:
    """By key: what people have answered in any of the feed's layouts. Which table to read is each layout's own."""
    newest_last = reversed([*layouts(project, state)])
    asked = (question for spec in newest_last for question in project.spec(spec).questions)
    return {question.key: question for question in asked if question.answered_by and question.key != "table"}


def takes(project: Project, state: FeedState, spec: SpecState, profile: Profile) -> bool:
    """Whether a file that fits a layout beside the active one may go by it, although that leaves some fields empty.

    It must have just that layout's columns, and none that another layout would publish.
    """
    body, others = project.spec(spec), [*map(project.spec, layouts(project, state))]
    if others[0].filled <= body.filled:
        return True
    columns = set(profile.layout.positions())
    richer = [other for other in others if other.filled - body.filled]
    lost = {header_key(p.source) for other in richer for field, p in other.mapped.items() if field not in body.filled}
    return columns == _columns(body) and not columns & lost and columns not in map(_columns, richer)


def _columns(spec: Spec) -> set[str]:
    return {header_key(proposal.source) for proposal in spec.proposals}


def shape(
    project: Project, state: FeedState, spec: SpecState, profile: Profile, previous: Profile | None
) -> list[Finding]:
    """A finding of severity SHAPE means that the spec does not fit."""
    body, strict = project.spec(spec), project.files.feed(state.name).strict
    others = [s for s in state.specs.values() if s is not spec and s.was_active and s.status is not SpecStatus.REVOKED]
    returned = list(drift.returned_columns(body, [*map(project.spec, others)], profile))
    changes = drift.compare_shape(body, profile, previous, strict)
    return [*returned, *(f for f in changes if f.column not in [each.column for each in returned])]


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
    accepted, mode = others_accepted(state, delivery), spec.terms.load
    alike = ranking.comparable(delivery, accepted, mode, verdict.resembles)
    current = _observed(project, delivery, verdict)
    found = drift.compare_values(
        project.db, current, _history(project, state, alike), spec, feed.drift, feed.allow_empty
    )
    if mode in ranking.HIDING and current.rows and ALREADY_LOADED not in feed.drift.ignore:
        placed = state.placed(delivery, None, None, verdict.part)
        beside = _history(project, state, _shown_beside(placed, accepted, spec))
        exclusive = [seen.delivery for seen in beside if _is_exclusive(delivery, state.delivery(seen.delivery), seen)]
        found += reloads.in_other_files(project.db, current, beside, exclusive, feed.drift)
    overlaps = [f for f in found if f.kind == ALREADY_LOADED and not f.severity.holds]
    if mode == "append" and overlaps and (part := _outgrown(project, state, delivery, current)):
        cause = f"The file has grown: it holds all rows of delivery {part}, which came under the same name."
        found = [overlaps[0].but(severity=Severity.VALUES, cause=cause), *(f for f in found if f not in overlaps)]
    return found


def _outgrown(project: Project, state: FeedState, delivery: Delivery, current: drift.Observed) -> int | None:
    """Its last namesake, if all those rows are here again, and yet too few of the whole to hold it by their share.

    A workbook, a JSON array or a file with a total is written anew as it grows, so its bytes do not show that.
    """
    namesakes = [other for other in others_accepted(state, delivery) if other.file == delivery.file]
    most = project.files.feed(state.name).drift.already_loaded * current.rows
    for seen in _history(project, state, namesakes[-1:]):
        if 0 < seen.rows < most:
            share = reloads.likeness(project.db, current, seen, list(current.measured.fields))
            return seen.delivery if round(share * current.rows) == seen.rows else None
    return None


def resembled(project: Project, state: FeedState, delivery: Delivery, verdict: Judged) -> int | None:
    """The part of its date that it seems to be a new version of: by its rows, or else by its name."""
    spec = project.spec(state.spec(verdict.spec))
    parts = ranking.current_parts(delivery, others_accepted(state, delivery), spec.terms.load)
    current, name = _observed(project, delivery, verdict), original_and_copy(delivery.file)[0]
    scores = {}
    for seen in _history(project, state, parts):
        share = reloads.likeness(project.db, current, seen, spec.contract.key)
        is_namesake = original_and_copy(state.delivery(seen.delivery).file)[0] == name
        if share >= _ALIKE or is_namesake:
            scores[seen.delivery] = share >= _ALIKE, is_namesake, share
    best = [number for number, score in scores.items() if score == max(scores.values())]
    return best[0] if len(best) == 1 else None


def _shown_beside(delivery: Delivery, accepted: Sequence[Delivery], spec: Spec) -> list[Delivery]:
    """Those whose rows would count together with its own, nearest first. A snapshot's key counts each row once."""
    if spec.terms.load == "snapshot" and spec.contract.key:
        return []
    shown = ranking.unhidden([*accepted, delivery], lambda _: spec.terms.load)
    if delivery not in shown:
        return []
    others = sorted((d for d in shown if d is not delivery), key=lambda d: abs(d.day - delivery.day))
    return [d for at, d in enumerate(others) if at < _NEIGHBOURS or _share_days(delivery, d)]


def _is_exclusive(delivery: Delivery, other: Delivery, seen: drift.Observed) -> bool:
    """The other is for the same days, or its rows' own dates tie them to one of the two periods."""
    either = filter(None, (other.period, delivery.period))
    return _share_days(delivery, other) or any(periods.lies_inside(period, seen.measured) for period in either)


def _share_days(one: Delivery, other: Delivery) -> bool:
    return bool(one.period and other.period and overlap(one.period.days, other.period.days))


def _history(project: Project, state: FeedState, accepted: Sequence[Delivery]) -> list[drift.Observed]:
    return [_observed(project, d, known) for d in accepted if (known := state.verdict(d))]


def _observed(project: Project, delivery: Delivery, verdict: Judged) -> drift.Observed:
    return drift.Observed(
        rank=delivery.rank,
        dated=delivery.period is not None,
        released=verdict.spec in delivery.releases,
        rows=verdict.counts.loaded,
        sketch=verdict.sketch,
        measures=lambda: project.archive.model(verdict.measures or "", drift.Measures),
        typed=lambda: project.archive.path(verdict.typed or ""),
    )
