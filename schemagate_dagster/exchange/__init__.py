"""Schemas in other tools' formats: the Open Data Contract Standard, dbt's sources, and JSON Schema for editors."""

from schemagate_dagster.exchange.dbt import to_dbt
from schemagate_dagster.exchange.json_schemas import json_schemas
from schemagate_dagster.exchange.odcs_export import to_odcs
from schemagate_dagster.exchange.odcs_import import from_odcs
from schemagate_dagster.exchange.translation import Translation

__all__ = ["Translation", "from_odcs", "json_schemas", "to_dbt", "to_odcs"]
