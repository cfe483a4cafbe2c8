"""Writes tables of one layout as one staged file."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from schemagate_dagster.domain.findings import Example, Finding, Severity
from schemagate_dagster.domain.layout import CellKind, Column, Layout, header_key
from schemagate_dagster.domain.questions import Question
from schemagate_dagster.domain.units import stated_in
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.reading import crosstab
from schemagate_dagster.reading.batches import Batch, prefetched
from schemagate_dagster.reading.edits import Editor, report_unapplied
from schemagate_dagster.reading.formats.sheets import found_table
from schemagate_dagster.reading.grids.words import label_of
from schemagate_dagster.reading.job import Job
from schemagate_dagster.reading.table import EXAMPLES, Fault, Table, in_range

_MISSING_VALUE_CODE = re.compile(r"(?<![\w.,/:-])(?:-\d+|9{2,})(?:\.\d+)?(?![\w/:-])")
"""Such as -1 or 999, which a title or a note may declare."""

# A row group has about as many rows as one of DuckDB's, unless they would take too much memory.
_GROUP_ROWS = 120_000
_GROUP_BYTES = 2**25

_DICTIONARY_BYTES = 2**17
"""A column with more distinct text than this gains little from a dictionary."""


def write(job: Job, tables: Sequence[Table], out: Path) -> Layout:
    first = tables[0]
    columns = _merged_columns(tables)
    editors = {t: Editor(job.edits, t.sheet, {at: column.name for at, column in t.columns.items()}) for t in tables}
    batches = ((table.sheet, batch) for table in tables for batch in _finished(table, list(columns), editors[table]))
    staged, cross_tab = list(columns.values()), None
    if unpivot := job.options.unpivot:
        unpivoter = crosstab.Unpivoter(staged, unpivot)
        staged = unpivoter.columns
        batches = ((sheet, part) for sheet, batch in batches for part in unpivoter.apply(batch))
    else:
        cross_tab = crosstab.proposed(staged)
    tally = _Tally(watches_text=bool(job.unknown_text))
    _write_parquet(out, _schema(len(staged)), batches, tally)
    sheets = tuple(table.sheet for table in tables if table.sheet is not None)
    captions = [caption for table in tables for caption in table.captions]
    questions = {question.key: question for table in reversed(tables) for question in table.questions}.values()
    # A proposal answers what is obvious. A load answers nothing.
    asked = [question.finding(_severity(question)) for question in questions if not (job.guesser and question.answer)]
    unapplied = report_unapplied(job.edits, {place for editor in editors.values() for place in editor.applied})
    return Layout(
        format=first.format,
        columns=tuple(staged),
        rows=tally.rows,
        skipped=tally.skipped,
        faulty=sum(tally.faults.values()),
        sheets=sheets,
        detected=first.detected.but(sheets=() if first.detected.layer else sheets, unpivot=unpivot),
        notes=tuple(f"{table.sheet}: {note}" if len(tables) > 1 else note for table in tables for note in table.notes),
        findings=(*(finding for table in tables for finding in table.findings), *asked, *unapplied, *tally.findings()),
        units=stated_in(captions),
        cross_tab=cross_tab,
        counts_from_1904=first.counts_from_1904,
        tables=(found_table(tables), *first.others),
        questions=tuple(questions),
        rules_used=tuple(use for table in tables for use in table.rules_used.values()),
        footnotes=tuple(label_of(note) for table in tables for note in table.footnotes),
        declared_numbers=tuple(dict.fromkeys(_MISSING_VALUE_CODE.findall(" ".join(captions)))),
        unknown_text=b" ".join(job.unknown_text).decode("latin-1"),
        unknown_text_columns=tuple(staged[at].name for at in sorted(tally.beyond_ascii)),
    )


def _write_parquet(out: Path, schema: pa.Schema, batches: Iterator[tuple[str | None, Batch]], tally: "_Tally") -> None:
    with pq.ParquetWriter(
        out,
        schema,
        use_dictionary=[name for name in schema.names if name != "_row_number"],
        dictionary_pagesize_limit=_DICTIONARY_BYTES,
        write_statistics=["_row_number", "_skip", "_fault"],
        store_schema=False,
    ) as writer:
        group: list[pa.RecordBatch] = []
        for sheet, batch in prefetched(batches):
            tally.add(sheet, batch)
            group.append(_record_batch(schema, sheet, batch))
            if sum(map(len, group)) >= _GROUP_ROWS or sum(rows.nbytes for rows in group) > _GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group = []
        if group:
            writer.write_table(pa.Table.from_batches(group))


def _severity(question: Question) -> Severity:
    """A release leaves out the rows in question. That settles nothing if the question is about all of them."""
    rule = question.choices[0].row_rule
    return Severity.VALUES if rule and rule.kind != "second-line" else Severity.SHAPE


def _merged_columns(tables: Sequence[Table]) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for table in tables:
        for column in table.columns.values():
            columns.setdefault(header_key(column.name), column)
    return columns


def _schema(width: int) -> pa.Schema:
    return pa.schema(
        [
            *((f"c{at}", pa.string()) for at in range(width)),
            ("_sheet", pa.string()),
            ("_row_number", pa.int64()),
            ("_kinds", pa.string()),
            ("_skip", pa.string()),
            ("_fault", pa.string()),
            ("_overflow", pa.list_(pa.string())),
        ]
    )


def _record_batch(schema: pa.Schema, sheet: str | None, batch: Batch) -> pa.RecordBatch:
    sheets = pa.repeat(pa.scalar(sheet, pa.string()), len(batch))
    arrays = [*batch.cells, sheets, batch.numbers, batch.kinds, batch.skips, batch.faults, batch.overflow]
    typed = zip(arrays, schema.types, strict=True)
    filled = [pa.nulls(len(batch), kind) if array is None else array for array, kind in typed]
    return pa.record_batch(filled, schema=schema)


def _finished(table: Table, keys: list[str], editor: Editor) -> Iterator[Batch]:
    """The table's rows with their verdicts, and with their columns in the order of `keys`."""
    own = {header_key(column.name): at for at, column in table.columns.items()}
    width = max(table.columns, default=0) + 1
    places = [own.get(key, width) for key in keys]  # past the last column, all is empty
    numbers, reasons = pa.array(list(table.skips), pa.int64()), pa.array(list(table.skips.values()), pa.string())
    in_question = pa.array(list(table.faults), pa.int64())
    for batch in table.spool.batches(width):
        nothing = pa.nulls(len(batch), pa.string())
        skips = nothing if batch.skips is None else batch.skips
        faults = nothing if batch.faults is None else batch.faults
        if table.skips:
            skips = pc.coalesce(skips, reasons.take(pc.index_in(batch.numbers, numbers)))
        for start, end, reason in table.skip_spans:
            skips = _marked(skips, in_range(batch, start, end), reason)
        if table.faults:
            faults = pc.if_else(pc.is_in(batch.numbers, in_question), str(Fault.IN_QUESTION), faults)
        for start, end, fault in table.fault_spans:
            faults = pc.if_else(in_range(batch, start, end), str(fault), faults)
        if table.least_fields and batch.fields is not None:
            faults = _marked(faults, pc.less(batch.fields, table.least_fields), Fault.MISSING_FIELD)
        batch.skips, batch.faults = skips, pc.if_else(skips.is_null(), faults, nothing)
        editor.apply(batch)
        batch.cells = [batch.cells[at] if at < width else nothing for at in places]
        if batch.kinds is not None:
            batch.kinds = _rearranged(batch.kinds, [at if at < width else -1 for at in places])
        yield batch


