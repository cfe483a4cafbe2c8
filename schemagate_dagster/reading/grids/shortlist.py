"""The rows of a table that may not be data, and those of them that form its top and its foot."""

import re
from dataclasses import dataclass, field
from itertools import takewhile

from schemagate_dagster.domain.reading_rules import RowRule
from schemagate_dagster.reading.grids import words
from schemagate_dagster.reading.grids.cells import CellType, cell_type
from schemagate_dagster.reading.grids.control_totals import has_control_label
from schemagate_dagster.reading.grids.data_rows import SAMPLE_ROWS, DataRows
from schemagate_dagster.reading.grids.decisions import RowDecisions, has_label
from schemagate_dagster.reading.grids.line import Line
from schemagate_dagster.reading.table import Table


@dataclass
class Shortlist:
    decisions: RowDecisions
    data: DataRows
    lines: list[Line]
    top: list[Line] = field(default_factory=list)
    foot: list[Line] = field(default_factory=list)
    """The run of rows at each end that are odd or mention a total."""
    under_total: list[Line] = field(default_factory=list)
    """The few rows under a total at the end, however like data they are. They are a part of the foot."""

    @property
    def table(self) -> Table:
        return self.decisions.table

    def undecided(self) -> list[Line]:
        return self.decisions.undecided(self.lines)

    def edge_numbers(self) -> set[int]:
        return {line.number for line in (*self.top, *self.foot)}

    def between_edges(self) -> list[Line]:
        edges = self.edge_numbers()
        return [line for line in self.undecided() if line.number not in edges]

    def find_edges(self, first: list[Line], last: list[Line]) -> None:
        """Goes inwards from each end, up to the first row that is like data."""
        undecided = self.undecided()
        if len(undecided) == 1 and last:
            self.foot = undecided if _is_nil_return(undecided[0]) else []
            return
        foot = list(takewhile(self._may_be_edge, reversed(self.decisions.undecided(last))))
        if len(foot) < SAMPLE_ROWS:  # More are no edge, but how the table goes on.
            self.foot = foot[::-1]
        in_foot = {line.number for line in self.foot}
        top = takewhile(self._may_be_edge, self.decisions.undecided(first))
        self.top = [line for line in top if line.number not in in_foot]

    def _may_be_edge(self, line: Line) -> bool:
        if words.mentions_total(line.texts) and not self.data.has_date_or_code(line):
            return True
        return self.is_odd(line)

    def is_odd(self, line: Line) -> bool:
        return not self.data.is_broken(line) and (self.data.is_odd(line) or self.is_balance(line))

    def is_balance(self, line: Line) -> bool:
        """Only among dated rows: in a table of accounts, an opening balance is a line like any other."""
        return CellType.DATE in self.data.types.values() and any(map(words.BALANCE.fullmatch, line.texts))

    def rule_by_label(self, line: Line) -> RowRule | None:
        """The rule for an odd row with these words."""

        def covers(rule: RowRule) -> bool:
            if not rule.label:
                return False
            if rule.states_figures:
                return rule.label == line.label
            return self.decisions.places_of(rule.fills) == set(line.filled) and has_label(rule, [line.label])

        return self.decisions.latest_rule("row", covers)


def _is_nil_return(line: Line) -> bool:
    """With no data row to compare it with, a few words and no amount say that there is nothing to send."""
    if any(cell_type(cell) is CellType.NUMBER and re.search("[1-9]", cell) for cell in line.cells):
        return False
    is_sparse = len(line.filled) * 2 < len(line.cells) and CellType.DATE not in line.types
    return is_sparse or has_control_label(line)
