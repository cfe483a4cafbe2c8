"""Late files and their excuses, files that were not taken, failed runs, and who was told."""

from datetime import date, datetime
from typing import Literal

import pydantic

from schemagate_dagster.domain.events.base import Event, FeedEvent


class Overdue(FeedEvent):
    action: Literal["feed.overdue"] = "feed.overdue"
    breach: str
    deadline: datetime


class Excused(FeedEvent):
    """No file is owed for these days. With `withdrawn`, the excuses that touch them end."""

    action: Literal["feed.excused"] = "feed.excused"
    first: date
    last: date
    reason: str
    withdrawn: bool = False
    label: str = pydantic.Field(default="", exclude_if=lambda label: not label)
    """Of a numbered period, which is then what it is for."""


class Untaken(FeedEvent):
    """A file stays where it is, and nothing of it is archived."""

    action: Literal["file.untaken"] = "file.untaken"
    file: str
    size: int
    kind: Literal["growing", "too-large", "fault"]
    cause: str

    @property
    def summary(self) -> str:
        return f"{self.file} was not taken: {self.cause}"


class Gone(FeedEvent):
    """An untaken file no longer waits in the landing folder."""

    action: Literal["file.gone"] = "file.gone"
    file: str


class RunFailed(Event):
    """Kept in the project's stream, since the feed may be locked, or be what is broken."""

    file_fields = ("report",)
    action: Literal["run.failed"] = "run.failed"
    feed: str | None
    error: str
    """The kind of error. Its message may quote a cell, and so is in the report."""
    report: str
    run: str | None = None
    """Dagster's id for it."""


class RunRecovered(Event):
    action: Literal["run.recovered"] = "run.recovered"
    feed: str | None


class RouteOpened(Event):
    action: Literal["alerts.opened"] = "alerts.opened"
    route: str
    since: datetime
    """What happened before this is not sent."""


class AlertSent(Event):
    action: Literal["alerts.sent"] = "alerts.sent"
    route: str
    entries: tuple[int, ...]
    """The entries of the log that the message told of."""


NoticeEvents = Overdue | Excused | Untaken | Gone | RunFailed | RunRecovered | RouteOpened | AlertSent
