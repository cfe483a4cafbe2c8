"""Proposes how a file is read: the code page, the table and the row rules, with a question for each doubt."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from schemagate_dagster import matching
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.layout import FoundTable, Layout, Reading, ReadOptions, header_key
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.questions import Choice, Question
from schemagate_dagster.domain.reading_rules import TableRule
from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.wording import counted, listed
from schemagate_dagster.guessing import code_pages
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import staging
from schemagate_dagster.pipeline.steps.first_look import first_look

_MOST_TABLES = 12
"""Of a file's tables, only the largest so many are tried against the schema."""
_ROUNDS = 8
"""An answer may bring another doubt to light. Any that is left after so many holds the delivery."""


@dataclass
class Asking:
    """One delivery on its way to a proposed reading."""

    project: Project
    actor: Actor
    feed: str
    number: int
    schema: Schema
    old: Spec | None
    """The spec that the new one changes."""
    answers: Mapping[str, Question] = field(default_factory=dict)
    """By key: the questions that people have answered on the new spec."""
    reading: Reading = field(default_factory=Reading)
    questions: dict[str, Question] = field(default_factory=dict)

    def start(self, options: ReadOptions) -> staging.Staging:
        """Raises Unreadable if the file holds no table."""
        old = self.old
        self.reading = Reading.of(options)
        if old:
            is_same = old.reading.options == options
            table = old.reading.table if is_same else None
            self.reading = self.reading.but(code_page=old.reading.code_page, rows=old.reading.rows, table=table)
            for question in old.questions:
                self.questions[question.key] = question
                if self.answers.get(question.key, question).answer != question.answer:
                    self._take(question)
        if not self._has_old_columns():
            self._find_table()
        return self.settle()

    def settle(self) -> staging.Staging:
        """Reads the file as a load would, until each doubt has its question."""
        for _ in range(_ROUNDS):
            staged = staging.read(self.project, self.actor, self.feed, self.number, self.reading)
            before, layout = self.reading, staged.profile.layout
            if _shows_text(staged.profile):
                self.ask_code_page(layout)
            else:
                # The table comes first, since its rows may be others after that.
                for question in [q for q in layout.questions if q.kind == "table"][:1] or layout.questions:
                    self._take(self._proposed(question))
            if self.reading == before:
                break
        staging.put_last(self.project, self.actor, self.feed, staged)
        return staged

    def ask_code_page(self, layout: Layout) -> None:
        self._take(code_pages.question(layout.unknown_text.encode("latin-1")))

    def _proposed(self, question: Question) -> Question:
        """With an answer, if that is plain."""
        if question.kind == "table" and question.chosen.name == "skip" and "table" in self.questions:
            return question.but(answer="skip")  # A person has just been asked to choose between those tables.
        # What a feed has never sent before is asked about, however plain.
        return question.but(answer=None) if self.old else question

    def _take(self, question: Question) -> None:
        given = self.answers.get(question.key)
        if given and given.answer in [choice.name for choice in question.choices]:
            question = question.but(answer=given.answer, answered_by=given.answered_by)
        self.questions[question.key] = question
        self.reading = self.reading.after(question)

    def _look(self, reading: Reading) -> Profile:
        return first_look(self.project, self.actor, self.feed, self.number, reading).profile

    def _has_old_columns(self) -> bool:
        if not (self.old and self.reading.table):
            return False
        with suppress(Unreadable):
            profile = staging.read(self.project, self.actor, self.feed, self.number, self.reading).profile
            return all(profile.column(proposal.source) for proposal in self.old.mapped.values())
        return False

    def _find_table(self) -> None:
        self.questions = {key: question for key, question in self.questions.items() if question.kind != "table"}
        unsought, approved = self.reading.but(table=None), self.reading.table
        first = self._look(unsought)
        if _shows_text(first):
            likeliest = code_pages.question(first.layout.unknown_text.encode("latin-1")).chosen.name
            self.ask_code_page(first.layout)
            if self.reading.code_page != likeliest:
                first = self._look(unsought.but(code_page=self.reading.code_page))
        tables = self._fitting(list(first.layout.tables[:_MOST_TABLES]))
        if len(tables) > 1:
            self._take(_which_table(tables))
        else:
            self.reading = self.reading.but(table=self._better(tables[0].rule, approved))
        if self.reading.unpivot and self.reading.table:
            self.reading = self.reading.but(table=self.reading.table.but(labels=self.reading.unpivot.keep))
        # The rules that the first look found save a round.
        if len(first.layout.tables) == 1 and not (self.old or first.layout.unknown_text):
            for question in first.layout.questions:
                self._take(question)

    def _better(self, guessed: TableRule, approved: TableRule | None) -> TableRule:
        """The approved labels still find the header if the guess has fewer of them."""
        if approved is None:
            return guessed
        known = set(map(header_key, approved.labels))
        with suppress(Unreadable):
            layout = staging.read(self.project, self.actor, self.feed, self.number, self.reading).profile.layout
            found = layout.tables[0].rule
            if len(known & set(map(header_key, found.labels))) > len(known & set(map(header_key, guessed.labels))):
                return approved.but(labels=found.labels, header_rows=found.header_rows)
        return guessed

    def _fitting(self, tables: list[FoundTable]) -> list[FoundTable]:
        """Those that could be the schema's, the best first. Size decides only among equals."""
        # A cover or a page of notes has one column.
        tables = [table for table in tables if len(table.rule.labels) > 1 or len(self.schema.fields) == 1] or tables
        if len(tables) == 1:
            return tables
        fits = {table: self._fit(table) for table in tables}
        ranked = sorted(tables, key=fits.__getitem__, reverse=True)
        best = fits[ranked[0]]
        if best.named == len(self.schema.fields):
            return [table for table in ranked if fits[table].named == best.named]
        return [t for t in ranked if fits[t].is_enough == best.is_enough and fits[t].filled * 2 >= best.filled]

    def _fit(self, table: FoundTable) -> "_Fit":
        try:
            profile = self._look(self.reading.but(table=table.rule, unpivot=None))
        except Unreadable:
            return _Fit(False, 0, 0)
        mapped = self.old.mapped.values() if self.old else ()
        carried = {
            column.name: p for p in mapped if (column := profile.column(p.source)) and p.target in self.schema.by_name
        }
        settings = self.project.settings.but(provider="heuristic")  # no table is shown to a model just to choose it
        proposals = [p for p in matching.propose(profile, self.schema, settings, carried=carried).proposals if p.target]
        required = {each.name for each in self.schema.fields if self.schema.is_required(each)}
        named = sum(not proposal.needs_decision for proposal in proposals)
        return _Fit(required <= {proposal.target for proposal in proposals}, named, len(proposals))


@dataclass(frozen=True, order=True)
class _Fit:
    is_enough: bool
    """It has a column for each required field."""
    named: int
    """The fields whose columns are beyond doubt."""
    filled: int


def _shows_text(profile: Profile) -> bool:
    """Whether a header, or a column of words, depends on a code page that is not known."""
    layout = profile.layout
    columns = (profile.column(name) for name in layout.unknown_text_columns)
    worded = any(column and column.inferred == "string" for column in columns)
    return bool(layout.unknown_text) and (worded or not all(column.header.isascii() for column in layout.columns))


def _which_table(tables: list[FoundTable]) -> Question:
    choices = (
        Choice(
            name=f"table-{number}",
            means=f"Read the table that is now in {listed(table.sheets)}, wherever its labels are in later files.",
            publishes=f"{counted(table.rows, 'record')} with the columns {listed(table.rule.labels, 6)}",
            table=table.rule,
        )
        for number, table in enumerate(tables, 1)
    )
    text = f"The file has {len(tables)} tables that could fit the schema. Which is to be read?"
    return Question(key="table", kind="table", text=text, choices=tuple(choices))
