"""Finds a sheet whose rows are also in another, such as a month beside the whole year."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.reading.table import Table

_SAMPLE_ROWS = 100
"""If so many rows are all in another sheet, the rest need not be compared."""
_FEWEST_ROWS = 3
"""One or two rows, such as a monthly rent, may rightly be in several sheets."""


def find_copy(tables: Sequence[Table], keys: frozenset[str]) -> tuple[Table, Table] | None:
    """A table whose first data rows are all in another, and that other one. `keys` are the columns they share."""
    if len(tables) < 2:
        return None
    samples = [set(next(_data_rows(table, keys), pa.nulls(0))[:_SAMPLE_ROWS].to_pylist()) for table in tables]
    sought = pa.array(set().union(*samples), pa.string())
    for other in tables:
        found = set()
        for rows in _data_rows(other, keys):
            found.update(rows.filter(pc.is_in(rows, sought)).unique().to_pylist())
        for table, sample in zip(tables, samples, strict=True):
            if table is not other and len(sample) >= _FEWEST_ROWS and sample <= found:
                return table, other
    return None


def _data_rows(table: Table, keys: frozenset[str]) -> Iterator[pa.Array]:
    """Each as one text."""
    places = {header_key(column.name): at for at, column in table.columns.items()}
    if not places:
        return
    skipped = pa.array(list(table.skips), pa.int64())
    for batch in table.spool.batches(max(table.columns) + 1):
        cells = (batch.cells[places[key]] for key in sorted(keys))
        rows = pc.binary_join_element_wise(*cells, "\x1f", null_handling="replace")
        kept = pc.invert(pc.is_in(batch.numbers, skipped))
        yield rows.filter(kept if batch.skips is None else pc.and_(kept, batch.skips.is_null()))
