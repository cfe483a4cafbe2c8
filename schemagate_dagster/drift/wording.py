"""Numbers and lists as a finding writes them."""


def figure(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 or not share else "under 1%"


def reshape_advice(field: str | None, step: str) -> str:
    return f"To keep the table uniform, add to the new spec: schemagate rule reshape SPEC {field} {step}"
