"""Numbers whose unit has changed, in all rows or in a good part of them."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean, median

from schemagate_dagster.domain.findings import Finding, Severity
from schemagate_dagster.drift.baseline import Baseline, ComparedField
from schemagate_dagster.drift.measures import FieldMeasures, Numbers
from schemagate_dagster.drift.paired_rows import paired_values
from schemagate_dagster.drift.wording import figure, percent

_STANDARD_ERRORS = 4
"""Chance goes so far about once in 15,000 times."""
_OUTER_ERROR = 1.5
"""An outer decile's standard error, in those of the mean."""
_ROUNDED_AWAY = 1.5
"""With this many times fewer non-zero values than usual, a larger unit has rounded the small ones to zero."""
_ONE_SIGN = 0.9
"""With more zeros or opposite signs than this leaves, the deciles do not show the values' sizes."""
_FEWEST_FREEDOMS, _WIDE_SCATTER = 3, 2
"""With fewer degrees of freedom the scatter is unknown, and is taken to be that of widely varying amounts."""
_STUDENT = 6
"""At four standard errors, Student's t is wider than the normal by roughly this over its degrees of freedom."""
_FEWEST_RATIOS = 3
"""One or two ratios can be a power of ten by chance."""
_SAME_ROW_TOLERANCE = math.log10(1.01)
"""In powers of ten. Rounding moves a row's own value by up to a percent."""
_MIDDLE_DECILE_TOLERANCE, _DECILE_TOLERANCE = math.log10(1.15), math.log10(2)
"""In powers of ten. The first keeps a factor of 12 or 60 from passing for 10 or 100. Single deciles are noisier."""
_CAUSE = "as between cents, whole amounts and thousands, or a decimal mark was lost."


def unit_jump(field: ComparedField) -> Iterator[Finding]:
    now, baseline = field.now.numbers, field.earlier_nonzero_numbers
    if not now or not _has_jumped(field):
        return
    rises = _jump(now, baseline.last) > 0
    yield field.finding(
        "unit-jump",
        Severity.VALUES,
        _describe_jump(field, now, baseline, rises),
        expected=_median_and_mean(baseline.last),
        seen=_median_and_mean(now),
        cause=f"The unit changed, {_CAUSE}",
        rows=_rows_beyond(now.median_size, rises),
    )


def _has_jumped(field: ComparedField) -> bool:
    now, baseline = field.now.numbers, field.earlier_nonzero_numbers
    if not now or not now.nonzero or not baseline:
        return False
    rises = _jump(now, baseline.last) > 0
    # Rounding to a larger unit leaves few values above zero, which must not excuse it.
    usual_share = median(before.nonzero / max(before.filled, 1) for before in field.baseline.values)
    count = now.nonzero if rises else max(now.nonzero, field.now.filled * usual_share)
    is_rounded_away = count > _ROUNDED_AWAY * now.nonzero
    scatter, limit = _scatter(baseline.values, now), field.limits.unit_jump

    def jumped(before: Numbers) -> bool:
        error = scatter * math.sqrt(1 / count + 1 / (before.nonzero * len(baseline)))
        jump = _jump(now, before) * _direction(rises)
        # A few large values move the mean and the 90th percentile. A unit moves the median too, or rounds it away.
        low, high = sorted((now.median_size, before.median_size))
        median_moved = is_rounded_away or high >= math.sqrt(limit) * low
        return median_moved and jump >= max(math.log(limit), _STANDARD_ERRORS * error)

    return baseline.is_anomaly(jumped)


def _describe_jump(field: ComparedField, now: Numbers, baseline: Baseline[Numbers], rises: bool) -> str:
    """Two files hold different amounts, so the ratio of their medians is not the unit's factor, and is never given."""
    delivery, before = baseline.entries[-1]
    larger = "larger" if rises else "smaller"
    by_row = _log_ratios(paired_values(field, delivery), rises)
    if power := _nearest_power(by_row):
        agreeing = sum(abs(ratio - power) <= _SAME_ROW_TOLERANCE for ratio in by_row)
        if agreeing > len(by_row) / 2:
            rows = f"{percent(agreeing / len(by_row))} of the rows that were compared"
            return f"is {_factor(power)} times {larger} than in delivery {delivery.delivery}, in {rows}"
    if now.median and before.median:
        measured = f"its median went from {figure(before.median)} to {figure(now.median)}"
    else:
        measured = f"its mean size went from {figure(before.mean_size)} to {figure(now.mean_size)}"
    by_decile = _log_ratios(list(zip(now.inner_deciles, before.inner_deciles, strict=True)), rises)
    if power := _nearest_power(by_decile):
        is_centred = abs(median(by_decile) - power) <= _MIDDLE_DECILE_TOLERANCE
        if is_centred and all(abs(ratio - power) <= _DECILE_TOLERANCE for ratio in by_decile):
            return f"is about {_factor(power)} times {larger} than before: {measured}"
    return f"is far {larger} than before: {measured}"


