"""`build_definitions` from a `defs.yaml`."""

import dagster as dg

from schemagate_dagster.orchestration.build import build_definitions


class SchemagateComponent(dg.Component, dg.Model, dg.Resolvable):
    """A schemagate project's feeds, tables, sensors and DuckDB resource."""

    project: str
    """The project's folder. A relative path counts from the folder of `defs.yaml`."""
    key_prefix: str = ""
    resource_key: str = "duckdb"

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        folder = context.path / self.project
        return build_definitions(folder, key_prefix=self.key_prefix, resource_key=self.resource_key)
