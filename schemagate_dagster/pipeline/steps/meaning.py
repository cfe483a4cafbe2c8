"""A pending spec's questions about values: the answers that still hold, and what its file raises besides."""

from collections.abc import Mapping

from schemagate_dagster import values
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.questions import QUESTION, Question
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import Delivery
from schemagate_dagster.pipeline.steps import carrying
from schemagate_dagster.pipeline.steps.staging import Staging


def asked(spec: Spec, before: Spec | None, renames: Mapping[str, str], staged: Staging, delivery: Delivery) -> Spec:
    """`before` is the spec that this one changes, and `renames` has the new names of its columns."""
    questions = [question for question in spec.questions if not question.is_about_values]
    doubts = []
    answered = [question for question in before.questions if question.answer] if before else []
    for question in answered:
        if not (before and (meaning := question.chosen.meaning)):
            continue
        fields = tuple(name for name in meaning.fields if _is_unchanged(name, before, spec, renames))
        beside = renames.get(meaning.beside or "", meaning.beside)
        if meaning.fields and not fields:
            continue
        if not beside or staged.profile.column(beside):
            questions.append(_moved(question, fields, beside))
        elif meaning.does != "unrelated":
            doubt = f"'{beside}' is gone, which gave its {question.kind}. It would load as it is written."
            doubts += [(column, doubt) for name in fields for column in values.inputs_of(spec, name)]
    spec = carrying.doubted(spec.but(questions=tuple(questions)), doubts)
    was_held = any(QUESTION in verdict.kinds for verdict in delivery.verdicts.values())
    new = values.new_questions(staged.project.db, staged.path, staged.profile, spec, rejects_rows=was_held)
    return spec.but(questions=tuple({question.key: question for question in (*questions, *new)}.values()))


def _is_unchanged(field: str, before: Spec, spec: Spec, renames: Mapping[str, str]) -> bool:
    """An answer is about the field's columns as they were, and its factors allow for the scale rule."""
    was = {header_key(renames.get(name, name)) for name in values.inputs_of(before, field)}
    now = set(map(header_key, values.inputs_of(spec, field)))
    return was == now and values.scale_of(before, field) == values.scale_of(spec, field)


def _moved(question: Question, fields: tuple[str, ...], beside: str | None) -> Question:
    choices = (c.but(meaning=c.meaning and c.meaning.but(fields=fields, beside=beside)) for c in question.choices)
    return question.but(choices=tuple(choices))
