"""Checks whether rows that may be totals are the sums of other rows."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from schemagate_dagster.domain.profile import DECIMAL_MARKS, ReadAs
from schemagate_dagster.reading.batches import Batch
from schemagate_dagster.reading.grids.cells import Row, cell_at
from schemagate_dagster.reading.job import Job
from schemagate_dagster.reading.table import Fault, Table
from schemagate_dagster.values.parsing.numbers import number_sql

_MOST_SUBTOTALS = 200
"""How many earlier totals one total of totals may cover, unless it covers all."""


@dataclass(frozen=True)
class SumCheck:
    agrees: bool
    rows: int = 0
    """How many rows it is the sum of."""
    column: int = 0
    """The column that disagrees, with its true `sum`."""
    sum: Decimal = Decimal(0)
    exceeds_all: bool = False
    """It is larger than any one row, as only a total would be."""
    adds_up: bool = False
    """It agrees as a sum, and not merely as a count or as nothing."""


@dataclass(frozen=True)
class _Sum:
    total: Decimal = Decimal(0)
    low: Decimal = Decimal("Infinity")
    high: Decimal = Decimal("-Infinity")
    positive: Decimal = Decimal(0)

    def __add__(self, other: "_Sum") -> "_Sum":
        low, high = min(self.low, other.low), max(self.high, other.high)
        return _Sum(self.total + other.total, low, high, self.positive + other.positive)

    def is_about(self, value: Decimal, rows: int) -> bool:
        return abs(self.total - value) <= _slack(value, self, rows)

    def has_side(self, value: Decimal) -> bool:
        """Whether it is a statement's total of credits, or of debits."""
        return self.low < 0 < self.high and abs(value) in (self.positive, self.positive - self.total)


@dataclass(frozen=True)
class _Run:
    """Records that are added up together."""

    rows: int = 0
    sums: dict[int, _Sum] = field(default_factory=dict)

    def __add__(self, other: "_Run") -> "_Run":
        both = {at: self.sums.get(at, _Sum()) + other.sums.get(at, _Sum()) for at in self.sums.keys() | other.sums}
        return _Run(self.rows + other.rows, both)


Amounts = dict[int, dict[int, str]]
"""Stated sums, by row number and column."""
_Runs = dict[int, _Run]
_RunOf = Callable[[Batch], np.ndarray]


@dataclass(frozen=True)
class Adder:
    """Adds up a table's rows, to check what others state."""

    job: Job
    table: Table
    width: int
    sample: Sequence[Row]

    def check_runs(self, amounts: Amounts, sure: set[int]) -> dict[int, SumCheck]:
        """Each against the rows above it. The `sure` rows are never counted as records."""
        # The rows before the first total, that row alone, the rows before the next, and so on to the end.
        edges = np.array([edge for number in sorted(amounts) for edge in (number, number + 1)])

        def run_of(batch: Batch) -> np.ndarray:
            return np.searchsorted(edges, np.asarray(batch.numbers), "right")

        return self._best(amounts, run_of, lambda runs: dict(_walk(runs, amounts, sure)))

    def check_groups(self, amounts: Amounts, column: int, names: dict[int, str], sure: set[int]) -> dict[int, SumCheck]:
        """Each against the rows that have its name, in lower case, in the column."""
        groups = sorted(set(names.values()))
        apart = pa.array(sorted(names.keys() | sure), pa.int64())

        def run_of(batch: Batch) -> np.ndarray:
            """A group's place among the names; a total's row number, negated."""
            group = pc.index_in(pc.utf8_lower(pc.utf8_trim_whitespace(batch.cells[column])), pa.array(groups))
            runs = pc.if_else(pc.is_in(batch.numbers, apart), pc.negate(batch.numbers), group.fill_null(len(groups)))
            return np.asarray(runs)

        def checks(runs: _Runs) -> dict[int, SumCheck]:
            return {n: _compare(runs[-n], amounts[n], runs[groups.index(name)]) for n, name in names.items()}

        return self._best(amounts, run_of, checks)

    def is_some_sum(self, columns: list[int], written: str) -> bool:
        """Whether the number is the sum of one of the columns, or of its credits or its debits."""
        for mark in DECIMAL_MARKS:
            query = f"SELECT {number_sql('n', mark)} FROM (SELECT ? AS n)"
            [(value,)] = self.job.db.execute(query, [written]).fetchall()
            if value is not None:
                run = self._runs(lambda batch: np.zeros(len(batch), np.int64), columns, mark)[0]
                if any(s.is_about(value, run.rows) or s.has_side(value) for s in run.sums.values() or [_Sum()]):
                    return True
        return False

    def _best(
        self, amounts: Amounts, run_of: _RunOf, check: Callable[[_Runs], dict[int, SumCheck]]
    ) -> dict[int, SumCheck]:
        """The checks under the decimal mark that the cells show, or else the one under which most agree."""
        columns = sorted({at for stated in amounts.values() for at in stated})
        cells = [cell_at(row, at) for row in self.sample for at in columns]
        cells += [cell for stated in amounts.values() for cell in stated.values()]
        commas, points = (
            sum(bool(re.search(rf"{mark}(\d\d?|\d{{4,}})\D*$", cell)) for cell in cells) for mark in (",", r"\.")
        )
        marks: list[ReadAs] = ["decimal-comma"] if commas > points else ["decimal-point"]
        if not commas and not points:
            marks.append("decimal-comma")
        best: dict[int, SumCheck] = {}
        for mark in marks:
            checks = check(self._runs(run_of, columns, mark))
            if not best or sum(c.agrees for c in checks.values()) > sum(c.agrees for c in best.values()):
                best = checks
            if all(c.agrees for c in best.values()):
                break
        return best

    def _runs(self, run_of: _RunOf, columns: list[int], mark: ReadAs) -> _Runs:
        table, db = self.table, self.job.db
        skipped = np.array(list(table.skips), dtype=np.int64)
        other_table = table.fault_from if table.fault_from and table.fault_from[1] is Fault.ANOTHER_TABLE else None
        end = (table.skip_from or other_table or (np.inf,))[0]
        schema = pa.schema([("run", pa.int64()), *((f"c{at}", pa.string()) for at in columns)])

        def batches() -> Iterator[pa.RecordBatch]:
            for batch in table.spool.batches(self.width):
                rows = batch.numbers.to_numpy()
                keep = ~np.isin(rows, skipped) & (rows < end)
                if batch.skips is not None:
                    keep &= batch.skips.is_null().to_numpy(zero_copy_only=False)
                arrays = [pa.array(run_of(batch)), *(batch.cells[at] for at in columns)]
                yield pa.record_batch(arrays, schema=schema).filter(keep)

        typed = "".join(f", {_number(f'c{at}', mark)} AS n{at}" for at in columns)
        summed = "".join(f", sum(n{at}), min(n{at}), max(n{at}), sum(greatest(n{at}, 0))" for at in columns)
        db.register("spooled", pa.RecordBatchReader.from_batches(schema, batches()).__arrow_c_stream__())
        try:
            found = db.execute(
                f"SELECT run, count(*){summed} FROM (SELECT run{typed} FROM spooled) GROUP BY run"
            ).fetchall()
        finally:
            db.unregister("spooled")
        runs: _Runs = defaultdict(_Run)
        for run, rows, *figures in found:
            sums = {at: _Sum(*figures[4 * n : 4 * n + 4]) for n, at in enumerate(columns) if figures[4 * n] is not None}
            runs[run] = _Run(rows, sums)
        return runs


