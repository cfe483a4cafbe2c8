"""CR and DR after a number. A ledger and a bank statement give them opposite signs."""

from collections.abc import Iterator
from dataclasses import replace

from schemagate_dagster.domain.meanings import Meaning
from schemagate_dagster.domain.questions import Choice, Question, key_of
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.values.meanings.answers import NUMBERS, answers_for, is_answered_with, scale_of
from schemagate_dagster.values.meanings.staged_file import StagedFile
from schemagate_dagster.values.parsing.cells import Cell
from schemagate_dagster.values.parsing.numbers import CURRENCY_SIGNS
from schemagate_dagster.values.parsing.sql import first

KIND = "credit"


def signed(cell: Cell, spec: Spec, field: Field) -> Cell:
    """The parser takes CR for minus, so for a statement the two change places."""
    if not is_answered_with("convert", spec, KIND, field):
        return cell
    swaps = (
        (_ends_sql(cell.text, old), rf"regexp_replace({cell.text}, '(?i){old}\.?$', '{new}')")
        for old, new in (("cr", "dr"), ("dr", "cr"))
    )
    return replace(cell, text=first(swaps, cell.text), staged=None)


def questions(file: StagedFile) -> Iterator[Question]:
    for field, column in file.mapped(*NUMBERS):
        sides = {sign[-2:] for sign in column.signs if sign not in CURRENCY_SIGNS} & {"cr", "dr"}
        scale = scale_of(file.spec, field.name)
        rule_turns_sign = scale and scale.factor < 0
        if not sides or answers_for(file.spec, KIND, field) or rule_turns_sign:
            continue
        meaning = Meaning(does="convert", fields=(field.name,), types=NUMBERS)
        plus = Choice(name="cr-plus", means="CR is plus and DR is minus, as on a bank statement.", meaning=meaning)
        minus = Choice(
            name="cr-minus", means="CR is minus and DR is plus, as in a ledger.", meaning=meaning.but(does="keep")
        )
        yield Question(
            key=key_of(KIND, field.name),
            kind=KIND,
            text=f"'{column.name}' marks amounts as credits or debits. Which are negative in {field.name}?",
            examples=file.examples([column], _ends_sql(file.text(column), "[cd]r")),
            # A side that is marked alone is the exception, and so the negative one.
            choices=(minus, plus) if sides == {"cr"} else (plus, minus),
        )


def _ends_sql(text: str, side: str) -> str:
    return rf"regexp_matches({text}, '(?i)[^a-z]{side}\.?$')"
