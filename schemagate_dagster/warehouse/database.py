"""What the loader needs from a database: plain SQL, and rows moved in bulk to and from the engine."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from schemagate_dagster.engine import Engine
from schemagate_dagster.warehouse.columns import Column
from schemagate_dagster.warehouse.dialects import Dialect

STAGED = "_schemagate_staged"
PULLED = "_schemagate_pulled"


class Database(ABC):
    dialect: Dialect
    engine: Engine
    begin_writing = "BEGIN"
    begin_reading = "BEGIN"

    @abstractmethod
    def query(self, sql: str) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def execute(self, sql: str) -> int:
        """Returns the number of rows changed."""

    @abstractmethod
    def relations(self) -> list[str]:
        """The names of tables and views in the default schema."""

    @abstractmethod
    def stored_columns(self, table: str) -> dict[str, str]:
        """Names and types as the database has them."""

    @abstractmethod
    def append(self, table: str, columns: Sequence[Column], select: str) -> int:
        """Adds the rows of a SELECT in the engine."""

    @abstractmethod
    def pull(self, table: str, columns: Sequence[Column], where: str = "true") -> str:
        """An engine relation with some of the table's rows. It lasts until the next pull or change."""

    def stage(self, table: str, columns: Sequence[Column], select: str) -> str:
        """A relation in the database with the rows of a SELECT in the engine. It lasts until the next one."""
        self.execute(f"DROP TABLE IF EXISTS {STAGED}")
        like = f"SELECT {self.dialect.names(columns)} FROM {self.dialect.quote(table)} LIMIT 0"
        self.execute(f"CREATE TEMPORARY TABLE {STAGED} AS {like}")
        self.append(STAGED, columns, select)
        return STAGED

    def retype(self, table: str, old: Column, new: Column) -> None:
        name, kind = self.dialect.quote(old.name), self.dialect.type(new)
        self.execute(f"ALTER TABLE {self.dialect.quote(table)} ALTER {name} TYPE {kind} USING {name}::TEXT::{kind}")

    def index(self, table: str, key: Sequence[Column]) -> None:  # noqa: B027
        """Makes finding a delivery's rows, and rows by this key, cost the same in a table of any size."""

    def lock(self, name: str) -> None:  # noqa: B027
        """Keeps other writers out until the transaction ends, where beginning one does not."""

    @contextmanager
    def transaction(self, *, writing: bool) -> Iterator[None]:
        self.execute(self.begin_writing if writing else self.begin_reading)
        try:
            yield
            self.execute("COMMIT")
        except BaseException:
            # The failure may have ended the transaction or the connection, and is the one to report.
            with suppress(Exception):
                self.execute("ROLLBACK")
            raise
