"""Tells totals from records by what they leave out and by whether they add up."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.reading.cells import VALUES, Look, Row, cell_at, filled, look, shape
from schemagate_dagster.reading.header import Header
from schemagate_dagster.reading.sums import Check, check_sums
from schemagate_dagster.reading.table import Job, Table

WORDS = (
    r"(?:sub-?|sous-|grand)?tota(?:ls?|le[ns]?|li|al|ux|lt|is)|sum|(?:zwischen|gesamt|end)?summen?|gesamt(?:betrag|ergebnis)?"
    r"|insgesamt|somme|summa|suma|razem|ogółem|celkem|összesen|yhteensä|i alt|toplam|итого|всего|合計|合计|总计"
)
_ANYWHERE = re.compile(rf"(?<!\w)(?:{WORDS})(?!\w)", re.IGNORECASE)
_BARE = re.compile(
    rf"\W*(?:(?:grand|sub|overall|report|page|net|gross|gran)\W+)?(?:{WORDS})(?:\s+(?:g[eé]n[eé]rale?|amount|value))?\W*",
    re.IGNORECASE,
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

    def fits(self, row: Row) -> bool:
        alike = sum(look(cell_at(row, at)) in VALUES for at in self.values)
        return len(filled(row)) >= 0.75 * self.filled and alike * 2 >= len(self.values)

    def shapes(self, at: int) -> set[str]:
        return {shape(cell_at(row, at)) for row in self.records}


def names_total(row: Row) -> bool:
    places = filled(row)
    return bool(places) and bool(_BARE.fullmatch(row[places[0]]))


def label_of(row: Seen) -> int | None:
    """The place of the cell that calls the row a total."""
    return next((at for at, cell in enumerate(row.cells) if len(cell) < 120 and _ANYWHERE.search(cell)), None)


def _amounts(row: Seen, habits: Habits) -> list[int]:
    summable = (at for at, kind in habits.values.items() if kind is Look.NUMBER)
    return [at for at in summable if look(row.cells[at]) in (Look.NUMBER, Look.YEAR)]


def _lacks(row: Seen, habits: Habits) -> int:
    """How many of the cells that identify a record are empty, or hold words in the place of a date."""
    looks = ((at, look(row.cells[at])) for at in habits.identity)
    return sum(kind in (Look.EMPTY, Look.NIL) or (kind is Look.TEXT and at in habits.values) for at, kind in looks)


def _is_hollow(row: Seen, habits: Habits) -> bool:
    """It lacks most of what identifies a record, its label aside."""
    label = label_of(row)
    others = len(habits.identity) - (label in habits.identity and label not in habits.values)
    dated = any(look(row.cells[at]) is Look.DATE for at in habits.identity)
    lacks = _lacks(row, habits)
    return lacks > 0 and (lacks * 3 >= others * 2 if dated else lacks * 2 >= others)


def may_be_total(row: Seen, habits: Habits) -> bool:
    label = label_of(row)
    if label is None:
        worded = sum(look(cell) in (Look.TEXT, Look.DATE) for cell in row.cells)
        hollow = habits.identity and _lacks(row, habits) >= max(len(habits.identity) - 1, 1) and worded <= 1
        return bool(hollow and _amounts(row, habits))
    if _is_hollow(row, habits):
        return bool(_amounts(row, habits)) or bool(_BARE.fullmatch(row.cells[label]))
    dated = any(look(row.cells[at]) is Look.DATE for at in habits.identity)
    return not dated and label == filled(row.cells)[0] and bool(_amounts(row, habits))


def judge(
    job: Job, table: Table, header: Header, habits: Habits, rows: Sequence[Seen], ending: set[int]
) -> Iterator[tuple[Seen, str]]:
    """The rows that are totals, each with its reason. `ending` are those that no plain record follows."""
    if not rows:
        return
    amounts = {row.number: {at: row.cells[at] for at in _amounts(row, habits)} for row in rows}
    sure = {row.number for row in rows if _is_sure(row, habits, ending)}
    checks = check_sums(job, table, header.width, amounts, sure, habits.records)
    # A full row that merely has the word is a total only if all such rows add up: it may be a name or a category.
    full = [row for row in rows if row.number not in sure and label_of(row) is not None]
    full_add_up = all(checks[row.number].agrees for row in full)
    bare = [row for row in rows if label_of(row) is None and not checks[row.number].agrees]
    for row in rows:
        check, labelled = checks[row.number], label_of(row) is not None
        worded = any(look(cell) is Look.TEXT for cell in row.cells)
        if row.number in sure:
            if not check.agrees and amounts[row.number]:
                _disagrees(table, header, row, check)
            yield row, "total"
        elif check.agrees and (check.rows > 1 or not worded) and (not labelled or full_add_up or row.number in ending):
            yield row, "total"
        elif row.number in ending and labelled and names_total(row.cells):
            _disagrees(table, header, row, check)
        elif row.number in ending and bare == [row] and not worded and check.exceeds_all:
            _disagrees(table, header, row, check)
            yield row, "total"
    if (kept := [row for row in full if names_total(row.cells) or checks[row.number].agrees]) and not full_add_up:
        if (first := kept[0].number) not in ending:
            summary = f"Row {first} is called a total, but such rows do not all add up, so they are read as records."
            table.report("total-kept", Severity.WARNING, summary, first)


def _is_sure(row: Seen, habits: Habits, ending: set[int]) -> bool:
    """It is a total even if it does not add up."""
    label = label_of(row)
    if label is None:
        return False
    alone = not any(look(cell) is Look.TEXT for at, cell in enumerate(row.cells) if at != label)
    return _is_hollow(row, habits) or (alone and row.number in ending and bool(_BARE.fullmatch(row.cells[label])))


def _disagrees(table: Table, header: Header, row: Seen, check: Check) -> None:
    if sum(finding.kind == "total-disagrees" for finding in table.findings) >= 5:
        return
    column = header.labels[check.column].strip() or f"column {check.column + 1}"
    stated = row.cells[check.column].strip()
    table.report(
        "total-disagrees",
        Severity.VALUES,
        f"Row {row.number} gives {stated} as the total of {column}, but the rows add up to {check.sum.normalize():,f}.",
        row.number,
        column=column,
        expected=stated,
        seen=f"{check.sum.normalize():f}",
        cause="Rows are missing or were changed after the total was made.",
    )
