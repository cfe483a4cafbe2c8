"""Shortlists the rows that may not be data. Arrow goes through all rows, and only these few reach Python.

A row is shortlisted if it begins like a total, a balance, the header or a title, if it has a word of a rule's label, or
if it is sparse. So is the row after such a row, or after a blank one.
"""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from schemagate_dagster.reading.batches import Batch, map_in_threads
from schemagate_dagster.reading.grids import words
from schemagate_dagster.reading.grids.data_rows import PAIR, SAMPLE_ROWS, DataRows
from schemagate_dagster.reading.grids.line import Line
from schemagate_dagster.reading.table import Table

_SPACE = " \t\r\n\xa0\ufeff\x0c\x1a"
_HINTS = rf"{words.TOTAL_WORDS}|balance|forward|saldo|solde|kontostand|übertrag|^:?[-=_]{{2}}"
# In a batch of more rows than this, empty keys in one row of every three are simply how the data is.
_LARGE_BATCH = 1_000
_ONE_ROW_IN = 3


def mark_blanks(batch: Batch) -> None:
    used = [cells for cells in batch.cells if cells.null_count < len(cells)] or batch.cells[:1]
    blank = pc.equal(pc.utf8_trim(pc.coalesce(*used), _SPACE).fill_null(""), "")
    if blank.true_count:  # That was only each row's first cell, which is quick.
        blank = pc.invert(reduce(pc.or_, map(is_filled, used)))
        if batch.faults is not None:
            blank = pc.and_(blank, batch.faults.is_null())
    batch.skips = pc.if_else(blank, "blank", pa.scalar(None, pa.string()))


def is_filled(cells: pa.Array) -> pa.Array:
    return pc.not_equal(pc.utf8_trim(cells, _SPACE), "").fill_null(False)


def first_lines(table: Table, width: int) -> list[Line]:
    lines: list[Line] = []
    for batch, after_blank in _batches(table, width):
        lines += _lines(batch, _not_blank(batch)[: SAMPLE_ROWS - len(lines)], after_blank)
        if len(lines) >= SAMPLE_ROWS:
            break
    return lines


def shortlist(
    table: Table, width: int, data: DataRows, first_cells: Sequence[str], labels: Sequence[str], last_rows: int
) -> tuple[list[Line], list[Line]]:
    """The rows that may not be data, and the table's last rows.

    `first_cells` are those of the header and the titles, and `labels` those of the row rules.
    """
    found: list[Line] = []
    last: list[Line] = []
    known = pa.array(sorted({cell.strip().lower() for cell in first_cells}), pa.string())
    # The longest word of a label is enough to find its rows.
    label_words = "|".join(re.escape(max(label.split(), key=len)) for label in labels if label)
    label_columns = [at for at in range(width) if at not in data.value_columns or at in data.key_columns]

    def is_odd(batch: Batch) -> pa.Array:
        first = pc.dictionary_encode(pc.utf8_trim(pc.coalesce(*batch.cells), _SPACE).fill_null(""))
        hinted = pc.match_substring_regex(first.dictionary, _HINTS, ignore_case=True)
        odd = pc.or_(hinted, pc.is_in(pc.utf8_lower(first.dictionary), known)).take(first.indices)
        if label_words:
            for at in label_columns:
                has_word = pc.match_substring_regex(batch.cells[at], label_words, ignore_case=True)
                odd = pc.or_(odd, has_word.fill_null(False))
        return pc.or_(odd, _is_sparse(batch, data))

    for (batch, after_blank), odd in map_in_threads(lambda each: is_odd(each[0]), _batches(table, width)):
        after_odd = pa.concat_arrays([pa.array([True]), odd[:-1]])  # a header may follow a title
        wanted = reduce(pc.or_, (odd, after_odd, after_blank))
        found += _lines(batch, pc.indices_nonzero(pc.and_(wanted, batch.skips.is_null())), after_blank)
        last += _lines(batch, _not_blank(batch)[-last_rows:], after_blank)
        last = last[-last_rows:]
    return found, last


def lines_numbered(table: Table, width: int, numbers: Sequence[int]) -> list[Line]:
    if not numbers:
        return []
    wanted, lines = pa.array(numbers, pa.int64()), []
    for batch, after_blank in _batches(table, width):
        lines += _lines(batch, pc.indices_nonzero(pc.is_in(batch.numbers, wanted)), after_blank)
    return lines


def _is_sparse(batch: Batch, data: DataRows) -> pa.Array:
    """A total, a title or another table's header leaves out much of what a data row always has."""

    def empty_cells(places: Sequence[int]) -> pa.Array:
        counts = (batch.cells[at].is_null().cast(pa.int32()) for at in places)
        return reduce(pc.add, counts, pa.repeat(pa.scalar(0, pa.int32()), len(batch)))

    width = len(batch.cells)
    nearly_all = width - 1 if data.usual_fill > PAIR else width
    is_nearly_empty = pc.greater_equal(empty_cells(range(width)), nearly_all)
    half_of_keys = max((len(data.key_columns) + 1) // 2, 1)
    lacks_keys = pc.greater_equal(empty_cells(data.key_columns), half_of_keys)
    if len(batch) > _LARGE_BATCH and lacks_keys.true_count * _ONE_ROW_IN > len(batch):
        lacks_values = pc.equal(empty_cells(data.value_columns), len(data.value_columns))
        return pc.or_(is_nearly_empty, pc.and_(lacks_keys, lacks_values))
    return pc.or_(is_nearly_empty, lacks_keys)


def _not_blank(batch: Batch) -> pa.Array:
    assert batch.skips is not None
    return pc.indices_nonzero(batch.skips.is_null())


def _batches(table: Table, width: int) -> Iterator[tuple[Any, pa.Array]]:
    """Each with whether its rows follow a blank one."""
    ended_blank = False
    for batch in table.spool.batches(width):
        blank = pc.equal(batch.skips, "blank").fill_null(False)
        yield batch, pa.concat_arrays([pa.array([ended_blank]), blank[:-1]])
        ended_blank = blank[-1].as_py()


def _lines(batch: Batch, places: pa.Array, after_blank: pa.Array) -> list[Line]:
    def taken(array: pa.Array | None) -> Any:
        return [None] * len(places) if array is None else array.take(places).to_pylist()

    if not len(places):
        return []
    cells = zip(*([cell or "" for cell in taken(column)] for column in batch.cells), strict=True)
    overflow = (extra or () for extra in taken(batch.overflow))
    beside = map(taken, (batch.numbers, after_blank, batch.faults))
    return [Line(*row) for row in zip(cells, *beside, overflow, strict=True)]
