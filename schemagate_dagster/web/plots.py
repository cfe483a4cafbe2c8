"""Where the marks of each plot go. `templates/plots.html` draws them as SVG."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from schemagate_dagster.web.wording import figure

_LOG_BEYOND = 200
_OUTLINE_SIZE = 300
_NUMBER = r"[-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?"
Point = tuple[float, float]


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


@dataclass(frozen=True)
class Outline:
    label: str
    note: str
    path: str
    current: bool


def ranges(title: str, deciles: Sequence[tuple[str, Sequence[float]]], spell: Callable[[float], str] = figure) -> Plot:
    """One line for each delivery on a common axis. The last is the one under review."""
    values = [value for _, each in deciles for value in each]
    sizes = [abs(each[at]) for _, each in deciles for at in (len(each) // 2, -1, 0) if each[at]]
    is_log = spell is figure and bool(sizes) and max(sizes) / min(sizes) > _LOG_BEYOND
    unit = 10.0 ** math.floor(math.log10(min((abs(v) for v in values if v), default=1)))

    def scaled(value: float) -> float:
        return math.asinh(value / unit) if is_log else value

    low, high = min(values), max(values)
    span = scaled(high) - scaled(low)

    def place(value: float) -> float:
        return (scaled(value) - scaled(low)) / span if 0 < span < math.inf else 0.5

    marks = [
        Mark(label, spell(each[len(each) // 2]), [place(value) for value in each], at == len(deciles) - 1)
        for at, (label, each) in enumerate(deciles)
    ]
    ticks = [(place(low), spell(low))]
    for value in _round_numbers(low, high, is_log) if spell is figure else ():
        if ticks[-1][0] + 0.17 < place(value) < 0.83:
            ticks.append((place(value), spell(value)))
    ticks += [(1.0, spell(high))] if high > low else []
    note = "The dot is the median, the bar the middle 80% of the values, the line all of them."
    return Plot("ranges", title, marks, ticks, note + " The scale is logarithmic." * is_log)


def bars(title: str, values: Sequence[tuple[str, float]], shares: bool = False) -> Plot:
    """One bar for each delivery. The last is the one under review."""
    top = 1 if shares else max(value for _, value in values) or 1
    marks = [
        Mark(label, f"{value:.0%}" if shares else f"{value:,.0f}", [value / top], at == len(values) - 1)
        for at, (label, value) in enumerate(values)
    ]
    return Plot("bars", title, marks)


def pairs(title: str, before: dict[str, float], now: dict[str, float]) -> Plot:
    """The shares that moved most."""
    shares = {key: (before.get(key, 0), now.get(key, 0)) for key in before | now}
    moved = sorted(shares, key=lambda key: -abs(shares[key][0] - shares[key][1]))[:7]
    top = max((max(shares[key]) for key in moved), default=0) or 1
    marks = [Mark(key, "{:.0%} → {:.0%}".format(*shares[key]), [s / top for s in shares[key]]) for key in moved]
    return Plot("pairs", title, marks, note="Grey is the delivery before, orange this one.")


def trend(title: str, values: Sequence[tuple[str, float, bool]], shares: bool = False) -> Plot:
    """Columns in order of date. The flag marks a delivery that is held."""
    spell = "{:.1%}".format if shares else "{:,.0f}".format
    top = max(value for _, value, _ in values) or 1
    marks = [Mark(label, spell(value), [value / top], held) for label, value, held in values]
    return Plot("trend", title, marks, [(0, "0"), (1, spell(top))])


def outlines(panels: Sequence[tuple[str, str, Sequence[str]]]) -> list[Outline]:
    """From WKT. Panels share one frame if they overlap, so that a moved border shows as moved."""
    drawn = [(label, note, rings) for label, note, shapes in panels if (rings := _rings(shapes))]
    boxes = [_box([point for ring in rings for point in ring]) for _, _, rings in drawn]
    if not boxes:
        return []
    overlap = all(max(box[at] for box in boxes) <= min(box[at + 2] for box in boxes) for at in (0, 1))
    shared = _box([corner for box in boxes for corner in (box[:2], box[2:])])
    return [
        Outline(
            label,
            f"{note}. x from {box[0]:.7g} to {box[2]:.7g}, y from {box[1]:.7g} to {box[3]:.7g}.",
            _path(rings, shared if overlap else box),
            label == panels[-1][0],
        )
        for (label, note, rings), box in zip(drawn, boxes, strict=True)
    ]


def _round_numbers(low: float, high: float, is_log: bool) -> list[float]:
    if is_log:
        powers = [10.0**power for power in range(-6, 16)]
        return [value for value in (*(-p for p in reversed(powers)), 0, *powers) if low < value < high]
    if not 0 < high - low < math.inf:
        return []
    step = 10.0 ** math.floor(math.log10(high - low))
    step /= 2 if (high - low) / step < 3 else 1
    return [step * n for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _rings(shapes: Sequence[str]) -> list[list[Point]]:
    rings: list[list[Point]] = []
    for shape in shapes:
        for text in re.findall(r"\(([^()]+)\)", shape):
            try:
                points = [(float(x), float(y)) for x, y in re.findall(rf"(?:^|,)\s*({_NUMBER})\s+({_NUMBER})", text)]
            except ValueError:
                continue
            if points := [point for point in points if all(abs(each) < 1e100 for each in point)]:
                rings += [[point] for point in points] if "POINT" in shape[:12].upper() else [points]
    return rings


def _box(points: Sequence[Point]) -> tuple[float, float, float, float]:
    xs, ys = [x for x, _ in points], [y for _, y in points]
    return min(xs), min(ys), max(xs), max(ys)


def _path(rings: Sequence[Sequence[Point]], box: tuple[float, float, float, float]) -> str:
    west, south, east, north = box
    in_degrees = max(abs(west), abs(east)) <= 180 and max(abs(south), abs(north)) <= 90
    squeeze = math.cos(math.radians((south + north) / 2)) if in_degrees else 1
    scale = _OUTLINE_SIZE / max((east - west) * squeeze, north - south, 1e-12)
    parts = []
    for ring in rings:
        places = [
            (round((x - (west + east) / 2) * squeeze * scale), round(((south + north) / 2 - y) * scale))
            for x, y in ring
        ]
        kept = [place for at, place in enumerate(places) if not at or place != places[at - 1]]
        parts.append("M" + "L".join(f"{x} {y}" for x, y in kept) + ("m-1-1h2v2h-2z" if len(kept) == 1 else ""))
    return "".join(parts)
