"""JSON Schemas of our YAML files, for editors."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from schemagate_dagster.domain.feed import Feed
from schemagate_dagster.domain.model import Model
from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.domain.settings import Settings

FILES: dict[str, tuple[type[Model], str]] = {
    "settings": (Settings, "schemagate.yaml"),
    "schema": (Schema, "schemas/*.yaml"),
    "feed": (Feed, "feeds/*/feed.yaml"),
}
"""Each kind of file, with its model and its place in a project."""


def json_schemas() -> dict[str, dict[str, Any]]:
    return {
        kind: {"$schema": _AsWritten.schema_dialect, **model.model_json_schema(schema_generator=_AsWritten)}
        for kind, (model, _) in FILES.items()
    }


class _AsWritten(GenerateJsonSchema):
    """We read each scalar as text, so `allowed_values: [1, 2]` and `grace: 2d` are right as they stand."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def timedelta_schema(self, schema: core_schema.TimedeltaSchema) -> JsonSchemaValue:
        return {"type": ["string", "integer"]}

    def time_schema(self, schema: core_schema.TimeSchema) -> JsonSchemaValue:
        return {"type": ["string", "integer"]}  # YAML 1.1 reads 17:30 as a number.

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False
