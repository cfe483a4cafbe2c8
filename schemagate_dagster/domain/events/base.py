"""The streams of the log, and what all events share."""

from typing import ClassVar

from schemagate_dagster.domain.model import Model

PROJECT_STREAM = "project"


def feed_stream(feed: str) -> str:
    return f"feed.{feed}"


def feed_of(stream: str) -> str | None:
    return None if stream == PROJECT_STREAM else stream.removeprefix("feed.")


class Event(Model):
    entity_type: ClassVar[str] = "project"
    file_fields: ClassVar[tuple[str, ...]] = ()
    action: str

    @property
    def entity_id(self) -> int | None:
        return None

    @property
    def files(self) -> list[str]:
        """The hashes of the archived files that it names."""
        return [digest for name in self.file_fields if (digest := getattr(self, name))]


class FeedEvent(Event):
    entity_type = "feed"


class DeliveryEvent(FeedEvent):
    entity_type = "delivery"
    delivery: int

    @property
    def entity_id(self) -> int:
        return self.delivery


class SpecEvent(FeedEvent):
    entity_type = "spec"
    spec: int

    @property
    def entity_id(self) -> int:
        return self.spec
