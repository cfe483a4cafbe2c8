"""What GIS formats need beyond rows: GeoParquet's metadata, and GeoPackage."""

import json
import warnings
from collections.abc import Sequence
from pathlib import Path

from schemagate_dagster import geo
from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.engine import identifier
from schemagate_dagster.warehouse.columns import Column, by_name
from schemagate_dagster.warehouse.content import Content, as_text


def geoparquet_metadata(shapes: Sequence[Column]) -> str:
    """A CRS of null means unknown; leaving it out would claim longitude and latitude."""
    columns: dict[str, object] = {}
    for column in shapes:
        crs = geo.crs(column.crs) if column.crs else None
        columns[column.name] = {"encoding": "WKB", "geometry_types": [], "crs": crs.to_json_dict() if crs else None}
    return json.dumps({"version": "1.1.0", "primary_column": shapes[0].name, "columns": columns})


def write_geopackage(content: Content, path: Path) -> int:
    if not content.shapes:
        raise Invalid(f"The table '{content.table}' has no geometry. Export it as .csv, .jsonl or .parquet.")
    pyogrio = geo.library("pyogrio", "Writing a GeoPackage")
    shape = content.shapes[0]
    crs = geo.crs(shape.crs) if shape.crs else None
    cells = [f"{_cell(content, column)} AS {identifier(column.name)}" for column in content.columns]
    count = int(content.engine.execute(f"SELECT count(*) FROM {content.rows}").fetchall()[0][0])
    feature_id = "fid"
    while feature_id in by_name(content.columns):
        feature_id += "_"
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            pyogrio.write_arrow(
                content.batches(", ".join(cells)),
                path,
                layer=content.table,
                driver="GPKG",
                geometry_name=shape.name,
                geometry_type="Unknown",
                crs=crs.to_wkt() if crs else None,
                layer_options={"FID": feature_id, "GEOMETRY_NAME": shape.name},
            )
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise OSError(str(error)) from error
    return count


def _cell(content: Content, column: Column) -> str:
    """A layer has one geometry, no decimals, and times to the millisecond. What does not fit goes as text."""
    value = f"content.{identifier(column.name)}"
    if column.kind == "DECIMAL":
        native = f"{value}::VARCHAR::DOUBLE"
        fits = f"TRY_CAST({native}::VARCHAR AS {column.type}) IS NOT DISTINCT FROM {value}"
    elif column.type == "TIMESTAMPTZ":
        native, fits = value, f"epoch_us({value}) % 1000 = 0"
    else:
        return value if column == content.shapes[0] else as_text(column)
    misfit = content.engine.execute(f"SELECT 1 FROM {content.rows} AS content WHERE NOT ({fits}) LIMIT 1").fetchall()
    return f"({as_text(column)})::VARCHAR" if misfit else native
