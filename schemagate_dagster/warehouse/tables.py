"""The published tables of an open warehouse."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from schemagate_dagster.domain.errors import NotFound
from schemagate_dagster.domain.events import Upserted
from schemagate_dagster.domain.loads import Load
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.warehouse import ledger
from schemagate_dagster.warehouse.claims import Claimant, Holding
from schemagate_dagster.warehouse.columns import Column, fold
from schemagate_dagster.warehouse.content import Content
from schemagate_dagster.warehouse.database import Database
from schemagate_dagster.warehouse.differences import Difference, find_differences
from schemagate_dagster.warehouse.loader import Loader
from schemagate_dagster.warehouse.reports import Reports
from schemagate_dagster.warehouse.stored_loads import StoredLoad
from schemagate_dagster.warehouse.typed_files import Fetch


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
        dropped: Collection[str] = (),
        claimant: Claimant | None = None,
        counted: Collection[int] = (),
    ) -> dict[int, Upserted]:
        """Makes the table hold what `loads` imply: all the wanted loads of `feed`, or of every feed if None.

        Where feeds share keys, `fetch` may also be asked for the typed files of other feeds' loads.
        Returns what each of the `counted` deliveries did to the keys, unless another left as it joined.
        """
        if feed is not None and any(load.feed != feed for load in loads):
            raise ValueError(f"the loads are not all of the feed '{feed}'")
        with self._writing(table, claimant):
            stored = [StoredLoad.of(load) for load in loads]
            return Loader(self._db, table, fetch, dropped).sync(stored, feed, force, counted)

    def rebuild(
        self,
        table: str,
        loads: Sequence[Load],
        fetch: Fetch,
        dropped: Collection[str] = (),
        claimant: Claimant | None = None,
    ) -> None:
        """Empties the table and loads it again, whatever was done to it by hand."""
        with self._writing(table, claimant):
            Loader(self._db, table, fetch, dropped).rebuild([StoredLoad.of(load) for load in loads])

    def is_outdated(self, table: str) -> bool:
        """It lacks a lineage column that came with a later release."""
        with self._db.transaction(writing=False):
            return bool(ledger.Ledger(self._db, table).lacking_marks())

    def upgrade(self, table: str, loads: Sequence[Load], fetch: Fetch, claimant: Claimant | None = None) -> None:
        """`loads` are those of all its feeds."""
        with self._writing(table, claimant):
            Loader(self._db, table, fetch, ()).upgrade([StoredLoad.of(load) for load in loads])

    def drop(self, table: str, claimant: Claimant | None = None) -> None:
        """Does nothing if it is already gone."""
        with self._writing(table, claimant):
            known = ledger.Ledger(self._db, table)
            known.require_ours_or_free()
            self._db.execute(f"DROP TABLE IF EXISTS {self._db.dialect.quote(table)}")
            known.forget()

    def claim(self, table: str, claimant: Claimant) -> None:
        """Changes no row."""
        with self._writing(table, claimant):
            pass

    def reports(self, project: str) -> Reports:
        self._db.leave_uncompacted()
        return Reports(self._db, project)

    def holding(self, table: str) -> Holding:
        with self._db.transaction(writing=False):
            return ledger.Ledger(self._db, table).holding()

    def loaded(self, table: str) -> set[tuple[str, int, int]]:
        """The feed, delivery and spec of each load that the ledger lists."""
        with self._db.transaction(writing=False):
            return {(load.feed, load.delivery, load.spec) for load in ledger.Ledger(self._db, table).loads()}

    def differences(
        self, table: str, loads: Sequence[Load], fetch: Fetch, dropped: Collection[str] = (), limit: int = 1000
    ) -> list[Difference]:
        """The first rows in which the table departs from what the loads of all its feeds imply."""
        with self._db.transaction(writing=False):
            return find_differences(self._db, table, [StoredLoad.of(load) for load in loads], fetch, dropped, limit)

    def tables(self) -> list[str]:
        """Only those that schemagate made."""
        with self._db.explaining():
            return ledger.our_tables(self._db)

    def columns(self, table: str) -> tuple[Column, ...]:
        """Fields, then extensions, then lineage."""
        with self._reading(table) as known:
            return known.columns

    def row_count(self, table: str) -> int:
        with self._reading(table):
            return int(self._db.query(f"SELECT count(*) FROM {self._db.dialect.quote(table)}")[0][0])

    @contextmanager
    def content(self, table: str) -> Iterator[Content]:
        with self._reading(table) as known:
            known.require_columns()
            yield Content(self._db.engine, table, self._db.pull(table, known.columns), known.columns)

    @contextmanager
    def _reading(self, table: str) -> Iterator[ledger.Ledger]:
        with self._db.transaction(writing=False):
            known = ledger.Ledger(self._db, table)
            if not known.columns:
                missing = f"The warehouse has no published table '{table}'."
                if others := self.tables():
                    raise NotFound(f"{missing} It has: {', '.join(others)}.")
                raise NotFound(
                    missing, Suggestion("status", "if nothing has loaded yet"), Suggestion("rebuild", "if it has")
                )
            yield known

    @contextmanager
    def _writing(self, table: str, claimant: Claimant | None) -> Iterator[None]:
        ledger.prepare(self._db)
        with self._db.transaction(writing=True):
            self._db.lock(fold(table))
            if claimant:
                known = ledger.Ledger(self._db, table)
                known.set_claim(claimant(known.holding()))
            yield
