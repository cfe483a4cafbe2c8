"""The published tables of an open warehouse."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from schemagate_dagster.domain.errors import NotFound
from schemagate_dagster.domain.loads import Load
from schemagate_dagster.domain.schema import LINEAGE
from schemagate_dagster.engine import Engine
from schemagate_dagster.warehouse import record
from schemagate_dagster.warehouse.columns import Column, fold, names
from schemagate_dagster.warehouse.database import Database
from schemagate_dagster.warehouse.loader import Loader, Synced
from schemagate_dagster.warehouse.parts import Fetch, Part

if TYPE_CHECKING:
    import pyarrow

BATCH_ROWS = 65_536


@dataclass(frozen=True)
class Snapshot:
    """A table's content at one moment, in the engine, with geometry as WKB."""

    engine: Engine
    rows: str
    columns: tuple[Column, ...]

    def select(self, cells: str) -> str:
        """In an order that depends only on the content. Unpivoted rows share their place in the file."""
        place = ("_delivery_id", "_sheet", "_row_number")
        own = (f"content.{names([column])}" for column in self.columns[: -len(LINEAGE)])
        return f"SELECT {cells} FROM {self.rows} AS content ORDER BY {', '.join((*place, *own))}"

    def batches(self) -> "pyarrow.RecordBatchReader":
        return self.engine.execute(self.select("*")).to_arrow_reader(BATCH_ROWS)


class Warehouse:
    def __init__(self, db: Database) -> None:
        self._db = db

    def sync(
        self,
        table: str,
        loads: Sequence[Load],
        fetch: Fetch,
        *,
        feed: str | None,
        force: Collection[int] = (),
        retired: Collection[str] = (),
    ) -> Synced:
        """Makes the table hold what `loads` imply: all the wanted loads of `feed`, or of every feed if None.

        Where feeds share keys, `fetch` may also be asked for the typed files of other feeds' loads.
        """
        if feed is not None and any(load.feed != feed for load in loads):
            raise ValueError(f"the loads are not all of the feed '{feed}'")
        with self._writing(table):
            return Loader(self._db, table, fetch, retired).sync([Part.of(load) for load in loads], feed, force)

    def rebuild(self, table: str, loads: Sequence[Load], fetch: Fetch, retired: Collection[str] = ()) -> Synced:
        """Empties the table and loads it again, whatever was done to it by hand."""
        with self._writing(table):
            return Loader(self._db, table, fetch, retired).rebuild([Part.of(load) for load in loads])

    def drop(self, table: str) -> None:
        """Does nothing if it is already gone."""
        with self._writing(table):
            known = record.Record(self._db, table)
            known.require_ours_or_free()
            self._db.execute(f"DROP TABLE IF EXISTS {self._db.dialect.quote(table)}")
            known.forget()

    def tables(self) -> list[str]:
        return record.our_tables(self._db)

    def columns(self, table: str) -> tuple[Column, ...]:
        """Fields, then extensions, then lineage."""
        if columns := record.Record(self._db, table).columns:
            return columns
        known = ", ".join(self.tables())
        advice = f"It has: {known}." if known else "Nothing has been loaded yet; `schemagate status` says why."
        raise NotFound(f"The warehouse has no published table '{table}'. {advice}")

    def row_count(self, table: str) -> int:
        self.columns(table)
        return int(self._db.query(f"SELECT count(*) FROM {self._db.dialect.quote(table)}")[0][0])

    def read(self, table: str) -> Iterator["pyarrow.RecordBatch"]:
        """Rows in the order of their deliveries. Finish or close the iterator before any other call."""
        with self.snapshot(table) as snapshot:
            yield from snapshot.batches()

    @contextmanager
    def snapshot(self, table: str) -> Iterator[Snapshot]:
        with self._db.transaction(writing=False):
            columns = self.columns(table)
            yield Snapshot(self._db.engine, self._db.pull(table, columns), columns)

    @contextmanager
    def _writing(self, table: str) -> Iterator[None]:
        record.prepare(self._db)
        with self._db.transaction(writing=True):
            self._db.lock(fold(table))
            yield
