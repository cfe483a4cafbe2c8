"""How a file would be read, without a project."""

from dataclasses import dataclass
from pathlib import Path

from schemagate_dagster import engine
from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.domain.layout import Layout, ReadOptions
from schemagate_dagster.pipeline.sandbox import scratch

_SHOWN = 20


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
    """With `out`, also writes the records there as CSV, guarded against formulas unless `raw`."""
    if out and out.exists() and file.exists() and out.samefile(file):
        raise Invalid(f"--out would overwrite {file}. Choose another name.")
    with scratch.staged(file, options) as loose:
        db, staged, layout = loose.db, loose.path, loose.layout
        cells = ", ".join(f"c{at}" for at in range(len(layout.columns)))

        def shown(where: str, limit: int) -> list[ShownRow]:
            columns = f"_sheet, _row_number, coalesce(_skip, _fault), list_concat([{cells}], _overflow)"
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


def _write_csv(db: engine.Engine, staged: Path, layout: Layout, out: Path, raw: bool) -> None:
    """Lines are joined by hand because a faulty row is written whole, and so is longer than the others."""
    text = "cell" if raw else engine.spreadsheet_safe("cell")
    quoted = """CASE WHEN regexp_matches(safe, '[",\r\n]') THEN '"' || replace(safe, '"', '""') || '"' ELSE safe END"""

    def line(cells: str) -> str:
        fields = f"list_transform(list_transform({cells}, lambda cell: {text}), lambda safe: coalesce({quoted}, ''))"
        return f"array_to_string({fields}, ',') || chr(13) || chr(10)"

    headed = any(column.header for column in layout.columns)
    names = ", ".join(engine.literal(column.header if headed else column.name) for column in layout.columns)
    cells = ", ".join(f"c{at}" for at in range(len(layout.columns)))
    records = f"SELECT {line(f'list_concat([{cells}], _overflow)')} FROM {engine.parquet(staged)} WHERE _skip IS NULL"
    with out.open("w", encoding="utf-8" if raw else "utf-8-sig", newline="") as file:
        for query in (f"SELECT {line(f'[{names}]')}", records):
            result = db.execute(query)
            while lines := result.fetchmany(10_000):
                file.writelines(text for (text,) in lines)
