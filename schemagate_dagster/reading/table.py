"""A table between reading and staging: its rows wait on disk while the whole of it is judged."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from schemagate_dagster.domain.findings import Example, Finding, Severity
from schemagate_dagster.domain.layout import Column, FoundTable, ReadOptions, RuleUse, header_key
from schemagate_dagster.domain.questions import Question
from schemagate_dagster.domain.reading_rules import RowRule
from schemagate_dagster.reading.batches import Batch, Spool

EXAMPLES = 5
"""How many rows a finding or a question shows."""
END = 2**62
"""Past the last row."""


class Fault(StrEnum):
    """Why a row cannot be loaded. The name, in lower case, is the kind of the finding, so it must not change."""

    EXTRA_FIELD = "it has more fields than the header, so its cells cannot be placed"
    MISSING_FIELD = "it has fewer fields than the header, so its cells cannot be placed"
    UNCLOSED_QUOTE = "a quote opens and does not close where a field ends"
    CUT_OFF = "the file ends in the middle of it"
    BAD_BYTES = "it holds bytes that are not in the file's encoding"
    BAD_RECORD = "it is not a valid JSON record"
    BAD_GEOMETRY = "its geometry is malformed or curved"
    HEADER_CHANGED = "it is under a second header that differs from the first"
    STRAY_LINE = "it is like the second line of a data row, but no first line is above it"
    IN_QUESTION = "it may not be a data row, and the spec does not say"


@dataclass(eq=False)
class Table:
    format: str
    spool: Spool
    sheet: str | None = None
    columns: dict[int, Column] = field(default_factory=dict)
    """By their place in the spool."""
    rows: int = 0
    """Those that are not blank."""
    skips: dict[int, str] = field(default_factory=dict)
    faults: dict[int, Fault] = field(default_factory=dict)
    """Both by row number."""
    skip_spans: list[tuple[int, int, str]] = field(default_factory=list)
    fault_spans: list[tuple[int, int, Fault]] = field(default_factory=list)
    """Both from a row up to, and without, another."""
    least_fields: int = 0
    """A line with fewer is faulty."""
    counts_from_1904: bool = False
    detected: ReadOptions = field(default_factory=ReadOptions)
    notes: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    captions: list[str] = field(default_factory=list)
    """Its titles and footnotes."""
    footnotes: list[str] = field(default_factory=list)
    first_row: Sequence[str] = ()
    questions: list[Question] = field(default_factory=list)
    rules_used: dict[RowRule, RuleUse] = field(default_factory=dict)
    others: list[FoundTable] = field(default_factory=list)
    """The file's other tables."""

    @property
    def data_rows(self) -> int:
        return self.rows - len(self.skips)

    @property
    def header_end(self) -> int:
        """How many rows come before the body."""
        return (self.detected.header_row or 0) + (self.detected.header_rows or 0)

    @property
    def keys(self) -> frozenset[str]:
        """Its layout: the columns that have a header, or all of them if none has."""
        headed = [column for column in self.columns.values() if column.header.strip()]
        return frozenset(header_key(column.name) for column in headed or self.columns.values())

    def is_set_aside(self, number: int) -> bool:
        """Whether the row is skipped, faulty or in question."""
        spans = (*self.skip_spans, *self.fault_spans)
        return number in self.skips or number in self.faults or any(start <= number < end for start, end, _ in spans)

    def may_be_data(self, batch: Batch) -> pa.Array:
        """For each row, whether it is neither blank nor set aside."""
        assert batch.skips is not None
        set_aside = pc.is_in(batch.numbers, pa.array([*self.skips, *self.faults], pa.int64()))
        for start, end, _ in (*self.skip_spans, *self.fault_spans):
            set_aside = pc.or_(set_aside, in_range(batch, start, end))
        return pc.and_not(batch.skips.is_null(), set_aside)

    def note_use(self, rule: RowRule, rows: int, examples: Sequence[Example]) -> None:
        use = self.rules_used.get(rule) or RuleUse(rule=rule, rows=0, examples=())
        self.rules_used[rule] = use.but(rows=use.rows + rows, examples=(*use.examples, *examples)[:EXAMPLES])

    def report(self, kind: str, severity: Severity, summary: str, row: int | None = None, **details: Any) -> None:
        examples = (Example(row=row, sheet=self.sheet),) if row else ()
        self.findings.append(Finding(kind=kind, severity=severity, summary=summary, examples=examples, **details))


def in_range(batch: Batch, start: int, end: int) -> pa.Array:
    return pc.and_(pc.greater_equal(batch.numbers, start), pc.less(batch.numbers, end))


def unique_columns(headers: Sequence[str]) -> list[Column]:
    """Columns with unique names.

    Those without a header are counted among themselves, so that a new column elsewhere does not rename them.
    """
    stem = "unnamed" if any(header_key(header) for header in headers) else "column"
    written = {header_key(header) for header in headers}
    taken: set[str] = set()
    copies = {"": 0}  # The first suffix is _2 for a repeated header, and _1 for a missing one.

    def is_free(name_key: str, own_key: str) -> bool:
        is_anothers_header = name_key != own_key and name_key in written
        return bool(name_key) and name_key not in taken and not is_anothers_header

    columns = []
    for header in headers:
        name = base = " ".join(header.split())
        key = header_key(header)
        while not is_free(header_key(name), key):
            copies[key] = copies.get(key, 1) + 1
            name = f"{base if key else stem}_{copies[key]}"
        taken.add(header_key(name))
        columns.append(Column(name=name, header=header))
    return columns
