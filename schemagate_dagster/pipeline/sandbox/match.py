"""The mapping that would be proposed for a file, without a project."""

from dataclasses import replace
from pathlib import Path

from schemagate_dagster import values
from schemagate_dagster.domain.layout import ReadOptions
from schemagate_dagster.domain.profile import ColumnProfile, Profile
from schemagate_dagster.domain.schema import Field, FieldType, Schema
from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.matching import Knowledge, Matched, propose
from schemagate_dagster.pipeline.sandbox import scratch


def profile_file(file: Path) -> Profile:
    with scratch.staged(file, ReadOptions()) as staged:
        return staged.profile


def match_schema(profile: Profile, schema: Schema, settings: Settings) -> Matched:
    return _settled(propose(profile, schema, settings), profile, schema)


def match_like(profile: Profile, example: Profile, settings: Settings) -> Matched:
    """The example's columns are the fields, and its values count as already published."""
    # Not validated, since an example may have headers that a schema may not, such as `ext_id`.
    fields = tuple(Field.model_construct(name=column.name, type=_type_of(column)) for column in example.columns)
    schema = Schema.model_construct(name="example", table="example", fields=fields)
    knowledge = Knowledge(published={column.name: [column] for column in example.columns})
    matched = _settled(propose(profile, schema, settings, knowledge), profile, schema)
    written: dict[str | None, str] = {column.name: column.header or column.name for column in example.columns}
    return replace(matched, proposals=tuple(p.but(target=written.get(p.target)) for p in matched.proposals))


def _type_of(column: ColumnProfile) -> FieldType:
    """An example shows what a column may hold, not all of it: whole numbers forbid no fraction."""
    wider: dict[FieldType, FieldType] = {"integer": "number", "boolean": "string"}
    return wider.get(column.inferred, column.inferred)


def _settled(matched: Matched, profile: Profile, schema: Schema) -> Matched:
    return replace(matched, proposals=tuple(values.settle(p, schema, profile, None) for p in matched.proposals))
