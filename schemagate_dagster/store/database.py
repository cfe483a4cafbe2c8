"""The connection to the store's database, and its migrations."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from schemagate_dagster.domain.errors import Invalid, MissingExtra, Unavailable
from schemagate_dagster.remotes import urls

if TYPE_CHECKING:
    import sqlalchemy

REVISION = "0001"
VERSION_TABLE = "schemagate_version"
_FILE = "sqlite:///"


class Database:
    """Runs the same plain SQL on SQLite and PostgreSQL, with `?` for each value.

    SQLAlchemy is slow to import, so it only reads a server's URL and serves the migrations.
    """

    def __init__(self, url: str, wait_seconds: float) -> None:
        self._wait_seconds = wait_seconds
        self._connection: Any = None
        self._in_use = threading.RLock()
        self._driver: Any = sqlite3
        # A file's path is taken as it is: a folder's name may hold ? or %.
        self.is_embedded, self.name = True, url.removeprefix(_FILE)
        if not url.startswith(_FILE):
            self._read_address(url)

    def _read_address(self, url: str) -> None:
        address = _address(url)
        if address.get_backend_name() == "sqlite":
            self.name = address.database or ":memory:"
            return
        if address.get_backend_name() not in ("postgresql", "postgres"):
            raise Invalid(f"The store cannot be {address.get_backend_name()}. Use a sqlite or postgresql URL.")
        try:
            import psycopg
        except ImportError:
            raise MissingExtra("postgres", "A store in PostgreSQL") from None
        self._driver = psycopg
        self.is_embedded, self.name = False, address.set(query={}).render_as_string()
        query = {"connect_timeout": "10", **address.query, "client_encoding": "utf8"}
        address = address.set(drivername="postgresql+psycopg", query=query)
        _, self._server = address.get_dialect()().create_connect_args(address)

    def connect(self) -> Any:
        """A new DB-API connection, which the caller closes."""
        if self.is_embedded:
            return sqlite3.connect(self.name, timeout=self._wait_seconds, check_same_thread=False)
        connection = self._driver.connect(**self._server)
        # Each statement must see what others have committed, whatever the server's default is.
        connection.isolation_level = self._driver.IsolationLevel.READ_COMMITTED
        return connection

    def is_alive(self, connection: Any) -> bool:
        """False once the server has dropped the connection, as in a restart."""
        try:
            connection.execute("SELECT 1")
        except self._driver.Error:
            return False
        return True

    @contextmanager
    def transaction(self) -> Iterator[Any]:
        """Gives a DB-API cursor."""
        with self._in_use, self.explaining():
            if self._connection and not self.is_alive(self._connection):
                self.close()
            self._connection = self._connection or self.connect()
            try:
                with closing(self._connection.cursor()) as cursor:
                    yield cursor
                self._connection.commit()
            except BaseException:
                self.close()  # which rolls back
                raise

    def query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        with self.transaction() as cursor:
            return list(cursor.execute(self.with_placeholders(sql), values).fetchall())

    def with_placeholders(self, sql: str) -> str:
        """The driver's own, in place of `?`."""
        return sql if self.is_embedded else sql.replace("?", "%s")

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except self._driver.Error as error:
            cause = urls.with_password_advice(str(error).partition("\n")[0])
            raise Unavailable(f"The store {self.name} failed: {cause}. Mend that, then run this again.") from error

    def is_current(self) -> bool:
        if self.is_embedded:
            has_version = f"SELECT 1 FROM sqlite_master WHERE name = '{VERSION_TABLE}'"
        else:
            has_version = f"SELECT 1 WHERE to_regclass('{VERSION_TABLE}') IS NOT NULL"
        if not self.query(has_version):
            return False
        [(revision,)] = self.query(f"SELECT coalesce(max(version_num), '') FROM {VERSION_TABLE}")
        if revision > REVISION:
            raise Invalid(f"The store {self.name} was made by a newer schemagate. Upgrade schemagate to open it.")
        return bool(revision == REVISION)

    def migrate(self) -> None:
        # Alembic takes a third of a second to import, and is needed once in a release.
        import sqlalchemy
        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        dialect = "sqlite://" if self.is_embedded else "postgresql+psycopg://"
        engine = sqlalchemy.create_engine(dialect, creator=self.connect, poolclass=sqlalchemy.NullPool)
        with self.explaining(), _as_the_drivers_errors(), engine.begin() as connection:
            if self.is_embedded:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                # Python's driver would commit each CREATE alone, and a crash would leave half a migration.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            config.attributes["connection"] = connection
            command.upgrade(config, "head")

    def identity(self) -> tuple[object, ...]:
        """The same for two spellings of one address."""
        if self.is_embedded:
            return (Path(self.name).resolve(),)
        query = "SELECT pg_postmaster_start_time(), current_database(), 'audit_log'::regclass::oid"
        return tuple(self.query(query)[0])

    def place(self) -> str:
        """Tells a log from its copies. Unlike `identity`, it survives a restart of the server, or a failover."""
        if self.is_embedded:
            return str(Path(self.name).resolve())
        [(name, table)] = self.query("SELECT current_database(), 'audit_log'::regclass::oid")
        return f"the PostgreSQL database {name} (table {table})"

    def retire(self) -> None:
        """Refuses every further entry, also from a process that has it open, so that a moved log cannot fork."""
        refusal = "'its log has moved, and `store` in schemagate.yaml must name the new one'"
        if self.is_retired():
            return
        with self.transaction() as cursor:
            if self.is_embedded:
                action = f"BEGIN SELECT RAISE(ABORT, {refusal}); END"
            else:
                cursor.execute(
                    "CREATE OR REPLACE FUNCTION audit_log_moved() RETURNS trigger LANGUAGE plpgsql "
                    f"AS $$ BEGIN RAISE EXCEPTION {refusal}; END $$"
                )
                action = "EXECUTE FUNCTION audit_log_moved()"
            cursor.execute(f"CREATE TRIGGER audit_log_moved BEFORE INSERT ON audit_log {action}")

    def _triggers(self) -> set[str]:
        """The log's, less any that are switched off."""
        if self.is_embedded:
            query = "SELECT name FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 'audit_log'"
        else:
            query = "SELECT tgname FROM pg_trigger WHERE tgrelid = 'audit_log'::regclass AND tgenabled IN ('O', 'A')"
        return {name for (name,) in self.query(query)}

    def is_retired(self) -> bool:
        return "audit_log_moved" in self._triggers()

    def is_append_only(self) -> bool:
        guards = {"audit_log_no_update", "audit_log_no_delete"} if self.is_embedded else {"audit_log_append_only"}
        return guards <= self._triggers()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None


@contextmanager
def _as_the_drivers_errors() -> Iterator[None]:
    import sqlalchemy

    try:
        yield
    except sqlalchemy.exc.DBAPIError as error:
        raise error.orig or error from None


def _address(url: str) -> "sqlalchemy.URL":
    import sqlalchemy

    with suppress(sqlalchemy.exc.ArgumentError, ValueError):
        if urls.is_plain(url):
            return sqlalchemy.make_url(url)
    raise Invalid(
        "The store's URL must be sqlite:///FILE or postgresql://USER@HOST:PORT/DATABASE. "
        "Percent-encode a password, or set PGPASSWORD instead."
    )
