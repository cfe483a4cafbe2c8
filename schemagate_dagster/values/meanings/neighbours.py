"""Asks about a neighbouring column that gives a field its unit, its sign or its time zone.

An answer lists that column's values, each with its factor or zone. Any other value rejects its row, and is asked about.
"""

from collections.abc import Iterator

from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.meanings import REJECTED, Meaning
from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.domain.questions import Choice, Question, key_of
from schemagate_dagster.values.meanings import sides
from schemagate_dagster.values.meanings.answers import NUMBERS, answers_for, hash_of
from schemagate_dagster.values.meanings.dependencies import SIGN, ZONE, Dependency, DependencyFinder, Option
from schemagate_dagster.values.meanings.staged_file import StagedFile
from schemagate_dagster.values.parsing.sql import first
from schemagate_dagster.values.parsing.words import missing_sql

_VALUES_SHOWN = 6
"""A choice shows what it would publish on one line. Its answer covers every value."""


def questions(file: StagedFile) -> Iterator[Question]:
    finder = DependencyFinder(file)
    for field in file.spec.contract.fields:
        if field.type in (*NUMBERS, "datetime") and (inputs := finder.inputs(field)):
            for dependency in finder.dependencies(field):
                yield from _questions(file, dependency, inputs)


def _questions(file: StagedFile, dependency: Dependency, inputs: list[ColumnProfile]) -> Iterator[Question]:
    beside = dependency.beside
    answers = answers_for(file.spec, dependency.kind, dependency.field)
    earlier = [meaning for meaning in answers if meaning.does != "unrelated"]
    if not _in_doubt(_all_values(file, beside), dependency, earlier):
        return
    # Only the rows in which the field has a value matter.
    is_filled = first([(f"NOT {missing_sql(file.text(column))}", "true") for column in inputs], "false")
    texts = list(file.counts(beside, is_filled))
    doubted = _in_doubt(texts, dependency, earlier)
    if not doubted:
        return

    def with_examples(question: Question, values: list[str]) -> Question:
        where = f"{is_filled} AND {file.among(beside, values)}"
        return question.but(examples=file.examples([*inputs, beside], where))

    if not earlier:
        yield with_examples(_question(dependency, texts, is_first=True), doubted)
    elif dependency.kind != SIGN:
        yield with_examples(_question(dependency, doubted, is_first=False), doubted)
    else:  # Each new word may stand for another side.
        for text in doubted:
            question = _question(dependency, [text], is_first=False)
            yield with_examples(_likeliest_first(question, _implied_sign(text, earlier)), [text])


def _all_values(file: StagedFile, column: ColumnProfile) -> list[str]:
    """The profile has every value of a short column. Of a long one it has a sample, which may miss a rare one."""
    if file.source.profile.sampled or column.distinct > len(column.top):
        return file.distinct(column)
    return [*column.top, ""] if column.null_rate > 0 else list(column.top)


def _in_doubt(texts: list[str], dependency: Dependency, earlier: list[Meaning]) -> list[str]:
    """Those that the earlier answers lack. Before any answer, those that some option would convert or reject."""
    if earlier:
        known = {hashed for meaning in earlier for hashed in meaning.marks}
        return [text for text in texts if hash_of(text) not in known]

    def may_matter(text: str) -> bool:
        return any(option.meant(text) != dependency.unchanged for option in dependency.options)

    return [text for text in texts if text and may_matter(text)]


def _implied_sign(text: str, earlier: list[Meaning]) -> str:
    """The choice that earlier answers imply for another word for a side: `Credit` goes as `Bij` went."""
    hashes = set(map(hash_of, sides.synonyms(text)))
    signs = {sign for meaning in earlier for hashed, sign in meaning.marks.items() if hashed in hashes}
    if signs == {"-1"}:
        return "minus"
    return "as-written" if signs == {"1"} else "reject"


def _likeliest_first(question: Question, name: str) -> Question:
    """The first choice is the one that the suggested command gives."""
    return question.but(choices=tuple(sorted(question.choices, key=lambda choice: choice.name != name)))


def _question(dependency: Dependency, texts: list[str], is_first: bool) -> Question:
    field, beside = dependency.field, dependency.beside.name
    meaning = Meaning(does="convert", fields=(field.name,), types=(field.type,), beside=beside, unit=field.unit)
    choices = _choices(dependency, texts, meaning)
    if is_first:
        unrelated = meaning.but(does="unrelated")
        choices.append(Choice(name="unrelated", means="That column is about something else.", meaning=unrelated))
    what = "time zone" if dependency.kind == ZONE else dependency.kind
    doubt = f"seems to give the {what} of" if is_first else f"has a new value for the {what} of"
    return Question(
        key=key_of(dependency.kind, field.name, field.unit, header_key(beside), sorted(texts)),
        kind=dependency.kind,
        text=f"'{beside}' {doubt} {field.name}. What is to be done?",
        choices=tuple(choices),
    )


def _choices(dependency: Dependency, texts: list[str], meaning: Meaning) -> list[Choice]:
    """Of options that come to the same, one is offered: the later and plainer name if nothing is converted."""
    as_written = Option("as-written", "These values change nothing.", lambda _: dependency.unchanged)
    by_outcome: dict[tuple[str, ...], Choice] = {}
    for option in [*dependency.options, as_written]:
        meant = {text: option.meant(text) for text in texts}
        outcome = tuple(meant.values())
        converts = any(each not in (REJECTED, dependency.unchanged) for each in outcome)
        if outcome in by_outcome and converts:
            continue
        shown = ", ".join(f"'{text}' {_in_words(dependency, meant[text])}" for text in texts[:_VALUES_SHOWN])
        by_outcome[outcome] = Choice(
            name=option.name,
            means=option.means,
            publishes=f"the rows with {shown}",
            meaning=meaning.but(marks={hash_of(text): each for text, each in meant.items()}),
        )
    return list(by_outcome.values())


def _in_words(dependency: Dependency, meant: str) -> str:
    if meant == REJECTED:
        return "not at all"
    if meant == dependency.unchanged:
        return "as written"
    return f"as times in {meant}" if dependency.kind == ZONE else f"times {meant}"
