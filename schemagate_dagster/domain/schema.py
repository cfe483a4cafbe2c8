"""The target table's contract."""

import re
from collections import Counter
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

import pydantic

from schemagate_dagster.domain.guarantees import Guarantees
from schemagate_dagster.domain.model import Model
from schemagate_dagster.domain.once import once

FieldType = Literal["string", "integer", "number", "date", "datetime", "boolean", "geometry"]
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,99}$"
Name = Annotated[str, pydantic.StringConstraints(pattern=NAME_PATTERN)]
"""The name of a schema or feed, which is also a file's name and part of an asset key."""

EXTENSION_PREFIX = "ext_"
_ORIGIN = (
    "_source_file",
    "_sheet",
    "_row_number",
    "_content_hash",
    "_ingested_at",
    "_feed",
    "_spec_id",
    "_delivery_id",
)
MARKS = {"_period": "VARCHAR", "_corrected": "BOOLEAN"}
"""Lineage that tables gained after release 0.1.0, with its types. A schema may have a field of such a name already."""
LINEAGE = (*_ORIGIN, *MARKS)
_ISO_4217 = (
    "aed ars aud bdt bgn bhd brl cad chf clp cny cop czk dkk egp eur gbp ghs hkd huf idr ils inr isk jod jpy kes krw "
    "kwd lkr mad mxn myr ngn nok nzd omr pen php pkr pln qar ron rsd rub sar sek sgd thb tnd try twd uah usd vnd zar"
)
CURRENCIES = frozenset(_ISO_4217.split())


class Field(Model):
    name: str
    """The column's name in the table."""
    type: FieldType = "string"
    """What its values are."""
    description: str = ""
    """What it means, for reviewers and matchers."""
    required: bool = False
    """A row without it is rejected. Key fields are always required."""
    unit: str | None = None
    """A currency code such as `usd`, `percent` (20 for 20%), or any other unit."""
    scale: int | None = pydantic.Field(default=None, ge=0, le=18)
    """Decimal places. A number with a scale or a currency unit is an exact decimal, any other a double."""
    aliases: tuple[str, ...] = ()
    """Headers that are known to mean this field."""
    allowed_values: tuple[str, ...] | None = None
    """The only values that it may hold."""
    pattern: str | None = None
    """A regular expression that the whole value must match."""
    min: Decimal | date | None = None
    """The lowest number or date allowed."""
    max: Decimal | date | None = None
    """The highest number or date allowed."""
    unique: bool = False
    """No two rows of a delivery may share a value."""
    references: str | None = pydantic.Field(default=None, exclude_if=lambda given: given is None)
    """The `schema.field` whose published values are the only ones that it may hold."""
    crs: str | None = None
    """For geometry: the table's coordinate reference system, such as `EPSG:4326`."""
    sensitive: bool = pydantic.Field(default=False, exclude_if=lambda sensitive: not sensitive)
    """Only the shape of its values is shown, such as `xxx ####`."""
    publish: Literal["plain", "pseudonym", "never"] = pydantic.Field(default="plain", exclude_if="plain".__eq__)
    """What the table gets: the value, a keyed hash of it, or null. The last two make the field sensitive."""

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if not self.name.strip() or self.name.lower() in _ORIGIN or self.name.lower().startswith(EXTENSION_PREFIX):
            raise ValueError(f"'{self.name}' cannot name a field: lineage columns and '{EXTENSION_PREFIX}' are taken")
        try:
            re.compile(self.pattern or "")
        except re.error as error:
            raise ValueError(f"the pattern of '{self.name}' is not a regular expression: {error}") from error
        bound_type = {"integer": Decimal, "number": Decimal, "date": date, "datetime": date}.get(self.type, ())
        if any(bound is not None and not isinstance(bound, bound_type) for bound in (self.min, self.max)):
            raise ValueError(f"min and max of '{self.name}' do not suit its type, {self.type}")
        if self.publish == "pseudonym" and self.type != "string":
            raise ValueError(f"'{self.name}' is published as a pseudonym, so its type must be string")
        if self.reference and not all(self.reference):
            raise ValueError(f"'{self.name}' references '{self.references}', which is not of the form schema.field")
        if self.reference and self.type not in ("string", "integer", "date"):
            raise ValueError(f"'{self.name}' is a {self.type}, and only a string, integer or date can be a reference")
        return self

    @property
    def reference(self) -> tuple[str, str] | None:
        """The master's schema and field."""
        schema, _, field = (self.references or "").partition(".")
        return (schema, field) if self.references is not None else None

    @property
    def is_percent(self) -> bool:
        return (self.unit or "").lower() in ("percent", "pct", "%")

    @property
    def currency(self) -> str | None:
        unit = (self.unit or "").lower()
        return unit if unit in CURRENCIES else None

    @property
    def is_exact(self) -> bool:
        return self.type == "number" and (self.scale is not None or self.currency is not None)


