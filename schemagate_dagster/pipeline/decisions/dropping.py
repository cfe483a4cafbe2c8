"""Dropping a table that a new version has succeeded, or columns that the schema has retired."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from schemagate_dagster.domain import approval
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import NotFound, Refused
from schemagate_dagster.domain.events import DropApproved, Dropped
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import FeedState, ProjectState
from schemagate_dagster.pipeline.people.access import authorize
from schemagate_dagster.pipeline.policy import record_policy, required_approvers
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.tables import syncing


@dataclass(frozen=True)
class Drop:
    table: str
    columns: tuple[str, ...]
    approvers: Sequence[str]
    required: int
    done: bool


def drop(project: Project, actor: Actor, table: str, columns: Sequence[str], reason: str, today: date) -> Drop:
    """One person's approval. The last one that is needed drops; run again, it finishes a drop that was cut short."""
    wanted = tuple(sorted(set(columns)))
    record_policy(project, actor)
    with syncing.lock(project, table), project.project_journal() as journal:
        shared = journal.state
        states = [project.state(feed) for feed in sorted(shared.feeds_of(table))]
        used = [project.spec(spec) for s in states for spec in s.specs.values() if spec.in_use and spec.table == table]
        if not used:
            raise NotFound(f"The log has no table '{table}'.")
        for state in states:
            authorize(project, actor, "reviewer", state.name)
        required = max(required_approvers(project, shared, spec) for spec in {s.feed: s for s in used}.values())
        approvers = shared.drop_approvers.get((table.lower(), wanted), set())
        if not _is_dropped(shared, table, wanted):
            _require_droppable(project, states, used, wanted, today)
            if actor.person in approvers and len(approvers) < required:
                raise Refused(f"{actor.name} has approved this already, and counts once. Ask someone else.")
            approvers = approvers | {actor.person}
            done = [Dropped(table=table, columns=wanted)] if len(approvers) >= required else []
            journal.record(actor, DropApproved(table=table, columns=wanted, reason=reason), *done)
        if is_done := _is_dropped(shared, table, wanted):
            _drop(project, states[0], table, wanted)
        return Drop(table, wanted, sorted(approvers), required, is_done)


def _is_dropped(shared: ProjectState, table: str, columns: tuple[str, ...]) -> bool:
    return table.lower() in shared.dropped_tables or (bool(columns) and set(columns) <= shared.dropped_from(table))


def _drop(project: Project, state: FeedState, table: str, columns: tuple[str, ...]) -> None:
    if columns:
        syncing.sync(project, state, table)
    else:
        syncing.drop(project, table)


def _columns(spec: Spec) -> set[str]:
    return set(spec.contract.by_name) | {proposal.extension for proposal in spec.proposals if proposal.extension}


def _require_droppable(
    project: Project, states: Sequence[FeedState], used: Sequence[Spec], columns: tuple[str, ...], today: date
) -> None:
    table = used[0].contract.table
    if unknown := set(columns) - {name for spec in used for name in _columns(spec)}:
        raise NotFound(f"The table {table} has no field or extension column '{min(unknown)}'.")
    if keys := set(columns) & {name for spec in used for name in spec.contract.key}:
        raise Refused(
            f"'{min(keys)}' is part of the key of {table}. To change a key, make a new version of the schema."
        )
    for state in states:
        ordered = set(state.reloading().values())
        for each in state.specs.values():
            if not (each is state.active or each.number in ordered or (each.is_open and approval.is_approved(each))):
                continue
            spec = project.spec(each)
            if each.table == table and (not columns or set(columns) & _columns(spec)):
                raise Refused(
                    f"Spec {each.number} of {state.name} ({each.status}) still uses {', '.join(columns) or table}. "
                    "Switch to a spec that does not, or revoke it."
                )
            if not columns and (cut_over := spec.contract.cut_over) and today < cut_over:
                raise Refused(f"{table} stays readable until {cut_over}, the cut-over date of {each.table}.")
