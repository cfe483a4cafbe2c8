"""How many of a load's rows have a new key, and how many overwrite a row."""

from collections.abc import Collection, Sequence

from schemagate_dagster.domain.events import Upserted
from schemagate_dagster.engine import Engine
from schemagate_dagster.warehouse.columns import DELIVERY_ID, Column, names
from schemagate_dagster.warehouse.ledger import deliveries
from schemagate_dagster.warehouse.stored_loads import StoredLoad
from schemagate_dagster.warehouse.typed_files import TypedFiles, no_rows

_MATCHED = "_schemagate_matched"


class UpsertCounter:
    """Counts from the rows that a merge comes upon, so that the table is not searched a second time."""

    def __init__(
        self, engine: Engine, key: Sequence[Column], loads: Sequence[StoredLoad], new: Collection[int]
    ) -> None:
        """`loads` are one key group, and `new` has the deliveries that join it."""
        self._engine = engine
        self._key = names(key)
        self._columns = [*key, DELIVERY_ID]
        self._loads = loads
        self._joining = [load for load in loads if load.delivery in new]
        engine.execute(f"CREATE OR REPLACE TEMPORARY TABLE {_MATCHED} AS {no_rows(self._columns)}")

    def add_matches(self, rows: str) -> None:
        """A relation with the key and `_delivery_id` of table rows whose key a new load has too."""
        was_there = f"_delivery_id NOT IN ({deliveries(self._joining)})"
        self._engine.execute(f"INSERT INTO {_MATCHED} FROM {rows} WHERE {was_there}")

    def counts(self, files: TypedFiles) -> dict[int, Upserted]:
        """What each new load did, as if they had loaded one by one in order of rank."""
        ranks = ", ".join(f"({load.delivery}, {load.rank})" for load in self._loads)
        new_rows = files.all_rows(self._joining, self._columns)
        first_rank = f"min(_schemagate_rank) OVER (PARTITION BY {self._key})"
        if len(self._joining) == 1:  # A load has each key once.
            first_rank = "_schemagate_rank"
        found = self._engine.execute(f"""
            WITH ranks(_delivery_id, _schemagate_rank) AS (VALUES {ranks}),
            incoming AS (
                SELECT *, {first_rank} AS _schemagate_first_rank FROM ({new_rows}) JOIN ranks USING (_delivery_id)
            ), existing AS (
                SELECT DISTINCT {self._key}, _schemagate_rank AS _schemagate_old_rank
                FROM {_MATCHED} JOIN ranks USING (_delivery_id)
            )
            SELECT _delivery_id, count(*),
                count(*) FILTER (_schemagate_old_rank IS NULL AND _schemagate_first_rank = _schemagate_rank),
                count(*) FILTER (_schemagate_old_rank > _schemagate_rank)
            FROM incoming LEFT JOIN existing USING ({self._key}) GROUP BY ALL
        """).fetchall()
        counts = {load.delivery: Upserted() for load in self._joining}
        for delivery, rows, added, outranked in found:
            counts[delivery] = Upserted(added=added, overwritten=rows - added - outranked, outranked=outranked)
        return counts
