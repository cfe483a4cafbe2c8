"""The site's plain words for the product's terms."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from schemagate_dagster.domain.schema import Field, Schema
from schemagate_dagster.domain.wording import counted, listed


class Badge(NamedTuple):
    label: str
    tone: str


PERIOD_STATUSES = {
    "fault": Badge("Broken", "bad"),
    "held": Badge("Held", "bad"),
    "waiting": Badge("Waiting", "info"),
    "late": Badge("Late", "warn"),
    "missing": Badge("Missing", "warn"),
    "expected": Badge("To come", "plain"),
    "loaded": Badge("Loaded", "good"),
    "excused": Badge("Excused", "plain"),
    "not-due": Badge("Not due", "plain"),
}
TIERS = {
    "human": "Chosen by hand",
    "exact": "Same name",
    "dictionary": "Known alias",
    "synonym": "Synonym",
    "rename": "Likely renamed",
    "model": "Model's guess",
    "none": "No match",
}
READINGS = {
    "day-first": "Day first",
    "month-first": "Month first",
    "decimal-point": "Decimal point",
    "decimal-comma": "Decimal comma",
}
LOAD_MODES = {
    "upsert": "A row replaces the earlier one with its key",
    "append": "Each file's rows are added",
    "snapshot": "The latest file is the feed's whole content",
    "period": "A file replaces the one for its period",
}
KNOWN_BY = {
    "system": "the product itself",
    "typed": "typed name",
    "os-user": "computer's user",
    "password": "password",
    "oidc": "single sign-on",
    "token": "token",
}
RESHAPES = {
    "multi": "Make every shape multi-part",
    "drop-z": "Drop heights",
    "fix-winding": "Turn rings the standard way",
    "repair": "Repair invalid shapes",
    "reproject": "Reproject to the table's coordinate system",
}
SEVERITIES = {
    "none": ("Note", "plain"),
    "additive": ("New", "info"),
    "warning": ("Warning", "warn"),
    "breaking-values": ("Holds the file", "bad"),
    "breaking-shape": ("Holds the file", "bad"),
}
TONES = {
    **dict.fromkeys(["loaded", "active"], "good"),
    **dict.fromkeys(["pending", "waiting"], "warn"),
    **dict.fromkeys(["approved", "cleared"], "info"),
    **dict.fromkeys(["held", "unreadable", "revoked"], "bad"),
}
_VALUES_SHOWN = 20
_TYPES = {"string": "text", "integer": "whole number", "datetime": "date and time", "boolean": "yes or no"}


def ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"


def duration(length: timedelta) -> str:
    hours, minutes = divmod(length.seconds // 60, 60)
    amounts = {"day": length.days, "hour": hours, "minute": minutes}
    return " ".join(counted(amount, unit) for unit, amount in amounts.items() if amount)


def kind_of(field: Field) -> str:
    unit = field.currency.upper() if field.currency else field.unit
    return _TYPES.get(field.type, field.type) + (f", {unit}" if unit else "")


def rules_of(schema: Schema, field: Field) -> list[str]:
    rules = [
        (field.name in schema.key, "Part of the key."),
        (field.required, "Required."),
        (field.unique, "Unique in a file."),
        (field.references, f"Must be in {field.references}."),
        (field.allowed_values, f"One of {listed(field.allowed_values or (), _VALUES_SHOWN)}."),
        (field.pattern, f"Matches {field.pattern}."),
        (field.min is not None, f"At least {field.min}."),
        (field.max is not None, f"At most {field.max}."),
        (field.scale is not None, f"Has {counted(field.scale or 0, 'decimal place')}."),
        (field.crs, f"In {field.crs}."),
        (field.sensitive, "Sensitive."),
        (field.publish == "pseudonym", "Published as a pseudonym."),
        (field.publish == "never", "Never published."),
    ]
    return [sentence for applies, sentence in rules if applies]


def figure(value: float) -> str:
    """Short enough for an axis."""
    if value and not 1e-3 <= abs(value) < 1e15:
        return f"{value:.2g}"
    for suffix, size in (("tn", 1e12), ("bn", 1e9), ("m", 1e6)):
        if abs(value) >= size:
            return f"{value / size:.4g}{suffix}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
