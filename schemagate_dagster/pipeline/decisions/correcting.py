"""Approving and withdrawing a correction, and making the table follow."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from schemagate_dagster.domain import approval
from schemagate_dagster.domain import events as ev
from schemagate_dagster.domain.actor import SYSTEM, Actor
from schemagate_dagster.domain.errors import NotFound, Refused
from schemagate_dagster.domain.findings import Finding, Report, Severity
from schemagate_dagster.domain.questions import QUESTION
from schemagate_dagster.domain.state import Delivery, FeedState, SpecStatus
from schemagate_dagster.domain.state.corrections import Corrections, CorrectionState
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.engine import parquet
from schemagate_dagster.pipeline.decisions import resolve
from schemagate_dagster.pipeline.decisions.editing import require_standing
from schemagate_dagster.pipeline.people.access import accounts, deciding
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import inheriting, judge, staging
from schemagate_dagster.pipeline.steps.checking import check
from schemagate_dagster.pipeline.tables.capacity import CANNOT_HOLD

_Finds = list[ev.Staged | ev.NotRead | ev.Judged]


def approve(project: Project, actor: Actor, number: int, comment: str = "", digest: str | None = None) -> None:
    """`digest`, or the start of it, is what the approver saw. The delivery loads if nothing else holds it."""
    feed = project.feed_of_delivery(number)
    with deciding(project, actor, "reviewer", feed) as journal:
        state, delivery = journal.state, journal.state.delivery(number)
        if not (pending := delivery.corrections.pending):
            raise Refused(
                f"Delivery {number} has no pending correction.", Suggestion(f"correct {number}", "to write one")
            )
        require_standing(state, delivery)
        _require_seen(number, pending, digest)
        if not project.is_dry_run:
            _require_second_person(project, actor, number, pending)
        for spec in delivery.loads.values():
            approval.require_gate(state.spec(spec))
        found = _under(project, actor, state, delivery, pending)
        if finding := _new_hold(project, found, delivery.loaded_by):
            journal.record(actor, _tried(number, pending, found))
            why = project.mask(state).finding(finding).summary
            raise Refused(
                f"Delivery {number} stays as it was loaded, since with this correction it would be held. "
                f"{why} Mend that too.",
                Suggestion(f"correct {number} --withdraw", "to drop the correction instead"),
            )
        approved = ev.CorrectionApproved(delivery=number, correction=pending.digest, comment=comment)
        journal.record(actor, approved, *found, *_releases(delivery, found))
        _follow(project, actor, state, number, f"The correction of delivery {number}")


def withdraw(project: Project, actor: Actor, number: int, reason: str = "", digest: str | None = None) -> None:
    """The pending correction, or else the last approved. A delivery that loaded only thanks to it is held again."""
    feed = project.feed_of_delivery(number)
    with deciding(project, actor, "reviewer", feed) as journal:
        state, delivery = journal.state, journal.state.delivery(number)
        if delivery.purged or not (newest := delivery.corrections.newest):
            raise NotFound(f"Delivery {number} has no correction to withdraw.")
        _require_seen(number, newest, digest)
        withdrawn = ev.CorrectionWithdrawn(delivery=number, correction=newest.digest, reason=reason)
        if delivery.corrections.pending:
            journal.record(actor, withdrawn)
            return
        require_standing(state, delivery)
        earlier = next(reversed(delivery.corrections.approved[:-1]), None)
        may_stay = newest.loaded_by and all(approval.is_approved(state.spec(n)) for n in delivery.loads.values())
        found = _under(project, actor, state, delivery if may_stay else replace(delivery, loads={}), earlier)
        if may_stay and not _new_hold(project, found, newest.loaded_by):
            journal.record(actor, withdrawn, *found, *_releases(delivery, found))
        else:
            stagings = [event for event in found if not isinstance(event, ev.Judged)]
            tried = [_tried(number, newest, found)] if may_stay else []
            journal.record(actor, *tried, withdrawn.but(unloads=bool(delivery.loads)), *stagings)
        _follow(project, actor, state, number, f"The withdrawal of the correction of delivery {number}")


def _require_seen(number: int, correction: CorrectionState, digest: str | None) -> None:
    if digest is not None and not (digest and correction.digest.startswith(digest)):
        raise Refused(f"The correction of delivery {number} has changed since you saw it. Look at it again.")


def _require_second_person(project: Project, actor: Actor, number: int, pending: CorrectionState) -> None:
    if not pending.may_approve(actor.name):
        raise Refused(
            f"{actor.name} wrote this correction of delivery {number}, so someone else must approve it.",
            Suggestion(f"--actor NAME correct {number} --approve", "as someone else"),
        )
    known = accounts(project)
    strangers = [name for name in (*pending.authors, actor.name) if not known.find(name)]
    if strangers and (pending.signed_in or actor.is_proven):
        raise Refused(
            f"'{strangers[0]}' has no account, so the author and the approver could be one person. "
            "Ask an admin to add that account, or withdraw the correction and write it again."
        )


def _under(
    project: Project, actor: Actor, state: FeedState, delivery: Delivery, correction: CorrectionState | None
) -> _Finds:
    """Its stagings with that correction in force, and its verdicts if it has loaded. Nothing is recorded."""
    own = [s.number for s in state.specs.values() if s.proposed.delivery == delivery.number and (s.is_open or s.in_use)]
    current = [verdict.spec] if (verdict := state.verdict(delivery)) else []
    # The reading that counts comes last, since a delivery is shown by its newest staging.
    readings = [
        inheriting.reading_of(project, actor, state.name, state.spec(spec))
        for spec in (*own, *delivery.loads.values(), *current)
    ]
    future = replace(delivery, corrections=Corrections((correction,) if correction else ()), stagings={})
    for reading in readings:
        event = staging.attempt(future, reading) or staging.read_anew(project, future, reading)
        future.stagings.pop(event.reading, None)
        future.stagings[event.reading] = event
    then = replace(state, deliveries=state.deliveries | {delivery.number: future})
    verdicts = (judge.verdict_anew(project, then, future, state.spec(spec)) for spec in delivery.loads.values())
    return [*future.stagings.values(), *verdicts]


def _new_hold(project: Project, found: _Finds, accepted: Sequence[ev.Judged]) -> Finding | None:
    """What would hold a loaded delivery, beyond what people have accepted in it already."""
    known = {kind for verdict in accepted for kind in verdict.kinds} - {CANNOT_HOLD}
    for verdict in (event for event in found if isinstance(event, ev.Judged)):
        for finding in project.archive.model(verdict.report, Report).findings:
            if finding.severity is Severity.SHAPE or (finding.severity.holds and finding.kind not in known):
                return finding
        if verdict.severity.holds and (row := _newly_rejected(project, verdict, accepted)):
            return Finding(kind="rows-rejected", severity=verdict.severity, summary=f"Row {row} would be rejected.")
    return None


def _newly_rejected(project: Project, verdict: ev.Judged, accepted: Sequence[ev.Judged]) -> int | None:
    files = (parquet(project.archive.path(each.left_out or "")) for each in (verdict, *accepted))
    rejected = (f"SELECT _row_number, _sheet FROM {file} WHERE outcome = 'rejected'" for file in files)
    [(row,)] = project.db.execute(f"SELECT min(_row_number) FROM ({' EXCEPT '.join(rejected)})").fetchall()
    return int(row) if row else None


def _releases(delivery: Delivery, found: _Finds) -> Iterator[ev.Released]:
    """A loaded delivery keeps its releases. It has none of its own under a spec that a backfill carried one to."""
    for verdict in (event for event in found if isinstance(event, ev.Judged)):
        if verdict.severity.holds and verdict.spec not in delivery.releases:
            yield ev.Released(delivery=delivery.number, spec=verdict.spec, reason="It has loaded with these findings.")


def _tried(number: int, correction: CorrectionState, found: _Finds) -> ev.CorrectionTried:
    made = tuple(sorted({file for event in found for file in event.files}))
    return ev.CorrectionTried(delivery=number, correction=correction.digest, made=made)


def _follow(project: Project, actor: Actor, state: FeedState, number: int, decision: str) -> None:
    check(project, actor, state.name, number)
    with project.journal(state.name) as journal:
        journal.record(SYSTEM, *_settled(project, state, state.delivery(number)))
    resolve.carry_out(project, actor, state.name, decision, resolve.if_cleared(state, number))


def _settled(project: Project, state: FeedState, delivery: Delivery) -> Iterator[ev.Rejected]:
    """A run may have proposed a spec to ask about the very rows that the correction has settled."""
    verdict = state.verdict(delivery)
    if not verdict or verdict.severity is Severity.SHAPE or QUESTION in verdict.kinds:
        return
    asked = {question.key for question in project.spec(state.spec(verdict.spec)).questions}
    for spec in state.specs.values():
        is_its_own = spec.proposed.delivery == delivery.number and spec.proposer == SYSTEM.name
        is_untouched = spec.status is SpecStatus.PENDING and spec.digest == spec.proposed.digest and not spec.approvers
        if is_its_own and is_untouched and any(question.key not in asked for question in project.spec(spec).questions):
            yield ev.Rejected(spec=spec.number, comment="A correction has settled its question.", withdrawn=True)
