"""Content that has left its header: for another column, or for a column that a spec had given up."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from schemagate_dagster.domain.findings import Finding, Severity
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.once import once
from schemagate_dagster.domain.profile import ColumnProfile, Profile
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.drift.stats import overlap
from schemagate_dagster.drift.text_kinds import TextKind, kind_of

_USUALLY_EMPTY = 0.5
"""So sparse a column is too changeable to judge."""
_FEWEST_VALUES = 3
"""Fewer could turn up in another column by chance, as `yes` and `no` do."""
_TAKEN = 0.5
"""The share of a column's former values that another must hold."""
_LEFT = 0.1
"""The share of them that the column itself may still hold."""
_MOST_HOLDERS = 20
"""A value or a spelling that more columns share points to none of them."""


def moved_to(spec: Spec, before: ColumnProfile, now: ColumnProfile, profile: Profile) -> ColumnProfile | None:
    """The unmapped column that holds what a column of text used to hold, if that holds it no longer."""
    former = _values(before)
    if before.null_rate > _USUALLY_EMPTY or len(former & _values(now)) > _LEFT * len(former):
        return None
    targets, was = _targets(spec), _kind(before)
    has_changed = was and (not now.distinct or _kind(now) not in (was, None))
    shared = Counter(at for value in former for at in _holders(profile).get(value, ()))
    for at in sorted(shared, key=lambda at: (-shared[at], at)):
        other = profile.columns[at]
        key = header_key(other.name)
        # A known column may always trail this one, as `previous reference` does.
        is_suspect = key not in targets or (has_changed and not targets[key])
        if is_suspect and shared[at] >= max(_FEWEST_VALUES, _TAKEN * min(len(former), len(_values(other)))):
            return other
    if not has_changed or not now.distinct:
        return None
    # Where each delivery names other things, only their spelling carries on.
    alike = [c for c in _by_kind(profile).get(was, ()) if header_key(c.name) not in targets]
    return max(alike[:_MOST_HOLDERS], key=lambda other: overlap(before.patterns, other.patterns), default=None)


def _values(column: ColumnProfile) -> set[str]:
    return {*column.samples, *column.top}


def _kind(column: ColumnProfile) -> TextKind | None:
    return kind_of(column.patterns, median(map(len, column.samples))) if column.samples else None


@once
def _targets(spec: Spec) -> dict[str, str | None]:
    return {header_key(proposal.source): proposal.target for proposal in spec.proposals}


@once
def _holders(profile: Profile) -> dict[str, list[int]]:
    """The places of the columns that hold each value."""
    places = defaultdict(list)
    for at, column in enumerate(profile.columns):
        for value in _values(column):
            places[value].append(at)
    return {value: found for value, found in places.items() if len(found) <= _MOST_HOLDERS}


@once
def _by_kind(profile: Profile) -> dict[TextKind | None, list[ColumnProfile]]:
    columns = defaultdict(list)
    for column in profile.columns:
        if column.null_rate <= _USUALLY_EMPTY:
            columns[_kind(column)].append(column)
    return columns


def returned_columns(spec: Spec, earlier: Sequence[Spec], profile: Profile) -> Iterator[Finding]:
    """Columns that one of the feed's `earlier` specs mapped to a field which `spec` leaves empty.

    A column that `spec` names has been decided on, and one with no values loses nothing.
    """
    unfilled = spec.contract.by_name.keys() - spec.filled
    once_mapped = {
        header_key(proposal.source): field
        for old in earlier
        for field, proposal in old.mapped.items()
        if field in unfilled
    }
    for column in profile.columns:
        key = header_key(column.name)
        if (field := once_mapped.get(key)) and key not in _targets(spec) and column.distinct:
            yield Finding(
                kind="column-returned",
                severity=Severity.SHAPE,
                summary=f"'{column.name}' is back. It used to fill {field}, which this spec leaves empty.",
                column=column.name,
                field=field,
                expected="no such column",
                seen=f"a column '{column.name}'",
                cause="The sender dropped the column for a while, and has restored it.",
            )
