"""Chooses, among the sheets of a workbook or the members of an archive, those that are the table."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.reading.formats.copies import find_copy
from schemagate_dagster.reading.grids.cells import is_period
from schemagate_dagster.reading.job import NoTable
from schemagate_dagster.reading.table import Table

_Layouts = dict[frozenset[str], list[Table]]


@dataclass(frozen=True)
class Sheet:
    name: str
    read: Callable[[], list[Table]]
    hidden: bool = False


def choose(sheets: Sequence[Sheet], wanted: Sequence[str], noun: str = "sheet") -> list[Table]:
    """The tables that share the layout with the most cells. The first one reports what was left out."""
    chosen = [_find(sheets, name, noun) for name in dict.fromkeys(wanted)] or [s for s in sheets if not s.hidden]
    notes = [f"The hidden {noun} '{sheet.name}' is left out." for sheet in sheets if sheet.hidden and not wanted]
    found: list[Table] = []
    for sheet in chosen:
        try:
            found += sheet.read()
        except NoTable:
            notes.append(f"The {noun} '{sheet.name}' holds no table, and is left out.")
        except Unreadable as error:
            raise Unreadable(f"in the {noun} '{sheet.name}', {error}") from None
    if not found:
        raise NoTable(f"no visible {noun} holds a table. Ask the sender for the file again.")
    exact = _grouped(found, lambda table: table.keys)
    layouts = _grouped(found, lambda table: _layout(table, exact, bool(wanted)))
    shared, tables = max(layouts.items(), key=lambda pair: _weight(pair[1]))
    main = tables[0]
    main.notes += notes
    for table in tables:
        added = table.keys - shared
        for name in (column.name for column in table.columns.values() if header_key(column.name) in added):
            summary = f"The {noun} '{table.sheet}' has a column '{name}' that others lack. It is empty in their rows."
            main.report("sheet-adds-column", Severity.WARNING, summary, column=name)
    if not wanted and (copy := find_copy(tables, shared)):
        summary = f"The {noun} '{copy[0].sheet}' repeats rows of '{copy[1].sheet}', so they would count twice."
        main.report("sheet-repeats", Severity.VALUES, summary, cause=f"Name the feed's {noun}s: one of them, or both.")
    for other in (table for group in layouts.values() if group is not tables for table in group):
        left_out = f"The {noun} '{other.sheet}' ({counted(other.rows, 'row')}) is left out"
        if other.rows and (wanted or _nearly_same(main, other)):
            summary = f"{left_out}: it seems to belong with '{main.sheet}', but its columns differ."
            main.report("sheet-differs", Severity.VALUES, summary, cause=f"If it does not, name the feed's {noun}s.")
        elif other.rows > 2 and len(other.columns) > 2:
            summary = f"{left_out}: it is a different table from '{main.sheet}'."
            main.report("sheet-left-out", Severity.WARNING, summary, cause=f"Name the feed's {noun}s to choose.")
        else:
            main.notes.append(f"{left_out}: it looks like notes or a cover.")
    return tables


def _grouped(tables: Sequence[Table], layout: Callable[[Table], frozenset[str]]) -> _Layouts:
    layouts: _Layouts = {}
    for table in tables:
        layouts.setdefault(layout(table), []).append(table)
    return layouts


def _layout(table: Table, layouts: _Layouts, named: bool) -> frozenset[str]:
    """Its own, or that of the sheets to which it adds one column.

    If most sheets have the column, the others have lost it. And names must show that the sheets belong together:
    `Refunds` with a `Reason` are not more payments.
    """
    own = table.keys
    for keys, others in layouts.items():
        adds_one = keys < own and len(keys) == len(own) - 1 > 2 and table.detected.header_rows != 0
        if adds_one and len(others) >= len(layouts[own]) and (named or _stem(table) in map(_stem, others)):
            return keys
    return own


def _stem(table: Table) -> list[str]:
    """The same for `Sales Jan 25` and `Sales Feb 25`."""
    words = re.findall(r"[^\W\d_]+", (table.sheet or "").casefold())
    return [word for word in words if not is_period(word)]


def _find(sheets: Sequence[Sheet], name: str, noun: str) -> Sheet:
    exact = [sheet for sheet in sheets if sheet.name == name]
    if found := exact or [sheet for sheet in sheets if sheet.name.strip().casefold() == name.strip().casefold()]:
        return found[0]
    names = ", ".join(f"'{sheet.name}'" for sheet in sheets[:30])
    raise Unreadable(f"it has no {noun} '{name}'. Choose among: {names}.")


def _weight(tables: list[Table]) -> float:
    """Cells, the header's too. Notes are long but narrow, so the first two columns count for little."""
    width = len(tables[0].columns)
    return sum(table.rows + 1 for table in tables) * max(width - 1.8, 0.02)


def _nearly_same(main: Table, other: Table) -> bool:
    if other.detected.header_rows == 0:
        return len(other.columns) == len(main.columns) > 1
    return len(main.keys & other.keys) >= 0.6 * max(len(main.keys), len(other.keys))
