"""Decides the odd rows that are neither notes nor totals.

These are headings between data rows, balances, and rows at an edge that are unlike the rest. Rows that one rule would
cover are grouped, so that each group is one question.
"""

from collections import defaultdict

from schemagate_dagster.domain.reading_rules import RowRule
from schemagate_dagster.reading.grids.control_totals import ControlTotals, figures_in, has_control_label
from schemagate_dagster.reading.grids.data_rows import PAIR
from schemagate_dagster.reading.grids.decisions import RowQuestion, about_rows
from schemagate_dagster.reading.grids.line import Line
from schemagate_dagster.reading.grids.shortlist import Shortlist


def decide(rows: Shortlist, control: ControlTotals) -> list[Line]:
    """Returns the skipped rows whose rule says that their figures must agree with the data."""
    decisions, edges = rows.decisions, rows.edge_numbers()
    usual_fills = {tuple(line.filled) for line in rows.between_edges() if rows.data.has_values(line)}
    control_rows = []
    groups: dict[RowRule, list[Line]] = defaultdict(list)
    for line in rows.undecided():
        is_odd_edge = line.number in edges and _stands_out(rows, line, usual_fills)
        if rule := rows.rule_by_label(line):
            decisions.apply(rule, [line])
            if rule.states_figures and rule.action == "skip":
                control_rows.append(line)
        elif _is_heading(rows, line):
            groups[RowRule(kind="heading", varies=True, fills=decisions.names_of(line.filled))].append(line)
        elif is_odd_edge or rows.is_balance(line) or line in rows.under_total:
            groups[RowRule(kind="row", label=line.label, fills=decisions.names_of(line.filled))].append(line)

    for skip, lines in groups.items():
        load = _rule_to_load(rows, lines[0], skip)
        if rule := decisions.latest_rule(skip.kind, (skip, load).__contains__):
            decisions.apply(rule, lines)
        elif skip.kind == "heading":
            decisions.ask(_about_headings(rows, lines, skip, load))
        else:
            skip_odd = skip.but(states_figures=_is_control_row(rows, lines[0], control))
            is_skipped = decisions.ask(_about_odd_rows(rows, lines, skip_odd, load))
            if is_skipped and skip_odd.states_figures:
                control_rows += lines
    return control_rows


def _stands_out(rows: Shortlist, line: Line, usual_fills: set[tuple[int, ...]]) -> bool:
    """A row at an edge does not, if data rows between the edges leave the same cells empty."""
    if tuple(line.filled) in usual_fills and rows.data.has_values(line) and not rows.data.has_unlike_cell(line):
        return False
    return rows.is_odd(line) or has_control_label(line) or rows.table.rows == 1


def _is_heading(rows: Shortlist, line: Line) -> bool:
    """A few words where a data row would have more, and no number or date."""
    data = rows.data
    least_fill = PAIR if line.after_blank else PAIR + 1
    if data.usual_fill < least_fill or not line.texts:
        return False
    if line.fault or line in rows.foot or data.is_unsplit(line):
        return False
    if len(line.filled) == 1:
        at = line.filled[0]
        return not data.has_code(line, at) and (data.usual_fill > PAIR or data.is_unlike(line, at))
    is_sparse = data.lacks_most_keys(line) and len(line.filled) * 2 <= data.usual_fill
    return is_sparse and not data.has_data(line) and line not in rows.top


def _is_control_row(rows: Shortlist, line: Line, control: ControlTotals) -> bool:
    """Its figures are a count or a sum of the data: its words say so, or they add up."""
    if line not in rows.foot or not figures_in(line):
        return False
    return has_control_label(line) or not control.disagreement(line, rows.foot)


def _rule_to_load(rows: Shortlist, line: Line, skip: RowRule) -> RowRule:
    is_known_by_words = rows.data.has_misplaced_text(line) or rows.is_balance(line) or line in rows.under_total
    if rows.data.has_values(line) and not is_known_by_words:
        return skip.but(action="load", label="", varies=True)  # A data row may lack these cells, whatever its words.
    return skip.but(action="load")


def _about_headings(rows: Shortlist, lines: list[Line], skip: RowRule, load: RowRule) -> RowQuestion:
    is_obvious = all(rows.data.has_misplaced_text(line) or line.after_blank for line in lines)
    one = "holds only a few words. Is it a heading, or a line of units?"
    many = "hold only a few words. Are they headings?"
    return RowQuestion(lines, about_rows(lines, one, many), skip, load, is_obvious)


def _about_odd_rows(rows: Shortlist, lines: list[Line], skip: RowRule, load: RowRule) -> RowQuestion:
    line, data = lines[0], rows.data
    # Only in a sparse row: a full one with words in the place of a number may have that one cell mistyped.
    cannot_be_data = len(line.filled) < data.usual_fill and (data.has_misplaced_text(line) or rows.is_balance(line))
    is_lone_figure = line.is_one_text and bool(figures_in(line))
    is_obvious = (skip.states_figures or cannot_be_data or is_lone_figure) and not data.is_unsplit(line)
    one = "is unlike the data rows around it. Is it left out?"
    many = "are unlike the data rows. Are they left out?"
    return RowQuestion(lines, about_rows(lines, one, many), skip, load, is_obvious)
