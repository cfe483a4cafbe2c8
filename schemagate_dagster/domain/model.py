from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    """Immutable, and strict about unknown keys."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        populate_by_name=True,
        defer_build=True,
        coerce_numbers_to_str=True,
        protected_namespaces=(),
    )

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Stored(Model):
    """Kept in the archive as JSON, where every later release must be able to read it."""

    format: Literal[1, 2] = 2
