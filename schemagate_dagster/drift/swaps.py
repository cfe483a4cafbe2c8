"""Finds columns that hold each other's values: each fits the other's history better than its own."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, combinations
from statistics import fmean

from schemagate_dagster.domain.findings import Finding, Severity
from schemagate_dagster.drift.baseline import Baseline, ComparedField
from schemagate_dagster.drift.measures import FieldMeasures
from schemagate_dagster.drift.paired_rows import swapped_by_row
from schemagate_dagster.drift.stats import overlap, relative_gap
from schemagate_dagster.drift.wording import typical

FieldPair = tuple[ComparedField, ComparedField]
MeasuresPair = tuple[FieldMeasures, FieldMeasures]
_ALL_PAIRS_UP_TO, _NEAREST = 60, 4
"""Of more fields, all pairs would take too long, so each is compared with so many on either side of it in size."""
_FEW_VALUES = 3
"""Fewer values can pass for another column's by chance."""
_MANY_VALUES = 20
"""So many numbers do not equal another column's by chance."""
_MOVED, _FAR_APART = 0.1, 0.25
"""Gaps between two summaries: more than a healthy step, and too wide for one column to grow into the other."""
_NUMBER_NOISE, _TEXT_NOISE = 1, 0.4
"""A sample of n values fits another column better by up to this over sqrt(n), by chance alone."""
_NEGLIGIBLE = 0.05
"""A gain or an overlap that is as good as none."""
_TAKEN = 0.5
"""The share of a column's values that must be another's usual ones."""
_CLEARLY_CLOSER = 0.75
"""Exchanging two columns must shrink the sum of their gaps to this part, which growth alone does not."""
_LENGTH_WEIGHT = 2
"""Texts that are three times as long then have the full gap."""


def swaps(fields: Sequence[ComparedField]) -> Iterator[tuple[Finding, set[str]]]:
    """Each finding comes with the fields that it explains."""
    fields = [field for field in fields if field.baseline and "columns-swapped" not in field.limits.ignore]
    moved = [field for field in fields if _has_moved(field)]
    candidates = _candidate_pairs(moved)
    explained: set[str] = set()

    def may_be_misplaced(field: ComparedField) -> bool:
        return field.name not in explained and "column-misplaced" not in field.limits.ignore

    closest_first = sorted(candidates, key=lambda pair: _gap(pair[0].now, pair[1].baseline.last))
    swapped = (pair for pair in closest_first if _are_swapped(*pair))
    for one, other in chain(swapped, swapped_by_row(fields)):
        if not explained & {one.name, other.name}:
            explained |= {one.name, other.name}
            says = f"and {other.label} seem to hold each other's values"
            yield _finding("columns-swapped", one, says), {one.name, other.name}
    for one, other in [*candidates, *(pair[::-1] for pair in candidates)]:
        if may_be_misplaced(one) and _holds_values_of(one, other):
            explained.add(one.name)
            yield _finding("column-misplaced", one, f"holds the values that {other.label} used to hold"), {one.name}
    for one, other in _with_equal_numbers(moved, fields):
        if may_be_misplaced(one) and _is_copy_of(one, other):
            explained.add(one.name)
            yield _finding("column-misplaced", one, f"now holds the same numbers as {other.label}"), {one.name}


def _has_moved(field: ComparedField) -> bool:
    """A cheap test that keeps most pairs of a wide file from being compared."""
    now, last = field.now, field.baseline.last
    return bool(now.dates) or now.exceeds != last.exceeds or _gap(now, last) > _MOVED


def _candidate_pairs(fields: Sequence[ComparedField]) -> list[FieldPair]:
    """Of many fields, each goes with the next one, and with those whose last values were most like its own now."""
    if len(fields) <= _ALL_PAIRS_UP_TO:
        return list(combinations(fields, 2))
    ordered = sorted((_sort_key(field.baseline.last), at) for at, field in enumerate(fields))
    pairs = {(at - 1, at) for at in range(1, len(fields))}
    for at, field in enumerate(fields):
        place = bisect_left(ordered, (_sort_key(field.now), 0))
        nearest = ordered[max(0, place - _NEAREST) : place + _NEAREST]
        pairs |= {(min(at, other), max(at, other)) for _, other in nearest if other != at}
    return [(fields[one], fields[other]) for one, other in sorted(pairs)]


def _sort_key(measures: FieldMeasures) -> tuple[str, float, str]:
    """It sorts alike columns together."""
    if measures.numbers:
        return "numbers", measures.numbers.median, ""
    if measures.dates:
        return "dates", measures.dates.median, ""
    return "texts", 0, min(measures.texts.top) if measures.texts else ""


