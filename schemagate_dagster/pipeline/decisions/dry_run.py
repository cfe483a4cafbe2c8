"""A project in which steps and decisions can be tried. It reads the real log, and throws away what is added."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NoReturn

from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.events import PROJECT_STREAM, AnyEvent, Entry
from schemagate_dagster.domain.state import FeedState, ProjectState
from schemagate_dagster.engine import Engine
from schemagate_dagster.pipeline.journal import Journal, State
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.store import Archive, Log


class DryRun(Project):
    """It takes no lock, and has no warehouse."""

    is_dry_run = True

    def __init__(self, real: Project) -> None:
        super().__init__(real.files)
        self._real = real
        self._feeds: dict[str, Journal[FeedState]] = {}

    @cached_property
    def log(self) -> Log:
        return self._real.log

    @cached_property
    def db(self) -> Engine:
        return self._real.db

    def warehouse(self) -> NoReturn:
        raise RuntimeError("A dry run must not touch the warehouse.")

    @cached_property
    def archive(self) -> Archive:
        return _DryArchive(self._real.archive, self.scratch)

    def read(self, feed: str) -> Journal[FeedState]:
        if feed not in self._feeds:
            self._feeds[feed] = _DryJournal(self._real.read(feed), FeedState(feed))
        return self._feeds[feed]

    @contextmanager
    def journal(self, feed: str) -> Iterator[Journal[FeedState]]:
        yield self.read(feed)

    @contextmanager
    def project_journal(self) -> Iterator[Journal[ProjectState]]:
        yield _DryJournal(Journal(self.log, PROJECT_STREAM, ProjectState()), ProjectState())


class _DryJournal(Journal[State]):
    def __init__(self, real: Journal[State], empty: State) -> None:
        self.stream = replace(real.stream, entries=list(real.stream.entries))
        self.state: State = empty
        for entry in self.stream.entries:
            self.state.apply(entry)

    def record(self, actor: Actor, *events: AnyEvent) -> None:
        for event in events:
            entry = Entry(
                seq=0,
                stream="",
                previous=None,
                previous_in_stream=None,
                at=datetime.now(UTC),
                actor=actor.name,
                known_by=actor.known_by,
                event=event,
            )
            self.stream.entries.append(entry)
            self.state.apply(entry)


class _DryArchive(Archive):
    """New files stay in the scratch folder. In the real archive, no entry would lead a purge to them."""

    def __init__(self, real: Archive, scratch: Path) -> None:
        super().__init__(scratch / "archive", lambda: scratch)
        self._real = real

    def path(self, digest: str) -> Path:
        return super().path(digest) if self._place(digest).exists() else self._real.path(digest)
