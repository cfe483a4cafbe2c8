"""The warehouse's own ledger of which tables are ours and which loads they hold."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict
from datetime import datetime

from schemagate_dagster.domain.errors import Invalid, Refused, Tampered
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.engine import literal
from schemagate_dagster.warehouse.claims import Holding, Origin
from schemagate_dagster.warehouse.columns import MARK_COLUMNS, Column, by_name, fold
from schemagate_dagster.warehouse.database import Database
from schemagate_dagster.warehouse.stored_loads import StoredLoad

RESERVED = "_schemagate_"
_TABLES = "_schemagate_tables"
_LOADS = "_schemagate_loads"
_CLAIMS = "_schemagate_claims"
_FORMATS, _FORMAT = "_schemagate_format", 1
_DEFINITIONS = {
    _FORMATS: "version BIGINT",
    _TABLES: "table_name TEXT, column_types TEXT",
    _LOADS: "table_name TEXT, delivery BIGINT, contest TEXT, load_rank BIGINT, details TEXT",
    _CLAIMS: "table_name TEXT, claim TEXT",
}


def prepare(db: Database) -> None:
    with db.explaining():
        is_prepared = _DEFINITIONS.keys() <= set(db.relations())
    if not is_prepared:
        with db.transaction(writing=True):
            db.lock(_TABLES)
            for name, columns in _DEFINITIONS.items():
                db.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")
            db.execute(f"INSERT INTO {_FORMATS} SELECT {_FORMAT} WHERE NOT EXISTS (SELECT 1 FROM {_FORMATS})")


def our_tables(db: Database) -> list[str]:
    relations = db.relations()
    recorded = db.query(f"SELECT table_name FROM {_TABLES}") if _TABLES in relations else []
    return sorted(name for (name,) in recorded if _is_still_there(db, name, relations))


def _is_still_there(db: Database, table: str, relations: Collection[str]) -> bool:
    """Someone may have dropped it, and even made a table of their own under its name."""
    return db.dialect.stored_name(table) in relations and "_delivery_id" in db.stored_columns(table)


class Ledger:
    """Of one table, within one transaction."""

    def __init__(self, db: Database, table: str) -> None:
        self._db = db
        self._table = table
        self._here = f"table_name = {literal(table)}"
        self._relations = db.relations()
        if _FORMATS in self._relations and db.query(f"SELECT 1 FROM {_FORMATS} WHERE version > {_FORMAT}"):
            raise Invalid(f"The warehouse {db.label} was written by a newer schemagate. Upgrade to use it.")
        is_kept = _TABLES in self._relations
        recorded = db.query(f"SELECT column_types FROM {_TABLES} WHERE {self._here}") if is_kept else []
        self.columns: tuple[Column, ...] = ()
        """Empty unless the table exists and is ours."""
        if recorded and _is_still_there(db, table, self._relations):
            self.columns = tuple(Column(**column) for column in json.loads(recorded[0][0]))

    def require_ours_or_free(self) -> None:
        if fold(self._table).startswith(RESERVED):
            raise Refused(f"A table's name cannot start with '{RESERVED}'. Change `table` in its schema.")
        stored = fold(self._db.dialect.stored_name(self._table))
        if not self.columns and (taken := [name for name in self._relations if fold(name) == stored]):
            raise Refused(
                f"The warehouse already has '{taken[0]}', which schemagate did not make for '{self._table}' and will "
                "not overwrite. Change `table` in the schema, or rename what is there."
            )

    def lacking_marks(self) -> list[Column]:
        """The lineage that a table of an earlier release has yet to gain."""
        return [column for column in MARK_COLUMNS if self.columns and column.name not in by_name(self.columns)]

    def changed_by_hand(self) -> dict[Column, bool]:
        """Each column that is not as it was made, and whether it is still there."""
        dialect = self._db.dialect
        stored = {fold(name): kind for name, kind in self._db.stored_columns(self._table).items()}
        changed = {}
        for column in self.columns:
            kind = stored.get(fold(dialect.stored_name(column.name)), "")
            kind = kind.replace("TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ")
            # Geometry's type depends on whether PostGIS was there, and no change to it can round a value.
            if not kind or (kind != dialect.type(column) and column.type != "GEOMETRY"):
                changed[column] = bool(kind)
        return changed

    def require_columns(self, unless_dropped: Collection[str] = ()) -> None:
        if changed := [column for column in self.changed_by_hand() if fold(column.name) not in unless_dropped]:
            raise Tampered(
                f"The column '{changed[0].name}' of '{self._table}' was dropped, renamed or given another type by "
                "hand.",
                Suggestion(f"rebuild {self._table}", "to make the table again"),
            )

    def loads(self) -> list[StoredLoad]:
        rows = self._db.query(f"SELECT details FROM {_LOADS} WHERE {self._here}") if self.columns else []
        return [StoredLoad.from_json(details) for (details,) in rows]

    def holding(self) -> Holding:
        """A table that is gone is nobody's."""
        is_kept = self.columns and _CLAIMS in self._relations
        if is_kept and (claims := self._db.query(f"SELECT claim FROM {_CLAIMS} WHERE {self._here}")):
            return Holding(claims[0][0])
        origins = [
            Origin(load.feed, load.delivery, load.content_hash, datetime.fromisoformat(load.ingested_at))
            for load in self.loads()
        ]
        return Holding(None, origins)

    def set_claim(self, claim: str) -> None:
        self._db.execute(f"DELETE FROM {_CLAIMS} WHERE {self._here}")
        self._db.execute(f"INSERT INTO {_CLAIMS} VALUES ({literal(self._table)}, {literal(claim)})")

    def ranked(self, comparison: str, load: StoredLoad) -> str:
        """A condition on the table's rows: their load is in the key group of `load`, and its rank compares so."""
        same_group = f"{self._here} AND contest = {literal(load.key_group)}"
        chosen = f"SELECT delivery FROM {_LOADS} WHERE {same_group} AND load_rank {comparison} {load.rank}"
        # The sum keeps planners off the index of deliveries, by which they would visit every row.
        return f"_delivery_id + 0 IN ({chosen})"

    def set_columns(self, columns: Sequence[Column]) -> None:
        described = literal(json.dumps([asdict(column) for column in columns]))
        self._db.execute(f"DELETE FROM {_TABLES} WHERE {self._here}")
        self._db.execute(f"INSERT INTO {_TABLES} VALUES ({literal(self._table)}, {described})")
        self.columns = tuple(columns)

    def add(self, loads: Sequence[StoredLoad]) -> None:
        def row(load: StoredLoad) -> str:
            details = literal(load.to_json())
            return f"({literal(self._table)}, {load.delivery}, {literal(load.key_group)}, {load.rank}, {details})"

        if loads:
            self._db.execute(f"INSERT INTO {_LOADS} VALUES {', '.join(map(row, loads))}")

    def remove(self, loads: Sequence[StoredLoad]) -> None:
        if loads:
            self._db.execute(f"DELETE FROM {_LOADS} WHERE {self._here} AND delivery IN ({deliveries(loads)})")

    def forget(self) -> None:
        for name in (_TABLES, _LOADS):
            self._db.execute(f"DELETE FROM {name} WHERE {self._here}")


def deliveries(loads: Sequence[StoredLoad]) -> str:
    return ", ".join(str(load.delivery) for load in loads)
