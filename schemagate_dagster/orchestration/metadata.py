"""What each materialization says about its delivery."""

from collections.abc import Mapping, Sequence

import dagster as dg

from schemagate_dagster.domain.changes import describe_rule
from schemagate_dagster.domain.findings import Finding
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.questions import Question
from schemagate_dagster.domain.spec import FACT_TIERS
from schemagate_dagster.domain.state import Delivery, FeedState, SpecState
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.orchestration import markdown
from schemagate_dagster.orchestration.catalog import Asset, TableNode
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import staging
from schemagate_dagster.pipeline.views.deliveries import DeliveryView, delivery_view
from schemagate_dagster.pipeline.views.specs import spec_view

Metadata = dict[str, str | int | dg.MetadataValue | dg.TableSchema]
_md = dg.MetadataValue.md
_MOST_COLUMNS = 500


def of_asset(project: Project, state: FeedState, delivery: Delivery, asset: Asset, spec: SpecState | None) -> Metadata:
    """`spec` is the one that the delivery goes by or waits for."""
    about: Metadata = {"delivery": delivery.number, "file": delivery.file}
    match asset:
        case Asset.RAW:
            return about | _raw(delivery, staging.shown(project, state, delivery))
        case Asset.PROFILE:
            return about | _profile(staging.shown(project, state, delivery))
        case Asset.DRIFT_REPORT:
            return about | drift(delivery_view(project, state, delivery.number))
        case Asset.PROPOSED_SPEC if spec:
            return about | _proposals(project, state, spec)
        case Asset.APPROVAL_CHECK if spec:
            return about | _approval(delivery, spec)
        case Asset.PUBLISHED if spec:
            return about | _published(delivery_view(project, state, delivery.number), spec)
    return about


def of_table(project: Project, table: TableNode) -> Metadata | None:
    """None until something is loaded."""
    with project.warehouse() as warehouse:
        name = next((name for name in warehouse.tables() if name.lower() == table.name.lower()), None)
        if name is None:
            return None
        columns, rows = warehouse.columns(name), warehouse.row_count(name)
    described = {field.name: field.description for field in table.schema.fields}
    return {
        "dagster/table_name": name,
        "dagster/row_count": rows,
        "dagster/column_schema": dg.TableSchema(
            [dg.TableColumn(column.name, column.type, described.get(column.name)) for column in columns]
        ),
    }


def drift(view: DeliveryView) -> Metadata:
    found: Metadata = {}
    if view.verdict:
        found = {"verdict": str(view.verdict.severity), "compared with spec": view.verdict.spec}
    elif not view.findings:
        found = {"verdict": "no approved spec to compare with"}
    if view.findings:
        headers = ["severity", "finding", "expected", "seen", "rows", "likely cause"]
        found["findings"] = _md(markdown.table(headers, map(_finding, view.findings)))
    return found | (next_commands(view.suggestions) if view.findings else {})


def next_commands(suggestions: Sequence[Suggestion]) -> Metadata:
    return {"next": _md(markdown.commands(suggestions))} if suggestions else {}


def _finding(finding: Finding) -> list[str]:
    rows = "; ".join(map(str, finding.examples))
    cause = " ".join([finding.cause, *(f"{step.sentence()}." for step in finding.next_steps)])
    return [finding.severity, finding.summary, finding.expected, finding.seen, rows, cause]


def _raw(delivery: Delivery, profile: Profile | None) -> Metadata:
    found: Metadata = {"sha256": delivery.content_hash, "arrived": dg.MetadataValue.timestamp(delivery.arrived)}
    if delivery.period:
        found["period"] = str(delivery.period)
    if profile:
        layout, columns = profile.layout, profile.columns[:_MOST_COLUMNS]
        found["format"], found["dagster/row_count"] = layout.format, layout.records
        found["dagster/column_schema"] = dg.TableSchema([dg.TableColumn(c.name, c.inferred) for c in columns])
        found |= _lists({"notes": layout.notes})
    return found


def _profile(profile: Profile | None) -> Metadata:
    if not profile:
        return {}
    rows = (
        [
            column.name,
            column.inferred,
            f"{column.null_rate:.0%}",
            f"{column.distinct:,}",
            "; ".join(sample[:40] for sample in column.samples[:3]),
        ]
        for column in profile.columns[:_MOST_COLUMNS]
    )
    headers = ["column", "type", "empty", "distinct", "shapes"]
    return {
        "dagster/row_count": profile.layout.records,
        "fingerprint": profile.fingerprint,
        "profile": _md(markdown.table(headers, rows)),
    }


def _proposals(project: Project, state: FeedState, spec: SpecState) -> Metadata:
    view = spec_view(project, state, spec.number)
    rows = (
        [
            number,
            proposal.source,
            proposal.target or proposal.extension or "(left out)",
            f"{proposal.tier} {proposal.confidence:.2f}" if proposal.target else None,
            "needed" if proposal.needs_decision else proposal.decided_by,
            None if proposal.tier in FACT_TIERS else proposal.rationale,
        ]
        for number, proposal in zip(spec.proposal_ids[:_MOST_COLUMNS], view.spec.proposals, strict=False)
    )
    headers = ["id", "column", "target", "tier", "decision", "why"]
    found: Metadata = {"spec": spec.number, "status": view.summary, "proposals": _md(markdown.table(headers, rows))}
    lists = {
        "changes": view.changes,
        "questions": [_question(key, question) for key, question in view.questions.items() if question.is_asked],
        "reading": view.reading,
        "rules": [describe_rule(rule) for rule in view.spec.rules],
        "notes": view.spec.notes,
    }
    return found | _lists(lists) | next_commands(view.suggestions if spec.is_open else ())


def _question(question_id: str, question: Question) -> str:
    if question.answer:
        return f"{question_id}: {question.text} {question.answered_by} answered '{question.answer}'."
    rows = "".join(f" See {example}." for example in question.examples[:1])
    choices = " ".join(f"'{choice.name}': {choice.outcome}" for choice in question.choices)
    return f"{question_id}: {question.text}{rows} {choices}"


def _approval(delivery: Delivery, spec: SpecState) -> Metadata:
    found: Metadata = {
        "spec": spec.number,
        "digest": spec.digest,
        "proposed by": spec.proposer,
        "approved by": ", ".join(spec.approvers.values()),
    }
    if release := delivery.releases.get(spec.number):
        found["released because"] = release.reason
    return found


def _published(view: DeliveryView, spec: SpecState) -> Metadata:
    found: Metadata = {"status": view.summary, "table": spec.table, "approved by": ", ".join(spec.approvers.values())}
    if counts := view.counts:
        found["dagster/row_count"] = counts.loaded if view.delivery.is_live else 0
        found |= {"rows read": counts.read, "rows rejected": counts.rejected, "rows skipped": counts.skipped}
    return found


def _lists(lists: Mapping[str, Sequence[str]]) -> Metadata:
    return {title: _md(markdown.bullets(items)) for title, items in lists.items() if items}
