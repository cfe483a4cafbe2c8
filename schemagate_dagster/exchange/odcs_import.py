"""An Open Data Contract as a schema. Each key is taken out as it is used, so that the rest is what was lost."""

import copy
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.engine import identifier
from schemagate_dagster.exchange.translation import OURS, Translation, filled

Part = dict[str, Any]

_TYPES = {name: name for name in ("string", "integer", "number", "date", "boolean")} | {"timestamp": "datetime"}
_PHYSICAL_TYPES = {
    "string": r"n?(var)?char|string|text|uuid",
    "integer": r"(big|small|tiny)?int(eger|\d+)?\b|long",
    "number": r"decimal|numeric|number|double|float|real",
    "datetime": r"timestamp|datetime",
    "date": r"date",
    "boolean": r"bool",
    "geometry": r"geometry|geography",
}
_RULE_LABELS = {"id", "name", "description", "type", "dimension", "unit", "businessImpact"}


def from_odcs(contract: Part, name: str | None = None) -> Translation:
    """`contract` has passed the standard's models, and its scalars are text. `name` picks one of several tables."""
    contract = copy.deepcopy(contract)
    tables = {str(table.get("name", "")): table for table in contract.pop("schema", [])}
    if not tables:
        raise Invalid("The contract has no `schema`, so there is nothing to import.")
    if name not in tables and (name or len(tables) > 1):
        raise Invalid(f"Pick one of the contract's tables with --table: {', '.join(tables)}.")
    name = name or next(iter(tables))
    table = tables.pop(name)
    lost = [f"the table {other} (import it with --table)" for other in tables]
    fields, key = [], []
    checks: list[Part] = []
    for at, column in enumerate(table.pop("properties", [])):
        position = float(column.pop("primaryKeyPosition", -1))
        is_key = _is_true(column.pop("primaryKey", ""))
        field = _field(column, lost)
        if is_key:
            field.pop("required", None)  # A key's fields always are.
        fields.append(field)
        checks += _exclusive_bounds(field, column.get("logicalTypeOptions", {}))
        if is_key:
            key.append((position, at, field["name"]))
        lost += _rest(field["name"], column)
    major = re.match(r"v?(\d{1,9})", contract.get("version", ""))
    about = contract.get("description", {})
    schema = filled(
        name=re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_-")[:100] or "contract",
        table=table.pop("physicalName", name),
        version=major and max(int(major[1]), 1),
        description=table.pop("description", "")
        or table.pop("dataGranularityDescription", "")
        or about.pop("purpose", ""),
        owner=_owner(contract),
        key=[field for *_, field in sorted(key)],
        checks=checks,
    )
    schema |= _ours(table) | {"fields": fields}
    _drop(table, "name", "logicalType", "physicalType")
    _drop(contract, "apiVersion", "kind", "id", "name", "version", "status")
    return Translation(schema, [*_rest("the contract", contract), *_rest(name, table), *lost])


def _field(column: Part, lost: list[str]) -> Part:
    name, ours = column.pop("name", ""), _ours(column)
    physical_name = column.pop("physicalName", name)
    logical, physical = column.pop("logicalType", ""), column.pop("physicalType", "").lower()
    by_physical = next((kind for kind, pattern in _PHYSICAL_TYPES.items() if re.match(pattern, physical)), None)
    # Before version 3.1, the standard had one type for dates and timestamps.
    is_finer = not logical or by_physical == "geometry" or (logical, by_physical) == ("date", "datetime")
    kind = by_physical if is_finer else _TYPES.get(logical)
    if kind is None and (logical or physical):
        lost.append(f"{physical_name}: its type, {logical or physical} (it becomes a string)")
    places = re.fullmatch(r"(?:decimal|numeric|number) ?\(\d+, ?(\d+)\)", physical)
    aliases = [name, column.pop("businessName", ""), *(s.get("synonym") for s in column.pop("synonyms", []))]
    field = filled(
        name=physical_name,
        type=kind != "string" and kind,
        description=column.pop("description", ""),
        required=_is_true(column.pop("required", "")),
        unique=_is_true(column.pop("unique", "")),
        scale=kind == "number" and not ours and places and min(int(places[1]), 18),
        aliases=[alias for alias in dict.fromkeys(aliases) if alias and alias != physical_name],
        allowed_values=[entry["value"] for entry in column.pop("enum", []) if "value" in entry],
    )
    field.update(_limits(column.get("logicalTypeOptions", {}), kind))
    column["quality"] = [rule for rule in column.get("quality", []) if not _take_rule(rule, field)]
    return {"name": physical_name} | field | ours


