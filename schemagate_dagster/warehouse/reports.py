"""Keeping the tables for BI. Only the rows about what has changed are written."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from schemagate_dagster.domain.reports import MOST_REJECTED, REJECTED_ROWS, REPORT_TABLES, ReportTable
from schemagate_dagster.engine import identifier, literal, parquet
from schemagate_dagster.warehouse.columns import Column
from schemagate_dagster.warehouse.database import Database

Row = dict[str, object]
Stamps = dict[str, dict[str, str]]
"""For each subject, such as `period`, and each of its values: a text that changes whenever its rows do."""

_STAMPS = "_schemagate_reported"
_NAMES = {_STAMPS, *(table.name for table in REPORT_TABLES)}
_STAMP_COLUMNS = (
    Column("project", "VARCHAR"),
    Column("feed", "VARCHAR"),
    Column("entry", "BIGINT"),
    Column("stamps", "VARCHAR"),
)


@dataclass
class FeedReport:
    """What has changed for a feed since the stamps `before`."""

    feed: str
    entry: int
    """The newest of the feed's log entries that it follows."""
    before: Stamps
    after: Stamps
    rows: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))
    """By table."""
    rejected: list[tuple[int, str, Path]] = field(default_factory=list)
    """Each a delivery, its table, and its file of left-out rows."""

    def changed(self, subject: str) -> set[str]:
        before, after = self.before.get(subject, {}), self.after.get(subject, {})
        return {key for key in before | after if before.get(key) != after.get(key)}


class Reports:
    """One project's rows. Those of other projects in the same warehouse stay as they are."""

    def __init__(self, db: Database, project: str) -> None:
        self._db = db
        self._project = project
        self._own = f"project = {literal(project)}"

    def entries(self) -> dict[str, int]:
        """For each feed, the log entry that its rows follow."""
        with self._db.transaction(writing=False):
            return dict(self._db.query(f"SELECT feed, entry FROM {_STAMPS} WHERE {self._own}") if self._exist() else [])

    def stamps(self, feed: str) -> Stamps:
        with self._db.transaction(writing=False):
            return self._stamps(feed) if self._exist() else {}

    def write(self, report: FeedReport) -> bool:
        """False, and nothing is written, if another process has written the feed since its stamps were read."""
        with self._db.transaction(writing=True):
            self._prepare()
            if self._stamps(report.feed) != report.before:
                return False
            here = f"{self._own} AND feed = {literal(report.feed)}"
            for table in REPORT_TABLES:
                if not report.before:
                    self._db.execute(f"DELETE FROM {table.name} WHERE {here}")
                elif old := report.changed(table.subject).intersection(report.before[table.subject]):
                    listed = ", ".join(map(literal, old))
                    self._db.execute(f"DELETE FROM {table.name} WHERE {here} AND {table.subject} IN ({listed})")
                self._add(table.name, _columns(table), report.feed, report.rows[table.name])
            for delivery, published, file in report.rejected:
                self._add_rejected(report.feed, delivery, published, file)
            self._db.execute(f"DELETE FROM {_STAMPS} WHERE {here}")
            self._add(
                _STAMPS, _STAMP_COLUMNS, report.feed, [{"entry": report.entry, "stamps": json.dumps(report.after)}]
            )
        return True

    def start_again(self, tables: Collection[str]) -> None:
        """Makes the next write of each feed a whole one, and removes what former owners said of these tables."""
        with self._db.transaction(writing=True):
            self._prepare()
            self._db.execute(f"DELETE FROM {_STAMPS} WHERE {self._own}")
            theirs = f"NOT {self._own} AND table_name IN ({', '.join(map(literal, tables))})"
            for table in REPORT_TABLES:
                self._db.execute(f"DELETE FROM {table.name} WHERE {theirs}")

    def _exist(self) -> bool:
        return _NAMES.issubset(self._db.relations())

    def _prepare(self) -> None:
        self._db.lock(_STAMPS)
        if not self._exist():
            for name, columns in {_STAMPS: _STAMP_COLUMNS, **{t.name: _columns(t) for t in REPORT_TABLES}}.items():
                defined = ", ".join(map(self._db.dialect.define, columns))
                self._db.execute(f"CREATE TABLE IF NOT EXISTS {name} ({defined})")
            self._db.execute(f"DELETE FROM {_STAMPS}")  # a table that someone dropped has lost every project's rows

    def _stamps(self, feed: str) -> Stamps:
        found = self._db.query(f"SELECT stamps FROM {_STAMPS} WHERE {self._own} AND feed = {literal(feed)}")
        return json.loads(found[0][0]) if found else {}

    def _add(self, table: str, columns: Sequence[Column], feed: str, rows: Sequence[Row]) -> None:
        if rows:
            texts = [{name: _text(value) for name, value in row.items()} for row in rows]
            shape = json.dumps([dict.fromkeys(rows[0], "VARCHAR")])
            records = f"from_json({literal(json.dumps(texts))}, {literal(shape)})"
            source = f"(SELECT unnest({records}, recursive := true))"
            self._append(table, columns, source, {"feed": literal(feed)})

    def _add_rejected(self, feed: str, delivery: int, table: str, file: Path) -> None:
        cells = {
            "feed": literal(feed),
            "table_name": literal(table),
            "delivery_id": str(delivery),
            "sheet": "_sheet",
            "row_number": "_row_number",
            "source_column": _without_nul("column"),
            "value": _without_nul("value"),
            "reason": _without_nul("reason"),
        }
        source = f"(FROM {parquet(file)} WHERE outcome = 'rejected' LIMIT {MOST_REJECTED})"
        self._append(REJECTED_ROWS.name, _columns(REJECTED_ROWS), source, cells)

    def _append(self, table: str, columns: Sequence[Column], source: str, cells: Mapping[str, str]) -> None:
        """`cells` has SQL for the columns that the source lacks. A total too large for its column is null."""
        cells = {"project": literal(self._project), **cells}
        cast = (
            f"TRY_CAST({cells.get(c.name, identifier(c.name))} AS {c.type}) AS {identifier(c.name)}" for c in columns
        )
        self._db.append(table, columns, f"SELECT {', '.join(cast)} FROM {source}")


def _columns(table: ReportTable) -> list[Column]:
    return [Column(name, kind) for name, (kind, _) in table.columns.items()]


def _without_nul(column: str) -> str:
    """Engine SQL for its text as PostgreSQL can hold it."""
    return rf"replace({identifier(column)}, chr(0), '\x00')"


def _text(value: object) -> str | None:
    """As every warehouse can hold it."""
    return None if value is None else str(value).encode(errors="backslashreplace").decode().replace("\0", r"\x00")
