"""One row of a table that has been taken out of Arrow, to be examined in Python."""

from dataclasses import dataclass
from functools import cached_property

from schemagate_dagster.domain.findings import Example
from schemagate_dagster.reading.grids import words
from schemagate_dagster.reading.grids.cells import VALUE_TYPES, CellType, Row, cell_type, filled

_MOST_WORDS_IN_A_NAME = 4
"""A cell with more words is a sentence."""

# Characters. An example must fit on a line or two of a terminal.
_SHOWN_OF_CELL = 60
_SHOWN_OF_ROW = 200


@dataclass(frozen=True, eq=False)
class Line:
    """A row that is not blank."""

    cells: Row
    number: int
    after_blank: bool = False
    fault: str | None = None
    overflow: Row = ()
    """Its cells beyond the header's width."""

    @cached_property
    def filled(self) -> list[int]:
        return filled(self.cells)

    @cached_property
    def types(self) -> list[CellType]:
        return [cell_type(cell) for cell in self.cells]

    @cached_property
    def texts(self) -> list[str]:
        return [cell.strip() for cell in (*self.cells, *self.overflow) if cell_type(cell) is CellType.TEXT]

    @cached_property
    def label(self) -> str:
        return words.label_of(*self.texts)

    @cached_property
    def cell_labels(self) -> list[str]:
        """Kept, since each row that may be a total is compared with the same sample."""
        return [words.label_of(cell.strip()) for cell in self.cells]

    @property
    def has_number_or_date(self) -> bool:
        return any(kind in VALUE_TYPES for kind in self.types)

    @property
    def is_one_text(self) -> bool:
        return len(self.filled) == len(self.texts) == 1

    @property
    def is_prose(self) -> bool:
        """One cell, a key with its value, or a sentence, which the delimiter may have cut."""
        cells = [self.cells[at] for at in self.filled]
        is_cut_at_commas = all(cell.startswith(" ") for cell in cells[1:])
        if is_cut_at_commas or cells[0].rstrip().endswith(":"):
            return True
        return any(len(cell.split()) > _MOST_WORDS_IN_A_NAME for cell in cells)

    @property
    def text(self) -> str:
        return " ".join(" ".join((*self.cells, *self.overflow)).split())

    def example(self, sheet: str | None) -> Example:
        cells = (cell.strip()[:_SHOWN_OF_CELL] for cell in (*self.cells, *self.overflow) if cell.strip())
        return Example(row=self.number, sheet=sheet, value=" | ".join(cells)[:_SHOWN_OF_ROW])
