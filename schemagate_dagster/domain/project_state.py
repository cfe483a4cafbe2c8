"""What feeds share: the policy in force and the life of each table. A pure fold of the project's entries."""

from dataclasses import dataclass, field

from schemagate_dagster.domain import events as ev
from schemagate_dagster.domain.actor import person


@dataclass
class ProjectState:
    policy: ev.PolicySet | None = None
    table_feeds: dict[str, set[str]] = field(default_factory=dict)
    """By table, in lower case: the feeds in which someone has approved a spec for it."""
    drop_approvers: dict[tuple[str, tuple[str, ...]], set[str]] = field(default_factory=dict)
    dropped_tables: set[str] = field(default_factory=set)
    dropped_columns: dict[str, set[str]] = field(default_factory=dict)

    def retired(self, table: str) -> set[str]:
        return self.dropped_columns.get(table.lower(), set())

    def feeds_of(self, table: str) -> set[str]:
        return self.table_feeds.get(table.lower(), set())

    def apply(self, entry: ev.Entry) -> None:
        match event := entry.event:
            case ev.PolicySet():
                self.policy = event
            case ev.TableJoined():
                self.table_feeds.setdefault(event.table.lower(), set()).add(event.feed)
            case ev.DropApproved():
                self.drop_approvers.setdefault((event.table.lower(), event.columns), set()).add(person(entry.actor))
            case ev.Dropped() if event.columns:
                self.dropped_columns.setdefault(event.table.lower(), set()).update(event.columns)
            case ev.Dropped():
                self.dropped_tables.add(event.table.lower())
