"""A spec's reading and its questions, as every entry point shows them."""

from collections.abc import Iterator
from dataclasses import dataclass

from schemagate_dagster.domain.findings import Example
from schemagate_dagster.domain.layout import Layout
from schemagate_dagster.domain.questions import Illustrations, Question
from schemagate_dagster.domain.reading_rules import RowRule
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import Delivery, SpecState
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.pipeline.project import Project

_EXAMPLES = 5


@dataclass(frozen=True)
class RuleView:
    rule: RowRule
    rows: int
    """How many it leaves out of the file that the spec was proposed from."""
    examples: tuple[Example, ...]
    is_open: bool
    """It is the likeliest choice of a question that nobody has answered yet."""

    def __str__(self) -> str:
        return f"Unless the question is answered otherwise: {self._words}" if self.is_open else self._words

    @property
    def _words(self) -> str:
        if self.rule.action == "load":
            return str(self.rule)
        if not self.rows:
            return f"{self.rule} This file has none."
        more = f"; and {counted(self.rows - len(self.examples), 'more row')}" if self.rows > len(self.examples) else ""
        return f"{self.rule} In this file: {'; '.join(map(str, self.examples))}{more}."


def illustrated(project: Project, state: SpecState, spec: Spec, delivery: Delivery) -> dict[str, Question]:
    """By ID, with the cells that they quote unless the delivery has been purged."""
    entries = [entry for entry in delivery.illustrations if entry.spec == state.number and not delivery.purged]
    stored = (project.archive.model(entry.illustrations, Illustrations) for entry in entries)
    quoting = {question.key: question for each in stored for question in each.questions}
    return {
        state.question_id(q): quoting.get(q.key, q).but(answer=q.answer, answered_by=q.answered_by)
        for q in spec.questions
    }


def row_rules(spec: Spec, layout: Layout | None) -> Iterator[RuleView]:
    provisional = [question.chosen.row_rule for question in spec.open_questions]
    used = layout.rules_used if layout else ()
    for rule in spec.reading.rows:
        uses = [use for use in used if use.rule == rule]
        examples = tuple(example for use in uses for example in use.examples)
        yield RuleView(rule, sum(use.rows for use in uses), examples[:_EXAMPLES], rule in provisional)
