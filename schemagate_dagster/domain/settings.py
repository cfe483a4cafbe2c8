"""`schemagate.yaml`."""

from typing import Literal, Self

import pydantic

from schemagate_dagster.domain.alerting import Alerts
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
    """Subtracted from the confidence if only 50 to 90% of the values fit."""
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


class Oidc(Model):
    issuer: str = pydantic.Field(pattern=r"^(https://[^/]+|http://(localhost|127\.0\.0\.1)(:\d+)?)(/.*)?$")
    """The provider's issuer, exactly as its tokens state it. Only on loopback may it lack TLS."""
    client_id: str
    """The site's id at the provider. A client secret goes in `SCHEMAGATE_OIDC_SECRET`."""
    label: str = "single sign-on"
    """What the sign-in button calls the provider."""


class Site(Model):
    url: str | None = pydantic.Field(default=None, pattern=r"^https?://[^/\s]+/?$")
    """Where people reach the review site, if not on loopback."""
    dagster_url: str | None = pydantic.Field(default=None, pattern=r"^https?://\S+$")
    """Where people reach Dagster's UI, for the site's links to it."""
    session_hours: float = pydantic.Field(default=12, gt=0)
    """How long a sign-in lasts."""
    idle_minutes: float = pydantic.Field(default=60, gt=0)
    """How long a sign-in lasts without a request."""
    upload_megabytes: int = pydantic.Field(default=200, ge=1)
    """The largest upload."""
    oidc: Oidc | None = None
    """An OpenID Connect provider to sign in with."""


class ModelOptions(Model):
    base_url: str | None = None
    """The address of the API, such as `http://localhost:11434/v1` for a local model."""
    samples: int = pydantic.Field(default=3, ge=0, le=20)
    """How many values of each unmatched column are sent. With 0, no value leaves the machine."""
    batch_columns: int = pydantic.Field(default=40, ge=1)
    """The most columns in one request."""
    timeout_seconds: float = pydantic.Field(default=120, gt=0)
    """How long one request may take."""
    retries: int = pydantic.Field(default=2, ge=0)
    """How often a request is repeated after a time-out, a rate limit or a server's error."""


class Settings(Model):
    store: str | None = None
    """The URL of the database that holds the audit log. By default, SQLite in `.schemagate/`."""
    warehouse: str | None = None
    """The URL of the database that holds the tables. By default, DuckDB in `.schemagate/`."""
    archive: str | None = None
    """A folder or fsspec URL for the senders' files and the log's heads. By default, `.schemagate/archive/`."""
    key_file: str | None = None
    """The path of the key that signs the log. By default, `.schemagate/signing.key`."""
    broker: str | None = None
    """A Redis URL. With one, Dagster hands its steps to `schemagate worker` processes."""
    redeliver_seconds: int = pydantic.Field(default=900, ge=1)
    """After how long a step whose worker has vanished goes to another. Keep it above the longest step."""
    mirror: str | None = None
    """A folder that gets each table as Parquet after every load, so that no reader has to lock the warehouse."""
    provider: str = "heuristic"
    """The matcher for columns that no name, alias or synonym matches."""
    model_id: str | None = None
    """The provider's model."""
    model: ModelOptions = ModelOptions()
    """How the providers `anthropic` and `openai` ask their model."""
    confidence: Confidence = Confidence()
    approval: Approval = Approval()
    identity: Literal["optional", "required"] = "optional"
    """With `required`, only a signed-in account or its token may decide. An admin undoes it with `user relax`."""
    site: Site = Site()
    alerts: Alerts = Alerts()
    limits: Limits = Limits()
    memory_limit: str | None = pydantic.Field(default=None, pattern=r"(?i)^[0-9.]+ ?[KMGT]i?B$")
    """DuckDB's memory limit, such as `512MB`. Larger work spills to disk."""
    wait_seconds: float = pydantic.Field(default=60, ge=0)
    """How long a command waits for a lock, or for a warehouse file that another process has open."""
