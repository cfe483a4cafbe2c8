"""Writing a correction. It changes no row until a second person approves it."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.corrections import Correction, Edit, Place, place_named
from schemagate_dagster.domain.errors import Invalid, NotFound, Refused
from schemagate_dagster.domain.events import CorrectionDrafted, CorrectionWithdrawn
from schemagate_dagster.domain.masking import has_shape
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.people.access import deciding
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps.checking import check
from schemagate_dagster.pipeline.steps.mending import SentRows

MOST_ROWS = 20_000
"""Nobody can review more. A fault in so many rows is one for a rule of the spec."""


@dataclass(frozen=True)
class Change:
    """What a person asks for in one row."""

    row: int
    sheet: str | None = None
    cells: Mapping[str, str | None] = field(default_factory=dict)
    """By header or field. An empty text empties the cell."""
    action: Literal["skip", "keep", "undo"] | None = None
    join: str | None = None
    """A column whose cell delimiters have cut up. It takes back all the fields too many."""
    remove: str | None = None
    """A column whose cell is the field too many. The cells after it move left."""


@dataclass(frozen=True)
class Everywhere:
    """The same cells for every row that has `text` in `column`."""

    column: str
    text: str
    cells: Mapping[str, str | None]


def correct(
    project: Project,
    actor: Actor,
    number: int,
    changes: Sequence[Change | Everywhere],
    reason: str,
    seen: str | None = None,
) -> None:
    """Adds to the pending correction. `seen` is the digest of the newest one that the author saw, or empty for none."""
    feed = project.feed_of_delivery(number)
    with deciding(project, actor, "reviewer", feed) as journal:
        state, delivery = journal.state, journal.state.delivery(number)
        require_standing(state, delivery)
        if state.status(delivery) is DeliveryStatus.WAITING:
            check(project, actor, feed, number)
        sent, corrections = SentRows.of(project, state, number), delivery.corrections
        newest = corrections.newest.digest if corrections.newest else ""
        if seen not in (None, newest):
            raise Refused(f"Someone has changed the correction of delivery {number} meanwhile. Look at it again.")
        in_force, before = sent.edits(corrections.in_force), sent.edits(newest)
        known = {place: edit.undone() for place, edit in in_force.items()} | before
        edits = {place: edit for place, edit in _changed(sent, known, changes).items() if not edit.changes_nothing}
        if len(edits) > MOST_ROWS:
            raise Invalid(f"A correction takes up to {MOST_ROWS:,} rows. For more, add a rule to a new spec.")
        if edits == before:
            raise Invalid(f"That changes nothing in delivery {number}: the rows already stand so.")
        if edits == in_force:
            journal.record(actor, CorrectionWithdrawn(delivery=number, correction=newest, reason=reason))
            return
        ordered = tuple(sorted(edits.values(), key=lambda edit: (edit.sheet or "", edit.row)))
        digest = project.archive.add_model(Correction(delivery=number, edits=ordered, salt=secrets.token_hex(16)))
        rows = sum(edits.get(place) != before.get(place) for place in edits.keys() | before.keys())
        journal.record(actor, CorrectionDrafted(delivery=number, correction=digest, rows=rows, reason=reason))


def require_standing(state: FeedState, delivery: Delivery) -> None:
    if (delivery.dismissed or delivery.retracted) and not delivery.purged:
        raise Refused(
            f"Delivery {delivery.number} is {state.status(delivery)}, so its corrections stay as they are.",
            Suggestion(f"restore {delivery.number} --reason TEXT", "first"),
        )


def _changed(sent: SentRows, known: Mapping[Place, Edit], changes: Sequence[Change | Everywhere]) -> dict[Place, Edit]:
    placed = [((sent.sheet(each.sheet), each.row), each) for each in _by_row(sent, known, changes)]
    edits = sent.at([place for place, _ in placed]) | dict(known)
    for place, change in placed:
        if place not in edits:
            raise NotFound(
                f"The table in {sent.delivery.file} has no {place_named(place)}. "
                "Rows are numbered as in the file, where the header and any titles count too."
            )
        edits[place] = _edited(sent, edits[place], change)
    return edits


def _by_row(sent: SentRows, known: Mapping[Place, Edit], changes: Sequence[Change | Everywhere]) -> Iterator[Change]:
    for change in changes:
        if isinstance(change, Change):
            yield change
            continue
        column = sent.column(change.column)
        rows = {edit.place: edit for edit in sent.having(column, change.text, MOST_ROWS + 1)}
        rows |= {place: edit for place, edit in known.items() if column in edit.cells or place in rows}
        found = [edit for edit in rows.values() if (edit.now.get(column) or "").strip() == change.text.strip()]
        if not found:
            raise NotFound(f"No row of {sent.delivery.file} has that value in '{column}'. Case and signs count.")
        yield from (Change(edit.row, edit.sheet, change.cells) for edit in found if edit.action != "skip")


def _edited(sent: SentRows, edit: Edit, change: Change) -> Edit:
    if change.action == "undo":
        return edit.undone()
    if change.action == "skip":
        return edit.undone().but(action="skip")
    if change.join or change.remove:
        edit = _moved_left(sent, edit, change)
    now = edit.now | {sent.column(name): _storable(text) for name, text in change.cells.items()}
    cells = {name: text for name, text in now.items() if text != edit.was.get(name)}
    _refuse_shapes(sent, edit, cells)
    # Whoever sets a cell of a broken row has said where its cells belong.
    is_kept = change.action == "keep" or edit.action == "keep" or edit.was_broken
    return edit.but(cells=cells, action="keep" if is_kept else None)


def _refuse_shapes(sent: SentRows, edit: Edit, cells: Mapping[str, str | None]) -> None:
    """The approver sees only shapes too, so nobody would notice one that is published in place of its value."""
    for name, text in cells.items():
        if text and text != edit.now.get(name) and has_shape(text) and sent.hides(edit, name):
            raise Invalid(
                f"The new '{name}' in {place_named(edit.place)} has the xxx or # of a masked cell, not its value. "
                "Type the whole value. In a row with a field too many, join two cells or remove one instead."
            )


def _moved_left(sent: SentRows, edit: Edit, change: Change) -> Edit:
    if not edit.was_broken:
        raise Invalid(f"There is no field too many in {place_named(edit.place)}. Set its cells with COLUMN=VALUE.")
    names, at = sent.names, sent.names.index(sent.column(change.join or change.remove or ""))
    cells = [*(edit.now.get(name) for name in names), *(edit.unplaced or [None])]
    delimiter = sent.staged.profile.layout.detected.delimiter or " "
    surplus = len(cells) - len(names) if change.join else 1
    joined = delimiter.join(cell or "" for cell in cells[at : at + 1 + surplus])
    cells[at : at + 1 + surplus] = [joined if change.join else cells[at + 1]]
    return edit.but(cells=dict(zip(names, cells, strict=False)), unplaced=edit.unplaced[surplus:])


def _storable(text: str | None) -> str | None:
    try:
        (text or "").encode()
    except UnicodeEncodeError:
        raise Invalid("A new value holds bytes that are not text. Type it again.") from None
    return text or None
