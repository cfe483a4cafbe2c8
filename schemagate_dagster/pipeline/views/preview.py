"""What a spec would publish from the delivery that it was proposed for. Nothing is recorded."""

from dataclasses import dataclass, replace

from schemagate_dagster import values
from schemagate_dagster.domain.events import Counts
from schemagate_dagster.domain.findings import Finding
from schemagate_dagster.domain.masking import Mask
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import Delivery
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import staging
from schemagate_dagster.pipeline.tables import masters


@dataclass(frozen=True)
class Trial:
    counts: Counts
    findings: tuple[Finding, ...]


def sample_rows(project: Project, spec: Spec, delivery: Delivery, rows: int = 5) -> list[values.PreviewRow]:
    staged = staging.required(project, delivery, spec.reading)
    with project.working(f"Previewing {delivery.file}") as drafts:
        seen = masters.look(project, spec.contract)
        found = values.preview(project.db, staged.path, staged.profile, spec, delivery.file, drafts, rows, seen.masters)
    mask = _mask(project, spec, staged)
    return [_masked(row, mask) for row in found] if mask else found


def _mask(project: Project, spec: Spec, staged: staging.Staging) -> Mask:
    return project.mask(project.state(spec.feed)).knowing(staged.profile.layout)


def _masked(row: values.PreviewRow, mask: Mask) -> values.PreviewRow:
    if row.outcome == "rejected" and not any(cell.reason for cell in row.cells):
        mask = mask.closed()  # the row itself is at fault, so its cells may have slipped into other columns
    cells = (
        replace(cell, raw=mask.cell(cell.raw, cell.column, cell.field), value=mask.cell(cell.value, None, cell.field))
        for cell in row.cells
    )
    return replace(row, cells=tuple(cells), reason=row.reason and mask.sentence(row.reason))


def loads_nothing(project: Project, spec: Spec, delivery: Delivery) -> bool:
    """The whole file is typed only if no row of a sample loads."""
    if any(row.outcome == "loaded" for row in sample_rows(project, spec, delivery)):
        return False
    return not trial(project, spec, delivery).counts.loaded


def trial(project: Project, spec: Spec, delivery: Delivery) -> Trial:
    """Types the whole file."""
    staged = staging.required(project, delivery, spec.reading)
    with project.working(f"Previewing {delivery.file}") as drafts:
        typed = staged.typed(spec, delivery.file, drafts)
    return Trial(typed.counts, _mask(project, spec, staged).findings(typed.findings))
