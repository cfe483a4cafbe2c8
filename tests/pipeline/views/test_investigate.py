import json

import pyogrio

from tests.support import Desk, sales

PLOTS = "name: plots\nkey: [plot]\nfields: [{name: plot}, {name: geometry, type: geometry}]\n"


def squares(**left_edges):
    def feature(name, x):
        ring = [[x, 0], [x + 1, 0], [x + 1, 1], [x, 1], [x, 0]]
        return {"type": "Feature", "properties": {"plot": name}, "geometry": {"type": "Polygon", "coordinates": [ring]}}

    return json.dumps({"type": "FeatureCollection", "features": [feature(*each) for each in left_edges.items()]})


def test_history_shows_each_change_at_the_first_delivery_that_has_it(desk):
    desk.onboard("1.csv", sales(("A", 1), ("B", 2)))
    for name, first in (("2.csv", "C"), ("3.csv", "E")):
        desk.send(name, sales(f"{first},Alder,150,x", f"{first}2,Birch,150,y", header="Ref,Customer,Amount,Batch"))
    moments = desk.ok("history", "--feed", "shop", "--json").json["deliveries"]
    assert [len(moment["changes"]) for moment in moments] == [0, 3, 0]
    assert {"Sold On: gone", "Batch: new"} < set(moments[1]["changes"])
    assert "median" in desk.ok("history", "--feed", "shop", "--column", "amount").out


def test_diff_pairs_rows_by_key(desk):
    desk.onboard("1.csv", sales(("A", 1), ("B", 2), ("C", 3)))
    desk.send("2.csv", sales(("B", 2), ("C", 4), ("D", 1)))
    diff = desk.ok("diff", 1, 2, "--json").json
    assert [diff[kind] for kind in ("added", "removed", "changed", "unchanged")] == [1, 1, 1, 1]
    assert diff["by_column"] == {"amount": 1}
    assert "amount: 3.00 → 4.00" in desk.ok("diff", 1, 2).out


def test_diff_says_which_shapes_moved_and_by_what_area(tmp_path):
    desk = Desk(tmp_path, PLOTS)
    desk.onboard("1.geojson", squares(a=0, b=2))
    desk.send("2.geojson", squares(a=0, b=2.25))
    moves = desk.ok("diff", 1, 2, "--json").json["moves"]
    assert moves == [{"key": ["b"], "field": "geometry", "area": 0.5, "distance": 0.25}]


def test_an_export_keeps_the_senders_crs_if_the_schema_names_none(tmp_path):
    desk = Desk(tmp_path, PLOTS)
    stated = json.loads(squares(a=0, b=2)) | {"crs": {"type": "name", "properties": {"name": "EPSG:27700"}}}
    desk.onboard("1.geojson", json.dumps(stated))
    desk.ok("export", "plots", "--out", tmp_path / "plots.gpkg")
    assert pyogrio.read_info(tmp_path / "plots.gpkg")["crs"] == "EPSG:27700"
