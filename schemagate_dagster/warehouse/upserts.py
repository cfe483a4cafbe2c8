"""How many of a load's rows have a new key, and how many overwrite a row."""

from collections.abc import Collection, Sequence

from schemagate_dagster.domain.events import Upserted
from schemagate_dagster.engine import Engine
from schemagate_dagster.warehouse.columns import Column, names
from schemagate_dagster.warehouse.stored_loads import StoredLoad


def count_upserts(
    db: Engine, key: Sequence[Column], loads: Sequence[StoredLoad], new: Collection[int], offered: str, published: str
) -> dict[int, Upserted]:
    """Both SELECTs give the key and `_delivery_id`: of the new loads' rows, and of the table's rows with those keys."""
    ranks = ", ".join(f"({load.delivery}, {load.rank})" for load in loads)
    ranked = f"JOIN (VALUES {ranks}) AS ranks(_delivery_id, _schemagate_rank) USING (_delivery_id)"
    counts = {load.delivery: Upserted() for load in loads if load.delivery in new}
    # A load has each key once, so a single one need not be compared with itself.
    first = f"min(_schemagate_rank) OVER (PARTITION BY {names(key)})" if len(counts) > 1 else "_schemagate_rank"
    found = db.execute(f"""
        WITH offered AS (SELECT *, {first} AS _schemagate_first FROM ({offered}) {ranked}),
        published AS (SELECT {names(key)}, _schemagate_rank AS _schemagate_held FROM ({published}) {ranked})
        SELECT _delivery_id, count(*),
            count(*) FILTER (_schemagate_held IS NULL AND _schemagate_first = _schemagate_rank),
            count(*) FILTER (_schemagate_held > _schemagate_rank)
        FROM offered LEFT JOIN published USING ({names(key)}) GROUP BY ALL
    """).fetchall()
    for delivery, rows, added, outranked in found:
        counts[delivery] = Upserted(added=added, overwritten=rows - added - outranked, outranked=outranked)
    return counts
