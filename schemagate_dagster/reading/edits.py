"""Applies a correction's edits to a table's rows. Applying them twice changes nothing more."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from schemagate_dagster.domain.corrections import LEFT_OUT, Edit, Place, place_named
from schemagate_dagster.domain.findings import Example, Finding, Severity
from schemagate_dagster.domain.layout import CellKind, header_key
from schemagate_dagster.reading.batches import Batch


class Editor:
    """For one sheet. `names` are those of its columns, by their place in a batch."""

    def __init__(self, edits: Sequence[Edit], sheet: str | None, names: Mapping[int, str]) -> None:
        self._places = {header_key(name): at for at, name in names.items()}
        self._edits = {edit.row: edit for edit in edits if edit.sheet == sheet and self._has_columns(edit)}
        self._numbers = pa.array(list(self._edits), pa.int64())
        self.kept = {row for row, edit in self._edits.items() if edit.action == "keep"}
        self.applied: set[Place] = set()

    def _has_columns(self, edit: Edit) -> bool:
        return all(header_key(name) in self._places for name in edit.cells)

    def apply(self, batch: Batch) -> None:
        if not self._edits:
            return
        is_edited = pc.is_in(batch.numbers, self._numbers)
        if not is_edited.true_count:
            return
        edits = [self._edits[number] for number in batch.numbers.filter(is_edited).to_pylist()]
        self.applied.update(edit.place for edit in edits)
        placed = [{self._places[header_key(name)]: text for name, text in edit.cells.items()} for edit in edits]

        def old(array: pa.Array) -> list[str | None]:
            return list(array.filter(is_edited).to_pylist())

        def put(array: pa.Array, texts: Sequence[str | None]) -> pa.Array:
            return pc.replace_with_mask(array, is_edited, pa.array(texts, array.type))

        for at in {at for cells in placed for at in cells}:
            texts = [cells.get(at, text) for cells, text in zip(placed, old(batch.cells[at]), strict=True)]
            batch.cells[at] = put(batch.cells[at], texts)
        if batch.kinds is not None:
            batch.kinds = put(batch.kinds, list(map(_as_text, old(batch.kinds), placed)))
        skips = pa.nulls(len(batch), pa.string()) if batch.skips is None else batch.skips
        batch.skips = put(skips, list(map(_skip_reason, edits, old(skips))))
        if batch.faults is not None:
            faults = zip(edits, old(batch.faults), strict=True)
            batch.faults = put(batch.faults, [None if edit.action else fault for edit, fault in faults])
        if batch.overflow is not None:
            is_kept = pc.is_in(batch.numbers, pa.array(list(self.kept), pa.int64()))
            batch.overflow = pc.if_else(is_kept, pa.scalar(None, batch.overflow.type), batch.overflow)


def report_unapplied(edits: Sequence[Edit], applied: Collection[Place]) -> Iterator[Finding]:
    """Under another reading, an edited row or column may be gone. The file must not load without the edit."""
    if lost := next((edit for edit in edits if edit.place not in applied), None):
        yield Finding(
            kind="correction-misfit",
            severity=Severity.VALUES,
            summary=f"The correction of {place_named(lost.place)} does not fit the file as it is read now.",
            examples=(Example(row=lost.row, sheet=lost.sheet),),
            cause="The row, or an edited column, is no longer in the table. Withdraw the correction.",
        )


def _skip_reason(edit: Edit, before: str | None) -> str | None:
    if edit.action == "skip":
        return LEFT_OUT
    return None if edit.action == "keep" else before


def _as_text(kinds: str | None, places: Collection[int]) -> str | None:
    """What a person has typed is text, whatever the cell was."""
    return kinds and "".join(CellKind.TEXT if at in places else kind for at, kind in enumerate(kinds))
