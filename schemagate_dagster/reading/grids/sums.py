"""Finds the rows that are the sums of others. It goes by arithmetic alone, which works in every language."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pyarrow as pa

from schemagate_dagster.domain.profile import DECIMAL_MARKS
from schemagate_dagster.domain.reading_rules import ABOUT
from schemagate_dagster.reading.grids.amounts import Amounts
from schemagate_dagster.reading.grids.records import Line

_EARLIER_TOTALS = 200
"""How many earlier totals one total of totals may cover, unless it covers all."""
_REACHES = (100, 10_000)
"""How far a subtotal that looks like a record is sought: first near, which is quick, and then far."""
_SINGLES = 8
"""So many groups of one row show a column of repeated values, and no subtotals."""
_FEW = 3
"""So few rows add up to some other row too often."""
_TELLING = 4
"""The significant digits that a chain of subtotals needs, all together, to be more than chance."""
_NOISE = 1e-11
"""The relative error that adding up floats may bring."""


@dataclass(frozen=True)
class Match:
    """One row against some others, column by column. Columns are known by their places in the table."""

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
        return max((_digits(self.stated[at]) for at in self.exact), default=0)


class Sums:
    def __init__(self, amounts: Amounts) -> None:
        self.amounts, self.columns, self._cent = amounts, amounts.columns, amounts.cent

    def rules_out(self, first: Line, last: Line) -> bool:
        """Whether a look at the ends of a long table shows that neither end is a total, and no subtotals begin."""
        top = self.amounts.between(first.number, first.number + _REACHES[-1])
        bottom = self.amounts.between(last.number - _REACHES[-1], last.number)[:, ::-1]
        for column in map(np.nan_to_num, (*top, *bottom)):
            # Where credits and debits cancel out, a total may be of any size.
            net, gross = abs(column[1:].sum()), np.abs(column[1:]).sum()
            if net * 2 < gross or abs(column[0]) * 2 > net:
                return False
            chains = (list(self._chain(column, start)) for start in (0, 1))
            if any(_is_telling(column, chain) and chain[-1][0] * 2 >= len(column) for chain in chains):
                return False
        return True

    def matches(self, candidates: Sequence[int], sure: Collection[int]) -> dict[int, Match]:
        """For each of these rows, the run of rows above or below it that fits best. `sure` rows are no records."""
        order, numbers = sorted(candidates), self.amounts.numbers
        places, apart = np.searchsorted(numbers, order), np.isin(numbers, [*order, *sure])
        own, (lows, highs) = self.amounts.values[:, places].T, self._ends(sure)
        # For each run of rows between two candidates: its sums, and how many numbers they have.
        between = np.zeros((len(order) + 1, 2, len(self.columns)))
        for at, column in enumerate(self.amounts.values):
            amounts = np.where(apart, 0, np.nan_to_num(column))
            # A zero at each end keeps every run from being empty.
            padded, starts = np.pad(amounts, 1), [0, *(places + 1)]
            between[:, :, at] = np.transpose(
                [np.add.reduceat(padded, starts), np.add.reduceat(padded != 0, starts, dtype=int)]
            )
        found: dict[int, Match] = {}
        totals = {at for at, number in enumerate(order) if number in sure}
        # Totals below their rows, then those above, then a grand total below those.
        for step in (1, -1, 1):
            running = np.zeros_like(between[0])
            starts, previous = [running], running
            reached: list[np.ndarray] = []
            # A row may add up by chance, as line 3 does lines 1 and 2. These sums leave out only the sure rows.
            whole = since_sure = running
            for at in range(len(order))[::step]:
                running, whole, since_sure = (each + between[at + (step < 0)] for each in (running, whole, since_sure))
                if at not in found or not found[at].is_exact:
                    spans = running - np.array([starts[-1], previous, starts[0], *starts[-_EARLIER_TOTALS:]])
                    spans = np.array([since_sure, whole, *spans])
                    # The range of the other rows, within which an average or a rate would lie.
                    low, high = (
                        np.where((own[at] == ends[0]) & (order[at] not in sure), ends[1], ends[0])
                        for ends in (lows, highs)
                    )
                    match = self._best(own[at], spans, (low, high))
                    if len(reached) == len(order) - 1 and reached and not match.is_exact:
                        # The row at the edge may leave out its neighbours, as `EU` does `Euro area`.
                        inner = self._best(own[at], np.array(reached[-2:]), (low, high))
                        match = inner if inner.is_exact and inner.rows > _FEW else match
                    found[at] = max(found.get(at, match), match, key=_quality)
                reached.append(running)
                amounts = np.array([np.nan_to_num(own[at]), np.nan_to_num(own[at]) != 0])
                if at in totals:
                    since_sure = np.zeros_like(running)
                else:
                    whole, since_sure = whole + amounts, since_sure + amounts
                if at in totals or (found[at].is_exact and found[at].rows > 1):
                    starts.append(running)
                else:
                    running = running + amounts
                previous = running
        return {order[at]: match for at, match in found.items()}

    def together(self, rows: Sequence[int], others: Collection[int]) -> Match:
        """These rows, such as a total for each currency, taken together against the rest."""
        stated = np.nansum(self.amounts.values[:, np.isin(self.amounts.numbers, rows)], axis=1)
        apart = [*rows, *others]
        rest = [(column.sum(), np.count_nonzero(column)) for column in self.amounts.without(apart)]
        # Each row may have an average or a rate of its own.
        low, high = (ends[0] * len(rows) for ends in self._ends(apart))
        return self._best(stated, np.array([np.transpose(rest)]), (low, high))

    def is_some_sum(self, written: str, others: Collection[int]) -> bool:
        sums = [column.sum() for column in self.amounts.without(others)]
        return self._is_among(written, sums or [0]) or self.is_side(written, others)

    def is_side(self, written: str, others: Collection[int]) -> bool:
        """Whether the number is the sum of a column's credits, or of its debits."""
        sides = [(column[column > 0].sum(), column[column < 0].sum()) for column in self.amounts.without(others)]
        return self._is_among(written, [side for both in sides if all(both) for side in both])

    def total(self, column: int, others: Collection[int]) -> float:
        return float([values.sum() for values in self.amounts.without(others)][self.columns.index(column)])

    def subtotals(self) -> list[int]:
        """The numbers of rows that each add up the rows since the one before, however they look."""
        for column, step, start in product(self.amounts.values, (1, -1), (0, 1)):
            values = column[::step]
            chain = list(self._chain(values, start))
            # A grand total may follow the last group.
            if len(chain) > 1 and chain[-1][0] >= len(values) - 2 and _is_telling(values, chain):
                return [int(self.amounts.numbers[::step][at]) for at, _ in chain]
        return []

    def overall(self, columns: Sequence[int]) -> list[int]:
        """The rows of one name in a column, if they add up to all the others, as a country's do to its regions'."""
        for names in self.amounts.names(columns):
            counts = np.bincount(names)
            if len(counts) == len(names):
                continue  # No name has several rows.
            for sums, halves in self._halves(names):
                # Two names that balance are the two sides of a journal.
                if halves.sum() == 1 and counts[halves][0] > 1 and _digits(sums[halves][0]) >= _FEW:
                    return list(self.amounts.numbers[names == halves.argmax()].tolist())
        return []

    def _halves(self, names: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each column in which some name has half of the total: every name's sum, and whether it is that half."""
        step, count = self.amounts.columns_at_once, names.max() + 1
        for start in range(0, len(self.columns), step):
            values = np.nan_to_num(self.amounts.values[start : start + step])
            # Each column has bins of its own, so that one count serves them all.
            bins = names + count * np.arange(len(values))[:, None]
            sums = np.bincount(bins.ravel(), values.ravel()).reshape(len(values), count)
            halves = np.isclose(2 * sums, sums.sum(axis=1, keepdims=True), _NOISE, self._cent / 2) & (sums != 0)
            yield from ((sums[at], halves[at]) for at in np.flatnonzero(halves.any(axis=1)))

    def _is_among(self, written: str, sums: list[float]) -> bool:
        stated = (abs(self.amounts.parsed(pa.array([written]), mark)[0]) for mark in DECIMAL_MARKS)
        return bool(sums) and any(np.isclose(np.abs(sums), value, _NOISE, self._cent / 2).any() for value in stated)

    def _ends(self, others: Collection[int]) -> tuple[np.ndarray, np.ndarray]:
        """For each column, its two least numbers and its two greatest."""
        ends = [(_two_least(column), -_two_least(-column)) for column in self.amounts.without(others)]
        lows, highs = np.transpose(ends, (1, 2, 0))
        return lows, highs

    def _chain(self, values: np.ndarray, start: int) -> Iterator[tuple[int, int]]:
        """Each subtotal's place, and how many numbers other than zero it adds up."""
        singles = 0
        while singles < _SINGLES and (size := self._group(values[start:])):
            terms = np.count_nonzero(np.nan_to_num(values[start : start + size]))
            singles = singles + 1 if terms < 2 else max(singles - 1, 0)
            yield start + size, int(terms)
            start += size + 1

    def _group(self, values: np.ndarray) -> int:
        """How many rows come before the first that adds them up. 0 if there is none."""
        for reach in _REACHES:
            window = np.nan_to_num(values[:reach])
            adds = np.isclose(window[1:], window.cumsum()[:-1], _NOISE, self._cent / 2) & (window[1:] != 0)
            if len(sizes := np.flatnonzero(adds)[:2] + 1):
                # Two equal amounts may open a group, whose subtotal is then the next row that adds up.
                return int(sizes[-1] if sizes[0] == 1 else sizes[0])
        return 0

    def _best(self, own: np.ndarray, spans: np.ndarray, bounds: tuple[np.ndarray, np.ndarray]) -> Match:
        sums, terms = spans[:, 0], spans[:, 1]
        gap = np.abs(sums - own)
        # Rows and total may each have been rounded for display. Whole numbers must add up exactly.
        whole = np.isclose(sums, sums.round(), _NOISE, 1e-9) & (own == own.round())
        rounding = np.where(own == own.round(), 0.5 * (np.abs(own) >= 1000), 0)
        slack = np.where(whole, 0, np.maximum(np.sqrt(terms) / 2 * self._cent, rounding)) + _NOISE * np.abs(sums) + 1e-9
        stated = ~np.isnan(own) & ((own != 0) | (terms > 0))
        exact = stated & (gap <= slack)
        near = exact | (stated & (gap <= ABOUT * np.abs(sums)))
        possible = ((bounds[0] <= own) & (own <= bounds[1])) | (own == terms)
        wrong = stated & ~near & ~possible
        at = int(np.argmax(2 * exact.sum(axis=1) + near.sum(axis=1) - wrong.sum(axis=1) + 0.5 * terms.any(axis=1)))

        def where(marks: np.ndarray) -> frozenset[int]:
            return frozenset(self.columns[place] for place in np.flatnonzero(marks[at]))

        def by_column(values: np.ndarray) -> dict[int, float]:
            return dict(zip(self.columns, values.tolist(), strict=True))

        is_highest = np.abs(own) * (1 - 2 * ABOUT) > np.maximum(*np.abs(bounds))
        highest = frozenset(self.columns[place] for place in np.flatnonzero(is_highest))
        counts = dict(zip(self.columns, terms[at].astype(int).tolist(), strict=True))
        return Match(by_column(own), by_column(sums[at]), counts, where(exact), where(near), where(wrong), highest)


def _is_telling(values: np.ndarray, chain: list[tuple[int, int]]) -> bool:
    """Each sum counts once, since lines numbered 1, 2, 3 make the same one again and again."""
    sums = {float(values[at]) for at, terms in chain if terms > 1}
    return sum(map(_digits, sums)) >= _TELLING and sum(terms > 1 for _, terms in chain) * 2 >= len(chain)


def _two_least(values: np.ndarray) -> np.ndarray:
    return np.partition(np.append(values, [np.inf, np.inf]), 1)[:2].copy()


def _quality(match: Match) -> tuple[bool, int, bool]:
    return match.is_exact, len(match.near) - len(match.wrong), any(match.terms.values())


def _digits(value: float) -> int:
    return len(f"{abs(value):.6f}".replace(".", "").strip("0"))
