"""A decision on deliveries: what it will do, and what it did."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from schemagate_dagster.cli.printing.terminal import print_table, say
from schemagate_dagster.pipeline.decisions.effects import Effect
from schemagate_dagster.pipeline.tables.changes import TableChange
from schemagate_dagster.pipeline.views.causes import holding
from schemagate_dagster.pipeline.views.deliveries import DeliveryView


def print_plan(verb: str, views: Sequence[DeliveryView], forecast: Effect) -> None:
    say(f"To {verb}:", bold=True)
    print_table(
        ["delivery", "file", "period", "status", "good rows", "rejected", "held for"],
        (
            [
                view.delivery.number,
                view.delivery.file,
                view.delivery.period,
                view.status,
                view.counts and f"{view.counts.loaded:,}",
                view.counts and f"{view.counts.rejected:,}",
                ", ".join(dict.fromkeys(finding.kind for finding in holding(view))),
            ]
            for view in views
        ),
    )
    if forecast.result.done and not forecast.result.failure:
        print_effect(forecast)


def print_effect(effect: Effect) -> None:
    for sentence in effect.sentences:
        say(sentence)


def effect_json(effect: Effect) -> dict[str, Any]:
    """`tables` is null if the rows could not be counted."""
    is_counted = not (effect.uncounted or effect.result.failure)
    return {"tables": list(map(_change_json, effect.changes)) if is_counted else None}


def _change_json(change: TableChange) -> dict[str, Any]:
    return {
        "table": change.table,
        "rows_in": change.come.count,
        "rows_out": change.go.count,
        "sums_in": change.come.sums,
        "sums_out": change.go.sums,
        "by_delivery": _net_rows(change),
        "vanish": change.vanish,
    }


def _net_rows(change: TableChange) -> dict[int, int]:
    net = Counter(change.come.by_delivery)
    net.subtract(change.go.by_delivery)
    return dict(net)
