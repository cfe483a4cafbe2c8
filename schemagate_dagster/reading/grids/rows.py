"""Sorts the rows under a header into records and others.

1. Skip what repeats the header or a title.
2. Set another table below apart, and then the notes at the end.
3. Find totals by arithmetic.
4. What is left of odd shape, at an edge or as a line of text between records, is in doubt too.

An approved rule settles each doubt. Without one, the rows are in question, and hold the delivery.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import dropwhile, pairwise, takewhile

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.reading_rules import RowRule
from schemagate_dagster.reading.grids import figures, picking, words
from schemagate_dagster.reading.grids.amounts import Amounts
from schemagate_dagster.reading.grids.cells import VALUES, Look, Row, filled, look
from schemagate_dagster.reading.grids.doubts import REASONS, Doubt, Sorting, has_label, rows_named
from schemagate_dagster.reading.grids.header import Header
from schemagate_dagster.reading.grids.records import SAMPLE_ROWS, Line, Records
from schemagate_dagster.reading.grids.repeats import REPEATED_HEADER, SECOND_HEADER, Repeats
from schemagate_dagster.reading.grids.sums import Sums
from schemagate_dagster.reading.grids.totals import Totals
from schemagate_dagster.reading.table import END, Fault

_LONG_TABLE = 30_000
"""Below this many rows, adding up every column takes no time."""
_NEAR_EDGE = 3
"""So many rows at each end are tried as totals, however like records they are."""
_SMALL_TABLE = 40
"""Another table of fewer rows, with no dates and nothing like a record, is plainly a summary."""


def sort_rows(sorting: Sorting, header: Header, head: Sequence[Row], first: list[Line]) -> list[Line]:
    """Marks the table's rows. Returns those that it has looked at."""
    job, table, records = sorting.job, sorting.table, Records(first)
    repeats, footer = Repeats(header, head, records), job.options.footer_rows
    labels = [rule.label for rule in job.options.rows if rule.kind in ("total", "row")]
    picked, last = picking.pick(table, header.width, records, repeats.starts, labels, SAMPLE_ROWS + (footer or 0))
    by_number = {line.number: line for line in (*picked, *last, *first)}
    lines, last = [by_number[number] for number in sorted(by_number)], [by_number[line.number] for line in last]
    for line in lines:
        if reason := repeats.reason(line):
            table.skips[line.number] = reason
            if reason == SECOND_HEADER:
                table.fault_spans.append((line.number, END, Fault.HEADER_CHANGED))
    for line in last[-footer:] if footer else ():
        table.skips[line.number] = "footer"
    for title, line in pairwise(lines):
        if table.skips.get(line.number) == REPEATED_HEADER and _is_title(title, line, records):
            table.skips[title.number] = "title of a repeated header"
    sorter = _Sorter(sorting, records, lines)
    if footer is None:
        sorter.other_table()
    sorter.find_edges(first, last if footer is None else [])
    sorter.notes()
    sums = Sums(Amounts(job.db, table, header.width, records.numbers, [*records.sample, *sorter.foot]))
    sorter.totals(sums, header.width, with_last=footer is None)
    checker = figures.Figures(table, sums, sum(bool(filled(row)) for row in head[: header.end]))
    sorter.odd_rows(checker)
    sorter.check_words(checker)
    return lines


