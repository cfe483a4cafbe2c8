"""The rows that loads imply, as SQL for the engine."""

from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

from schemagate_dagster.domain.loads import Load
from schemagate_dagster.domain.schema import LINEAGE, MARKS
from schemagate_dagster.engine import Engine, identifier, literal, parquet
from schemagate_dagster.warehouse.columns import Column, by_name, combine, fold, names, require_fit
from schemagate_dagster.warehouse.dialects import mark_literal
from schemagate_dagster.warehouse.stored_loads import StoredLoad, by_key_group, require_one_key

Fetch = Callable[[str], Path]


_FILE_TYPES = {"BLOB": "GEOMETRY", "TIMESTAMP WITH TIME ZONE": "TIMESTAMPTZ", "INTEGER": "BIGINT"}


class TypedFiles:
    """Fetches each typed file at most once, and only when its rows or columns are asked for."""

    def __init__(self, db: Engine, fetch: Fetch, dropped: Collection[str] = ()) -> None:
        self._db = db
        self._fetch = fetch
        self._left_out = {*map(fold, dropped), *(name for name in LINEAGE if name not in MARKS)}
        self._opened: dict[int, tuple[str, list[Column]]] = {}

    def _open(self, load: StoredLoad) -> tuple[str, list[Column]]:
        if load.delivery not in self._opened:
            file = parquet(self._fetch(load.typed))
            described = self._db.execute(f"FROM {file} LIMIT 0").description
            columns = [
                Column(name, _FILE_TYPES.get(str(kind), str(kind)), load.crs.get(name))
                for name, kind, *_ in described
                if fold(name) not in self._left_out
            ]
            self._opened[load.delivery] = file, columns
        return self._opened[load.delivery]

    def columns(self, loads: Iterable[StoredLoad]) -> tuple[Column, ...]:
        newest_first = sorted(loads, key=lambda load: -load.rank)
        return combine(column for load in newest_first for column in self._open(load)[1])

    def rows(self, load: StoredLoad, columns: Sequence[Column]) -> str:
        """A SELECT of all the load's rows in the shape of `columns`."""
        file, own = self._open(load)
        values = {
            "_source_file": literal(load.source_file),
            "_sheet": "_sheet",
            "_row_number": "_row_number",
            "_content_hash": literal(load.content_hash),
            "_ingested_at": literal(load.ingested_at),
            "_feed": literal(load.feed),
            "_spec_id": str(load.spec),
            "_delivery_id": str(load.delivery),
            **{name: mark_literal(mark) for name, mark in load.marks.items()},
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

    def all_rows(self, loads: Iterable[StoredLoad], columns: Sequence[Column]) -> str:
        return _union([self.rows(load, columns) for load in loads])

    def implied(self, loads: Iterable[StoredLoad], columns: Sequence[Column]) -> str:
        """A SELECT of the highest-ranked row for each key."""
        selects = []
        for key_group, members in by_key_group(loads).items():
            if key_group and len(members) > 1:
                selects.append(self._highest_ranked(members, columns))
            else:
                selects += [self.rows(load, columns) for load in members]
        return _union(selects) if selects else no_rows(columns)

    def _highest_ranked(self, loads: Sequence[StoredLoad], columns: Sequence[Column]) -> str:
        ranked = [f"SELECT *, {load.rank} AS _schemagate_rank FROM ({self.rows(load, columns)})" for load in loads]
        key = ", ".join(map(identifier, loads[0].key))
        is_highest = f"row_number() OVER (PARTITION BY {key} ORDER BY _schemagate_rank DESC) = 1"
        return f"SELECT {names(columns)} FROM ({_union(ranked)}) QUALIFY {is_highest}"


def no_rows(columns: Sequence[Column]) -> str:
    nulls = ", ".join(f"NULL::{column.engine_type} AS {identifier(column.name)}" for column in columns)
    return f"SELECT {nulls} WHERE false"


def _union(selects: Sequence[str]) -> str:
    """Balanced, since a chain of a thousand is deeper than the parser allows."""
    if len(selects) == 1:
        return selects[0]
    half = len(selects) // 2
    return f"({_union(selects[:half])}) UNION ALL ({_union(selects[half:])})"


def implied_rows(db: Engine, loads: Sequence[Load], fetch: Fetch) -> str:
    """The SELECT for what a table of exactly these loads holds, lineage included and geometry as WKB."""
    stored = [StoredLoad.of(load) for load in loads]
    require_one_key(stored, ())
    files = TypedFiles(db, fetch)
    return f"SELECT * FROM ({files.implied(stored, files.columns(stored))})"
