"""A delivery's shapes beside those of the one before: a sample to draw, and the shapes that moved, went or came.

It reads the staged text, in the sender's coordinates, so it also serves a file that no spec fits.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from schemagate_dagster import geo
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.masking import Mask
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.statistics import Box
from schemagate_dagster.engine import Engine, parquet
from schemagate_dagster.pipeline.steps.staging import Staging
from schemagate_dagster.values.parsing.geometry import parse_wkt

MOST_DRAWN, MOST_COMPARED = 1500, 5000
"""More shapes would make a page slow to send, or to work out."""
_MOST_CHARACTERS = 8_000_000
"""Of WKT, for the same reason: one coastline can be as long as a thousand parcels."""
_CELLS = 100
"""A sample takes shapes from a grid with so many cells along its diagonal, each a few pixels wide."""
_ROUNDING = 1e-5
"""Points that are this part of the layer's diagonal apart differ only by the digits that an export keeps."""
_SAME_PLACE = 0.1
"""A shape is an edit of another if no side of its bounding box has moved by more than this part of its diagonal."""
_NAME_CHARACTERS = 60
_FIRST_POINT = r"\(\s*([^\s(),]+)\s+([^\s(),]+)"


@dataclass(frozen=True)
class Layer:
    """The first geometry column of a staged file."""

    staging: Staging
    spec: Spec | None
    """The one that says which columns name a shape."""
    place: int
    extent: Box
    """Of all its shapes."""

    @property
    def crs(self) -> str | None:
        return self.staging.profile.columns[self.place].crs

    @property
    def types(self) -> tuple[str, ...]:
        shapes = self.staging.profile.columns[self.place].shapes
        return shapes.types if shapes else ()

    @property
    def fields(self) -> dict[str, int]:
        """The place of each mapped field's column, but for geometry, in the schema's order."""
        if not self.spec:
            return {}
        places, mapped = self.staging.profile.layout.positions(), self.spec.mapped
        names = [field.name for field in self.spec.contract.fields if field.name in mapped and field.type != "geometry"]
        keys = {name: header_key(mapped[name].source) for name in names}
        return {name: places[key] for name, key in keys.items() if key in places}

    @property
    def rows(self) -> str:
        return f"SELECT *, c{self.place} AS wkt FROM {parquet(self.staging.path)} WHERE _skip IS NULL AND wkt <> ''"


@dataclass(frozen=True, eq=False)
class Feature:
    row: int
    name: str
    identity: int | None
    """A hash of the fields by which rows are paired. None if another row of the file has the same."""
    shape: Any


@dataclass(frozen=True)
class ShapeChanges:
    moved: Sequence[tuple[Feature, Feature]]
    """As it was and as it is. A new outline counts as a move."""
    gone: Sequence[Feature]
    added: Sequence[Feature]


def layer_of(staging: Staging | None, spec: Spec | None, mask: Mask) -> Layer | None:
    if staging is None:
        return None
    for place, column in enumerate(staging.profile.columns):
        if column.shapes and column.shapes.extent and not mask.hides_column(column.name):
            return Layer(staging, spec, place, column.shapes.extent)
    return None


def sample(db: Engine, layer: Layer, frame: Box) -> tuple[list[Any], int]:
    """Some or all of its shapes, and how many it has.

    Shapes are chosen by where they lie in `frame`, so another order of rows, or a few more, gives the same picture.
    """
    cell_size = frame.diagonal / _CELLS or 1
    query = f"""
        WITH shapes AS ({layer.rows}),
        points AS (
            SELECT _sheet, _row_number, length(wkt) AS size, regexp_extract(wkt, $1, ['x', 'y']) AS p FROM shapes
        ),
        placed AS (SELECT *, try_cast(p.x AS DOUBLE) AS x, try_cast(p.y AS DOUBLE) AS y FROM points),
        celled AS (SELECT *, hash(floor(x / $2), floor(y / $2)) AS cell FROM placed),
        ranked AS (SELECT *, row_number() OVER (PARTITION BY cell ORDER BY x, y, _row_number) AS nth FROM celled),
        first AS (FROM ranked ORDER BY nth, cell LIMIT {MOST_DRAWN}),
        chosen AS (FROM first QUALIFY sum(size) OVER (ORDER BY nth, cell) <= {_MOST_CHARACTERS})
        SELECT wkt FROM shapes SEMI JOIN chosen
        ON shapes._row_number = chosen._row_number AND shapes._sheet IS NOT DISTINCT FROM chosen._sheet"""
    texts = [text for (text,) in db.execute(query, [_FIRST_POINT, cell_size]).fetchall()]
    [(count,)] = db.execute(f"SELECT count(*) FROM ({layer.rows})").fetchall()
    return [shape for shape in parse_wkt(texts) if shape is not None], count


