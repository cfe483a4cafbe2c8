"""Tables with a column for each period, and turning them into a row for each."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.layout import CellKind, Column, Unpivot, header_key
from schemagate_dagster.reading.batches import BATCH_CELLS, Batch
from schemagate_dagster.reading.grids.cells import is_period
from schemagate_dagster.reading.grids.words import has_total_label
from schemagate_dagster.reading.table import unique_columns

_FEWEST_PERIODS = 3
"""Two columns named for years are as likely to be this year and last, side by side."""


def proposed(columns: Sequence[Column]) -> Unpivot | None:
    keep = tuple(column.name for column in columns if not is_period(column.header))
    periods = len(columns) - len(keep)
    return Unpivot(keep=keep) if keep and periods >= _FEWEST_PERIODS else None


class Unpivoter:
    """Makes a row of each cell in the columns that are not kept."""

    def __init__(self, columns: Sequence[Column], unpivot: Unpivot) -> None:
        keep = {header_key(name) for name in unpivot.keep}
        self.kept = [at for at, column in enumerate(columns) if header_key(column.name) in keep]
        self.turned = [at for at, column in enumerate(columns) if header_key(column.name) not in keep]
        present = {header_key(column.name) for column in columns}
        if missing := [name for name in unpivot.keep if header_key(name) not in present]:
            raise Unreadable(f"it has no column '{missing[0]}' to keep while unpivoting. Correct the feed's unpivot.")
        if not self.turned:
            raise Unreadable("it has no column to unpivot. Correct the feed's unpivot.")
        self.headers = pa.array([columns[at].name for at in self.turned], pa.string())
        # A column of row totals would count each value twice.
        reasons = ["total column" if has_total_label([columns[at].name]) else None for at in self.turned]
        self.skips = pa.array(reasons, pa.string())
        added = unique_columns([*(columns[at].name for at in self.kept), unpivot.name, unpivot.value])[-2:]
        self.columns = [*(columns[at] for at in self.kept), *added]

    def apply(self, batch: Batch) -> Iterator[Batch]:
        assert batch.skips is not None and batch.faults is not None
        count = len(self.turned)
        values = pa.concat_arrays([batch.cells[at] for at in self.turned])
        step = BATCH_CELLS // (count * len(self.columns)) + 1
        for start in range(0, len(batch), step):
            some = np.arange(start, min(start + step, len(batch)))
            rows, turned = np.repeat(some, count), np.tile(np.arange(count), len(some))
            # A row that is not data stays one row.
            once = batch.skips.is_null().to_numpy(zero_copy_only=False)[rows] | (turned == 0)
            rows, turned = rows[once], turned[once]
            cells = [batch.cells[at].take(rows) for at in self.kept]
            skips = pc.coalesce(batch.skips.take(rows), self.skips.take(turned))
            yield Batch(
                cells=[*cells, self.headers.take(turned), values.take(turned * len(batch) + rows)],
                numbers=batch.numbers.take(rows),
                kinds=None if batch.kinds is None else self._kinds(batch.kinds[start : start + step]).filter(once),
                skips=skips,
                faults=pc.if_else(skips.is_null(), batch.faults.take(rows), pa.scalar(None, pa.string())),
                overflow=None if batch.overflow is None else batch.overflow.take(rows),
            )

    def _kinds(self, kinds: pa.Array) -> pa.Array:
        new = []
        for old in kinds.to_pylist():
            kept_and_name = "".join(old[at] for at in self.kept) + CellKind.TEXT
            new += [kept_and_name + old[at] for at in self.turned]
        return pa.array(new, pa.string())
