"""The one loader. Loading, retraction, backfill and rebuild all make a table equal to what a set of loads implies."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from schemagate_dagster.domain.events import Upserted
from schemagate_dagster.domain.schema import LINEAGE
from schemagate_dagster.engine import Engine, identifier
from schemagate_dagster.warehouse.columns import (
    DELIVERY_ID,
    MARK_COLUMNS,
    Column,
    by_name,
    combine,
    fold,
    names,
    require_fit,
    wider,
)
from schemagate_dagster.warehouse.database import Database
from schemagate_dagster.warehouse.dialects import mark_literal
from schemagate_dagster.warehouse.ledger import RESERVED, Ledger, deliveries
from schemagate_dagster.warehouse.stored_loads import StoredLoad, by_key_group, require_one_key
from schemagate_dagster.warehouse.typed_files import Fetch, TypedFiles
from schemagate_dagster.warehouse.upserts import UpsertCounter

_LOADS_A_MERGE = 50
"""More would save few searches of the table, and each adds a file to one query."""


@dataclass(frozen=True)
class _FreedKeys:
    """The keys of deleted rows, which an older load may now supply."""

    engine: Engine
    table: str
    below: int
    """No load that stays and ranks above this has any of the keys."""

    def may_be_in(self, load: StoredLoad) -> bool:
        return load.rank < self.below and _has_rows(self.engine, f"FROM {self.table}")

    def among(self, rows: str, key: Sequence[Column]) -> str:
        """Those of a SELECT's rows that have a freed key."""
        return f"FROM ({rows}) AS offered SEMI JOIN {self.table} AS freed ON {_is_freed(key)}"

    def remove(self, rows: str, key: Sequence[Column]) -> None:
        """These rows have supplied their keys."""
        self.engine.execute(f"DELETE FROM {self.table} AS freed USING ({rows}) AS offered WHERE {_is_freed(key)}")


def _is_freed(key: Sequence[Column]) -> str:
    # The cast is for a column that has been widened since its keys were freed.
    typed = ((identifier(column.name), column.engine_type) for column in key)
    return " AND ".join(f"freed.{name}::{kind} = offered.{name}" for name, kind in typed)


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
        for key_group, loads in by_key_group([*kept, *joining]).items():
            arriving = new.intersection(load.delivery for load in loads)
            if key_group and not arriving.isdisjoint(counted):
                counter = UpsertCounter(self._db.engine, self._key(loads[0]), loads, new)
                self._fill(loads, new, freed.get(key_group), counter)
                upserted |= counter.counts(self._files)
            elif arriving or key_group in freed:
                self._fill(loads, new, freed.get(key_group), None)
        self._index([DELIVERY_ID])
        return {delivery: counts for delivery, counts in upserted.items() if delivery in counted}

    def _delete(self, leaving: Sequence[StoredLoad], kept: Sequence[StoredLoad]) -> dict[str, _FreedKeys]:
        """Returns, by key group, the keys that an older load may now supply."""
        freed: dict[str, _FreedKeys] = {}
        staying = by_key_group(kept)
        for key_group, loads in by_key_group(leaving).items():
            highest = loads[0]
            if key_group and any(load.rank < highest.rank for load in staying.get(key_group, ())):
                keys = self._db.pull(self._table, self._key(highest), f"_delivery_id IN ({deliveries(loads)})")
                name = f"_schemagate_freed_{len(freed)}"
                self._db.engine.execute(f"CREATE OR REPLACE TEMPORARY TABLE {name} AS FROM {keys}")
                freed[key_group] = _FreedKeys(self._db.engine, name, below=highest.rank)
        if leaving:
            self._db.execute(f"DELETE FROM {self._quoted} WHERE _delivery_id IN ({deliveries(leaving)})")
        self._ledger.remove(leaving)
        return freed

    def _fill(
        self, loads: Sequence[StoredLoad], new: Collection[int], freed: _FreedKeys | None, counter: UpsertCounter | None
    ) -> None:
        """Goes down one key group's ranks, merging in the new loads, and from the others the keys that were freed."""
        key = self._key(loads[0])
        kept_ranks = [load.rank for load in loads if load.delivery not in new]
        for batch in _batches(loads, new):
            load = batch[0]
            is_new = load.delivery in new
            if is_new:
                rows, keys = self._files.implied(batch, self._ledger.columns), self._files.all_rows(batch, key)
            elif freed and freed.may_be_in(load):
                rows = keys = freed.among(self._files.implied(batch, self._ledger.columns), key)
                if not _has_rows(self._db.engine, rows):
                    continue
            else:
                continue
            has_lower = is_new and any(rank < load.rank for rank in kept_ranks)
            has_higher = load is not loads[0]
            inserted = rows
            if key and (has_lower or has_higher):
                same_key = self._having_keys(key, keys)
                if has_lower:
                    self._delete_lower(batch[-1], same_key, counter)
                if has_higher:
                    inserted = self._without_higher(load, rows, same_key, counter)
            self._db.append(self._table, self._ledger.columns, inserted)
            if freed:
                freed.remove(rows, key)
        if key:
            self._index(key)

    def _having_keys(self, key: Sequence[Column], rows: str) -> str:
        """A condition on the table's rows. It lasts until the next one is made."""
        pushed = self._db.push(self._table, key, f"SELECT {names(key)} FROM ({rows})")
        listed = self._db.dialect.names(key)
        return f"({listed}) IN (SELECT {listed} FROM {pushed})"

    def _delete_lower(self, load: StoredLoad, same_key: str, counter: UpsertCounter | None) -> None:
        """Deletes the rows that the load overwrites."""
        where = f"{same_key} AND {self._ledger.ranked('<', load)}"
        if counter:
            counter.add_matches(self._db.delete_returning(self._table, [*self._key(load), DELIVERY_ID], where))
        else:
            self._db.execute(f"DELETE FROM {self._quoted} WHERE {where}")

    def _without_higher(self, load: StoredLoad, rows: str, same_key: str, counter: UpsertCounter | None) -> str:
        """The SELECT `rows`, less the keys that the table has from a load of higher rank."""
        key = self._key(load)
        higher = self._db.pull(self._table, [*key, DELIVERY_ID], f"{same_key} AND {self._ledger.ranked('>', load)}")
        if counter:
            counter.add_matches(higher)
        return f"FROM ({rows}) ANTI JOIN {higher} USING ({names(key)})"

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


def _batches(loads: Sequence[StoredLoad], new: Collection[int]) -> Iterator[Sequence[StoredLoad]]:
    """New loads that are neighbours in rank merge as one, which saves a search of the table for each."""
    for is_new, group in groupby(loads, lambda load: load.delivery in new):
        neighbours = list(group)
        size = _LOADS_A_MERGE if is_new else 1
        yield from (neighbours[at : at + size] for at in range(0, len(neighbours), size))


def _has_rows(engine: Engine, select: str) -> bool:
    return bool(engine.execute(f"{select} LIMIT 1").fetchall())
