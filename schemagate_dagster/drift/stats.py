"""The few statistics that the checks share."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

T = TypeVar("T")

_SIGNIFICANT_G = 14
"""A G statistic that chance reaches about once in 5,000 times."""
_EMPTY_BIN = 0.01
"""The share that an empty bin counts as, since the index takes its logarithm."""


def deciles(ordered: Sequence[T]) -> tuple[T, ...]:
    return tuple(ordered[round(step * (len(ordered) - 1) / 10)] for step in range(11))


def is_significant(share: float, size: float, other_share: float, other_size: float) -> bool:
    """Whether two shares differ by more than samples of these sizes explain, by a G-test."""
    if not size or not other_size:
        return False
    pooled = (share * size + other_share * other_size) / (size + other_size)

    def divergence(seen: float) -> float:
        return sum(p * math.log(p / q) for p, q in ((seen, pooled), (1 - seen, 1 - pooled)) if p > 0 and q > 0)

    return 2 * (size * divergence(share) + other_size * divergence(other_share)) >= _SIGNIFICANT_G


def is_majority(votes: Sequence[bool]) -> bool:
    return sum(votes) > len(votes) / 2


def overlap(one: Mapping[str, float], other: Mapping[str, float]) -> float:
    """From 0 to 1: how much of the smaller of two partial tables of shares is also in the other."""
    whole = min(sum(one.values()), sum(other.values()))
    return sum(min(share, other.get(key, 0)) for key, share in one.items()) / whole if whole else 0


def relative_gap(one: Sequence[float], other: Sequence[float]) -> float:
    """From 0 to 1, in any unit: how far apart two lists of deciles are. The extremes are too noisy to count."""
    gaps = [abs(a - b) / (abs(a) + abs(b)) for a, b in zip(one[1:-1], other[1:-1], strict=True) if a or b]
    return sum(gaps) / len(gaps) if gaps else 0


def psi(shares: Sequence[float], usual: Sequence[float]) -> float:
    """The population stability index."""
    floored = ((max(a, _EMPTY_BIN), max(b, _EMPTY_BIN)) for a, b in zip(shares, usual, strict=True))
    return sum((a - b) * math.log(a / b) for a, b in floored)


def shares_between(edges: Sequence[float], of_deciles: Sequence[float]) -> list[float]:
    """The shares below, between and above `edges`, of the numbers that have these deciles."""

    def up_to(edge: float) -> float:
        at = bisect_right(of_deciles, edge)
        if at == 0:
            return 0
        if at == len(of_deciles):
            return 1
        low, high = of_deciles[at - 1], of_deciles[at]
        return (at - 1 + (edge - low) / (high - low)) / 10

    return [high - low for low, high in pairwise([0.0, *map(up_to, edges), 1.0])]
