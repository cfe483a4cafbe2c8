"""What a decision on a spec will do to the feed's files and its table, and what it did."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import duckdb

from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.errors import SchemagateError
from schemagate_dagster.domain.events import Counts, Switched
from schemagate_dagster.domain.findings import Report
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState, SpecState
from schemagate_dagster.domain.wording import counted, listed
from schemagate_dagster.pipeline.decisions.dry_run import DryRun
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import publish
from schemagate_dagster.pipeline.steps.judge import judge
from schemagate_dagster.pipeline.steps.propose import covering
from schemagate_dagster.pipeline.steps.stage import stage
from schemagate_dagster.pipeline.tables import changes
from schemagate_dagster.pipeline.tables.implied import implied_loads

_MOST_FILES = 12
_MOST_ROWS = 200_000
"""So much is tried in advance: a year of monthly files, and what can be checked while someone waits for a page."""
_UNLOADED = (DeliveryStatus.WAITING, DeliveryStatus.HELD, DeliveryStatus.CLEARED)


@dataclass(frozen=True)
class FileEffect:
    delivery: int
    file: str
    fate: Literal["loads", "hidden", "held", "waits"]
    counts: Counts
    why: str = ""
    """The gravest finding, if it is held."""


@dataclass(frozen=True)
class SwitchEffect:
    table: str
    files: list[FileEffect]
    """Each file that had not loaded before."""
    replaced: list[str]
    """The files whose rows leave the table."""
    overwritten: int = 0
    """Rows of the table or of these files that give way to another with the same key."""

    def having(self, fate: str) -> list[FileEffect]:
        return [file for file in self.files if file.fate == fate]

    @property
    def rows(self) -> int:
        return sum(file.counts.loaded for file in self.having("loads"))

    def sentences(self, done: bool = False) -> list[str]:
        """As a forecast, or as a report."""
        said = []
        if loading := self.having("loads"):
            rows = f"{counted(self.rows, 'row')} into {self.table}, from {_names(loading)}"
            said.append(f"Loaded {rows}." if done else f"It would load {rows}.")
        elif self.files and not self.having("waits"):
            said.append("No row was loaded." if done else "No row would load.")
        if rejected := sum(file.counts.rejected for file in loading):
            said.append(f"It {'rejected' if done else 'would reject'} {counted(rejected, 'row')}.")
        if self.overwritten:
            verb = "overwrote" if done else "would overwrite"
            said.append(f"Newer rows with the same key {verb} {counted(self.overwritten, 'row')}.")
        if self.replaced:
            said.append(f"The rows of {listed(self.replaced)} {'left' if done else 'would leave'} the table.")
        if hidden := self.having("hidden"):
            said.append(f"A later file {'hides' if done else 'would hide'} the rows of {_names(hidden)}.")
        if held := self.having("held"):
            said.append(f"It {'held' if done else 'would hold'} {_names(held)}.")
        if waiting := self.having("waits"):
            said.append(f"Still waiting: {_names(waiting)}." if done else f"Not tried in advance: {_names(waiting)}.")
        return said or [f"No file {'was' if done else 'is'} waiting, so no row of {self.table} is affected."]


def switch_effect(project: Project, before: FeedState, after: FeedState, table: str) -> SwitchEffect:
    """The one account of a switch, whether `after` is real or comes from a dry run."""
    was_shown, is_shown = (_shown(project, state, table) for state in (before, after))
    unloaded = [after.delivery(delivery.number) for delivery in before.with_status(*_UNLOADED)]
    files = [_file_effect(project, after, delivery, delivery.number in is_shown) for delivery in unloaded]
    replaced = [before.delivery(number).file for number in was_shown if number not in is_shown]
    effect = SwitchEffect(table, files, replaced)
    return replace(effect, overwritten=_overwritten(project, after, effect))


def forecast_switch(project: Project, feed: FeedState, spec: SpecState) -> SwitchEffect:
    """Stages and judges the waiting files as a switch would, in a dry run."""
    with DryRun(project) as dry:
        journal = dry.read(feed.name)
        state = journal.state
        journal.record(SYSTEM, Switched(spec=spec.number))
        # The gate of the dry run takes it as approved.
        state.spec(spec.number).required, state.spec(spec.number).rule_authors = 0, set()
        if tried := list(_few(state.with_status(DeliveryStatus.WAITING))):
            last = None if tried == state.with_status(DeliveryStatus.WAITING) else tried[-1].number
            stage(dry, SYSTEM, feed.name, last)
            judge(dry, SYSTEM, feed.name, last)
        after = publish.after(state, publish.pass_gate(state, state.loadable()))
        return switch_effect(dry, feed, after, spec.table)


def rejection_effect(project: Project, feed: FeedState, spec: SpecState) -> str:
    """It is the same before and after."""
    blocked = feed.with_status(DeliveryStatus.WAITING, DeliveryStatus.HELD)
    files = [delivery.file for delivery in blocked if covering(project, feed, delivery) is spec]
    waiting = f"It leaves {listed(files)} waiting for another spec." if files else "No file waits for it."
    return f"{waiting} Spec {feed.active.number} stays in use." if feed.active else waiting


def revocation_effect(project: Project, feed: FeedState, spec: SpecState) -> str:
    """Of the feed as it is before the revocation."""
    loads = [load for load in implied_loads(project, feed, spec.table) if load.spec == spec.number]
    said = [f"No row of {spec.table} comes from it."]
    if loads:
        rows = sum(feed.delivery(load.delivery).verdicts[spec.number].counts.loaded for load in loads)
        files = listed(load.source_file for load in loads)
        said = [
            f"Revoking takes no row out of {spec.table}.",
            f"It loaded {counted(rows, 'row')} from {files}. To take a file's rows out, retract the file.",
        ]
    if stopped := [feed.delivery(number).file for number, under in feed.loadable().items() if under == spec.number]:
        said.append(f"It stops the load of {listed(stopped)}.")
    if feed.active is spec:
        said.append(f"With no spec in use, every new file of {feed.name} waits.")
    elif feed.active:
        said.append(f"Spec {feed.active.number} stays in use.")
    return " ".join(said)


def _overwritten(project: Project, after: FeedState, effect: SwitchEffect) -> int:
    """By so many rows the table grows less than the files load."""
    loading = {file.delivery for file in effect.having("loads")}
    try:
        loads = changes.tables_of(project, [after]).get(effect.table, ())
        if not loading or len(loads) < 2 or all(load.key_scope == "delivery" for load in loads):
            return 0
        others = [load for load in loads if load.delivery not in loading]
        found = changes.table_changes(project, {effect.table: others}, {effect.table: loads})
    except (SchemagateError, duckdb.DataError):
        return 0  # a lost file or too large a sum must not stand in the way of an approval
    return effect.rows - sum(change.come.count - change.go.count for change in found)


def _few(waiting: list[Delivery]) -> Iterator[Delivery]:
    rows = 0
    for delivery in waiting[:_MOST_FILES]:
        rows += delivery.staged.rows if delivery.staged else 0
        if rows <= _MOST_ROWS:
            yield delivery


def _shown(project: Project, state: FeedState, table: str) -> list[int]:
    return [load.delivery for load in implied_loads(project, state, table)]


def _file_effect(project: Project, state: FeedState, delivery: Delivery, is_shown: bool) -> FileEffect:
    verdict = state.verdict(delivery)
    if verdict and delivery.loads:
        return FileEffect(delivery.number, delivery.file, "loads" if is_shown else "hidden", verdict.counts)
    if verdict and state.hold(delivery):
        gravest = project.archive.model(verdict.report, Report).findings[0]
        why = project.mask(state).finding(gravest).summary
        return FileEffect(delivery.number, delivery.file, "held", verdict.counts, why)
    return FileEffect(delivery.number, delivery.file, "waits", Counts())


def _names(files: list[FileEffect]) -> str:
    return listed(file.file for file in files)
