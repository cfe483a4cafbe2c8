"""A correction: edits to the text of one delivery. The sender's file never changes."""

from collections.abc import Sequence
from typing import Literal

from schemagate_dagster.domain.model import Model, Stored

CORRECTED = "_corrected"
LEFT_OUT = "left out by a correction"
Place = tuple[str | None, int]
"""A row's sheet and number."""


class Edit(Model):
    """All that is changed in one of the sender's rows."""

    row: int
    sheet: str | None = None
    cells: dict[str, str | None] = {}
    """The new text, by column."""
    action: Literal["skip", "keep"] | None = None
    """`keep` makes it a data row as its cells stand, whatever the reader made of it."""
    was: dict[str, str | None] = {}
    """The whole row as it was sent."""
    overflow: tuple[str, ...] = ()
    """The cells that were sent past the header's width."""
    unplaced: tuple[str, ...] = ()
    """Those of them that have found no column, and are lost if the row is kept."""
    was_broken: bool = False
    """The reader could not place its cells."""
    was_set_aside: bool = False
    """The reader skipped it or doubted it, as it does a note or a total."""

    @property
    def place(self) -> Place:
        return self.sheet, self.row

    @property
    def now(self) -> dict[str, str | None]:
        return self.was | self.cells

    @property
    def was_record(self) -> bool:
        """If not, any of its cells may hold what belongs in another column."""
        return not (self.was_broken or self.was_set_aside)

    @property
    def changes_nothing(self) -> bool:
        return not (self.cells or self.action)

    def undone(self) -> "Edit":
        return self.but(cells={}, action=None, unplaced=self.overflow)


class Correction(Stored):
    """Kept in the archive, not the log, because it quotes cells. It holds the edits of earlier corrections too."""

    delivery: int
    edits: tuple[Edit, ...]
    salt: str
    """The hash is in the log for good, and must not let a purged cell be guessed."""


def place_named(place: Place) -> str:
    sheet, row = place
    return f"row {row} of '{sheet}'" if sheet else f"row {row}"


def inside(member: str, edits: Sequence[Edit]) -> list[Edit]:
    """Those for one member of a zip, under the names that its sheets have in it."""
    own = (edit for edit in edits if edit.sheet and f"{edit.sheet}/".startswith(f"{member}/"))
    return [edit.but(sheet=(edit.sheet or "")[len(member) + 1 :] or None) for edit in own]
