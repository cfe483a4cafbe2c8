"""Chooses, among the sheets of a workbook or the members of an archive, those that are the table.

The table is where most of the approved labels are, whatever the sheet is called. Any other sheet that could be a part
of it is asked about. Before a table is approved, the largest stands in, and the others are listed.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.layout import FoundTable, header_key
from schemagate_dagster.domain.questions import Choice, Question, key_of
from schemagate_dagster.domain.reading_rules import TableRule
from schemagate_dagster.domain.wording import counted, listed
from schemagate_dagster.reading.formats.copies import find_copy
from schemagate_dagster.reading.grids import words
from schemagate_dagster.reading.grids.cells import VALUE_TYPES, Row, cell_type, filled
from schemagate_dagster.reading.job import Job, NoTable, OtherTable
from schemagate_dagster.reading.table import Table

_SIMILAR = 0.6
"""A sheet with this share of the table's labels may be a part of it."""
_MOST_CHOICES = 12
"""A sheet for each month."""
_NARROW = 1.8
"""Notes are long but narrow, so nearly two columns do not count towards a sheet's size."""
_LEAST_WIDTH = 0.02
"""What one column counts for, so that the longest of such sheets still wins."""


@dataclass(frozen=True)
class Sheet:
    name: str
    read: Callable[[], list[Table]]
    hidden: bool = False


def choose(job: Job, sheets: Sequence[Sheet], wanted: Sequence[str], noun: str = "sheet") -> list[Table]:
    """The first of the tables reports what was left out."""
    visible = [sheet for sheet in sheets if not sheet.hidden]
    chosen = [_find(sheets, name, noun) for name in dict.fromkeys(wanted)] or visible
    notes = [f"The hidden {noun} '{sheet.name}' is left out." for sheet in sheets if sheet.hidden and not wanted]
    layouts: dict[frozenset[str], list[Table]] = {}
    unlabelled: dict[str, Sequence[Row]] = {}
    for sheet in chosen:
        try:
            for table in sheet.read():
                layouts.setdefault(table.keys, []).append(table)
        except OtherTable as other:
            unlabelled[sheet.name] = other.rows
            notes.append(f"The {noun} '{sheet.name}' lacks the approved labels, and is left out.")
        except NoTable:
            notes.append(f"The {noun} '{sheet.name}' holds no table, and is left out.")
        except Unreadable as error:
            raise Unreadable(f"in the {noun} '{sheet.name}', {error}") from None
    rule = job.options.table
    if not layouts:
        lack = f"has the approved labels {listed(rule.labels)}" if rule and unlabelled else "holds a table"
        raise NoTable(f"no visible {noun} {lack}. Ask the sender for the file again.")
    tables, *others = sorted(layouts.values(), key=lambda group: _fit(group, rule), reverse=True)
    tables = _parts_of_table(tables, others, rule or found_table(tables).rule, noun, are_named=bool(wanted))
    main = tables[0]
    main.notes += notes
    for group in (group for group in others if group[0] not in tables):
        main.others.append(found_table(group))
        main.notes += [f"The {noun} '{table.sheet}' ({counted(table.rows, 'row')}) is left out." for table in group]
    for name in (name for name, rows in unlabelled.items() if _continues(main, rows)):
        summary = f"The {noun} '{name}' is left out: it has no header, but its rows are like those of '{main.sheet}'."
        main.report("sheet-differs", Severity.VALUES, summary, cause=f"If they are not, name the feed's {noun}s.")
    return tables


def found_table(tables: Sequence[Table]) -> FoundTable:
    """How to find these tables, which have one header, in a later file."""
    first = tables[0]
    height = 1 if first.detected.header_rows is None else first.detected.header_rows
    labels = [column.header if height else column.name for column in first.columns.values()]
    rule = TableRule(
        labels=tuple(dict.fromkeys(" ".join(label.split()) for label in labels if label.strip())),
        header_rows=height,
        all_sheets=len(tables) > 1 and not find_copy(tables, first.keys),
    )
    sheets = tuple(table.sheet for table in tables if table.sheet is not None)
    return FoundTable(rule=rule, sheets=sheets, rows=sum(table.data_rows for table in tables))


def _fit(group: list[Table], rule: TableRule | None) -> tuple[float, ...]:
    """The most approved labels, then not being left out by the rule, then the fewest other labels, then size."""
    keys = group[0].keys
    cells = sum(table.rows + 1 for table in group) * max(len(group[0].columns) - _NARROW, _LEAST_WIDTH)
    if rule is None:
        return (cells,)
    approved = {header_key(label) for label in rule.labels}
    return len(keys & approved), _fingerprint(keys) not in rule.leaves, -len(keys - approved), cells


