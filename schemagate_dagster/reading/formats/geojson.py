"""GeoJSON geometry as WKT, with each coordinate as it was written."""

import re
from dataclasses import dataclass
from typing import Any

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.reading.formats.json_stream import Number
from schemagate_dagster.reading.job import Job
from schemagate_dagster.reading.table import Table

LONGITUDE_LATITUDE = "EPSG:4326"
_DEPTHS = {"Point": 0, "MultiPoint": 1, "LineString": 1, "MultiLineString": 2, "Polygon": 2, "MultiPolygon": 3}
_DIMENSIONS = {2: "", 3: " Z", 4: " ZM"}

# Degrees.
_MOST_LONGITUDE, _MOST_LATITUDE = 180, 90
# What is still taken for degrees: some writers count longitude from 0 to 360, and rounding may pass a pole.
_FULL_TURN, _PAST_POLE = 360, 90.001


@dataclass
class Extent:
    beyond_degrees: str | None = None
    """A position that cannot be a longitude and a latitude."""
    fits_swapped: bool = True
    """Every position could be a latitude and then a longitude."""


def wkt(geometry: Any, extent: Extent) -> str:
    """Raises ValueError, TypeError or KeyError if it is malformed."""
    kind = geometry["type"]
    if kind == "GeometryCollection":
        parts = [wkt(part, extent) for part in geometry["geometries"]]
        marks = {match[0] if (match := re.search(" ZM?", part)) else "" for part in parts}
        return f"GEOMETRYCOLLECTION{max(marks)} ({', '.join(parts)})" if parts else "GEOMETRYCOLLECTION EMPTY"
    sizes: set[int] = set()

    def position(numbers: Any) -> str:
        if set(map(type, numbers)) != {Number}:
            raise TypeError
        sizes.add(len(numbers))
        x, y = map(float, numbers[:2])
        if not (abs(x) <= _FULL_TURN and abs(y) <= _PAST_POLE):
            extent.beyond_degrees = extent.beyond_degrees or " ".join(numbers)
        if abs(x) > _MOST_LATITUDE or abs(y) > _MOST_LONGITUDE:
            extent.fits_swapped = False
        return " ".join(numbers)

    def nested(items: Any, depth: int) -> str:
        if items == []:
            return "EMPTY"
        if depth == 0:
            return f"({position(items)})"
        bare = depth == 1 and kind != "MultiPoint"
        return f"({', '.join(position(item) if bare else nested(item, depth - 1) for item in items)})"

    text = nested(geometry["coordinates"], _DEPTHS[kind])
    (size,) = sizes or {2}
    return f"{kind.upper()}{_DIMENSIONS[size]} {text}"


def crs(job: Job, table: Table, envelope: dict[str, Any], extent: Extent) -> str | None:
    match envelope.get("crs"):
        case {"properties": {"name": str(name)}}:
            found = crs_name(name)
        case {"properties": {"code": str(code)}}:
            found = f"EPSG:{code}"
        case _:
            found = crs_name(job.options.crs or LONGITUDE_LATITUDE)
    if found == LONGITUDE_LATITUDE and extent.beyond_degrees:
        if extent.fits_swapped:
            summary = f"The position {extent.beyond_degrees} seems to have its x and y exchanged."
            cause = "The export wrote latitude before longitude. If these are not degrees, set the feed's crs."
            table.report("axes-swapped", Severity.VALUES, summary, cause=cause)
        else:
            summary = (
                f"The position {extent.beyond_degrees} is not a longitude and a latitude, and no other CRS is named."
            )
            cause = "The coordinates are projected. Set the feed's crs."
            table.report("crs-unknown", Severity.VALUES, summary, cause=cause)
        return None
    table.detected = table.detected.but(crs=found)
    return found


def crs_name(name: str) -> str:
    """One spelling for each CRS. Positions are staged with x first, so CRS84 and EPSG:4326 are the same."""
    if re.search(r"CRS:?84$", name, re.IGNORECASE):
        return LONGITUDE_LATITUDE
    coded = re.fullmatch(r"(?:urn:.*:|https?://.*/)?(EPSG|ESRI)[:/](?:[\d.]*[:/])?(\d+)", name.strip(), re.IGNORECASE)
    return f"{coded[1].upper()}:{coded[2]}" if coded else name
