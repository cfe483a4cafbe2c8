"""What a table's records are like, against which an odd row shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import median_low
from typing import NamedTuple

from schemagate_dagster.reading.grids.cells import (
    TOTAL_WORD,
    VALUES,
    Look,
    Row,
    cell_at,
    filled,
    look,
    names_total,
    shape,
    usual_looks,
)


class Seen(NamedTuple):
    cells: Row
    number: int
    after_blank: bool
    fault: str | None
    fields: int


@dataclass(frozen=True)
class Habits:
    """What the table's first records are like."""

    filled: int
    """How many cells they usually fill."""
    values: dict[int, Look]
    """The columns of numbers and dates."""
    identity: list[int]
    """The columns that are nearly always filled, and cannot be added up."""
    records: Sequence[Row]

    @property
    def summable(self) -> list[int]:
        return [at for at, kind in self.values.items() if kind is Look.NUMBER]

    @property
    def dated(self) -> bool:
        return any(self.values.get(at) is Look.DATE for at in self.identity)

    def fits(self, row: Row) -> bool:
        alike = sum(look(cell_at(row, at)) in VALUES for at in self.values)
        return len(filled(row)) >= 0.75 * self.filled and alike * 2 >= len(self.values)

    def shapes(self, at: int) -> set[str]:
        return {shape(cell_at(row, at)) for row in self.records}


def habits_of(rows: Sequence[Row], width: int) -> Habits:
    rows = list(islice((row[:width] for row in rows if filled(row)), 60))
    most = max((len(filled(row)) for row in rows[:5]), default=0)
    # In a short file, the totals or the notes can outnumber the records.
    rows = [row for row in rows if len(filled(row)) * 2 > most or not any(map(TOTAL_WORD.search, row))]
    usual = median_low([len(filled(row)) for row in rows] or [0])
    usual = most if usual * 2 < most else usual
    records = [row for row in rows if len(filled(row)) * 2 > usual and not names_total(row)] or rows
    looks = usual_looks([look(cell) for cell in row] for row in records)
    # In a short file the last row, which may be a total, would hide what the others always have.
    surer = records[:-1] if len(records) > 2 else records
    always = [at for at in looks if sum(bool(cell_at(row, at)) for row in surer) >= 0.8 * len(surer)]
    return Habits(
        filled=usual,
        values={at: kind for at, kind in looks.items() if kind in VALUES},
        identity=[at for at in always if looks[at] is not Look.NUMBER],
        records=records[:30],
    )
