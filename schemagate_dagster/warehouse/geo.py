"""What GIS formats need beyond rows: GeoParquet's metadata, and GeoPackage."""

import json
import warnings
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from schemagate_dagster.domain.errors import Invalid, MissingExtra
from schemagate_dagster.engine import identifier
from schemagate_dagster.warehouse.columns import Column, by_name
from schemagate_dagster.warehouse.snapshot import Snapshot, as_text

if TYPE_CHECKING:
    import pyproj


def _crs(column: Column) -> "pyproj.CRS | None":
    if not column.crs:
        return None
    if not find_spec("pyproj"):
        raise MissingExtra("geo", "Writing a coordinate reference system")
    import pyproj

    try:
        return pyproj.CRS(column.crs)
    except pyproj.exceptions.CRSError:
        raise Invalid(f"The CRS of '{column.name}', {column.crs}, is unknown. Use a code such as EPSG:4326.") from None


def geoparquet_metadata(shapes: Sequence[Column]) -> str:
    """A CRS of null means unknown; leaving it out would claim longitude and latitude."""
    columns: dict[str, object] = {}
    for column in shapes:
        crs = _crs(column)
        columns[column.name] = {"encoding": "WKB", "geometry_types": [], "crs": crs.to_json_dict() if crs else None}
    return json.dumps({"version": "1.1.0", "primary_column": shapes[0].name, "columns": columns})


def write_geopackage(snapshot: Snapshot, path: Path) -> int:
    if not snapshot.shapes:
        raise Invalid(f"The table '{snapshot.table}' has no geometry. Export it as .csv, .jsonl or .parquet.")
    if not find_spec("pyogrio"):
        raise MissingExtra("geo", "Writing a GeoPackage")
    import pyogrio

    shape = snapshot.shapes[0]
    crs = _crs(shape)
    cells = [f"{_cell(snapshot, column)} AS {identifier(column.name)}" for column in snapshot.columns]
    count = int(snapshot.engine.execute(f"SELECT count(*) FROM {snapshot.rows}").fetchall()[0][0])
    feature_id = "fid"
    while feature_id in by_name(snapshot.columns):
        feature_id += "_"
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            pyogrio.write_arrow(
                snapshot.batches(", ".join(cells)),
                path,
                layer=snapshot.table,
                driver="GPKG",
                geometry_name=shape.name,
                geometry_type="Unknown",
                crs=crs.to_wkt() if crs else None,
                layer_options={"FID": feature_id, "GEOMETRY_NAME": shape.name},
            )
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise OSError(str(error)) from error
    return count


def _cell(snapshot: Snapshot, column: Column) -> str:
    """A layer has one geometry, no decimals, and times to the millisecond. What does not fit goes as text."""
    value = f"content.{identifier(column.name)}"
    if column.kind == "DECIMAL":
        native = f"{value}::VARCHAR::DOUBLE"
        fits = f"TRY_CAST({native}::VARCHAR AS {column.type}) IS NOT DISTINCT FROM {value}"
    elif column.type == "TIMESTAMPTZ":
        native, fits = value, f"epoch_us({value}) % 1000 = 0"
    else:
        return value if column == snapshot.shapes[0] else as_text(column)
    misfit = snapshot.engine.execute(f"SELECT 1 FROM {snapshot.rows} AS content WHERE NOT ({fits}) LIMIT 1").fetchall()
    return f"({as_text(column)})::VARCHAR" if misfit else native
