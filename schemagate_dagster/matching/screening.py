"""Asks a provider and keeps only the guesses that are well formed. Each refusal becomes a note."""

from dataclasses import replace

from schemagate_dagster.domain.errors import SchemagateError
from schemagate_dagster.matching.protocol import Answer, Guess, Provider, Question


def screened_answer(provider: Provider, name: str, question: Question) -> Answer:
    try:
        return _screen(provider.answer(question), name, question)
    except Exception as error:
        # Another library's message can hold a key or a cell, so only its kind is kept.
        cause = str(error) if isinstance(error, SchemagateError) else type(error).__name__
        return Answer((), name, notes=[f"The provider {name} failed ({cause}). Matches by name stand."])


def _screen(answer: Answer, name: str, question: Question) -> Answer:
    columns = {column.name for column in question.columns}
    fields = {field.name for field in question.fields}
    kept: dict[str, Guess] = {}
    notes = list(answer.notes)
    for guess in answer.guesses:
        # What a model invented is not repeated: it could be a cell.
        if guess.source not in columns:
            notes.append(f"Refused a reply of {name}: it names a column that was not asked about.")
        elif fault := _fault(guess, fields, question, guess.source in kept):
            notes.append(f"Refused the reply of {name} for '{guess.source}': {fault}.")
        else:
            runners_up = tuple(c for c in guess.runners_up if c.target in question.schema.by_name and 0 <= c.score <= 1)
            kept[guess.source] = replace(guess, runners_up=runners_up)
    return replace(answer, guesses=list(kept.values()), notes=list(dict.fromkeys(notes)))


def _fault(guess: Guess, fields: set[str], question: Question, repeated: bool) -> str | None:
    if repeated:
        return "it answers twice for the column"
    if guess.target in question.taken:
        return f"{guess.target} is already taken"
    if guess.target is not None and guess.target not in fields:
        return "its target is not a field"
    if isinstance(guess.confidence, bool) or not 0 <= guess.confidence <= 1:
        return "its confidence is not between 0 and 1"
    return None
