"""A delivery beside the accepted ones before it, and the one rule by which a statistic is an anomaly."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from schemagate_dagster.domain.findings import Example, Finding, Severity
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state.deliveries import Rank
from schemagate_dagster.domain.thresholds import Thresholds
from schemagate_dagster.drift.measures import FieldMeasures, Measures, Numbers
from schemagate_dagster.drift.stats import is_majority
from schemagate_dagster.drift.wording import EXAMPLES
from schemagate_dagster.engine import Engine, identifier, parquet, plain_decimal

T = TypeVar("T")
U = TypeVar("U")
_EXAMPLE_LENGTH = 80


@dataclass(frozen=True)
class Observed:
    """A delivery. Its files are opened only if a check needs them."""

    rank: Rank
    dated: bool
    """The day came from the file's name."""
    released: bool
    rows: int
    sketch: str
    measures: Callable[[], Measures]
    typed: Callable[[], Path]

    @property
    def delivery(self) -> int:
        return self.rank.number

    @property
    def day(self) -> date:
        return self.rank.day

    @cached_property
    def measured(self) -> Measures:
        return self.measures()


@dataclass(frozen=True)
class Baseline(Generic[T]):
    """One statistic of each of the last accepted deliveries, oldest first."""

    entries: Sequence[tuple[Observed, T]]

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def values(self) -> list[T]:
        return [value for _, value in self.entries]

    @property
    def last(self) -> T:
        return self.entries[-1][1]

    @property
    def last_delivery(self) -> Observed:
        return self.entries[-1][0]

    def select(self, part: Callable[[T], U | None]) -> "Baseline[U]":
        """A part of the statistic, from the deliveries that have it."""
        return Baseline([(seen, found) for seen, value in self.entries if (found := part(value)) is not None])

    def is_anomaly(self, differs: Callable[[T], bool]) -> bool:
        """Whether a delivery differs from the last one, from most, and from the latest that a person released.

        The last one allows for growth, the majority for one odd delivery, and the release for a question answered.
        """
        if not self.entries or not differs(self.last):
            return False
        released = [value for seen, value in self.entries if seen.released]
        return all(map(differs, released[-1:])) and is_majority([differs(value) for value in self.values])


@dataclass(frozen=True)
class ComparedField:
    """One field of the delivery that is being judged."""

    db: Engine
    delivery: Observed
    spec: Spec
    name: str
    column: str | None
    now: FieldMeasures
    baseline: Baseline[FieldMeasures]
    limits: Thresholds
    table: str = ""
    """Holds the rows that `now` measures, if they are only some of the delivery's."""

    @property
    def label(self) -> str:
        return f"'{self.column or self.name}'"

    @property
    def earlier_nonzero_numbers(self) -> Baseline[Numbers]:
        return self.baseline.select(lambda before: before.numbers if before.nonzero else None)

    def finding(
        self, kind: str, severity: Severity, says: str, *, expected: str, seen: str, cause: str, rows: str = ""
    ) -> Finding:
        """`says` follows the column's name. `rows` is a condition on `cell` that picks the examples."""
        return Finding(
            kind=kind,
            severity=severity,
            summary=f"{self.label} {says}.",
            column=self.column,
            field=self.name,
            expected=expected,
            seen=seen,
            cause=cause,
            examples=self._examples(rows) if rows and kind not in self.limits.ignore else (),
        )

    def _examples(self, condition: str) -> tuple[Example, ...]:
        text = "st_astext(st_geomfromwkb(cell))" if self.now.type == "geometry" else "cell::VARCHAR"
        field = self.spec.contract.by_name[self.name]
        if field.is_exact and field.scale is None:
            text = plain_decimal("cell")
        rows = self.table or parquet(self.delivery.typed())
        query = f"""
            WITH cells AS (SELECT _sheet, _row_number, {identifier(self.name)} AS cell FROM {rows}),
            picked AS (FROM cells WHERE {condition} ORDER BY _sheet, _row_number LIMIT {EXAMPLES})
            SELECT _sheet, _row_number, left({text}, {_EXAMPLE_LENGTH}) FROM picked ORDER BY _sheet, _row_number"""
        found = self.db.execute(query).fetchall()
        return tuple(Example(sheet=sheet, row=row, value=value) for sheet, row, value in found)
