"""Dates that cannot be meant: two digits that put a past event in the future, and the years of another era."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from schemagate_dagster.domain.meanings import Meaning
from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.domain.questions import Choice, Question, key_of
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.values.meanings.answers import DATES, answers_for, is_answered_with
from schemagate_dagster.values.meanings.markers import PLACEHOLDER_YEARS
from schemagate_dagster.values.meanings.staged_file import StagedFile, profiled_values
from schemagate_dagster.values.parsing.dates import BUDDHIST_OFFSET, BUDDHIST_YEARS, USUAL_YEARS, Years

CENTURY, ERA = "century", "era"
_SHORT_YEAR = re.compile(r"(?:\d\d?[-/. ]+\w+|[^\W\d]+[-/. ]+\d\d?)[-/., ]+(\d\d)(?![\d:])|\d\d?[^\W\d]{3}(\d\d)$")
_FULL_YEAR = re.compile(r"(\d{4})\D\d\d?\D|\w+\W+\w+\W+(\d{4})(?!\d)")
_FAR_AHEAD = 12
"""Years. Due dates and terms seldom lie further ahead."""
_ALWAYS_PAST = re.compile(r"birth|born|\bdob\b|death|died|geb(?:urt|oort|oren)|naissance|nacimiento|nascita|founded")
_PLAUSIBLE = range(1500, 2200)
"""Below it lie the Islamic and Persian years of today, and above it the Buddhist and Hebrew ones."""
_FIRST_CENTURY = range(100)
"""Such a year was padded with zeros, and is reported as that."""


def as_answered(spec: Spec, field: Field) -> Years:
    latest = [meaning.latest_year for meaning in answers_for(spec, CENTURY, field) if meaning.latest_year]
    return Years(latest[-1] if latest else USUAL_YEARS.latest, buddhist=is_answered_with("convert", spec, ERA, field))


def implausible_sql(value: str, spec: Spec, field: Field) -> str | None:
    """Whether an answer rejects the typed value."""
    if all(meaning.does == "keep" for meaning in answers_for(spec, ERA, field)):
        return None
    plausible = f"year({value}) BETWEEN {_PLAUSIBLE[0]} AND {_PLAUSIBLE[-1]}"
    return f"NOT ({plausible} OR list_contains({PLACEHOLDER_YEARS}, year({value})))"


def questions(file: StagedFile) -> Iterator[Question]:
    for field, column in file.mapped(*DATES):
        yield from _century(file, field, column)
        yield from _era(file, field, column)


def _century(file: StagedFile, field: Field, column: ColumnProfile) -> Iterator[Question]:
    matches = {text: _SHORT_YEAR.match(text) for text in profiled_values(column)}
    in_this_century = {text: 2000 + int(found[1] or found[2]) for text, found in matches.items() if found}
    now = datetime.now(UTC).year
    answers = answers_for(file.spec, CENTURY, field)
    latest_so_far = USUAL_YEARS.latest
    if answers:
        # "In the past" was said in an earlier year, and these years have since become possible.
        latest_so_far = answers[-1].latest_year or latest_so_far
        doubt_after, doubt_until = latest_so_far, now
    else:
        doubt_after, doubt_until = now + _years_ahead(field, column, in_this_century.values()), latest_so_far
    doubted = [text for text, year in in_this_century.items() if doubt_after < year <= doubt_until]
    if not doubted:
        return

    def choice(name: str, latest: int) -> Choice:
        year = in_this_century[doubted[0]]
        if year > latest:
            year -= 100
        return Choice(
            name=name,
            means=f"Two digits stand for a year from {latest - 99} to {latest}.",
            publishes=f"'{doubted[0]}' in the year {year}",
            meaning=Meaning(does="convert", fields=(field.name,), types=DATES, latest_year=latest),
        )

    yield Question(
        key=key_of(CENTURY, field.name, len(answers)),
        kind=CENTURY,
        text=f"'{column.name}' has years of two digits that could lie in either century. Which years are meant?",
        examples=file.examples([column], file.among(column, doubted)),
        choices=(choice("past", now), choice("future", 2099), choice("as-before", latest_so_far)),
    )


def _years_ahead(field: Field, column: ColumnProfile, years: Iterable[int]) -> int:
    """How far into the future the column's dates may lie without a question."""
    if _ALWAYS_PAST.search(f"{field.name} {column.header}".lower().replace("_", " ")):
        return 0
    reaches_last_century = any(year > USUAL_YEARS.latest for year in years)
    return 1 if reaches_last_century else _FAR_AHEAD


def _era(file: StagedFile, field: Field, column: ColumnProfile) -> Iterator[Question]:
    if answers_for(file.spec, ERA, field):
        return
    odd = _odd_years(column)
    if not odd:
        return
    meaning = Meaning(does="reject", fields=(field.name,), types=DATES)
    choices = [
        Choice(name="reject", means=f"Rows outside {_PLAUSIBLE[0]} to {_PLAUSIBLE[-1]} are rejected.", meaning=meaning),
        Choice(name="as-written", means="They are meant as written.", meaning=meaning.but(does="keep")),
    ]
    if buddhist_years := [year for year in odd if year in BUDDHIST_YEARS]:
        buddhist = Choice(
            name="buddhist",
            means=f"They are Buddhist years, {BUDDHIST_OFFSET} ahead. Any other such year rejects its row.",
            publishes=f"{buddhist_years[0]} as {buddhist_years[0] - BUDDHIST_OFFSET}",
            meaning=meaning.but(does="convert"),
        )
        choices.insert(0, buddhist)
    any_odd_year = "|".join(map(str, odd))
    yield Question(
        key=key_of(ERA, field.name),
        kind=ERA,
        text=f"'{column.name}' has years that are centuries away. What do they mean?",
        examples=file.examples([column], f"regexp_matches({file.text(column)}, '{any_odd_year}')"),
        choices=tuple(choices),
    )


def _odd_years(column: ColumnProfile) -> list[int]:
    texts = profiled_values(column)
    if column.inferred in DATES:
        texts += [column.min or "", column.max or ""]
    years = {int(found[1] or found[2]) for found in map(_FULL_YEAR.match, texts) if found}
    implausible = (year for year in years if year not in _PLAUSIBLE)
    return sorted(year for year in implausible if year not in _FIRST_CENTURY and year not in PLACEHOLDER_YEARS)
