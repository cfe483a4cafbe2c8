"""What releasing a held delivery without options would do, as `report` and `drift` show it."""

from dataclasses import dataclass

from schemagate_dagster.domain.state import DeliveryStatus, FeedState
from schemagate_dagster.pipeline.decisions import bulk, effects
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.tables.changes import Keys


@dataclass(frozen=True)
class Consequences:
    """Scripts rely on these names."""

    table: str
    key: tuple[str, ...]
    rows: int
    """The delivery's good rows."""
    hidden: bool
    """None of its rows would show."""
    replaces: list[int]
    """The deliveries that would leave the table."""
    replaced_rows: int
    vanish: Keys
    stale: Keys
    unknown_keys: int
    refused: str | None
    summary: list[str]


def consequences(project: Project, state: FeedState, number: int) -> Consequences | None:
    """None unless the delivery is held for its values."""
    delivery = state.delivery(number)
    verdict = state.hold(delivery)
    if not (verdict and state.status(delivery) is DeliveryStatus.HELD and bulk.applies(state, "release", delivery)):
        return None
    effect = effects.foresee(project, bulk.Decision("release"), [number])
    refusal = effect.result.error
    contract = project.spec(state.spec(verdict.spec)).contract
    going = {number: rows for change in effect.changes for number, rows in change.go.by_delivery.items()}
    return Consequences(
        table=contract.table,
        key=contract.key,
        rows=verdict.counts.loaded,
        hidden=bool(effect.hidden),
        replaces=effect.left,
        replaced_rows=sum(going.get(number, 0) for number in effect.left),
        vanish=next((change.vanish for change in effect.changes if change.table == contract.table), Keys()),
        stale=effect.stale.keys,
        unknown_keys=effect.stale.unreadable,
        refused=refusal.message if refusal else None,
        summary=[f"Without options, that would be refused. {refusal.message}"] if refusal else effect.sentences,
    )
