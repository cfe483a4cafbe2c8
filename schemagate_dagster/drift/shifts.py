"""Moderate changes to one field's values. Healthy feeds make them too often for a hold, so they only warn."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from schemagate_dagster.domain.findings import Finding, Severity
from schemagate_dagster.domain.wording import listed
from schemagate_dagster.drift.baseline import ComparedField
from schemagate_dagster.drift.measures import FieldMeasures, Texts
from schemagate_dagster.drift.measuring import SAMPLE_ROWS
from schemagate_dagster.drift.stats import is_majority, is_significant, psi, shares_between
from schemagate_dagster.drift.wording import EXAMPLES, figure, percent
from schemagate_dagster.engine import literal

_ENOUGH_VALUES = 20
"""Fewer show no distribution."""
_SEVERAL = 5
"""A smaller change in the number of distinct values is no news."""
_LEAST_SERIAL = 100
"""Smaller numbers are more likely counts than document numbers."""
_SERIAL = re.compile(r"\d{3}")
_SERIAL_GROWTH = 2
"""A counter does not grow by more than this factor from one delivery to the next."""
_NEW_SERIALS_ONE_IN = 3
"""Numbered values of which one in so many is new are identifiers, and no categories."""
_PSI_ALLOWANCE = 2
"""The index must pass its limit by this many times what it averages by chance."""
_CATEGORIES_SHOWN = 5


def null_rate(field: ComparedField) -> Iterator[Finding]:
    now = field.now

    def moved(before: FieldMeasures) -> bool:
        far = abs(now.filled_share - before.filled_share) >= field.limits.null_rate
        return far and is_significant(now.filled_share, now.rows, before.filled_share, before.rows)

    if field.baseline.is_anomaly(moved):
        usual = field.baseline.last.filled_share
        emptier = now.filled_share < usual
        yield field.finding(
            "null-rate",
            Severity.WARNING,
            f"is empty {'more' if emptier else 'less'} often than before",
            expected=f"{percent(1 - usual)} empty",
            seen=f"{percent(1 - now.filled_share)} empty",
            cause="The sender changed how this column is filled, or sent another mix of rows.",
            rows="cell IS NULL" if emptier else "cell IS NOT NULL",
        )


def distinct_count(field: ComparedField) -> Iterator[Finding]:
    now, limit = field.now, field.limits.distinct_change

    def moved(before: FieldMeasures) -> bool:
        if not now.distinct or not before.distinct or min(now.filled, before.filled) < _ENOUGH_VALUES:
            return False
        ratio = now.distinct / before.distinct
        ratios = (ratio, ratio * before.filled / now.filled)
        is_far = min(ratios) >= limit or max(ratios) <= 1 / limit
        return abs(now.distinct - before.distinct) >= _SEVERAL and is_far

    if field.baseline.is_anomaly(moved):
        last = field.baseline.last
        has_fewer = (now.distinct or 0) < (last.distinct or 0)
        yield field.finding(
            "distinct-count",
            Severity.WARNING,
            f"has far {'fewer' if has_fewer else 'more'} distinct values than before",
            expected=f"{last.distinct:,} among {last.filled:,}",
            seen=f"{now.distinct:,} among {now.filled:,}",
            cause="A default took the place of real values, or the level of detail changed.",
        )


def new_category(field: ComparedField) -> Iterator[Finding]:
    now, baseline = field.now.texts, field.baseline.select(lambda before: before.texts)
    if not now or not baseline or not all(before.is_category for before in baseline.values):
        return
    known = dict.fromkeys(value for before in reversed(baseline.values) for value in before.top)
    if not _is_open_ended(field) and (new := [value for value in now.top if value not in known]):
        share = sum(now.top[value] for value in new)
        yield field.finding(
            "new-category",
            Severity.WARNING,
            f"has {'new values' if len(new) > 1 else 'a new value'}: {listed(new)}",
            expected=f"one of {listed(known, _CATEGORIES_SHOWN)}",
            seen=f"{listed(new, _CATEGORIES_SHOWN)} in {percent(share)} of the filled rows",
            cause="The sender added a category, or spells one differently.",
            rows=f"cell::VARCHAR IN ({', '.join(map(literal, new))})",
        )


def _is_open_ended(field: ComparedField) -> bool:
    """New values are ordinary in it, as invoice numbers on invoice lines are, or a month's name."""
    now, earlier = field.now.texts, field.baseline.select(lambda before: before.texts).values
    if not now or not earlier:
        return False
    if len(earlier) > 1 and not earlier[-1].top.keys() & earlier[-2].top.keys():
        return True
    brought = [bool(_new_values(texts, earlier[:at])) for at, texts in enumerate(earlier) if at]
    if len(brought) > 1 and is_majority(brought):
        return True
    new = _new_values(now, earlier)
    written_alike = now.patterns.keys() <= {pattern for texts in earlier for pattern in texts.patterns}
    return written_alike and _NEW_SERIALS_ONE_IN * len(new) >= len(now.top) and all(map(_SERIAL.search, now.top))


