"""JSON Schemas of our YAML files, for editors."""

import ast
import inspect
from itertools import pairwise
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


def descriptions(model: type[Model]) -> dict[str, str]:
    """The docstring under each key. Pydantic can collect these, but does so at each import, which slows every start."""
    found = {}
    for owner in reversed(model.__mro__[: model.__mro__.index(Model)]):
        [definition] = ast.parse(inspect.getsource(owner)).body
        assert isinstance(definition, ast.ClassDef)
        for statements in pairwise(definition.body):
            match statements:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = inspect.cleandoc(text)
    return {field.alias or name: field.description or found.get(name, "") for name, field in model.model_fields.items()}


class _AsWritten(GenerateJsonSchema):
    """We read each scalar as text, so `allowed_values: [1, 2]` and `grace: 2d` are right as they stand."""

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        written = super().model_schema(schema)
        for key, description in descriptions(schema["cls"]).items():
            if description:
                written["properties"][key]["description"] = description
        return written

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def timedelta_schema(self, schema: core_schema.TimedeltaSchema) -> JsonSchemaValue:
        return {"type": ["string", "integer"]}

    def time_schema(self, schema: core_schema.TimeSchema) -> JsonSchemaValue:
        return {"type": ["string", "integer"]}  # YAML 1.1 reads 17:30 as a number.

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False
