"""Changes to one field's values that hold a delivery."""

import math
from collections.abc import Callable, Iterator
from datetime import date
from itertools import pairwise
from statistics import fmean

from schemagate_dagster.domain.findings import Finding, Severity
from schemagate_dagster.domain.statistics import MEDIAN
from schemagate_dagster.domain.wording import listed
from schemagate_dagster.drift.baseline import Baseline, ComparedField
from schemagate_dagster.drift.measures import Dates, FieldMeasures, Numbers, Texts
from schemagate_dagster.drift.stats import is_significant
from schemagate_dagster.drift.text_kinds import TextKind, kind_of
from schemagate_dagster.drift.wording import figure, percent, typical
from schemagate_dagster.values.parsing.words import MISSING

_SEVERAL = 5
"""So many values are more than a few strays."""
_MANY = 20
"""So many rows do not share one value by chance."""
_SEVERAL_IN_ALL = 10
"""The same, over all deliveries of the baseline."""
_NEARLY_ALL = 0.9
"""It leaves room for a few odd cells."""
_MOST = 0.5
_SIGNS_OF_LOST_ZEROS = 2
"""Of three. Each alone has a harmless explanation."""
_STRAY_DAYS, _STRAY_FACTOR = 7, 10
"""Dates must lie so many days out on average, and so many times as far as with day and month exchanged."""
_MONTH, _LONG_WEEKEND = 31, 3
"""In days: the step of a feed whose pace is unknown, and the slack after any step."""
_PLACEHOLDERS = frozenset({*MISSING, "#ref!", "#value!", "#name?", "undefined", "[object object]"})


def emptied(field: ComparedField) -> Iterator[Finding]:
    if _has_vanished(field, _filled):
        yield field.finding(
            "column-emptied",
            Severity.VALUES,
            f"is now empty in {percent(1 - field.now.filled_share)} of the rows",
            expected=f"{percent(field.baseline.last.filled_share)} filled",
            seen=f"{percent(field.now.filled_share)} filled",
            cause="The sender's export lost this column's source, or its values moved to another column.",
            rows="cell IS NULL",
        )


def zeroed(field: ComparedField) -> Iterator[Finding]:
    now, last = field.now, field.baseline.last
    if now.numbers and _has_vanished(field, _nonzero) and not _has_vanished(field, _filled):
        yield field.finding(
            "column-zeroed",
            Severity.VALUES,
            f"is now zero in {percent(1 - now.nonzero / now.filled)} of its filled rows",
            expected=f"{percent(last.nonzero / last.rows)} of the rows with a number other than zero",
            seen=percent(now.nonzero / now.rows),
            cause="A failed formula or lookup wrote zeros, or a larger unit rounded the values away.",
            rows="cell = 0",
        )


def defaulted(field: ComparedField) -> Iterator[Finding]:
    """One value in place of the real ones empties a column too. Zero has its own finding."""
    now = field.now
    if now.numbers and now.numbers.minimum == now.numbers.maximum != 0:
        value, varied = figure(now.numbers.minimum), _is_varied
    elif now.texts and all(text.lower() in _PLACEHOLDERS for text in now.texts.top):
        value, varied = listed(list(now.texts.top)), _has_real_texts
    else:
        return
    if now.filled >= _MANY and field.baseline.is_anomaly(varied):
        yield field.finding(
            "column-emptied",
            Severity.VALUES,
            f"now holds nothing but {value}",
            expected="values that differ from row to row" if now.numbers else "real values",
            seen=f"{value} in every filled row",
            cause="A failed lookup or a default took the place of the values, or one cell was copied down.",
            rows="cell IS NOT NULL",
        )


def _is_varied(measures: FieldMeasures) -> bool:
    """More than a few codes or list prices, of which one alone may well turn up."""
    return bool(measures.numbers and len(set(measures.numbers.deciles)) > _SEVERAL)


def _has_real_texts(measures: FieldMeasures) -> bool:
    return _real_share(measures) >= _NEARLY_ALL


def _real_share(measures: FieldMeasures) -> float:
    """Of the rows, those with a text that is no placeholder."""
    top = measures.texts.top if measures.texts else {}
    unreal = sum(share for text, share in top.items() if text.lower() in _PLACEHOLDERS)
    return measures.filled_share * (1 - unreal)


def _filled(measures: FieldMeasures) -> int:
    return measures.filled


def _nonzero(measures: FieldMeasures) -> int:
    return measures.nonzero


def _has_vanished(field: ComparedField, count: Callable[[FieldMeasures], int]) -> bool:
    now, limits = field.now, field.limits
    share = count(now) / now.rows
    # Even sparse numbers do not vanish at once, if every delivery had several.
    counts = [count(before) if before.numbers else 0 for before in field.baseline.values]
    plenty = min(counts) >= _SEVERAL and sum(counts) >= _SEVERAL_IN_ALL

    def fell(before: FieldMeasures) -> bool:
        usual = count(before) / before.rows
        return (
            (usual >= limits.usually_filled or plenty)
            and share <= limits.emptied * usual
            and is_significant(share, now.rows, usual, before.rows * len(field.baseline))
        )

    return field.baseline.is_anomaly(fell)


