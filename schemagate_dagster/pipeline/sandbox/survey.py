"""A folder of files by layout, as a new feed would take them. The real steps answer, in a temporary project."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.dating import Period
from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.feed import Feed
from schemagate_dagster.domain.findings import Finding
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.domain.spec import LoadMode
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState, SpecState, SpecStatus
from schemagate_dagster.domain.wording import listed
from schemagate_dagster.pipeline import running
from schemagate_dagster.pipeline.decisions import approve, resolve
from schemagate_dagster.pipeline.project import Progress, Project
from schemagate_dagster.pipeline.sandbox.dry_run import (
    FEED,
    REVIEWERS,
    DryRun,
    Verdict,
    approve_likeliest,
    temporary_project,
)
from schemagate_dagster.pipeline.sandbox.gaps import Gap, gaps
from schemagate_dagster.pipeline.steps import receive, staging
from schemagate_dagster.pipeline.views.deliveries import delivery_view

_SPECS_A_FILE = 3
"""One for its layout, and two for questions that follow. It only keeps the survey from going on for ever."""


@dataclass(frozen=True)
class SurveyedFile:
    name: str
    period: Period | None
    rows: int | None
    """Those that would load, or else those that were read."""
    would_load: bool
    findings: Sequence[Finding]
    repeats: Sequence[str]
    """The other files that have the same bytes and date."""


@dataclass
class LayoutGroup:
    columns: Sequence[str]
    files: list[SurveyedFile] = field(default_factory=list)
    specs: list[DryRun] = field(default_factory=list)
    """Those proposed from its files. There is none if it fits the spec of another layout."""
    gaps: list[Gap] = field(default_factory=list)
    """Those of the whole folder that follow one of its files."""

    @property
    def periods(self) -> list[Period]:
        return list(dict.fromkeys(file.period for file in self.files if file.period))

    @property
    def verdict(self) -> Verdict:
        if not all(file.would_load for file in self.files):
            return "fails"
        return "asks" if any(spec.verdict == "asks" for spec in self.specs) else "loads"


@dataclass(frozen=True)
class Survey:
    mode: LoadMode
    layouts: list[LayoutGroup]
    unreadable: list[SurveyedFile]
    left_out: Sequence[tuple[str, str]]
    gaps: list[Gap]

    @property
    def files(self) -> list[SurveyedFile]:
        return [*(file for layout in self.layouts for file in layout.files), *self.unreadable]

    @property
    def verdict(self) -> Verdict:
        verdicts = {layout.verdict for layout in self.layouts}
        if self.unreadable or "fails" in verdicts:
            return "fails"
        return "asks" if "asks" in verdicts else "loads"


def survey(folder: Path, schema_file: Path, feed: Feed, progress: Progress = nullcontext) -> Survey:
    """Each spec that the files call for is approved with its likeliest answers. No held file is released."""
    feed = feed.but(landing=str(folder.absolute()))
    with temporary_project(schema_file, feed, progress) as (project, schema), project.journal(FEED) as journal:
        state = journal.state
        scan = receive.scan(project, FEED)
        left_out = scan.left_out
        arrivals = [file for file in scan.files if (folder / file.name).resolve() != schema_file.resolve()]
        receive.take(project, SYSTEM, FEED, arrivals)
        running.catch_up(project, SYSTEM, FEED)
        if not any(delivery.staged for delivery in state.deliveries.values()):
            raise Unreadable(_why_nothing(project, state, folder, left_out))
        specs = list(_try_specs(project, state, schema))
        return _grouped(project, state, specs, left_out)


def _why_nothing(project: Project, state: FeedState, folder: Path, left_out: Sequence[tuple[str, str]]) -> str:
    causes = [f.summary for number in state.deliveries for f in delivery_view(project, state, number).findings]
    causes += [file.summary for file in state.untaken.values()]
    if left_out:
        _, why = left_out[0]
        causes.append(f"Left out: {listed(name for name, _ in left_out)}. {why}")
    return " ".join([f"{folder} holds no file that can be read.", *causes[:1]])


def _try_specs(project: Project, state: FeedState, schema: Schema) -> Iterator[tuple[Delivery, DryRun]]:
    for _ in range(_SPECS_A_FILE * len(state.deliveries)):
        spec = next((spec for spec in state.specs.values() if spec.status is SpecStatus.PENDING), None)
        if spec is None:
            return
        delivery = state.delivery(spec.proposed.delivery)
        if delivery.loads or delivery.dismissed:
            approve.reject(project, REVIEWERS[0], spec.number, "Its file no longer waits for it.")
        else:
            dry_run = approve_likeliest(project, spec.number, schema)
            if not spec.was_active:
                _give_up(project, state, spec, whole_layout=not dry_run.misfits)
            yield delivery, dry_run
        running.catch_up(project, SYSTEM, FEED)


def _give_up(project: Project, state: FeedState, spec: SpecState, whole_layout: bool) -> None:
    """A column that is missing is missing from each file of the layout, while wrong values may be one file's."""
    source, why = state.delivery(spec.proposed.delivery), "No spec for it can be approved."
    approve.reject(project, REVIEWERS[0], spec.number, why)
    layout = _layout(project, state, source).keys()
    for delivery in state.with_status(DeliveryStatus.WAITING, DeliveryStatus.HELD):
        if delivery is source or (whole_layout and _layout(project, state, delivery).keys() == layout):
            resolve.dismiss(project, REVIEWERS[0], delivery.number, why)


def _layout(project: Project, state: FeedState, delivery: Delivery) -> dict[str, str]:
    """Its columns' names, by what is left of them when case and spacing are ignored."""
    verdict = state.verdict(delivery)
    reading = project.spec(state.spec(verdict.spec)).reading if verdict else None
    staged = (reading and staging.stored(project, delivery, reading)) or staging.stored(project, delivery)
    return {header_key(column.name): column.name for column in staged.profile.columns} if staged else {}


def _grouped(
    project: Project, state: FeedState, specs: Sequence[tuple[Delivery, DryRun]], left_out: Sequence[tuple[str, str]]
) -> Survey:
    layouts: dict[frozenset[str], LayoutGroup] = {}
    unreadable = []
    for delivery in sorted(state.deliveries.values(), key=lambda delivery: delivery.rank):
        file = _surveyed(project, state, delivery)
        if columns := _layout(project, state, delivery):
            group = layouts.setdefault(frozenset(columns), LayoutGroup(list(columns.values())))
            group.files.append(file)
            group.specs += [dry_run for source, dry_run in specs if source is delivery]
        else:
            unreadable.append(file)
    missing = gaps([delivery.period for delivery in state.deliveries.values() if delivery.period])
    for gap in missing:
        if before_gap := [group for group in layouts.values() if gap.after in group.periods]:
            before_gap[-1].gaps.append(gap)
    untaken = [(file.file, file.cause) for file in state.untaken.values()]
    mode = project.files.config(FEED).terms.load
    return Survey(mode, list(layouts.values()), unreadable, [*left_out, *untaken], missing)


def _surveyed(project: Project, state: FeedState, delivery: Delivery) -> SurveyedFile:
    view = delivery_view(project, state, delivery.number)
    read = delivery.staged.rows if delivery.staged else None
    rows = view.counts.loaded if view.counts and delivery.is_live else read
    names = [name for name, (_, number) in state.sightings.items() if number == delivery.number]
    repeats = [name for name in names if name != delivery.file]
    findings = () if delivery.dismissed else view.findings
    return SurveyedFile(delivery.file, delivery.period, rows, delivery.is_live, findings, repeats)
