"""A delivery's rejected or skipped rows as a grid to mend, and its correction for a second person to approve."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from starlette.responses import Response
from starlette.routing import Route

from schemagate_dagster.domain.corrections import Edit, Place
from schemagate_dagster.domain.errors import Invalid, NotFound
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.pipeline.decisions import bulk, editing, effects
from schemagate_dagster.pipeline.decisions.mended_report import changes_in
from schemagate_dagster.pipeline.steps.mending import Exclusion, SentRows, Trial
from schemagate_dagster.pipeline.views.corrections import Listing, correction_view, listed_rows, rows_numbered
from schemagate_dagster.pipeline.views.deliveries import delivery_view
from schemagate_dagster.web import uploads
from schemagate_dagster.web.visit import Visit, action, page, whole_number

_PAGE_ROWS, _PAGE_CELLS = 50, 2_000
_LONGEST_CELL = 300
"""A longer one, such as a shape, is shown cut. With `_PAGE_CELLS` this keeps a form within what the site accepts."""
_LISTINGS: dict[str, Listing] = {"rejected": "rejected", "skipped": "skipped", "row": "row"}
_ACTIONS: dict[str, Literal["skip", "keep", "undo"]] = {"skip": "skip", "keep": "keep", "undo": "undo"}


@dataclass(frozen=True)
class Cell:
    column: str
    text: str
    is_failing: bool
    is_edited: bool
    is_cut: bool


@dataclass(frozen=True)
class Line:
    edit: Edit
    cells: list[Cell]
    unplaced: str | None
    exclusion: Exclusion | None


def show(visit: Visit) -> Response:
    sent, (listing, number) = _sent(visit), _page(visit)
    correction = correction_view(sent, partial(_trial, visit, sent))
    count, lines = _lines(sent, listing, number, correction.trial if correction else None)
    return visit.render(
        "correction",
        view=delivery_view(visit.project, sent.state, sent.delivery.number),
        here=f"/deliveries/{sent.delivery.number}/correction",
        correction=correction,
        forecast=_forecast(visit, sent),
        names=sent.names,
        lines=lines,
        count=count,
        listing=listing,
        page=number,
        pages=1 if listing == "row" else math.ceil(count / _page_rows(sent)),
        may_review=visit.may("reviewer", sent.state.name) and not (sent.delivery.dismissed or sent.delivery.retracted),
        may_approve=correction is not None and correction.state.may_approve(visit.actor.name),
    )


def save(visit: Visit) -> Response:
    sent, (listing, number) = _sent(visit), _page(visit)
    changes = list(_changes(visit, _lines(sent, listing, number, None)[1]))
    rows = [change for change in changes if isinstance(change, editing.Change)]
    if not changes:
        raise Invalid("No cell was changed, so there is nothing to save.")
    editing.correct(visit.project, visit.actor, sent.delivery.number, changes, visit.reason(), visit.text("seen"))
    path = f"/deliveries/{sent.delivery.number}/correction/{listing}/{number}"
    return visit.done(
        path + (f"#row-{rows[-1].row}" if rows else ""), "Saved and checked. No published row has changed."
    )


def upload(visit: Visit) -> Response:
    sent = _sent(visit)
    number = sent.delivery.number
    visit.require(sent.state.name, "reviewer")
    with TemporaryDirectory(dir=visit.project.scratch) as folder:
        changes = changes_in(visit.project, number, uploads.save(visit.form, Path(folder))[0])
    editing.correct(visit.project, visit.actor, number, changes, visit.reason())
    return visit.done(f"/deliveries/{number}/correction", f"Took the edits of {counted(len(changes), 'row')}.")


def approve(visit: Visit) -> Response:
    return _decide(visit, bulk.Decision("approve", visit.text("comment"), correction=visit.text("digest")))


def withdraw(visit: Visit) -> Response:
    return _decide(visit, bulk.Decision("withdraw", visit.reason(), correction=visit.text("digest")))


def _decide(visit: Visit, decision: bulk.Decision) -> Response:
    sent = _sent(visit)
    number = sent.delivery.number
    effect = visit.screened(effects.decide(visit.project, visit.actor, decision, [number]))
    effect.result.require_done()
    view = delivery_view(visit.project, visit.state(sent.state.name), number)
    said = [f"{bulk.PAST_TENSE[decision.verb]}.", *effect.sentences, view.summary]
    return visit.done(f"/deliveries/{number}", " ".join(said), warn=view.is_held)


def _forecast(visit: Visit, sent: SentRows) -> effects.Effect | None:
    """Of approving the pending correction, or else of withdrawing the one in force. It reads the file again."""
    corrections = sent.delivery.corrections
    is_author = corrections.pending and not corrections.pending.may_approve(visit.actor.name)
    if is_author or not corrections.newest:
        return None
    decision = bulk.Decision("approve" if corrections.pending else "withdraw")
    key = sent.delivery.number, visit.project.log.search(1)[0].seq, sent.mask
    kept = visit.site.forecasts
    forecast = kept.get(key) or kept.put(key, effects.foresee(visit.project, decision, [sent.delivery.number]))
    return visit.screened(forecast)


def _sent(visit: Visit) -> SentRows:
    number = visit.number("delivery")
    return SentRows.of(visit.project, visit.state(visit.project.feed_of_delivery(number)), number)


def _page(visit: Visit) -> tuple[Listing, int]:
    """The number is a page's, or for the listing `row` that of a row."""
    if row := visit.request.query_params.get("row"):
        return "row", whole_number(row)
    said = visit.request.path_params
    listing, number = _LISTINGS.get(said.get("listing", "rejected")), visit.number("page") if "page" in said else 1
    if not (listing and number):
        raise NotFound("There is no such page.")
    return listing, number


