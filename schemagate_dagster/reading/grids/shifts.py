"""Lines of an unusual length that must not be padded or trimmed, since their cells are under the wrong labels.

A long line has shifted right if it fills a last column that is usually empty. A short one has shifted left if its last
cells have the types of the last columns. Two short lines in a row may be one, cut by a line break in a cell.
"""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from schemagate_dagster.reading.batches import Batch, texts
from schemagate_dagster.reading.grids.cells import CellType, Row, cell_at, cell_type, shape
from schemagate_dagster.reading.table import Fault

_MOST_SHORT = 500
"""With more short lines in a batch, leaving out empty fields is plainly the writer's way."""
_RARE = 0.02
"""Up to this share of short lines, they may be accidents."""
_RARELY_FILLED = 5
"""A column is usually empty if at most one row in so many fills it."""
_NO_TYPE = {CellType.EMPTY, CellType.PLACEHOLDER}


def mark(batch: Batch, width: int, whole: Sequence[Row]) -> None:
    """`width` reaches to the header's last label, and `whole` are some lines that are as long."""
    if batch.fields is None or batch.faults is None:  # Its lines are all of one length.
        return
    found = dict.fromkeys(_shifted_right(batch, batch.fields, width), Fault.EXTRA_FIELD)
    found |= dict.fromkeys(_shifted_left(batch, batch.fields, width, whole), Fault.MISSING_FIELD)
    _add_faults(batch, found)


def mark_across(before: Batch, after: Batch, width: int, whole: Sequence[Row]) -> None:
    """The halves of a cut line may end one batch and begin the next."""
    last = len(before) - 1
    row, rest = _short_line(before, last, width), _short_line(after, 0, width)
    if row and rest and whole and _are_one_line(row, rest, _types(whole, width), _start_with_codes(whole)):
        _add_faults(before, {last: Fault.MISSING_FIELD})
        _add_faults(after, {0: Fault.MISSING_FIELD})


def _short_line(batch: Batch, at: int, width: int) -> Row:
    if batch.fields is None or batch.faults is None or (length := batch.fields[at].as_py()) >= width:
        return ()
    return [column[at].as_py() or "" for column in batch.cells[:length]]


def _add_faults(batch: Batch, found: dict[int, Fault]) -> None:
    if found:
        batch.faults = pc.coalesce(batch.faults, texts([found.get(at) for at in range(len(batch))]))


def _shifted_right(batch: Batch, fields: pa.Array, width: int) -> list[int]:
    """An unquoted delimiter moves a cell into a last column that is usually empty, and its empty field out."""
    long, last = pc.greater(fields, len(batch.cells)), batch.cells[width - 1].is_valid()
    regular = pc.equal(fields, width)
    rarely_filled = pc.and_(regular, last).true_count * _RARELY_FILLED <= regular.true_count
    all_long_fill_it = not pc.and_not(long, last).true_count
    if long.true_count < regular.true_count and rarely_filled and all_long_fill_it:
        return list(pc.indices_nonzero(long).to_pylist())
    return []


def _shifted_left(batch: Batch, fields: pa.Array, width: int, whole: Sequence[Row]) -> list[int]:
    places = pc.indices_nonzero(pc.and_(pc.less(fields, width), pc.greater(fields, 0)))
    if not whole or not 0 < len(places) <= _MOST_SHORT:
        return []
    cells = zip(*(column.take(places).fill_null("").to_pylist() for column in batch.cells[:width]), strict=True)
    lengths = fields.take(places).to_pylist()
    short = {at: row[:length] for at, row, length in zip(places.to_pylist(), cells, lengths, strict=True)}
    types, start_with_codes = _types(whole, width), _start_with_codes(whole)
    is_rare = len(short) <= max(1, len(batch) * _RARE)
    found = []
    for at, row in short.items():
        if _ends_like_a_whole_line(row, types) or (is_rare and _could_have_moved(row, whole, types)):
            found.append(at)
        if _are_one_line(row, short.get(at + 1, ()), types, start_with_codes):
            found += [at, at + 1]
    return found


def _types(whole: Sequence[Row], width: int) -> list[set[CellType]]:
    return [{cell_type(cell_at(row, at)) for row in whole} - _NO_TYPE for at in range(width)]


def _start_with_codes(whole: Sequence[Row]) -> bool:
    return all("9" in shape(row[0]) for row in whole)


def _are_one_line(row: Row, rest: Row, types: list[set[CellType]], start_with_codes: bool) -> bool:
    fill_a_line = len(row) + len(rest) == len(types) + 1 and any(row) and any(rest)
    return fill_a_line and _cannot_start_a_line(rest, types, start_with_codes)


def _cannot_start_a_line(row: Row, types: list[set[CellType]], start_with_codes: bool) -> bool:
    if start_with_codes and "9" not in shape(row[0]):
        return True
    return any(usual and _is_unlike(cell_type(cell), usual) for cell, usual in zip(row, types, strict=False))


def _ends_like_a_whole_line(row: Row, types: list[set[CellType]]) -> bool:
    """Some cell is unlike its column, and all from there on are like the last columns."""
    own = [cell_type(cell) for cell in row]
    odd = next((at for at, kind in enumerate(own) if types[at] and _is_unlike(kind, types[at])), None)
    if odd is None or odd == 0:
        return False
    moved = list(zip(own[odd:], types[len(types) - len(own) + odd :], strict=True))
    return not any(_is_unlike(kind, usual) for kind, usual in moved)


def _could_have_moved(row: Row, whole: Sequence[Row], types: list[set[CellType]]) -> bool:
    """The last column is always filled, and the line's last cell would suit it as well as its own."""
    last = row[-1].strip()
    if len(row) < 2 or not last or not all(cell_at(other, len(types) - 1) for other in whole):
        return False
    seen_in_place = cell_type(last) is CellType.TEXT and any(cell_at(other, len(row) - 1) == last for other in whole)
    return not (_is_unlike(cell_type(last), types[-1]) or seen_in_place)


def _is_unlike(kind: CellType, usual: set[CellType]) -> bool:
    numbers = {CellType.NUMBER, CellType.YEAR}
    if kind in numbers:
        return not usual & numbers
    return kind in (CellType.DATE, CellType.TEXT) and kind not in usual
