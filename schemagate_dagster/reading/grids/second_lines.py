"""Data rows that span two lines.

Pair the first rows off. If the second of each pair lacks most of the first's words and dates, ask whether to join, skip
or load it. Under a rule, a second line is any that fills only the rule's columns.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain, pairwise

import pyarrow as pa
import pyarrow.compute as pc

from schemagate_dagster.domain.questions import Choice, Question, key_of
from schemagate_dagster.domain.reading_rules import RowRule
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.reading.batches import Batch
from schemagate_dagster.reading.grids.cells import CellType
from schemagate_dagster.reading.grids.decisions import SKIP_REASONS, RowDecisions
from schemagate_dagster.reading.grids.line import Line
from schemagate_dagster.reading.grids.scan import is_filled
from schemagate_dagster.reading.table import Fault

_NOTHING = pa.scalar(None, pa.string())

_PAIRS_SHOWN = 2
"""Two pairs show that the rows alternate."""
_TWO_PAIRS_AND_A_TOTAL = 5
"""Lines. In any longer table, only two pairs may be chance."""


def question(decisions: RowDecisions, lines: Sequence[Line]) -> Question | None:
    if not lines or decisions.latest_rule("second-line"):
        return None
    pairs = _leading_pairs(lines)
    fewest_pairs = 2 if len(lines) <= _TWO_PAIRS_AND_A_TOTAL else 3
    paired_lines = 2 * len(pairs)
    if len(pairs) < fewest_pairs or paired_lines * 2 <= len(lines):
        return None
    places = {at for _, second in pairs for at in second.filled}
    if any(places.issuperset(first.filled) for first, _ in pairs):
        return None
    rule, rows = RowRule(kind="second-line", fills=decisions.names_of(places)), decisions.table.rows
    half = counted((rows + 1) // 2, "data row")
    choices = [
        Choice(name="skip", means="Leave each second line out.", publishes=half, row_rule=rule),
        Choice(
            name="load",
            means="Load each line as a data row of its own.",
            publishes=counted(rows, "data row"),
            row_rule=rule.but(action="load"),
        ),
    ]
    if not any(places.intersection(first.filled) for first, _ in pairs):
        means = "Join each second line to the line above."
        choices.insert(0, Choice(name="join", means=means, publishes=half, row_rule=rule.but(action="join")))
    start = pairs[0][1].number
    return Question(
        key=key_of("row", rule.kind, rule.fills),
        kind="row",
        text=f"From row {start} on, every other row fills other columns. Does each data row span two lines?",
        examples=tuple(line.example(decisions.table.sheet) for pair in pairs[:_PAIRS_SHOWN] for line in pair),
        choices=tuple(choices),
    )


def _leading_pairs(lines: Sequence[Line]) -> list[tuple[Line, Line]]:
    keys = {at for at in lines[0].filled if lines[0].types[at] is not CellType.NUMBER}
    pairs = []
    for first, second in zip(lines[::2], lines[1::2], strict=False):
        second_lacks_keys = len(keys.difference(second.filled)) * 2 > len(keys)
        if not (second.filled and second_lacks_keys and keys.intersection(first.filled)):
            break
        pairs.append((first, second))
    return pairs


def applied(decisions: RowDecisions, batches: Iterator[Batch]) -> Iterator[Batch]:
    """With second lines skipped, and under `join` their cells in the row above."""
    rule = decisions.latest_rule("second-line")
    if rule is None or rule.action == "load":
        yield from batches
        return
    places, follows_first = decisions.places_of(rule.fills), pa.array([False])
    for batch, coming in pairwise(chain(batches, [None])):
        assert batch is not None and batch.skips is not None
        first, second = _first_and_second(batch, places, rule)
        taken = pc.and_(second, pa.concat_arrays([follows_first, first[:-1]]))
        follows_first = first[-1:]
        shown = pc.indices_nonzero(taken)[:_PAIRS_SHOWN].to_pylist()
        examples = [_line(batch, at).example(decisions.table.sheet) for at in shown]
        decisions.table.note_use(rule, taken.true_count, examples)
        if rule.action == "join":
            next_is_second = _first_and_second(coming, places, rule)[1][:1] if coming else pa.array([False])
            has_second = pc.and_(first, pa.concat_arrays([second[1:], next_is_second]))
            _join(batch, coming or batch, places, has_second)
        faults = pa.nulls(len(batch), pa.string()) if batch.faults is None else batch.faults
        batch.faults = pc.if_else(pc.and_not(second, taken), str(Fault.STRAY_LINE), faults)
        batch.skips = pc.if_else(taken, SKIP_REASONS[rule.kind], batch.skips)
        yield batch


def _line(batch: Batch, at: int) -> Line:
    return Line([cells[at].as_py() or "" for cells in batch.cells], batch.numbers[at].as_py())


def _first_and_second(batch: Batch, places: set[int], rule: RowRule) -> tuple[pa.Array, pa.Array]:
    """Which rows can take a second line, and which are one."""

    def fills(columns: Sequence[int]) -> pa.Array:
        return reduce(pc.or_, (is_filled(batch.cells[at]) for at in columns), pa.repeat(False, len(batch)))

    inside, outside = fills(sorted(places)), fills([at for at in range(len(batch.cells)) if at not in places])
    first = pc.and_not(outside, inside) if rule.action == "join" else outside
    return first, pc.and_not(inside, outside)


def _join(batch: Batch, coming: Batch, places: set[int], takes: pa.Array) -> None:
    def below(own: pa.Array, after: pa.Array) -> pa.Array:
        return pa.concat_arrays([own[1:], after[:1]])

    for at in places:
        batch.cells[at] = pc.if_else(takes, below(batch.cells[at], coming.cells[at]), batch.cells[at])
    if batch.kinds is not None and coming.kinds is not None:
        lower = pc.if_else(takes, below(batch.kinds, coming.kinds), batch.kinds)
        letters = [
            pc.utf8_slice_codeunits(lower if at in places else batch.kinds, at, at + 1)
            for at in range(len(batch.cells))
        ]
        batch.kinds = pc.binary_join_element_wise(*letters, "")
    if batch.faults is not None:
        after = pa.nulls(1, pa.string()) if coming.faults is None else coming.faults
        batch.faults = pc.coalesce(batch.faults, pc.if_else(takes, below(batch.faults, after), _NOTHING))
