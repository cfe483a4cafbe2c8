"""Finds the header's main row.

Go down the rows that are at least half as full as the table. The first that is not data is the main row, until a later
one shows that it was part of a preamble. Stop once enough data rows have followed.
"""

import re

from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.guessing.first_rows import FirstRows
from schemagate_dagster.guessing.titles import is_title_over
from schemagate_dagster.reading.grids.cells import VALUE_TYPES, CellType, cell_at, cell_type

_NEARLY_FULL = 0.75
"""The share of the table's width from which a row counts as one of its data rows."""

# Numbers of rows. A preamble can look like a small table, so the more rows follow a header, the surer it is.
_SHORT_PREAMBLE = 3
_DATA_WITHOUT_HEADER = 4
_LONG_PREAMBLE = 5
_DATA_UNDER_HEADER = 8
_A_TABLE = 10

_PAIR = 2
"""Cells. A preamble's rows are often a name and a value, so rows no wider than this prove little."""
_COMMENT = re.compile(r"#+ ?[^\W\d]")


def main_row(head: FirstRows) -> int | None:
    best: int | None = None
    data_rows = 0
    for at in head.used:
        if best is not None and at == best + _A_TABLE and _starts_a_table(head, best):
            break
        if head.size(at) < min(_PAIR, head.width) or not head.is_half_full(at):
            continue
        is_full = head.size(at) >= _NEARLY_FULL * head.width
        if head.is_data(at) or (data_rows and _is_like_the_row_above(head, at)):
            data_rows += is_full
        elif best is None:
            if not data_rows or head.labels_values(at):
                best, data_rows = at, 0
        elif _displaces(head, at, best, data_rows):
            best, data_rows = at, 0
        elif is_full and not head.value_columns(at):
            data_rows += 1
        enough = _DATA_WITHOUT_HEADER if best is None and head.width > _PAIR else _DATA_UNDER_HEADER
        if data_rows >= enough:
            break
    return _sparse_header(head) if best is None else best


def first_data_row(head: FirstRows) -> int:
    full_data = (at for at in head.used if head.is_half_full(at) and head.is_data(at))
    first = next(full_data, head.used[0])
    while first and _is_sparse_data(head, first - 1):
        first -= 1
    return first


def _is_sparse_data(head: FirstRows, at: int) -> bool:
    values, labels = head.tally(at)
    return labels <= 1 and (values > 0 or head.size(at) > _PAIR)


def _sparse_header(head: FirstRows) -> int | None:
    """A header that names under half of the columns."""
    above = first_data_row(head) - 1
    if above < 0:
        return None
    values, labels = head.tally(above)
    return above if labels > 1 and not values else None


def _is_like_the_row_above(head: FirstRows, at: int) -> bool:
    """The last data row may have only a footer under it, against which it would pass for a header."""
    return CellType.NUMBER in head.types(at) and head.types(at) == head.types(at - 1)


def _starts_a_table(head: FirstRows, at: int) -> bool:
    own, *below = (len(places) for places in head.filled[at : at + _A_TABLE])
    if own <= _PAIR or head.has_colon(at):
        return False
    return all(below) and any(size >= _NEARLY_FULL * own for size in below)


def _is_comment(head: FirstRows, at: int) -> bool:
    return bool(_COMMENT.match(cell_at(head.rows[at], 0)))


def _displaces(head: FirstRows, at: int, best: int, data_rows: int) -> bool:
    """Whether `best`, which seemed to be the header, is part of a preamble, and this row is the header."""
    new, old = ({header_key(cell) for cell in head.rows[row]} - {""} for row in (at, best))
    if len(new & old) * 2 > len(new):  # The header is only repeated.
        return False
    is_wider = len(new) > len(old)
    after_blank_row = any(not head.filled[row] for row in range(best, at))
    after_colons = head.has_colon(best) and not head.has_colon(at)

    if head.labels_values(at):
        if after_colons:
            return True
        if data_rows:
            is_longer = data_rows < _SHORT_PREAMBLE and len(head.body(at)) > 2 * data_rows
            return after_blank_row and (is_wider or is_longer)
        if is_wider or (_is_comment(head, best) and not _is_comment(head, at)):
            return True
        return len(new) == len(old) and (after_blank_row or not head.labels_values(best))

    is_all_text = not head.value_columns(at) and not any(cell_type(cell) in VALUE_TYPES for cell in head.rows[at])
    if not is_all_text:
        return False
    may_be_title = data_rows < _LONG_PREAMBLE and head.body(at)
    if may_be_title and is_title_over(head.rows[best], head.rows[at], after_blank_row, not data_rows):
        return True
    ends_further_right = head.filled[best][0] <= head.filled[at][0] and head.filled[best][-1] < head.filled[at][-1]
    if data_rows or not is_wider or not ends_further_right:
        return False
    return after_blank_row or after_colons or len(new) >= 2 * len(old)