class _Sorter:
    def __init__(self, sorting: Sorting, records: Records, lines: list[Line]) -> None:
        self.sorting, self.table, self.records, self.lines = sorting, sorting.table, records, lines
        self.top: list[Line] = []
        self.foot: list[Line] = []
        """The rows at each end that are odd or call themselves totals."""
        self.beyond: list[Line] = []
        """The few rows under a total at the end, however like records they are."""
        self.stating: list[Line] = []
        """Those whose rule says that their figures must agree."""

    def open(self, lines: Sequence[Line] | None = None) -> list[Line]:
        """Those that nothing has settled yet."""
        unsettled = (line for line in (self.lines if lines is None else lines) if line.number not in self.sorting.kept)
        return [line for line in unsettled if not self.table.has_settled(line.number)]

    def other_table(self) -> None:
        """It begins after a gap, with labels where the records have their numbers and dates."""
        lines = self.open()
        start = next((at for at in range(2, len(lines)) if self._heads_table(lines[at], lines[at - 1])), None)
        if start is None:
            return
        heading = lines[start]
        if _is_title(lines[start - 1], heading, self.records):
            self.table.skips[lines[start - 1].number] = "title of another table"
        # The table goes on where its own header comes again.
        again = (number for number, reason in self.table.skips.items() if reason == REPEATED_HEADER)
        end = min((number for number in again if number > heading.number), default=END)
        inside = [line for line in lines[start:] if line.number < end]
        skip = RowRule(kind="section", label=heading.label)
        rule = self.sorting.rule_for(["section"], lambda rule: rule.label == heading.label)
        if rule is None:
            full = (len(line.filled) >= self.records.filled or Look.DATE in line.looks for line in inside[1:])
            is_plain = len(inside) < _SMALL_TABLE and not any(full)
            text = f"Another table begins in row {heading.number}. Is it left out?"
            if not self.sorting.ask(Doubt(inside, text, skip, skip.but(action="load"), is_plain)):
                self.table.fault_spans.append((heading.number, end, Fault.IN_QUESTION))
                return
        elif rule.action == "load":
            self.table.skips[heading.number] = SECOND_HEADER
            return
        else:
            self.sorting.apply(rule, inside)
        for line in inside[1:]:
            if line.after_blank and self.records.is_identified(line) and not self.records.is_odd(line):
                summary = f"Row {line.number} looks like a record, but is under another table that is left out."
                self.table.report("records-below-table", Severity.VALUES, summary, line.number)
                break
        self.table.skip_spans.append((heading.number, end, REASONS["section"]))

    def _heads_table(self, line: Line, before: Line) -> bool:
        titled = _is_title(before, line, self.records)
        if len(line.filled) < 3 or not (line.after_blank or titled) or any(kind in VALUES for kind in line.looks):
            return False
        over = [line.looks[at] is Look.TEXT for at in self.records.typed if at <= line.filled[-1]]
        return bool(over) and all(over) and line is not self.lines[-1]

    def find_edges(self, first: list[Line], last: list[Line]) -> None:
        records, lines = self.records, self.open()
        if len(lines) == 1 and last:
            self.foot = lines if _says_nothing(lines[0]) else []
            return

        def is_outer(line: Line) -> bool:
            called = words.calls_total(line.texts) and not records.is_identified(line)
            return called or self._is_odd(line)

        self.foot = list(takewhile(is_outer, reversed(self.open(last))))[::-1]
        if len(self.foot) >= SAMPLE_ROWS:
            self.foot = []  # So many are no edge, but how the table goes on.
        outer = {line.number for line in self.foot}
        self.top = [line for line in takewhile(is_outer, self.open(first)) if line.number not in outer]

    def _is_odd(self, line: Line) -> bool:
        """A record that is cut off, or has a field too many, is at fault and not in doubt."""
        if line.fault and self.records.is_identified(line):
            return False
        return self.records.is_odd(line) or self._is_balance(line)

    def _is_balance(self, line: Line) -> bool:
        """Only among dated records: in a table of accounts, an opening balance is a line like any other."""
        return Look.DATE in self.records.looks.values() and any(map(words.BALANCE.fullmatch, line.texts))

    def notes(self) -> None:
        """Rows at the end without numbers. A rule covers them if one is like the approved note, or all stand apart."""
        records = self.records
        notes = [
            line
            for line in self.foot
            if not (Look.NUMBER in line.looks or records.has_values(line) or records.is_unsplit(line))
            and not (len(line.filled) == 1 and records.has_code(line, line.filled[0]))
            and line.is_prose
            # A figure under any other words may be a count or a sum, and gets a rule of its own.
            and (figures.says_so(line) or not figures.stated_in(line))
        ]
        if not notes:
            return
        apart = any(line.after_blank for line in self.foot if line.number <= notes[0].number)
        apart = apart or notes[0] is not self.foot[0]
        start = notes[0]
        is_plain = (
            apart
            or len(self.open()) == len(start.filled) == 1
            or any(records.is_unlike(start, at) for at in start.filled)
        )
        # A first line that could be a record is not excused by the notes under it.
        known = notes if is_plain else [start]
        rule = self.sorting.rule_for(["note"], lambda rule: any(_is_alike(rule.label, line.label) for line in known))
        # Where records may be this sparse, the last one may be too.
        sparse = RowRule(kind="heading", action="load", varies=True, fills=self.sorting.named(start.filled))
        if not is_plain and self.sorting.rule_for(["heading"], sparse.__eq__):
            self.sorting.apply(sparse, [start])
            self.foot.remove(start)
            self.notes()
            return
        rule = rule or self.sorting.rule_for(["note"], lambda rule: apart and rule.varies and rule.action == "skip")
        self.table.footnotes = [line.text for line in notes]
        if rule:
            self.sorting.apply(rule, notes)
            return
        text = rows_named(notes, "is text under the table. Is it a note?", "are text under the table. Are they notes?")
        text += " If the text says that the export stopped early, dismiss the delivery instead."
        skip = RowRule(kind="note", label=" ".join(start.label.split()[:12]), varies=apart)
        self.sorting.ask(Doubt(notes, text, skip, skip.but(action="load") if is_plain else sparse, is_plain))

    def totals(self, sums: Sums, width: int, with_last: bool) -> None:
        records, totals = self.records, Totals(self.sorting, self.records, sums)
        outer = {line.number for line in (*self.top, *self.foot)}
        inner = [line for line in self.open() if line.number not in outer]
        edges = outer | {line.number for line in (*inner[:1], *(inner[-1:] if with_last else ()))}
        # A long table with nothing odd in it is not parsed whole.
        is_long = self.table.rows > _LONG_TABLE and not (outer or any(map(totals.is_candidate, inner)))
        if not records.numbers or (is_long and sums.rules_out(inner[0], inner[-1])):
            return
        chain = sums.subtotals()
        texts = [at for at in records.identity if records.looks[at] is Look.TEXT]
        overall = set() if chain else set(sums.overall(texts))
        unseen = {*chain, *overall} - {line.number for line in self.lines}
        self.lines += picking.lines_numbered(self.table, width, sorted(unseen))
        self.lines.sort(key=lambda line: line.number)
        # An average or a remainder may stand between a total and the edge.
        near_edge = [*inner[:_NEAR_EDGE], *(inner[-_NEAR_EDGE:] if with_last else ())]
        wanted = edges.union(chain, overall, (line.number for line in near_edge))
        candidates = [
            line
            for line in self.open()
            if records.has_amounts(line)
            and not (line.fault and records.is_identified(line))
            and (line.number in wanted or totals.is_candidate(line))
            and not (self._is_balance(line) or self._row_rule(line) or self._is_trailer(line))
            and (with_last or line is not self.lines[-1])
        ]
        if candidates:
            odd = {line.number for line in self.open([*self.top, *self.foot]) if self._is_odd(line)}
            balances = {line.number for line in self.open() if self._is_balance(line)}
            totals.settle(candidates, edges, odd | balances, chain, overall)
        last = inner[-_NEAR_EDGE:] if with_last and len(inner) > _NEAR_EDGE + 1 else []
        under_total = self.open(list(dropwhile(lambda line: not self.table.has_settled(line.number), last)))
        self.beyond = [line for line in under_total if not records.is_identified(line)]
        self.foot = [*self.beyond, *self.foot]

    def _is_trailer(self, line: Line) -> bool:
        """It has figures where the records have none."""
        if line not in self.foot:
            return False
        misplaced = (line.looks[at] is Look.NUMBER and self.records.is_unlike(line, at) for at in line.filled[1:])
        return any(misplaced) or bool(words.TRAILER.fullmatch(line.cells[0].strip()))

    def _row_rule(self, line: Line) -> RowRule | None:
        def covers(rule: RowRule) -> bool:
            if rule.label and rule.states_figures:
                return rule.label == line.label
            return self.sorting.placed(rule.fills) == set(line.filled) and has_label(rule, [line.label])

        return self.sorting.rule_for(["row"], lambda rule: bool(rule.label) and covers(rule))

    def odd_rows(self, checker: figures.Figures) -> None:
        records, sorting = self.records, self.sorting
        outer = {line.number for line in (*self.top, *self.foot)}
        inner = [line for line in self.open() if line.number not in outer]
        usual = {tuple(line.filled) for line in inner if records.has_values(line)}
        groups: dict[RowRule, list[Line]] = defaultdict(list)
        for line in self.open():
            at_edge = line.number in outer and (self._is_odd(line) or figures.says_so(line) or self.table.rows == 1)
            if rule := self._row_rule(line):
                sorting.apply(rule, [line])
                self.stating += [line] if rule.states_figures and rule.action == "skip" else []
            elif self._is_heading(line):
                groups[RowRule(kind="heading", varies=True, fills=sorting.named(line.filled))].append(line)
            elif self._is_balance(line) or line in self.beyond or (at_edge and not self._is_usual(line, usual)):
                groups[RowRule(kind="row", label=line.label, fills=sorting.named(line.filled))].append(line)
        for skip, lines in groups.items():
            load = skip.but(action="load")
            is_worded = records.has_misplaced_text(lines[0]) or self._is_balance(lines[0]) or lines[0] in self.beyond
            if records.has_values(lines[0]) and not is_worded:
                load = load.but(label="", varies=True)  # A record may lack these cells, whatever its words.
            if rule := sorting.rule_for([skip.kind], (skip, load).__contains__):
                sorting.apply(rule, lines)
            elif skip.kind == "heading":
                self._ask_of_headings(lines, skip, load)
            else:
                self._ask_of_odd(lines, skip, load, checker)

    def _is_usual(self, line: Line, patterns: set[tuple[int, ...]]) -> bool:
        """Records between the edges leave the same cells empty."""
        unlike = any(self.records.is_unlike(line, at) for at in line.filled)
        return tuple(line.filled) in patterns and self.records.has_values(line) and not unlike

    def _is_heading(self, line: Line) -> bool:
        """Words where a record would have more, and no number or date."""
        records = self.records
        if (
            records.filled < 3 - line.after_blank
            or line.fault
            or line in self.foot
            or records.is_unsplit(line)
            or not line.texts
        ):
            return False
        if len(line.filled) == 1:
            at = line.filled[0]
            return not records.has_code(line, at) and (records.filled > 2 or records.is_unlike(line, at))
        sparse = records.lacks(line) * 2 > len(records.identity) and len(line.filled) * 2 <= records.filled
        return sparse and not records.has_values(line) and not records.is_identified(line) and line not in self.top

    def _ask_of_headings(self, lines: list[Line], skip: RowRule, load: RowRule) -> None:
        is_plain = all(self.records.has_misplaced_text(line) or line.after_blank for line in lines)
        text = rows_named(
            lines,
            "holds only a few words. Is it a heading, or a line of units?",
            "hold only a few words. Are they headings?",
        )
        self.sorting.ask(Doubt(lines, text, skip, load, is_plain))

    def _ask_of_odd(self, lines: list[Line], skip: RowRule, load: RowRule, checker: figures.Figures) -> None:
        line, records = lines[0], self.records
        states = line in self.foot and bool(figures.stated_in(line))
        states = states and (figures.says_so(line) or not checker.disagreement(line, self.foot))
        # Words in the place of a date or a number cannot be a record's, unless that one cell is mistyped.
        cannot_load = records.has_misplaced_text(line) and len(line.filled) < records.filled
        is_plain = states or (self._is_balance(line) and len(line.filled) < records.filled) or cannot_load
        is_plain = is_plain or (len(line.filled) == len(line.texts) == 1 and bool(figures.stated_in(line)))
        text = rows_named(
            lines, "is unlike the records around it. Is it left out?", "are unlike the records. Are they left out?"
        )
        doubt = Doubt(lines, text, skip.but(states_figures=states), load, is_plain and not records.is_unsplit(line))
        if self.sorting.ask(doubt) and states:
            self.stating += lines

    def check_words(self, checker: figures.Figures) -> None:
        """What skipped rows say of the file."""
        unsummed = (REASONS["note"], REASONS["heading"], REASONS["row"])
        skipped = [line for line in self.lines if self.table.skips.get(line.number) in unsummed]
        for line in (*skipped, *(line for line in self.foot if line not in skipped and len(line.filled) == 1)):
            if words.FAILURE.search(line.text[:1000]):
                summary = f"Row {line.number} says that the export failed or was cut short, so rows may be missing."
                self.table.report("export-failed", Severity.VALUES, summary, line.number, cause="Ask for it again.")
                return
        stating = [line for line in skipped if figures.says_so(line) or line in self.stating]
        checker.check([line for line in stating if figures.stated_in(line)])


def _is_title(line: Line, header: Line, records: Records) -> bool:
    """One cell of text after a gap, just above a header."""
    is_lone = len(line.filled) == len(line.texts) == 1 and records.filled > 1
    return is_lone and line.after_blank and header.number - line.number <= 2


def _says_nothing(line: Line) -> bool:
    """With no record to compare it with, a few words and no amount are a notice that there is nothing to send."""
    amounts = [cell for cell in line.cells if look(cell) is Look.NUMBER and re.search("[1-9]", cell)]
    is_sparse = len(line.filled) * 2 < len(line.cells) and Look.DATE not in line.looks
    return not amounts and (is_sparse or figures.says_so(line))


def _is_alike(approved: str, label: str) -> bool:
    """Half of the approved note's words are still there."""
    known = set(approved.split())
    return len(known.intersection(label.split())) * 2 >= len(known) and bool(known) == bool(label)
