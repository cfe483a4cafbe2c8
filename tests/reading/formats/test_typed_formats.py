import gzip
import io
import json
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio.raw
import pytest
import shapely

from schemagate_dagster import landing
from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.layout import Limits
from tests.reading.support import read, workbook, zipped

CSV = "Item,Cost\nnut,1\nbolt,2\n"
RECORDS = [{"Item": "nut", "Cost": 1}, {"Cost": 2, "Item": "bolt"}]
POINT = "POINT (530000.1234567891 180000.5)"


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS, indent=2),
        json.dumps(RECORDS).encode("utf-16"),
        "\n".join(map(json.dumps, RECORDS)),
        json.dumps({"count": 2, "result": {"lines": RECORDS}, "links": [{"next": None}]}),
        json.dumps({"columns": ["Item", "Cost"], "data": [["nut", 1], ["bolt", 2]]}),
        json.dumps({"Item": ["nut", "bolt"], "Cost": [1, 2]}),
        json.dumps([["Item", "Cost"], ["nut", 1], ["bolt", 2]]),
        gzip.compress(CSV.encode()),
        zipped({"a.csv": CSV, "readme.txt": "Costs for March\n", "__MACOSX/._a.csv": "x", "terms.pdf": "%PDF-1"}),
        zipped({"1.csv": "Item,Cost\nnut,1\n", "2.xlsx": workbook({"s": [["Cost", "Item"], [2, "bolt"]]})}),
    ],
    ids=range(10),
)
def test_one_table_in_any_wrapping_gives_the_same_rows(content):
    staged = read(content)
    assert (staged.names, staged.data_rows, staged.holds) == (["Item", "Cost"], [["nut", "1"], ["bolt", "2"]], [])


def test_json_is_flattened_without_loss():
    staged = read(
        '[{"to": null, "n": 0.10000000000000000001}, {"to": {"town": "York"}, "n": 1e3, "tags": [1.50, "a"]}]'
    )
    assert [(c.name, c.declared) for c in staged.layout.columns] == [
        ("n", "number"),
        ("to.town", "text"),
        ("tags", "list"),
    ]
    assert staged.data_rows == [["0.10000000000000000001", None, None], ["1000", "York", '[1.50,"a"]']]


def test_a_json_document_larger_than_a_chunk_is_read_whole():
    records = [{"n": n, "text": "é" * 5000} for n in range(500)]
    assert read(json.dumps({"data": records}, ensure_ascii=False)).data_rows == [
        [str(n), "é" * 5000] for n in range(500)
    ]


def test_a_broken_json_line_is_kept_and_holds_the_file():
    staged = read('{"a": 1}\n{"a": 2\n{"a": 3}\n')
    assert (staged.holds, staged.rows[1]["_overflow"]) == (["bad-record"], ['{"a": 2'])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('[{"a": 1},\n{"a": 2}', "line 2"),
        ('[{"a": 1, "a": 2}]', "twice"),
        ("[]", "no records"),
        ('{"a":' * 40 + "1" + "}" * 40, "nesting"),
        ("[" * 100_000, "nesting"),
        (gzip.compress(CSV.encode())[:-9], "damaged"),
        (gzip.compress(b"a,b\n" * 10**6), "unpacked_bytes"),
        (zipped({"a.csv": "a,b\n" * 10**6}), "unpacked_bytes"),
        (zipped({"a.csv": CSV, "b.json": '[{"a": 1'}), "member 'b.json'"),
    ],
    ids=range(9),
)
def test_what_cannot_be_read_whole_is_refused(content, words):
    with pytest.raises(Unreadable, match=words):
        read(content, Limits(unpacked_bytes=10**6))


