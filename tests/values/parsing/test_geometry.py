import pytest
import shapely

from schemagate_dagster.domain.rules import Reshape
from tests.values.support import stage

SHAPE = {"name": "v", "type": "geometry"}
CLOCKWISE = "POLYGON Z ((0 0 1, 0 1 1, 1 1 1, 0 0 1))"
BOW_TIE = "POLYGON ((0 0, 2 2, 2 0, 0 2, 0 0))"


def shapes(staged, field=SHAPE, *steps):
    return list(shapely.from_wkb(staged.load(field, rules=[Reshape(field="v", steps=steps)]).values()))


def test_the_profile_describes_the_shapes(tmp_path):
    found = stage(tmp_path, {"v": [CLOCKWISE, "MULTIPOLYGON (((0 0, 3 0, 3 3, 0 0)))"]}).profile.columns[0].shapes
    assert (found.types, found.has_z, found.extent) == (("MultiPolygon", "Polygon"), True, (0, 0, 3, 3))
    assert (found.clockwise_share, found.invalid_share) == (0.5, 0)


def test_shapes_load_intact_even_if_invalid(tmp_path):
    texts = [CLOCKWISE, BOW_TIE, "POINT (0.1234567890123456 51.5)", "POINT EMPTY"]
    assert shapes(stage(tmp_path, {"v": [*texts, "POINT (1", "CIRCULARSTRING (0 0, 1 1, 2 0)"]})) == list(
        shapely.from_wkt(texts)
    )


def test_reshaping_makes_the_table_uniform(tmp_path):
    staged = stage(tmp_path, {"v": [CLOCKWISE, BOW_TIE]})
    for shape in shapes(staged, SHAPE, "multi", "drop-z", "fix-winding", "repair"):
        assert (shape.geom_type, shape.has_z, shape.is_valid) == ("MultiPolygon", False, True)
        assert all(part.exterior.is_ccw for part in shape.geoms)


def test_another_crs_loads_only_if_it_is_reprojected(tmp_path):
    staged, field = (
        stage(tmp_path, {"v": ["POINT (111319.49079327357 0)"]}, crs="EPSG:3857"),
        {**SHAPE, "crs": "EPSG:4326"},
    )
    assert "its CRS is EPSG:3857" in staged.load(field).reasons[1]
    assert shapes(staged, field, "reproject")[0].x == pytest.approx(1)


def test_an_unknown_crs_does_not_pass_for_the_fields(tmp_path):
    assert "names no CRS" in stage(tmp_path, {"v": ["POINT (1 2)"]}).load({**SHAPE, "crs": "EPSG:4326"}).reasons[1]


def test_metres_do_not_pass_for_degrees(tmp_path):
    staged = stage(tmp_path, {"v": ["POINT (512440 4631895)", "POINT (1 2)"]}, crs="OGC:CRS84")
    assert shapes(staged, {**SHAPE, "crs": "EPSG:4326"}) == [shapely.Point(1, 2)]
