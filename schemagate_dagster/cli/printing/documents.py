"""Specs, proposals and deliveries as JSON. Scripts rely on these keys."""

from typing import Any

from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.questions import Question
from schemagate_dagster.domain.spec import Proposal, Spec
from schemagate_dagster.domain.suggestions import command_lines
from schemagate_dagster.pipeline.views.consequences import Consequences
from schemagate_dagster.pipeline.views.deliveries import DeliveryView
from schemagate_dagster.pipeline.views.periods import FeedPeriod
from schemagate_dagster.pipeline.views.specs import SpecView
from schemagate_dagster.pipeline.views.status import Task

_SAMPLES = 3


def spec_json(view: SpecView) -> dict[str, Any]:
    state, spec = view.state, view.spec
    numbered = state.numbered(spec).items()
    return {
        "spec": state.number,
        "status": state.status,
        "feed": spec.feed,
        "table": state.table,
        "delivery": state.proposed.delivery,
        "digest": state.digest,
        "proposer": state.proposer,
        "approvers": list(state.approvers.values()),
        "required_approvers": view.required,
        "load": spec.terms.load,
        "reading": spec.reading.options.model_dump(exclude_defaults=True),
        "code_page": spec.reading.code_page,
        "table_rule": spec.reading.table,
        "row_rules": [{**dict(each.rule), "rows": each.rows, "examples": each.examples} for each in view.row_rules],
        "reading_in_words": view.reading,
        "questions": [question_json(q, key) for key, q in view.questions.items() if q.is_asked],
        "assumed": [question_json(q, key) for key, q in view.questions.items() if not q.is_asked],
        "based_on": state.proposed.based_on,
        "changes": view.changes,
        "missing": spec.missing,
        "empty": empty_fields(spec),
        "notes": spec.notes,
        "rules": spec.rules,
        "proposals": [proposal_json(proposal, number, view.profile) for number, proposal in numbered],
        "next": command_lines(view.suggestions),
    }


def empty_fields(spec: Spec) -> list[str]:
    filled = spec.filled
    return [name for name in spec.contract.by_name if name not in filled]


def question_json(question: Question, question_id: str) -> dict[str, Any]:
    return {
        "id": question_id,
        "kind": question.kind,
        "text": question.text,
        "choices": [choice.name for choice in question.choices],
        "answer": question.answer,
        "answered_by": question.answered_by,
        "examples": question.examples,
        "outcomes": {
            choice.name: {"means": choice.means, "publishes": choice.publishes} for choice in question.choices
        },
    }


def proposal_json(proposal: Proposal, number: int | None = None, profile: Profile | None = None) -> dict[str, Any]:
    return {
        "id": number,
        **proposal.model_dump(mode="json", exclude={"header"}),
        "source": proposal.header,
        "column": proposal.source,
        "needs_decision": proposal.needs_decision,
        "samples": samples_of(proposal, profile),
    }


def delivery_json(view: DeliveryView) -> dict[str, Any]:
    delivery = view.delivery
    return {
        "id": delivery.number,
        "feed": view.feed.name,
        "file": delivery.file,
        "status": view.status,
        "rows": delivery.staged and delivery.staged.rows,
        "fingerprint": delivery.staged and delivery.staged.fingerprint,
        "content_hash": delivery.content_hash,
        "period": delivery.period and str(delivery.period),
        "arrived": delivery.arrived,
        "spec": view.verdict and view.verdict.spec,
        "verdict": view.verdict and view.verdict.severity,
        "counts": view.counts,
        "upserted": delivery.upserted,
        "hidden_by": view.hidden_by and view.hidden_by.number,
        "findings": view.findings,
        "next": command_lines(view.suggestions),
    }


def consequences_json(found: Consequences | None) -> dict[str, Any]:
    return {"if_released": found and vars(found)}


def advised_json(advised: Task | FeedPeriod) -> dict[str, Any]:
    document = dict(vars(advised))
    document["next"] = command_lines(document.pop("suggestions"))
    return document


def samples_of(proposal: Proposal, profile: Profile | None) -> list[str]:
    column = profile.column(proposal.source) if profile else None
    return list(column.samples[:_SAMPLES]) if column else []
