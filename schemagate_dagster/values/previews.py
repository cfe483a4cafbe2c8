"""A few rows as the sender wrote them and as they would be published."""

import json
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.engine import Engine, identifier, literal, parquet, plain_decimal
from schemagate_dagster.values import exclusions
from schemagate_dagster.values.parsing.sql import shortened
from schemagate_dagster.values.plan import Plan
from schemagate_dagster.values.references import Masters
from schemagate_dagster.values.source import Source

_FIRST_ROWS = 2_000
"""Only so many rows are typed, so that a preview of a long file is as quick as one of a short file."""


@dataclass(frozen=True)
class PreviewCell:
    field: str
    column: str | None
    """The sender's header, or several if an expression reads several."""
    raw: str | None
    value: str | None
    """The typed value as text."""
    reason: str | None
    """Why this field rejects the row."""


@dataclass(frozen=True)
class PreviewRow:
    sheet: str | None
    row: int
    outcome: Literal["loaded", "rejected", "skipped"]
    reason: str | None
    cells: tuple[PreviewCell, ...]
    """One for each field that a column or a rule fills, and for one that rejects the row."""


def preview(
    db: Engine,
    staged: Path,
    profile: Profile,
    spec: Spec,
    file_name: str,
    scratch: Path,
    rows: int = 5,
    masters: Masters | None = None,
) -> list[PreviewRow]:
    """Rows from near the file's start, in order, with the first one for each reason to leave a row out."""
    scratch.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=scratch) as folder:
        head, draft = Path(folder, "head.parquet"), Path(folder, "draft.parquet")
        db.execute(f"COPY (FROM {parquet(staged)} WHERE _skip IS NULL LIMIT {_FIRST_ROWS}) TO {literal(head)}")
        plan = Plan(db, Source(profile, spec, file_name, masters or {}), head)
        with plan.session(db) as session:
            session.execute(f"COPY ({plan.draft()}) TO {literal(draft)}")
            exclusions.find(session, plan, draft)
            found = session.execute(_preview_sql(plan, rows)).fetchall()
    return [_preview_row(plan, row) for row in found]


def _preview_row(plan: Plan, row: tuple[Any, ...]) -> PreviewRow:
    sheet, number, outcome, field, reason, raws, values = row
    filled, at_fault = plan.spec.filled, plan.fields_at_fault(field, reason)
    cells = []
    for each, raw, value in zip(plan.fields, json.loads(raws), json.loads(values), strict=True):
        name = each.field.name
        if name in at_fault:
            cells.append(PreviewCell(name, each.column, raw, value, reason))
        elif name in filled:
            cells.append(PreviewCell(name, each.column, raw, value, None))
    return PreviewRow(sheet, number, outcome or "loaded", reason and plan.in_words(field, reason), tuple(cells))


def _preview_sql(plan: Plan, rows: int) -> str:
    repeats_a_reason = "row_number() OVER (PARTITION BY field, reason ORDER BY _data_row) > 1"
    chosen = f"""
        FROM (SELECT _data_row FROM draft) LEFT JOIN exclusions USING (_data_row)
        ORDER BY {repeats_a_reason}, reason IS NOT NULL, _data_row LIMIT {rows}"""
    raws = ", ".join(shortened(f"{each.raw}::VARCHAR") for each in plan.fields)
    values = ", ".join(shortened(as_text(each.field)) for each in plan.fields)
    as_sent = f"SELECT _data_row, _sheet, _row_number, to_json([{raws}]) AS raws FROM {plan.data_rows}"
    as_typed = f"SELECT _data_row, to_json([{values}]) AS texts FROM draft"
    return f"""
        WITH chosen AS ({chosen})
        SELECT _sheet, _row_number, outcome, field, reason, raws, texts
        FROM chosen JOIN ({as_sent}) USING (_data_row) JOIN ({as_typed}) USING (_data_row)
        ORDER BY _data_row"""


def as_text(field: Field) -> str:
    """SQL for a typed file's column as people read it."""
    column = identifier(field.name)
    if field.type == "geometry":
        return f"ST_AsText(ST_GeomFromWKB({column}))"
    if field.is_exact and field.scale is None:
        return plain_decimal(column)
    return f"{column}::VARCHAR"
