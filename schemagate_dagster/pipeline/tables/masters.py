"""The tables that fields refer to, as the log implies them. Neither the warehouse nor a lock is needed for that."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from schemagate_dagster import values, warehouse
from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.domain import references
from schemagate_dagster.domain.errors import Invalid, SchemagateError
from schemagate_dagster.domain.events import MasterSeen, Reopened
from schemagate_dagster.domain.loads import Load
from schemagate_dagster.domain.rules import Lookup
from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.domain.state import FeedState
from schemagate_dagster.domain.wording import name_hint
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.tables.implied import implied_loads


@dataclass(frozen=True)
class Seen:
    """One look at the masters of a contract."""

    masters: values.Masters
    states: tuple[MasterSeen, ...]


def look(project: Project, contract: Schema) -> Seen:
    schemas = _schemas(project.files, contract)
    if fault := next(references.faults(contract, schemas), None):
        raise Invalid(fault)
    masters, states = {}, []
    for name, schema in schemas.items():
        state, loads = _published(project, schema)
        states.append(state)
        if loads:
            rows = warehouse.implied_rows(project.db, loads, project.archive.path)
            contracts = [load.contract for load in loads]
            hidden = {column for each in (schema, *contracts) for column in each.sensitive_fields}
            masters[name] = values.Master(rows, {column for each in contracts for column in each.by_name}, hidden)
    return Seen(masters, tuple(states))


def reopenings(project: Project, state: FeedState) -> list[Reopened]:
    """For each delivery that is held for values that a master lacked, if that master has changed since."""
    now: dict[str, str] = {}
    events = []
    for delivery in state.deliveries.values():
        verdict = state.hold(delivery)
        if verdict and references.UNKNOWN_REFERENCE in verdict.kinds:
            for name in {seen.name for seen in verdict.masters}.difference(now):
                now[name] = _published(project, project.files.schema(name))[0].digest
            if changed := tuple(seen.name for seen in verdict.masters if seen.digest != now[seen.name]):
                events.append(Reopened(delivery=delivery.number, spec=verdict.spec, masters=changed))
    return events


def check_lookup(files: ProjectFiles, rule: Lookup, contract: Schema) -> None:
    """What `check_rule` cannot know, since it is in another schema."""
    if reference := contract.by_name[rule.field].reference:
        master = _schemas(files, contract)[reference[0]]
        if rule.by not in master.by_name:
            hint = name_hint(rule.by, list(master.by_name))
            raise Invalid(f"The schema '{master.name}' has no field '{rule.by}'. {hint}")
        if fault := references.secrecy_fault(contract.by_name[rule.field], master.by_name[rule.by]):
            raise Invalid(f"{rule.field} cannot be looked up by {master.name}.{rule.by}: {fault}")


def masters_first(files: ProjectFiles, feeds: Sequence[str], is_slow: Callable[[str], bool]) -> list[str]:
    """The feeds in an order to run them in. Slow ones come last, with those that depend on them."""
    schemas: dict[str, Schema] = {}
    of_feed = {}
    for feed in feeds:
        with suppress(SchemagateError, OSError):  # its run will say what is wrong
            name = files.feed(feed).schema_name
            of_feed[feed] = schemas[name] = schemas.get(name) or files.schema(name)
    slow = set(filter(is_slow, feeds))
    slow_tables = {schema.table.lower() for feed, schema in of_feed.items() if feed in slow}

    def place(feed: str) -> tuple[bool, int]:
        tables = references.upstream(of_feed[feed], schemas) if feed in of_feed else {}
        return feed in slow or not slow_tables.isdisjoint(tables), len(tables)

    return sorted(feeds, key=place)


def _schemas(files: ProjectFiles, contract: Schema) -> dict[str, Schema]:
    try:
        return {name: files.schema(name) for name in contract.masters}
    except SchemagateError as error:
        raise Invalid(
            f"The references of {contract.name} cannot be checked. {error.message}", *error.next_steps
        ) from error


def _published(project: Project, schema: Schema) -> tuple[MasterSeen, list[Load]]:
    shared, table = project.project_state(), schema.table
    states = [project.state(feed) for feed in sorted(shared.feeds_of(table))]
    loads = [load for state in states for load in implied_loads(project, state, table)]
    # An edit to the YAML's `table`, which nobody has approved, must not make another schema's table the master.
    if table.lower() in shared.dropped_tables or all(load.contract.name != schema.name for load in loads):
        loads = []
    content = ",".join(f"{load.delivery}:{load.typed}" for load in sorted(loads, key=lambda load: load.rank))
    entries = {state.name: state.position for state in states if state.position}
    digest = hashlib.sha256(content.encode()).hexdigest()
    return MasterSeen(name=schema.name, table=table, entries=entries, digest=digest), loads
