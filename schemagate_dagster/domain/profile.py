"""What a staged file's columns hold, before any spec applies."""

import hashlib
import json
from typing import Literal

import pydantic

from schemagate_dagster.domain.layout import Column, Layout, header_key
from schemagate_dagster.domain.model import Model, Stored
from schemagate_dagster.domain.schema import FieldType
from schemagate_dagster.domain.statistics import ShapeStatistics, TextStatistics

ReadAs = Literal["day-first", "month-first", "decimal-point", "decimal-comma"]
DATE_ORDERS: tuple[ReadAs, ...] = ("day-first", "month-first")
DECIMAL_MARKS: tuple[ReadAs, ...] = ("decimal-point", "decimal-comma")


class Convention(Model):
    """What a column shows of one two-way question: day or month first, or which mark is decimal."""

    shown: ReadAs | None = None
    """The reading that its values settle, if they do."""
    open: bool = False
    """Some value reads both ways, with different results."""
    one_way: dict[ReadAs, int] = pydantic.Field(default_factory=dict)
    """How many cells allow only this reading."""
    two_way: int = 0
    """How many cells allow both."""


class Shapes(ShapeStatistics):
    """A geometry column."""

    types: tuple[str, ...] = ()
    """Sorted, as in `("MultiPolygon", "Polygon")`."""
    has_z: bool = False


class ColumnProfile(TextStatistics, Column):
    inferred: FieldType = "string"
    null_rate: float = 0
    distinct: int = 0
    samples: tuple[str, ...] = ()
    """Up to 100 distinct values from all over the column, the same on every run."""
    parse_rates: dict[FieldType, float] = pydantic.Field(default_factory=dict)
    """The share of the filled cells that each type accepts. An empty column fits every type."""
    date_order: Convention = Convention()
    decimal_mark: Convention = Convention()
    has_time: bool = False
    min: str | None = None
    median: str | None = None
    max: str | None = None
    quantiles: tuple[float, ...] = ()
    """For numbers: the deciles, from minimum to maximum."""
    shapes: Shapes | None = None
    signs: tuple[str, ...] = ()
    """What stands beside its numbers, in lower case and commonest first: `$`, `eur`, `%`, `cr`."""
    rounded: int = 0
    """How many cells look like an identifier that a spreadsheet has rounded."""


class Profile(Stored):
    layout: Layout
    columns: tuple[ColumnProfile, ...]
    sampled: int | None = None
    """How many data rows the statistics come from, if not from all."""
    plain_text: bool = False
    """No cell has a `CellKind`."""

    def column(self, name: str) -> ColumnProfile | None:
        at = self.layout.positions().get(header_key(name))
        return None if at is None else self.columns[at]

    @property
    def fingerprint(self) -> str:
        """A hash of names, types, geometry types and CRS that ignores column order."""
        parts = [
            [header_key(c.name), c.declared or c.inferred, c.crs, c.shapes and [c.shapes.types, c.shapes.has_z]]
            for c in self.columns
        ]
        return hashlib.sha256(json.dumps(sorted(parts, key=str)).encode()).hexdigest()[:16]
