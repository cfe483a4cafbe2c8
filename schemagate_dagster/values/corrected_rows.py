"""Marks the typed rows that a correction has edited."""

from collections.abc import Sequence
from pathlib import Path

from schemagate_dagster.domain.corrections import CORRECTED, Edit
from schemagate_dagster.engine import Engine, literal, parquet, session_of


def mark_corrected(db: Engine, typed: Path, edits: Sequence[Edit]) -> None:
    """Adds the column to the file. A join would lose the order of the rows, so each looks itself up in a list."""
    rows_by_sheet: dict[str, list[int]] = {}
    for edit in edits:
        rows_by_sheet.setdefault(edit.sheet or "", []).append(edit.row)
    on_each_sheet = [
        f"(coalesce(_sheet, '') = {literal(sheet)} AND list_contains({rows}::BIGINT[], _row_number))"
        for sheet, rows in rows_by_sheet.items()
    ]
    is_corrected = " OR ".join(on_each_sheet) or "false"
    query = f"SELECT *, {is_corrected} AS {CORRECTED} FROM {parquet(typed)}"
    marked = typed.with_name("marked.parquet")
    with session_of(db) as session:
        session.execute(f"COPY ({query}) TO {literal(marked)} (FORMAT parquet)")
    marked.replace(typed)
