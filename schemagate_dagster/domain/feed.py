"""`feeds/<name>/feed.yaml`."""

import re
from dataclasses import dataclass
from typing import Literal

import pydantic

from schemagate_dagster.domain.dating import Grain, Zone
from schemagate_dagster.domain.guarantees import Guarantees
from schemagate_dagster.domain.layout import ReadOptions
from schemagate_dagster.domain.model import Model
from schemagate_dagster.domain.schema import Name, Schema
from schemagate_dagster.domain.spec import LoadMode, Terms
from schemagate_dagster.domain.thresholds import DriftSettings


class Feed(Model):
    schema_name: Name = pydantic.Field(alias="schema")
    """The schema that this sender's files are mapped to."""
    description: str = ""
    """Who sends what."""
    owner: str | None = None
    """Who is responsible for the feed. Defaults to the schema's owner."""
    load: LoadMode | None = None
    """By default `upsert` if the schema has a key, else `append`."""
    landing: str | None = None
    """The folder or URL where files arrive. By default `landing/` beside this file."""
    pattern: str | None = None
    """Only files whose names match this glob are taken."""
    date_pattern: str | None = None
    """A regular expression with groups `year`, `month` and `day`, for names that are not understood."""
    date_field: Name | None = None
    """The field that says which period a row is for. Needed only if the schema's date fields disagree."""
    period: Grain | None = None
    """What one file covers in `period` mode. By default, what its name or its rows give."""
    same_date: Literal["ask", "replace", "add"] = "ask"
    """In `snapshot` and `period`: whether a second file for one date replaces the first or is a further part."""
    future_days: int = pydantic.Field(default=45, ge=0, le=36500)
    """A file dated further ahead than this is held."""
    reading: ReadOptions = ReadOptions()
    propose_unpivot: bool = True
    """Whether a first spec unpivots a file whose headers are periods."""
    timezone: Zone = "UTC"
    """The time zone of timestamps that state no offset, and of the feed's schedule."""
    tolerance: float = pydantic.Field(default=0, ge=0, lt=1)
    """The share of rows that may be rejected without a hold."""
    empty_markers: tuple[str, ...] = ()
    """Cells that this sender writes for no value, besides those that the schema lists."""
    strict: bool = False
    """Holds a file whose types or formats have changed, until it is released."""
    allow_empty: bool = False
    """Allows a file that has a header and no rows."""
    drift: DriftSettings = DriftSettings()
    guarantees: Guarantees = Guarantees()
    """What the sender promises. Each key that is set here replaces the schema's."""

    @pydantic.field_validator("date_pattern")
    @classmethod
    def _finds_a_year(cls, pattern: str | None) -> str | None:
        try:
            if pattern is not None and "year" not in re.compile(pattern).groupindex:
                raise ValueError(r"it needs a group for the year, as in (?P<month>\d\d)-(?P<year>\d{4})")
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from error
        return pattern


@dataclass(frozen=True)
class FeedConfig:
    """What today's YAML says of a feed, with its schema's defaults filled in."""

    feed: Feed
    schema: Schema

    @property
    def owner(self) -> str | None:
        return self.feed.owner or self.schema.owner

    @property
    def guarantees(self) -> Guarantees:
        return self.feed.guarantees.over(self.schema.guarantees)

    @property
    def terms(self) -> Terms:
        return Terms(
            contract=self.schema.contract(),
            reading=self.feed.reading,
            load=self.feed.load or ("upsert" if self.schema.key else "append"),
            timezone=self.feed.timezone,
            tolerance=self.feed.tolerance,
            empty_markers=tuple(sorted({*self.schema.empty_markers, *self.feed.empty_markers})),
            date_field=self.feed.date_field,
        )
