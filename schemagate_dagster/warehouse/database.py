"""What the loader needs from a database: plain SQL, and rows moved in bulk to and from the engine."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import duckdb

from schemagate_dagster.domain.errors import SchemagateError, Unavailable
from schemagate_dagster.engine import Engine
from schemagate_dagster.warehouse.columns import Column
from schemagate_dagster.warehouse.dialects import Dialect

PUSHED = "_schemagate_pushed"
PULLED = "_schemagate_pulled"
_DAMAGE = re.compile("not a valid DuckDB database file|Corrupt database file|Could not read enough bytes from file")


def is_damage(error: Exception) -> bool:
    """DuckDB has no class of error for a damaged database."""
    return isinstance(error, duckdb.Error) and bool(_DAMAGE.search(str(error)))


class Database(ABC):
    dialect: Dialect
    engine: Engine
    label: str
    """Names it in messages, without any password."""
    begin_writing = "BEGIN"
    begin_reading = "BEGIN"

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def query(self, sql: str) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def execute(self, sql: str) -> None: ...

    @abstractmethod
    def relations(self) -> list[str]:
        """The names of tables and views in the default schema."""

    @abstractmethod
    def stored_columns(self, table: str) -> dict[str, str]:
        """Names and types as the database has them."""

    @abstractmethod
    def append(self, table: str, columns: Sequence[Column], select: str) -> None:
        """Adds the rows of a SELECT in the engine."""

    @abstractmethod
    def pull(self, table: str, columns: Sequence[Column], where: str = "true") -> str:
        """An engine relation with some of the table's rows. It lasts until the next pull or change."""

    def delete_returning(self, table: str, columns: Sequence[Column], where: str) -> str:
        """Deletes rows, and returns an engine relation with them, which lasts as one from `pull` does.

        The columns must tell these rows from all others.
        """
        deleted = self.pull(table, columns, where)
        self.execute(f"DELETE FROM {self.dialect.quote(table)} WHERE {where}")
        return deleted

    def push(self, table: str, columns: Sequence[Column], select: str) -> str:
        """A relation in the database with the rows of a SELECT in the engine. It lasts until the next one."""
        self.execute(f"DROP TABLE IF EXISTS {PUSHED}")
        like = f"SELECT {self.dialect.names(columns)} FROM {self.dialect.quote(table)} LIMIT 0"
        self.execute(f"CREATE TEMPORARY TABLE {PUSHED} AS {like}")
        self.append(PUSHED, columns, select)
        return PUSHED

    @abstractmethod
    def retype(self, table: str, old: Column, new: Column) -> None: ...

    def index(self, table: str, name: str, columns: Sequence[Column]) -> None:  # noqa: B027
        """Makes finding rows by these columns cost the same in a table of any size, where a scan does not."""

    def lock(self, name: str) -> None:  # noqa: B027
        """Keeps other writers out until the transaction ends, where beginning one does not."""

    def failure(self, reason: object) -> Unavailable:
        return Unavailable(f"The warehouse {self.label} failed: {str(reason).rstrip('.')}. Mend that and try again.")

    def leave_uncompacted(self) -> None:
        """For a small write, which should not pay for tidying up after a large one."""
        return

    def explain(self, error: Exception) -> SchemagateError | None:
        """Our error for a driver's."""
        if isinstance(error, duckdb.OutOfMemoryException):
            return self.failure("it ran out of memory, or of disk to spill to; `memory_limit` may be too low")
        return self.failure(str(error).partition("\n")[0]) if isinstance(error, duckdb.Error | OSError) else None

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if explained := self.explain(error):
                raise explained from None
            raise

    @contextmanager
    def transaction(self, *, writing: bool) -> Iterator[None]:
        with self.explaining():
            self.execute(self.begin_writing if writing else self.begin_reading)
            try:
                yield
                self.execute("COMMIT")
            except BaseException:
                # The failure may have ended the transaction or the connection, and is the one to report.
                with suppress(Exception):
                    self.execute("ROLLBACK")
                raise
