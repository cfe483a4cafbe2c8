"""Where the marks of each plot go. `templates/plots.html` draws them as SVG."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from schemagate_dagster.domain.statistics import MEDIAN
from schemagate_dagster.drift import wording as findings
from schemagate_dagster.web.wording import figure

_LOG_BEYOND = 200
"""If sizes differ by more than this factor, a linear axis would squeeze the smaller into a dot."""
_TICK_GAP = 0.17
"""The part of an axis that a label takes."""
_FEWEST_TICKS = 3
_MOST_PAIRS = 7
_POWERS = [10.0**power for power in range(-6, 16)]


@dataclass(frozen=True)
class Mark:
    """Places count from 0 to 1."""

    label: str
    text: str
    places: Sequence[float]
    current: bool = False


@dataclass(frozen=True)
class Plot:
    kind: str
    """The macro that draws it."""
    title: str
    marks: Sequence[Mark]
    ticks: Sequence[tuple[float, str]] = ()
    note: str = ""


def ranges(
    title: str, deciles: Sequence[tuple[str, Sequence[float]]], spell_date: Callable[[float], str] | None = None
) -> Plot:
    """One line for each delivery on a common axis. The last is the one under review."""
    values = [value for _, each in deciles for value in each]
    sizes = [abs(each[at]) for _, each in deciles for at in (0, MEDIAN, -1) if each[at]]
    is_log = not spell_date and bool(sizes) and max(sizes) / min(sizes) > _LOG_BEYOND
    smallest = min((abs(value) for value in values if value), default=1)
    unit = 10.0 ** math.floor(math.log10(smallest))

    def scaled(value: float) -> float:
        return math.asinh(value / unit) if is_log else value

    low, high = min(values), max(values)
    span = scaled(high) - scaled(low)

    def place(value: float) -> float:
        return (scaled(value) - scaled(low)) / span if 0 < span < math.inf else 0.5

    # A median is written as the finding above the plot writes it.
    spell_median, spell_tick = spell_date or findings.figure, spell_date or figure
    marks = [
        Mark(label, spell_median(each[MEDIAN]), [place(value) for value in each], at == len(deciles) - 1)
        for at, (label, each) in enumerate(deciles)
    ]
    ticks = [(place(low), spell_tick(low))]
    between = [] if spell_date else _round_numbers(low, high, is_log)
    for value in between:
        if ticks[-1][0] + _TICK_GAP < place(value) < 1 - _TICK_GAP:
            ticks.append((place(value), spell_tick(value)))
    if high > low:
        ticks.append((1.0, spell_tick(high)))
    note = "The dot and the figure are the whole file's median, the bar its middle 80%, the line all its values."
    if is_log:
        note += " The scale is logarithmic."
    return Plot("ranges", title, marks, ticks, note)


def bars(title: str, values: Sequence[tuple[str, float]], shares: bool = False) -> Plot:
    """One bar for each delivery. The last is the one under review."""
    largest = max(value for _, value in values) or 1
    top = 1 if shares else largest
    marks = [
        Mark(label, f"{value:.0%}" if shares else f"{value:,.0f}", [value / top], at == len(values) - 1)
        for at, (label, value) in enumerate(values)
    ]
    return Plot("bars", title, marks)


def pairs(title: str, before: dict[str, float], now: dict[str, float]) -> Plot:
    """The shares that moved most."""
    shares = {key: (before.get(key, 0), now.get(key, 0)) for key in before | now}
    moved = sorted(shares, key=lambda key: -abs(shares[key][0] - shares[key][1]))[:_MOST_PAIRS]
    top = max((max(shares[key]) for key in moved), default=0) or 1
    marks = [Mark(key, "{:.0%} → {:.0%}".format(*shares[key]), [s / top for s in shares[key]]) for key in moved]
    return Plot("pairs", title, marks, note="Grey is the delivery before, orange this one.")


def trend(title: str, values: Sequence[tuple[str, float, bool]], shares: bool = False) -> Plot:
    """Columns in order of date. The flag marks a delivery that is held."""
    spell = "{:.1%}".format if shares else "{:,.0f}".format
    top = max(value for _, value, _ in values) or 1
    marks = [Mark(label, spell(value), [value / top], held) for label, value, held in values]
    return Plot("trend", title, marks, [(0, "0"), (1, spell(top))])


def _round_numbers(low: float, high: float, is_log: bool) -> list[float]:
    if is_log:
        negative = [-power for power in reversed(_POWERS)]
        return [value for value in (*negative, 0, *_POWERS) if low < value < high]
    if not 0 < high - low < math.inf:
        return []
    step = 10.0 ** math.floor(math.log10(high - low))
    if (high - low) / step < _FEWEST_TICKS:
        step /= 2
    return [step * n for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
