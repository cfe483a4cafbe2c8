"""When a new spec is called for, and putting it on record."""

from collections.abc import Iterator
from contextlib import suppress

from schemagate_dagster import drift
from schemagate_dagster.domain.actor import SYSTEM, Actor
from schemagate_dagster.domain.errors import NotFound, Unreadable
from schemagate_dagster.domain.events import Illustrated, Proposed, Rejected
from schemagate_dagster.domain.findings import Severity, worst
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.questions import QUESTION, Illustrations
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState, SpecState, SpecStatus
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.policy import record_policy
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import staging
from schemagate_dagster.pipeline.steps.checking import check
from schemagate_dagster.pipeline.steps.failures import contained
from schemagate_dagster.pipeline.steps.judge import shape_under
from schemagate_dagster.pipeline.steps.stage import stage, stage_under
from schemagate_dagster.pipeline.tables.compatibility import require_room
from schemagate_dagster.pipeline.tables.pseudonyms import key_for
from schemagate_dagster.store import LOG_LOCK

_USABLE = (DeliveryStatus.WAITING, DeliveryStatus.HELD, DeliveryStatus.CLEARED, DeliveryStatus.LOADED)


def propose(project: Project, actor: Actor, feed: str, number: int | None = None, force: bool = False) -> SpecState:
    """The open or active spec that holds today's YAML, or else a new one."""
    terms = project.files.config(feed).terms
    with project.journal(feed) as journal:
        state = journal.state
        waiting = state.open_specs()
        if not force:
            for spec in [*reversed(waiting), *filter(None, [state.active])]:
                is_current = project.spec(spec).terms == terms and not _is_orphan(state, spec)
                if is_current and number in (None, spec.proposed.delivery):
                    return spec
        pending = next((spec for spec in reversed(waiting) if spec.status is SpecStatus.PENDING), None)
        delivery = state.delivery(number) if number else _example(project, actor, state, pending)
        _stage_under_open(project, actor, state, delivery)
        if not force and (standing := covering(project, state, delivery)):
            return standing
        return _record(project, actor, state, delivery, pending)


def remediate(project: Project, actor: Actor, feed: str, number: int | None = None) -> SpecState | None:
    """An expand spec for the delivery, or the open one for its layout. None if a new spec would change nothing."""
    project.files.require_feed(feed)
    with project.journal(feed) as journal:
        state, delivery = journal.state, journal.state.delivery(number)
        check(project, actor, feed, delivery.number)
        if state.status(delivery) not in _USABLE:
            return None
        _stage_under_open(project, actor, state, delivery)
        spec = covering(project, state, delivery)
        if spec:
            return spec if spec.is_open else None
        return _record(project, actor, state, delivery, None)


def propose_for_waiting(project: Project, feed: str, number: int | None = None) -> list[SpecState]:
    """As the product's own actor: one spec for each layout that blocks a delivery. A rejected one is not repeated."""
    proposed = []
    with project.journal(feed) as journal:
        withdraw_unneeded(project, feed)
        for delivery in lacking_spec(project, journal.state, number):
            # No spec can help an unreadable file until the feed's reading options change.
            with contained(project, SYSTEM, feed, delivery.number, "propose"), suppress(Unreadable):
                _stage_under_open(project, SYSTEM, journal.state, delivery)
                if not covering(project, journal.state, delivery):
                    proposed.append(_record(project, SYSTEM, journal.state, delivery, None))
    return proposed


def withdraw_unneeded(project: Project, feed: str) -> list[SpecState]:
    """The pending specs whose own file is dismissed, and that fit no file that still waits."""
    with project.journal(feed) as journal:
        state = journal.state
        orphans = [spec for spec in state.open_specs() if _is_orphan(state, spec) and not spec.is_schema_change]
        unneeded = [spec for spec in orphans if not _is_awaited(project, state, spec)]
        why = "All its files are dismissed."
        journal.record(SYSTEM, *(Rejected(spec=spec.number, comment=why, withdrawn=True) for spec in unneeded))
        return unneeded


def _is_awaited(project: Project, state: FeedState, spec: SpecState) -> bool:
    for delivery in state.with_status(DeliveryStatus.WAITING, DeliveryStatus.HELD):
        verdict = state.verdict(delivery)
        if delivery.failure or (verdict and verdict.severity is not Severity.SHAPE):
            continue
        with contained(project, SYSTEM, state.name, delivery.number, "propose"):
            stage_under(project, SYSTEM, state, delivery, spec)
            if covering(project, state, delivery) is spec:
                return True
    return False


def lacking_spec(project: Project, state: FeedState, number: int | None = None) -> Iterator[Delivery]:
    """The blocked deliveries that no standing spec covers. A spec that is recorded meanwhile counts for the rest."""
    tried = {spec.proposed.delivery for spec in state.specs.values() if not (spec.was_active or spec.withdrawn)}
    for delivery in state.with_status(DeliveryStatus.WAITING, DeliveryStatus.HELD):
        verdict = state.verdict(delivery)
        blocked = verdict.severity is Severity.SHAPE or QUESTION in verdict.kinds if verdict else state.active is None
        blocked = blocked and delivery.staged is not None
        if number not in (None, delivery.number) or delivery.number in tried or not blocked:
            continue
        if state.active is None and any(s.is_open and not _is_orphan(state, s) for s in state.specs.values()):
            break  # other layouts are best proposed as changes to the first one
        if not covering(project, state, delivery):
            yield delivery


def is_due(project: Project, state: FeedState) -> bool:
    """The YAML says something that neither the active spec nor an open one holds."""
    terms = project.files.config(state.name).terms
    standing = [spec for spec in state.specs.values() if spec.is_open or spec is state.active]
    return state.active is not None and all(project.spec(spec).terms != terms for spec in standing)


