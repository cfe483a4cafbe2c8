"""A delivery beside the accepted ones before it: the plots for its findings, and how its columns differ."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from schemagate_dagster.domain.errors import MissingExtra
from schemagate_dagster.domain.findings import Finding
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.domain.state import Delivery
from schemagate_dagster.drift import FieldMeasures, Measures
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import staging
from schemagate_dagster.pipeline.views import layers, samples
from schemagate_dagster.pipeline.views.deliveries import DeliveryView
from schemagate_dagster.web import maps, plots

_EARLIER = 5
"""As many deliveries as a baseline has by default."""
_MOST_PLOTTED = 12
"""Findings. A wide file can have hundreds."""
_ABOUT_ROWS = ("too-few-rows", "row-count", "rows-doubled", "no-rows")
_NOT_ABOUT_VALUES = (
    "rows-rejected",
    "unknown-reference",
    "spelling-changed",
    "inferred-type-changed",
    "type-changed",
    "time-dropped",
)
_ABOUT_EMPTY_CELLS = ("column-emptied", "null-rate")


@dataclass(frozen=True)
class LayoutChange:
    before: list[ColumnProfile]
    now: list[ColumnProfile]


def label(delivery: Delivery) -> str:
    return str(delivery.period or f"Delivery {delivery.number}")


class Evidence:
    def __init__(self, project: Project, view: DeliveryView) -> None:
        self._project, self._view, self._mask = project, view, project.mask(view.feed)
        self._earlier = [d for d in view.feed.accepted() if d.rank < view.delivery.rank][-_EARLIER:]

    def illustrated(self) -> Iterator[tuple[Finding, list[plots.Plot]]]:
        """A plot that fits several findings goes with the first."""
        drawn: list[plots.Plot] = []
        for at, finding in enumerate(self._view.findings):
            new = [plot for plot in self._plotted(finding) if plot not in drawn] if at < _MOST_PLOTTED else []
            drawn += new
            yield finding, new

    def _plotted(self, finding: Finding) -> list[plots.Plot]:
        if finding.kind in _NOT_ABOUT_VALUES or len(self._measures) < 2:
            return []
        if finding.kind in _ABOUT_ROWS:
            return [plots.bars("Rows in each delivery", [(name, each.records) for name, each in self._measures])]
        return [plot for field in self._fields_of(finding) for plot in self._of_field(finding.kind, field)]

    def layout_change(self) -> LayoutChange | None:
        """The columns that only one of the two files has, and those that a finding names."""
        before, now = self._stagings
        if not (before and now):
            return None
        named = {header_key(finding.column) for finding in self._view.findings if finding.column}
        same = (before.profile.layout.positions().keys() & now.profile.layout.positions().keys()) - named
        old, new = ([c for c in each.profile.columns if header_key(c.name) not in same] for each in (before, now))
        old, new = (list(map(self._mask.column, columns)) for columns in (old, new))
        return LayoutChange(old, new) if old or new else None

    def outlines(self) -> list[maps.Map]:
        """None without the extra `geo`, which whoever read the file may have had."""
        staged_before, staged_now = self._stagings
        if not (now := self._layer(self._view.delivery, staged_now)):
            return []
        with suppress(MissingExtra):
            if self._earlier and (before := self._layer(self._earlier[-1], staged_before)):
                name = f"Before: {label(self._earlier[-1])}"
                return maps.side_by_side(self._project.db, name, before, now, self._mask)
            return [maps.alone(self._project.db, now)]
        return []

    def _layer(self, delivery: Delivery, staged: staging.Staging | None) -> layers.Layer | None:
        feed = self._view.feed
        verdict = feed.verdict(delivery)
        spec = feed.spec(verdict.spec) if verdict else feed.active
        return layers.layer_of(staged, self._project.spec(spec) if spec else None, self._mask)

    @cached_property
    def _stagings(self) -> tuple[staging.Staging | None, staging.Staging | None]:
        before = staging.stored(self._project, self._earlier[-1]) if self._earlier else None
        return before, staging.stored(self._project, self._view.delivery)

    @cached_property
    def _measures(self) -> list[tuple[str, Measures]]:
        """Ending with this delivery's. Empty if it has none."""
        project, view = self._project, self._view
        if view.delivery.purged or (own := samples.measures(project, view.verdict, self._mask)) is None:
            return []
        earlier = [
            (label(d), samples.measures(project, view.feed.verdict(d), self._mask))
            for d in self._earlier
            if not d.purged
        ]
        return [*((name, each) for name, each in earlier if each), ("This file", own)]

    def _fields_of(self, finding: Finding) -> list[str]:
        if not finding.field:
            return []
        if finding.kind != "columns-swapped" or self._view.verdict is None:
            return [finding.field]
        # A finding names one field, and a swap is of two.
        mapped = self._project.spec(self._view.feed.spec(self._view.verdict.spec)).mapped
        others = [name for name, proposal in mapped.items() if f"'{proposal.source}'" in finding.summary]
        return list(dict.fromkeys([finding.field, *others]))[:2]

    def _of_field(self, kind: str, field: str) -> Iterator[plots.Plot]:
        series = [(name, each.fields[field]) for name, each in self._measures if field in each.fields]
        if len(series) < 2 or field not in self._measures[-1][1].fields:
            return
        before, now = series[-2][1], series[-1][1]
        if kind in _ABOUT_EMPTY_CELLS:
            yield plots.bars(f"Rows in which {field} is filled", [(n, m.filled_share) for n, m in series], shares=True)
        elif now.numbers:
            yield plots.ranges(f"Values of {field}", [(n, m.numbers.deciles) for n, m in series if m.numbers])
        elif now.dates:
            yield plots.ranges(f"Dates in {field}", [(n, m.dates.deciles) for n, m in series if m.dates], _day)
        else:
            yield from _of_texts(field, before, now)


def _of_texts(field: str, before: FieldMeasures, now: FieldMeasures) -> Iterator[plots.Plot]:
    if before.texts and now.texts:
        if before.texts.is_category or now.texts.is_category:
            yield plots.pairs(f"Values of {field}, by share of the rows", before.texts.top, now.texts.top)
        else:
            yield plots.pairs(f"Spellings of {field} (9 a digit, A letters)", before.texts.patterns, now.texts.patterns)


def _day(ordinal: float) -> str:
    day = date.fromordinal(int(ordinal))
    return f"{day.day} {day:%b %Y}"
