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
from schemagate_dagster.reading.grids.line import Line
from schemagate_dagster.reading.table import END, Table, in_range
from schemagate_dagster.values.parsing.numbers import number_sql, shortcut

FLOAT_ERROR = 1e-11
"""The relative error that adding up floats may bring."""

# The digits before and after the point that a float keeps well enough to compare sums.
_WHOLE_DIGITS = 12
_MOST_PLACES = 6


class Amounts:
    """Of the rows that may be data or totals. Floats will do, since nothing is published from them."""

    def __init__(self, db: Engine, table: Table, width: int, columns: Sequence[int], sample: Sequence[Line]) -> None:
        self._db, self._table, self.width, self.columns = db, table, width, list(columns)
        cells = [line.cells[at] for line, at in product(sample, columns)]
        self._mark = _decimal_mark(cells)
        decimals = re.compile(r",(\d+)" if self._mark == "decimal-comma" else r"\.(\d+)")
        places = (len(found[1]) for found in map(decimals.search, cells) if found)
        self.step = 10.0 ** -min(max(places, default=2), _MOST_PLACES)
        """The smallest step that the numbers show, such as a cent."""

    @property
    def columns_at_once(self) -> int:
        """All those of a short table, which saves a pass for each, and one of a long table, which saves memory."""
        return BATCH_CELLS // max(self._table.rows, 1) + 1

    @property
    def row_numbers(self) -> np.ndarray:
        return self._all[0]

    @property
    def values(self) -> np.ndarray:
        """A row for each of `columns`. NaN where a cell is no number."""
        return self._all[1]

    def without(self, left_out: Collection[int]) -> Iterator[np.ndarray]:
        """Each column's numbers, apart from those rows."""
        kept = ~np.isin(self.row_numbers, list(left_out))
        return (column[kept & ~np.isnan(column)] for column in self.values)

    def name_ids(self, columns: Sequence[int]) -> Iterator[np.ndarray]:
        """For each of these columns, numbers that stand for its rows' texts."""
        for start in range(0, len(columns), self.columns_at_once):
            parts: dict[int, list[pa.Array]] = {at: [] for at in columns[start : start + self.columns_at_once]}
            for batch in self._table.spool.batches(self.width):
                may_be_data = self._table.may_be_data(batch)
                for at, cells in parts.items():
                    cells.append(batch.cells[at].filter(may_be_data).fill_null(""))
            yield from (np.asarray(pa.concat_arrays(cells).dictionary_encode().indices) for cells in parts.values())

    def between(self, first: int, last: int) -> np.ndarray:
        """As `values`, for these rows alone."""
        return self._read(first, last)[1]

    def are_equal(self, these: np.ndarray, those: np.ndarray) -> np.ndarray:
        return np.asarray(np.isclose(these, those, FLOAT_ERROR, self.step / 2))

    def parsed(self, cells: pa.Array, mark: ReadAs) -> np.ndarray:
        """The whole grammar is slow even to plan, so it gets only the cells that are not spelled in the usual way."""
        usual_spelling = shortcut("cell", mark, "", whole=_WHOLE_DIGITS, places=_MOST_PLACES)
        amounts = self._evaluated(pc.utf8_trim(cells, "$€£% "), usual_spelling)
        unusual = np.isnan(amounts) & np.asarray(cells.is_valid())
        amounts[unusual] = self._evaluated(cells.filter(unusual), number_sql("cell", mark))
        return amounts

    def _evaluated(self, cells: pa.Array, number: str) -> np.ndarray:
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
        for batch in self._table.spool.batches(self.width):
            keep = pc.and_(self._table.may_be_data(batch), in_range(batch, first, last + 1))
            rows = slice(count, count + keep.true_count)
            count = rows.stop
            numbers[rows] = batch.numbers.filter(keep).to_numpy()
            stacked = pa.chunked_array([batch.cells[at].filter(keep) for at in self.columns], pa.string())
            values[:, rows] = self.parsed(stacked, self._mark).reshape(len(self.columns), keep.true_count)
        return numbers[:count], values[:, :count]


def significant_digits(value: float) -> int:
    return len(f"{abs(value):.{_MOST_PLACES}f}".replace(".", "").strip("0"))


def _decimal_mark(cells: Sequence[str]) -> ReadAs:
    """As most cells show. If `1.234` is all that there is, it is taken for a whole number, which adds up either way."""

    def showing(pattern: str) -> int:
        return sum(bool(re.search(pattern, cell)) for cell in cells)

    def showing_decimals(mark: str) -> int:
        """The mark cannot group thousands: it has other than three digits after it, or a lone 0 or four before."""
        return showing(rf"{mark}(\d\d?|\d{{4,}})\D*$|(^\D*0|\d{{4}}){mark}\d")

    commas, points = showing_decimals(","), showing_decimals(r"\.")
    if commas or points:
        return "decimal-comma" if commas > points else "decimal-point"
    return "decimal-comma" if showing(r"\.\d{3}") > showing(r",\d{3}") else "decimal-point"
