"""Whether a file would load under a schema. The real steps answer, in a project that is thrown away."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import yaml

from schemagate_dagster import values
from schemagate_dagster.config import ProjectFiles, load_schema
from schemagate_dagster.domain.actor import SYSTEM, Actor
from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.events import Counts
from schemagate_dagster.domain.feed import Feed
from schemagate_dagster.domain.findings import Finding, worst
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.domain.spec import Proposal, Spec
from schemagate_dagster.domain.state import DeliveryStatus, SpecState
from schemagate_dagster.pipeline.decisions import answering, approve, review
from schemagate_dagster.pipeline.project import Progress, Project
from schemagate_dagster.pipeline.running import ingest
from schemagate_dagster.pipeline.steps.checking import check
from schemagate_dagster.pipeline.steps.propose import propose
from schemagate_dagster.pipeline.views import preview
from schemagate_dagster.pipeline.views.deliveries import delivery_view
from schemagate_dagster.pipeline.views.specs import spec_view

Verdict = Literal["loads", "asks", "fails"]
FEED = "dry-run"
REVIEWERS = Actor("first reviewer"), Actor("second reviewer")


@dataclass(frozen=True)
class DryRun:
    file: str
    schema: Schema
    profile: Profile
    spec: Spec
    """As proposed."""
    counts: Counts | None
    """If all were decided in the likeliest way. None if no spec could be approved."""
    findings: tuple[Finding, ...]

    @property
    def misfits(self) -> dict[str, Proposal]:
        """By missing field: a column that has its header, but not its kind of values."""
        vetoed = (proposal for proposal in self.spec.proposals if proposal.doubts and not proposal.target)
        by_field = {candidate.target: proposal for proposal in vetoed for candidate in proposal.runners_up}
        return {name: proposal for name, proposal in by_field.items() if name in self.spec.missing}

    @property
    def questions(self) -> list[Proposal]:
        return [p for p in self.spec.proposals if p.needs_decision and p not in self.misfits.values()]

    @property
    def verdict(self) -> Verdict:
        if self.spec.missing or not self.spec.filled or worst(self.findings).holds:
            return "fails"
        return "asks" if self.questions or self.spec.open_questions else "loads"


def dry_run(file: Path, schema_file: Path, feed: Feed) -> DryRun:
    """As the feed's first file, with no history to drift from."""
    with temporary_project(schema_file, feed.but(landing=None)) as (project, schema):
        ingest(project, SYSTEM, FEED, [file])
        received = delivery_view(project, project.state(FEED))
        if received.status is DeliveryStatus.UNREADABLE:
            raise Unreadable(received.findings[0].summary)
        found = approve_likeliest(project, propose(project, SYSTEM, FEED).number, schema)
        if found.verdict == "fails":
            return replace(found, findings=_faults_besides(project, found.spec))
        check(project, SYSTEM, FEED)
        judged = delivery_view(project, project.state(FEED))
        return replace(found, counts=judged.counts, findings=judged.findings)


@contextmanager
def temporary_project(
    schema_file: Path, feed: Feed, progress: Progress = nullcontext
) -> Iterator[tuple[Project, Schema]]:
    """A temporary project with this one feed."""
    schema = load_schema(schema_file)
    values.check_schema(schema)
    with tempfile.TemporaryDirectory(prefix="schemagate-") as folder:
        files = ProjectFiles.create(Path(folder))
        files.add_schema(_without_references(schema, Path(folder)) if schema.masters else schema_file)
        files.add_feed(FEED, feed.but(schema_name=schema.name))
        with Project(files, progress) as project:
            # The environment may name a real project's store, archive and key.
            project.settings = Settings(provider=project.settings.provider)
            yield project, schema


def _without_references(schema: Schema, folder: Path) -> Path:
    """A temporary project has no master's rows."""
    alone = schema.but(fields=tuple(field.but(references=None) for field in schema.fields))
    path = folder / "alone.yaml"
    path.write_text(yaml.safe_dump(alone.model_dump(mode="json", exclude_defaults=True)), "utf-8")
    return path


def approve_likeliest(project: Project, number: int, schema: Schema) -> DryRun:
    """Puts a pending spec in use with its likeliest answers, unless it lacks a required field."""
    proposed = spec_view(project, project.state(FEED), number)
    if proposed.profile is None:
        raise Unreadable(f"{proposed.delivery.file} holds no table.")
    found = DryRun(proposed.delivery.file, schema, proposed.profile, proposed.spec, None, ())
    if found.verdict != "fails":
        _answer_and_approve(project, proposed.state, proposed.spec)
    return found


def _answer_and_approve(project: Project, state: SpecState, spec: Spec) -> None:
    """A column that reads two ways fits either way, so any answer will do."""
    for question in spec.open_questions:
        answering.answer(project, REVIEWERS[0], state.question_id(question), question.chosen.name)
    for number, proposal in state.undecided(spec).items():
        review.accept(project, REVIEWERS[0], [number], proposal.choices[:1])
    for reviewer in REVIEWERS:
        if approve.approve_and_switch(project, reviewer, state.number).was_active:
            return


def _faults_besides(project: Project, spec: Spec) -> tuple[Finding, ...]:
    """What is wrong apart from the missing columns, so that the sender can mend it all at once."""
    if not spec.filled:
        return ()
    contract = spec.contract
    key = contract.key if spec.filled.issuperset(contract.key) else ()
    required = {field.name for field in contract.fields if contract.is_required(field)} & spec.filled
    fields = [field.but(required=field.name in required) for field in contract.fields]
    terms = spec.terms.but(contract=contract.but(fields=tuple(fields), key=key))
    lenient = spec.answered().but(terms=terms)
    return preview.trial(project, lenient, project.state(FEED).delivery(None)).findings
