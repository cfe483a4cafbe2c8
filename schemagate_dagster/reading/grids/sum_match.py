"""Compares the numbers of one row with sums of other rows, column by column."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from schemagate_dagster.domain.reading_rules import ABOUT
from schemagate_dagster.reading.grids.amounts import FLOAT_ERROR, Amounts, significant_digits

_NEARLY_ZERO = 1e-9
"""What is left of floats that cancel out."""
_MAY_DROP_CENTS = 1000
"""A whole total of this size may have been rounded from one with decimals."""


class Bounds(NamedTuple):
    """For each column, the range of the other rows, within which an average or a rate would lie."""

    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class Match:
    """Columns are known by their places in the table."""

    stated: dict[int, float]
    sums: dict[int, float]
    terms: dict[int, int]
    """How many numbers other than zero each sum has."""
    exact: frozenset[int]
    near: frozenset[int]
    """About the sum, or exactly."""
    wrong: frozenset[int]
    """Neither near the sum, nor a possible average, rate or count."""
    highest: frozenset[int]
    """Clearly above every one of the others, as a total of several is."""

    @property
    def is_exact(self) -> bool:
        return bool(self.exact) and not self.wrong and self.near == self.exact

    @property
    def is_about(self) -> bool:
        return len(self.near) > len(self.wrong)

    @property
    def rows(self) -> int:
        return max((self.terms[at] for at in self.near), default=0)

    @property
    def digits(self) -> int:
        """The most significant digits that agree. Chance makes 10 + 20 = 30 often, and 12.50 + 7.25 = 19.75 seldom."""
        return max((significant_digits(self.stated[at]) for at in self.exact), default=0)

    @property
    def quality(self) -> tuple[bool, int, bool]:
        return self.is_exact, len(self.near) - len(self.wrong), any(self.terms.values())


def best_match(amounts: Amounts, own: np.ndarray, runs: np.ndarray, bounds: Bounds) -> Match:
    """The run of rows that fits `own` best. A run is a pair: each column's sum, and its number of terms."""
    sums, terms = runs[:, 0], runs[:, 1]
    gap = np.abs(sums - own)
    stated = ~np.isnan(own) & ((own != 0) | (terms > 0))
    exact = stated & (gap <= _tolerance(own, sums, terms, amounts.step))
    near = exact | (stated & (gap <= ABOUT * np.abs(sums)))
    may_be_average = (bounds.low <= own) & (own <= bounds.high)
    may_be_count = own == terms
    wrong = stated & ~near & ~may_be_average & ~may_be_count
    highest = np.abs(own) * (1 - 2 * ABOUT) > np.maximum(np.abs(bounds.low), np.abs(bounds.high))

    # An exact column is also near, so it scores three. Of equals, a run that is not empty wins.
    scores = 2 * exact.sum(axis=1) + near.sum(axis=1) - wrong.sum(axis=1) + 0.5 * terms.any(axis=1)
    best = int(np.argmax(scores))

    def columns_where(marks: np.ndarray) -> frozenset[int]:
        return frozenset(amounts.columns[at] for at in np.flatnonzero(marks))

    return Match(
        stated=dict(zip(amounts.columns, own.tolist(), strict=True)),
        sums=dict(zip(amounts.columns, sums[best].tolist(), strict=True)),
        terms=dict(zip(amounts.columns, terms[best].astype(int).tolist(), strict=True)),
        exact=columns_where(exact[best]),
        near=columns_where(near[best]),
        wrong=columns_where(wrong[best]),
        highest=columns_where(highest),
    )


def _tolerance(own: np.ndarray, sums: np.ndarray, terms: np.ndarray, step: float) -> np.ndarray:
    """Rows and total may each have been rounded for display. Whole numbers must add up exactly."""
    total_is_whole = own == own.round()
    both_are_whole = total_is_whole & np.isclose(sums, sums.round(), FLOAT_ERROR, _NEARLY_ZERO)
    rounding_of_rows = np.sqrt(terms) / 2 * step  # Errors of up to half a step mostly cancel out.
    rounding_of_total = np.where(total_is_whole & (np.abs(own) >= _MAY_DROP_CENTS), 0.5, 0)
    rounding = np.where(both_are_whole, 0, np.maximum(rounding_of_rows, rounding_of_total))
    return np.asarray(rounding + FLOAT_ERROR * np.abs(sums) + _NEARLY_ZERO)
