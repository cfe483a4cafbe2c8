"""Finds a column of dates that a spreadsheet opened under the wrong locale.

It types `03/01/2026` with day and month exchanged, and leaves `23/01/2026` as text. Each cell is then a sound date.
So no date cell has a day after the 12th, and every text has. That is reported if the cells are many, or if exchanging
day and month brings the date cells much nearer to the range of the texts.
"""

import re
from collections.abc import Container, Sequence
from contextlib import suppress
from datetime import date

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.reading.table import Table

_WRITTEN = re.compile(r"\s*(\d\d?)[-./](\d\d?)[-./](?:(?P<year>\d{4})|(?P<short_year>\d\d))\b")
_LAST_MONTH = 12
"""A later day cannot be taken for a month."""
_MANY_DATES = 10
"""Chance hardly splits so many days of each sort at the 12th."""


def report_half_typed(table: Table, rows: Sequence[Sequence[object]], dated: Container[int]) -> None:
    """`dated` are the places of the columns that have date cells."""
    for at, column in table.columns.items():
        if at in dated and _is_half_typed(rows[table.header_end :], at):
            table.report(
                "dates-half-typed",
                Severity.VALUES,
                f"In '{column.name}', days up to the 12th are date cells and later ones are text. "
                "The date cells seem to have day and month exchanged.",
                column=column.name,
                cause="The file was opened under another locale. A release publishes the dates as they are stored.",
            )


def _is_half_typed(rows: Sequence[Sequence[object]], at: int) -> bool:
    typed, written = set(), set()
    for row in rows:
        cell = row[at] if at < len(row) else None
        if isinstance(cell, date):
            if cell.day > _LAST_MONTH:
                return False
            typed.add(date(cell.year, cell.month, cell.day))
        elif isinstance(cell, str) and (match := _WRITTEN.match(cell)):
            month, day = sorted((int(match[1]), int(match[2])))
            if day <= _LAST_MONTH:
                return False
            year = int(match["year"] or "20" + match["short_year"])
            with suppress(ValueError):
                written.add(date(year, month, day))
    if not typed or not written:
        return False
    # Among text of a whole year, neither reading is outside its range.
    if min(len(typed), len(written)) >= _MANY_DATES and len({day.day for day in typed}) > 1:
        return True
    low, high = min(written), max(written)

    def days_outside(day: date) -> int:
        return max((low - day).days, (day - high).days, 0)

    exchanged = [date(day.year, day.day, day.month) for day in typed]
    return sum(map(days_outside, typed)) > 2 * sum(map(days_outside, exchanged))
