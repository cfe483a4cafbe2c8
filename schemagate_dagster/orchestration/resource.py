"""The connection by which other assets query the published tables and the senders' raw files."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from dagster_duckdb import DuckDBResource

from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.engine import Engine, identifier, literal, parquet
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import staging

_STAGED_LINEAGE = ("_sheet", "_row_number", "_skip", "_fault")
_LINEAGE = ("_delivery_id", "_source_file", "_status", *_STAGED_LINEAGE)


class WarehouseResource(DuckDBResource):
    """A `DuckDBResource` on the project's warehouse. If that is not DuckDB, it serves only raw staging."""

    project: str

    @classmethod
    def of(cls, files: ProjectFiles) -> Self:
        with Project(files) as project:
            scheme, _, path = project.warehouse_url.partition(":///")
        database = path if scheme == "duckdb" else ":memory:"
        config = {"autoinstall_known_extensions": False}
        return cls(project=str(files.root), database=database, connection_config=config)

    @contextmanager
    def get_connection(self, raw: Sequence[str] = ()) -> Iterator[Engine]:
        """Each feed named in `raw` is also the view `raw.<feed>`: its files as text, under the senders' headers."""
        views = {}
        if raw:
            with Project.open(self.project) as project:
                views = {feed: _raw_rows(project, feed) for feed in raw}
        Path(self.database).parent.mkdir(parents=True, exist_ok=True)
        # Dagster's own leaves the file locked after an exception.
        with super().get_connection() as connection, closing(connection):
            connection.execute("SET TimeZone = 'UTC'")
            if views:
                # In memory, so that the warehouse holds no path and the project can move.
                connection.execute("ATTACH IF NOT EXISTS ':memory:' AS raw")
            for feed, rows in views.items():
                connection.execute(f"CREATE OR REPLACE VIEW raw.main.{identifier(feed)} AS {rows}")
            yield connection


def _raw_rows(project: Project, feed: str) -> str:
    project.files.require_feed(feed)
    state, selects = project.state(feed), []
    for delivery in state.deliveries.values():
        if staged := staging.stored(project, delivery):
            names = [column.name for column in staged.profile.layout.columns]
            columns = [f"c{at} AS {identifier(_own_name(name))}" for at, name in enumerate(names)]
            columns += [
                f"{delivery.number} AS _delivery_id",
                f"{literal(delivery.file)} AS _source_file",
                f"{literal(state.status(delivery))} AS _status",
                *_STAGED_LINEAGE,
            ]
            selects.append(f"SELECT {', '.join(columns)} FROM {parquet(staged.path)}")
    if not selects:
        nulls = ", ".join(f"NULL AS {name}" for name in _LINEAGE)
        return f"SELECT {nulls} LIMIT 0"
    return " UNION ALL BY NAME ".join(selects)


def _own_name(header: str) -> str:
    return f"{header} (sender's)" if header.lower() in _LINEAGE else header.replace("\0", "")
