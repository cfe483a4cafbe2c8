"""A project, for scripts and notebooks."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from schemagate_dagster import values
from schemagate_dagster.api.results import Correction, Delivery, Spec, correction_of, delivery_of, spec_of
from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.dating import parse_period
from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.domain.layout import ReadOptions
from schemagate_dagster.domain.profile import ReadAs
from schemagate_dagster.domain.state import FeedState
from schemagate_dagster.pipeline import running
from schemagate_dagster.pipeline.alerting.watching import watching
from schemagate_dagster.pipeline.decisions import answering, approve, bulk, correcting, editing, resolve, review
from schemagate_dagster.pipeline.decisions.mended_report import changes_in
from schemagate_dagster.pipeline.people.identity import identify
from schemagate_dagster.pipeline.project import Project as OpenProject
from schemagate_dagster.pipeline.steps import propose, receive
from schemagate_dagster.pipeline.steps.receive import Placement
from schemagate_dagster.pipeline.upkeep import setup
from schemagate_dagster.pipeline.upkeep.reporting import ReportingProject

if TYPE_CHECKING:
    import pandas
    from pandera.pandas import DataFrameSchema


class Project:
    """The project in `folder`, or around the working directory. It holds nothing open between calls.

    It acts as the holder of $SCHEMAGATE_TOKEN, or else as `actor`, $SCHEMAGATE_ACTOR or the OS user.
    """

    def __init__(self, folder: Path | str | None = None, *, actor: str | None = None) -> None:
        self._files = ProjectFiles.find(Path(folder) if folder else None)
        self._actor = actor

    def __repr__(self) -> str:
        return f"Project({str(self._files.root)!r}, actor={self._actor!r})"

    def ingest(self, feed: str, file: Path | str, *, schema: str | None = None) -> Delivery:
        """Archives, stages and profiles a file. A new feed needs `schema`."""
        with self._acting() as (project, actor):
            receive.require_files([Path(file)])
            setup.ensure_feed(project, feed, schema, None, ReadOptions())
            [receipt] = running.ingest(project, actor, feed, [Path(file)])
            return delivery_of(project, project.state(feed), receipt.delivery.number)

    def propose(self, feed: str, *, delivery: int | None = None) -> Spec:
        """The spec that holds today's YAML and fits `delivery`. It is proposed if there is none."""
        with self._acting() as (project, actor):
            remedy = None if delivery is None else propose.remediate(project, actor, feed, delivery)
            return spec_of(project, (remedy or propose.propose(project, actor, feed, delivery)).number)

    def review(self, feed: str | None = None) -> list[Spec]:
        """The specs that wait for an approval or a switch."""
        with OpenProject(self._files) as project:
            states = [_state(project, feed)] if feed else map(project.state, self._files.feed_names())
            return [spec_of(project, n) for state in states for n, spec in state.specs.items() if spec.is_open]

    def answer(self, question: str, choice: str, *, comment: str = "") -> Spec:
        """Answers a question of a pending spec, by its `id`. The answer is kept for later files."""
        with self._acting() as (project, actor):
            return spec_of(project, answering.answer(project, actor, question, choice, comment).number)

    def accept(self, proposal: int, *, read_as: ReadAs | None = None, comment: str = "") -> Spec:
        """Agrees with a proposal."""
        if read_as not in (None, *get_args(ReadAs)):
            raise Invalid(f"read_as is one of {', '.join(get_args(ReadAs))}.")
        with self._acting() as (project, actor):
            [spec] = review.accept(project, actor, [proposal], [read_as] if read_as else [], comment)
            return spec_of(project, spec.number)

    def override(self, proposal: int, target: str, *, reason: str) -> Spec:
        """Sets a column's target by hand."""
        with self._acting() as (project, actor):
            return spec_of(project, review.override(project, actor, proposal, target, _given(reason)).number)

    def demote(self, proposal: int, *, reason: str, drop: bool = False) -> Spec:
        """Publishes a column as text in an extension column, or with `drop` leaves it out."""
        with self._acting() as (project, actor):
            return spec_of(project, review.demote(project, actor, proposal, _given(reason), drop).number)

    def approve(self, spec: Spec, *, comment: str = "", switch: bool = False) -> Spec:
        """Approves the spec as you saw it, unless it has been edited since. `switch` also makes it active."""
        decide = approve.approve_and_switch if switch else approve.approve
        with self._acting() as (project, actor):
            return spec_of(project, decide(project, actor, _seen(spec).id, comment, spec.digest).number)

    def reject(self, spec: Spec, *, reason: str) -> Spec:
        """Turns a pending spec down."""
        with self._acting() as (project, actor):
            return spec_of(project, approve.reject(project, actor, _seen(spec).id, _given(reason)).number)

    def switch(self, spec: Spec) -> Spec:
        """Makes an approved spec its feed's active one."""
        with self._acting() as (project, actor):
            return spec_of(project, approve.switch(project, actor, _seen(spec).id).number)

    def load(self, feed: str) -> list[Delivery]:
        """Checks what waits, loads what the gate clears, and sends alerts. Returns what loaded, is held or waits."""
        with self._acting() as (project, actor), watching(project, warnings.warn) as runs, runs.of(feed):
            outcome = running.materialize(project, actor, feed)
            numbers = sorted({delivery.number for delivery in (*outcome.loaded, *outcome.blocked)})
            return [delivery_of(project, outcome.state, number) for number in numbers]

    def deliveries(self, feed: str) -> list[Delivery]:
        """All of the feed's, in order of arrival."""
        with OpenProject(self._files) as project:
            state = _state(project, feed)
            return [delivery_of(project, state, number) for number in state.deliveries]

    def release(
        self, delivery: int, *, reason: str, as_of: str | None = None, replaces: int | None = None, part: bool = False
    ) -> Delivery:
        """Loads the good rows of a delivery that is held for its values. The options are those of the command."""
        period = parse_period(as_of) if as_of else None
        if as_of and period is None:
            raise Invalid(f"'{as_of}' is not a date or period such as 2026-07-31, 2026-07, 2026-Q3 or 2026-W31.")
        with self._acting() as (project, actor):
            resolve.release(project, actor, delivery, _given(reason), Placement(period, replaces), part)
            return delivery_of(project, project.state(project.feed_of_delivery(delivery)), delivery)

    def dismiss(self, delivery: int, *, reason: str) -> Delivery:
        """Gives up a delivery that has not loaded."""
        with self._acting() as (project, actor):
            bulk.dismiss(project, actor, delivery, _given(reason))
            return delivery_of(project, project.state(project.feed_of_delivery(delivery)), delivery)

    def correct(
        self,
        delivery: int,
        *,
        row: int,
        reason: str,
        cells: Mapping[str, str | None] | None = None,
        sheet: str | None = None,
        action: Literal["skip", "keep", "undo"] | None = None,
        join: str | None = None,
        remove: str | None = None,
    ) -> Correction | None:
        """Adds one row's edits to the pending correction. Values are text, written as the sender would."""
        edits_a_dropped_row = action in ("skip", "undo") and (cells or join or remove)
        if action not in (None, "skip", "keep", "undo") or edits_a_dropped_row:
            raise Invalid("The action is `keep`, or else `skip` or `undo` with no other edit.")
        change = editing.Change(row, sheet, _texts(cells or {}), action, join, remove)
        with self._acting() as (project, actor):
            editing.correct(project, actor, delivery, [change], _given(reason))
            return correction_of(project, delivery)

    def correct_all(self, delivery: int, *, column: str, value: str, to: str, reason: str) -> Correction | None:
        """Gives the same fix to every cell of a column that has this value."""
        change = editing.Everywhere(column, value, _texts({column: to}))
        with self._acting() as (project, actor):
            editing.correct(project, actor, delivery, [change], _given(reason))
            return correction_of(project, delivery)

    def correct_from(self, delivery: int, report: Path | str, *, reason: str) -> Correction | None:
        """Takes the edits from the delivery's report workbook, mended and sent back."""
        with self._acting() as (project, actor):
            editing.correct(project, actor, delivery, changes_in(project, delivery, Path(report)), _given(reason))
            return correction_of(project, delivery)

    def correction(self, delivery: int) -> Correction | None:
        """Each edit, before and after."""
        with OpenProject(self._files) as project:
            return correction_of(project, delivery)

    def approve_correction(self, correction: Correction | None, *, comment: str = "") -> Delivery:
        """Approves exactly these edits, as a second person. The delivery loads if nothing else holds it."""
        if not isinstance(correction, Correction):
            raise Invalid("Pass the Correction that `correction` returned, so that the decision is on what you saw.")
        number = correction.delivery
        with self._acting() as (project, actor):
            correcting.approve(project, actor, number, comment, correction.digest)
            return delivery_of(project, project.state(project.feed_of_delivery(number)), number)

    def withdraw_correction(self, delivery: int, *, reason: str = "") -> Delivery:
        """Undoes the pending correction, or else the last approved one."""
        with self._acting() as (project, actor):
            correcting.withdraw(project, actor, delivery, reason)
            return delivery_of(project, project.state(project.feed_of_delivery(delivery)), delivery)

    def read(self, table: str) -> "pandas.DataFrame":
        """A published table with its lineage, in Arrow types: decimals stay exact, and geometry is WKB."""
        import pandas
        import pyarrow

        with OpenProject(self._files) as project, project.warehouse() as tables, tables.content(table) as content:
            rows = content.batches().read_all()
        # The engine labels instants with the machine's time zone.
        in_utc = [f.with_type(pyarrow.timestamp("us", "UTC")) if hasattr(f.type, "tz") else f for f in rows.schema]
        return rows.cast(pyarrow.schema(in_utc)).to_pandas(types_mapper=pandas.ArrowDtype)

    def pandera_schema(self, schema: str) -> "DataFrameSchema":
        """The schema's types, required fields, patterns, allowed values and ranges, for frames like `read`'s."""
        return values.pandera_schema(self._files.schema(schema).as_published())

    @contextmanager
    def _acting(self) -> Iterator[tuple[OpenProject, Actor]]:
        with ReportingProject(self._files) as project:
            yield project, identify(project, self._actor, "actor=")


def _seen(spec: object) -> Spec:
    if not isinstance(spec, Spec):
        raise Invalid("Pass the Spec that `propose` or `review` returned, so that the decision is on what you saw.")
    return spec


def _given(reason: str) -> str:
    if not reason.strip():
        raise Invalid("The reason goes on record, so it cannot be empty.")
    return reason


def _texts(cells: Mapping[str, str | None]) -> Mapping[str, str | None]:
    if not all(text is None or isinstance(text, str) for text in cells.values()):
        raise Invalid("Give each new value as text, written as the sender writes that column.")
    return cells


def _state(project: OpenProject, feed: str) -> FeedState:
    project.files.require_feed(feed)
    return project.state(feed)
