from rapidfuzz import fuzz

from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.matching.names import words
from schemagate_dagster.matching.protocol import Answer, Guess, Question


class Heuristic:
    def __init__(self, settings: Settings) -> None:
        pass

    def answer(self, question: Question) -> Answer:
        guesses = []
        for column in question.columns:
            header = " ".join(words(column.header))
            score, name = max((fuzz.token_sort_ratio(header, " ".join(words(f.name))), f.name) for f in question.fields)
            if score >= 70:
                guesses.append(Guess(column.name, name, score / 100, "The names are alike."))
        return Answer(guesses, "heuristic")
