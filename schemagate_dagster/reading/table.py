"""A table between reading and staging: its rows wait on disk while the whole of it is judged."""

import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.findings import Example, Finding, Severity
from schemagate_dagster.domain.layout import CellKind, Column, Limits, ReadOptions, header_key
from schemagate_dagster.engine import Engine

BATCH_CELLS = 400_000
T = TypeVar("T")


class NoTable(Unreadable):
    """It holds nothing like a table, as against a table that cannot be read. Beside others it is only left out."""


class Fault(StrEnum):
    """Why a record cannot be loaded. The name, in lower case, is the kind of the finding."""

    EXTRA_FIELD = "it has more fields than the header, so its cells cannot be placed"
    MISSING_FIELD = "it has fewer fields than the header, so its cells cannot be placed"
    UNCLOSED_QUOTE = "a quote opens and does not close where a field ends"
    CUT_OFF = "the file ends in the middle of it"
    BAD_BYTES = "it holds bytes that are not in the file's encoding"
    BAD_RECORD = "it is not a valid JSON record"
    BAD_GEOMETRY = "its geometry is malformed"
    HEADER_CHANGED = "it is under a second header that differs from the first"
    ANOTHER_TABLE = "it is in another table below the first, and needs a file or sheet of its own"


@dataclass(frozen=True)
class Job:
    """What every reader needs."""

    db: Engine
    options: ReadOptions
    limits: Limits
    scratch: Path
    depth: int = 0
    """How many archives the file is inside."""

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def within(self, limit: str, seen: int, what: str) -> None:
        allowed = getattr(self.limits, limit)
        if seen > allowed:
            raise Unreadable(
                f"{what} passes the limit of {allowed:,}. If that is intended, raise limits.{limit} in schemagate.yaml."
            )


@dataclass
class Batch:
    """Some rows, column by column."""

    cells: list[pa.Array]
    numbers: pa.Array
    kinds: pa.Array | None = None
    skips: pa.Array | None = None
    faults: pa.Array | None = None
    overflow: pa.Array | None = None
    fields: pa.Array | None = None
    """How many fields each line had, in a text file."""

    def __len__(self) -> int:
        return len(self.numbers)


_BESIDE_CELLS = ("numbers", "kinds", "skips", "faults", "overflow", "fields")


class Spool:
    """Batches in a temporary file, to be read any number of times. Later ones may be wider."""

    def __init__(self, job: Job) -> None:
        self._path = job.folder() / "spool"
        self._sizes: list[int] = []

    def add(self, batch: Batch) -> None:
        if not len(batch):
            return
        arrays = {str(at): cells for at, cells in enumerate(batch.cells)}
        arrays |= {name: array for name in _BESIDE_CELLS if (array := getattr(batch, name)) is not None}
        rows = pa.record_batch(arrays)
        with pa.OSFile(str(self._path), "ab") as file, pa.ipc.new_stream(file, rows.schema) as writer:
            writer.write_batch(rows)
        self._sizes.append(self._path.stat().st_size)

    def batches(self, width: int) -> Iterator[Batch]:
        for start in [0, *self._sizes][:-1]:
            with pa.OSFile(str(self._path)) as file:
                file.seek(start)
                rows = pa.ipc.open_stream(file).read_next_batch()
            arrays = dict(zip(rows.schema.names, rows.columns, strict=True))
            empty = pa.nulls(len(rows), pa.string())
            cells = [arrays.get(str(at), empty) for at in range(width)]
            yield Batch(cells, **{name: arrays.get(name) for name in _BESIDE_CELLS})


@dataclass
class Table:
    format: str
    spool: Spool
    sheet: str | None = None
    columns: dict[int, Column] = field(default_factory=dict)
    """By their place in the spool."""
    rows: int = 0
    """Those that are not blank."""
    skips: dict[int, str] = field(default_factory=dict)
    """By row number."""
    skip_from: tuple[int, str] | None = None
    fault_from: tuple[int, Fault] | None = None
    least_fields: int = 0
    """A line with fewer is at fault."""
    counts_from_1904: bool = False
    detected: ReadOptions = field(default_factory=ReadOptions)
    notes: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @property
    def keys(self) -> frozenset[str]:
        """Its layout: the columns that have a header, or all of them if none has."""
        headed = [column for column in self.columns.values() if column.header.strip()]
        return frozenset(header_key(column.name) for column in headed or self.columns.values())

    def report(self, kind: str, severity: Severity, summary: str, row: int | None = None, **details: Any) -> None:
        examples = (Example(row=row, sheet=self.sheet),) if row else ()
        self.findings.append(Finding(kind=kind, severity=severity, summary=summary, examples=examples, **details))


def ahead(items: Iterator[T]) -> Iterator[T]:
    """Makes each next item on another thread while this one is used. Arrow works without the interpreter's lock."""
    with ThreadPoolExecutor(1) as pool:
        item = next(items, None)
        while item is not None:
            coming = pool.submit(next, items, None)
            yield item
            item = coming.result()


def texts(cells: Sequence[str | None]) -> pa.Array:
    return pa.array([cell or None for cell in cells], pa.string())


def numbered(first: int, count: int) -> pa.Array:
    return pa.arange(first, first + count)


Cell = tuple[str, CellKind]
EMPTY: Cell = ("", CellKind.TEXT)


def typed_batch(rows: Sequence[Sequence[Cell]], numbers: Sequence[int], width: int) -> Batch:
    full = [[*row, *[EMPTY] * (width - len(row))] for row in rows]
    return Batch(
        cells=[texts([text for text, _ in column]) for column in zip(*full, strict=True)],
        numbers=pa.array(numbers, pa.int64()),
        kinds=pa.array(["".join([kind for _, kind in row]) for row in full], pa.string()),
    )


def named(headers: Sequence[str]) -> list[Column]:
    """Columns with unique names.

    Those without a header are counted among themselves, so that a new column elsewhere does not rename them.
    """
    stem = "unnamed" if any(header_key(header) for header in headers) else "column"
    written = {header_key(header) for header in headers}
    taken: set[str] = set()
    copies: dict[str, int] = {}
    columns = []
    for header in headers:
        name = base = " ".join(header.split())
        key = header_key(header)
        while not (own := header_key(name)) or own in taken or (own != key and own in written):
            copies[key] = copies.get(key, 1 if key else 0) + 1
            name = f"{base if key else stem}_{copies[key]}"
        taken.add(own)
        columns.append(Column(name=name, header=header))
    return columns
