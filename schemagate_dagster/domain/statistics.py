"""Statistics that are kept both of a column's text, in its profile, and of a field's typed values, in its measures."""

import math
from typing import NamedTuple

import pydantic

from schemagate_dagster.domain.model import Model

MEDIAN = 5
"""Its place among deciles, which run from the minimum to the maximum."""


class Box(NamedTuple):
    west: float
    south: float
    east: float
    north: float

    def __str__(self) -> str:
        return f"x from {self.west:.7g} to {self.east:.7g}, y from {self.south:.7g} to {self.north:.7g}"

    @property
    def diagonal(self) -> float:
        return math.hypot(self.east - self.west, self.north - self.south)

    def transposed(self) -> "Box":
        """With x and y exchanged."""
        return Box(self.south, self.west, self.north, self.east)

    def distance(self, other: "Box") -> float:
        """Between their nearest edges. Zero if they overlap."""
        across = max(self.west - other.east, other.west - self.east, 0)
        up = max(self.south - other.north, other.south - self.north, 0)
        return math.hypot(across, up)

    def overhang(self, other: "Box") -> float:
        """How far it reaches out of the other."""
        return max(
            other.west - self.west, other.south - self.south, self.east - other.east, self.north - other.north, 0
        )

    def union(self, other: "Box") -> "Box":
        west, south = min(self.west, other.west), min(self.south, other.south)
        return Box(west, south, max(self.east, other.east), max(self.north, other.north))


class TextStatistics(Model):
    top: dict[str, float] = pydantic.Field(default_factory=dict)
    """The commonest values, with their shares of the filled cells."""
    patterns: dict[str, float] = pydantic.Field(default_factory=dict)
    """The commonest spellings (`9` for digits, `A` or `a` for letters), with their shares."""


class ShapeStatistics(Model):
    extent: Box | None = None
    invalid_share: float = 0
    clockwise_share: float | None = None
    """Of the outer rings. None if there are none, or if a spec fixes their winding."""
