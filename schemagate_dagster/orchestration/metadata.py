"""What each materialization says about its delivery."""

from collections.abc import Mapping, Sequence

import dagster as dg

from schemagate_dagster.domain.changes import describe_rule
from schemagate_dagster.domain.findings import Finding, Severity
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.questions import Question
from schemagate_dagster.domain.rules import FILLS_FIELD, Lookup
from schemagate_dagster.domain.spec import FACT_TIERS, Spec
from schemagate_dagster.domain.state import Delivery, SpecState
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.orchestration import markdown
from schemagate_dagster.orchestration.catalog import TableNode
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.views.deliveries import DeliveryView
from schemagate_dagster.pipeline.views.specs import SpecView

Metadata = dict[str, str | int | dg.MetadataValue | dg.TableSchema | dg.TableColumnLineage]
"""Dagster plots every `int`, so the numbers of specs and deliveries are given as text."""
LINK = "review site"
_md = dg.MetadataValue.md
_MOST_COLUMNS = 500
"""An event is stored whole, and loaded whole by the UI."""
_SHAPES_SHOWN, _SHAPE_WIDTH = 3, 40
"""As much as fits on a line of the UI."""
_LINEAGE_DESCRIPTIONS = {
    "_source_file": "The name of the sender's file.",
    "_sheet": "The sheet or layer that the row is on, if the file has any.",
    "_row_number": "The row's number in the sender's file.",
    "_content_hash": "The SHA-256 of the sender's file, which is its name in the archive.",
    "_ingested_at": "When the file arrived.",
    "_feed": "The feed that sent the file.",
    "_spec_id": "The approved spec under which the row loaded.",
    "_delivery_id": "The delivery's number, with which its partition's key starts.",
    "_period": "The period that the delivery is for, such as 2026-07, if it has one.",
    "_corrected": "Whether an approved correction has changed the row.",
}


def link(site_url: str | None, page: str) -> Metadata:
    """To the page of the review site that shows the cells, which Dagster never does."""
    if site_url:
        return {LINK: dg.MetadataValue.url(f"{site_url}/{page}")}
    return {LINK: f"/{page} (set site.url in schemagate.yaml to make this a link)"}


def of_table(project: Project, table: TableNode) -> Metadata | None:
    """None until something is loaded."""
    with project.warehouse() as warehouse:
        name = next((name for name in warehouse.tables() if name.lower() == table.name.lower()), None)
        if name is None:
            return None
        columns, rows = warehouse.columns(name), warehouse.row_count(name)
    described = _LINEAGE_DESCRIPTIONS | {field.name: field.description for field in table.schema.fields}
    return {
        "dagster/table_name": name,
        "dagster/row_count": rows,
        "dagster/column_schema": dg.TableSchema(
            [dg.TableColumn(column.name, column.type, described.get(column.name)) for column in columns]
        ),
    }


def drift(view: DeliveryView) -> Metadata:
    found: Metadata = {}
    if verdict := view.verdict:
        found["verdict"] = "no drift found" if verdict.severity is Severity.NONE else str(verdict.severity)
        found["compared with spec"] = str(verdict.spec)
    elif not view.findings:
        found["verdict"] = "no approved spec to compare with"
    if view.findings:
        found["findings"] = _md("\n\n".join(map(_finding, view.findings)))
        found |= next_commands(view.suggestions)
    return found


def next_commands(suggestions: Sequence[Suggestion]) -> Metadata:
    return {"next": _md(markdown.commands(suggestions))} if suggestions else {}


def _finding(finding: Finding) -> str:
    """A paragraph and a list. In a table, the UI's narrow panels would wrap it to a word a line."""
    details = {
        "Expected": finding.expected,
        "Seen": finding.seen,
        "Where": "; ".join(map(str, finding.examples)),
        "Likely cause": finding.cause,
        "Next": " ".join(f"{step.sentence()}." for step in finding.next_steps),
    }
    lines = markdown.bullets(f"{label}: {detail}" for label, detail in details.items() if detail)
    return f"**{finding.severity}:** {markdown.text(finding.summary)}\n\n{lines}"


