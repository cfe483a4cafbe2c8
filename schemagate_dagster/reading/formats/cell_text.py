"""One spelling for each kind of cell, whatever workbook it comes from."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from schemagate_dagster.domain.layout import CellKind
from schemagate_dagster.reading.batches import EMPTY, Cell

NO_RESULT: Cell = ("#FORMULA!", CellKind.ERROR)
"""A formula whose result was not stored."""
_DIGITS = 15
"""A spreadsheet keeps so many: the rest is binary noise, and a longer whole number has been rounded."""


def spell(value: Any) -> Cell:
    """A tuple is a cell that is spelled already."""
    match value:
        case str():
            return value, CellKind.TEXT
        case tuple():
            return value
        case bool():
            return str(value).lower(), CellKind.BOOLEAN
        case int() | float():
            text = f"{value:.{_DIGITS}g}"
            return (f"{Decimal(text):f}" if "e-" in text else text.upper()), CellKind.NUMBER
        case datetime():
            return (value.date() if value.time() == time() else value).isoformat(), CellKind.MOMENT
        case date():
            return value.isoformat(), CellKind.MOMENT
        case time():
            return value.isoformat(), CellKind.TEXT
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            sign = "-" if value < timedelta() else ""
            return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}", CellKind.TEXT
    return EMPTY


def spell_column(values: Sequence[Any]) -> tuple[pa.Array, pa.Array | str]:
    """The cells' texts and kinds. A column of one type needs no loop in Python."""
    types = set(map(type, values))
    if types == {str}:
        return _or_null(pa.array(values, pa.string())), CellKind.TEXT.value
    if types == {date}:
        return pa.array(values, pa.date32()).cast(pa.string()), CellKind.MOMENT.value
    if types == {float}:
        cells = pa.array(values, pa.float64()).cast(pa.string())
        if pc.max(pc.binary_length(cells)).as_py() <= _DIGITS and not pc.match_substring(cells, "e").true_count:
            return cells, CellKind.NUMBER.value
    spelled, kinds = zip(*map(spell, values), strict=True)
    return _or_null(pa.array(spelled, pa.string())), pa.array(kinds, pa.string())


def _or_null(cells: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(cells, ""), pa.scalar(None, pa.string()), cells)
