"""A schema as an Open Data Contract. What the standard has no word for travels in a custom property."""

from datetime import date
from decimal import Decimal
from typing import Any

from schemagate_dagster.domain.schema import Field, Schema
from schemagate_dagster.exchange.translation import OURS, Translation, filled, stated
from schemagate_dagster.values.contract import allowed_values
from schemagate_dagster.values.parsing.cells import sql_type

_LOGICAL_TYPES = {"datetime": "timestamp", "geometry": "string"}


def to_odcs(schema: Schema) -> Translation:
    from open_data_contract_standard.model import OpenDataContractStandard

    custom = stated(schema)
    for carried in ("name", "table", "version", "description", "owner", "key", "fields"):
        custom.pop(carried, None)
    properties = [_property(field, schema) for field in schema.fields]
    table = filled(
        name=schema.name,
        physicalName=schema.table,
        logicalType="object",
        physicalType="table",
        description=schema.description,
        properties=properties,
        customProperties=_custom(custom),
    )
    document = filled(
        apiVersion="v3.1.0",
        kind="DataContract",
        id=schema.name,
        name=schema.name,
        version=f"{schema.version}.0.0",
        status="active",
        team=schema.owner and {"members": [{"username": schema.owner, "role": "owner"}]},
        schema=[table],
    )
    OpenDataContractStandard.model_validate(document)
    lost = [
        f"{part['name']}: {', '.join(entry['value'])} (only in the custom property '{OURS}')"
        for part in (table, *properties)
        for entry in part.get("customProperties", ())
    ]
    return Translation(document, lost)


def _property(field: Field, schema: Schema) -> dict[str, Any]:
    custom = stated(field)
    for carried in ("name", "description", "required", "unique", "allowed_values"):
        custom.pop(carried, None)
    if field.type != "geometry":
        custom.pop("type", None)
    options = {}
    if field.type == "string" and custom.pop("pattern", None):
        options["pattern"] = f"^(?:{field.pattern})$"  # The standard's patterns match anywhere in a value.
    for ours, theirs, time_of_day in (("min", "minimum", "00:00:00"), ("max", "maximum", "23:59:59.999999")):
        if custom.pop(ours, None) is not None:
            bound = _plain(getattr(field, ours))
            options[theirs] = f"{bound}T{time_of_day}Z" if field.type == "datetime" else bound
    quality = []
    if field.allowed_values is not None:
        arguments = {"validValues": [_plain(value) for value in allowed_values(field)]}
        quality.append({"type": "library", "metric": "invalidValues", "arguments": arguments, "mustBe": 0})
    is_key = field.name in schema.key
    return filled(
        name=field.name,
        logicalType=_LOGICAL_TYPES.get(field.type, field.type),
        physicalType=sql_type(field),
        description=field.description,
        required=schema.is_required(field),
        unique=field.unique,
        primaryKey=is_key,
        primaryKeyPosition=is_key and schema.key.index(field.name) + 1,
        logicalTypeOptions=options,
        quality=quality,
        customProperties=_custom(custom),
    )


def _custom(values: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"property": OURS, "value": values}] if values else []


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    return value.isoformat() if isinstance(value, date) else value
