"""A table's columns of numbers, parsed roughly, and only once something is to be added up."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from schemagate_dagster.domain.profile import ReadAs
from schemagate_dagster.engine import Engine
from schemagate_dagster.reading.batches import BATCH_CELLS
from schemagate_dagster.reading.grids.records import Line
from schemagate_dagster.reading.table import END, Table, within
from schemagate_dagster.values.parsing.numbers import number_sql, shortcut

_FINEST_PLACES = 6


class Amounts:
    """Of the rows that may be records or totals. Floats will do, since nothing is published from them."""

    def __init__(self, db: Engine, table: Table, width: int, columns: Sequence[int], sample: Sequence[Line]) -> None:
        self._db, self._table, self._width, self.columns = db, table, width, list(columns)
        cells = [line.cells[at] for line, at in product(sample, columns)]
        self._mark = _decimal_mark(cells)
        places = (len(found[1]) for cell in cells if (found := re.search(rf"{_point(self._mark)}(\d+)", cell)))
        self.cent = 10.0 ** -min(max(places, default=2), _FINEST_PLACES)
        """The smallest step that the numbers show."""

    @property
    def columns_at_once(self) -> int:
        """All those of a short table, which saves a pass for each, and one of a long table, which saves memory."""
        return BATCH_CELLS // max(self._table.rows, 1) + 1

    @property
    def numbers(self) -> np.ndarray:
        """The rows' numbers."""
        return self._all[0]

    @property
    def values(self) -> np.ndarray:
        """A row for each of `columns`. NaN where a cell is no number."""
        return self._all[1]

    def without(self, numbers: Collection[int]) -> Iterator[np.ndarray]:
        """Each column's numbers, apart from those rows."""
        kept = ~np.isin(self.numbers, list(numbers))
        return (column[kept & ~np.isnan(column)] for column in self.values)

    def names(self, columns: Sequence[int]) -> Iterator[np.ndarray]:
        """For each of these columns, numbers that stand for its rows' texts."""
        for start in range(0, len(columns), self.columns_at_once):
            parts: dict[int, list[pa.Array]] = {at: [] for at in columns[start : start + self.columns_at_once]}
            for batch in self._table.spool.batches(self._width):
                is_open = self._table.is_open(batch)
                for at, cells in parts.items():
                    cells.append(batch.cells[at].filter(is_open).fill_null(""))
            yield from (np.asarray(pa.concat_arrays(cells).dictionary_encode().indices) for cells in parts.values())

    def between(self, first: int, last: int) -> np.ndarray:
        """As `values`, for these rows alone."""
        return self._read(first, last)[1]

    def parsed(self, cells: pa.Array, mark: ReadAs) -> np.ndarray:
        """The whole grammar is slow even to plan, so it gets only the cells that are not spelled in the usual way."""
        amounts = self._computed(
            pc.utf8_trim(cells, "$€£% "), shortcut("cell", mark, "", whole=12, places=_FINEST_PLACES)
        )
        unusual = np.isnan(amounts) & np.asarray(cells.is_valid())
        amounts[unusual] = self._computed(cells.filter(unusual), number_sql("cell", mark))
        return amounts

    def _computed(self, cells: pa.Array, number: str) -> np.ndarray:
        if not len(cells):
            return np.zeros(0)
        self._db.register("amounts", pa.table({"cell": cells}))
        try:
            query = f"SELECT coalesce(TRY_CAST({number} AS DOUBLE), 'nan') AS amount FROM amounts"
            return np.array(self._db.execute(query).fetchnumpy()["amount"])
        finally:
            self._db.unregister("amounts")

    @cached_property
    def _all(self) -> tuple[np.ndarray, np.ndarray]:
        return self._read(0, END)

    def _read(self, first: int, last: int) -> tuple[np.ndarray, np.ndarray]:
        room = min(self._table.rows, last - first + 1)
        numbers, values, count = np.zeros(room, np.int64), np.zeros((len(self.columns), room)), 0
        for batch in self._table.spool.batches(self._width):
            keep = pc.and_(self._table.is_open(batch), within(batch, first, last + 1))
            rows = slice(count, count + keep.true_count)
            count = rows.stop
            numbers[rows] = batch.numbers.filter(keep).to_numpy()
            stacked = pa.chunked_array([batch.cells[at].filter(keep) for at in self.columns], pa.string())
            values[:, rows] = self.parsed(stacked, self._mark).reshape(len(self.columns), keep.true_count)
        return numbers[:count], values[:, :count]


def _point(mark: ReadAs) -> str:
    return "," if mark == "decimal-comma" else r"\."


def _decimal_mark(cells: Sequence[str]) -> ReadAs:
    """As most cells show. If `1.234` is all that there is, it is taken for a whole number, which adds up either way."""

    def showing(pattern: str) -> int:
        return sum(bool(re.search(pattern, cell)) for cell in cells)

    commas, points = (showing(rf"{mark}(\d\d?|\d{{4,}})\D*$|(^\D*0|\d{{4}}){mark}\d") for mark in (",", r"\."))
    if commas or points:
        return "decimal-comma" if commas > points else "decimal-point"
    return "decimal-comma" if showing(r"\.\d{3}") > showing(r",\d{3}") else "decimal-point"