def _new_values(texts: Texts, earlier: list[Texts]) -> set[str]:
    return set(texts.top).difference(*(before.top for before in earlier))


def _is_counter(field: ComparedField) -> bool:
    """Whole numbers that carry on close behind the last delivery's, as document numbers and periods do."""
    now, last = field.now.numbers, field.baseline.last.numbers
    if field.now.type != "integer" or not now or not last:
        return False
    return _LEAST_SERIAL <= last.median < now.minimum <= _SERIAL_GROWTH * last.maximum


def _usually_differs(field: ComparedField, differ: Callable[[FieldMeasures, FieldMeasures], bool]) -> bool:
    """Most accepted deliveries differed like this from the one before."""
    steps = [differ(later, before) for before, later in pairwise(field.baseline.values)]
    return len(steps) > 1 and is_majority(steps)


def distribution_shift(field: ComparedField) -> Iterator[Finding]:
    now = field.now

    def shifted(now: FieldMeasures, before: FieldMeasures) -> bool:
        shares, usual = _bins(now, before)
        if len(shares) < 2 or min(now.filled, before.filled) < _ENOUGH_VALUES:
            return False
        # Between two samples of one population, the index averages this.
        chance = (len(shares) - 1) * sum(1 / min(side.filled, SAMPLE_ROWS) for side in (now, before))
        return psi(shares, usual) > field.limits.psi + _PSI_ALLOWANCE * chance

    if _is_counter(field) or _is_open_ended(field) or _usually_differs(field, shifted):
        return
    if field.baseline.is_anomaly(lambda before: shifted(now, before)):
        last = field.baseline.last
        yield field.finding(
            "distribution-shift",
            Severity.WARNING,
            f"is distributed differently than before (PSI {psi(*_bins(now, last)):.2f})",
            expected=_described(last),
            seen=_described(now),
            cause="A real change, another mix of rows, or a unit that is close to the old one.",
        )


def _bins(now: FieldMeasures, before: FieldMeasures) -> tuple[list[float], list[float]]:
    if now.numbers and before.numbers:
        quintiles = before.numbers.inner_deciles[1::2]
        edges = sorted(set(quintiles))
        return shares_between(edges, now.numbers.deciles), shares_between(edges, before.numbers.deciles)
    if now.texts and before.texts and before.texts.is_category and now.texts.top.keys() & before.texts.top.keys():
        shares = [now.texts.top.get(value, 0) for value in before.texts.top]
        return [*shares, 1 - sum(shares)], [*before.texts.top.values(), 0]
    return [], []


def _described(measures: FieldMeasures) -> str:
    if numbers := measures.numbers:
        return f"from {figure(numbers.minimum)} to {figure(numbers.maximum)}, with a median of {figure(numbers.median)}"
    top = list(measures.texts.top.items())[:EXAMPLES] if measures.texts else []
    return ", ".join(f"'{value}' {percent(share)}" for value, share in top)


def range_exceeded(field: ComparedField) -> Iterator[Finding]:
    now, earlier = field.now.numbers, field.baseline.select(lambda before: before.numbers).values
    if not now or not earlier or sum(before.filled for before in field.baseline.values) < _ENOUGH_VALUES:
        return
    low, high = min(before.minimum for before in earlier), max(before.maximum for before in earlier)
    margin = field.limits.range_growth * (high - low)
    is_outside = now.minimum < low - margin or now.maximum > high + margin
    has_counted_on = _is_counter(field) and now.maximum <= _SERIAL_GROWTH * high
    if margin and is_outside and not has_counted_on:
        yield field.finding(
            "range-exceeded",
            Severity.WARNING,
            "has values far outside its usual range",
            expected=f"from {figure(low)} to {figure(high)}",
            seen=f"from {figure(now.minimum)} to {figure(now.maximum)}",
            cause="A typing mistake, a placeholder such as 999999, or a real outlier.",
            rows=f"cell::DOUBLE NOT BETWEEN {low - margin} AND {high + margin}",
        )