def raw(project: Project, delivery: Delivery, profile: Profile | None) -> Metadata:
    found: Metadata = {"sha256": delivery.content_hash, "arrived": dg.MetadataValue.timestamp(delivery.arrived)}
    archive = project.remote.name if project.remote else project.state_folder / "archive"
    found["archived at"] = dg.MetadataValue.path(f"{archive}/files/{delivery.content_hash[:2]}/{delivery.content_hash}")
    if delivery.period:
        found["period"] = str(delivery.period)
    if profile:
        layout, columns = profile.layout, profile.columns[:_MOST_COLUMNS]
        found["format"], found["dagster/row_count"] = layout.format, layout.records
        found["dagster/column_schema"] = dg.TableSchema([dg.TableColumn(c.name, c.inferred) for c in columns])
        found |= _lists({"notes": layout.notes})
    return found


def profile(profile: Profile) -> Metadata:
    rows = (
        [
            column.name,
            column.inferred,
            f"{column.null_rate:.0%}",
            f"{column.distinct:,}",
            "; ".join(sample[:_SHAPE_WIDTH] for sample in column.samples[:_SHAPES_SHOWN]),
        ]
        for column in profile.columns[:_MOST_COLUMNS]
    )
    headers = ["column", "type", "empty", "distinct", "shapes"]
    return {
        "dagster/row_count": profile.layout.records,
        "fingerprint": profile.fingerprint,
        "profile": _md(markdown.table(headers, rows)),
    }


def proposals(view: SpecView) -> Metadata:
    spec = view.state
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
    found: Metadata = {"spec": str(spec.number), "status": view.summary}
    found["proposals"] = _md(markdown.table(headers, rows))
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


def approval(delivery: Delivery, spec: SpecState) -> Metadata:
    found: Metadata = {
        "spec": str(spec.number),
        "digest": spec.digest,
        "proposed by": spec.proposer,
        "approved by": approvers(spec),
    }
    if release := delivery.releases.get(spec.number):
        found["released because"] = release.reason
    return found


def published(view: DeliveryView, spec: SpecState) -> Metadata:
    found: Metadata = {"status": view.summary, "table": spec.table, "approved by": approvers(spec)}
    if counts := view.counts:
        is_in_table = view.delivery.is_live and not view.hidden_by
        found["dagster/row_count"] = counts.loaded if is_in_table else 0
        found |= {"rows read": counts.read, "rows rejected": counts.rejected, "rows skipped": counts.skipped}
    return found


def approvers(spec: SpecState) -> str:
    return ", ".join(spec.approvers.values())


def column_lineage(spec: Spec, raw_key: dg.AssetKey) -> Metadata:
    """From the sender's headers to the fields. Dagster's open-source UI draws none, so it is also given as a table."""
    sources = {}
    for proposal in spec.proposals[:_MOST_COLUMNS]:
        if target := proposal.target or proposal.extension:
            sources[target] = proposal.source
    sources |= {rule.field: rule.column for rule in spec.rules if isinstance(rule, Lookup)}
    rows = [(header, target) for target, header in sources.items()]
    filling = [rule for rule in spec.rules if isinstance(rule, FILLS_FIELD) and rule.field not in sources]
    rows += [(f"(the {rule.kind} rule)", rule.field) for rule in filling]
    dependencies = {target: [dg.TableColumnDep(raw_key, header)] for target, header in sources.items()}
    return {
        "dagster/column_lineage": dg.TableColumnLineage(dependencies),
        "column lineage": _md(markdown.table(["sender's header", "field"], rows)),
    }


def _lists(lists: Mapping[str, Sequence[str]]) -> Metadata:
    return {title: _md(markdown.bullets(items)) for title, items in lists.items() if items}
