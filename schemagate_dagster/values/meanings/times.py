"""A time of day in a column of its own. Without it, a `datetime` field would hold midnight in every row."""

import re
from collections.abc import Iterator
from dataclasses import replace

from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.meanings import Meaning
from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.domain.questions import Choice, Question, key_of
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.engine import literal
from schemagate_dagster.values.meanings.answers import answers_for
from schemagate_dagster.values.meanings.staged_file import StagedFile
from schemagate_dagster.values.parsing import cells, dates, epochs
from schemagate_dagster.values.parsing.cells import Cell, Reasons
from schemagate_dagster.values.parsing.sql import first
from schemagate_dagster.values.parsing.words import missing_sql
from schemagate_dagster.values.source import Source

KIND = "time-of-day"
_CLOCK = re.compile(rf"(?=(?:[01]?\d|2[0-4]):\d\d){dates.TIME}{dates.ZONE}")
_MIDNIGHT = r"[ T]00?:00(?::00(?:\.0+)?)?$"
"""As databases and workbooks pad a date."""


def column_of(spec: Spec, field: Field) -> str | None:
    """The column that gives the field its time of day."""
    return next((meaning.beside for meaning in answers_for(spec, KIND, field) if meaning.does == "convert"), None)


def joined(cell: Cell, source: Source, field: Field) -> tuple[Cell, Reasons]:
    if not (column := column_of(source.spec, field)):
        return cell, []
    clock, is_empty = source.cell(column).text, cells.empty_sql(cell.text, field.type)
    day = f"regexp_replace({cell.text}, {literal(_MIDNIGHT)}, '')"
    both = f"concat({day}, ' ', {clock})"
    untimed = (f"NOT {is_empty} AND {missing_sql(clock)}", f"has no time of day in '{column}'")
    return replace(cell, text=first([(is_empty, "NULL")], both), staged=None), [untimed]


def questions(file: StagedFile) -> Iterator[Question]:
    published = {proposal.source for proposal in file.spec.mapped.values()}
    for field, column in file.mapped("datetime"):
        holds_only_days = column.samples and not column.has_time and not epochs.counts_in(column.samples)
        if not holds_only_days or column_of(file.spec, field):
            continue
        unrelated = {header_key(meaning.beside or "") for meaning in answers_for(file.spec, KIND, field)}
        for beside in _right_and_left(file, column):
            if beside.name not in published and header_key(beside.name) not in unrelated and _holds_times(beside):
                yield _question(file, field, column, beside)
                break


def _right_and_left(file: StagedFile, column: ColumnProfile) -> list[ColumnProfile]:
    at, columns = file.source.position(column.name), file.source.profile.columns
    return [columns[other] for other in (at + 1, at - 1) if 0 <= other < len(columns)]


def _holds_times(column: ColumnProfile) -> bool:
    times = [text for text in column.samples if _CLOCK.fullmatch(" ".join(text.lower().split()))]
    return len(times) * 2 > len(column.samples)


def _question(file: StagedFile, field: Field, column: ColumnProfile, beside: ColumnProfile) -> Question:
    meaning = Meaning(does="convert", fields=(field.name,), types=("datetime",), beside=beside.name, unit=field.unit)
    return Question(
        key=key_of(KIND, field.name, header_key(beside.name)),
        kind=KIND,
        text=f"'{column.name}' holds only days. Does '{beside.name}' give the time of day of {field.name}?",
        examples=file.examples([column, beside], f"{file.text(beside)} IS NOT NULL"),
        choices=(
            Choice(name="join", means="Yes. A row with a day and no time is rejected.", meaning=meaning),
            Choice(
                name="unrelated", means="No. Each day loads as its midnight.", meaning=meaning.but(does="unrelated")
            ),
        ),
    )
