"""The rows below a header that are not records: blanks, repeated headers, totals, footnotes and other tables.

Arrow picks the few rows of each batch that are worth a look. Only those, and the last rows, reach Python.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import islice, takewhile
from statistics import median_low
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.reading import totals
from schemagate_dagster.reading.cells import VALUES, Look, Row, cell_at, filled, look, shape, usual_looks
from schemagate_dagster.reading.header import Header
from schemagate_dagster.reading.table import Batch, Fault, Job, Table, counted
from schemagate_dagster.reading.totals import Habits, Seen

_TAIL_ROWS = 80
_MOST_DOUBTS = 20_000
_NOTE = re.compile(
    r"[*†‡©#]|\(?\w\)\s|\[\w+( \d+)?\]|\d{1,2}\.?\s+\w+\s\w+\s\w+|[-=_`]{3}|\(?\d+ (rows?|records?|lines?)\b"
    r"|(foot)?notes?\b|n\.?b\b|sources?\b|quelle|hinweis|fuente|end of\b|eof$|page \d|seite \d"
    r"|(report |data )?(generated|printed|exported|created|produced|prepared|extracted|run) (on|at|by|from)\b"
    r"|(row|record) count|(number|no\.?) of (rows|records)|(rows|records)\s?:|last updated|copyright|confidential",
    re.IGNORECASE,
)
_BALANCE = re.compile(
    r"(opening|closing|ending|beginning|final) balance|balance( [bc]/?f|:|$)|#?\w*saldo\b|(\w+ )?kontostand|solde\b",
    re.IGNORECASE,
)
_PAGE = re.compile(r"(page|seite) \d+( ?(of|von|/) ?\d+)?", re.IGNORECASE)


class Furniture:
    def __init__(self, job: Job, table: Table, header: Header, head: Sequence[Row]) -> None:
        self.job, self.table, self.header = job, table, header
        self.header_rows = {_keys(row) for row in head[header.start : header.end]}
        self.labels = {header_key(label) for label in header.labels} - {""}
        self.titles = {_keys(row) for row in head[: header.start]} - {()}
        firsts = {row[places[0]].strip().lower() for row in head[: header.end] if (places := filled(row))}
        self.firsts = pa.array(sorted(firsts | {label.strip().lower() for label in header.labels} - {""}), pa.string())
        self.habits = _habits(head[header.end :], header.width)
        self.skipped: list[Seen] = []
        self.possible_totals: list[Seen] = []
        self.tail: list[Seen] = []
        self.recent: list[Seen] = []
        """The last rows that were picked for a look."""
        self.other_table: list[Seen] = []
        """Its header and its titles."""
        self.last_blank = -1

    def watch(self, batch: Batch) -> None:
        """Marks the batch's blank rows, and remembers those that may not be records."""
        used = [cells for cells in batch.cells if cells.null_count < len(cells)] or batch.cells[:1]
        for cells in used:
            if cells.nbytes > self.job.limits.cell_bytes:
                self.job.within("cell_bytes", pc.max(pc.binary_length(cells)).as_py(), "the length of a cell")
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
            pc.match_substring_regex(words, f"(?i){totals.WORDS}|^[-=_]{{3}}|^(page|seite) "),
        )
        odd = known.take(starts.indices)
        # A total, a title or another table's header leaves out much of what a record always has.
        lacks = [batch.cells[at].is_null().cast(pa.int32()) for at in self.habits.identity]
        if lacks:
            odd = pc.or_(odd, pc.greater_equal(reduce(pc.add, lacks), (len(lacks) + 1) // 2))
        return odd

    def _consider(self, row: Seen) -> None:
        if self.other_table:
            return
        keys, places = _keys(row.cells), filled(row.cells)
        if not places:
            return
        shared = len(self.labels.intersection(keys))
        if keys in self.header_rows:
            self._skip_page_top(row)
            self._skip(row, "repeated header")
        elif shared > 1 and shared * 2 > max(len(self.labels), len(places)) and not self._has_values(row):
            self._header_changes(row)
        elif keys in self.titles and len(places) * 2 <= self.habits.filled:
            self._skip(row, "repeated title")
        elif len(places) == 1 and self.habits.filled > 1 and _PAGE.fullmatch(row.cells[places[0]].strip()):
            self._skip(row, "page number")
        elif all(re.fullmatch(r"[-=_+ ]{3,}", row.cells[at]) for at in places):
            self._skip(row, "ruled line")
        elif self._starts_table(row):
            self.other_table = [row, *self._lead_in(row)]
        elif totals.may_be_total(row, self.habits):
            # In such numbers, rows that could be records are records.
            crowded = len(self.possible_totals) >= _MOST_DOUBTS
            self.possible_totals += [] if crowded and not totals.is_sure(row, self.habits) else [row]
        self.recent = [*self.recent[-5:], row]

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

    def _skip_page_top(self, row: Seen) -> None:
        lead = self._lead_in(row)
        if self.habits.filled > 1 and lead and lead[-1].after_blank:
            for title in lead:
                self._skip(title, "title of a repeated header")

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
        if self.other_table:
            tail = self._end_before_other_table(tail)
        if stated is None:
            self._skip_footnotes(tail)
        tail = [row for row in tail if row.number not in table.skips]
        ending = list(takewhile(lambda row: totals.may_be_total(row, self.habits), reversed(tail)))
        candidates = {row.number: row for row in (*self.possible_totals, *ending) if row.number not in table.skips}
        last = {row.number for row in ending}
        rows = [candidates[number] for number in sorted(candidates) if stated is None or number not in last]
        for row in totals.judge(self.job, table, self.header, self.habits, rows, last):
            self._skip(row, "total")
        for reason, count in Counter(table.skips.values()).items():
            table.notes.append(f"Skipped ({reason}): {counted(count, 'row')}.")
        return self.skipped

    def _end_before_other_table(self, tail: list[Seen]) -> list[Seen]:
        header, first = self.other_table[0], self.other_table[-1].number
        self.table.skip_from = (first, "part of another table")
        after = [row for row in tail if row.number > header.number]
        dated = any(look(cell) is Look.DATE for row in after for cell in row.cells)
        records = dated or len(after) > _TAIL_ROWS / 2 or any(self.habits.fits(row.cells) for row in after)
        self.table.report(
            "another-table",
            Severity.VALUES if records else Severity.WARNING,
            f"Another table begins in row {first}. Only the first one is read.",
            first,
            cause="If its rows are needed, ask for them in a file of their own.",
        )
        return [row for row in tail if row.number < first]

    def _skip_footnotes(self, tail: list[Seen]) -> None:
        """From where the records end, if all that follows is notes, balances and totals."""
        start = len(tail)
        while start and (self._may_be_note(tail[start - 1]) or totals.may_be_total(tail[start - 1], self.habits)):
            start -= 1
        spaced = sum(row.after_blank for row in tail[:start]) * 2 > start
        apart = False
        for row in tail[start:]:
            total = totals.may_be_total(row, self.habits) and not self._is_balance(row)
            apart = apart or (row.after_blank and not spaced)
            if not total and (apart or self._is_plainly_note(row)):
                self._skip(row, "balance" if self._is_balance(row) else "footnote")
                apart = True
            apart = apart or (total and totals.label_of(row) is not None)

    def _is_balance(self, row: Seen) -> bool:
        lacking = sum(not row.cells[at].strip() for at in self.habits.identity)
        return (lacking > 0 or len(filled(row.cells)) < 0.75 * self.habits.filled) and any(
            _BALANCE.match(cell.strip()) for cell in row.cells
        )

    def _may_be_note(self, row: Seen) -> bool:
        places, habits = filled(row.cells), self.habits
        first = row.cells[places[0]].strip()
        if self._is_balance(row):
            return True
        if habits.filled < 2:
            return False
        if len(places) == 1:
            coded = any(map(str.isdigit, first)) and shape(first) in habits.shapes(places[0])
            misplaced = look(first) is Look.DATE and habits.values.get(places[0]) is not Look.DATE
            return misplaced or (look(first) is Look.TEXT and not coded)
        if len(places) > max(habits.filled // 2, 2) or habits.fits(row.cells):
            return False
        if look(first) is Look.TEXT and places[0] in habits.values:
            return True
        worded = _NOTE.match(first) or (habits.values and len(row.cells[places[-1]]) > 40)
        return first.endswith(":") or (bool(worded) and not self._has_values(row))

    def _is_plainly_note(self, row: Seen) -> bool:
        """Even directly under the records."""
        places = filled(row.cells)
        first = row.cells[places[0]].strip()
        if _NOTE.match(first):
            return True
        if row.fault == Fault.CUT_OFF:
            return False
        sentence = len(places) == 1 and len(first.split()) > 5 and shape(first) not in self.habits.shapes(places[0])
        worded = len(places) == 1 or first.endswith(":") or self._is_balance(row)
        return sentence or (worded and look(first) is Look.TEXT and places[0] in self.habits.values)


_SPACE = " \t\r\n\xa0\ufeff\x0c\x1a"


def _trimmed(cells: pa.Array) -> pa.Array:
    trimmed = pc.utf8_trim(cells, _SPACE)
    return pc.if_else(pc.equal(trimmed, ""), pa.scalar(None, pa.string()), trimmed)


def _keys(row: Row) -> tuple[str, ...]:
    """The row's cells, to be compared with a header's."""
    places = filled(row)
    return tuple(header_key(cell.strip('\ufeff"')) for cell in row[: places[-1] + 1]) if places else ()


def _rows(batch: Batch, places: pa.Array, after_blank: pa.Array) -> list[Seen]:
    def taken(array: pa.Array | None) -> Any:
        return [None] * len(places) if array is None else array.take(places).to_pylist()

    if not len(places):
        return []
    cells = zip(*([cell or "" for cell in taken(column)] for column in batch.cells), strict=True)
    beside = map(taken, (batch.numbers, after_blank, batch.faults, batch.fields))
    return [Seen(*row) for row in zip(cells, *beside, strict=True)]


def _habits(rows: Sequence[Row], width: int) -> Habits:
    rows = list(islice((row[:width] for row in rows if filled(row)), 60))
    usual = median_low([len(filled(row)) for row in rows] or [0])
    most = max((len(filled(row)) for row in rows[:5]), default=0)
    # In a short file, the notes can outnumber the records.
    usual = most if usual * 2 < most else usual
    records = [row for row in rows if len(filled(row)) * 2 > usual and not totals.names_total(row)] or rows
    looks = usual_looks([look(cell) for cell in row] for row in records)
    always = [at for at in looks if sum(bool(cell_at(row, at)) for row in records) >= 0.8 * len(records)]
    return Habits(
        filled=usual,
        values={at: kind for at, kind in looks.items() if kind in VALUES},
        identity=[at for at in always if looks[at] is not Look.NUMBER],
        records=records[:30],
    )
