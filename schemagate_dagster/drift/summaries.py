"""Summaries of one field's sampled values."""

import math
import re
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import combinations
from typing import Any

from schemagate_dagster import geo
from schemagate_dagster.domain.statistics import Box
from schemagate_dagster.drift.measures import Dates, Texts
from schemagate_dagster.drift.stats import deciles, is_majority

TOP = 40
"""The most values that are kept of a field, and so the most that a category may have."""
_REPEATS = 3
"""How often a category's values occur on average, at least."""
_STRAYS = 50
"""One shape in so many, on each side, is left out of an extent."""
_PATTERNS = 12
"""So many spellings are kept. Codes have fewer, and free text has too many to keep."""
_MONTHS = 12
_ORDERED_FIELDS, _ORDERED_ROWS = 40, 200
"""So many fields and rows are compared for their order, which bounds the cost."""
_FEWEST_ORDERED, _OUT_OF_ORDER = 10, 0.1
"""An order takes so many rows, of which this share may break it."""
_ZERO_PADDED = re.compile("0[0-9]+")
_DIGIT, _WORDS = re.compile(r"\d"), re.compile(r"[^\W\d_]+(?: [^\W\d_]+)*")


def log_spread(sizes: Sequence[float]) -> float:
    logs = [math.log(size) for size in sizes]
    if len(logs) < 2:
        return 0
    mean = sum(logs) / len(logs)
    return math.sqrt(sum((value - mean) ** 2 for value in logs) / (len(logs) - 1))


def dates(values: Sequence[date]) -> Dates:
    exchanged = (date(day.year, day.day, day.month) if day.day <= _MONTHS else day for day in values)
    return Dates(
        deciles=deciles(sorted(day.toordinal() for day in values)),
        exchanged=deciles(sorted(day.toordinal() for day in exchanged)),
    )


def texts(counts: Mapping[str, int]) -> Texts:
    patterns: Counter[str] = Counter()
    lengths: Counter[int] = Counter()
    for value, count in counts.items():
        patterns[_DIGIT.sub("9", _WORDS.sub(_case_of, value))] += count
        lengths[len(value)] += count
    padded = sum(count for value, count in counts.items() if _ZERO_PADDED.fullmatch(value))
    return Texts(
        top=_commonest(counts, TOP),
        is_category=0 < len(counts) <= min(TOP, lengths.total() / _REPEATS),
        patterns=_commonest(patterns, _PATTERNS),
        lengths=_deciles_of_counts(lengths),
        zero_padded=padded / lengths.total(),
    )


def _case_of(words: re.Match[str]) -> str:
    return "A" if words[0].isupper() else "a"


def _commonest(counts: Mapping[str, int], limit: int) -> dict[str, float]:
    # Ties go by hash, so that two deliveries of the same unique values keep the same ones.
    ranked = sorted(counts, key=lambda value: (-counts[value], zlib.crc32(value.encode()), value))
    total = sum(counts.values())
    return {value: float(f"{counts[value] / total:.4g}") for value in ranked[:limit]}


def _deciles_of_counts(counts: Counter[int]) -> tuple[int, ...]:
    found: list[int] = []
    passed, total = 0, counts.total()
    for value in sorted(counts):
        passed += counts[value]
        found += [value] * (passed * 10 // total + 1 - len(found))
    return tuple(found)


def extent(shapes: Sequence[bytes]) -> Box | None:
    shapely = geo.library("shapely", "Comparing geometry")
    bounds = shapely.bounds(shapely.from_wkb(list(shapes), on_invalid="ignore")).tolist()
    boxes = [box for box in bounds if all(map(math.isfinite, box))]
    if not boxes:
        return None
    west, south, east, north = map(sorted, zip(*boxes, strict=True))
    strays = len(boxes) // _STRAYS
    return Box(west[strays], south[strays], east[-1 - strays], north[-1 - strays])


def exceeded(columns: Mapping[str, Sequence[Any]]) -> dict[str, list[str]]:
    """For each of some comparable fields, those that it is above in nearly all rows where they differ."""
    thinned = {name: values[:: len(values) // _ORDERED_ROWS + 1] for name, values in columns.items()}
    found: dict[str, list[str]] = {name: [] for name in columns}
    for one, other in combinations(list(thinned)[:_ORDERED_FIELDS], 2):
        pairs = zip(thinned[one], thinned[other], strict=True)
        above = [a > b for a, b in pairs if a is not None and b is not None and a != b]
        if len(above) >= _FEWEST_ORDERED and not _OUT_OF_ORDER < sum(above) / len(above) < 1 - _OUT_OF_ORDER:
            high, low = (one, other) if is_majority(above) else (other, one)
            found[high].append(low)
    return found