def _number(cell: str, mark: ReadAs) -> str:
    """With a short cut for the usual spelling of money, which is several times quicker."""
    point, group = (",", ".") if mark == "decimal-comma" else (".", ",")
    usual = f"regexp_full_match({cell}, '[$€£]?-?[1-9][0-9]{{0,2}}([{group}][0-9]{{3}}){{0,3}}[{point}][0-9][0-9] ?€?')"
    digits = f"replace(replace(trim({cell}, '$€£ '), '{group}', ''), ',', '.')"
    return f"CASE WHEN {usual} THEN {digits}::DECIMAL(18, 2)::DECIMAL(38, 10) ELSE {number_sql(cell, mark)} END"


def _walk(runs: _Runs, amounts: Amounts, sure: set[int]) -> Iterator[tuple[int, SumCheck]]:
    groups: list[_Run] = []  # what earlier totals have covered, for a total of totals
    everything = current = _Run()
    for at, number in enumerate(sorted(amounts)):
        before, own = runs[2 * at], runs[2 * at + 1]
        current, everything = current + before, everything + before
        covered, check, depth = current, _compare(own, amounts[number], current), 0
        while not check.agrees and depth < min(len(groups), _MOST_SUBTOTALS):
            depth += 1
            covered += groups[-depth]
            check = wider if (wider := _compare(own, amounts[number], covered)).agrees else check
        if not check.agrees:
            covered, depth = current, 0
            # A grand total, or one that stands above its rows.
            rest = runs[2 * at + 2] if not current.rows else _Run()
            below = (runs[2 * later + 2] for later in range(len(amounts)))
            for run in (everything, rest, sum(below, _Run()) if not at and rest.rows else rest):
                other = _compare(own, amounts[number], run)
                check = other if other.agrees or (not check.agrees and not check.rows) else check
        if check.adds_up or number in sure:
            groups[len(groups) - depth :] = [covered]
            current = _Run()
        else:
            current, everything = current + own, everything + own
        yield number, check


def _compare(own: _Run, written: dict[int, str], run: _Run) -> SumCheck:
    """It agrees if some column adds up, and each other one could be an average, a rate or a count."""
    stated = {at: own.sums[at].total for at in written if at in own.sums}
    agreeing, adds_up, doubtful, wrong = 0, False, [], []
    for at, value in stated.items():
        found = run.sums.get(at, _Sum())
        if found.is_about(value, run.rows):
            agreeing += bool(value) or not any(stated.values())
            adds_up |= bool(value) or found.low < 0 < found.high
        elif found.has_side(value) or (value == run.rows and len(stated) == 1):
            agreeing += 1
        elif value == run.rows or found.low <= value <= found.high or "%" in written[at]:
            doubtful.append(at)
        else:
            wrong.append(at)
    if agreeing and not wrong and run.rows:
        return SumCheck(True, run.rows, adds_up=adds_up)
    at = (wrong or doubtful or list(written) or [0])[0]
    found = run.sums.get(at, _Sum())
    exceeds = run.rows > 1 and at in stated and abs(stated[at]) > max(abs(found.low), abs(found.high))
    return SumCheck(False, run.rows, at, found.total, exceeds)


def _slack(value: Decimal, found: _Sum, rows: int) -> Decimal:
    """Rows and total may each have been rounded for display. Whole numbers must add up exactly."""
    places = [
        -min(int(n.normalize().as_tuple().exponent), 0)
        for n in (value, found.total, found.low, found.high)
        if n.is_finite()
    ]
    if not max(places):
        return Decimal(0)
    rounding = Decimal(rows).sqrt() / 2 * Decimal(10) ** -min(max(places), 6)
    shown = Decimal(10) ** -places[0] / 2 if abs(value) >= 1000 or places[0] >= 2 else Decimal(0)
    return max(rounding, shown)
