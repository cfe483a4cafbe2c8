"""Tells totals from records by what they leave out and by whether they add up."""

import re
from collections.abc import Iterator, Sequence

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.reading.grids.cells import BARE_TOTAL, TOTAL_WORD, Look, cell_at, look, names_total, shape
from schemagate_dagster.reading.grids.habits import Habits, Seen
from schemagate_dagster.reading.grids.header import Header
from schemagate_dagster.reading.grids.sums import Adder, Amounts, SumCheck
from schemagate_dagster.reading.table import Table

_TOTAL_OF = re.compile(rf"{TOTAL_WORD.pattern}(?: (?:for|in|of|en)\b)?", re.IGNORECASE)
_FIRM = re.compile(r"\b(?:ltd|limited|plc|llp|llc|inc|corp|gmbh|ag|bv|nv|sarl|sas|spa|srl|pty)\b\W*$", re.IGNORECASE)
_EVERYTHING = re.compile(r"(?:(?i:all)(?: [a-z]+)?|(?i:overall|ergebnis|alle|ensemble))\W*")  # not `All Saints`


def label_of(row: Seen) -> int | None:
    """The place of the cell that calls the row a total."""
    worded = (at for at, cell in enumerate(row.cells) if len(cell) < 120 and TOTAL_WORD.search(cell))
    return next((at for at in worded if not _FIRM.search(row.cells[at])), None)


def amounts_of(row: Seen, habits: Habits) -> list[int]:
    return [at for at in habits.summable if look(row.cells[at]) in (Look.NUMBER, Look.YEAR)]


def _lacks(row: Seen, habits: Habits) -> int:
    """How many of the cells that identify a record are empty, or hold words in the place of a date."""
    looks = ((at, look(row.cells[at])) for at in habits.identity)
    return sum(kind in (Look.EMPTY, Look.NIL) or (kind is Look.TEXT and at in habits.values) for at, kind in looks)


def _is_hollow(row: Seen, habits: Habits) -> bool:
    """It lacks most of what identifies a record, its label aside."""
    label = label_of(row)
    others = len(habits.identity) - (label in habits.identity and label not in habits.values)
    lacks = _lacks(row, habits)
    return lacks > 0 and (lacks * 3 >= others * 2 if _is_dated(row, habits) else lacks * 2 >= others)


def _is_dated(row: Seen, habits: Habits) -> bool:
    return any(look(row.cells[at]) is Look.DATE for at in habits.identity)


def may_be_total(row: Seen, habits: Habits) -> bool:
    label = label_of(row)
    if label is None:
        if any(map(_FIRM.search, row.cells)):
            return False
        worded = sum(look(cell) in (Look.TEXT, Look.DATE) for cell in row.cells)
        hollow = habits.identity and _lacks(row, habits) >= max(len(habits.identity) - 1, 1) and worded <= 1
        # `All` is also a category, so such a row counts as one without a label: a total only if it adds up.
        everything = worded == 1 and any(_EVERYTHING.fullmatch(cell.strip()) for cell in row.cells[:3])
        return bool((hollow or everything) and amounts_of(row, habits))
    if _is_hollow(row, habits):
        return bool(amounts_of(row, habits)) or bool(BARE_TOTAL.fullmatch(row.cells[label]))
    if _is_dated(row, habits):
        alone = sum(look(cell) is Look.TEXT for cell in row.cells) == 1
        return alone and bool(BARE_TOTAL.fullmatch(row.cells[label]) and amounts_of(row, habits))
    leads = not any(look(cell) is Look.TEXT for cell in row.cells[:label])
    return leads and bool(amounts_of(row, habits)) and not _has_own_code(row, habits, label)


def _has_own_code(row: Seen, habits: Habits, label: int) -> bool:
    """A reference like those of the records, in a column where each has another."""
    for at in set(habits.identity) - set(habits.values) - {label}:
        column = [cell_at(record, at) for record in habits.records]
        own = shape(row.cells[at])
        if "9" in own and habits.shapes(at) == {own} and len(set(column)) == len(column) > 1:
            return True
    return False


