"""Layers that hold what their libraries would alter, or cannot read."""

import io
import json
import sqlite3
import struct
from contextlib import closing
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio.raw
import pyproj
import pytest
import shapely

from tests.reading.support import read, zipped

POINT = shapely.Point(1, 2).wkb
ARC = struct.pack("<BII6d", 1, 8, 3, 0, 0, 1, 1, 2, 0)


def write(path, shapes, kind="Unknown", **columns):
    rows = pa.table(columns | {"shape": shapes})
    pyogrio.raw.write_arrow(rows, path, "sites", geometry_name="shape", geometry_type=kind, crs="EPSG:27700")


def change(path, sql):
    with closing(sqlite3.connect(path)) as db, db:
        for (trigger,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            db.execute(f'DROP TRIGGER "{trigger}"')
        db.executescript(sql)


@pytest.mark.filterwarnings("ignore:Registering non-standard")
@pytest.mark.parametrize("declared", ["GEOMETRY", "COMPOUNDCURVE", "MULTISURFACE"])
def test_a_curved_shape_puts_only_its_row_at_fault(tmp_path, declared):
    write(tmp_path / "a.gpkg", [POINT, ARC, None], name=["a", "b", "c"])
    change(tmp_path / "a.gpkg", f"UPDATE gpkg_geometry_columns SET geometry_type_name = '{declared}'")
    staged = read((tmp_path / "a.gpkg").read_bytes())
    assert staged.data_rows == [["a", "POINT (1 2)"], ["b", ARC.hex()], ["c", None]]
    assert (staged.faulty, staged.holds) == ([2], ["bad-geometry"])


@pytest.mark.parametrize(
    ("value", "stored", "written"),
    [
        (3333.5, "3333.5", "3333,5"),
        (3333.5, "3333.5", "n/a 33"),
        (3333, "3333", "33.5"),
        (date(2024, 2, 21), "20240221", "20240231"),
        (date(2024, 2, 21), "20240221", "21/02/24"),
        (date(2024, 2, 21), "20240221", "20241321"),
    ],
)
def test_a_shapefile_value_that_is_not_of_its_type_is_staged_as_written(tmp_path, value, stored, written):
    write(tmp_path / "a.shp", [POINT] * 4, "Point", name=["gone", "b", "c", "d"], value=[None, value, value, None])
    parts = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    parts["a.dbf"] = parts["a.dbf"].replace(b" gone", b"*gone").replace(stored.encode(), written.encode(), 1)
    staged = read(zipped(parts))
    assert [data_row[1] and data_row[1].rstrip("0") for data_row in staged.data_rows] == [written, str(value), None]
    assert [row["_kinds"][1] == "t" for row in staged.rows] == [True, False, False]
    assert staged.warnings == []


def test_a_geopackage_value_that_is_not_of_its_type_is_staged_as_written(tmp_path):
    write(tmp_path / "a.gpkg", [POINT] * 3, cost=[1.5] * 3, units=[2] * 3, day=[date(2024, 2, 1)] * 3)
    change(
        tmp_path / "a.gpkg",
        """DELETE FROM sites WHERE fid = 1; CREATE INDEX other_order ON sites (cost DESC, units, day);
        UPDATE sites SET cost = '3333,5', units = 2.5, day = '2024-02-31' WHERE fid = 3""",
    )
    staged = read((tmp_path / "a.gpkg").read_bytes())
    assert [data_row[:3] for data_row in staged.data_rows] == [
        ["1.5", "2", "2024-02-01"],
        ["3333,5", "2.5", "2024-02-31"],
    ]


def geoparquet(shapes, **described):
    geo = {"version": "1.1.0", "columns": {"geometry": {"encoding": "WKB"} | described}}
    saved = io.BytesIO()
    pq.write_table(pa.table({"geometry": shapes}, metadata={"geo": json.dumps(geo)}), saved)
    return saved.getvalue()


def test_a_crs_without_an_id_is_known_by_its_definition():
    national = {key: value for key, value in pyproj.CRS(27700).to_json_dict().items() if key != "id"}
    assert read(geoparquet([POINT], crs=national)).layout.columns[0].crs == "EPSG:27700"
    local = pyproj.CRS("+proj=tmerc +lat_0=12.3 +lon_0=4.5 +ellps=GRS80")
    staged = read(geoparquet([POINT], crs=local.to_json_dict()))
    assert pyproj.CRS(staged.layout.columns[0].crs).equals(local) and not staged.holds


@pytest.mark.parametrize("crs", [None, {"name": "unknown"}])
def test_geoparquet_without_a_crs_is_held_unless_the_feed_names_one(crs):
    assert read(geoparquet([POINT], crs=crs)).holds == ["crs-unknown"]
    assert read(geoparquet([POINT], crs=crs), crs="EPSG:27700").holds == []


@pytest.mark.parametrize(
    "wkt",
    [
        "POINT (0.1 2)",
        "POINT Z (1 2 3)",
        "LINESTRING (0 0, 1 0.12345678901234568)",
        "POLYGON ((0 0, 9 0, 9 9, 0 0), (5 1, 6 1, 6 2, 5 1))",
        "MULTIPOINT (1 2, 3 4)",
        "MULTILINESTRING Z ((0 0 1, 1 1 1), (2 2 1, 3 3 1))",
        "MULTIPOLYGON (((0 0, 1 0, 1 1, 0 0)))",
    ],
)
def test_a_native_encoding_gives_what_wkb_does(wkt):
    def native(part):
        return list(map(native, part)) if isinstance(part[0], tuple | list) else dict(zip("xyz", part, strict=False))

    shape = shapely.from_wkt(wkt)
    shapes = [native(shape.__geo_interface__["coordinates"]), None]
    staged = read(geoparquet(shapes, encoding=shape.geom_type.lower()))
    assert staged.data_rows == read(geoparquet([shapely.to_wkb(shape, flavor="iso"), None])).data_rows
    assert shapely.from_wkt(staged.data_rows[0][0]) == shape
