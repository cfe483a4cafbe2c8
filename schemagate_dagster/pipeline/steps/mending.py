"""A delivery's rows as its sender would count them, and what a correction would make of them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from schemagate_dagster.domain import masking
from schemagate_dagster.domain.corrections import Edit, Place
from schemagate_dagster.domain.errors import Invalid, Refused
from schemagate_dagster.domain.events import Counts, Judged
from schemagate_dagster.domain.findings import Finding, Severity, gravest_first, worst
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import Delivery, FeedState
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.wording import listed, name_hint
from schemagate_dagster.engine import literal, parquet
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import baseline, staging


@dataclass(frozen=True)
class Exclusion:
    outcome: str
    """`rejected` or `skipped`."""
    column: str | None
    reason: str

    def __str__(self) -> str:
        return f"{self.outcome}: {' '.join(filter(None, (self.column, self.reason)))}"


@dataclass(frozen=True)
class Trial:
    """The checks of the file itself. Those against the feed's history follow at the approval."""

    findings: tuple[Finding, ...]
    counts: Counts | None = None
    """None if its shape does not fit the spec."""
    exclusions: Mapping[Place, Exclusion] = field(default_factory=dict)
    """Of the rows that the correction concerns."""


@dataclass(frozen=True)
class SentRows:
    """With the correction that is in force, and before a cross-tab is turned."""

    project: Project
    state: FeedState
    delivery: Delivery
    verdict: Judged
    spec: Spec
    staged: staging.Staging

    @classmethod
    def of(cls, project: Project, state: FeedState, number: int) -> "SentRows":
        delivery = state.delivery(number)
        if delivery.purged:
            raise Refused(f"Delivery {number} was purged, so it has no rows to correct.")
        verdict = state.verdict(delivery)
        spec = project.spec(state.spec(verdict.spec)) if verdict else None
        if not (verdict and spec and (staged := staging.stored(project, delivery, spec.reading))):
            raise Refused(
                f"No approved spec has read delivery {number}, so its rows cannot be corrected yet.",
                Suggestion(f"drift --feed {state.name} --delivery {number}", "to see what it waits for"),
            )
        return cls(project, state, delivery, verdict, spec, staged)

    @cached_property
    def mask(self) -> masking.Mask:
        return self.project.mask(self.state).knowing(self.staged.profile.layout)

    def hides(self, row: Edit, column: str | None) -> bool:
        """Any cell of a broken row or a note may belong to a hidden column. So may one of a cross-tab's periods."""
        is_placed = column and row.was_record and self.staged.profile.column(column)
        return self.mask.hides(column if is_placed else None)

    def shown(self, row: Edit, column: str | None, text: str | None) -> str | None:
        return masking.shape(text) if text and self.hides(row, column) else text

    @cached_property
    def names(self) -> list[str]:
        names = [column.name for column in self.staged.profile.layout.columns]
        if not self.spec.reading.unpivot:
            return names
        [(periods,)] = self.project.db.execute(f"SELECT max_by(periods, len(periods)) FROM ({self._query})").fetchall()
        return [*names[:-2], *(periods or ())]

    @property
    def _query(self) -> str:
        cells, source = [f"c{at}" for at in range(len(self.staged.profile.layout.columns))], parquet(self.staged.path)
        if not self.spec.reading.unpivot:
            return f"SELECT _sheet, _row_number, [{', '.join(cells)}] AS cells, _overflow, _fault, _skip FROM {source}"
        *kept, period, value = cells
        return f"""
            SELECT _sheet, _row_number, list({period} ORDER BY file_row_number) AS periods,
                list_concat(first([{", ".join(kept)}]), list({value} ORDER BY file_row_number)) AS cells,
                first(_overflow) AS _overflow, max(_fault) AS _fault,
                if(count(_skip) = count(*), max(_skip), NULL) AS _skip
            FROM {source} GROUP BY _sheet, _row_number"""

    def column(self, given: str) -> str:
        """By its header, or else by the field that it fills."""
        known = {header_key(name): name for name in self.names}
        filled = self.spec.mapped.get(given)
        if name := known.get(header_key(given)) or (filled and known.get(header_key(filled.source))):
            return name
        raise Invalid(f"{self.delivery.file} has no column '{given}'. {name_hint(given, self.names)}")

    def sheet(self, given: str | None) -> str | None:
        sheets = self.staged.profile.layout.sheets
        if given in sheets or (given is None and len(sheets) < 2):
            return given or next(iter(sheets), None)
        if not sheets:
            raise Invalid(f"{self.delivery.file} has no sheets, so name none.")
        raise Invalid(f"Name one of the sheets of {self.delivery.file}: {listed(sheets, 20)}.")

    def at(self, places: Collection[Place]) -> dict[Place, Edit]:
        """Each as an edit that changes nothing yet."""
        found = self._where(f"list_contains({[row for _, row in places]}::BIGINT[], _row_number)", None)
        wanted = set(places)
        return {edit.place: edit for edit in found if edit.place in wanted}

    def having(self, column: str, text: str, most: int) -> list[Edit]:
        """The rows with this text in the column, apart from spaces around it."""
        cell = f"trim(coalesce(cells[{self.names.index(column) + 1}], ''))"
        return self._where(f"{cell} = {literal(text.strip())} AND _fault IS NULL AND NOT {self._is_skipped}", most)

    @property
    def _is_skipped(self) -> str:
        data_rows = f"SELECT (coalesce(_sheet, ''), _row_number) FROM {parquet(self.staged.path)} WHERE _skip IS NULL"
        return f"(coalesce(_sheet, ''), _row_number) NOT IN ({data_rows})"

    def _where(self, test: str, most: int | None) -> list[Edit]:
        from schemagate_dagster.reading.table import Fault

        names, limit = self.names, f"LIMIT {most}" if most else ""
        query = f"SELECT _sheet, _row_number, cells, _overflow, _fault, _skip FROM ({self._query}) WHERE {test} {limit}"
        return [
            Edit(
                row=row,
                sheet=sheet,
                was=dict.fromkeys(names) | dict(zip(names, cells, strict=False)),
                overflow=tuple(overflow or ()),
                unplaced=tuple(overflow or ()),
                was_broken=fault not in (None, Fault.IN_QUESTION),
                was_set_aside=skip is not None or fault == Fault.IN_QUESTION,
            )
            for sheet, row, cells, overflow, fault, skip in self.project.db.execute(query).fetchall()
        ]

    def edits(self, digest: str | None) -> dict[Place, Edit]:
        return {edit.place: edit for edit in staging.edits_of(self.project, digest)}

    def trial(self, digest: str) -> Trial:
        """Reads and types the whole file with that correction. Nothing is recorded or archived."""
        project, spec = self.project, self.state.spec(self.verdict.spec)
        edits = self.edits(digest)
        places = edits.keys() | self.edits(self.delivery.corrections.in_force).keys()
        # A finding may quote a cell that has slipped out of its hidden column.
        may_slip = any(edit.action == "keep" and not edit.was_record for edit in edits.values())
        mask = self.mask.closed() if self.mask and may_slip else self.mask
        with project.working(f"Checking {self.delivery.file}") as drafts:
            staged = staging.drafted(project, self.delivery, self.spec.reading, digest, drafts)
            shape = baseline.shape(project, self.state, spec, staged.profile, None)
            if worst(shape) is Severity.SHAPE:
                return Trial(mask.findings(gravest_first(shape)))
            typed = staged.typed(self.spec, self.delivery.file, drafts)
            found = project.db.execute(f"""
                SELECT _sheet, _row_number, outcome, coalesce("column", field), reason FROM {parquet(typed.left_out)}
                WHERE list_contains({[row for _, row in places]}::BIGINT[], _row_number) AND {NOT_A_TOTAL_COLUMN}
                ORDER BY file_row_number DESC""").fetchall()
        exclusions = {(sheet, row): Exclusion(*why) for sheet, row, *why in found}
        return Trial(mask.findings(gravest_first(typed.findings)), typed.counts, exclusions)


NOT_A_TOTAL_COLUMN = "reason <> 'total column'"
"""In a turned cross-tab, every row has such an exclusion, which says nothing about the row."""
