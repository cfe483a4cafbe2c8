"""What a feed's rows should be, worked out in plain Python from docs/loading.md. It imports nothing of the product."""

from dataclasses import dataclass, field


@dataclass(eq=False)
class Spec:
    number: int
    mode: str
    column: int
    """Which of a row's two numbers is its amount."""
    approved: bool = False
    revoked: bool = False


@dataclass(eq=False)
class Delivery:
    number: int
    month: int
    rows: dict[str, tuple[int, int]]
    spec: Spec
    turn: int
    """Its own number, or that of the delivery whose place it took."""
    part: bool = False
    live: bool = True


@dataclass
class Feed:
    name: str
    active: Spec | None = None
    specs: list[Spec] = field(default_factory=list)
    deliveries: list[Delivery] = field(default_factory=list)

    @property
    def live(self):
        return [delivery for delivery in self.deliveries if delivery.live]

    def rows(self):
        shown = []
        for new in sorted(self.live, key=lambda d: (d.month, d.turn, d.part, d.number)):
            if new.spec.mode == "snapshot":
                shown = [old for old in shown if new.part and old.month == new.month]
            if new.spec.mode == "period":
                shown = [old for old in shown if new.part or old.month != new.month]
            shown.append(new)
        rows = {}
        for delivery in shown:
            scope = delivery.number if delivery.spec.mode in ("append", "period") else None
            for ref, amounts in delivery.rows.items():
                rows[scope, ref] = self.name, ref, amounts[delivery.spec.column], delivery.number, delivery.spec.number
        return list(rows.values())
