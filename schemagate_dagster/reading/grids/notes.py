"""Finds the notes under a table: the rows of its foot that are prose and hold no numbers.

A rule covers them all if one is like the approved note, or if they stand apart from the table as the approved one did.
"""

from schemagate_dagster.domain.reading_rules import RowRule
from schemagate_dagster.reading.grids.cells import CellType
from schemagate_dagster.reading.grids.control_totals import figures_in, has_control_label
from schemagate_dagster.reading.grids.data_rows import DataRows
from schemagate_dagster.reading.grids.decisions import RowQuestion, about_rows
from schemagate_dagster.reading.grids.line import Line
from schemagate_dagster.reading.grids.shortlist import Shortlist

_WORDS_IN_RULE = 12
"""Enough to know the note again, and few enough for a reviewer to read."""


def decide(rows: Shortlist) -> None:
    decisions = rows.decisions
    notes = [line for line in rows.foot if _is_note(line, rows.data)]
    if not notes:
        return
    first = notes[0]
    stand_apart = first.after_blank or first is not rows.foot[0]
    is_only_cell = len(rows.undecided()) == len(first.filled) == 1
    is_obvious = stand_apart or is_only_cell or rows.data.has_unlike_cell(first)

    # Where data rows may be this sparse, the last one may be too.
    load_sparse = RowRule(kind="heading", action="load", varies=True, fills=decisions.names_of(first.filled))
    if not is_obvious and decisions.latest_rule("heading", lambda rule: rule == load_sparse):
        decisions.apply(load_sparse, [first])
        rows.foot.remove(first)
        decide(rows)
        return

    # A first line that could be data is not excused by the notes under it.
    compared = notes if is_obvious else [first]
    rule = decisions.latest_rule("note", lambda rule: any(_is_alike(rule.label, line.label) for line in compared))
    if rule is None and stand_apart:
        rule = decisions.latest_rule("note", lambda rule: rule.varies and rule.action == "skip")
    rows.table.footnotes = [line.text for line in notes]
    if rule:
        decisions.apply(rule, notes)
        return

    text = about_rows(notes, "is text under the table. Is it a note?", "are text under the table. Are they notes?")
    text += " If the text says that the export stopped early, dismiss the delivery instead."
    skip = RowRule(kind="note", label=" ".join(first.label.split()[:_WORDS_IN_RULE]), varies=stand_apart)
    load = skip.but(action="load") if is_obvious else load_sparse
    decisions.ask(RowQuestion(notes, text, skip, load, is_obvious))


def _is_note(line: Line, data: DataRows) -> bool:
    if CellType.NUMBER in line.types or data.has_values(line) or data.is_unsplit(line):
        return False
    if len(line.filled) == 1 and data.has_code(line, line.filled[0]):
        return False
    # A figure under any other words may be a count or a sum, and gets a rule of its own.
    return line.is_prose and (has_control_label(line) or not figures_in(line))


def _is_alike(approved: str, label: str) -> bool:
    """Half of the approved note's words are still there."""
    known = set(approved.split())
    return len(known.intersection(label.split())) * 2 >= len(known) and bool(known) == bool(label)