def _marked(marks: pa.Array, where: pa.Array, reason: str) -> pa.Array:
    return pc.if_else(pc.and_(where, marks.is_null()), str(reason), marks)


def _rearranged(kinds: pa.Array, places: list[int]) -> pa.Array:
    coded = pc.dictionary_encode(kinds)
    patterns = [
        "".join(old[at] if 0 <= at < len(old) else CellKind.TEXT for at in places)
        for old in coded.dictionary.to_pylist()
    ]
    return pa.array(patterns, pa.string()).take(coded.indices)


class _Tally:
    """Counts the rows as they are written. It can also note the columns whose text depends on a code page."""

    def __init__(self, watches_text: bool) -> None:
        self.watches_text = watches_text
        self.beyond_ascii: set[int] = set()
        self.rows = self.skipped = 0
        self.faults: dict[Fault, int] = {}
        self.examples: dict[Fault, list[Example]] = {}

    def add(self, sheet: str | None, batch: Batch) -> None:
        assert batch.skips is not None and batch.faults is not None
        self.rows += len(batch)
        self.skipped += len(batch) - batch.skips.null_count
        if self.watches_text:
            is_data = batch.skips.is_null()
            for at, cells in enumerate(batch.cells):
                if at not in self.beyond_ascii and pc.string_is_ascii(cells).filter(is_data).false_count:
                    self.beyond_ascii.add(at)
        for text in pc.unique(batch.faults.drop_null()).to_pylist():
            fault, numbers = Fault(text), batch.numbers.filter(pc.equal(batch.faults, text))
            self.faults[fault] = self.faults.get(fault, 0) + len(numbers)
            examples = self.examples.setdefault(fault, [])
            examples += [Example(row=row, sheet=sheet) for row in numbers[: EXAMPLES - len(examples)].to_pylist()]

    def findings(self) -> Iterator[Finding]:
        for fault, count in self.faults.items():
            if fault is Fault.IN_QUESTION:
                continue  # the question has its own finding
            examples = self.examples[fault]
            others = f" The same goes for {counted(count - 1, 'other row')}." if count > 1 else ""
            yield Finding(
                kind=fault.name.lower().replace("_", "-"),
                severity=Severity.VALUES,
                summary=f"Row {examples[0].row} cannot be read: {fault}.{others}",
                examples=tuple(examples),
            )
