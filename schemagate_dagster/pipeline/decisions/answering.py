"""A reviewer answers a question of a pending spec."""

from schemagate_dagster.domain import approval
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Invalid, NotFound
from schemagate_dagster.domain.events import AnyEvent, Edited, Renumbered
from schemagate_dagster.domain.questions import Question
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import SpecState
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.people.access import deciding
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import drafting, propose
from schemagate_dagster.store import LOG_LOCK

_MOST_DIGITS = 9
"""A longer number would not fit the log's integer column."""


def spec_of_question(question_id: str) -> int:
    number = question_id.partition(".")[0]
    if not (number.isascii() and number.isdecimal() and len(number) <= _MOST_DIGITS):
        raise NotFound(f"There is no question '{question_id}'.", Suggestion("review", "to list them"))
    return int(number)


def answer(project: Project, actor: Actor, question_id: str, choice: str, comment: str = "") -> SpecState:
    """It may be answered again, until the spec is approved. Choosing another table starts the mapping anew."""
    number = spec_of_question(question_id)
    with deciding(project, actor, "reviewer", project.feed_of_spec(number)) as journal:
        state = journal.state.spec(number)
        approval.require_reviewer(state, actor)
        before = project.spec(state)
        question = next((q for q in before.questions if state.question_id(q) == question_id), None)
        if question is None:
            listing = Suggestion(f"review --spec {number}", "to list them")
            raise NotFound(f"There is no question '{question_id}'.", listing)
        names = [each.name for each in question.choices]
        if choice not in names:
            raise Invalid(f"'{choice}' is not a choice of question {question_id}. Choose from: {', '.join(names)}.")
        if question.answer == choice and question.answered_by:
            return state
        after = drafting.answered(
            project, actor, journal.state, state, question.but(answer=choice, answered_by=actor.name)
        )
        digest, illustrated = propose.archived(project, after, number, state.proposed.delivery)
        edited = Edited(spec=number, digest=digest, change="answer", answer=f"{question_id} {choice}", comment=comment)
        events: list[AnyEvent] = [edited, *illustrated]
        with project.log.locks.hold(LOG_LOCK):
            if _has_other_columns(before, after, question):
                first = project.next_proposal()
                events.append(Renumbered(spec=number, first_proposal=first, proposals=len(after.proposals)))
            journal.record(actor, *events)
        return state


def _has_other_columns(before: Spec, after: Spec, question: Question) -> bool:
    """Another code page only spells the same columns in another way."""
    old, new = ([proposal.source for proposal in spec.proposals] for spec in (before, after))
    return len(old) != len(new) or (old != new and question.kind != "encoding")
