"""The connection to the store's database, and its migrations."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from schemagate_dagster.domain.errors import Invalid, MissingExtra, Unavailable

REVISION = "0001"
VERSION_TABLE = "schemagate_version"

AUDIT_LOG = sa.table(
    "audit_log",
    *(
        sa.column(name)
        for name in ("seq", "stream", "action", "entity_type", "entity_id", "entry", "hash", "signature")
    ),
)
"""`entry` is the truth. The columns before it repeat parts of it, as an index."""


class Database:
    def __init__(self, url: str, wait_seconds: float) -> None:
        try:
            # A file's path is taken as it is: a folder's name may hold ? or %.
            path = url.removeprefix("sqlite:///")
            address = sa.make_url(url) if path == url else sa.URL.create("sqlite", database=path)
        except (sa.exc.ArgumentError, ValueError):
            raise Invalid("The store is not a URL. Use sqlite:///PATH or postgresql://HOST/DATABASE.") from None
        self.is_embedded = address.get_backend_name() == "sqlite"
        self.name = address.database if self.is_embedded else address.set(query={}).render_as_string()
        if self.is_embedded:
            self._engine = sa.create_engine(address, connect_args={"timeout": wait_seconds})
        elif address.get_backend_name() in ("postgresql", "postgres"):
            try:
                self._engine = sa.create_engine(address.set(drivername="postgresql+psycopg"), pool_pre_ping=True)
            except ImportError:
                raise MissingExtra("postgres", "A store in PostgreSQL") from None
        else:
            raise Invalid(f"The store cannot be {address.get_backend_name()}. Use a sqlite or postgresql URL.")

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        with self.explaining(), self._engine.begin() as connection:
            yield connection

    def session(self) -> sa.Connection:
        return self._engine.connect().execution_options(isolation_level="AUTOCOMMIT")

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.DBAPIError, sa.exc.PendingRollbackError) as error:
            cause = str(getattr(error, "orig", "the connection was lost")).partition("\n")[0]
            raise Unavailable(f"The store {self.name} failed: {cause}. Mend that, then run this again.") from error

    def is_current(self) -> bool:
        with self.transaction() as connection:
            if not sa.inspect(connection).has_table(VERSION_TABLE):
                return False
            revision = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}")) or ""
        if revision > REVISION:
            raise Invalid(f"The store {self.name} was made by a newer schemagate. Upgrade schemagate to open it.")
        return revision == REVISION

    def migrate(self) -> None:
        # Alembic takes a third of a second to import, and is needed once in a release.
        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        with self.transaction() as connection:
            if self.is_embedded:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                # Python's driver would commit each CREATE alone, and a crash would leave half a migration.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            config.attributes["connection"] = connection
            command.upgrade(config, "head")

    def close(self) -> None:
        self._engine.dispose()
