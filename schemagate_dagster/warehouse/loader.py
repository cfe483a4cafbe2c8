"""The one loader. Loading, retraction, backfill and rebuild all make a table equal to what a set of loads implies."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from schemagate_dagster.domain.events import Upserted
from schemagate_dagster.domain.schema import LINEAGE
from schemagate_dagster.warehouse.columns import MARK_COLUMNS, Column, by_name, combine, fold, names, require_fit, wider
from schemagate_dagster.warehouse.database import Database
from schemagate_dagster.warehouse.dialects import mark_literal
from schemagate_dagster.warehouse.ledger import RESERVED, Ledger, deliveries
from schemagate_dagster.warehouse.stored_loads import StoredLoad, by_contest, require_one_key
from schemagate_dagster.warehouse.typed_files import Fetch, TypedFiles
from schemagate_dagster.warehouse.upserts import count_upserts

_MOST_AT_ONCE = 50


@dataclass(frozen=True)
class _FreedKeys:
    table: str
    """In the engine. A key leaves it once a load has supplied it."""
    below: int
    """No load that stays and ranks above this has any of the keys."""


class Loader:
    """One change to one table, inside a transaction."""

    def __init__(self, db: Database, table: str, fetch: Fetch, dropped: Collection[str]) -> None:
        self._db = db
        self._table = table
        self._quoted = db.dialect.quote(table)
        self._dropped = set(map(fold, dropped)).difference(LINEAGE)
        self._files = TypedFiles(db.engine, fetch, dropped)
        self._ledger = Ledger(db, table)
        self._ledger.require_ours_or_free()
        self._pushed: dict[str, str] = {}
        """The SELECT of keys that the database got last, and where it has them."""

    def sync(
        self, wanted: Sequence[StoredLoad], feed: str | None, force: Collection[int], counted: Collection[int]
    ) -> dict[int, Upserted]:
        recorded = self._ledger.loads()
        unforced = {load.identity for load in wanted if load.delivery not in force}
        kept = [load for load in recorded if load.identity in unforced or feed not in (None, load.feed)]
        staying = {load.delivery for load in kept}
        leaving = [load for load in recorded if load.delivery not in staying]
        joining = [load for load in wanted if load.delivery not in staying]
        upserted = {}
        if leaving or joining or self._dropped.intersection(by_name(self._ledger.columns)):
            upserted = self._change(kept, leaving, joining, () if leaving else counted)
        self._mark(kept, wanted)
        return upserted

    def upgrade(self, wanted: Sequence[StoredLoad]) -> None:
        """Adds and fills the lineage that the table lacks, and changes no other value."""
        self._mark(self._ledger.loads(), wanted)

    def rebuild(self, wanted: Sequence[StoredLoad]) -> None:
        if wanted or self._ledger.columns:
            self._change([], self._ledger.loads(), wanted)

    def _mark(self, recorded: Sequence[StoredLoad], wanted: Sequence[StoredLoad]) -> None:
        quote, marks = self._db.dialect.quote, {load.delivery: load.marks for load in wanted}
        if lacking := self._ledger.lacking_marks():
            for column in lacking:
                self._db.execute(f"ALTER TABLE {self._quoted} ADD COLUMN {self._db.dialect.define(column)}")
            self._ledger.set_columns([*self._ledger.columns, *lacking])
        stale = defaultdict(list)
        for load in recorded:
            if (new := marks.get(load.delivery)) and new != load.marks:
                # Only those that differ, since a typed file may have given its rows marks of their own.
                changed = {name: mark for name, mark in new.items() if (name, mark) not in load.marks.items()} or new
                change = ", ".join(f"{quote(name)} = {mark_literal(mark)}" for name, mark in changed.items())
                stale[change].append(replace(load, marks=new))
        for change, loads in stale.items():
            self._db.execute(f"UPDATE {self._quoted} SET {change} WHERE _delivery_id IN ({deliveries(loads)})")
            self._ledger.remove(loads)
            self._ledger.add(loads)

    def _change(
        self,
        kept: Sequence[StoredLoad],
        leaving: Sequence[StoredLoad],
        joining: Sequence[StoredLoad],
        counted: Collection[int] = (),
    ) -> dict[int, Upserted]:
        require_one_key([*kept, *joining], self._dropped)
        freed: dict[str, _FreedKeys] = {}
        if kept:
            self._ledger.require_columns(self._dropped)
            freed = self._delete(leaving, kept)
        else:
            if self._ledger.columns:
                self._db.execute(f"DELETE FROM {self._quoted}")
            self._ledger.forget()
        self._evolve(self._files.columns(joining), is_empty=not kept)
        self._ledger.add(joining)
        new = {load.delivery for load in joining}
        upserted: dict[int, Upserted] = {}
        for contest, loads in by_contest([*kept, *joining]).items():
            if contest and any(load.delivery in new and load.delivery in counted for load in loads):
                upserted |= self._count(loads, new)
            if contest in freed or any(load.delivery in new for load in loads):
                self._fill(loads, new, freed.get(contest))
        self._index([by_name(self._ledger.columns)["_delivery_id"]])
        return {delivery: counts for delivery, counts in upserted.items() if delivery in counted}

    def _count(self, loads: Sequence[StoredLoad], new: Collection[int]) -> dict[int, Upserted]:
        """What one contest's new loads will do to its keys, as if they loaded one by one in order of rank."""
        db, key = self._db, self._key(loads[0])
        joining = [load for load in loads if load.delivery in new]
        columns = [*key, by_name(self._ledger.columns)["_delivery_id"]]
        offered = self._files.all_rows(joining, columns)
        published = f"FROM ({offered}) LIMIT 0"
        if len(joining) < len(loads):
            having = self._having_keys(key, self._files.all_rows(joining, key))
            found = f"{having} AND {self._ledger.rivals(loads[0], '<=')}"
            published = f"FROM {db.pull(self._table, columns, found)}"
        return count_upserts(db.engine, key, loads, new, offered, published)

    def _having_keys(self, key: Sequence[Column], rows: str) -> str:
        """A condition on the table's rows. It lasts until the next one is made."""
        select, listed = f"SELECT {names(key)} FROM ({rows})", self._db.dialect.names(key)
        if select not in self._pushed:
            self._pushed = {select: self._db.push(self._table, key, select)}
        return f"({listed}) IN (SELECT {listed} FROM {self._pushed[select]})"

    def _delete(self, leaving: Sequence[StoredLoad], kept: Sequence[StoredLoad]) -> dict[str, _FreedKeys]:
        """Returns, by contest, the keys that an older load may now supply."""
        freed: dict[str, _FreedKeys] = {}
        staying = by_contest(kept)
        for contest, loads in by_contest(leaving).items():
            if contest and contest in staying and staying[contest][-1].rank < loads[0].rank:
                keys = self._db.pull(self._table, self._key(loads[0]), f"_delivery_id IN ({deliveries(loads)})")
                name = f"_schemagate_freed_{len(freed)}"
                self._db.engine.execute(f"CREATE OR REPLACE TEMPORARY TABLE {name} AS FROM {keys}")
                freed[contest] = _FreedKeys(name, loads[0].rank)
        if leaving:
            self._db.execute(f"DELETE FROM {self._quoted} WHERE _delivery_id IN ({deliveries(leaving)})")
        self._ledger.remove(leaving)
        return freed

    def _fill(self, loads: Sequence[StoredLoad], new: Collection[int], freed: _FreedKeys | None) -> None:
        """Goes down one contest's ranks, merging in the new loads, and from the others the keys that were freed."""
        engine, key = self._db.engine, self._key(loads[0])
        same_key = " AND ".join(f"freed.{names([c])}::{c.engine_type} = offered.{names([c])}" for c in key)
        oldest_kept = min((load.rank for load in loads if load.delivery not in new), default=None)
        for run in _runs(loads, new):
            load = run[0]
            if freed and load.delivery not in new and load.rank < freed.below:
                freed = freed if engine.execute(f"FROM {freed.table} LIMIT 1").fetchall() else None
            refills = freed is not None and load.rank < freed.below
            if load.delivery not in new and not refills:
                continue
            rows, keys = self._files.implied(run, self._ledger.columns), self._files.all_rows(run, key)
            if freed and load.delivery not in new:
                rows = keys = f"FROM ({rows}) AS offered SEMI JOIN {freed.table} AS freed ON {same_key}"
                if not engine.execute(f"{rows} LIMIT 1").fetchall():
                    continue
            replaces = load.delivery in new and oldest_kept is not None and oldest_kept < load.rank
            self._merge(run, rows, keys, replaces=replaces, yields=load is not loads[0])
            if freed:
                engine.execute(f"DELETE FROM {freed.table} AS freed USING ({rows}) AS offered WHERE {same_key}")
        if key:
            self._index(key)

    def _merge(self, run: Sequence[StoredLoad], rows: str, keys: str, *, replaces: bool, yields: bool) -> None:
        """The rows replace those of lower rank, and yield to those of higher. `keys` is a SELECT with their keys."""
        db, key = self._db, self._key(run[0])
        if key and (replaces or yields):
            offered = self._having_keys(key, keys)
            if replaces:
                lower = self._ledger.rivals(run[-1], "<")
                db.execute(f"DELETE FROM {self._quoted} WHERE {offered} AND {lower}")
            if yields:
                taken = db.pull(self._table, key, f"{offered} AND {self._ledger.rivals(run[0], '>')}")
                rows = f"FROM ({rows}) ANTI JOIN {taken} USING ({names(key)})"
        db.append(self._table, self._ledger.columns, rows)

    def _key(self, load: StoredLoad) -> list[Column]:
        columns = by_name(self._ledger.columns)
        return [columns[name] for name in load.key]

    def _index(self, columns: Sequence[Column]) -> None:
        digest = hashlib.sha256(f"{self._table} {names(columns)}".encode()).hexdigest()
        self._db.index(self._table, RESERVED + digest[:16], columns)

    def _evolve(self, offered: Sequence[Column], *, is_empty: bool) -> None:
        """Changes the table in place, so that views and grants survive."""
        db, dialect = self._db, self._db.dialect
        if not self._ledger.columns:
            db.execute(f"CREATE TABLE {self._quoted} ({', '.join(map(dialect.define, offered))})")
            self._ledger.set_columns(offered)
            return
        changed = self._ledger.changed_by_hand()
        present = by_name(column for column in self._ledger.columns if changed.get(column, True))
        staying = by_name(column for column in self._ledger.columns if fold(column.name) not in self._dropped)
        # Where a field has a mark's name, the column keeps that field's type.
        offered = [column for column in offered if column not in MARK_COLUMNS or column.name not in staying]
        for name, column in by_name(offered).items():
            if is_empty and name in staying and not wider(staying[name], column):
                staying[name] = replace(column, name=staying[name].name)
        columns = combine([*staying.values(), *offered])
        for name, column in by_name(columns).items():
            if not (old := present.pop(name, None)):
                db.execute(f"ALTER TABLE {self._quoted} ADD COLUMN {dialect.define(column)}")
            elif old.type != column.type or old in changed:
                if not is_empty:
                    require_fit(db.engine, db.pull(self._table, [old]), old, column)
                db.retype(self._table, old, column)
        for column in present.values():
            db.execute(f"ALTER TABLE {self._quoted} DROP COLUMN {dialect.quote(column.name)}")
        self._ledger.set_columns(columns)


def _runs(loads: Sequence[StoredLoad], new: Collection[int]) -> Iterator[Sequence[StoredLoad]]:
    """New loads that are neighbours in rank merge as one, which saves a search of the table for each."""
    for is_new, group in groupby(loads, lambda load: load.delivery in new):
        neighbours, size = list(group), _MOST_AT_ONCE if is_new else 1
        yield from (neighbours[at : at + size] for at in range(0, len(neighbours), size))