def _parts_of_table(
    tables: list[Table], others: list[list[Table]], rule: TableRule, noun: str, are_named: bool
) -> list[Table]:
    tables = [table for table in tables if table.rows] or tables[:1]
    if len(tables) > 1 and not (rule.all_sheets or are_named):
        named = _called(tables, rule.sheet)
        if len(named) != 1:
            tables[0].questions.append(_which_sheets(tables, rule, noun))
            return tables
        tables = named
    elif not are_named and (copy := find_copy(tables, tables[0].keys)):
        summary = f"The {noun} '{copy[0].sheet}' repeats rows of '{copy[1].sheet}', so they would count twice."
        tables[0].report("sheet-repeats", Severity.VALUES, summary, cause=f"Name the feed's {noun}s: one, or both.")
    approved = {header_key(label) for label in rule.labels}
    for group in others:
        fingerprint = _fingerprint(group[0].keys)
        is_similar = len(group[0].keys & approved) >= _SIMILAR * len(approved)
        if fingerprint in rule.joins:
            tables = [*tables, *group]
        elif fingerprint not in rule.leaves and (is_similar or are_named) and any(table.rows for table in group):
            tables[0].questions.append(_whether_to_add(tables, group, rule, noun))
            break
    return tables


def _called(tables: list[Table], name: str | None) -> list[Table]:
    exact = [table for table in tables if table.sheet == name]
    if exact or not name:
        return exact
    # The name may hold a date.
    return [table for table in tables if words.label_of(table.sheet or "") == words.label_of(name)]


def _which_sheets(tables: list[Table], rule: TableRule, noun: str) -> Question:
    every = Choice(
        name="all",
        means=f"Read every {noun} with this header.",
        publishes=counted(sum(table.data_rows for table in tables), "data row"),
        table=rule.but(all_sheets=True, sheet=None),
    )
    ones = [
        Choice(
            name=f"only-{number}",
            means=f"Read only '{table.sheet}'.",
            publishes=counted(table.data_rows, "data row"),
            table=rule.but(sheet=table.sheet),
        )
        for number, table in enumerate(tables[:_MOST_CHOICES], 1)
    ]
    names = [table.sheet or "" for table in tables]
    repeats = find_copy(tables, tables[0].keys) is not None
    same = ", and some of the same rows" if repeats else ""
    return Question(
        key=key_of("table", names),
        kind="table",
        text=f"The {noun}s {listed(names)} have the same header{same}. Which are to be read?",
        choices=(*ones, every) if repeats else (every, *ones),
    )


def _whether_to_add(tables: list[Table], group: list[Table], rule: TableRule, noun: str) -> Question:
    main, other, fingerprint = tables[0], group[0], _fingerprint(group[0].keys)
    without, more = (sum(table.data_rows for table in some) for some in (tables, group))
    skip = Choice(
        name="skip",
        means=f"Leave '{other.sheet}' out.",
        publishes=counted(without, "data row"),
        table=rule.but(leaves=(*rule.leaves, fingerprint)),
    )
    add = Choice(
        name="add",
        means="Read both. A column that one of them lacks is empty in its rows.",
        publishes=counted(without + more, "data row"),
        table=rule.but(joins=(*rule.joins, fingerprint)),
    )
    return Question(
        key=key_of("table", fingerprint),
        kind="table",
        text=f"The {noun} '{other.sheet}' has most of the columns of '{main.sheet}'. Is it a part of the same table?",
        choices=(add, skip) if len(main.keys ^ other.keys) == 1 else (skip, add),
    )


def _fingerprint(keys: frozenset[str]) -> str:
    """Of a header, without the dates in it."""
    return key_of("header", sorted({re.sub(r"\d+", "9", key) for key in keys}))


def _continues(main: Table, rows: Sequence[Row]) -> bool:
    """Their first row has the same types as the table's first data row."""
    first = next((row for row in rows if filled(row)), ())
    types, main_types = ([cell_type(row[at]) for at in filled(row)] for row in (first, main.first_row))
    return len(types) > 1 and types == main_types and any(kind in VALUE_TYPES for kind in types)


def _find(sheets: Sequence[Sheet], name: str, noun: str) -> Sheet:
    exact = [sheet for sheet in sheets if sheet.name == name]
    if matching := exact or [sheet for sheet in sheets if sheet.name.strip().casefold() == name.strip().casefold()]:
        return matching[0]
    names = ", ".join(f"'{sheet.name}'" for sheet in sheets[:30])
    raise Unreadable(f"it has no {noun} '{name}'. Choose among: {names}.")
