"""Pairs each row with the same row of an earlier delivery, in a feed that lists the same things each time.

That shows a unit's exact factor, and a swap of two columns whose distributions are too alike to show it.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

from schemagate_dagster.drift.baseline import ComparedField, Observed
from schemagate_dagster.drift.measures import NUMBERS
from schemagate_dagster.drift.measuring import SAMPLE_ROWS
from schemagate_dagster.drift.stats import is_significant
from schemagate_dagster.engine import identifier, parquet

_MOST_FIELDS, _MOST_PAIRS = 40, 200
"""So many fields and rows are compared, which bounds the cost."""
_CLEARLY = 1.5
"""A row counts if one way of pairing its values is this many times closer than the other."""
_MAJORITY = 4
"""How many rows must be swapped for each that is not."""
_EVEN_CHANCE, _EXACTLY_KNOWN = 0.5, 1e9
"""As a share and the size of its sample: an even chance is a given, and no estimate."""
ValuePairs = Sequence[tuple[float | None, float | None]]
"""For each row, a field's value now and before."""


def paired_values(field: ComparedField, earlier: Observed) -> ValuePairs:
    """Rows are paired by the key, or else by their texts. There are no pairs in rows that a delivery added."""
    contract, now, before = field.spec.contract, field.delivery.measured.fields, earlier.measured.fields
    shared = [name for name in now if name in before]
    names = contract.key or [name for name in shared if now[name].type == "string"]
    if field.table or not names or not set(names) <= set(shared):
        return []
    return _value_pairs([field], names, earlier)[field.name]


def swapped_by_row(fields: Sequence[ComparedField]) -> Iterator[tuple[ComparedField, ComparedField]]:
    """Only in small files, so that no large one is opened again. Rows have moved on too far from older deliveries."""
    last = max((field.baseline.last_delivery for field in fields), key=lambda seen: seen.rank, default=None)
    # After a released delivery, a swap may be the return to normal.
    if not last or last.released or max(last.rows, fields[0].delivery.rows) > SAMPLE_ROWS:
        return
    fields = [field for field in fields if field.baseline.last_delivery is last]
    numbers = [field for field in fields if field.now.type in NUMBERS][:_MOST_FIELDS]
    candidates = [pair for pair in combinations(numbers, 2) if _totals_changed_order(*pair)]
    if candidates and (names := _identifying_fields(fields)):
        values = _value_pairs(numbers, names, last)
        for one, other in candidates:
            if _are_swapped(values[one.name], values[other.name]):
                yield one, other


def _totals_changed_order(one: ComparedField, other: ComparedField) -> bool:
    """The smaller total is now the larger. Without that sign no file is opened."""
    one_now, one_before = one.now.numbers, one.baseline.last.numbers
    other_now, other_before = other.now.numbers, other.baseline.last.numbers
    if not (one_now and one_before and other_now and other_before):
        return False
    return (one_now.total > other_now.total) != (one_before.total > other_before.total)


def _identifying_fields(fields: Sequence[ComparedField]) -> Sequence[str]:
    key = [field.name for field in fields if field.name in field.spec.contract.key]
    texts = [field.name for field in fields if field.now.type == "string"]
    dates = [field.name for field in fields if field.now.type == "date"]
    return key or texts or dates


def _value_pairs(numbers: Sequence[ComparedField], names: Sequence[str], earlier: Observed) -> dict[str, ValuePairs]:
    """By field, of the rows that `names` identify in both deliveries."""
    identity = ", ".join(f"{identifier(name)}::VARCHAR" for name in names)
    cells = ", ".join(f"{identifier(field.name)}::DOUBLE" for field in numbers)

    def unique_rows(delivery: Observed) -> str:
        return f"""
            SELECT hash({identity}) AS id, any_value([{cells}]) AS cells FROM {parquet(delivery.typed())}
            GROUP BY id HAVING count(*) = 1"""

    query = f"""
        WITH now AS ({unique_rows(numbers[0].delivery)}), earlier AS ({unique_rows(earlier)})
        SELECT now.cells, earlier.cells FROM now JOIN earlier USING (id) ORDER BY id LIMIT {_MOST_PAIRS}"""
    rows = numbers[0].db.execute(query).fetchall()
    return {field.name: [(now[at], before[at]) for now, before in rows] for at, field in enumerate(numbers)}


def _are_swapped(one: ValuePairs, other: ValuePairs) -> bool:
    """Whether nearly all rows that clearly follow on from the earlier ones do so with the two values exchanged."""
    swapped = unswapped = 0
    for (a, was_a), (b, was_b) in zip(one, other, strict=True):
        gap_as_sent = _gap(a, was_a) + _gap(b, was_b)
        gap_if_swapped = _gap(a, was_b) + _gap(b, was_a)
        swapped += _CLEARLY * gap_if_swapped < gap_as_sent
        unswapped += _CLEARLY * gap_as_sent < gap_if_swapped
    if swapped <= _MAJORITY * unswapped:
        return False
    clear = swapped + unswapped
    return is_significant(swapped / clear, clear, _EVEN_CHANCE, _EXACTLY_KNOWN)


def _gap(now: float | None, before: float | None) -> float:
    now, before = now or 0, before or 0
    return abs(now - before) / (abs(now) + abs(before) or 1)
