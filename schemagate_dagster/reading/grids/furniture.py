"""The rows below a header that are not records: blanks, repeated headers, totals, footnotes and other tables.

Arrow picks the few rows of each batch that are worth a look. Only those, and the last rows, reach Python.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import takewhile
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.reading.batches import Batch
from schemagate_dagster.reading.grids import envelope, footers, remarks, shifts, totals
from schemagate_dagster.reading.grids.cells import TOTAL_WORDS, VALUES, Look, Row, filled, look
from schemagate_dagster.reading.grids.habits import Seen, habits_of
from schemagate_dagster.reading.grids.header import Header
from schemagate_dagster.reading.grids.sums import Adder
from schemagate_dagster.reading.job import Job
from schemagate_dagster.reading.table import Fault, Table

_TAIL_ROWS = 80
_MOST_DOUBTS = 20_000


class Furniture:
    def __init__(self, job: Job, table: Table, header: Header, head: Sequence[Row]) -> None:
        self.job, self.table, self.header = job, table, header
        self.header_rows = {_keys(row) for row in head[header.start : header.end]}
        self.labels = {header_key(label) for label in header.labels} - {""}
        self.titles = {_title(row) for row in head[: header.start]} - {()}
        firsts = {row[places[0]].strip().lower() for row in head[: header.end] if (places := filled(row))}
        self.firsts = pa.array(sorted(firsts | {label.strip().lower() for label in header.labels} - {""}), pa.string())
        self.habits = habits_of(head[header.end :], header.width)
        self.lines_above = sum(bool(filled(row)) for row in head[: header.end])
        self.skipped: list[Seen] = []
        self.possible_totals: list[Seen] = []
        self.headings: list[Seen] = []
        self.tail: list[Seen] = []
        self.recent: list[Seen] = []
        """The last rows that were picked for a look."""
        self.other_table: list[Seen] = []
        """Its header and its titles."""
        self.balances: dict[int, Seen] = {}
        """Those that are as full as records."""
        self.last_blank = -1

    def watch(self, batch: Batch) -> None:
        """Marks the batch's blank rows, and remembers those that may not be records."""
        used = [cells for cells in batch.cells if cells.null_count < len(cells)] or batch.cells[:1]
        for cells in used:
            if cells.nbytes > self.job.limits.cell_bytes:
                self.job.within("cell_bytes", pc.max(pc.binary_length(cells)).as_py(), "the length of a cell")
        shifts.mark(batch, self.header.named_width, self.habits)
        first = pc.utf8_trim(pc.coalesce(*used), _SPACE).fill_null("")
        blank = pc.equal(first, "")
        if blank.true_count:
            first = pc.coalesce(*map(_trimmed, used)).fill_null("")
            blank = pc.equal(first, "")
            if batch.faults is not None:
                blank = pc.and_(blank, batch.faults.is_null())
            batch.skips = pc.if_else(blank, "blank", pa.scalar(None, pa.string()))
        self.table.rows += len(batch) - blank.true_count
        after_blank = pa.concat_arrays([pa.array([self.last_blank == batch.numbers[0].as_py() - 1]), blank[:-1]])
        self.last_blank = batch.numbers[-1].as_py() if blank[-1].as_py() else -1
        odd = self._odd(batch, first)
        after_odd = pa.concat_arrays([pa.array([True]), odd[:-1]])  # a header may follow a title
        picked = pc.and_not(reduce(pc.or_, (odd, after_odd, after_blank)), blank)
        for row in _rows(batch, pc.indices_nonzero(picked), after_blank):
            self._consider(row)
        keep = max(_TAIL_ROWS, self.job.options.footer_rows or 0)
        self.tail = [*self.tail, *_rows(batch, pc.indices_nonzero(pc.invert(blank))[-keep:], after_blank)][-keep:]

    def _odd(self, batch: Batch, first: pa.Array) -> pa.Array:
        starts = pc.dictionary_encode(first)
        words = starts.dictionary
        known = pc.or_(
            pc.is_in(pc.utf8_lower(words), self.firsts),
            pc.match_substring_regex(words, f"(?i){TOTAL_WORDS}|^:?[-=_]{{2}}|^(page|seite) "),
        )
        odd = known.take(starts.indices)
        # A total, a title or another table's header leaves out much of what a record always has.
        lacks = [batch.cells[at].is_null().cast(pa.int32()) for at in self.habits.identity]
        if lacks:
            odd = pc.or_(odd, pc.greater_equal(reduce(pc.add, lacks), (len(lacks) + 1) // 2))
        return odd

    def _consider(self, row: Seen) -> None:
        keys, places = _keys(row.cells), filled(row.cells)
        if not places:
            return
        shared = len(self.labels.intersection(keys))
        paged = any(remarks.PAGE.fullmatch(row.cells[at].strip()) for at in places)
        if keys in self.header_rows:
            self._skip_page_top(row, "title of a repeated header")
            self._skip(row, "repeated header")
        elif self.titles and (len(places) * 2 <= self.habits.filled or paged) and _title(row.cells) in self.titles:
            self._skip(row, "repeated title")
        elif len(places) == 1 and self.habits.filled > 1 and paged:
            self._skip(row, "page number")
        elif self.other_table:
            if self._starts_table(row):
                self._skip_page_top(row, "title of another table")
        elif shared > 1 and shared * 2 > max(len(self.labels), len(places)) and not self._has_values(row):
            self._header_changes(row)
        elif remarks.is_ruled(row):
            self._skip(row, "ruled line")
        elif self._starts_table(row):
            self.other_table = [row, *self._lead_in(row)]
        elif row.number == self.header.end + 1 and remarks.numbers_the_columns(row, self.habits):
            self._skip(row, "column numbers")
        elif remarks.is_balance(row, self.habits):
            self._balance(row)
        elif totals.may_be_total(row, self.habits):
            # In such numbers, rows that could be records are records.
            crowded = len(self.possible_totals) >= _MOST_DOUBTS
            self.possible_totals += [] if crowded and not totals.is_sure(row, self.habits) else [row]
        elif remarks.is_heading(row, self.habits):
            self.headings.append(row)
        self.recent = [*self.recent[-5:], row]

    def _balance(self, row: Seen) -> None:
        if remarks.is_sparse(row, self.habits):
            self._skip(row, "balance")
        else:
            self.balances[row.number] = row

    def _skip(self, row: Seen, reason: str) -> None:
        if row.number not in self.table.skips:
            self.table.skips[row.number] = reason
            self.skipped.append(row)

    def _lead_in(self, row: Seen) -> list[Seen]:
        """The lone cells just above a row, such as its title."""
        lead: list[Seen] = []
        for earlier in reversed(self.recent):
            later = lead[-1] if lead else row
            near = later.number - earlier.number <= (3 if later.after_blank else 1)
            places = filled(earlier.cells)
            if not near or len(places) > 1 or look(earlier.cells[places[0]]) is Look.NUMBER:
                break
            lead.append(earlier)
        return lead

    def _skip_page_top(self, row: Seen, reason: str) -> None:
        lead = self._lead_in(row)
        if self.habits.filled > 1 and lead and lead[-1].after_blank:
            for title in lead:
                self._skip(title, reason)

    def _has_values(self, row: Seen) -> bool:
        return any(look(row.cells[at]) in VALUES for at in self.habits.values)

    def _header_changes(self, row: Seen) -> None:
        self._skip(row, "second header")
        self.table.fault_from = self.table.fault_from or (row.number, Fault.HEADER_CHANGED)

    def _starts_table(self, row: Seen) -> bool:
        """After a gap, a row of labels where the records have their numbers and dates."""
        places = filled(row.cells)
        if (
            self.job.options.footer_rows is not None
            or len(places) < 2
            or row.number <= self.header.end + 3
            or any(look(c) in VALUES for c in row.cells)
        ):
            return False
        if not any(earlier.after_blank for earlier in (row, *self._lead_in(row))):
            return False
        over = [look(row.cells[at]) is Look.TEXT for at in self.habits.values if at <= places[-1]]
        return bool(over) and all(over) and len(places) > 2

    def settle(self) -> list[Seen]:
        """Decides what needed the end of the table to be known, and gives all the rows that it skipped."""
        table, stated = self.table, self.job.options.footer_rows
        tail = [row for row in self.tail if row.number not in table.skips and filled(row.cells)]
        if stated:
            for row in self.tail[-stated:]:
                self._skip(row, "footer")
        trailer = tail.pop() if stated is None and tail and envelope.is_trailer(tail, self.habits) else None
        if trailer:
            self._skip(trailer, envelope.TRAILER)
        if self.other_table:
            tail = self._end_before_other_table(tail)
        if stated is None:
            self._skip_remarks(tail)
        for row in self.headings:
            self._skip(row, "heading")
        tail = [row for row in tail if row.number not in table.skips]
        ending = list(takewhile(lambda row: totals.may_be_total(row, self.habits), reversed(tail)))
        candidates = {row.number: row for row in (*self.possible_totals, *ending) if row.number not in table.skips}
        last = {row.number for row in ending}
        rows = [candidates[number] for number in sorted(candidates) if stated is None or number not in last]
        adder = Adder(self.job, table, self.header.width, self.habits.records)
        for row in totals.find(adder, self.header, self.habits, rows, last):
            self._skip(row, "total")
        if stated is None:
            self._skip_statistics(rows, last)
            footers.check_statements(adder, table, self.habits, self.skipped)
        if trailer:
            envelope.check_trailer(adder, self.habits, trailer, self.lines_above)
        for reason, count in Counter(table.skips.values()).items():
            table.notes.append(f"Skipped ({reason}): {counted(count, 'row')}.")
        return self.skipped

    def _end_before_other_table(self, tail: list[Seen]) -> list[Seen]:
        """Records of another table are rejected, so that they stay in sight. A summary is only skipped."""
        header, first = self.other_table[0], self.other_table[-1].number
        after = [row for row in tail if row.number > header.number]
        dated = any(look(cell) is Look.DATE for row in after for cell in row.cells)
        if dated or len(after) > _TAIL_ROWS / 2 or any(self.habits.fits(row.cells) for row in after):
            self.table.fault_from = self.table.fault_from or (header.number, Fault.ANOTHER_TABLE)
            for title in self.other_table[1:]:
                self._skip(title, "title of another table")
        else:
            self.table.skip_from = (first, "part of another table")
            summary = f"Another table begins in row {first}. Only the first one is read."
            cause = "If its rows are needed, ask for them in a file of their own."
            self.table.report("another-table", Severity.WARNING, summary, first, cause=cause)
        return [row for row in tail if row.number < first]

    def _skip_remarks(self, tail: list[Seen]) -> None:
        if self.table.rows == len(tail) == 1 and self.header.width > 1 and remarks.says_nothing_to_send(tail[0]):
            self._skip(tail[0], "nothing to report")
            return
        for row, reason in footers.footnotes(self.table, tail, self.habits):
            self._skip(row, reason)
        for row in [row for row in tail if row.number not in self.table.skips][-1:]:
            if remarks.is_balance(row, self.habits):
                self._balance(row)
        # A ledger may begin with its opening balance as a real entry, but then has no closing one.
        if len(self.balances) > 1 or "balance" in self.table.skips.values():
            for row in self.balances.values():
                self._skip(row, "balance")
        elif self.balances:
            [number] = self.balances
            summary = f"Row {number} is called a balance, but is as full as a record, so it is read as one."
            self.table.report("balance-kept", Severity.WARNING, summary, number, cause="A filter can leave it out.")

    def _skip_statistics(self, rows: Sequence[Seen], last: set[int]) -> None:
        under_total = False
        for row in (row for row in rows if row.number in last):
            under_total |= row.number in self.table.skips
            if remarks.is_statistic(row, self.habits, under_total):
                self._skip(row, "summary line")


_SPACE = " \t\r\n\xa0\ufeff\x0c\x1a"


def _trimmed(cells: pa.Array) -> pa.Array:
    trimmed = pc.utf8_trim(cells, _SPACE)
    return pc.if_else(pc.equal(trimmed, ""), pa.scalar(None, pa.string()), trimmed)


def _keys(row: Row) -> tuple[str, ...]:
    """The row's cells, to be compared with a header's."""
    places = filled(row)
    return tuple(header_key(cell.strip('\ufeff"')) for cell in row[: places[-1] + 1]) if places else ()


def _title(row: Row) -> tuple[str, ...]:
    """As `_keys`, but the same on every page, whatever its number and its time of printing."""
    looks = set(map(look, row))
    worded = Look.TEXT in looks and Look.NUMBER not in looks
    return tuple(re.sub(r"\d+", "9", key) if worded else key for key in _keys(row))


def _rows(batch: Batch, places: pa.Array, after_blank: pa.Array) -> list[Seen]:
    def taken(array: pa.Array | None) -> Any:
        return [None] * len(places) if array is None else array.take(places).to_pylist()

    if not len(places):
        return []
    cells = zip(*([cell or "" for cell in taken(column)] for column in batch.cells), strict=True)
    beside = map(taken, (batch.numbers, after_blank, batch.faults, batch.fields))
    return [Seen(*row) for row in zip(cells, *beside, strict=True)]
