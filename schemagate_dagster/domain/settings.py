"""`schemagate.yaml`."""

from typing import Self

import pydantic

from schemagate_dagster.domain.layout import Limits
from schemagate_dagster.domain.model import Model


class Confidence(Model):
    exact: float = pydantic.Field(default=0.95, gt=0, le=1)
    """A header that is the field's name."""
    dictionary: float = pydantic.Field(default=0.90, gt=0, le=1)
    """A header that is one of the field's aliases."""
    synonym: float = pydantic.Field(default=0.85, gt=0, le=1)
    """A header that equals a name or alias once synonyms are replaced."""
    model_cap: float = pydantic.Field(default=0.75, ge=0)
    """The most that a model's proposal may claim."""
    compat_penalty: float = pydantic.Field(default=0.15, ge=0, le=1)
    """Taken off when only 50 to 90% of the values fit."""
    gate_threshold: float = pydantic.Field(default=0.85, gt=0, le=1)
    """A proposal below it needs a decision of its own."""

    @pydantic.model_validator(mode="after")
    def _facts_outrank_models(self) -> Self:
        if self.model_cap >= min(self.exact, self.dictionary, self.synonym):
            raise ValueError("model_cap must be below exact, dictionary and synonym: a model may not outrank a fact")
        return self


class Approval(Model):
    new_table_approvers: int = pydantic.Field(default=1, ge=1)
    """Approvers for a table that is private to one feed."""
    shared_table_approvers: int = pydantic.Field(default=2, ge=1)
    """Approvers for a table that is published, or that another feed loads."""


class Settings(Model):
    store: str | None = None
    """The URL of the database that holds the audit log. By default, SQLite in `.schemagate/`."""
    warehouse: str | None = None
    """The URL of the database that holds the tables. By default, DuckDB in `.schemagate/`."""
    provider: str = "heuristic"
    """The matcher for columns that names, aliases and synonyms leave open."""
    model_id: str | None = None
    """The provider's model."""
    confidence: Confidence = Confidence()
    approval: Approval = Approval()
    limits: Limits = Limits()
    memory_limit: str | None = pydantic.Field(default=None, pattern=r"(?i)^[0-9.]+ ?[KMGT]i?B$")
    """DuckDB's memory limit, such as `512MB`. Larger work spills to disk."""
    wait_seconds: float = pydantic.Field(default=60, ge=0)
    """How long a command waits for a lock, or for a warehouse file that another process has open."""