def sign_flip(field: ComparedField) -> Iterator[Finding]:
    now = field.now.numbers
    baseline = field.earlier_nonzero_numbers
    if not now or not now.nonzero:
        return
    share = now.negative / now.nonzero
    is_negative = share > _MOST

    def flipped(before: Numbers) -> bool:
        usual = before.negative / before.nonzero
        return (
            abs(share - usual) >= field.limits.sign_flip
            and is_negative != (usual > _MOST)
            and is_significant(share, now.nonzero, usual, before.nonzero * len(baseline))
        )

    if baseline.is_anomaly(flipped):
        yield field.finding(
            "sign-flip",
            Severity.VALUES,
            f"has changed sign: it is now mostly {'negative' if is_negative else 'positive'}",
            expected=f"{percent(baseline.last.negative / baseline.last.nonzero)} negative",
            seen=f"{percent(share)} negative",
            cause="The sender exchanged debit and credit, or sent reversals in place of entries.",
            rows="cell < 0" if is_negative else "cell > 0",
        )


def zeros_lost(field: ComparedField) -> Iterator[Finding]:
    now = field.now.texts
    if not now or now.zero_padded:
        return
    baseline = field.baseline.select(lambda before: (before.texts, before.filled) if before.texts else None)
    shortest = min(_digit_counts(now), default=math.inf)

    def lost(earlier: tuple[Texts, int]) -> bool:
        before, filled = earlier
        # A counter that passes 0999 also loses its zero, but keeps its width.
        narrower = shortest < min(_digit_counts(before), default=0)
        without_zeros = {value.lstrip("0") for value in before.top if value.isdigit()}
        stripped = any(value in now.top and value not in before.top for value in without_zeros)
        unlikely = is_significant(0, field.now.filled, before.zero_padded, filled * len(baseline))
        return bool(before.zero_padded) and narrower + stripped + unlikely >= _SIGNS_OF_LOST_ZEROS

    if baseline.is_anomaly(lost):
        before = baseline.last[0]
        padded = [value for value in before.top if value.isdigit() and value.startswith("0")]
        yield field.finding(
            "zeros-lost",
            Severity.VALUES,
            "has lost its leading zeros",
            expected=f"{percent(before.zero_padded)} with a leading zero" + (f": {listed(padded)}" if padded else ""),
            seen="none with a leading zero",
            cause="The file passed through a spreadsheet that took these identifiers for numbers.",
            rows=f"length(cell) = {shortest}" if shortest < math.inf else "cell IS NOT NULL",
        )


def _digit_counts(texts: Texts) -> list[int]:
    return [len(pattern) for pattern in texts.patterns if pattern.isdigit()]


def kind_changed(field: ComparedField) -> Iterator[Finding]:
    """Names that became codes, or the reverse."""

    def kind(measures: FieldMeasures) -> TextKind | None:
        texts = measures.texts if measures.type == "string" else None
        is_filled = _real_share(measures) >= field.limits.usually_filled
        return kind_of(texts.patterns, texts.lengths[MEDIAN]) if texts and is_filled else None

    now, holds = field.now, kind(field.now)
    top = now.texts.top if now.texts else {}

    def differs(before: FieldMeasures) -> bool:
        # A file about `US` alone has no new kind of country.
        known = sum(share for text, share in top.items() if before.texts and text in before.texts.top)
        is_other = kind(before) not in (holds, None) and known < _MOST
        earlier_cells = before.filled * len(field.baseline)
        return is_other and is_significant(_NEARLY_ALL, now.filled, 1 - _NEARLY_ALL, earlier_cells)

    if holds and field.baseline.is_anomaly(differs):
        yield field.finding(
            "kind-changed",
            Severity.VALUES,
            f"now holds {holds}, where it held {kind(field.baseline.last)}",
            expected=typical(field.baseline.last),
            seen=typical(now),
            cause="The export writes codes in place of names, or the reverse, or another column has this header.",
            rows="cell IS NOT NULL",
        )


def dates_exchanged(field: ComparedField) -> Iterator[Finding]:
    """Dates that all parse, but that follow on from the last delivery only with day and month exchanged."""
    now, baseline = field.now.dates, field.baseline.select(lambda before: before.dates)
    if not now or not baseline or now.exchanged == now.deciles:
        return
    first = min(before.deciles[1] for before in baseline.values[-2:])
    last = baseline.last.deciles[-2] + _days_ahead(field, baseline)

    def stray(days: tuple[int, ...]) -> float:
        return fmean(max(first - day, day - last, 0) for day in days[1:-1])

    if stray(now.deciles) >= max(_STRAY_DAYS, _STRAY_FACTOR * stray(now.exchanged)):
        low, high = date.fromordinal(first), date.fromordinal(min(last, date.max.toordinal()))
        yield field.finding(
            "dates-exchanged",
            Severity.VALUES,
            "follows on from the last delivery only if day and month are exchanged",
            expected=f"dates from about {low} to {high}",
            seen=f"dates from {date.fromordinal(now.deciles[0])} to {date.fromordinal(now.deciles[-1])}",
            cause="The file was saved under another locale. A release publishes the dates as they are seen here.",
            rows=f"cell::DATE NOT BETWEEN '{low}' AND '{high}'",
        )


def _days_ahead(field: ComparedField, baseline: Baseline[Dates]) -> int:
    """How far past the last delivery's dates the current ones may well lie."""
    previous, dates = baseline.entries[-1]
    steps = [abs(b.median - a.median) for a, b in pairwise(baseline.values)]
    if not steps and not (previous.dated and field.delivery.dated):
        steps = [_MONTH]
    between_files = (field.delivery.day - previous.day).days
    within_file = dates.deciles[-2] - dates.deciles[1]
    return max(between_files, within_file, *steps) + _LONG_WEEKEND
