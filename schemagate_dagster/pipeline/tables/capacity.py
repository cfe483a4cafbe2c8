"""Whether the project's warehouse can hold a schema, or a delivery's rows."""

from collections.abc import Iterable
from pathlib import Path

from schemagate_dagster import warehouse
from schemagate_dagster.domain.errors import Invalid, Refused
from schemagate_dagster.domain.findings import Example, Finding, Severity
from schemagate_dagster.domain.loads import Load
from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.project import Project

CANNOT_HOLD = "warehouse-cannot-hold"


def require_holdable(url: str, schema: Schema) -> None:
    if faults := list(warehouse.schema_faults(url, schema)):
        raise Invalid(f"The warehouse cannot hold the schema {schema.name}: {'; '.join(faults)}. Change the schema.")


def findings(project: Project, spec: Spec, typed: Path) -> list[Finding]:
    """One for each thing in the typed rows that would fail their load. No release can clear these."""
    key = () if spec.terms.load in ("append", "period") else spec.contract.key
    return [_finding(spec, misfit) for misfit in warehouse.misfits(project.db, project.warehouse_url, typed, key)]


def require_fit(project: Project, delivery: int, spec: Spec, typed: str, advice: str | Suggestion) -> None:
    if found := findings(project, spec, project.archive.path(typed)):
        problem = f"Delivery {delivery} cannot load. {found[0].summary}"
        raise Refused(f"{problem} {advice}") if isinstance(advice, str) else Refused(problem, advice)


def require_all_fit(project: Project, loads: Iterable[Load]) -> None:
    """For rows that were judged for another warehouse, or by a release that did not look."""
    for load in loads:
        state = project.state(load.feed)
        way_out = "retract" if state.delivery(load.delivery).is_live else "dismiss"
        advice = Suggestion(f"{way_out} {load.delivery} --reason TEXT", "to go on without it")
        require_fit(project, load.delivery, project.spec(state.spec(load.spec)), load.typed, advice)


def _finding(spec: Spec, misfit: warehouse.Misfit) -> Finding:
    sources = {name: p.source for p in spec.proposals if (name := p.target or p.extension)}
    column = sources.get(misfit.column or "", misfit.column)
    examples = tuple(Example(sheet=sheet, row=row) for sheet, row in misfit.places)
    where = f" in the column '{column}'" if column else ""
    where += f" at {examples[0]}" if examples else ""
    where += f" and {misfit.rows - 1:,} more" if misfit.rows > 1 else ""
    return Finding(
        kind=CANNOT_HOLD,
        severity=Severity.VALUES,
        summary=f"The warehouse cannot hold {misfit.problem}{',' * bool(where)}{where}.",
        column=column,
        field=misfit.column if misfit.column in spec.contract.by_name else None,
        examples=examples,
        cause="The file holds more than the database can. Ask for a corrected one, or use a spec that leaves that out.",
    )
