"""What the API returns. Its types are its own, so that the pipeline's may change without breaking a script."""

from dataclasses import dataclass

from schemagate_dagster.domain.profile import ReadAs
from schemagate_dagster.domain.state import FeedState
from schemagate_dagster.pipeline.project import Project as OpenProject
from schemagate_dagster.pipeline.steps.mending import SentRows
from schemagate_dagster.pipeline.views.corrections import correction_view
from schemagate_dagster.pipeline.views.deliveries import delivery_view
from schemagate_dagster.pipeline.views.specs import spec_view


@dataclass(frozen=True, kw_only=True)
class Finding:
    """Something that a check found in a delivery."""

    kind: str
    """A stable word, such as `column-renamed`."""
    severity: str
    """`none`, `additive`, `warning`, `breaking-values` or `breaking-shape`. The last two hold the delivery."""
    summary: str
    column: str | None
    field: str | None


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """One arrival of a file, as it stood when the call returned."""

    id: int
    feed: str
    file: str
    status: str
    """`waiting`, `unreadable`, `held`, `cleared`, `loaded`, `dismissed` or `retracted`."""
    spec: int | None
    """The spec that it was checked under."""
    good_rows: int | None
    """None until its rows have been checked."""
    rejected_rows: int | None
    findings: tuple[Finding, ...]


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """What a spec does with one of the sender's columns."""

    id: int
    source: str
    """The header, as written."""
    target: str | None
    tier: str
    confidence: float
    rationale: str
    needs_decision: bool
    choices: tuple[ReadAs, ...]
    """If there are any, `accept` needs one as `read_as`."""


@dataclass(frozen=True, kw_only=True)
class Question:
    """A doubt that a person must settle before its spec can be approved."""

    id: str
    kind: str
    """`table`, `encoding`, `row` and so on."""
    text: str
    examples: tuple[str, ...]
    """The rows or cells that raise it."""
    choices: tuple[str, ...]
    """The likeliest first."""
    outcomes: tuple[str, ...]
    """For each choice, what it means and what it would publish."""
    answer: str | None


@dataclass(frozen=True, kw_only=True)
class Spec:
    """A version of a feed's mapping, as it stood when the call returned."""

    id: int
    feed: str
    table: str
    status: str
    """`pending`, `approved`, `active`, `superseded`, `rejected` or `revoked`."""
    digest: str
    proposer: str
    approvers: tuple[str, ...]
    proposals: tuple[Proposal, ...]
    questions: tuple[Question, ...] = ()
    reading: tuple[str, ...] = ()
    """How it reads files, in plain words."""


@dataclass(frozen=True, kw_only=True)
class Edit:
    """One difference that a correction makes."""

    sheet: str | None
    row: int
    column: str | None
    """None if it is about the whole row."""
    before: str | None
    after: str | None
    outcome: str
    """`loads`, or why the row does not."""


@dataclass(frozen=True, kw_only=True)
class Correction:
    """A delivery's pending correction, or else the one in force, as it stood when the call returned."""

    delivery: int
    digest: str
    status: str
    """`pending` or `approved`."""
    authors: tuple[str, ...]
    approver: str | None
    edits: tuple[Edit, ...]


def correction_of(project: OpenProject, number: int) -> Correction | None:
    state = project.state(project.feed_of_delivery(number))
    view = correction_view(SentRows.of(project, state, number)) if state.delivery(number).corrections.newest else None
    if view is None:
        return None
    return Correction(
        delivery=number,
        digest=view.state.digest,
        status=view.status,
        authors=view.state.authors,
        approver=view.state.approver,
        edits=tuple(
            Edit(sheet=row.sheet, row=row.row, column=d.column, before=d.before, after=d.after, outcome=row.outcome)
            for row in view.rows
            for d in row.differences
        ),
    )


def delivery_of(project: OpenProject, state: FeedState, number: int) -> Delivery:
    view = delivery_view(project, state, number)
    return Delivery(
        id=number,
        feed=state.name,
        file=view.delivery.file,
        status=view.status.value,
        spec=view.verdict.spec if view.verdict else None,
        good_rows=view.counts.loaded if view.counts else None,
        rejected_rows=view.counts.rejected if view.counts else None,
        findings=tuple(
            Finding(kind=f.kind, severity=f.severity.value, summary=f.summary, column=f.column, field=f.field)
            for f in view.findings
        ),
    )


def spec_of(project: OpenProject, number: int) -> Spec:
    view = spec_view(project, project.state(project.feed_of_spec(number)), number)
    state, spec = view.state, view.spec
    return Spec(
        id=number,
        feed=spec.feed,
        table=state.table,
        status=state.status.value,
        digest=state.digest,
        proposer=state.proposer,
        approvers=tuple(state.approvers.values()),
        proposals=tuple(
            Proposal(
                id=proposal_id,
                source=proposal.header,
                target=proposal.target,
                tier=proposal.tier.value,
                confidence=proposal.confidence,
                rationale=proposal.rationale,
                needs_decision=proposal.needs_decision,
                choices=proposal.choices,
            )
            for proposal_id, proposal in state.numbered(spec).items()
        ),
        questions=tuple(
            Question(
                id=question_id,
                kind=question.kind,
                text=question.text,
                examples=tuple(map(str, question.examples)),
                choices=tuple(choice.name for choice in question.choices),
                outcomes=tuple(choice.outcome for choice in question.choices),
                answer=question.answer,
            )
            for question_id, question in view.questions.items()
            if question.is_asked
        ),
        reading=tuple(view.reading),
    )
