"""Maps of a delivery's shapes and of those before it. `templates/plots.html` draws them as SVG."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from schemagate_dagster.domain.masking import Mask
from schemagate_dagster.domain.statistics import Box
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.engine import Engine
from schemagate_dagster.pipeline.views import layers
from schemagate_dagster.pipeline.views.layers import Feature, Layer

_SIZE = 300
"""The longer side of a map, in the units of its SVG."""
_MOST_NAMED = 8
"""Of each kind of change. More numbers would cover the map."""
_DOT = "m-1-1h2v2h-2z"
Pixel = tuple[int, int]


@dataclass(frozen=True)
class Pin:
    number: int
    """A shape that moved has the same one on both maps."""
    at: Pixel
    name: str
    row: int


@dataclass(frozen=True)
class Marked:
    """The shapes of one map that have changed in one way."""

    kind: str
    heading: str
    path: str
    pins: Sequence[Pin]
    unnamed: int


@dataclass(frozen=True)
class Map:
    label: str
    note: str
    path: str
    tone: str
    """The CSS class of its unmarked shapes."""
    marked: Sequence[Marked] = ()
    remark: str = ""
    """Why nothing is marked."""


def alone(db: Engine, now: Layer) -> Map:
    return _map(db, "This file", now, now.extent, "now")


def side_by_side(db: Engine, before_label: str, before: Layer, now: Layer, mask: Mask) -> list[Map]:
    """Layers that overlap share one frame, so that a moved border shows as moved."""
    overlap = before.extent.distance(now.extent) == 0
    shared = before.extent.union(now.extent)
    old_frame, new_frame = (shared, shared) if overlap else (before.extent, now.extent)
    old, new = _map(db, before_label, before, old_frame, "then"), _map(db, "This file", now, new_frame, "now")
    if not overlap:
        why = "cover different areas" if before.crs == now.crs else "have different coordinate systems"
        return [old, replace(new, remark=f"The two files {why}, so each map has its own scale.")]
    if not (changes := layers.compare(db, before, now, mask)):
        return [old, replace(new, remark="Too many shapes differ from the file before for them to be marked.")]
    moved_from = _marked("moved", "moved or redrawn", [was for was, _ in changes.moved], 0, shared)
    moved_to = _marked("moved", "moved or redrawn", [is_now for _, is_now in changes.moved], 0, shared)
    gone = _marked("gone", "no longer in the file", changes.gone, len(moved_to.pins), shared)
    added = _marked("added", "new", changes.added, len(moved_to.pins) + len(gone.pins), shared)
    remark = "" if changes.moved or changes.gone or changes.added else "The shapes are the same as before."
    return [
        replace(old, marked=[each for each in (moved_from, gone) if each.pins]),
        replace(new, marked=[each for each in (moved_to, added) if each.pins], tone="then", remark=remark),
    ]


def _map(db: Engine, label: str, layer: Layer, frame: Box, tone: str) -> Map:
    shapes, count = layers.sample(db, layer, frame)
    facts = filter(None, [counted(count, "shape"), " and ".join(layer.types), layer.crs])
    note = f"{', '.join(facts)}. They reach {layer.extent}."
    if len(shapes) < count:
        note += f" The map shows a sample of {len(shapes):,}."
    return Map(label, note, _path(shapes, frame), tone)


def _marked(kind: str, says: str, features: Sequence[Feature], pins_before: int, frame: Box) -> Marked:
    pins = []
    for number, feature in enumerate(features[:_MOST_NAMED], pins_before + 1):
        box = Box(*feature.shape.bounds)
        [top] = _pixels([((box.west + box.east) / 2, box.north)], frame)
        pins.append(Pin(number, top, feature.name, feature.row))
    path = _path([feature.shape for feature in features], frame)
    return Marked(kind, f"{counted(len(features), 'shape')} {says}", path, pins, len(features) - len(pins))


def _path(shapes: Iterable[Any], frame: Box) -> str:
    parts = []
    for shape in shapes:
        for line, is_ring in _lines(shape):
            pixels = _pixels(line.coords, frame)
            if not is_ring:
                pixels += pixels[-2::-1]  # There and back encloses nothing, so a line is not filled.
            if pixels:
                parts.append("M" + "L".join(f"{x} {y}" for x, y in pixels) + (_DOT if len(pixels) == 1 else ""))
    return "".join(parts)


def _lines(shape: Any) -> Iterator[tuple[Any, bool]]:
    """Its points, lines and rings, each with whether it is a ring."""
    if hasattr(shape, "geoms"):
        for part in shape.geoms:
            yield from _lines(part)
    elif shape.geom_type == "Polygon":
        yield from ((ring, True) for ring in (shape.exterior, *shape.interiors))
    else:
        yield shape, False


def _pixels(points: Iterable[Sequence[float]], frame: Box) -> list[Pixel]:
    """From the middle of the frame, and without repeats."""
    middle_x, middle_y = (frame.west + frame.east) / 2, (frame.south + frame.north) / 2
    in_degrees = frame.overhang(Box(-180, -90, 180, 90)) == 0
    squeeze = math.cos(math.radians(middle_y)) if in_degrees else 1
    longer_side = max((frame.east - frame.west) * squeeze, frame.north - frame.south)
    scale = _SIZE / (longer_side or 1)
    pixels: list[Pixel] = []
    for x, y, *_ in points:
        across, down = (x - middle_x) * squeeze * scale, (middle_y - y) * scale
        if math.isfinite(across + down) and (pixel := (round(across), round(down))) not in pixels[-1:]:
            pixels.append(pixel)
    return pixels
