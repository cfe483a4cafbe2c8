"""When a change against a feed's history is worth a warning or a hold."""

from typing import Literal

import pydantic

from schemagate_dagster.domain.model import Model

LONGEST_HISTORY = 100
"""Deliveries. Each one's measures are read for every verdict."""
Ignorable = Literal[
    "too-few-rows",
    "row-count",
    "rows-doubled",
    "rows-already-loaded",
    "other-period",
    "unit-jump",
    "sign-flip",
    "column-emptied",
    "column-zeroed",
    "columns-swapped",
    "column-misplaced",
    "dates-exchanged",
    "zeros-lost",
    "kind-changed",
    "axes-swapped",
    "extent-moved",
    "winding-flipped",
    "invalid-shapes",
    "null-rate",
    "distinct-count",
    "new-category",
    "distribution-shift",
    "range-exceeded",
]


class Thresholds(Model):
    """What can be set for a feed, and for each of its fields."""

    history: int = pydantic.Field(default=5, ge=1, le=LONGEST_HISTORY)
    """How many accepted deliveries make the baseline."""
    unit_jump: float = pydantic.Field(default=8, gt=1)
    """Hold when a field's numbers are this many times larger or smaller."""
    sign_flip: float = pydantic.Field(default=0.4, gt=0, le=1)
    """Hold when the negative share of the non-zero numbers moves this far, and past one half."""
    usually_filled: float = pydantic.Field(default=0.5, gt=0, le=1)
    """A field is usually filled, or usually not zero, if this share of its rows is."""
    emptied: float = pydantic.Field(default=0.1, ge=0, lt=1)
    """Hold when such a field keeps no more than this part of its usual share."""
    invalid_rise: float = pydantic.Field(default=0.05, gt=0, le=1)
    """Hold when the share of invalid shapes rises by this much."""
    extent_move: float = pydantic.Field(default=1, gt=0)
    """Hold when the shapes' extent moves by this many times its own size."""
    null_rate: float = pydantic.Field(default=0.2, gt=0, le=1)
    """Warn when the share of empty cells moves this far."""
    psi: float = pydantic.Field(default=0.25, gt=0)
    """Warn when the population stability index passes this, beyond what the files' sizes explain."""
    distinct_change: float = pydantic.Field(default=3, gt=1)
    """Warn when there are this many times more or fewer distinct values, both in all and for each row."""
    range_growth: float = pydantic.Field(default=10, gt=0)
    """Warn of a number that lies this many times the baseline's range outside it."""
    ignore: tuple[Ignorable, ...] = ()
    """Kinds of finding that are not reported."""


class DriftSettings(Thresholds):
    few_rows: float = pydantic.Field(default=0.4, ge=0, lt=1)
    """Hold a delivery with less than this part of the usual rows."""
    row_change: float = pydantic.Field(default=1.5, gt=1)
    """Warn of a delivery with this many times more or fewer rows."""
    doubled_rows: float = pydantic.Field(default=0.25, gt=0, le=1)
    """Hold when this share of the rows are copies of others, beyond the usual share."""
    already_loaded: float = pydantic.Field(default=0.5, gt=0, le=1)
    """Hold when this share of the rows equal rows that are already loaded."""
    fields: dict[str, Thresholds] = {}
    """Thresholds for single fields. What one leaves out comes from the feed."""

    def of(self, field: str) -> Thresholds:
        own = self.fields.get(field)
        if own is None:
            return self
        return self.but(**own.model_dump(exclude_unset=True) | {"ignore": (*self.ignore, *own.ignore)})
