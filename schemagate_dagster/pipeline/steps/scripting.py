"""A feed's rows as SQL text and a Parquet file, for a warehouse that schemagate does not reach."""

from pathlib import Path

from schemagate_dagster import warehouse
from schemagate_dagster.domain import approval
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Refused
from schemagate_dagster.domain.events import Scripted
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps.checking import check
from schemagate_dagster.pipeline.steps.publish import after, pass_gate
from schemagate_dagster.pipeline.tables.implied import all_implied_loads, implied_loads


def script(
    project: Project, actor: Actor, feed: str, dialect: str, folder: Path, spec: int | None = None
) -> warehouse.Script:
    """Of all that is loaded or cleared. It passes the same gate as a load, and leaves the warehouse alone."""
    project.files.require_feed(feed)
    with project.journal(feed) as journal:
        state = journal.state
        chosen = state.active if spec is None else state.spec(spec)
        if chosen is None:
            raise Refused(
                f"The feed '{feed}' has no active spec, so there is no script.", Suggestion("status", "to see why")
            )
        approval.require_gate(chosen)
        check(project, actor, feed)
        future, table = after(state, pass_gate(state, state.loadable())), chosen.table
        own = project.spec(chosen).contract.key_scope == "feed"
        loads = implied_loads(project, future, table) if own else all_implied_loads(project, table, future)
        folder.mkdir(parents=True, exist_ok=True)
        written = warehouse.script(
            dialect,
            table,
            loads,
            project.archive.path,
            folder,
            feed=feed if own else None,
            dropped=project.project_state().dropped_from(table),
            memory_limit=project.settings.memory_limit,
        )
        journal.record(actor, Scripted(table=table, dialect=dialect, deliveries=tuple(load.delivery for load in loads)))
        return written
