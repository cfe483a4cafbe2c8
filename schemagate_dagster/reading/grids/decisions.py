"""What happens to a row that may not be data: an approved rule decides, or else a question is asked."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.questions import Choice, Question, key_of
from schemagate_dagster.domain.reading_rules import RowKind, RowRule
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.reading.grids.line import Line
from schemagate_dagster.reading.job import Job
from schemagate_dagster.reading.table import EXAMPLES, Fault, Table

SKIP_REASONS: dict[RowKind, str] = {
    "total": "total",
    "note": "footnote",
    "heading": "heading",
    "row": "not a data row",
    "section": "part of another table",
    "second-line": "second line",
}


@dataclass(frozen=True)
class RowQuestion:
    lines: Sequence[Line]
    text: str
    skip: RowRule
    load: RowRule
    is_obvious: bool = False
    """A proposal may answer `skip` by itself, since the reviewer sees the rule and its rows."""


@dataclass(frozen=True)
class RowDecisions:
    """Applies rules to one table's rows, and adds the questions to the table."""

    job: Job
    table: Table
    names: Sequence[str]
    """Of the columns, by their place."""
    kept: set[int] = field(default_factory=set)
    """The numbers of the rows that a rule or a correction says are data."""

    def latest_rule(self, kind: RowKind, covers: Callable[[RowRule], bool] = lambda rule: True) -> RowRule | None:
        return next((rule for rule in reversed(self.job.options.rows) if rule.kind == kind and covers(rule)), None)

    def names_of(self, places: Iterable[int]) -> tuple[str, ...]:
        return tuple(self.names[at] for at in sorted(places))

    def places_of(self, names: Iterable[str]) -> set[int]:
        keys = set(map(header_key, names))
        return {at for at, name in enumerate(self.names) if header_key(name) in keys}

    def undecided(self, lines: Iterable[Line]) -> list[Line]:
        return [line for line in lines if line.number not in self.kept and not self.table.is_set_aside(line.number)]

    def apply(self, rule: RowRule, lines: Sequence[Line]) -> None:
        if rule.action == "load":
            self.kept.update(line.number for line in lines)
            return
        for line in lines:
            self.table.skips[line.number] = SKIP_REASONS[rule.kind]
        self.table.note_use(rule, len(lines), [line.example(self.table.sheet) for line in lines[:EXAMPLES]])

    def ask(self, asked: RowQuestion, sum_if_skipped: str = "", sum_if_loaded: str = "") -> bool:
        """Returns whether the rows are skipped meanwhile. Otherwise they hold the delivery."""
        table, lines = self.table, asked.lines
        data_rows = table.data_rows - len(table.faults)
        it = "it" if len(lines) == 1 else "them"
        skip = Choice(
            name="skip",
            means=f"Leave {it} out, now and in later files.",
            publishes=counted(data_rows - len(lines), "data row") + sum_if_skipped,
            row_rule=asked.skip,
        )
        load = Choice(
            name="load",
            means=f"Load {it} like any data row.",
            publishes=counted(data_rows, "data row") + sum_if_loaded,
            row_rule=asked.load,
        )
        question = Question(
            key=key_of("row", asked.skip.kind, asked.skip.label, asked.skip.fills),
            kind="row",
            text=asked.text,
            examples=tuple(line.example(table.sheet) for line in lines[:EXAMPLES]),
            choices=(skip, load),
            answer="skip" if asked.is_obvious else None,
        )
        table.questions.append(question)
        if asked.is_obvious and self.job.guesser:
            self.apply(asked.skip, lines)
            return True
        table.faults |= {line.number: Fault.IN_QUESTION for line in lines}
        return False


def about_rows(lines: Sequence[Line], one: str, many: str) -> str:
    """`Row 2 is …`, or `Row 2 and 3 others are …`."""
    if len(lines) == 1:
        return f"Row {lines[0].number} {one}"
    return f"Row {lines[0].number} and {counted(len(lines) - 1, 'other')} {many}"


def has_label(rule: RowRule, labels: Iterable[str]) -> bool:
    if rule.varies:
        return set(rule.label.split()) <= set(" ".join(labels).split())
    return rule.label in labels
