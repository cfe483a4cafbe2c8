"""How a file would be read, without a project."""

from dataclasses import dataclass
from pathlib import Path

from schemagate_dagster import engine
from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.domain.layout import Layout, ReadOptions
from schemagate_dagster.pipeline.sandbox import scratch

_SHOWN = 20
"""Skipped rows, and faulty ones: about a screenful. The layout counts them all."""
_BATCH = 10_000
"""Lines in memory at once."""


@dataclass(frozen=True)
class ShownRow:
    sheet: str | None
    row: int
    reason: str | None
    """Why it is skipped or at fault."""
    cells: list[str | None]


@dataclass(frozen=True)
class Inspection:
    file: str
    layout: Layout
    preview: list[ShownRow]
    skipped: list[ShownRow]
    """The first ones that are not blank."""
    faulty: list[ShownRow]


def inspect_file(
    file: Path, options: ReadOptions, rows: int = 10, out: Path | None = None, raw: bool = False
) -> Inspection:
    """With `out`, also writes the data rows there as CSV, guarded against formulas unless `raw`."""
    if out and out.exists() and file.exists() and out.samefile(file):
        raise Invalid(f"--out would overwrite {file}. Choose another name.")
    with scratch.staged(file, options) as loose:
        db, staged, layout = loose.db, loose.path, loose.layout

        def shown(where: str, limit: int) -> list[ShownRow]:
            columns = f"_sheet, _row_number, coalesce(_skip, _fault), {_cells_sql(layout)}"
            query = f"SELECT {columns} FROM {engine.parquet(staged)} WHERE {where} LIMIT {limit}"
            return [ShownRow(*row) for row in db.execute(query).fetchall()]

        if out:
            _write_csv(db, staged, layout, out, raw)
        return Inspection(
            loose.file,
            layout,
            preview=shown("_skip IS NULL", rows),
            skipped=shown("_skip <> 'blank'", _SHOWN) if layout.skipped else [],
            faulty=shown("_fault IS NOT NULL", _SHOWN) if layout.faulty else [],
        )


def _cells_sql(layout: Layout) -> str:
    """A list of a row's cells, with any beyond the last column."""
    columns = ", ".join(f"c{at}" for at in range(len(layout.columns)))
    return f"list_concat([{columns}], _overflow)"


def _write_csv(db: engine.Engine, staged: Path, layout: Layout, out: Path, raw: bool) -> None:
    has_header = any(column.header for column in layout.columns)
    names = ", ".join(engine.literal(column.header if has_header else column.name) for column in layout.columns)
    header_line, data_line = _line_sql(f"[{names}]", raw), _line_sql(_cells_sql(layout), raw)
    queries = f"SELECT {header_line}", f"SELECT {data_line} FROM {engine.parquet(staged)} WHERE _skip IS NULL"
    with out.open("w", encoding="utf-8" if raw else "utf-8-sig", newline="") as file:
        for query in queries:
            result = db.execute(query)
            while lines := result.fetchmany(_BATCH):
                file.writelines(text for (text,) in lines)


def _line_sql(cells: str, raw: bool) -> str:
    """Lines are joined by hand because a faulty row is written whole, and so is longer than the others."""
    text = "cell" if raw else engine.spreadsheet_safe("cell")
    safe_cells = f"list_transform({cells}, lambda cell: {text})"
    needs_quotes = """regexp_matches(safe, '[",\r\n]')"""
    in_quotes = """'"' || replace(safe, '"', '""') || '"'"""
    field = f"CASE WHEN {needs_quotes} THEN {in_quotes} ELSE safe END"
    fields = f"list_transform({safe_cells}, lambda safe: coalesce({field}, ''))"
    return f"array_to_string({fields}, ',') || chr(13) || chr(10)"
