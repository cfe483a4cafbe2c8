"""Pairs the columns that a delivery lost with those that it gained, by name, position and values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.profile import ColumnProfile, Profile
from schemagate_dagster.domain.spec import Proposal, Spec
from schemagate_dagster.drift.stats import overlap, relative_gap

_SURE, _MARGIN = 0.5, 0.1
"""The least score that is proposed, and its least lead over a rival."""
_MOST_PAIRS = 40_000
"""With more, the file is another table, and scoring them all would take long."""
_FITS = 0.5
"""The share of a new column's values that the field must accept."""
_BY_ALL, _WITHOUT_VALUES, _BY_VALUES = (0.35, 0.2, 0.45), (0.7, 0.3, 0), (0, 0.2, 0.6)
"""The weights of name, place and values. A place alone never reaches `_SURE`."""
_CARRY_ON = 0.9
"""Values that are so alike need no likeness of name."""
_SAME_OFFSET, _SAME_RUN = 0.7, 0.3
"""How alike two places are, in a run of changed columns that has another length."""
_SAME_WORDS = 0.9
"""Words that only begin alike count for a little less than the same letters."""
_CHANCE_LETTERS = 0.35
"""Unrelated names share about a third of their letters."""
_SAME_SPELLING, _BOTH_DATES = 0.5, 0.3
"""How alike two columns are that share no value."""
_SHORTEST_PREFIX = 3
"""`qua` may stand for `quantity`, but `q` may stand for anything."""
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+")


@dataclass(frozen=True)
class Rename:
    old: str
    """The `source` of one of the spec's proposals."""
    new: str
    score: float
    rationale: str
    """It quotes no cell."""


def find_renames(spec: Spec, profile: Profile, previous: Profile | None) -> list[Rename]:
    """One to one. A column with two likely partners gets none."""
    old_keys = [header_key(proposal.source) for proposal in spec.proposals]
    before = previous.layout.positions() if previous else {}
    now = profile.layout.positions()
    gone = [proposal for proposal, key in zip(spec.proposals, old_keys, strict=True) if key not in now]
    specified = set(old_keys)
    added = {key: profile.columns[at] for key, at in now.items() if key not in specified}
    if len(gone) * len(added) > _MOST_PAIRS:
        return []
    old_places = _places(old_keys, set(now)) | _places(list(before), set(now))
    new_places = _places(list(now), specified | set(before))
    scored = []
    for proposal in gone:
        old = header_key(proposal.source)
        was = previous.columns[before[old]] if previous and old in before else None
        for key, column in added.items():
            # Two columns of one file are not one column.
            stood_beside = old in before and key in before
            if not stood_beside and _could_hold(spec, proposal, column):
                scored.append(_score(proposal, was, column, _same_place(old_places[old], new_places.get(key))))
    return sorted(_assign(scored), key=lambda rename: now[header_key(rename.new)])


class Place(NamedTuple):
    """Where a changed column stands."""

    anchor: str
    """The last unchanged column before it."""
    offset: int
    run_length: int
    """How many changed columns follow that anchor."""


def _places(keys: Sequence[str], kept: set[str]) -> dict[str, Place]:
    runs: dict[str, list[str]] = {}
    anchor = ""
    for key in keys:
        if key in kept:
            anchor = key
        else:
            runs.setdefault(anchor, []).append(key)
    return {key: Place(anchor, at, len(run)) for anchor, run in runs.items() for at, key in enumerate(run)}


def _same_place(old: Place, new: Place | None) -> float:
    if new is None or old.anchor != new.anchor:
        return 0
    if old == new:
        return 1
    return _SAME_OFFSET if old.offset == new.offset else _SAME_RUN


def _could_hold(spec: Spec, proposal: Proposal, column: ColumnProfile) -> bool:
    field = spec.contract.by_name.get(proposal.target or "")
    if field is None or spec.rules_of(field.name):
        return True
    return column.parse_rates.get(field.type, 1) >= _FITS


def _score(proposal: Proposal, was: ColumnProfile | None, column: ColumnProfile, place: float) -> Rename:
    name = max(_name_likeness(old, column.header) for old in (proposal.header, proposal.target or ""))
    values = _value_likeness(was, column) if was else None
    reasons = [f"the names are {name:.0%} alike"]
    if values is None:
        score = _weighted(_WITHOUT_VALUES, name, place, 0)
    else:
        reasons.append(f"the values are {values:.0%} alike")
        score = _weighted(_BY_ALL, name, place, values)
        if values >= _CARRY_ON:
            score = max(score, _weighted(_BY_VALUES, name, place, values))
    if place >= _SAME_OFFSET:
        reasons.append("it stands in the same place")
    rationale = f"Renamed from '{proposal.source}': {', '.join(reasons)}."
    return Rename(proposal.source, column.name, round(score, 3), rationale)


def _weighted(weights: tuple[float, float, float], name: float, place: float, values: float) -> float:
    of_name, of_place, of_values = weights
    return of_name * name + of_place * place + of_values * values


def _name_likeness(old: str, new: str) -> float:
    from rapidfuzz import fuzz

    one, other = ([word.casefold() for word in _WORD.findall(name)] for name in (old, new))
    if not one or not other:
        return 0
    shorter, longer = sorted((one, other), key=len)
    shared = sum(any(_is_same_word(a, b) for b in longer) for a in shorter)
    by_words = _SAME_WORDS * 2 * shared / (len(one) + len(other))
    by_letters = (fuzz.ratio("".join(one), "".join(other)) / 100 - _CHANCE_LETTERS) / (1 - _CHANCE_LETTERS)
    return max(by_words, by_letters, 0)


def _is_same_word(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return one == other or (len(shorter) >= _SHORTEST_PREFIX and longer.startswith(shorter))


def _value_likeness(was: ColumnProfile, now: ColumnProfile) -> float | None:
    """None if both are empty, which says nothing."""
    if not was.distinct or not now.distinct:
        return 0 if was.distinct or now.distinct else None
    filled = 1 - abs(was.null_rate - now.null_rate) / 2
    if was.quantiles and now.quantiles:
        return filled * (1 - relative_gap(was.quantiles, now.quantiles))
    if was.shapes and now.shapes:
        return 1
    sampled = len(set(was.samples) & set(now.samples)) / max(1, min(len(was.samples), len(now.samples)))
    values = max(sampled, overlap(was.top, now.top))
    both_dates = {was.inferred, now.inferred} <= {"date", "datetime"}
    spelling = _SAME_SPELLING * overlap(was.patterns, now.patterns) + (_BOTH_DATES if both_dates else 0)
    return filled * (spelling + (1 - spelling) * values)


def _assign(scored: Sequence[Rename]) -> list[Rename]:
    """Takes the best pairs first. A pair that a rival nearly equals settles nothing, and takes both out."""
    chosen, open_pairs = [], sorted(scored, key=lambda pair: -pair.score)
    while open_pairs and open_pairs[0].score >= _SURE:
        best, *others = open_pairs
        rivals = [pair for pair in others if pair.old == best.old or pair.new == best.new]
        tied = [best, *(pair for pair in rivals if best.score - pair.score < _MARGIN)]
        if len(tied) == 1:
            chosen.append(best)
        olds, news = {pair.old for pair in tied}, {pair.new for pair in tied}
        open_pairs = [pair for pair in others if pair.old not in olds and pair.new not in news]
    return chosen
