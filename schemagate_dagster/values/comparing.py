"""How two sets of typed rows differ: rows added, removed and changed, by column."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from schemagate_dagster import geo
from schemagate_dagster.domain.masking import shape
from schemagate_dagster.domain.schema import LINEAGE
from schemagate_dagster.engine import Engine, identifier, plain_decimal
from schemagate_dagster.values.parsing.sql import coalesce, first

_EXAMPLES = 10
"""Of each kind of change. The counts tell the rest."""
_SHAPE_LENGTH = 60
"""Of a shape's WKT, which gives its type and first points."""
_NUMBER_TYPES = ("DECIMAL", "DOUBLE", "BIGINT")
_BEFORE, _AFTER = "a", "b"
"""The two sides' names in SQL."""


@dataclass(frozen=True)
class RowChange:
    kind: Literal["added", "removed", "changed"]
    key: tuple[str | None, ...]
    cells: dict[str, tuple[str | None, str | None]]
    """Before and after, for the columns that changed."""


@dataclass(frozen=True)
class Move:
    key: tuple[str | None, ...]
    field: str
    area: float
    """Covered by one shape and not the other, in the square of the CRS's unit."""
    distance: float
    """Between their centres."""


@dataclass(frozen=True)
class RowChanges:
    key: Sequence[str]
    added: int = 0
    removed: int = 0
    changed: int = 0
    unchanged: int = 0
    by_column: dict[str, int] = field(default_factory=dict)
    examples: Sequence[RowChange] = ()
    moves: Sequence[Move] = ()
    """The largest first."""

    def masked(self, hides: Callable[[str], bool]) -> Self:
        """With shapes for the values of the columns that `hides` names."""

        def shown(name: str, text: str | None) -> str | None:
            return shape(text) if text and name not in LINEAGE and hides(name) else text

        def change(row: RowChange) -> RowChange:
            cells = {name: (shown(name, old), shown(name, new)) for name, (old, new) in row.cells.items()}
            return RowChange(row.kind, tuple(map(shown, self.key, row.key)), cells)

        moves = [replace(move, key=tuple(map(shown, self.key, move.key))) for move in self.moves]
        return replace(self, examples=list(map(change, self.examples)), moves=moves)


def compare(db: Engine, before: str, after: str, key: Sequence[str], shapes: Collection[str] = ()) -> RowChanges:
    """`before` and `after` are SELECTs. Rows that share a key pair off in order; `shapes` are the geometry columns."""
    pairs = _RowPairs(db, before, after, key, shapes)
    totals, by_column = pairs.counts()
    examples = pairs.examples()
    moves = [move for name in by_column if name in shapes for move in pairs.moves(name)]
    moves.sort(key=lambda move: (move.area, move.distance), reverse=True)
    return RowChanges(key, **totals, by_column=by_column, examples=examples, moves=moves)


