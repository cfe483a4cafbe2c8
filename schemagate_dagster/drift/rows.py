"""Checks of a delivery's rows as a whole: none, too few, too many, doubled."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from statistics import median, median_high

from schemagate_dagster.domain.findings import Example, Finding, Severity
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.thresholds import LONGEST_HISTORY, DriftSettings
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.drift.baseline import Baseline, Observed
from schemagate_dagster.drift.measures import Measures
from schemagate_dagster.drift.stats import is_significant
from schemagate_dagster.drift.wording import EXAMPLES, figure, percent
from schemagate_dagster.engine import Engine, identifier, parquet

_SEASON_DAYS = 35
"""Five of each weekday, so that a holiday or two do not set its usual size."""
_DAILY_DAYS = 4
"""So many dates show whether a feed is daily."""
_STEADY_DELIVERIES, _STEADY_RANGE = 3, 0.1
"""A feed's size is steady if so many deliveries lie within this part of it."""
_COUNT_ERRORS = 3
"""Standard errors, which chance passes about once in 400 times."""
_NOISE_ERRORS = 2.5
"""Of a feed whose size varies, under 1% of the deliveries fall short by more standard deviations."""
_STEP_TO_DEVIATION = 1.05
"""The median step between two normal values is 0.95 of their standard deviation."""
_ALL_TWICE = 0.5
"""The share of copies if every row is there twice. Without a baseline, nothing less is reported."""
_NOISE_DELIVERIES = range(8, 30)
"""How many deliveries it takes to tell how much a feed's size varies, and how many are used at most."""


def no_rows(current: Observed, earlier: Sequence[Observed]) -> Finding:
    answered = any(seen.released for seen in takewhile(lambda seen: not seen.rows, reversed(earlier)))
    if records := current.measured.records:
        summary, seen = "None of the file's rows would load.", f"{counted(records, 'row')}, all rejected or skipped"
        cause = "See why the rows are rejected, or which filter of the spec skips them."
    else:
        summary, seen = "The file has a header and no rows.", "no rows"
        cause = "The export failed or its filter matched nothing. If that is ordinary here, set the feed's allow_empty."
    severity = Severity.WARNING if answered else Severity.VALUES
    return Finding(
        kind="no-rows", severity=severity, summary=summary, expected="at least one row", seen=seen, cause=cause
    )


def row_count(current: Observed, earlier: Sequence[Observed], settings: DriftSettings) -> Iterator[Finding]:
    expected = _on_weekday_of(current, earlier)
    baseline = Baseline(expected[-settings.history :])
    if not baseline:
        return
    rows, usual = current.rows, median(baseline.values)
    # A count of events varies by its square root. A list of the same things each time does not.
    spread = max(baseline.values) - min(baseline.values)
    steady = len(baseline) >= _STEADY_DELIVERIES and spread <= _STEADY_RANGE * usual
    floor = min(settings.few_rows, math.exp(-_NOISE_ERRORS * _noise([count for _, count in expected])))

    def apart(count: float) -> bool:
        return steady or abs(count - rows) > _COUNT_ERRORS * math.sqrt(count)

    def is_too_few(count: float) -> bool:
        return rows < floor * count and apart(count)

    def has_changed(count: float) -> bool:
        return max(rows / count, count / rows) >= settings.row_change and apart(count)

    if "too-few-rows" not in settings.ignore and baseline.is_anomaly(is_too_few):
        kind, severity = "too-few-rows", Severity.VALUES
        cause = "The export was cut short or filtered, or it covers only a part of the period."
    elif baseline.is_anomaly(has_changed):
        kind, severity = "row-count", Severity.WARNING
        cause = "A busier or quieter period, or a change in what the export covers."
    else:
        return
    yield Finding(
        kind=kind,
        severity=severity,
        summary=f"The delivery has {counted(rows, 'row')}, where about {usual:,.0f} are usual.",
        expected=f"about {usual:,.0f} rows",
        seen=f"{counted(rows, 'row')}, {figure(rows / usual)} times that",
        cause=cause,
    )


def _on_weekday_of(current: Observed, earlier: Sequence[Observed]) -> list[tuple[Observed, float]]:
    """The last deliveries' row counts, each as it would have been on the current one's weekday if the feed is daily."""
    recent = earlier[-LONGEST_HISTORY:]
    season = [seen for seen in earlier if (current.day - seen.day).days <= _SEASON_DAYS]
    counts = defaultdict(list)
    for seen in season:
        counts[seen.day.weekday()].append(seen.rows)
    usual = {weekday: median_high(rows) for weekday, rows in counts.items()}
    days = sorted({seen.day for seen in season})
    today = usual.get(current.day.weekday())
    is_daily = len(days) >= _DAILY_DAYS and median((b - a).days for a, b in pairwise(days)) <= 1
    if not today or not is_daily:
        return [(seen, seen.rows) for seen in recent]
    return [(seen, seen.rows * today / usual.get(seen.day.weekday(), today)) for seen in recent]


def _noise(counts: Sequence[float]) -> float:
    """The standard deviation of the counts' logarithms, from their steps, so that a trend adds nothing."""
    if len(counts) < _NOISE_DELIVERIES.start:
        return 0
    steps = pairwise(counts[-_NOISE_DELIVERIES.stop :])
    return _STEP_TO_DEVIATION * median(abs(math.log(b / a)) for a, b in steps)


def doubled(
    db: Engine, current: Observed, baseline: Baseline[Measures], spec: Spec, settings: DriftSettings
) -> Iterator[Finding]:
    now = current.measured
    share = now.copies_share

    def rose(before: Measures) -> bool:
        usual = before.copies_share
        enough = share - usual >= settings.doubled_rows * (1 - usual)
        return enough and usual < share and is_significant(share, now.records, usual, before.records * len(baseline))

    is_doubled = baseline.is_anomaly(rose) if baseline else share >= _ALL_TWICE
    if is_doubled:
        usual = median(before.copies_share for before in baseline.values) if baseline else 0
        yield Finding(
            kind="rows-doubled",
            severity=Severity.VALUES if baseline else Severity.WARNING,
            summary=f"{now.copies:,} of the {now.records:,} rows are copies of other rows in the file.",
            expected=f"about {percent(usual)} copies",
            seen=f"{percent(share)} copies",
            examples=() if spec.contract.key else _copies(db, current),
            cause="The export ran twice into one file, or a join in it multiplies the rows.",
        )


def _copies(db: Engine, current: Observed) -> tuple[Example, ...]:
    cells = ", ".join(map(identifier, current.measured.fields))
    query = f"""
        SELECT _sheet, _row_number, first_value(_row_number) OVER equal FROM {parquet(current.typed())}
        WINDOW equal AS (PARTITION BY hash({cells}) ORDER BY _sheet, _row_number)
        QUALIFY row_number() OVER equal > 1 ORDER BY 1, 2 LIMIT {EXAMPLES}"""
    found = db.execute(query).fetchall()
    return tuple(Example(sheet=sheet, row=row, value=f"equals row {first}") for sheet, row, first in found)
