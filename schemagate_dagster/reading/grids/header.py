"""Finds the approved header among a grid's first rows.

1. Try each row as the header's first, with the approved height and with a height of one.
2. Join those rows into labels, and count the approved labels among them.
3. Take the most labels. Of equals, take the fullest row, and then the first.

A header that is yet to be approved is found by `guessing.header`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from schemagate_dagster.domain.layout import Reading, header_key
from schemagate_dagster.domain.reading_rules import TableRule
from schemagate_dagster.domain.wording import listed
from schemagate_dagster.reading.grids.cells import Row, filled
from schemagate_dagster.reading.grids.labels import joined_labels
from schemagate_dagster.reading.job import Job, NoTable, OtherTable, Span

_FEWEST_LABELS = 2
"""One label alone may be a word of a title."""
_COMMON_LENGTH = 5
"""A length that one row in so many has is no accident."""


@dataclass(frozen=True)
class Header:
    start: int
    end: int
    """The first row of the body. The same as `start` if there is no header."""
    labels: list[str]

    @property
    def width(self) -> int:
        return len(self.labels)

    @property
    def named_width(self) -> int:
        return max(filled(self.labels), default=self.width - 1) + 1


def find_header(job: Job, rows: Sequence[Row], merges: Sequence[Span]) -> Header:
    options = job.options
    if not any(map(filled, rows)):
        raise NoTable("it is empty. Ask the sender for the file again.")
    if options.header_row is not None and options.header_row >= len(rows):
        raise NoTable(f"it has no row {options.header_row}, counting from 0. Set another header row.")
    if options.table is None:
        assert job.guesser, "a reading without a table is inspected or proposed, not loaded"
        start, end = job.guesser.header(rows, merges, options)
        if end <= start:
            return _headless(rows, start)
        return Header(start, end, joined_labels(rows, merges, start, end))
    if options.table.header_rows == 0:
        return _headless(rows, _first_data_row(rows, options, options.table))
    return _approved_header(rows, merges, options, options.table)


def _headless(rows: Sequence[Row], start: int) -> Header:
    """As wide as the longest of the lengths that are common."""
    lengths = [len(row) for row in rows[start:] if filled(row)]
    common = [length for length in set(lengths) if lengths.count(length) * _COMMON_LENGTH >= len(lengths)]
    return Header(start, start, [""] * max(common or lengths, default=1))


def _first_data_row(rows: Sequence[Row], options: Reading, table: TableRule) -> int:
    """Titles fill no more than half of the columns."""
    if options.header_row is not None:
        return options.header_row
    broad = (at for at, row in enumerate(rows) if len(filled(row)) * 2 > len(table.labels))
    return next(broad, 0)


def _approved_header(rows: Sequence[Row], merges: Sequence[Span], options: Reading, table: TableRule) -> Header:
    approved = {header_key(label) for label in table.labels}

    def fit(header: Header) -> tuple[int, int]:
        found = len(approved.intersection(map(header_key, header.labels)))
        is_complete = found == len(approved) >= _FEWEST_LABELS
        return found, 0 if is_complete else len(filled(header.labels))

    best = None
    for header in _candidates(rows, merges, options, table):
        best = max(best or header, header, key=fit)
        if fit(best)[0] == len(approved) >= _FEWEST_LABELS:
            break
    if best is None or fit(best)[0] < min(_FEWEST_LABELS, (len(approved) + 1) // 2):
        raise OtherTable(f"no row of it has the approved labels {listed(table.labels)}.", rows)
    return best


def _candidates(rows: Sequence[Row], merges: Sequence[Span], options: Reading, table: TableRule) -> Iterator[Header]:
    starts = range(len(rows)) if options.header_row is None else [options.header_row]
    heights = [options.header_rows] if options.header_rows else dict.fromkeys([table.header_rows, 1])
    for start in starts:
        if not filled(rows[start]):
            continue
        for height in heights:
            end = min(start + height, len(rows))
            yield Header(start, end, joined_labels(rows, merges, start, end))
