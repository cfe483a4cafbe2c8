from typing import Generic, TypeVar

from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.events import AnyEvent
from schemagate_dagster.domain.state import FeedState, ProjectState
from schemagate_dagster.store import Log

State = TypeVar("State", FeedState, ProjectState)


class Journal(Generic[State]):
    """A stream and the state that it folds to. Recording an event is the only way to change that state."""

    def __init__(self, log: Log, stream: str, empty: State) -> None:
        self._log = log
        self.stream = log.read(stream)
        self.state: State = empty
        for entry in self.stream.entries:
            self.state.apply(entry)

    def record(self, actor: Actor, *events: AnyEvent) -> None:
        if events:
            for entry in self._log.append(self.stream, actor, events):
                self.state.apply(entry)