def _with_equal_numbers(moved: Sequence[ComparedField], fields: Sequence[ComparedField]) -> list[FieldPair]:
    equal = defaultdict(list)
    for field in fields:
        equal[field.now.numbers].append(field)
    return [(field, other) for field in moved for other in equal[field.now.numbers][:_ALL_PAIRS_UP_TO]]


def _gap(now: FieldMeasures, before: FieldMeasures) -> float:
    """From 0 for alike to 1 for nothing in common. Of texts, half is for values and half for how they are written."""
    if now.numbers and before.numbers:
        return relative_gap(now.numbers.deciles, before.numbers.deciles)
    if now.texts and before.texts:
        values = 1 - overlap(now.texts.top, before.texts.top)
        patterns = 1 - overlap(now.texts.patterns, before.texts.patterns)
        lengths = min(1, _LENGTH_WEIGHT * relative_gap(now.texts.lengths, before.texts.lengths))
        return (2 * values + patterns + lengths) / 4
    return 1


def _shared_baseline(one: ComparedField, other: ComparedField) -> Baseline[MeasuresPair]:
    others = {seen.delivery: measures for seen, measures in other.baseline.entries}
    shared = [(seen, own) for seen, own in one.baseline.entries if seen.delivery in others]
    return Baseline([(seen, (own, others[seen.delivery])) for seen, own in shared])


def _are_swapped(one: ComparedField, other: ComparedField) -> bool:
    a, b, baseline = one.now, other.now, _shared_baseline(one, other)

    def reversed_order(before: MeasuresPair) -> bool:
        was_a, was_b = before
        rose = other.name in a.exceeds and one.name in was_b.exceeds
        fell = one.name in b.exceeds and other.name in was_a.exceeds
        return rose or fell

    def gains(before: MeasuresPair) -> tuple[float, float]:
        """How much better each fits the other's history than its own."""
        was_a, was_b = before
        return _gap(a, was_a) - _gap(a, was_b), _gap(b, was_b) - _gap(b, was_a)

    def gap_if_swapped(before: MeasuresPair) -> float:
        was_a, was_b = before
        return _gap(a, was_b) + _gap(b, was_a)

    def fit_each_other(before: MeasuresPair) -> bool:
        fewest = min(each.filled for each in (a, b, *before))
        if fewest < _FEW_VALUES:
            return False
        noise = _NUMBER_NOISE if a.numbers else _TEXT_NOISE
        least_gain = _MOVED + noise / math.sqrt(fewest)
        gain = gains(before)
        if a.numbers:
            return sum(gain) >= gap_if_swapped(before) and min(gain) >= least_gain
        return min(gain) > _NEGLIGIBLE and fmean(gain) >= least_gain

    if not baseline.is_anomaly(reversed_order):
        return baseline.is_anomaly(fit_each_other)
    # One column that jumps past another also reverses their order, but leaves the other as it was.
    if a.dates or min(gains(baseline.last)) > 0:
        return True
    # Growth can hide a swap of two close columns from each one's own gap, but not from their sum.
    last_a, last_b = baseline.last
    return gap_if_swapped(baseline.last) < _CLEARLY_CLOSER * (_gap(a, last_a) + _gap(b, last_b))


def _holds_values_of(one: ComparedField, other: ComparedField) -> bool:
    """Text that moved along by a column, or round three of them."""
    now = one.now.texts

    def taken(before: MeasuresPair) -> bool:
        own, others = before[0].texts, before[1].texts
        if not now or not own or not others or len(now.top) < _FEW_VALUES:
            return False
        is_foreign = overlap(now.top, own.top) + overlap(own.top, others.top) <= _NEGLIGIBLE
        return is_foreign and overlap(now.top, others.top) >= _TAKEN

    return _shared_baseline(one, other).is_anomaly(taken)


def _is_copy_of(one: ComparedField, other: ComparedField) -> bool:
    """Only columns that were far apart: a gross amount may well equal the net one."""
    now = one.now.numbers
    if not now or now != other.now.numbers or now.nonzero < _MANY_VALUES or len(set(now.deciles)) <= _FEW_VALUES:
        return False

    def copied(before: MeasuresPair) -> bool:
        own, others = before
        return _gap(own, others) >= _FAR_APART and _gap(one.now, own) > _gap(one.now, others)

    return _shared_baseline(one, other).is_anomaly(copied)


def _finding(kind: str, field: ComparedField, says: str) -> Finding:
    return field.finding(
        kind,
        Severity.VALUES,
        says,
        expected=typical(field.baseline.last),
        seen=typical(field.now),
        cause="The sender moved the columns and left the headers where they were.",
        rows="cell IS NOT NULL",
    )
