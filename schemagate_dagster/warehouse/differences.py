"""Where a table is not what its loads imply."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from schemagate_dagster.domain.errors import Tampered
from schemagate_dagster.engine import identifier, literal
from schemagate_dagster.warehouse.columns import MARK_COLUMNS, Column, combine, names
from schemagate_dagster.warehouse.database import Database
from schemagate_dagster.warehouse.ledger import Ledger
from schemagate_dagster.warehouse.stored_loads import StoredLoad
from schemagate_dagster.warehouse.typed_files import Fetch, TypedFiles

_PLACE = ("_delivery_id", "_sheet", "_row_number")


@dataclass(frozen=True)
class Difference:
    """It quotes no cell: a row is named by its place in the sender's file."""

    kind: Literal["edited", "added", "removed", "table"]
    """`table` is a fault of the whole table or of a column."""
    message: str
    delivery: int | None = None
    sheet: str | None = None
    row_number: int | None = None
    columns: tuple[str, ...] = ()
    """Those that were edited."""


def find_differences(
    db: Database, table: str, loads: Sequence[StoredLoad], fetch: Fetch, dropped: Collection[str], limit: int
) -> list[Difference]:
    ledger = Ledger(db, table)
    if not ledger.columns:
        return [Difference("table", f"The table '{table}' is missing from the warehouse.")] if loads else []
    try:
        ledger.require_columns()
        stored = db.pull(table, ledger.columns)
    except Tampered as error:
        return [Difference("table", str(error))]
    files = TypedFiles(db.engine, fetch, dropped)
    columns = combine([*ledger.columns, *(column for column in files.columns(loads) if column not in MARK_COLUMNS)])
    columns = tuple(column for column in columns if column not in ledger.lacking_marks())
    if behind := [column.name for column in columns if column not in ledger.columns]:
        return [Difference("table", f"The column '{behind[0]}' of '{table}' is missing, or narrower than its loads.")]
    query = _unequal_rows(f"SELECT {names(columns)} FROM {stored}", files.implied(loads, columns), columns)
    return [_difference(table, *row) for row in db.engine.execute(f"{query} ORDER BY ALL LIMIT {limit}").fetchall()]


def _unequal_rows(stored: str, implied: str, columns: Sequence[Column]) -> str:
    """A SELECT of each row's place, the kind of difference, and a list with the names of the columns that differ."""
    # Rows may share a place, as unpivoted ones do. They are paired in the order of their values.
    nth = f"row_number() OVER (PARTITION BY {', '.join(_PLACE)} ORDER BY {names(columns)}) AS _schemagate_nth"
    extra = f"SELECT *, {nth} FROM (({stored}) EXCEPT ALL ({implied}))"
    lacking = f"SELECT *, {nth} FROM (({implied}) EXCEPT ALL ({stored}))"
    paired = " AND ".join(f"extra.{name} IS NOT DISTINCT FROM lacking.{name}" for name in (*_PLACE, "_schemagate_nth"))
    place = ", ".join(f"coalesce(extra.{name}, lacking.{name})" for name in _PLACE)
    kind = """CASE WHEN lacking._schemagate_nth IS NULL THEN 'added'
        WHEN extra._schemagate_nth IS NULL THEN 'removed' ELSE 'edited' END"""
    edits = ", ".join(map(_name_if_edited, columns))
    return f"SELECT {place}, {kind}, [{edits}] FROM ({extra}) AS extra FULL JOIN ({lacking}) AS lacking ON {paired}"


def _name_if_edited(column: Column) -> str:
    name = identifier(column.name)
    return f"CASE WHEN extra.{name} IS DISTINCT FROM lacking.{name} THEN {literal(column.name)} END"


def _difference(
    table: str,
    delivery: int | None,
    sheet: str | None,
    row_number: int | None,
    kind: Literal["edited", "added", "removed"],
    changes: Sequence[str | None],
) -> Difference:
    edited = tuple(name for name in changes if name) if kind == "edited" else ()
    row = "A row of no delivery" if delivery is None else f"Row {row_number} of delivery {delivery}"
    where = f" (sheet '{sheet}')" if sheet else ""
    what = {"added": "is extra in", "removed": "is missing from", "edited": f"has another {', '.join(edited)} in"}
    return Difference(kind, f"{row}{where} {what[kind]} '{table}'.", delivery, sheet, row_number, edited)
