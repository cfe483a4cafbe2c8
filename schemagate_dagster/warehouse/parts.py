"""The rows that loads imply, as SQL for the engine."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from schemagate_dagster.domain.errors import Refused
from schemagate_dagster.domain.loads import Load
from schemagate_dagster.domain.schema import LINEAGE
from schemagate_dagster.engine import Engine, identifier, literal, parquet
from schemagate_dagster.warehouse.columns import NEW_TABLE, Column, by_name, combine, fold, names, require_fit

Fetch = Callable[[str], Path]
_FILE_TYPES = {"BLOB": "GEOMETRY", "TIMESTAMP WITH TIME ZONE": "TIMESTAMPTZ", "INTEGER": "BIGINT"}
_TURNS_A_DAY, _LOADS_A_TURN = 10**8, 10**4


@dataclass(frozen=True)
class Part:
    """A load as the warehouse records it: enough to refill from it when only another feed's loads are at hand."""

    delivery: int
    feed: str
    spec: int
    rank: int
    typed: str
    key: list[str]
    contest: str
    """Parts with the same one compete for keys. Empty if all the part's rows count."""
    crs: dict[str, str]
    source_file: str
    content_hash: str
    ingested_at: str

    @classmethod
    def of(cls, load: Load) -> Self:
        key = [] if load.key_scope == "delivery" else sorted(map(fold, load.contract.key))
        day, turn, tie = load.rank
        return cls(
            delivery=load.delivery,
            feed=load.feed,
            spec=load.spec,
            rank=(day.toordinal() * _TURNS_A_DAY + turn) * _LOADS_A_TURN + tie,
            typed=load.typed,
            key=key,
            contest=json.dumps([load.feed if load.key_scope == "feed" else None, *key]) if key else "",
            crs={field.name: field.crs for field in load.contract.fields if field.crs and field.type == "geometry"},
            source_file=load.source_file.encode(errors="backslashreplace").decode(),
            content_hash=load.content_hash,
            ingested_at=load.ingested_at.isoformat(),
        )

    @property
    def identity(self) -> tuple[int, str, int, str]:
        return self.rank, self.typed, self.spec, self.contest


def by_contest(parts: Iterable[Part]) -> dict[str, list[Part]]:
    """Highest rank first."""
    contests = defaultdict(list)
    for part in sorted(parts, key=lambda part: -part.rank):
        contests[part.contest].append(part)
    return contests


def require_one_key(parts: Iterable[Part], retired: Collection[str]) -> None:
    """Rows under different keys could not replace each other, and would count twice."""
    first: dict[str | None, Part] = {}
    gone = set(map(fold, retired))
    for part in (part for part in parts if part.contest):
        if lost := gone.intersection(part.key):
            raise Refused(f"'{min(lost)}' cannot be retired: it is in the key of delivery {part.delivery}.")
        for scope in (part.feed, None) if part.contest.startswith("[null") else (part.feed,):
            if (other := first.setdefault(scope, part)).contest != part.contest:
                raise Refused(
                    f"Deliveries {other.delivery} and {part.delivery} differ in their key or its scope, so their "
                    f"rows cannot share a table. {NEW_TABLE}"
                )


class TypedFiles:
    """Fetches each typed file at most once, and only when its rows or columns are asked for."""

    def __init__(self, db: Engine, fetch: Fetch, retired: Collection[str] = ()) -> None:
        self._db = db
        self._fetch = fetch
        self._left_out = {*map(fold, retired), *LINEAGE}
        self._opened: dict[int, tuple[str, list[Column]]] = {}

    def _open(self, part: Part) -> tuple[str, list[Column]]:
        if part.delivery not in self._opened:
            file = parquet(self._fetch(part.typed))
            described = self._db.execute(f"FROM {file} LIMIT 0").description
            columns = [
                Column(name, _FILE_TYPES.get(str(kind), str(kind)), part.crs.get(name))
                for name, kind, *_ in described
                if fold(name) not in self._left_out
            ]
            self._opened[part.delivery] = file, columns
        return self._opened[part.delivery]

    def columns(self, parts: Iterable[Part]) -> tuple[Column, ...]:
        newest_first = sorted(parts, key=lambda part: -part.rank)
        return combine(column for part in newest_first for column in self._open(part)[1])

    def rows(self, part: Part, columns: Sequence[Column]) -> str:
        """A SELECT of all the part's rows in the shape of `columns`."""
        file, own = self._open(part)
        values = {
            "_source_file": literal(part.source_file),
            "_sheet": "_sheet",
            "_row_number": "_row_number",
            "_content_hash": literal(part.content_hash),
            "_ingested_at": literal(part.ingested_at),
            "_feed": literal(part.feed),
            "_spec_id": str(part.spec),
            "_delivery_id": str(part.delivery),
        }
        wanted = by_name(columns)
        for name, column in by_name(own).items():
            values[name] = f"typed.{identifier(column.name)}"
            if column.type == "GEOMETRY":
                # WKB has several spellings, and only some warehouses keep the one that they were given.
                values[name] = f"ST_AsWKB(ST_GeomFromWKB({values[name]}))"
            if name in wanted and wanted[name].type != column.type:
                require_fit(self._db, file, column, wanted[name])
        cells = (f"{values.get(name, 'NULL')}::{c.engine_type} AS {identifier(c.name)}" for name, c in wanted.items())
        return f"SELECT {', '.join(cells)} FROM {file} AS typed"

    def implied(self, parts: Iterable[Part], columns: Sequence[Column]) -> str:
        """A SELECT of the highest-ranked row for each key."""
        selects = []
        for contest, rivals in by_contest(parts).items():
            if not contest or len(rivals) == 1:
                selects += [self.rows(part, columns) for part in rivals]
                continue
            ranked = _union([f"SELECT *, {p.rank} AS _schemagate_rank FROM ({self.rows(p, columns)})" for p in rivals])
            key = ", ".join(map(identifier, rivals[0].key))
            best = f"row_number() OVER (PARTITION BY {key} ORDER BY _schemagate_rank DESC) = 1"
            selects.append(f"SELECT {names(columns)} FROM ({ranked}) QUALIFY {best}")
        nothing = ", ".join(f"NULL::{column.engine_type} AS {identifier(column.name)}" for column in columns)
        return _union(selects or [f"SELECT {nothing} WHERE false"])


def _union(selects: Sequence[str]) -> str:
    """Balanced, since a chain of a thousand is deeper than the parser allows."""
    if len(selects) == 1:
        return selects[0]
    half = len(selects) // 2
    return f"({_union(selects[:half])}) UNION ALL ({_union(selects[half:])})"


def implied_rows(db: Engine, loads: Sequence[Load], fetch: Fetch) -> str:
    """The SELECT for what a table of exactly these loads holds, lineage included and geometry as WKB."""
    parts = [Part.of(load) for load in loads]
    require_one_key(parts, ())
    files = TypedFiles(db, fetch)
    return f"SELECT * FROM ({files.implied(parts, files.columns(parts))})"