def _log_ratios(pairs: Sequence[tuple[float | None, float | None]], rises: bool) -> list[float]:
    """By how many powers of ten each value has moved in the jump's direction."""
    usable = [(abs(now), abs(before)) for now, before in pairs if now and before]
    return [(math.log10(now) - math.log10(before)) * _direction(rises) for now, before in usable]


def _nearest_power(log_ratios: Sequence[float]) -> int:
    """Zero if there is none."""
    return max(0, round(median(log_ratios))) if len(log_ratios) >= _FEWEST_RATIOS else 0


def _factor(power: int) -> str:
    return f"{10**power:,}"


def _median_and_mean(numbers: Numbers) -> str:
    return f"a median of {figure(numbers.median)}, and a mean size of {figure(numbers.mean_size)}"


def partial_jump(field: ComparedField) -> Iterator[Finding]:
    """The largest or the smallest fifth of the values has jumped, which leaves the median where it was."""
    now = _one_signed(field.now)
    baseline = field.baseline.select(_one_signed)
    if not now or not baseline or _has_jumped(field):
        return
    rises = _outer_jump(now, baseline.last, True) > _outer_jump(now, baseline.last, False)
    # Two units in one file scatter widely, so only the earlier files can say what is usual.
    scatter = _OUTER_ERROR * _scatter(baseline.values)

    def jumped(before: Numbers) -> bool:
        error = scatter * math.sqrt(1 / now.nonzero + 1 / (before.nonzero * len(baseline)))
        return _outer_jump(now, before, rises) >= max(math.log(field.limits.unit_jump), _STANDARD_ERRORS * error)

    if baseline.is_anomaly(jumped):
        _, usual_edge = _outer_deciles(baseline.last, rises)
        _, edge = _outer_deciles(now, rises)
        larger, or_more = ("larger", "or more") if rises else ("smaller", "or less")
        yield field.finding(
            "unit-jump",
            Severity.VALUES,
            f"is far {larger} than before in a part of the rows",
            expected=f"a fifth of the values with a size of {figure(usual_edge)} {or_more}",
            seen=f"a fifth with a size of {figure(edge)} {or_more}",
            cause=f"Some rows are in another unit, {_CAUSE}",
            rows=_rows_beyond(edge, rises),
        )


def _direction(rises: bool) -> int:
    return 1 if rises else -1


def _rows_beyond(size: float, rises: bool) -> str:
    return f"abs(cell) >= {size}" if rises else f"cell <> 0 AND abs(cell) <= {size}"


def _one_signed(measures: FieldMeasures) -> Numbers | None:
    numbers = measures.numbers
    alike = max(numbers.negative, numbers.nonzero - numbers.negative) if numbers else 0
    return numbers if alike >= _ONE_SIGN * measures.filled else None


def _outer_deciles(numbers: Numbers, largest: bool) -> list[float]:
    """The sizes that cut off the outermost tenth and fifth."""
    return sorted(map(abs, numbers.inner_deciles), reverse=largest)[:2]


def _outer_jump(now: Numbers, before: Numbers, rises: bool) -> float:
    """The logarithm of how far both outer deciles have moved outwards."""
    pairs = zip(_outer_deciles(now, rises), _outer_deciles(before, rises), strict=True)
    return min((math.log(a) - math.log(b)) * _direction(rises) if a and b else 0 for a, b in pairs)


def _scatter(earlier: Sequence[Numbers], *more: Numbers) -> float:
    """The standard deviation of a value's logarithm, widened as Student's t is when few values show it."""
    middles = [math.log(before.median_size) for before in earlier if before.median_size]
    within = sum((each.nonzero - 1) * each.spread**2 for each in (*more, *earlier))
    between = sum((middle - fmean(middles)) ** 2 for middle in middles)
    freedom = sum(each.nonzero for each in (*more, *earlier)) - 2
    if freedom < _FEWEST_FREEDOMS:
        return _WIDE_SCATTER
    return math.sqrt((within + between) / freedom) * (1 + _STUDENT / freedom)


def _jump(now: Numbers, before: Numbers) -> float:
    """The logarithm of the middle one of three ratios, so that neither an outlier nor many zeros decide."""
    ratios = [math.log(a) - math.log(b) for a, b in zip(now.sizes, before.sizes, strict=True) if a and b]
    if before.median and not now.high_size:
        ratios.append(-math.inf)
    if len(ratios) == len(now.sizes):
        return median(ratios)
    return min(ratios, key=abs, default=0)
