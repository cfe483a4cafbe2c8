import pytest

from schemagate_dagster.domain.rules import Reshape
from schemagate_dagster.domain.schema import Field, Schema
from tests.drift.support import holds, kinds

PARCELS = Schema(name="parcels", fields=(Field(name="id"), Field(name="geometry", type="geometry")))


def polygon(ring):
    return {"type": "Polygon", "coordinates": [ring]}


def multi(ring):
    return {"type": "MultiPolygon", "coordinates": [[ring]]}


def with_z(ring):
    return polygon([[x, y, 5] for x, y in ring])


def clockwise(ring):
    return polygon(ring[::-1])


def crossed(ring):
    return polygon([ring[at] for at in (0, 1, 3, 2, 4)])


def layer(feed, shape=polygon, first=None, crs=None):
    corners = [(-71 + at % 6 / 100, 42 + at // 6 / 100) for at in range(30)]
    rings = [[[x, y], [x + 0.01, y], [x + 0.01, y + 0.01], [x, y + 0.01], [x, y]] for x, y in corners]
    shapes = [(first or shape)(rings[0]), *map(shape, rings[1:])]
    features = [{"type": "Feature", "properties": {"id": f"p{at}"}, "geometry": s} for at, s in enumerate(shapes)]
    named = {"crs": {"type": "name", "properties": {"name": crs}}} if crs else {}
    return feed.text("parcels.geojson", {"type": "FeatureCollection", **named, "features": features})


@pytest.fixture
def parcels(feed):
    feed.contract, feed.load = PARCELS, "snapshot"
    return feed


@pytest.mark.parametrize(
    ("shape", "kind"),
    [
        (multi, "geometry-type-changed"),
        (with_z, "dimension-changed"),
        (clockwise, "winding-flipped"),
        (crossed, "invalid-shapes"),
        (lambda ring: clockwise([[y, x] for x, y in ring]), "axes-swapped"),
        (lambda ring: polygon([[x + 3, y] for x, y in ring]), "extent-moved"),
    ],
)
def test_a_geometry_change_holds(parcels, shape, kind):
    assert kind in holds(parcels.approve(layer(parcels)).send(layer(parcels, shape)))


@pytest.mark.parametrize(
    ("shape", "step"), [(multi, "multi"), (with_z, "drop-z"), (clockwise, "fix-winding"), (crossed, "repair")]
)
def test_a_reshape_rule_makes_its_change_harmless(parcels, shape, step):
    parcels.rules = (Reshape(field="geometry", steps=(step,)),)
    assert parcels.approve(layer(parcels)).send(layer(parcels, shape)) == []


def test_a_changed_crs_holds_unless_the_spec_reprojects(parcels):
    def metres(ring):
        return polygon([[x * 111_319.49, 5_160_979 + (y - 42) * 149_800] for x, y in ring])

    parcels.approve(layer(parcels))
    assert holds(parcels.send(layer(parcels, metres, crs="EPSG:3857"))) == ["crs-changed"]
    parcels.contract = PARCELS.but(fields=(PARCELS.fields[0], PARCELS.fields[1].but(crs="EPSG:4326")))
    parcels.rules = (Reshape(field="geometry", steps=("reproject",)),)
    assert parcels.approve(layer(parcels)).send(layer(parcels, metres, crs="EPSG:3857")) == []


def test_a_subset_of_the_approved_types_loads(parcels):
    assert parcels.approve(layer(parcels, first=multi)).send(layer(parcels)) == []


def test_one_invalid_shape_loads_and_is_reported(parcels):
    findings = parcels.approve(layer(parcels)).send(layer(parcels, first=crossed))
    assert (kinds(findings), holds(findings)) == (["invalid-shapes"], [])


def test_an_invalid_shape_is_given_by_row_with_what_is_wrong(parcels):
    [finding] = parcels.approve(layer(parcels)).send(layer(parcels, first=crossed))
    assert [(example.row, example.value.split("[")[0]) for example in finding.examples] == [(1, "Self-intersection")]


def test_swapped_axes_are_not_also_reported_as_winding(parcels):
    mirrored = layer(parcels.approve(layer(parcels)), lambda ring: polygon([[y, x] for x, y in ring]))
    assert kinds(parcels.send(mirrored)) == ["axes-swapped"]
