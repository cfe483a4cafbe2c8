import json
import re

import pytest

from tests.support import Desk
from tests.web.support import app_of, signed_in, words

pytest.importorskip("shapely")
PLOTS = "name: plots\nkey: [name]\nfields: [{name: name}, {name: geometry, type: geometry}]"


def layer(places):
    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": {"type": "Point", "coordinates": place}}
        for name, place in places.items()
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})


def pages(folder, before, now):
    desk = Desk(folder, PLOTS)
    desk.onboard("2026-01.geojson", layer(before))
    desk.send("2026-02.geojson", layer(now))
    vera = signed_in(desk, app_of(desk), "vera", "viewer")
    return vera.get("/deliveries/1"), vera.get("/deliveries/2")


def test_shapes_that_moved_went_or_came_are_named(tmp_path):
    before = {"Mill": [0, 0], "Ford": [1, 1], "Quay": [0.5, 0.2], "Barn": [0.3, 0.3]}
    now = {"Mill": [0, 0], "Ford": [1, 1], "Quay": [0.6, 0.2], "Pond": [0.8, 0.1]}
    first, second = map(words, pages(tmp_path, before, now))
    assert "Before" not in first
    assert "1 shape moved or redrawn Quay , row 3" in second
    assert "1 shape no longer in the file Barn , row 4" in second
    assert "1 shape new Pond , row 4" in second


def test_a_sample_is_labelled_and_the_same_in_any_order_of_rows(tmp_path):
    before = {f"p{n}": [n % 40 / 100, n // 40 / 100] for n in range(1600)}
    _, page = pages(tmp_path, before, dict(reversed(before.items())))
    assert words(page).count("y from 0 to 0.39. The map shows a sample of 1,500.") == 2
    old, new = re.findall(r'<path class="then" d="([^"]+)"', page.text)
    assert set(old.split("M")) == set(new.split("M"))
