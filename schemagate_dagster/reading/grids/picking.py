"""Picks the few rows of a table that are worth a look. Arrow goes through all; only these reach Python."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from schemagate_dagster.reading.batches import Batch, with_results
from schemagate_dagster.reading.grids import words
from schemagate_dagster.reading.grids.records import SAMPLE_ROWS, Line, Records
from schemagate_dagster.reading.table import Table

SPACE = " \t\r\n\xa0\ufeff\x0c\x1a"
_HINTS = rf"{words.TOTAL_WORDS}|balance|forward|saldo|solde|kontostand|übertrag|^:?[-=_]{{2}}"
_CROWD = 1_000
"""In a batch of more rows than this, a pattern that every third row has is that of records."""


def mark_blanks(batch: Batch) -> None:
    used = [cells for cells in batch.cells if cells.null_count < len(cells)] or batch.cells[:1]
    blank = pc.equal(pc.utf8_trim(pc.coalesce(*used), SPACE).fill_null(""), "")
    if blank.true_count:
        blank = pc.invert(reduce(pc.or_, map(is_filled, used)))
        if batch.faults is not None:
            blank = pc.and_(blank, batch.faults.is_null())
    batch.skips = pc.if_else(blank, "blank", pa.scalar(None, pa.string()))


def is_filled(cells: pa.Array) -> pa.Array:
    return pc.not_equal(pc.utf8_trim(cells, SPACE), "").fill_null(False)


def first_lines(table: Table, width: int) -> list[Line]:
    lines: list[Line] = []
    for batch, after_blank in _batches(table, width):
        lines += _lines(batch, _open(batch)[: SAMPLE_ROWS - len(lines)], after_blank)
        if len(lines) >= SAMPLE_ROWS:
            break
    return lines


def pick(
    table: Table, width: int, records: Records, starts: Sequence[str], labels: Sequence[str], keep: int
) -> tuple[list[Line], list[Line]]:
    """The rows that may be no records, and the last `keep` rows.

    `starts` are the first cells of the header and the titles, and `labels` those of the row rules.
    """
    picked: list[Line] = []
    last: list[Line] = []
    known = pa.array(sorted({start.strip().lower() for start in starts}), pa.string())
    # The longest word of a label is enough to pick its rows.
    sought = "|".join(re.escape(max(label.split(), key=len)) for label in labels if label)
    texts = [at for at in range(width) if at not in records.typed]

    def is_odd(batch: Batch) -> pa.Array:
        first = pc.dictionary_encode(pc.utf8_trim(pc.coalesce(*batch.cells), SPACE).fill_null(""))
        hinted = pc.match_substring_regex(first.dictionary, _HINTS, ignore_case=True)
        odd = pc.or_(hinted, pc.is_in(pc.utf8_lower(first.dictionary), known)).take(first.indices)
        for at in (*texts, *(at for at in records.identity if at not in texts)) if sought else ():
            odd = pc.or_(odd, pc.match_substring_regex(batch.cells[at], sought, ignore_case=True).fill_null(False))
        return pc.or_(odd, _is_sparse(batch, records))

    for (batch, after_blank), odd in with_results(lambda each: is_odd(each[0]), _batches(table, width)):
        after_odd = pa.concat_arrays([pa.array([True]), odd[:-1]])  # a header may follow a title
        places = pc.indices_nonzero(pc.and_(reduce(pc.or_, (odd, after_odd, after_blank)), batch.skips.is_null()))
        picked += _lines(batch, places, after_blank)
        last = [*last, *_lines(batch, _open(batch)[-keep:], after_blank)][-keep:]
    return picked, last


def lines_numbered(table: Table, width: int, numbers: Sequence[int]) -> list[Line]:
    wanted = pa.array(numbers, pa.int64())
    return [
        line
        for batch, after_blank in (_batches(table, width) if numbers else ())
        for line in _lines(batch, pc.indices_nonzero(pc.is_in(batch.numbers, wanted)), after_blank)
    ]


def _is_sparse(batch: Batch, records: Records) -> pa.Array:
    """A total, a title or another table's header leaves out much of what a record always has."""

    def empty(places: Sequence[int]) -> pa.Array:
        counts = (batch.cells[at].is_null().cast(pa.int32()) for at in places)
        return reduce(pc.add, counts, pa.repeat(pa.scalar(0, pa.int32()), len(batch)))

    width = len(batch.cells)
    lone = pc.greater_equal(empty(range(width)), width - 1 if records.filled > 2 else width)
    hollow = pc.greater_equal(empty(records.identity), max((len(records.identity) + 1) // 2, 1))
    if len(batch) > _CROWD and hollow.true_count * 3 > len(batch):
        hollow = pc.and_(hollow, pc.equal(empty(records.typed), len(records.typed)))
    return pc.or_(lone, hollow)


def _open(batch: Batch) -> pa.Array:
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
