"""What a spec, or one rule more, does to sample rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from schemagate_dagster.cli.printing.terminal import print_table, say, shorten
from schemagate_dagster.values import PreviewRow

_SHOWN = 5


@dataclass(frozen=True)
class Effect:
    preview: list[tuple[str, str, str, str]]
    """A few rows: the place, what was sent, and the result before and after."""
    compared: int
    changed: int


def print_rows(rows: Sequence[PreviewRow]) -> None:
    cells = (
        [None if at else _place(row), cell.field, _cell(cell.raw), cell.reason or _cell(cell.value)]
        for row in rows
        for at, cell in enumerate(row.cells)
    )
    print_table(["row", "field", "as sent", "as published"], cells)


def rule_effect(before: Sequence[PreviewRow], after: Sequence[PreviewRow], field: str | None) -> Effect:
    """What the rule breaks comes first, then what it changes. A filter has no field."""
    old = {_place(row): row for row in before}
    rows = [row for row in after if _place(row) in old]
    rows.sort(key=lambda row: not any(cell.reason for cell in row.cells if cell.field == field))
    lines = [(_place(row), _sent(row, field), _result(old[_place(row)], field), _result(row, field)) for row in rows]
    changed = [(place, sent, before, after) for place, sent, before, after in lines if before != after]
    return Effect((changed or lines)[:_SHOWN], len(lines), len(changed))


def print_effect(effect: Effect) -> None:
    rows = ([*map(_cell, line[:3]), shorten(line[3], 120)] for line in effect.preview)
    print_table(["row", "as sent", "before", "after"], rows)
    say(
        f"It changes {effect.changed:,} of {effect.compared:,} sample rows.", color=None if effect.changed else "yellow"
    )


def _sent(row: PreviewRow, field: str | None) -> str:
    """For a filter, the row's first cells, to know it by."""
    return ", ".join(cell.raw or "(empty)" for cell in row.cells if field in (None, cell.field))


def _result(row: PreviewRow, field: str | None) -> str:
    """Of this field alone: another's open question is not the rule's doing."""
    if row.outcome == "skipped":
        return "(skipped)"
    cell = next((cell for cell in row.cells if cell.field == field), None)
    if cell is None:
        return "(empty)" if field else "(kept)"
    return f"(rejected: {cell.reason})" if cell.reason else cell.value or "(empty)"


def _place(row: PreviewRow) -> str:
    return f"{row.sheet}, {row.row}" if row.sheet else str(row.row)


def _cell(text: str | None) -> str:
    return "(empty)" if text is None else shorten(text, 50)