def _is_orphan(state: FeedState, spec: SpecState) -> bool:
    """It may map a file that was never meant for this feed, and must not keep the right ones waiting."""
    return spec.status is SpecStatus.PENDING and state.delivery(spec.proposed.delivery).dismissed


def _example(project: Project, actor: Actor, state: FeedState, pending: SpecState | None) -> Delivery:
    """The delivery to propose from: the first to wait for a first spec, or else the latest in the active layout."""
    if pending and state.status(state.delivery(pending.proposed.delivery)) in _USABLE:
        return state.delivery(pending.proposed.delivery)
    stage(project, actor, state.name)
    # After a revocation, the deliveries to restore under a new spec may be all that there is.
    usable = state.with_status(*_USABLE) or [d for d in state.with_status(DeliveryStatus.RETRACTED) if not d.purged]
    if not usable:
        raise NotFound(
            f"The feed '{state.name}' has no readable delivery to propose from.",
            Suggestion(f"ingest --feed {state.name} FILE", "to add one"),
        )
    if state.active is None:
        return (state.with_status(DeliveryStatus.WAITING) or usable[-1:])[0]
    fitting = [d for d in usable if (v := state.verdict(d)) and v.typed and v.spec == state.active.number]
    return (fitting or usable)[-1]


def _stage_under_open(project: Project, actor: Actor, state: FeedState, delivery: Delivery) -> None:
    for spec in state.open_specs():
        stage_under(project, actor, state, delivery, spec)


def covering(project: Project, state: FeedState, delivery: Delivery) -> SpecState | None:
    """A standing spec that holds today's YAML and has a proposal for each of the delivery's columns.

    An open one covers a delivery that raises further questions too. Those are asked in the spec after it, since two
    specs side by side would each lack the other's answers.
    """
    terms, verdict = project.files.config(state.name).terms, state.verdict(delivery)
    asks = bool(verdict and QUESTION in verdict.kinds and not delivery.is_cleared(verdict.spec))
    standing = [spec for spec in reversed(state.open_specs()) if not (asks and _is_orphan(state, spec))]
    if verdict and verdict.typed and not asks and state.specs[verdict.spec].status is not SpecStatus.REVOKED:
        standing.append(state.specs[verdict.spec])
    for candidate in standing:
        spec = project.spec(candidate)
        if spec.terms != terms or not (staged := staging.stored(project, delivery, spec.reading)):
            continue
        known, found = {header_key(p.source) for p in spec.proposals}, set(staged.profile.layout.positions())
        if candidate.proposed.delivery == delivery.number or (found <= known and not candidate.is_open):
            return candidate
        # An open question would make any file look like a misfit, so a pending spec goes by names alone.
        unsettled = any(proposal.needs_decision for proposal in spec.proposals)
        shape = [] if unsettled else drift.compare_shape(spec, staged.profile, None, False)
        if found == known and not any(f.severity is Severity.SHAPE and f.kind != QUESTION for f in shape):
            return candidate
    return None


def _record(
    project: Project, actor: Actor, state: FeedState, delivery: Delivery, replaced: SpecState | None
) -> SpecState:
    from schemagate_dagster.pipeline.steps.drafting import draft  # the matchers, which most runs never need

    require_room(project, project.files.config(state.name).terms.contract)
    base = _base(project, actor, state, delivery)
    spec = draft(project, actor, state, delivery, base)
    return put_on_record(project, actor, spec, delivery, base, replaced)


def _base(project: Project, actor: Actor, state: FeedState, delivery: Delivery) -> SpecState | None:
    """The active spec, unless the delivery has the layout of an earlier one. A revoked spec passes nothing on."""
    verdict, active = state.verdict(delivery), state.active
    if not verdict or state.specs[verdict.spec].status is SpecStatus.REVOKED:
        return active
    is_read = active and stage_under(project, actor, state, delivery, active)
    if active and is_read and worst(shape_under(project, state, delivery, active)) is not Severity.SHAPE:
        return active
    return state.specs[verdict.spec]


def put_on_record(
    project: Project,
    actor: Actor,
    spec: Spec,
    delivery: Delivery,
    base: SpecState | None,
    replaced: SpecState | None = None,
    schema_change: bool = False,
) -> SpecState:
    record_policy(project, actor)
    key_for(project, spec.contract)  # made now, so that no preview has to record it
    with project.journal(spec.feed) as journal, project.log.locks.hold(LOG_LOCK):
        number = 1 + sum(entry.event.entity_id or 0 for entry in project.log.search(1, action="spec.proposed"))
        digest, illustrated = archived(project, spec, number, delivery.number)
        proposed = Proposed(
            spec=number,
            digest=digest,
            table=spec.contract.table,
            delivery=delivery.number,
            first_proposal=project.next_proposal(),
            proposals=len(spec.proposals),
            based_on=base.number if base else None,
            replaces=replaced.number if replaced else None,
            schema_change=schema_change,
        )
        journal.record(actor, proposed, *illustrated)
    return journal.state.spec(proposed.spec)


def archived(project: Project, spec: Spec, number: int, delivery: int) -> tuple[str, list[Illustrated]]:
    """The spec's digest, and the entry for the cells that its questions quote, which are kept apart from it."""
    bare = spec.but(questions=tuple(question.without_cells() for question in spec.questions))
    shown = tuple(question for question in spec.questions if question not in bare.questions)
    cells = [project.archive.add_model(Illustrations(questions=shown))] if shown else []
    return project.archive.add_model(bare), [
        Illustrated(delivery=delivery, spec=number, illustrations=c) for c in cells
    ]
