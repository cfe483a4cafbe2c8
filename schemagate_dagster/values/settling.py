"""Which way a column reads: day or month first, and which mark is decimal."""

import re
from dataclasses import dataclass

from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.profile import DATE_ORDERS, DECIMAL_MARKS, ColumnProfile, Convention, Profile, ReadAs
from schemagate_dagster.domain.schema import FieldType, Schema
from schemagate_dagster.domain.spec import Proposal, SourceShape, Spec

Choices = tuple[ReadAs, ...]
QUESTIONS: dict[FieldType, Choices] = {
    "date": DATE_ORDERS,
    "datetime": DATE_ORDERS,
    "integer": DECIMAL_MARKS,
    "number": DECIMAL_MARKS,
}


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
    if column is None or field is None or field.type not in QUESTIONS:
        return Reading()
    return column_reading(column, QUESTIONS[field.type], spec, profile)


def column_reading(column: ColumnProfile, question: Choices, spec: Spec, profile: Profile) -> Reading:
    """Also for a column that only a rule reads."""
    approved = _approved(spec, question)
    found, own = _find(column, question, profile, approved), approved.get(header_key(column.name))
    if own is None:
        return found
    shown, votes = found.read_as, _convention(column, question).one_way
    if found.choices:  # It shows both readings: the two-way values are at risk if the other one leads.
        shown = max(question, key=lambda reading: (votes.get(reading, 0), reading == own))
    contradicted = shown not in (None, own) and not _is_stray(column, question, profile)
    return Reading(own, exchanged=shown if contradicted else None)


def settle(proposal: Proposal, contract: Schema, profile: Profile, approved: Spec | None) -> Proposal:
    """The proposal with `choices`, `read_as`, `drops_time` and `shape` worked out afresh for its target."""
    column, field = profile.column(proposal.source), contract.by_name.get(proposal.target or "")
    if column is None or field is None:
        return proposal.but(choices=(), read_as=None, drops_time=False, shape=SourceShape())
    reading = Reading()
    if question := QUESTIONS.get(field.type):
        known = _approved(approved, question)
        reading, own = _find(column, question, profile, known), known.get(header_key(column.name))
        if own and (reading == Reading() or _is_stray(column, question, profile)):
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


def _find(column: ColumnProfile, question: Choices, profile: Profile, approved: dict[str, ReadAs]) -> Reading:
    """Asks the whole column, then the rest of the file, then the approved spec."""
    convention = _convention(column, question)
    if convention.shown or not convention.open:
        return Reading(convention.shown)
    if convention.one_way:  # It shows both readings, so its neighbours prove nothing.
        return Reading(choices=question)
    own = approved.get(header_key(column.name))
    witnesses = {
        _convention(other, question).shown
        for other in profile.columns
        # A column that was approved with another reading than this one says nothing about it.
        if _is_witness(other, column, question) and (not own or approved.get(header_key(other.name), own) == own)
    } - {None}
    if len(witnesses) == 1:
        return Reading(witnesses.pop())
    if own:
        return Reading(own)
    if not witnesses and len(usual := set(approved.values())) == 1:
        return Reading(usual.pop())
    return Reading(choices=question)


def _is_witness(other: ColumnProfile, column: ColumnProfile, question: Choices) -> bool:
    """A date speaks only for dates that are spelled like it: a sort code such as 09-27-33 can pass for one."""
    if QUESTIONS.get(other.inferred) != question:
        return False
    return question == DECIMAL_MARKS or bool(_date_spellings(other) & _date_spellings(column))


def _date_spellings(column: ColumnProfile) -> set[tuple[str, ...]]:
    """The separators and the lengths of year."""
    found = (re.match(r"[^9]*99?([^9A]+)99?[^9A]+(9+)", pattern) for pattern in column.patterns)
    return {match.groups() for match in found if match}


def _convention(column: ColumnProfile, question: Choices) -> Convention:
    return column.date_order if question == DATE_ORDERS else column.decimal_mark


def _approved(spec: Spec | None, question: Choices) -> dict[str, ReadAs]:
    proposals = spec.proposals if spec else ()
    return {header_key(p.source): p.read_as for p in proposals if p.read_as and p.read_as in question}


def _is_stray(column: ColumnProfile, question: Choices, profile: Profile) -> bool:
    """Whether a single cell shows the column's reading, among too many others to be believed against a spec."""
    convention = _convention(column, question)
    filled = round(profile.layout.records * (1 - column.null_rate))
    return sum(convention.one_way.values()) == 1 and filled > 2 and not 0 < convention.two_way < 10