class Check(Model):
    rule: str
    """A comparison of one row's fields in SQL, such as `quantity * unit_price = line_total`."""
    tolerance: Decimal = Decimal(0)
    """How far the two sides of `=` may differ."""


class Schema(Model):
    name: Name
    """The name by which feeds refer to it."""
    table: str = pydantic.Field(default="", pattern=r"^[^\x00-\x1f]*$")
    """The published table. Defaults to the name."""
    version: int = 1
    """Raise it, and name a new table, for a change that old rows cannot follow."""
    cut_over: date | None = None
    """Until this day, the tables of earlier versions stay readable."""
    description: str = ""
    """What one row is."""
    owner: str | None = None
    """Who is responsible for the table: an e-mail address or a team's name."""
    key: tuple[str, ...] = ()
    """The fields that identify a row."""
    key_scope: Literal["feed", "table"] = "feed"
    """With `table`, one sender's row replaces another's that has the same key."""
    published: bool = False
    """Others rely on the table, so each spec needs the approvers of a shared one."""
    extensions: Literal["keep", "drop"] = "keep"
    """Whether unmapped columns are published as text in `ext_<name>`."""
    synonyms: dict[str, str] = pydantic.Field(default_factory=dict)
    """Words of senders' headers, each with the schema's word for it."""
    empty_markers: tuple[str, ...] = ()
    """Cells that mean no value in any field, such as `-999` or `Masked`."""
    sensitive: bool = pydantic.Field(default=False, exclude_if=lambda sensitive: not sensitive)
    """All of a sender's columns are masked, until a spec maps one to a field that is not sensitive."""
    fields: tuple[Field, ...] = pydantic.Field(min_length=1)
    """The table's columns."""
    checks: tuple[Check, ...] = ()
    """Rules across columns. A row that breaks one is rejected."""
    guarantees: Guarantees = Guarantees()
    """What each feed promises, unless it says otherwise."""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _name_table(cls, data: Any) -> Any:
        return {**data, "table": data.get("table") or data.get("name", "")} if isinstance(data, dict) else data

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if twice := [name for name, count in Counter(f.name.lower() for f in self.fields).items() if count > 1]:
            raise ValueError(f"the field '{twice[0]}' is listed twice")
        if unknown := [name for name in self.key if name not in self.by_name]:
            raise ValueError(f"the key names '{unknown[0]}', which is not a field")
        if unpublished := [name for name in self.key if self.by_name[name].publish == "never"]:
            raise ValueError(f"the key needs '{unpublished[0]}' in the table: publish it as a pseudonym instead")
        return self

    @property
    @once
    def by_name(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}

    @property
    def sensitive_fields(self) -> list[str]:
        return [field.name for field in self.fields if field.sensitive or field.publish != "plain"]

    def as_published(self) -> Self:
        """Without the constraints that a value meets before it becomes a pseudonym or null."""
        free = {"allowed_values": None, "pattern": None, "min": None, "max": None}
        never = {**free, "required": False, "unique": False}
        changes: dict[str, dict[str, Any]] = {"plain": {}, "pseudonym": free, "never": never}
        return self.but(fields=tuple(field.but(**changes[field.publish]) for field in self.fields))

    @property
    def masters(self) -> list[str]:
        """The schemas that its fields refer to."""
        return sorted({field.reference[0] for field in self.fields if field.reference})

    def is_required(self, field: Field) -> bool:
        return field.required or field.name in self.key

    def contract(self) -> Self:
        """Only what decides a published value, so that an edit to anything else makes no spec due."""
        fields = tuple(field.but(description="", aliases=()) for field in self.fields)
        return self.but(
            description="",
            owner=None,
            guarantees=Guarantees(),
            synonyms={},
            published=False,
            fields=fields,
            empty_markers=(),  # The terms hold them, together with the feed's.
        )
