"""The summary of a delivery's typed rows that later deliveries are compared with."""

from decimal import Decimal

import pydantic

from schemagate_dagster.domain.model import Model, Stored
from schemagate_dagster.domain.schema import FieldType
from schemagate_dagster.domain.statistics import MEDIAN, Box, ShapeStatistics, TextStatistics

NUMBERS, DATES, TEXTS = ("integer", "number"), ("date", "datetime"), ("string", "boolean")


class Numbers(Model):
    total: Decimal
    """Exact, unless the field is a double."""
    nonzero: int
    negative: int
    deciles: tuple[float, ...]
    """From the minimum to the maximum."""
    sizes: tuple[float, float, float]
    """Of the absolute values: the mean, the 90th percentile, and the median of those that are not zero."""
    spread: float
    """The standard deviation of the logarithms of the non-zero absolute values."""

    @property
    def minimum(self) -> float:
        return self.deciles[0]

    @property
    def median(self) -> float:
        return self.deciles[MEDIAN]

    @property
    def maximum(self) -> float:
        return self.deciles[-1]

    @property
    def inner_deciles(self) -> tuple[float, ...]:
        return self.deciles[1:-1]

    @property
    def mean_size(self) -> float:
        return self.sizes[0]

    @property
    def high_size(self) -> float:
        return self.sizes[1]

    @property
    def median_size(self) -> float:
        return self.sizes[2]


class Dates(Model):
    deciles: tuple[int, ...]
    """Days as `date.toordinal` counts them, from the first to the last."""
    exchanged: tuple[int, ...]
    """The same, with day and month exchanged wherever that gives a date."""

    @property
    def median(self) -> int:
        return self.deciles[MEDIAN]


class Texts(TextStatistics):
    is_category: bool
    """Values repeat, and `top` holds all of them."""
    lengths: tuple[int, ...]
    """Deciles."""
    zero_padded: float
    """The share that are digits with a leading zero."""


class Geometries(ShapeStatistics):
    crs: str | None = None
    """As published."""
    extent: Box
    """Without the outermost 2% of the shapes on each side."""


class FieldMeasures(Model):
    type: FieldType
    rows: int
    filled: int
    distinct: int | None = None
    """Unknown for a field that a rule fills."""
    exceeds: tuple[str, ...] = ()
    """The fields that this one is above, or later than, in nearly all rows where they differ."""
    numbers: Numbers | None = None
    dates: Dates | None = None
    texts: Texts | None = None
    geometries: Geometries | None = None

    @property
    def filled_share(self) -> float:
        return self.filled / self.rows if self.rows else 0

    @property
    def nonzero(self) -> int:
        return self.numbers.nonzero if self.numbers else 0


class Measures(Stored):
    """It quotes cells in `top`, so it belongs with the delivery's files. Only `sketch` may enter the audit log."""

    rows: int
    records: int
    """The file's own, with those that were rejected, filtered out or collapsed."""
    copies: int = 0
    """The data rows that equal an earlier one in every source column."""
    sketch: str = ""
    """A min-hash of the rows. Empty unless the feed appends."""
    fields: dict[str, FieldMeasures] = pydantic.Field(default_factory=dict)

    @property
    def totals(self) -> dict[str, Decimal]:
        return {name: field.numbers.total for name, field in self.fields.items() if field.numbers}

    @property
    def copies_share(self) -> float:
        return self.copies / max(self.records, 1)