class _RowPairs:
    """Each row before, joined to the row after that has its key."""

    def __init__(self, db: Engine, before: str, after: str, key: Sequence[str], shapes: Collection[str]) -> None:
        self.db, self.shapes = db, shapes
        self.types = {_BEFORE: _column_types(db, before), _AFTER: _column_types(db, after)}
        all_columns = self.types[_BEFORE] | self.types[_AFTER]
        self.columns = [name for name in all_columns if name not in LINEAGE and name not in key]

        same_key = [f"{self._cell(_BEFORE, name)} IS NOT DISTINCT FROM {self._cell(_AFTER, name)}" for name in key]
        is_pair = " AND ".join([*same_key, f"{_BEFORE}._nth = {_AFTER}._nth"])
        old, new = _numbered(before, key), _numbered(after, key)
        self.joined = f"{old} AS {_BEFORE} FULL JOIN {new} AS {_AFTER} ON {is_pair}"
        key_texts = ", ".join(coalesce([self._text(_AFTER, name), self._text(_BEFORE, name)]) for name in key)
        self.key_texts = f"[{key_texts}]"
        any_differs = " OR ".join(map(self._differs, self.columns)) or "false"
        kinds = [(f"{_BEFORE}._nth IS NULL", "'added'"), (f"{_AFTER}._nth IS NULL", "'removed'")]
        self.kind = first([*kinds, (any_differs, "'changed'")], "'unchanged'")

    def counts(self) -> tuple[dict[str, int], dict[str, int]]:
        """The rows of each kind, and the changed rows by column."""
        per_column = [f"count(*) FILTER ({self._differs(name)})" for name in self.columns]
        selected = ", ".join([self.kind, "count(*)", *per_column])
        totals, by_column = {}, {}
        for kind, total, *counts in self.db.execute(f"SELECT {selected} FROM {self.joined} GROUP BY 1").fetchall():
            totals[kind] = total
            if kind == "changed":
                by_column = {name: count for name, count in zip(self.columns, counts, strict=True) if count}
        return totals, by_column

    def examples(self) -> list[RowChange]:
        edits = ", ".join(map(self._edit, self.columns))
        nth_of_kind = f"row_number() OVER (PARTITION BY {self.kind} ORDER BY {self.key_texts})"
        found = self.db.execute(f"""
            SELECT {self.kind} AS kind, {self.key_texts} AS place, [{edits}] FROM {self.joined}
            WHERE {self.kind} != 'unchanged' QUALIFY {nth_of_kind} <= {_EXAMPLES} ORDER BY 1, 2""").fetchall()
        examples = []
        for kind, key, cells in found:
            changes = {name: tuple(edit) for name, edit in zip(self.columns, cells, strict=True) if edit}
            examples.append(RowChange(kind, tuple(key), changes if kind == "changed" else {}))
        return examples

    def moves(self, name: str) -> list[Move]:
        if name not in self.types[_BEFORE] or name not in self.types[_AFTER]:
            return []
        shapely = geo.library("shapely", "Comparing shapes")
        selected = f"{self.key_texts}, {self._cell(_BEFORE, name)}, {self._cell(_AFTER, name)}"
        found = self.db.execute(f"SELECT {selected} FROM {self.joined} WHERE {self._differs(name)}").fetchall()
        pairs = [(tuple(key), old, new) for key, old, new in found if old and new]
        keys = [key for key, _, _ in pairs]
        before = shapely.make_valid(shapely.from_wkb([old for _, old, _ in pairs]))
        after = shapely.make_valid(shapely.from_wkb([new for _, _, new in pairs]))
        areas = shapely.area(shapely.symmetric_difference(before, after))
        distances = shapely.distance(shapely.centroid(before), shapely.centroid(after))
        measured = zip(keys, areas, distances, shapely.equals(before, after), strict=True)
        return [Move(key, name, float(area), float(distance)) for key, area, distance, same in measured if not same]

    def _cell(self, side: str, name: str) -> str:
        """As text if the two sides' types do not compare."""
        if name not in self.types[side]:
            return "NULL"
        column = f"{side}.{identifier(name)}"
        types = {types[name] for types in self.types.values() if name in types}
        are_comparable = len(types) == 1 or all(each.startswith(_NUMBER_TYPES) for each in types)
        return column if are_comparable else f"{column}::VARCHAR"

    def _text(self, side: str, name: str) -> str:
        cell = self._cell(side, name)
        if name in self.shapes:
            return f"left(ST_AsText(ST_GeomFromWKB({cell}::BLOB)), {_SHAPE_LENGTH})"
        is_decimal = self.types[side].get(name, "").startswith("DECIMAL")
        return plain_decimal(cell) if is_decimal else f"{cell}::VARCHAR"

    def _differs(self, name: str) -> str:
        return f"{self._cell(_BEFORE, name)} IS DISTINCT FROM {self._cell(_AFTER, name)}"

    def _edit(self, name: str) -> str:
        """The texts before and after, or null if the cell is unchanged."""
        return f"CASE WHEN {self._differs(name)} THEN [{self._text(_BEFORE, name)}, {self._text(_AFTER, name)}] END"


def _column_types(db: Engine, rows: str) -> dict[str, str]:
    return {name: sql_type for name, sql_type, *_ in db.execute(f"DESCRIBE {rows}").fetchall()}


def _numbered(rows: str, key: Sequence[str]) -> str:
    """`_nth` counts the rows that share a key."""
    by_key = ", ".join(map(identifier, key))
    return f"(SELECT *, row_number() OVER (PARTITION BY {by_key} ORDER BY _row_number) AS _nth FROM ({rows}))"
