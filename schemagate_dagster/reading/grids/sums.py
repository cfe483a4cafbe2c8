"""Adds up the rows that a total may cover. It goes by arithmetic alone, which works in every language.

The candidates cut the table into runs of rows. Walk over the candidates with running sums, and compare each with the
rows since the candidate before, since each earlier total, and since the start. Walk down for totals below their rows,
then up for those above, then down again for a grand total below those.
"""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from schemagate_dagster.domain.profile import DECIMAL_MARKS
from schemagate_dagster.reading.grids.amounts import Amounts
from schemagate_dagster.reading.grids.sum_match import Bounds, Match, best_match

_DOWN, _UP = 1, -1
_EARLIER_TOTALS = 200
"""How many earlier totals one total of totals may cover, unless it covers all."""
_FEW_ROWS = 3
"""So few rows add up to some other row too often."""


class Sums:
    """Rows are known by their numbers. Those that are `left_out` are in no sum."""

    def __init__(self, amounts: Amounts) -> None:
        self.amounts, self.columns = amounts, amounts.columns

    def matches(self, candidates: Sequence[int], not_data: Collection[int]) -> dict[int, Match]:
        """For each candidate, the run of rows above or below it that fits best."""
        search = _Search(self.amounts, sorted(candidates), not_data)
        for direction in (_DOWN, _UP, _DOWN):
            search.walk(direction)
        return search.found

    def together(self, rows: Sequence[int], left_out: Collection[int]) -> Match:
        """These rows, such as a total for each currency, taken together against the rest."""
        stated = np.nansum(self.amounts.values[:, np.isin(self.amounts.row_numbers, rows)], axis=1)
        apart = [*rows, *left_out]
        rest = [(column.sum(), np.count_nonzero(column)) for column in self.amounts.without(apart)]
        lows, highs = _extremes(self.amounts, apart)
        bounds = Bounds(lows[0] * len(rows), highs[0] * len(rows))  # Each row may have an average of its own.
        return best_match(self.amounts, stated, np.array([np.transpose(rest)]), bounds)

    def is_some_sum(self, written: str, left_out: Collection[int]) -> bool:
        sums = [column.sum() for column in self.amounts.without(left_out)]
        return self._is_among(written, sums or [0]) or self.is_credits_or_debits(written, left_out)

    def is_credits_or_debits(self, written: str, left_out: Collection[int]) -> bool:
        """Whether the number is the sum of one side of a column that has both."""
        sides = []
        for column in self.amounts.without(left_out):
            credit, debit = column[column > 0].sum(), column[column < 0].sum()
            if credit and debit:
                sides += [credit, debit]
        return bool(sides) and self._is_among(written, sides)

    def total(self, column: int, left_out: Collection[int]) -> float:
        sums = [values.sum() for values in self.amounts.without(left_out)]
        return float(sums[self.columns.index(column)])

    def _is_among(self, written: str, sums: list[float]) -> bool:
        readings = (abs(self.amounts.parsed(pa.array([written]), mark)[0]) for mark in DECIMAL_MARKS)
        return any(self.amounts.are_equal(np.abs(sums), value).any() for value in readings)


class _Search:
    """Each running sum here is a pair of arrays: every column's sum, and its number of terms."""

    def __init__(self, amounts: Amounts, candidates: list[int], not_data: Collection[int]) -> None:
        self.amounts, self.candidates, self.not_data = amounts, candidates, not_data
        places = np.searchsorted(amounts.row_numbers, candidates)
        self.own = amounts.values[:, places].T
        self.runs = _runs_between(amounts, places, left_out=[*candidates, *not_data])
        self.lows, self.highs = _extremes(amounts, not_data)
        self.found: dict[int, Match] = {}

    def walk(self, direction: int) -> None:
        zero = np.zeros_like(self.runs[0])
        # `running` leaves out every row that adds up. But one may do so by chance, as line 3 does lines 1 and 2,
        # so `whole` and `since_certain` leave out only those that are certainly not data.
        running = whole = since_certain = zero
        # What `running` was at some earlier points.
        after_last_candidate, at_totals, at_candidates = zero, [zero], list[np.ndarray]()
        for at in range(len(self.candidates))[::direction]:
            number = self.candidates[at]
            run = self.runs[at if direction == _DOWN else at + 1]
            running, whole, since_certain = running + run, whole + run, since_certain + run
            if number not in self.found or not self.found[number].is_exact:
                starts = np.array([at_totals[-1], after_last_candidate, zero, *at_totals[-_EARLIER_TOTALS:]])
                self._compare(at, np.array([since_certain, whole, *(running - starts)]), at_candidates)
            at_candidates.append(running)

            values = np.nan_to_num(self.own[at])
            own = np.array([values, values != 0])
            if number in self.not_data:
                since_certain = zero
            else:
                whole, since_certain = whole + own, since_certain + own
            match = self.found[number]
            if number in self.not_data or (match.is_exact and match.rows > 1):
                at_totals.append(running)
            else:
                running = running + own
            after_last_candidate = running

    def _compare(self, at: int, runs: np.ndarray, at_candidates: list[np.ndarray]) -> None:
        number, own, bounds = self.candidates[at], self.own[at], self._bounds(at)
        match = best_match(self.amounts, own, runs, bounds)
        is_last = 0 < len(at_candidates) == len(self.candidates) - 1
        if is_last and not match.is_exact:
            # The row at the edge may leave out its neighbours, as `EU` does `Euro area`.
            shorter = best_match(self.amounts, own, np.array(at_candidates[-2:]), bounds)
            if shorter.is_exact and shorter.rows > _FEW_ROWS:
                match = shorter
        if number not in self.found or match.quality > self.found[number].quality:
            self.found[number] = match

    def _bounds(self, at: int) -> Bounds:
        """Where the candidate is itself a column's extreme, the next one counts."""
        own, lows, highs = self.own[at], self.lows, self.highs
        if self.candidates[at] in self.not_data:
            return Bounds(lows[0], highs[0])
        low = np.where(own == lows[0], lows[1], lows[0])
        high = np.where(own == highs[0], highs[1], highs[0])
        return Bounds(low, high)


def _runs_between(amounts: Amounts, places: np.ndarray, left_out: list[int]) -> np.ndarray:
    """For the rows before, between and after these places: each column's sum, and its number of terms."""
    is_left_out, starts = np.isin(amounts.row_numbers, left_out), [0, *(places + 1)]
    runs = np.zeros((len(starts), 2, len(amounts.columns)))
    for at, column in enumerate(amounts.values):
        terms = np.where(is_left_out, 0, np.nan_to_num(column))
        terms = np.pad(terms, 1)  # A zero at each end keeps every run from being empty.
        runs[:, 0, at] = np.add.reduceat(terms, starts)
        runs[:, 1, at] = np.add.reduceat(terms != 0, starts, dtype=int)
    return runs


def _extremes(amounts: Amounts, left_out: Collection[int]) -> tuple[np.ndarray, np.ndarray]:
    """Each column's two least numbers, and its two greatest."""
    extremes = [(_two_least(column), -_two_least(-column)) for column in amounts.without(left_out)]
    lows, highs = np.transpose(extremes, (1, 2, 0))
    return lows, highs


def _two_least(values: np.ndarray) -> np.ndarray:
    return np.partition(np.append(values, [np.inf, np.inf]), 1)[:2].copy()
