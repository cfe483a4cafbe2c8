"""Numbers and lists as a finding writes them."""

from collections.abc import Iterable


def figure(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 or not share else "under 1%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def reshape_advice(field: str | None, step: str) -> str:
    return f"To keep the table uniform, add to the new spec: schemagate rule reshape SPEC {field} {step}"


def listed(values: Iterable[str], limit: int = 3) -> str:
    quoted = [f"'{value}'" for value in values]
    more = f" and {len(quoted) - limit:,} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + more
