"""Weighs every clue for each column and field, then assigns the file's columns together."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush

from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.domain.spec import Candidate
from schemagate_dagster.matching.offline.clues import Clue, weigh
from schemagate_dagster.matching.offline.contents import Contents
from schemagate_dagster.matching.offline.naming import Naming
from schemagate_dagster.matching.offline.precedents import Precedents
from schemagate_dagster.matching.offline.sides import SIDES, one_sided_columns
from schemagate_dagster.matching.protocol import FULL_FIT, VETO_BELOW, Answer, Guess, Question

VERSION = "3"
_ENOUGH = 0.55
"""The least score that is proposed."""
_MARGIN = 1.04
"""How many times as much doubt a column's next open field must leave. Otherwise the column waits, or stays unmapped."""
_SECOND_BEST = 0.22
"""A column that loses its best field does not settle for one that is worse by more than this."""
_GIVING_WAY = 0.01
"""Of two columns that suit a field equally, to within this, the one that could fill no other goes first."""
_LEADS = 10
"""Trying a column's values costs time, so only so many fields are tried."""
_RUNNERS_UP = 3

Hints = Mapping[str, Mapping[str, Clue]]
"""Further clues, by column and field."""


class Heuristic:
    def __init__(self, settings: Settings) -> None:
        """It has no settings."""

    def answer(self, question: Question) -> Answer:
        return Answer(guesses(question, {}), "heuristic", VERSION)


@dataclass(frozen=True)
class _Option:
    target: str
    score: float
    clues: Sequence[Clue]


def guesses(question: Question, hints: Hints) -> list[Guess]:
    scorer = _Scorer(question)
    options = {column.name: scorer.options(column, hints.get(column.name, {})) for column in question.columns}
    chosen = _assign(options, set(question.taken))
    holders = {**question.taken, **{option.target: source for source, option in chosen.items()}}
    advice = scorer.one_sided
    return [_guess(source, each, chosen.get(source), holders, advice.get(source)) for source, each in options.items()]


class _Scorer:
    def __init__(self, question: Question) -> None:
        self._question, self._fields = question, question.schema.by_name
        self._naming = Naming(question)
        self._contents = Contents(question, self._naming.senses)
        self._precedents = Precedents(question.knowledge.precedents)
        self._required = [field for field in question.fields if question.schema.is_required(field)]
        self.one_sided = one_sided_columns(question.columns, self._naming.meanings)

    def options(self, column: ColumnProfile, hints: Mapping[str, Clue]) -> list[_Option]:
        """The fields that the column could fill, best first. Taken fields are among them, to explain it away."""
        leads = self._leads(column, hints)
        strongest = sorted(leads, key=lambda target: (-weigh(leads[target]), target))[:_LEADS]
        options = []
        for target in strongest:
            field = self._fields[target]
            fit = self._question.fit(column, field)
            if fit >= VETO_BELOW:
                clues = [*leads[target], *self._checks(column, field, weigh(leads[target]), fit)]
                options.append(_Option(target, weigh(clues), clues))
        return sorted(options, key=lambda option: -option.score)

    def _leads(self, column: ColumnProfile, hints: Mapping[str, Clue]) -> dict[str, list[Clue]]:
        """The clues that point to a field by themselves."""
        by_elimination = {}
        if self._contents.is_one_of_a_kind(column):
            for field in self._required:
                if self._contents.is_sole_candidate(column, field):
                    reason = f"No other column can fill this required {field.type} field."
                    by_elimination[field.name] = Clue(0.4, reason)
        by_name, by_precedent = self._naming.clues(column.header), self._precedents.leads(column.header)
        leads: dict[str, list[Clue]] = defaultdict(list)
        for clues in (by_name, by_precedent, self._contents.leads(column), hints, by_elimination):
            for target in clues.keys() & self._fields.keys():
                leads[target].append(clues[target])
        return leads

    def _checks(self, column: ColumnProfile, field: Field, lead: float, fit: float) -> Iterator[Clue]:
        """The clues that only add to a lead, or take from it."""
        yield from self._contents.checks(column, field, lead)
        yield from self._contents.by_variety(column, self._naming.meanings(column.header), field)
        yield from self._precedents.checks(column.header, field.name)
        named, _ = self._naming.senses(field)
        if column.name in self.one_sided and not named & SIDES:
            yield Clue(-0.6, "It holds only the debits or only the credits.")
        if fit < FULL_FIT:
            yield Clue((fit - 1) / 2, "Some of its values do not fit.")
        if self._question.schema.is_required(field):
            yield Clue(0.12, "The field is required, so some column should fill it.")


def _assign(options: Mapping[str, list[_Option]], taken: set[str]) -> dict[str, _Option]:
    """The surest pair first. Each choice closes a field, which can settle another column's doubt."""
    pairs = [
        (source, option)
        for source, each in options.items()
        for option in each
        if option.score >= max(_ENOUGH, each[0].score - _SECOND_BEST)
    ]
    choices = Counter(source for source, _ in pairs)
    chosen: dict[str, _Option] = {}

    def priority(pair: tuple[str, _Option]) -> float:
        source, option = pair
        return option.score - _GIVING_WAY if choices[source] > 1 else option.score

    def is_clear(source: str, option: _Option) -> bool:
        rivals = (other for other in options[source] if other is not option and other.target not in taken)
        return all(1 - other.score > (1 - option.score) * _MARGIN for other in rivals)

    pairs.sort(key=priority, reverse=True)
    queue = list(range(len(pairs)))  # a heap of places in `pairs`
    waiting: dict[str, list[int]] = defaultdict(list)
    while queue:
        place = heappop(queue)
        source, option = pairs[place]
        if source in chosen or option.target in taken:
            continue
        if is_clear(source, option):
            chosen[source] = option
            taken.add(option.target)
            for again in waiting.pop(option.target, ()):
                heappush(queue, again)
        else:
            for rival in options[source]:
                waiting[rival.target].append(place)
    return chosen


def _guess(
    source: str, options: list[_Option], chosen: _Option | None, holders: Mapping[str, str], advice: str | None
) -> Guess:
    others = [option for option in options if option is not chosen and option.score >= _ENOUGH / 2][:_RUNNERS_UP]
    runners_up = tuple(Candidate(target=option.target, score=round(option.score, 2)) for option in others)
    if chosen:
        first, *rest = sorted(chosen.clues, key=lambda clue: -clue.strength)
        evidence = tuple(clue.reason for clue in rest)
        return Guess(source, chosen.target, round(chosen.score, 3), first.reason, evidence, runners_up)
    if not others or others[0].score < _ENOUGH:
        reason = "No field is enough like it."
    elif holder := holders.get(others[0].target):
        reason = f"It is like {others[0].target}, which '{holder}' fills."
    else:
        reason = "It is equally like several fields."
    return Guess(source, None, 0, advice or reason, runners_up=runners_up)