def test_parquet_keeps_its_declared_types():
    row = {"id": 2**62 + 1, "cost": Decimal("1.50"), "rate": 1e-7, "to": {"town": "York"}, "tags": ["a"]}
    saved = io.BytesIO()
    pq.write_table(pa.Table.from_pylist([row | {"at": datetime(2025, 3, 1, 9, 30, tzinfo=UTC)}]), saved)
    staged = read(saved.getvalue())
    assert staged.data_rows == [[str(2**62 + 1), "1.50", "0.0000001", "York", '["a"]', "2025-03-01T09:30:00Z"]]
    assert [c.declared for c in staged.layout.columns] == ["integer", "decimal", "float", "text", "list", "datetime"]


def features(geometry, **members):
    feature = {"type": "Feature", "properties": {"name": "a"}, "geometry": geometry}
    return json.dumps({"type": "FeatureCollection", "features": [feature], **members})


@pytest.mark.parametrize(
    "wkt",
    [
        "POINT Z (1.5 2 3)",
        "MULTIPOINT ((1 2), (3 4))",
        "MULTIPOLYGON (((0 0, 1 0, 1 1, 0 0)))",
        "GEOMETRYCOLLECTION (POINT (1 2), LINESTRING (0 0, 0.12345678901234568 1))",
    ],
)
def test_geojson_geometry_is_staged_intact(wkt):
    staged = read(features(shapely.from_wkt(wkt).__geo_interface__))
    assert shapely.from_wkt(staged.data_rows[0][1]).wkb == shapely.from_wkt(wkt).wkb
    assert staged.layout.columns[1].crs == "EPSG:4326"


def test_latitude_before_longitude_is_not_called_a_lost_crs():
    assert read(features({"type": "Point", "coordinates": [37.8, -122.4]})).holds == ["axes-swapped"]


def test_projected_geojson_needs_a_crs():
    point = {"type": "Point", "coordinates": [530000, 180000]}
    assert read(features(point)).holds == ["crs-unknown"]
    named = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::27700"}}
    for staged in (read(features(point, crs=named)), read(features(point), crs="epsg:27700")):
        assert (staged.holds, staged.layout.columns[1].crs) == ([], "EPSG:27700")


def test_malformed_geometry_holds_the_file():
    assert read(features({"type": "Polygon", "coordinates": [1, 2]})).holds == ["bad-geometry"]


def write_layer(path, driver, layer="sites", field="name"):
    rows = pa.table({field: ["Café"], "shape": [shapely.from_wkt(POINT).wkb]})
    pyogrio.raw.write_arrow(rows, path, layer, driver, geometry_name="shape", geometry_type="Point", crs="EPSG:27700")


def test_a_geopackage_layer_can_be_named(tmp_path):
    write_layer(tmp_path / "a.gpkg", "GPKG")
    write_layer(tmp_path / "a.gpkg", "GPKG", "depots", "depot")
    staged = read((tmp_path / "a.gpkg").read_bytes(), layer="depots")
    assert (staged.names, staged.data_rows) == (["depot", "geometry"], [["Café", POINT]])
    assert staged.layout.columns[1].crs == "EPSG:27700"


def test_a_zipped_geodatabase_is_read(tmp_path):
    write_layer(tmp_path / "a.gdb", "OpenFileGDB")
    staged = read(zipped({f"a.gdb/{path.name}": path.read_bytes() for path in (tmp_path / "a.gdb").iterdir()}))
    assert (staged.names, staged.data_rows[0][0]) == (["name", "geometry"], "Café")


def test_a_loose_shapefile_is_read_and_needs_a_crs_and_all_its_bytes(tmp_path):
    def packed():
        return landing.fetch(landing.arrival_of(tmp_path / "a.shp"), tmp_path / "fetched").read_bytes()

    write_layer(tmp_path / "a.shp", "ESRI Shapefile")
    assert read(packed()).data_rows == [["Café", POINT]]
    (tmp_path / "a.prj").unlink()
    assert (read(packed()).holds, read(packed(), crs="EPSG:27700").holds) == (["crs-unknown"], [])
    (tmp_path / "a.shp").write_bytes((tmp_path / "a.shp").read_bytes()[:-8])
    with pytest.raises(Unreadable, match="cut off"):
        read(packed())
