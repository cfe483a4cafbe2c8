"""A delivery's corrections as every entry point shows them: each row before and after, and what becomes of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from schemagate_dagster.domain.corrections import Edit, Place
from schemagate_dagster.domain.state.corrections import CorrectionState
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.engine import parquet
from schemagate_dagster.pipeline.steps.mending import NOT_A_TOTAL_COLUMN, Exclusion, SentRows, Trial

Listing = Literal["rejected", "skipped", "row"]
_ACTIONS = {"skip": "left out", "keep": "taken in as a data row", None: "no longer left out or taken in"}


@dataclass(frozen=True)
class Difference:
    column: str | None
    """None if it is about the whole row."""
    before: str | None
    after: str | None


@dataclass(frozen=True)
class EditedRow:
    sheet: str | None
    row: int
    differences: Sequence[Difference]
    outcome: str
    """`loads`, or why it does not."""
    is_rejected: bool


@dataclass(frozen=True)
class CorrectionView:
    delivery: int
    state: CorrectionState
    rows: Sequence[EditedRow]
    """Of a pending correction, only what it changes in the one that is in force."""
    trial: Trial | None
    """Of a pending one."""

    @property
    def status(self) -> str:
        return "approved" if self.state.approver else "pending"

    @property
    def suggestions(self) -> list[Suggestion]:
        if self.state.approver:
            return []
        approve = f"--actor NAME correct {self.delivery} --approve --digest {self.state.digest[:12]}"
        return [Suggestion(approve, "by someone who did not write it")]


def correction_view(sent: SentRows, trial_of: Callable[[str], Trial] | None = None) -> CorrectionView | None:
    """The pending correction, or else the one in force."""
    corrections = sent.delivery.corrections
    if not (newest := corrections.newest):
        return None
    trial = (trial_of or sent.trial)(newest.digest) if corrections.pending else None
    before, after = sent.edits(corrections.in_force if trial else None), sent.edits(newest.digest)
    after = {place: edit.undone() for place, edit in before.items()} | after
    exclusions = trial.exclusions if trial else exclusions_at(sent, list(after))
    is_typed = trial.counts if trial else sent.verdict.typed
    rows = [
        EditedRow(
            *place,
            list(_differences(sent, before.get(place) or edit.undone(), edit)),
            str(exclusions.get(place, "loads")) if is_typed else "not checked",
            place in exclusions and exclusions[place].outcome == "rejected",
        )
        for place, edit in after.items()
        if edit != before.get(place)
    ]
    return CorrectionView(sent.delivery.number, newest, rows, trial)


def _differences(sent: SentRows, old: Edit, new: Edit) -> Iterator[Difference]:
    if old.action != new.action:
        cells = [*old.now.items(), *((None, text) for text in old.unplaced)]
        yield Difference(None, " | ".join(sent.shown(old, *cell) or "" for cell in cells), _ACTIONS[new.action])
    before, after = old.now, new.now
    for name in (name for name in after if after[name] != before.get(name)):
        yield Difference(name, sent.shown(old, name, before.get(name)), sent.shown(new, name, after[name]))
    if new.action == "keep" and new.unplaced:
        yield Difference(None, sent.shown(new, None, " | ".join(new.unplaced)), "dropped: it is past the last column")


def exclusions_at(sent: SentRows, places: Sequence[Place]) -> dict[Place, Exclusion]:
    return _exclusions(sent, f"list_contains({[row for _, row in places]}::BIGINT[], _row_number)", "")[1]


def listed_rows(sent: SentRows, listing: Listing, start: int, most: int) -> tuple[int, Mapping[Place, Exclusion]]:
    """How many rows the verdict has rejected or skipped, and one page of them in the file's order."""
    return _exclusions(sent, f"outcome = '{listing}' AND reason <> 'blank'", f"LIMIT {most} OFFSET {start}")


def rows_numbered(sent: SentRows, row: int) -> Mapping[Place, Exclusion | None]:
    """The row with this number on each sheet, and why it does not load, if it does not."""
    sheets: Sequence[str | None] = sent.staged.profile.layout.sheets or [None]
    places = list(sent.at([(sheet, row) for sheet in sheets]))
    exclusions = exclusions_at(sent, places)
    return {place: exclusions.get(place) for place in places}


def _exclusions(sent: SentRows, test: str, page: str) -> tuple[int, dict[Place, Exclusion]]:
    if not sent.verdict.left_out:
        return 0, {}
    found = sent.project.db.execute(f"""
        SELECT count(*) OVER (), _sheet, _row_number,
            min_by([outcome, coalesce("column", field), reason], file_row_number)
        FROM {parquet(sent.project.archive.path(sent.verdict.left_out))} WHERE {test} AND {NOT_A_TOTAL_COLUMN}
        GROUP BY _sheet, _row_number ORDER BY min(file_row_number) {page}""").fetchall()
    return found[0][0] if found else 0, {(sheet, row): Exclusion(*why) for _, sheet, row, why in found}
