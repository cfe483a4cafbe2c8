"""What an answer does to values that parse, but may mean something else."""

from typing import Literal

import pydantic

from schemagate_dagster.domain.model import Model
from schemagate_dagster.domain.schema import Field, FieldType

Treatment = Literal["keep", "reject", "empty", "convert", "unrelated"]
REJECTED = ""
"""In `Meaning.marks`: the rows beside this value are rejected."""


class Meaning(Model):
    """The kind of its question says what is kept, rejected or converted."""

    does: Treatment
    fields: tuple[str, ...] = ()
    """With none, it holds for every field of the `types`."""
    types: tuple[FieldType, ...]
    marks: dict[str, str] = pydantic.Field(default_factory=dict)
    """The cells that it is about, by hash, since a purge cannot reach a spec. Each may have a factor or a time zone."""
    beside: str | None = None
    """The neighbouring column that holds those cells."""
    unit: str | None = None
    """The field's unit, which the factors lead to."""
    latest_year: int | None = None
    """The last year that two digits can stand for."""
    code_page: str | None = None
    """In which text was once mistakenly read."""

    def covers(self, field: Field) -> bool:
        is_named = not self.fields or field.name in self.fields
        return is_named and field.type in self.types and (self.beside is None or self.unit == field.unit)
