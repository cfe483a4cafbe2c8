"""An invented county's parcels, as GeoJSON."""

import json
import random
from datetime import date
from pathlib import Path

from schemagate_dagster.demo.invoices import OCTOBER

_STREETS = ("Mill Lane", "Orchard Road", "Quarry Street", "Ferry Way", "Station Road")
_LOTS_PER_STREET = 8
_WEST, _SOUTH, _STEP = -96.412, 41.203, 0.0006


def county(folder: Path, month: date) -> Path:
    """From October, ZONECODE has another name and each polygon is a multipolygon."""
    changed, chance, features = month >= OCTOBER, random.Random(1), []
    for row, street in enumerate(_STREETS):
        for lot in range(_LOTS_PER_STREET):
            west, south, depth = _WEST + lot * _STEP, _SOUTH + row * 2 * _STEP, chance.uniform(0.8, 1.6)
            corners = [(0, 0), (1, 0), (1, depth), (0, depth), (0, 0)]
            polygon = [[[round(west + x * _STEP, 6), round(south + y * _STEP, 6)] for x, y in corners]]
            properties = {
                "PARCEL_ID": f"07-{row + 11}-{lot + 1:03d}",
                "SITUS": f"{2 * lot + 1} {street}",
                "ZONING_CD" if changed else "ZONECODE": chance.choice(["R1", "R1", "R2", "C1", "AG"]),
                "ACRES": round(depth * 0.83, 2),
                "ASSESSED": chance.randrange(90_000, 420_000, 100),
            }
            kind, coordinates = ("MultiPolygon", [polygon]) if changed else ("Polygon", polygon)
            geometry = {"type": kind, "coordinates": coordinates}
            features.append({"type": "Feature", "properties": properties, "geometry": geometry})
    path = folder / f"parcels_{month:%Y-%m}.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path