def _limits(options: Part, kind: str | None) -> Iterator[tuple[str, Any]]:
    if kind in (None, "string"):
        if pattern := options.pop("pattern", None):
            yield "pattern", _whole_value(pattern)
        elif options.keys() & {"minLength", "maxLength"}:
            yield "pattern", f"(?s).{{{options.pop('minLength', 0)},{options.pop('maxLength', '')}}}"
        return
    for ours, theirs in (("min", "minimum"), ("max", "maximum")):
        if theirs in options and kind in ("integer", "number"):
            bound = options.pop(theirs)
            yield ours, int(bound) if re.fullmatch(r"-?[0-9]{1,38}", str(bound)) else bound
        elif theirs in options and kind in ("date", "datetime") and (day := _whole_day(options[theirs], ours)):
            del options[theirs]
            yield ours, day


def _whole_day(bound: Any, end: str) -> str | None:
    """Our bounds are days, so one that cuts a day in two cannot be kept."""
    try:
        moment = datetime.fromisoformat(bound)
    except (ValueError, TypeError):
        return None
    moment = moment.astimezone(UTC) if moment.tzinfo else moment
    edge_of_day = "00:00:00" if end == "min" else "23:59:59"
    is_whole = len(bound) <= len("2026-01-31") or f"{moment:%H:%M:%S}" == edge_of_day
    return moment.date().isoformat() if is_whole else None


def _whole_value(pattern: Any) -> str:
    """The standard's patterns match anywhere in a value, and ours must match all of it."""
    pattern = str(pattern)
    wrapped = re.fullmatch(r"\^\(\?:(.*)\)\$", pattern, re.DOTALL)
    if wrapped and _compiles(wrapped[1]):
        return wrapped[1]
    is_anchored = pattern.startswith("^") and pattern.endswith("$") and not pattern.endswith(r"\$")
    return pattern if is_anchored and "|" not in pattern else f"(?s:.*)(?:{pattern})(?s:.*)"


def _compiles(pattern: str) -> bool:
    try:
        re.compile(pattern)
    except re.error:
        return False
    return True


def _exclusive_bounds(field: Part, options: Part) -> Iterator[Part]:
    for bound, operator in (("exclusiveMinimum", ">"), ("exclusiveMaximum", "<")):
        if field.get("type") in ("integer", "number") and re.fullmatch(r"-?\d+(\.\d+)?", str(options.get(bound))):
            yield {"rule": f"{identifier(field['name'])} {operator} {options.pop(bound)}"}


def _take_rule(rule: Part, field: Part) -> bool:
    """Adds a quality rule to the field, if it is one that tolerates no bad row and that we have a word for."""
    said = {key: value for key, value in rule.items() if key not in _RULE_LABELS}
    metric, arguments = said.pop("metric", None) or said.pop("rule", None), said.pop("arguments", {})
    if metric == "validValues" and said.keys() == {"validValues"}:  # as version 3.0 wrote it
        metric, arguments, said = "invalidValues", said, {"mustBe": "0"}
    if said != {"mustBe": "0"}:
        return False
    if metric == "invalidValues" and arguments.keys() == {"validValues"} and "allowed_values" not in field:
        field["allowed_values"] = arguments["validValues"]
    elif metric == "invalidValues" and arguments.keys() == {"pattern"} and "pattern" not in field:
        field["pattern"] = _whole_value(arguments["pattern"])
    elif metric in ("nullValues", "duplicateValues") and not arguments:
        field["required" if metric == "nullValues" else "unique"] = True
    else:
        return False
    return True


def _owner(contract: Part) -> str | None:
    team = contract.get("team", [])
    members = team if isinstance(team, list) else team.get("members", [])
    for member in members:
        if member.get("role", "").lower() == "owner":
            members.remove(member)
            return str(member.get("username", ""))
    return None if isinstance(team, list) else team.pop("name", None)


def _ours(part: Part) -> Part:
    for entry in part.get("customProperties", []):
        if entry.get("property") == OURS and isinstance(entry.get("value"), dict):
            part["customProperties"].remove(entry)
            return dict(entry["value"])
    return {}


def _rest(owner: str, part: Part) -> list[str]:
    part |= part.pop("logicalTypeOptions", {})
    rules = [rule.get("name") or rule.get("metric") or rule.get("type", "rule") for rule in part.pop("quality", [])]
    keys = [key for key, value in part.items() if _says_something(value)] + [f"quality ({rule})" for rule in rules]
    return [f"{owner}: {', '.join(keys)}"] if keys else []


def _says_something(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_says_something, value.values()))
    return value not in ([], "", "false", "-1")


def _drop(part: Part, *keys: str) -> None:
    for key in keys:
        part.pop(key, None)


def _is_true(text: str) -> bool:
    return text.lower() in ("true", "yes", "on", "y", "t", "1")
