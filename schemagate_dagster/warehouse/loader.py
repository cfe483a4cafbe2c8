"""The one loader. Loading, retraction, backfill and rebuild all make a table equal to what a set of loads implies."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from schemagate_dagster.domain.schema import LINEAGE
from schemagate_dagster.warehouse.columns import Column, by_name, combine, fold, names, require_fit, wider
from schemagate_dagster.warehouse.database import Database
from schemagate_dagster.warehouse.parts import Fetch, Part, TypedFiles, by_contest, require_one_key
from schemagate_dagster.warehouse.record import RESERVED, Record, deliveries

_MOST_AT_ONCE = 50


@dataclass(frozen=True)
class Synced:
    rows_added: int
    rows_removed: int
    """A replaced row counts as removed and as added."""
    joined: tuple[int, ...]
    left: tuple[int, ...]
    """A delivery that was loaded again both left and joined."""
    columns: tuple[Column, ...]
    """Empty if there is no table yet."""


@dataclass(frozen=True)
class _FreedKeys:
    table: str
    """In the engine. A key leaves it once a part has supplied it."""
    below: int
    """No part that stays and ranks above this has any of the keys."""


class Loader:
    """One change to one table, inside a transaction."""

    def __init__(self, db: Database, table: str, fetch: Fetch, retired: Collection[str]) -> None:
        self._db = db
        self._table = table
        self._quoted = db.dialect.quote(table)
        self._retired = set(map(fold, retired)).difference(LINEAGE)
        self._files = TypedFiles(db.engine, fetch, retired)
        self._record = Record(db, table)
        self._record.require_ours_or_free()
        self._added = self._removed = 0

    def sync(self, wanted: Sequence[Part], feed: str | None, force: Collection[int]) -> Synced:
        recorded = self._record.parts()
        unforced = {part.identity for part in wanted if part.delivery not in force}
        kept = [part for part in recorded if part.identity in unforced or feed not in (None, part.feed)]
        staying = {part.delivery for part in kept}
        leaving = [part for part in recorded if part.delivery not in staying]
        joining = [part for part in wanted if part.delivery not in staying]
        if not (leaving or joining or self._retired.intersection(by_name(self._record.columns))):
            return self._synced([], [])
        return self._change(kept, leaving, joining)

    def rebuild(self, wanted: Sequence[Part]) -> Synced:
        if not (wanted or self._record.columns):
            return self._synced([], [])
        return self._change([], self._record.parts(), wanted)

    def _synced(self, leaving: Sequence[Part], joining: Sequence[Part]) -> Synced:
        joined, left = (tuple(sorted(part.delivery for part in parts)) for parts in (joining, leaving))
        return Synced(self._added, self._removed, joined, left, self._record.columns)

    def _change(self, kept: Sequence[Part], leaving: Sequence[Part], joining: Sequence[Part]) -> Synced:
        require_one_key([*kept, *joining], self._retired)
        freed: dict[str, _FreedKeys] = {}
        if kept:
            self._record.require_columns(self._retired)
            freed = self._delete(leaving, kept)
        else:
            self._removed += self._db.execute(f"DELETE FROM {self._quoted}") if self._record.columns else 0
            self._record.forget()
        self._evolve(self._files.columns(joining), is_empty=not kept)
        self._record.add(joining)
        new = {part.delivery for part in joining}
        for contest, parts in by_contest([*kept, *joining]).items():
            if contest in freed or any(part.delivery in new for part in parts):
                self._fill(parts, new, freed.get(contest))
        self._index([by_name(self._record.columns)["_delivery_id"]])
        return self._synced(leaving, joining)

    def _delete(self, leaving: Sequence[Part], kept: Sequence[Part]) -> dict[str, _FreedKeys]:
        """Returns, by contest, the keys that an older load may now supply."""
        freed: dict[str, _FreedKeys] = {}
        staying = by_contest(kept)
        for contest, parts in by_contest(leaving).items():
            if contest and contest in staying and staying[contest][-1].rank < parts[0].rank:
                keys = self._db.pull(self._table, self._key(parts[0]), f"_delivery_id IN ({deliveries(parts)})")
                name = f"_schemagate_freed_{len(freed)}"
                self._db.engine.execute(f"CREATE OR REPLACE TEMPORARY TABLE {name} AS FROM {keys}")
                freed[contest] = _FreedKeys(name, parts[0].rank)
        if leaving:
            self._removed += self._db.execute(
                f"DELETE FROM {self._quoted} WHERE _delivery_id IN ({deliveries(leaving)})"
            )
        self._record.remove(leaving)
        return freed

    def _fill(self, parts: Sequence[Part], new: Collection[int], freed: _FreedKeys | None) -> None:
        """Goes down one contest's ranks, merging in the new parts, and from the others the keys that were freed."""
        engine, key = self._db.engine, self._key(parts[0])
        same_key = " AND ".join(f"freed.{names([c])}::{c.engine_type} = offered.{names([c])}" for c in key)
        oldest_kept = min((part.rank for part in parts if part.delivery not in new), default=None)
        for run in _runs(parts, new):
            part = run[0]
            if freed and part.delivery not in new and part.rank < freed.below:
                freed = freed if engine.execute(f"FROM {freed.table} LIMIT 1").fetchall() else None
            refills = freed is not None and part.rank < freed.below
            if part.delivery not in new and not refills:
                continue
            rows = self._files.implied(run, self._record.columns)
            if freed and part.delivery not in new:
                rows = f"FROM ({rows}) AS offered SEMI JOIN {freed.table} AS freed ON {same_key}"
                if not engine.execute(f"{rows} LIMIT 1").fetchall():
                    continue
            replaces = part.delivery in new and oldest_kept is not None and oldest_kept < part.rank
            self._merge(run, rows, replaces=replaces, yields=part is not parts[0])
            if freed:
                engine.execute(f"DELETE FROM {freed.table} AS freed USING ({rows}) AS offered WHERE {same_key}")
        if key:
            self._index(key)

    def _merge(self, run: Sequence[Part], rows: str, *, replaces: bool, yields: bool) -> None:
        """The rows replace those of lower rank, and yield to those of higher."""
        db, key = self._db, self._key(run[0])
        if key and (replaces or yields):
            staged = db.stage(self._table, key, f"SELECT {names(key)} FROM ({rows})")
            offered = f"({db.dialect.names(key)}) IN (SELECT {db.dialect.names(key)} FROM {staged})"
            if replaces:
                lower = self._record.rivals(run[-1], "<")
                self._removed += db.execute(f"DELETE FROM {self._quoted} WHERE {offered} AND {lower}")
            if yields:
                taken = db.pull(self._table, key, f"{offered} AND {self._record.rivals(run[0], '>')}")
                rows = f"FROM ({rows}) ANTI JOIN {taken} USING ({names(key)})"
        self._added += db.append(self._table, self._record.columns, rows)

    def _key(self, part: Part) -> list[Column]:
        columns = by_name(self._record.columns)
        return [columns[name] for name in part.key]

    def _index(self, columns: Sequence[Column]) -> None:
        digest = hashlib.sha256(f"{self._table} {names(columns)}".encode()).hexdigest()
        self._db.index(self._table, RESERVED + digest[:16], columns)

    def _evolve(self, offered: Sequence[Column], *, is_empty: bool) -> None:
        """Changes the table in place, so that views and grants survive."""
        db, dialect = self._db, self._db.dialect
        if not self._record.columns:
            db.execute(f"CREATE TABLE {self._quoted} ({', '.join(map(dialect.define, offered))})")
            self._record.set_columns(offered)
            return
        changed = self._record.changed_by_hand()
        present = by_name(column for column in self._record.columns if changed.get(column, True))
        staying = by_name(column for column in self._record.columns if fold(column.name) not in self._retired)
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
        self._record.set_columns(columns)


def _runs(parts: Sequence[Part], new: Collection[int]) -> Iterator[Sequence[Part]]:
    """New parts that are neighbours in rank merge as one, which saves a search of the table for each."""
    for is_new, group in groupby(parts, lambda part: part.delivery in new):
        neighbours, size = list(group), _MOST_AT_ONCE if is_new else 1
        yield from (neighbours[at : at + size] for at in range(0, len(neighbours), size))
