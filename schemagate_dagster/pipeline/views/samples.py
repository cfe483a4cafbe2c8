"""A few rows of a delivery, for showing beside its findings. Nothing is recorded."""

from dataclasses import dataclass

from schemagate_dagster import drift
from schemagate_dagster.domain.events import Judged
from schemagate_dagster.domain.masking import Mask, shape_sql
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.engine import parquet
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.views.deliveries import DeliveryView
from schemagate_dagster.pipeline.views.rejected import rejected_rows
from schemagate_dagster.values import as_text

_CELL_CHARACTERS = 200


@dataclass(frozen=True)
class RowSample:
    headers: list[str]
    rows: list[list[str | None]]


def good_rows(project: Project, verdict: Judged, spec: Spec, most: int) -> RowSample | None:
    if not verdict.typed:
        return None
    filled = spec.filled
    fields = [field for field in spec.contract.fields if field.name in filled]
    mask = project.mask(project.state(spec.feed))
    texts = (shape_sql(as_text(f)) if mask.hides_published(f.name, spec.contract) else as_text(f) for f in fields)
    cells = ", ".join(f"left({text}, {_CELL_CHARACTERS})" for text in texts)
    query = f"SELECT _row_number::VARCHAR, {cells} FROM {parquet(project.archive.path(verdict.typed))} LIMIT {most}"
    return RowSample(
        ["Row", *(field.name for field in fields)], [list(r) for r in project.db.execute(query).fetchall()]
    )


def bad_rows(project: Project, view: DeliveryView, most: int) -> RowSample | None:
    if (rejected := rejected_rows(project, view)) is None:
        return None
    cells = f"[left(cell, {_CELL_CHARACTERS}) FOR cell IN cells]"
    found = project.db.execute(f"SELECT {cells} FROM ({rejected.query}) ORDER BY place LIMIT {most}").fetchall()
    width = max((len(row) for (row,) in found), default=0)
    headers = rejected.headers + ["(no header)"] * (width - len(rejected.headers))
    return RowSample(headers, [row + [None] * (len(headers) - len(row)) for (row,) in found])


def skipped_rows(project: Project, verdict: Judged) -> list[tuple[str, int, list[int]]]:
    """Each reason, with how many rows it holds for and the first few of their numbers."""
    if not (verdict.left_out and verdict.counts.skipped):
        return []
    return project.db.execute(f"""
        SELECT reason, count(*) AS n, min(_row_number, 8) FROM {parquet(project.archive.path(verdict.left_out))}
        WHERE outcome = 'skipped' GROUP BY ALL ORDER BY n DESC, reason LIMIT 20""").fetchall()


def measures(project: Project, verdict: Judged | None, mask: Mask) -> drift.Measures | None:
    if not (verdict and verdict.measures):
        return None
    found = project.archive.model(verdict.measures, drift.Measures)
    return found.but(fields={name: each for name, each in found.fields.items() if not mask.hides_field(name)})