def _page_rows(sent: SentRows) -> int:
    return max(min(_PAGE_ROWS, _PAGE_CELLS // len(sent.names)), 1)


def _trial(visit: Visit, sent: SentRows, digest: str) -> Trial:
    """Kept, so that turning a page does not read the file again."""
    key = digest, sent.verdict.spec, sent.mask
    return visit.site.corrections.get(key) or visit.site.corrections.put(key, sent.trial(digest))


def _lines(sent: SentRows, listing: Listing, number: int, trial: Trial | None) -> tuple[int, list[Line]]:
    """The page's rows stay the same while a correction is pending. They show its edits, and what it makes of them."""
    size, newest = _page_rows(sent), sent.delivery.corrections.newest
    listed: Mapping[Place, Exclusion | None]
    if listing == "row":
        listed = rows_numbered(sent, number)
        count = len(listed)
    else:
        count, listed = listed_rows(sent, listing, (number - 1) * size, size)
    edits = sent.edits(newest.digest if newest else None)
    in_force = {place: edit.undone() for place, edit in sent.edits(sent.delivery.corrections.in_force).items()}
    rows, lines = sent.at(listed) | in_force | edits, []
    for place, before in listed.items():
        edit, exclusion = rows[place], before
        if trial and trial.counts and place in edits:
            exclusion = trial.exclusions.get(place)
        failing = (exclusion.column or "") if exclusion else ""
        cells = []
        for name, now in edit.now.items():
            text = " ".join((sent.shown(edit, name, now) or "").replace("\0", "").splitlines())
            is_failing = f", {name}, " in f", {failing}, "
            cells.append(Cell(name, text[:_LONGEST_CELL], is_failing, name in edit.cells, len(text) > _LONGEST_CELL))
        lines.append(Line(edit, cells, sent.shown(edit, None, " | ".join(edit.unplaced)), exclusion))
    return count, lines


def _changes(visit: Visit, lines: list[Line]) -> Iterator[editing.Change | editing.Everywhere]:
    """Only what differs from what the page showed, which may be a cell's shape and not its text."""
    for at, line in enumerate(lines):
        edit, chosen = line.edit, visit.text(f"do-{at}")
        if visit.text(f"place-{at}") != f"{edit.row} {edit.sheet or ''}".strip():
            raise Invalid("The rows have changed since you saw them, so nothing was saved. Look at them again.")
        typed = {cell: visit.form.get(f"cell-{at}-{place}") for place, cell in enumerate(line.cells)}
        cells = {cell.column: text for cell, text in typed.items() if isinstance(text, str) and text != cell.text}
        join = next((cell.column for place, cell in enumerate(line.cells) if chosen == f"join-{place}"), None)
        for column, text in cells.items() if chosen == "all" and not edit.was_broken else ():
            yield editing.Everywhere(column, edit.now[column] or "", {column: text})
        if cells or join or chosen in _ACTIONS:
            yield editing.Change(edit.row, edit.sheet, cells, _ACTIONS.get(chosen), join)


def upload_route(most_bytes: int) -> Route:
    return action("/deliveries/{delivery}/correction/upload", upload, most_bytes)


ROUTES = [
    page("/deliveries/{delivery}/correction", show),
    page("/deliveries/{delivery}/correction/{listing}/{page}", show),
    action("/deliveries/{delivery}/correction/{listing}/{page}", save),
    *(action(f"/deliveries/{{delivery}}/correction/{step.__name__}", step) for step in (approve, withdraw)),
]
