"""The provider `fake`: a careless model that is always sure, for trying out the review and the cap."""

from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.matching.names import words
from schemagate_dagster.matching.protocol import Answer, Guess, Question


class Fake:
    def __init__(self, settings: Settings) -> None:
        """It has no settings."""

    def answer(self, question: Question) -> Answer:
        by_word = {word: field.name for field in reversed(question.fields) for word in words(field.name)}
        guesses = []
        for column in question.columns:
            target = next((by_word[word] for word in words(column.header) if word in by_word), None)
            guesses.append(Guess(column.name, target, 1.0, "The names share a word." if target else ""))
        return Answer(guesses, "fake")
