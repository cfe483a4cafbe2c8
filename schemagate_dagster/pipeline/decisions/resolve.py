"""Decisions on a delivery: release, dismiss, retract, restore."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from schemagate_dagster.domain import approval, ranking
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Invalid, Refused, SchemagateError, Unavailable
from schemagate_dagster.domain.events import Dismissed, Entry, Judged, Loaded, Released, Restored, Retracted
from schemagate_dagster.domain.feed import Feed
from schemagate_dagster.domain.file_names import in_grain
from schemagate_dagster.domain.findings import ALREADY_LOADED, PERIODS_OVERLAP, Finding, Severity
from schemagate_dagster.domain.spec import LoadMode
from schemagate_dagster.domain.state import Delivery, FeedState, SpecState, SpecStatus
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.people.access import authorize, deciding
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import baseline, overlapping
from schemagate_dagster.pipeline.steps.checking import check, check_again
from schemagate_dagster.pipeline.steps.publish import Joining, after, loaded, pass_gate, publish
from schemagate_dagster.pipeline.steps.receive import Placement, require_replaceable
from schemagate_dagster.pipeline.tables import capacity
from schemagate_dagster.pipeline.tables.compatibility import require_agreement
from schemagate_dagster.pipeline.tables.syncing import MirrorBehind
from schemagate_dagster.warehouse import InUse

_BOTH_ARE_REAL = "if the rows of both are real"


class TableWaits(Unavailable):
    """A decision is on record, and the table follows once whoever has it open lets go."""

    exit_code = 3


def release(
    project: Project, actor: Actor, number: int, reason: str, placement: Placement | None = None, part: bool = False
) -> Delivery:
    """Loads the good rows of a delivery that is held for its values. With `part`, it hides no file of its date."""
    feed, placement = project.feed_of_delivery(number), placement or Placement()
    authorize(project, actor, "operator", feed)
    _require_one_answer(placement.replaces, part)
    with project.journal(feed) as journal:
        state, delivery = journal.state, journal.state.delivery(number)
        check(project, actor, feed, number)
        verdict = state.hold(delivery)
        if verdict is None and (not delivery.releases or delivery.dismissed or delivery.retracted):
            raise Refused(f"Delivery {number} is {state.status(delivery)}, and only a held one can be released.")
        period = in_grain(placement.as_of, project.files.feed(feed))
        moves = period not in (None, delivery.period) or placement.replaces not in (None, delivery.replaces)
        is_placed = bool(delivery.loads) or not verdict
        if (moves and is_placed) or (part and not (delivery.part or verdict)):
            again = f"ingest --feed {feed} --replaces {number} --as-of DATE FILE"
            raise Refused(f"Delivery {number} has its place already.", Suggestion(again, "to give its file another"))
        if verdict:
            if verdict.severity is Severity.SHAPE:
                raise Refused(
                    f"Delivery {number} is held for its shape, which only a new spec can clear.",
                    Suggestion(f"drift --feed {feed} --delivery {number} --remediate", "to propose one"),
                )
            spec, advice = project.spec(state.spec(verdict.spec)), "Dismiss it, and ask for a corrected file."
            capacity.require_fit(project, number, spec, verdict.typed or "", advice)
            journal.record(actor, _released(project, state, verdict, reason, placement, part))
        carry_out(project, actor, feed, f"The release of delivery {number}", if_cleared(state, number))
        return delivery


def _require_one_answer(replaces: int | None, part: bool) -> None:
    if part and replaces:
        raise Invalid("A file either replaces another or is a further part. Choose one of the two.")


def if_cleared(state: FeedState, number: int) -> Joining:
    return {n: spec for n, spec in state.loadable().items() if n == number}


def carry_out(project: Project, actor: Actor, feed: str, decision: str, joining: Joining | None = None) -> None:
    """Makes the table follow a decision that is on record. A failure must not read as if it had been refused."""
    if project.is_dry_run:
        journal = project.read(feed)
        journal.record(actor, *pass_gate(journal.state, joining or {}))
        return
    try:
        publish(project, actor, feed, joining)
    except MirrorBehind:
        raise
    except SchemagateError as error:
        said = f"{decision} is on record, but the table has yet to follow it. {error.message}"
        if isinstance(error, InUse):
            finish = Suggestion(f"materialize --feed {feed}", "to finish it")
            raise TableWaits(said, *error.next_steps, finish) from error
        error.message = said
        raise


def _released(
    project: Project, state: FeedState, verdict: Judged, reason: str, placement: Placement, part: bool
) -> Released:
    feed, delivery = project.files.feed(state.name), state.delivery(verdict.delivery)
    period = in_grain(placement.as_of, feed)
    if placement.replaces:
        require_replaceable(state, placement.replaces)
        period = period or (None if delivery.period else state.delivery(placement.replaces).period)
    placed = state.placed(delivery, period, placement.replaces, part)
    mode = project.spec(state.spec(verdict.spec)).terms.load
    again = f"release {delivery.number} --reason TEXT"
    # Where rows are only added, the order of files changes no row.
    if "undated" in verdict.kinds and mode != "append" and not (placed.period or placed.replaces):
        raise Invalid(
            f"Give the date or period that delivery {delivery.number} is for. "
            "It decides which file's rows are the newer.",
            Suggestion(f"{again} --as-of DATE", "to load it under its true date"),
        )
    again += f" --as-of {shlex.quote(str(period))}" if period else ""
    if not (placed.part or placed.loads):
        part = _is_further_part(feed, state, verdict, placed, mode, again)
        if mode == "append" and not placed.replaces:
            _require_new_rows(project, state, verdict, again)
        _require_no_overlap(project, state, verdict, placed, again)
    return Released(
        delivery=delivery.number,
        spec=verdict.spec,
        reason=reason,
        period=period and str(period),
        replaces=placement.replaces,
        part=part,
    )


def _is_further_part(
    feed: Feed, state: FeedState, verdict: Judged, placed: Delivery, mode: LoadMode, release: str
) -> bool:
    """By the feed's setting, if its date has a file already. Where the setting is to ask, a person must have been."""
    others = [d for d in state.accepted() if d.number not in (placed.number, placed.replaces)]
    same_date = ranking.same_date(placed, others, mode)
    if not same_date:
        return False
    # The verdict's question may have been about another date, or others may have loaded while it was held.
    was_asked = "second-file" in verdict.kinds and placed.period == state.delivery(placed.number).period
    is_hidden = any(ranking.hides(other, placed, mode) for other in same_date)
    if feed.same_date == "ask" and (is_hidden or not was_asked):
        other = next((d for d in same_date if d.number == verdict.resembles), same_date[-1])
        raise Refused(
            f"Delivery {other.number} ({other.file}) already covers {placed.period or placed.day}.",
            Suggestion(f"{release} --replaces {other.number}", "if this file takes its place"),
            Suggestion(f"{release} --part", "if it is a further part"),
        )
    return feed.same_date == "add"


