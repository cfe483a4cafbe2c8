"""A published table as a file."""

from pathlib import Path

from schemagate_dagster import warehouse
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.tables.implied import all_implied_loads


def export(project: Project, table: str, out: Path, raw: bool) -> int:
    with project.working(f"Exporting {table}"), project.warehouse() as opened:
        unplaced = [column.name for column in opened.columns(table) if column.type == "GEOMETRY" and not column.crs]
        return warehouse.export(opened, table, out, raw, _senders_crs(project, table, unplaced) if unplaced else None)


def _senders_crs(project: Project, table: str, fields: list[str]) -> dict[str, str]:
    """For a field whose schema names no CRS: the one that all its rows came in, if there is one."""
    used = {load.spec: load.feed for load in all_implied_loads(project, table)}
    specs = [project.spec(project.state(feed).spec(number)) for number, feed in used.items()]
    found = {}
    for field in fields:
        systems = {spec.mapped[field].shape.crs or spec.reading.crs for spec in specs if field in spec.mapped}
        if len(systems) == 1 and (crs := systems.pop()):
            found[field] = crs
    return found
