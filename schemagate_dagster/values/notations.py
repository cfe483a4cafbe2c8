"""Decides a column's notation: day or month first, and decimal point or comma.

Its own values decide if they can. Else similar columns of the file do, and then the approved spec.
"""

import re
from dataclasses import dataclass

from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.profile import DATE_ORDERS, DECIMAL_MARKS, ColumnProfile, Convention, Profile, ReadAs
from schemagate_dagster.domain.schema import FieldType, Schema
from schemagate_dagster.domain.spec import Proposal, SourceShape, Spec

Choices = tuple[ReadAs, ...]
NOTATIONS: dict[FieldType, Choices] = {
    "date": DATE_ORDERS,
    "datetime": DATE_ORDERS,
    "integer": DECIMAL_MARKS,
    "number": DECIMAL_MARKS,
}
"""Those that a field of each type may be written in."""
_FEW_CELLS = 2
"""In a column this short, one cell is half of what there is to go by."""
_MANY_AMBIGUOUS = 10
"""With so many dates or numbers that read two ways, more than one cell would show a true change of notation."""


@dataclass(frozen=True)
class Reading:
    """How one column of one delivery reads under a spec."""

    read_as: ReadAs | None = None
    """What typing applies. With None, each value must read one way by itself."""
    exchanged: ReadAs | None = None
    """What the file shows, if that is the opposite of the approved `read_as`."""
    choices: Choices = ()
    """Set if the column reads two ways and nothing settles it."""


def reading_of(proposal: Proposal, spec: Spec, profile: Profile) -> Reading:
    """The reading of a mapped column. One that is `exchanged` or has `choices` must not load."""
    column, field = profile.column(proposal.source), spec.contract.by_name.get(proposal.target or "")
    if column is None or field is None or field.type not in NOTATIONS:
        return Reading()
    return column_reading(column, NOTATIONS[field.type], spec, profile)


def column_reading(column: ColumnProfile, choices: Choices, spec: Spec, profile: Profile) -> Reading:
    """Also for a column that only a rule reads."""
    approved = _approved(spec, choices)
    found = _infer(column, choices, profile, approved)
    own = approved.get(header_key(column.name))
    if own is None:
        return found
    shown = found.read_as
    if found.choices:  # It shows both notations: the two-way values are at risk if the other one leads.
        votes = _convention(column, choices).one_way
        shown = max(choices, key=lambda notation: (votes.get(notation, 0), notation == own))
    contradicted = shown not in (None, own) and not _is_stray(column, choices, profile)
    return Reading(own, exchanged=shown if contradicted else None)


def settle(proposal: Proposal, contract: Schema, profile: Profile, approved: Spec | None) -> Proposal:
    """The proposal with `choices`, `read_as`, `drops_time` and `shape` worked out afresh for its target."""
    column, field = profile.column(proposal.source), contract.by_name.get(proposal.target or "")
    if column is None or field is None:
        return proposal.but(choices=(), read_as=None, drops_time=False, shape=SourceShape())
    reading = Reading()
    if choices := NOTATIONS.get(field.type):
        known = _approved(approved, choices)
        reading = _infer(column, choices, profile, known)
        own = known.get(header_key(column.name))
        if own and (reading == Reading() or _is_stray(column, choices, profile)):
            reading = Reading(own)
    shapes = column.shapes if field.type == "geometry" else None
    return proposal.but(
        choices=reading.choices,
        read_as=reading.read_as,
        drops_time=field.type == "date" and column.has_time,
        shape=SourceShape(
            declared=column.declared,
            crs=column.crs,
            geometry_types=shapes.types if shapes else (),
            has_z=bool(shapes and shapes.has_z),
        ),
    )


def _infer(column: ColumnProfile, choices: Choices, profile: Profile, approved: dict[str, ReadAs]) -> Reading:
    convention = _convention(column, choices)
    if convention.shown or not convention.open:
        return Reading(convention.shown)
    if convention.one_way:  # It shows both notations, so its neighbours prove nothing.
        return Reading(choices=choices)
    own = approved.get(header_key(column.name))
    others = [other for other in profile.columns if _is_comparable(other, column, choices)]
    if own:  # A column that was approved with another notation than this one says nothing about it.
        others = [other for other in others if approved.get(header_key(other.name), own) == own]
    shown_by_others = {_convention(other, choices).shown for other in others} - {None}
    if len(shown_by_others) == 1:
        return Reading(shown_by_others.pop())
    if own:
        return Reading(own)
    in_spec = set(approved.values())
    if not shown_by_others and len(in_spec) == 1:
        return Reading(in_spec.pop())
    return Reading(choices=choices)


def _is_comparable(other: ColumnProfile, column: ColumnProfile, choices: Choices) -> bool:
    """A date speaks only for dates that are spelled like it: a sort code such as 09-27-33 can pass for one."""
    if NOTATIONS.get(other.inferred) != choices:
        return False
    return choices == DECIMAL_MARKS or bool(_date_spellings(other) & _date_spellings(column))


def _date_spellings(column: ColumnProfile) -> set[tuple[str, ...]]:
    """The separators and the lengths of year."""
    found = (re.match(r"[^9]*99?([^9A]+)99?[^9A]+(9+)", pattern) for pattern in column.patterns)
    return {match.groups() for match in found if match}


def _convention(column: ColumnProfile, choices: Choices) -> Convention:
    return column.date_order if choices == DATE_ORDERS else column.decimal_mark


def _approved(spec: Spec | None, choices: Choices) -> dict[str, ReadAs]:
    proposals = spec.proposals if spec else ()
    return {header_key(p.source): p.read_as for p in proposals if p.read_as and p.read_as in choices}


def _is_stray(column: ColumnProfile, choices: Choices, profile: Profile) -> bool:
    """Whether a single cell shows the column's notation, among too many others to be believed against a spec."""
    convention = _convention(column, choices)
    filled = round(profile.layout.records * (1 - column.null_rate))
    if sum(convention.one_way.values()) != 1 or filled <= _FEW_CELLS:
        return False
    return convention.two_way == 0 or convention.two_way >= _MANY_AMBIGUOUS