def compare(db: Engine, before: Layer, now: Layer, mask: Mask) -> ShapeChanges | None:
    """Shapes are paired by the key. Without one, by all their fields, or else by place. None if too many differ."""
    shared = [name for name in now.fields if name in before.fields]
    key = now.spec.contract.key if now.spec else ()
    if not set(key) <= set(shared):
        key = ()
    old = _unmatched(db, before, now, key, shared, mask)
    new = _unmatched(db, now, before, key, shared, mask)
    if old is None or new is None:
        return None
    tolerance = _ROUNDING * now.extent.diagonal
    pairs = _pair_by_identity(old, new)
    if not key:
        pairs += _pair_by_place(_unpaired(old, pairs), _unpaired(new, pairs), tolerance)
    moved = [(was, is_now) for was, is_now in pairs if not _is_same(was.shape, is_now.shape, tolerance)]
    return ShapeChanges(sorted(moved, key=lambda pair: pair[1].row), _unpaired(old, pairs), _unpaired(new, pairs))


def _unmatched(
    db: Engine, layer: Layer, other: Layer, key: Sequence[str], shared: Sequence[str], mask: Mask
) -> list[Feature] | None:
    """Its shapes that the other layer lacks, letter for letter, under the same key."""

    def cells(of: Layer, names: Sequence[str]) -> str:
        return "[" + ", ".join(f"c{of.fields[name]}" for name in names) + "]::VARCHAR[]"

    naming = key or _naming_field(layer)
    identity = f"hash({cells(layer, key or shared)})" if shared else "NULL"
    query = f"""
        WITH own AS ({layer.rows}),
        other AS ({other.rows}),
        known AS (SELECT hash(wkt, {cells(other, key)}) AS digest FROM other),
        identified AS (SELECT *, {identity} AS identity, hash(wkt, {cells(layer, key)}) AS digest FROM own),
        singles AS (SELECT identity FROM identified GROUP BY identity HAVING count(*) = 1)
        SELECT _row_number, {cells(layer, naming)}, singles.identity, wkt
        FROM identified ANTI JOIN known USING (digest) LEFT JOIN singles USING (identity) LIMIT {MOST_COMPARED + 1}"""
    rows = db.execute(query).fetchall()
    texts = [text for *_, text in rows]
    if len(rows) > MOST_COMPARED or sum(map(len, texts)) > _MOST_CHARACTERS:
        return None
    columns = [layer.staging.profile.columns[layer.fields[name]].name for name in naming]
    features = []
    for (row, values, identity, _), shape in zip(rows, parse_wkt(texts), strict=True):
        if shape is not None and not shape.is_empty:
            name = ", ".join(filter(None, map(mask.cell, values, columns, naming)))
            features.append(Feature(row, name[:_NAME_CHARACTERS], identity, shape))
    return sorted(features, key=lambda feature: feature.row)


def _naming_field(layer: Layer) -> list[str]:
    """The schema's first text field, if it has one."""
    types = {field.name: field.type for field in layer.spec.contract.fields} if layer.spec else {}
    return [name for name in layer.fields if types[name] == "string"][:1]


def _pair_by_identity(old: Sequence[Feature], new: Sequence[Feature]) -> list[tuple[Feature, Feature]]:
    known = {feature.identity: feature for feature in old if feature.identity is not None}
    return [(known[feature.identity], feature) for feature in new if feature.identity in known]


def _pair_by_place(old: Sequence[Feature], new: Sequence[Feature], tolerance: float) -> list[tuple[Feature, Feature]]:
    tree = geo.library("shapely", "Comparing shapes").STRtree([feature.shape for feature in old])
    boxes = [Box(*feature.shape.bounds) for feature in old]
    candidates = []
    for at, feature in enumerate(new):
        box = Box(*feature.shape.bounds)
        reach = max(tolerance, _SAME_PLACE * box.diagonal)
        for near in tree.query(feature.shape.envelope.buffer(reach)):
            gap = max(box.overhang(boxes[near]), boxes[near].overhang(box))
            if gap <= reach:
                candidates.append((gap, near, at))
    pairs, taken = [], set[Feature]()
    for _, near, at in sorted(candidates):
        if taken.isdisjoint(pair := (old[near], new[at])):
            pairs.append(pair)
            taken.update(pair)
    return pairs


def _unpaired(features: Sequence[Feature], pairs: Sequence[tuple[Feature, Feature]]) -> list[Feature]:
    paired = {feature for pair in pairs for feature in pair}
    return [feature for feature in features if feature not in paired]


def _is_same(one: Any, other: Any, tolerance: float) -> bool:
    """On a map: whatever their Z and winding, and whether or not a single part is wrapped as a multi-part shape."""
    shapely = geo.library("shapely", "Comparing shapes")
    parts, other_parts = (shapely.get_parts(shapely.normalize(shape)) for shape in (one, other))
    return len(parts) == len(other_parts) and bool(shapely.equals_exact(parts, other_parts, tolerance).all())
