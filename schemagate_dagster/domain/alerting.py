"""Who is told what: `alerts` in `schemagate.yaml`."""

from collections import Counter
from datetime import UTC, datetime, time, timedelta
from fnmatch import fnmatchcase
from typing import Literal, Self, get_args
from zoneinfo import ZoneInfo

import pydantic

from schemagate_dagster.domain.dating import Zone
from schemagate_dagster.domain.model import Model
from schemagate_dagster.domain.schema import Name

Topic = Literal["audit", "failure", "hold", "unreadable", "late", "approval", "warning", "additive"]
"""Gravest first."""
DIGEST_TOPICS: tuple[Topic, ...] = ("warning", "additive")


class Route(Model):
    name: Name
    """Its name in the audit log. If you rename it, it counts as a new route."""
    url_env: str = pydantic.Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    """The environment variable that holds its Apprise URL."""
    feeds: tuple[str, ...] = ("*",)
    """The feeds that it is told about: names, or globs such as `county_*`."""
    owners: tuple[str, ...] = ()
    """If any are named, only the feeds of these owners."""
    topics: tuple[Topic, ...] = get_args(Topic)
    """What it is told about. `warning` and `additive` go into the daily digest."""

    def takes(self, topic: Topic, feed: str | None, owner: str | None) -> bool:
        """What concerns the whole project goes to every route that has its topic."""
        if feed is None:
            return topic in self.topics
        is_owners = not self.owners or (owner or "").casefold() in map(str.casefold, self.owners)
        return topic in self.topics and is_owners and any(fnmatchcase(feed, glob) for glob in self.feeds)


class Alerts(Model):
    routes: tuple[Route, ...] = ()
    """Without one, nothing is recorded or sent."""
    digest_at: time = time(8)
    """When the daily digest is due."""
    timezone: Zone = "UTC"
    """The time zone of `digest_at`."""
    timeout_seconds: float = pydantic.Field(default=4, gt=0, le=60)
    """How long a service has to connect, and then to answer."""

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if twice := [name for name, count in Counter(route.name for route in self.routes).items() if count > 1]:
            raise ValueError(f"two routes are named '{twice[0]}'")
        return self

    def last_digest(self, now: datetime) -> datetime:
        """What happened before it is due in a digest. What happened since waits for the next."""
        local = now.astimezone(ZoneInfo(self.timezone))
        today = datetime.combine(local.date(), self.digest_at, local.tzinfo)
        return (today if today <= local else today - timedelta(days=1)).astimezone(UTC)