def _require_no_overlap(project: Project, state: FeedState, verdict: Judged, placed: Delivery, release: str) -> None:
    was_asked = PERIODS_OVERLAP in verdict.kinds and placed.period == state.delivery(placed.number).period
    if not was_asked and (shared := overlapping.overlapped(project, state, placed, verdict)):
        numbers = " ".join(str(other.number) for other in shared)
        raise Refused(
            overlapping.described(placed, shared),
            Suggestion(f"retract {numbers} --reason TEXT", "before the release, if this file takes their place"),
            Suggestion(f"{release} --part", _BOTH_ARE_REAL),
        )


def _require_new_rows(project: Project, state: FeedState, verdict: Judged, release: str) -> None:
    """A corrected copy may have loaded while the file was held, and the verdict knows nothing of that."""
    if ALREADY_LOADED in verdict.kinds:
        return
    if finding := _repeated_rows(project, state, verdict):
        raise Refused(
            f"A file has loaded while this one was held. Of its rows, {finding.seen}, and would count twice.",
            Suggestion(f"dismiss {verdict.delivery} --reason TEXT", "to give the file up"),
            Suggestion(f"{release} --replaces ID", "if it takes that one's place"),
            Suggestion(f"{release} --part", _BOTH_ARE_REAL),
        )


def _repeated_rows(project: Project, state: FeedState, verdict: Judged) -> Finding | None:
    found = baseline.findings(project, state, state.delivery(verdict.delivery), verdict)
    return next((finding for finding in found if finding.kind == ALREADY_LOADED and finding.severity.holds), None)


def dismiss(project: Project, actor: Actor, number: int, reason: str) -> Delivery:
    feed = project.feed_of_delivery(number)
    with deciding(project, actor, "operator", feed) as journal:
        delivery = journal.state.delivery(number)
        if delivery.loads:
            raise Refused(
                f"Delivery {number} has loaded.", Suggestion(f"retract {number} --reason TEXT", "to take it out")
            )
        if not delivery.dismissed:
            journal.record(actor, Dismissed(delivery=number, reason=reason))
        if journal.state.unsynced:
            carry_out(project, actor, feed, f"The dismissal of delivery {number}")
        return delivery


def retract(project: Project, actor: Actor, number: int, reason: str) -> Delivery:
    """Takes its rows out. Those that it hid or overwrote come back, but a delivery that it retracted stays out."""
    feed = project.feed_of_delivery(number)
    with deciding(project, actor, "operator", feed) as journal:
        delivery = journal.state.delivery(number)
        if not delivery.loads:
            raise Refused(
                f"Delivery {number} has not loaded.", Suggestion(f"dismiss {number} --reason TEXT", "to give it up")
            )
        if not delivery.retracted:
            journal.record(actor, Retracted(delivery=number, reason=reason))
        carry_out(project, actor, feed, f"The retraction of delivery {number}")
        return delivery


