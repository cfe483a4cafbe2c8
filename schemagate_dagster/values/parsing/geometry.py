"""Geometry: what a column of WKT holds, and its way to WKB in the field's CRS."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any
from uuid import uuid4

from schemagate_dagster import geo
from schemagate_dagster.domain.errors import MissingExtra
from schemagate_dagster.domain.profile import Shapes
from schemagate_dagster.domain.rules import ReshapeStep
from schemagate_dagster.engine import Engine

_TYPES = (
    "Point", "LineString", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon",
    "GeometryCollection",
)  # fmt: skip
"""By shapely's type id."""
_POINT, _LINE, _POLYGON = 0, 1, 3
_BATCH = 10_000
"""Shapes in memory at once."""
_CURVES = ("CURVE", "CIRCULAR", "SURFACE")
_TYPE_LENGTH = 40
"""A WKT names its type within so many characters."""
_MOST_DEGREES = (360, 90.000001, 360, 90.000001)
"""West, south, east and north. Some senders count longitude from 0 to 360, and a pole may be off by rounding."""


@dataclass(frozen=True)
class Converter:
    """From an Arrow array of WKT to one of WKB, with null for what is no shape or lies outside its CRS."""

    convert: Callable[[Any], Any]
    name: str = field(default_factory=lambda: f"wkb_{uuid4().hex}")
    """Of the SQL function."""


def _libraries() -> tuple[ModuleType, ModuleType]:
    return geo.library("numpy", "A geometry field"), geo.library("shapely", "A geometry field")


def parse_wkt(texts: list[str | None]) -> Any:
    numpy, shapely = _libraries()
    straight = [None if text and _is_curved(text) else text for text in texts]
    with numpy.errstate(all="ignore"):
        return shapely.from_wkt(numpy.array(straight, dtype=object), on_invalid="ignore")


def _is_curved(wkt: str) -> bool:
    """GEOS reads curves, which shapely cannot hold."""
    start = wkt[:_TYPE_LENGTH].upper()
    return any(word in start for word in _CURVES)


def shapes(db: Engine, query: str) -> Shapes | None:
    """Of the whole column of WKT that the query gives. None without the `geo` extra."""
    try:
        numpy, shapely = _libraries()
    except MissingExtra:
        return None
    types, corners, has_z = set(), [], False
    count = invalid = rings = clockwise = 0
    rows = db.execute(query)
    while batch := rows.fetchmany(_BATCH):
        found = parse_wkt([text for (text,) in batch])
        found = found[~shapely.is_missing(found) & ~shapely.is_empty(found)]
        if not len(found):
            continue
        types |= {_TYPES[kind] for kind in numpy.unique(shapely.get_type_id(found))}
        has_z |= bool(shapely.has_z(found).any())
        corners.append(shapely.total_bounds(found))
        parts = shapely.get_parts(found)
        outer = shapely.get_exterior_ring(parts[shapely.get_type_id(parts) == _POLYGON])
        count += len(found)
        invalid += int((~shapely.is_valid(found)).sum())
        rings += len(outer)
        clockwise += int((~shapely.is_ccw(outer)).sum())
    if not count:
        return Shapes()
    extent = (*numpy.min(corners, axis=0)[:2], *numpy.max(corners, axis=0)[2:])
    return Shapes(
        types=tuple(sorted(types)),
        has_z=has_z,
        extent=extent if numpy.isfinite(extent).all() else None,
        invalid_share=invalid / count,
        clockwise_share=clockwise / rings if rings else None,
    )


def crs_fault(source: str | None, target: str | None, steps: tuple[ReshapeStep, ...]) -> str | None:
    """Why no shape of a column can load into a field, if that is so."""
    if target is None or source == target:
        return None
    if source is None:
        return f"the file names no CRS and the field's is {target}; set the feed's reading option 'crs'"
    if "reproject" in steps or geo.crs(source).to_2d().equals(geo.crs(target).to_2d(), ignore_axis_order=True):
        return None
    return f"its CRS is {source[:80]} and the field's is {target}; add a reshape rule with the step 'reproject'"


def converter(source: str | None, target: str | None, steps: tuple[ReshapeStep, ...]) -> Converter:
    import pyarrow

    numpy, shapely = _libraries()
    in_degrees = source is not None and geo.crs(source).is_geographic

    def convert(texts: Any) -> Any:
        found = parse_wkt(texts.to_pylist())
        if in_degrees:
            off_the_globe = (numpy.abs(shapely.bounds(found)) > _MOST_DEGREES).any(axis=1)
            found[off_the_globe] = None
        if "drop-z" in steps:
            found = shapely.force_2d(found)
        if "reproject" in steps and source and target:
            # pyproj keeps state for each Python thread, and crashes on DuckDB's, which Python forgets between calls.
            with ThreadPoolExecutor(1) as thread:
                found = thread.submit(_reproject, found, source, target).result()
        is_finite = numpy.isfinite(shapely.bounds(found)).all(axis=1)
        found[~is_finite & ~shapely.is_empty(found)] = None
        if "repair" in steps:
            broken = ~shapely.is_valid(found)
            found[broken] = shapely.make_valid(found[broken], method="structure", keep_collapsed=False)
        if "fix-winding" in steps:
            found = shapely.orient_polygons(found)
        if "multi" in steps:
            _make_multi(found)
        return pyarrow.array(shapely.to_wkb(found, flavor="iso", byte_order=1), pyarrow.binary())

    return Converter(convert)


def _make_multi(found: Any) -> None:
    """Turns each single shape into a multi-shape of one part, in place."""
    _, shapely = _libraries()
    collectors = {_POINT: shapely.multipoints, _LINE: shapely.multilinestrings, _POLYGON: shapely.multipolygons}
    for type_id, collect in collectors.items():
        is_single = shapely.get_type_id(found) == type_id
        if is_single.any():
            found[is_single] = collect(found[is_single].reshape(-1, 1))


def _reproject(found: Any, source: str, target: str) -> Any:
    import pyproj

    _, shapely = _libraries()
    transformer = pyproj.Transformer.from_crs(geo.crs(source), geo.crs(target), always_xy=True)
    return shapely.transform(found, transformer.transform, include_z=None, interleaved=False)