def find(adder: Adder, header: Header, habits: Habits, rows: Sequence[Seen], ending: set[int]) -> Iterator[Seen]:
    """The rows that are totals. `ending` has the numbers of those that no plain record follows."""
    if not rows:
        return
    amounts = {row.number: {at: row.cells[at] for at in amounts_of(row, habits)} for row in rows}
    sure = {row.number for row in rows if is_sure(row, habits, row.number in ending)}
    table, checks = adder.table, adder.check_runs(amounts, sure)
    foot = [row for row in rows if row.number in ending and amounts[row.number]]
    if not all(checks[row.number].agrees for row in foot):
        by_group = _by_group(adder, habits, foot, amounts, sure)
        for row in foot:
            # A name that no record has may mean all of them, or a group whose rows are missing.
            check, lost = by_group.get(row.number), label_of(row) is not None and not checks[row.number].agrees
            if check and (check.rows or lost):
                checks[row.number] = check
                sure.add(row.number)
    for row in rows:
        if row.number in sure:
            if amounts[row.number] and not checks[row.number].agrees:
                _disagrees(table, header, row, checks[row.number])
            yield row
    doubtful = [(row, checks[row.number]) for row in rows if row.number not in sure]
    named = list(_named(table, header, habits, [pair for pair in doubtful if label_of(pair[0]) is not None], ending))
    unnamed = list(_unnamed(table, header, habits, [pair for pair in doubtful if label_of(pair[0]) is None], ending))
    yield from named + unnamed
    # `Total cholesterol` may be a record that happens to add up. One that lacks the records' date is not.
    own = [row for row in (named if habits.dated else named + unnamed) if _has_own_name(row)]
    if own and not any(names_total(row.cells) for row in named):
        number = own[-1].number
        summary = f"Row {number} adds up and is skipped as a total, but has a name of its own and could be a record."
        cause = "If it is a record and the last row, set footer_rows to 0."
        table.report("total-or-record", Severity.WARNING, summary, number, cause=cause)


def _has_own_name(row: Seen) -> bool:
    return any(look(cell) is Look.TEXT and not _EVERYTHING.fullmatch(cell.strip()) for cell in row.cells)


def _by_group(adder: Adder, habits: Habits, foot: list[Seen], amounts: Amounts, sure: set[int]) -> dict[int, SumCheck]:
    """Totals that each name a value of one column, such as a currency. One that adds up shows what the others are."""
    for at in sorted(set(range(adder.width)) - set(habits.summable)):
        names = {row.number: name for row in foot if (name := _group_name(row, at))}
        if any(cell_at(record, at).lower() in names.values() for record in habits.records):
            checks = adder.check_groups(amounts, at, names, sure)
            if any(check.adds_up and (number in sure or check.rows > 1) for number, check in checks.items()):
                return checks
    return {}


def _group_name(row: Seen, at: int) -> str:
    """What the row has in that column, or else what it says besides being a total."""
    worded = [row.cells[at], *(cell for cell in row.cells if look(cell) is Look.TEXT)]
    names = (_TOTAL_OF.sub("", cell).strip(" :-–()") for cell in worded if not BARE_TOTAL.fullmatch(cell))
    return next(filter(None, names), "").lower()


def _named(
    table: Table, header: Header, habits: Habits, rows: list[tuple[Seen, SumCheck]], ending: set[int]
) -> Iterator[Seen]:
    """Full rows with the word may be a firm or a category. They are totals only if all of them add up."""
    all_add_up = all(check.adds_up for _, check in rows) and any(check.rows > 1 for _, check in rows)
    kept = []
    for row, check in rows:
        last = row.number in ending
        if all_add_up or (last and check.adds_up and check.rows > 1):
            yield row
        elif last and check.exceeds_all and len(rows) == 1 and not _is_dated(row, habits):
            _disagrees(table, header, row, check)
        elif check.adds_up or names_total(row.cells) or (last and check.exceeds_all and _is_dated(row, habits)):
            kept.append(row.number)
    if kept:
        summary = f"Row {kept[0]} is called a total, but such rows do not all add up, so they are read as records."
        table.report("total-kept", Severity.WARNING, summary, kept[0])


def _unnamed(
    table: Table, header: Header, habits: Habits, rows: list[tuple[Seen, SumCheck]], ending: set[int]
) -> Iterator[Seen]:
    """Rows of bare amounts. In the middle of a table one may add up by chance, so most of them must."""
    adding = [check for _, check in rows if check.adds_up]
    habit = len(adding) * 2 > len(rows) and any(check.rows > 1 for check in adding)
    for row, check in rows:
        last, bare = row.number in ending, not any(look(cell) in (Look.TEXT, Look.DATE) for cell in row.cells)
        if check.adds_up and (habit or (last and (bare or check.rows > 1))):
            yield row
        elif bare and check.exceeds_all and (habit or (last and len(rows) == len(adding) + 1)):
            _disagrees(table, header, row, check)
            yield row
        elif habits.dated and last and check.exceeds_all and row is rows[-1][0] and _has_own_name(row):
            summary = f"Row {row.number} looks like a total, but does not add up, so it is read as a record."
            table.report("total-kept", Severity.WARNING, summary, row.number)


def is_sure(row: Seen, habits: Habits, last: bool = False) -> bool:
    """It is a total even if it does not add up."""
    label = label_of(row)
    if label is None:
        return False
    others = (cell for at, cell in enumerate(row.cells) if at != label and len(cell) > 3)  # `EUR` may stand beside it
    alone = not any(look(cell) in (Look.TEXT, Look.DATE) for cell in others)
    plain = bool(BARE_TOTAL.fullmatch(row.cells[label]))
    return (alone or plain) if _is_hollow(row, habits) else (alone and plain and last)


def _disagrees(table: Table, header: Header, row: Seen, check: SumCheck) -> None:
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