def restore(
    project: Project, actor: Actor, number: int, reason: str, replaces: int | None = None, part: bool = False
) -> Delivery:
    """Retracted rows pass the gate again, and load. A dismissed delivery goes back to where it stood.

    `replaces` is retracted in the same step. With `part`, rows that are in the table already count again.
    """
    feed = project.feed_of_delivery(number)
    _require_one_answer(replaces, part)
    with deciding(project, actor, "operator", feed) as journal:
        state, delivery = journal.state, journal.state.delivery(number)
        if not (delivery.loads or delivery.dismissed):
            raise Refused(f"Delivery {number} is {state.status(delivery)}, not retracted or dismissed.")
        if delivery.purged:
            raise Refused(f"Delivery {number} was purged, so there is nothing to restore.")
        if delivery.retracted or delivery.dismissed:
            dropped = project.project_state().dropped_tables
            specs = [state.spec(spec) for table, spec in delivery.loads.items() if table.lower() not in dropped]
            again = [event for spec in specs for event in _regate(project, actor, state, delivery, spec)]
            verdict = _loads_by(state, delivery, again)
            leaving = [_replaced(state, delivery, replaces, verdict)] if replaces else []
            if verdict and not part and project.spec(state.spec(verdict.spec)).terms.load == "append":
                _require_no_copy(project, after(state, leaving), delivery, verdict, journal.stream.entries)
            if verdict:
                spec = project.spec(state.spec(verdict.spec))
                capacity.require_fit(project, number, spec, verdict.typed or "", "Ask for a corrected file.")
            journal.record(actor, *leaving, *again, Restored(delivery=number, reason=reason))
        joining = if_cleared(state, number) if replaces else None
        carry_out(project, actor, feed, f"The restoring of delivery {number}", joining)
        return delivery


def _loads_by(state: FeedState, delivery: Delivery, again: Sequence[Loaded]) -> Judged | None:
    """The verdict under which its rows would load once it is restored, with no further question."""
    if again:
        return delivery.verdicts[again[-1].spec]
    verdict = state.verdict(replace(delivery, dismissed=False))
    return verdict if verdict and (delivery.loads or delivery.is_cleared(verdict.spec)) else None


def _replaced(state: FeedState, delivery: Delivery, number: int, verdict: Judged | None) -> Retracted:
    if not verdict:
        raise Refused(f"Delivery {delivery.number} would not load yet, so it replaces nothing.")
    if not state.delivery(number).is_live:
        raise Refused(f"Delivery {number} is not in the table, so there is nothing to replace.")
    return Retracted(delivery=number, reason=f"Replaced by delivery {delivery.number}.")


def _require_no_copy(
    project: Project, state: FeedState, delivery: Delivery, verdict: Judged, entries: Sequence[Entry]
) -> None:
    """Where rows are only added, those of a corrected copy would count beside its own."""
    number, doubt, other = delivery.number, None, "ID"
    if copy := next(_likely_copies(state, delivery, entries), None):
        doubt, other = f"Delivery {copy.number} ({copy.file}) has taken its place", str(copy.number)
    elif finding := _repeated_rows(project, state, verdict):
        doubt = f"Of its rows, {finding.seen}"
    if doubt:
        raise Refused(
            f"Delivery {number} cannot simply be restored. {doubt}, so rows could count twice.",
            Suggestion(f"restore {number} --replaces {other} --reason TEXT", "to swap the two"),
            Suggestion(f"restore {number} --part --reason TEXT", _BOTH_ARE_REAL),
        )


def _likely_copies(state: FeedState, delivery: Delivery, entries: Sequence[Entry]) -> Iterator[Delivery]:
    """A correction may differ in every row. It was named as one, or has loaded for the same date since this left."""
    yield from state.live_versions_of(delivery.number)
    if delivery.replaces and delivery.loads:
        yield from state.live_versions_of(delivery.replaces)
    for event in (entry.event for entry in reversed(entries)):
        if isinstance(event, Retracted | Dismissed) and event.delivery == delivery.number:
            return
        if isinstance(event, Loaded | Restored) and delivery.period and event.delivery != delivery.replaces:
            other = state.delivery(event.delivery)
            if other.is_live and other.period == delivery.period:
                yield other


def _regate(project: Project, actor: Actor, state: FeedState, delivery: Delivery, spec: SpecState) -> Iterator[Loaded]:
    """If the spec that loaded it has been revoked, it comes back under the active one."""
    if spec.status is SpecStatus.REVOKED:
        revoked = f"Delivery {delivery.number} loaded under spec {spec.number}, which is revoked"
        if not (state.active and state.active.table == spec.table):
            raise Refused(f"{revoked}. Switch to an approved spec for {spec.table} first.")
        spec = state.active
        if finding := check_again(project, actor, state, delivery, spec):
            raise Refused(f"{revoked}, and the active spec {spec.number} would hold it. {finding.summary}")
        yield loaded(delivery, spec)
    approval.require_gate(spec)
    require_agreement(project, project.spec(spec).contract)
