"""Loading archived deliveries again under another spec: the plan, and the order that `materialize` carries out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from schemagate_dagster import values, warehouse
from schemagate_dagster.domain import approval
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Refused
from schemagate_dagster.domain.events import BackfillOrdered, Counts, Judged
from schemagate_dagster.domain.findings import Severity, worst
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState, SpecState
from schemagate_dagster.pipeline import staging, tables
from schemagate_dagster.pipeline.access import deciding
from schemagate_dagster.pipeline.judge import same_date, shape_under
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.publish import publish
from schemagate_dagster.values.comparing import RowChanges, compare

_PLACE = ("_delivery_id", "_sheet", "_row_number")


@dataclass(frozen=True)
class Candidate:
    delivery: int
    file: str
    loaded_under: int
    misfit: str | None
    """Why its layout does not fit the spec."""
    counts: Counts | None = None
    hold: str | None = None
    """Why it would wait for a release."""


@dataclass(frozen=True)
class Plan:
    spec: int
    table: str
    deliveries: Sequence[Candidate]
    changes: RowChanges | None
    """In the feed's rows, once every fitting delivery has loaded. None if none fits."""


def plan(project: Project, actor: Actor, number: int, only: Collection[int] = ()) -> Plan:
    """Of any spec, a pending one too. It changes no table, and records no verdict."""
    with project.journal(project.feed_of_spec(number)) as journal, project.working("Planning the backfill") as drafts:
        state, spec = journal.state, journal.state.spec(number)
        future = replace(state, deliveries=dict(state.deliveries))
        listed, typed_files = [], dict[str, Path]()
        for candidate in candidates(project, actor, state, spec, only):
            if not candidate.misfit:
                delivery = state.delivery(candidate.delivery)
                verdict, hold = _trial(project, actor, state, delivery, spec, drafts, typed_files)
                future.deliveries[delivery.number] = replace(
                    delivery, loads={spec.table: number}, verdicts={number: verdict}, part=delivery.part or verdict.part
                )
                candidate = replace(candidate, counts=verdict.counts, hold=hold)
            listed.append(candidate)
        changes = _changes(project, state, future, spec, typed_files) if any(c.counts for c in listed) else None
        return Plan(number, spec.table, listed, changes)


def order(project: Project, actor: Actor, number: int, only: Collection[int] = (), reason: str = "") -> list[int]:
    """Puts the backfill on record, so that any later `materialize`, `run` or Dagster run can carry it on."""
    feed = project.feed_of_spec(number)
    with deciding(project, actor, "operator", feed) as journal:
        state, spec = journal.state, journal.state.spec(number)
        if not approval.is_approved(spec):
            raise Refused(f"Spec {number} is {spec.status}, and only an approved spec can be backfilled.")
        standing = {delivery for delivery, ordered in state.reloading().items() if ordered == number}
        fitting = {c.delivery for c in candidates(project, actor, state, spec, only) if not c.misfit}
        with tables.using(project, project.spec(spec).contract):
            if fitting - standing:
                deliveries = tuple(sorted(fitting | standing))
                journal.record(actor, BackfillOrdered(spec=number, deliveries=deliveries, reason=reason))
        return sorted(fitting)


def cancel(project: Project, actor: Actor, number: int) -> list[int]:
    """What has loaded again stays. Returns the deliveries that no longer will."""
    feed = project.feed_of_spec(number)
    with deciding(project, actor, "operator", feed) as journal:
        left = [delivery.number for delivery in journal.state.deliveries.values() if delivery.reload == number]
        if left:
            journal.record(actor, BackfillOrdered(spec=number, deliveries=()))
        if journal.state.unsynced:
            publish(project, actor, feed)
        return left


def candidates(
    project: Project, actor: Actor, state: FeedState, spec: SpecState, only: Collection[int] = ()
) -> list[Candidate]:
    for number in only:
        if not (delivery := state.delivery(number)).is_live:
            raise Refused(f"Delivery {number} is {state.status(delivery)}, and only a loaded one can be backfilled.")
    found = []
    for delivery in state.with_status(DeliveryStatus.LOADED):
        if delivery.loads.get(spec.table) != spec.number and (not only or delivery.number in only):
            shape = shape_under(project, actor, state, delivery, spec)
            misfit = next((finding.summary for finding in shape if finding.severity is Severity.SHAPE), None)
            found.append(Candidate(delivery.number, delivery.file, next(reversed(delivery.loads.values())), misfit))
    return found


def _trial(
    project: Project,
    actor: Actor,
    state: FeedState,
    delivery: Delivery,
    spec: SpecState,
    drafts: Path,
    typed_files: dict[str, Path],
) -> tuple[Judged, str | None]:
    """The verdict that it has or would get. A new typed file stays a draft, which `typed_files` finds."""
    if verdict := delivery.verdicts.get(spec.number):
        return verdict, None if delivery.is_cleared(spec.number) else ", ".join(verdict.kinds)
    body, folder = project.spec(spec), drafts / str(delivery.number)
    folder.mkdir()
    staged = staging.stage(project, actor, state.name, delivery.number, body.reading)
    typed = values.type_rows(project.db, staged.path, staged.profile, body, delivery.file, folder)
    part, second = same_date(project, state, delivery, spec)
    findings = [*staged.profile.layout.findings, *typed.findings, *second]
    typed_files[folder.name] = typed.rows
    counts = Counts(read=typed.read, loaded=typed.loaded, rejected=typed.rejected, skipped=typed.skipped)
    verdict = Judged(
        delivery=delivery.number,
        spec=spec.number,
        severity=worst(findings),
        report="",
        typed=folder.name,
        counts=counts,
        part=part,
    )
    return verdict, next((finding.summary for finding in findings if finding.severity.holds), None)


def _changes(
    project: Project, state: FeedState, future: FeedState, spec: SpecState, typed_files: dict[str, Path]
) -> RowChanges:
    """A table that is still empty is compared with the one that it succeeds."""

    def fetch(digest: str) -> Path:
        return typed_files.get(digest) or project.archive.path(digest)

    old = tables.implied(project, state, spec.table)
    if not old and (verdict := state.verdict(state.with_status(DeliveryStatus.LOADED)[-1])):
        old = tables.implied(project, state, state.spec(verdict.spec).table)
    new = tables.implied(project, future, spec.table)
    contract = project.spec(spec).contract
    keyed = all(load.key_scope != "delivery" and load.contract.key == contract.key for load in (*old, *new))
    before, after = (warehouse.implied_rows(project.db, loads, fetch) for loads in (old, new))
    shapes = {field.name for load in (*old, *new) for field in load.contract.fields if field.type == "geometry"}
    return compare(project.db, before, after, contract.key if keyed and contract.key else _PLACE, shapes)
