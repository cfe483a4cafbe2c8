"""Rows on their way through a reader, column by column, and the file in which they wait."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import pyarrow as pa

from schemagate_dagster.domain.layout import CellKind
from schemagate_dagster.reading.job import Job

BATCH_CELLS = 400_000
"""Enough that Arrow does the work, and few enough that several batches fit in memory."""
_THREADS = 2
"""Each holds a batch in memory, and the one thread that takes their results keeps up with no more."""

T = TypeVar("T")
R = TypeVar("R")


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
        self._ends: list[int] = []

    def add(self, batch: Batch) -> None:
        if not len(batch):
            return
        arrays = {str(at): cells for at, cells in enumerate(batch.cells)}
        arrays |= {name: array for name in _BESIDE_CELLS if (array := getattr(batch, name)) is not None}
        rows = pa.record_batch(arrays)
        with pa.OSFile(str(self._path), "ab") as file, pa.ipc.new_stream(file, rows.schema) as writer:
            writer.write_batch(rows)
        self._ends.append(self._path.stat().st_size)

    def batches(self, width: int) -> Iterator[Batch]:
        for start in [0, *self._ends][:-1]:
            with pa.OSFile(str(self._path)) as file:
                file.seek(start)
                rows = pa.ipc.open_stream(file).read_next_batch()
            arrays = dict(zip(rows.schema.names, rows.columns, strict=True))
            empty = pa.nulls(len(rows), pa.string())
            cells = [arrays.get(str(at), empty) for at in range(width)]
            yield Batch(cells, **{name: arrays.get(name) for name in _BESIDE_CELLS})


def prefetched(items: Iterator[T]) -> Iterator[T]:
    """Makes each next item on another thread while this one is used. Arrow works without the interpreter's lock."""
    with ThreadPoolExecutor(1) as pool:
        item = next(items, None)
        while item is not None:
            coming = pool.submit(next, items, None)
            yield item
            item = coming.result()


def map_in_threads(work: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, R]]:
    """Each item in its turn, with the result of `work`, which other threads do a few items ahead."""
    waiting: deque[tuple[T, Future[R]]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for item in items:
            waiting.append((item, pool.submit(work, item)))
            if len(waiting) > _THREADS:
                oldest, future = waiting.popleft()
                yield oldest, future.result()
        for item, future in waiting:
            yield item, future.result()


def texts(cells: Sequence[str | None]) -> pa.Array:
    return pa.array([cell or None for cell in cells], pa.string())


def numbered(first: int, count: int) -> pa.Array:
    return pa.arange(first, first + count)


Cell = tuple[str, CellKind]
EMPTY: Cell = ("", CellKind.TEXT)
