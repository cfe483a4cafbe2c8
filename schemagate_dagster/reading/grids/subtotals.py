"""Finds subtotals that look just like data rows, by arithmetic alone.

In one column, add up rows until the next row equals the sum, and start again after it. If such a chain reaches
the end of the table, and its sums have enough digits to be more than chance, the rows that close them are subtotals.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from schemagate_dagster.reading.grids.amounts import Amounts, significant_digits

# How many rows a group may have. The search is first near, which is quick, and then far.
_NEAR = 100
_FAR = 10_000

_STARTS = (0, 1)
"""A grand total may stand before the first group."""
_MOST_SINGLES = 8
"""So many groups of one row show a column of repeated values, and no subtotals."""

# Significant digits that are more than chance: of all the sums of a chain together, and of one overall sum.
_CHAIN_DIGITS = 4
_OVERALL_DIGITS = 3


class _Subtotal(NamedTuple):
    place: int
    terms: int
    """How many numbers other than zero it adds up."""


def chain(amounts: Amounts) -> list[int]:
    """The numbers of rows that each add up the rows since the one before, downwards or upwards."""
    for column, direction, start in product(amounts.values, (1, -1), _STARTS):
        values = column[::direction]
        found = _chain(amounts, values, start)
        reaches_end = len(found) > 1 and found[-1].place >= len(values) - 2  # A grand total may follow.
        if reaches_end and _is_more_than_chance(values, found):
            return [int(amounts.row_numbers[::direction][each.place]) for each in found]
    return []


def overall(amounts: Amounts, name_columns: Sequence[int]) -> list[int]:
    """The rows of one name in a column, if they add up to all the others, as a country's do to its regions'."""
    for names in amounts.name_ids(name_columns):
        counts = np.bincount(names)
        if len(counts) == len(names):
            continue  # No name has several rows.
        for name, total in _names_with_half(amounts, names):
            # Totals are fewer than the rows that they add up. Half of the rows often have half of a sum by chance.
            are_fewer = counts[name] * 2 < len(names)
            if counts[name] > 1 and are_fewer and significant_digits(total) >= _OVERALL_DIGITS:
                return list(amounts.row_numbers[names == name].tolist())
    return []


def _names_with_half(amounts: Amounts, names: np.ndarray) -> Iterator[tuple[int, float]]:
    """For each column in which just one name has half of the total: that name, and its sum."""
    step, count = amounts.columns_at_once, names.max() + 1
    for start in range(0, len(amounts.columns), step):
        values = np.nan_to_num(amounts.values[start : start + step])
        # Each column has bins of its own, so that one count serves them all.
        bins = names + count * np.arange(len(values))[:, None]
        sums = np.bincount(bins.ravel(), values.ravel()).reshape(len(values), count)
        is_half = amounts.are_equal(2 * sums, sums.sum(axis=1, keepdims=True)) & (sums != 0)
        for column in np.flatnonzero(is_half.sum(axis=1) == 1):  # Two that balance are the two sides of a journal.
            is_flat_fee = len(np.unique(values[column][values[column] != 0])) == 1
            if not is_flat_fee:  # With one amount throughout, half of the rows make half of the sum.
                name = int(is_half[column].argmax())
                yield name, sums[column, name]


def ends_rule_out_totals(amounts: Amounts, first_row: int, last_row: int) -> bool:
    """Whether the ends of a long table show that neither is a total, and that no chain of subtotals begins there."""
    top = amounts.between(first_row, first_row + _FAR)
    bottom = amounts.between(last_row - _FAR, last_row)[:, ::-1]
    for values in map(np.nan_to_num, (*top, *bottom)):
        net, gross = abs(values[1:].sum()), np.abs(values[1:]).sum()
        # Where credits and debits cancel out, a total may be of any size.
        if net * 2 < gross or abs(values[0]) * 2 > net:
            return False
        for start in _STARTS:
            found = _chain(amounts, values, start)
            if _is_more_than_chance(values, found) and found[-1].place * 2 >= len(values):
                return False
    return True


def _chain(amounts: Amounts, values: np.ndarray, start: int) -> list[_Subtotal]:
    found, singles = [], 0
    while singles < _MOST_SINGLES and (size := _group_size(amounts, values[start:])):
        terms = int(np.count_nonzero(np.nan_to_num(values[start : start + size])))
        singles = max(singles - 1, 0) if terms > 1 else singles + 1
        found.append(_Subtotal(start + size, terms))
        start += size + 1
    return found


def _group_size(amounts: Amounts, values: np.ndarray) -> int:
    """How many rows come before the first that adds them up. 0 if there is none."""
    for reach in (_NEAR, _FAR):
        window = np.nan_to_num(values[:reach])
        adds_up = amounts.are_equal(window[1:], window.cumsum()[:-1]) & (window[1:] != 0)
        sizes = np.flatnonzero(adds_up)[:2] + 1
        if len(sizes):
            # Two equal amounts may open a group, whose subtotal is then the next row that adds up.
            return int(sizes[-1] if sizes[0] == 1 else sizes[0])
    return 0


def _is_more_than_chance(values: np.ndarray, found: list[_Subtotal]) -> bool:
    of_several = [each for each in found if each.terms > 1]
    # Each sum counts once, since lines numbered 1, 2, 3 make the same one again and again.
    sums = {float(values[each.place]) for each in of_several}
    return sum(map(significant_digits, sums)) >= _CHAIN_DIGITS and len(of_several) * 2 >= len(found)
