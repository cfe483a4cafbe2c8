"""Aggregates over the columns of a wide table."""

from collections.abc import Sequence
from typing import Any

from schemagate_dagster.engine import Engine

_AT_ONCE = 200
"""DuckDB takes time in the square of a query's aggregates."""


def aggregated(db: Engine, aggregates: Sequence[str], rows: str) -> list[Any]:
    """Their results, in order. `rows` is a FROM clause."""
    results: list[Any] = []
    for start in range(0, len(aggregates), _AT_ONCE):
        selected = ", ".join(aggregates[start : start + _AT_ONCE])
        [found] = db.execute(f"SELECT {selected} FROM {rows}").fetchall()
        results += found
    return results
