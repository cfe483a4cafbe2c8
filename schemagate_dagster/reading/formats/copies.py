"""Finds a sheet whose rows are also in another, such as a month beside the whole year."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.reading.table import Table

_SAMPLE = 100
_FEWEST = 3


def find_copy(tables: Sequence[Table], keys: frozenset[str]) -> tuple[Table, Table] | None:
    """A table whose first records are all in another, and that other one. `keys` are the columns they share."""
    if len(tables) < 2:
        return None
    samples = [set(next(_records(table, keys), pa.nulls(0))[:_SAMPLE].to_pylist()) for table in tables]
    sought = pa.array(set().union(*samples), pa.string())
    for other in tables:
        found = {
            row for rows in _records(other, keys) for row in rows.filter(pc.is_in(rows, sought)).unique().to_pylist()
        }
        for table, sample in zip(tables, samples, strict=True):
            if table is not other and len(sample) >= _FEWEST and sample <= found:
                return table, other
    return None


def _records(table: Table, keys: frozenset[str]) -> Iterator[pa.Array]:
    """Each as one text."""
    places = {header_key(column.name): at for at, column in table.columns.items()}
    skipped = pa.array(list(table.skips), pa.int64())
    for batch in table.spool.batches(max(table.columns, default=0) + 1) if places else ():
        cells = (batch.cells[places[key]] for key in sorted(keys))
        rows = pc.binary_join_element_wise(*cells, "\x1f", null_handling="replace")
        kept = pc.invert(pc.is_in(batch.numbers, skipped))
        yield rows.filter(kept if batch.skips is None else pc.and_(kept, batch.skips.is_null()))
