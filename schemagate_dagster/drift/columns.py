"""Whether a column that is still there is still what its spec was approved for."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from schemagate_dagster.domain.findings import Finding, Severity
from schemagate_dagster.domain.profile import DATE_ORDERS, ColumnProfile, Profile, ReadAs
from schemagate_dagster.domain.rules import ReshapeStep
from schemagate_dagster.domain.schema import CURRENCIES, Field
from schemagate_dagster.domain.spec import Proposal, Spec
from schemagate_dagster.domain.units import at_odds
from schemagate_dagster.domain.wording import listed
from schemagate_dagster.drift.geometry import SWAPPED_AXES_CAUSE, has_swapped_axes
from schemagate_dagster.drift.measures import DATES, NUMBERS
from schemagate_dagster.drift.measuring import reshape_steps
from schemagate_dagster.drift.moved_columns import moved_to
from schemagate_dagster.drift.wording import EXAMPLES, reshape_rule, such_as
from schemagate_dagster.values import reading_of

_ROUNDING = 1e-9
"""Two sums of the same shares may differ by this much."""
_READINGS: dict[ReadAs, str] = {
    "day-first": "the day first",
    "month-first": "the month first",
    "decimal-point": "a decimal point",
    "decimal-comma": "a decimal comma",
}


@dataclass(frozen=True)
class ComparedColumn:
    """A column that the spec reads."""

    spec: Spec
    proposal: Proposal
    profile: Profile
    now: ColumnProfile
    before: ColumnProfile | None
    units_before: tuple[str, ...]
    types_inferred: bool
    """Its format, now or before, declares no types: the reader took them from the values."""

    @property
    def field(self) -> Field | None:
        return self.spec.contract.by_name.get(self.proposal.target or "")

    def finding(
        self, kind: str, says: str, expected: str, seen: str, cause: str, severity: Severity = Severity.SHAPE
    ) -> Finding:
        return Finding(
            kind=kind,
            severity=severity,
            summary=f"'{self.proposal.source}' {says}.",
            column=self.proposal.source,
            field=self.proposal.target,
            expected=expected,
            seen=seen,
            cause=cause,
        )

    def with_reshape_rule(self, finding: Finding, step: ReshapeStep) -> Finding:
        return finding.but(next_steps=(reshape_rule(self.field.name, step),)) if self.field else finding


def changes(column: ComparedColumn, strict: bool) -> list[Finding]:
    checks = (_declared_type, _reading, _crs, _geometry, _currency, _stated_unit, _content)
    found = [finding for check in checks for finding in check(column)]
    return found or list(_spelling(column, Severity.VALUES if strict else Severity.WARNING))


def _declared_type(column: ComparedColumn) -> Iterator[Finding]:
    was, now = column.proposal.shape.declared, column.now.declared
    if not column.field or not now or was == now or column.now.null_rate == 1:
        return
    if "list" in (was, now):
        was = was or "a single value"
        cause = "The sender changed how its records nest, often to allow several values."
        yield column.finding("structure-changed", f"has changed from {was} to {now}", was, now, cause)
    elif was and not column.types_inferred:
        cause = "The sender changed its table or its export. Values may have lost digits or leading zeros."
        yield column.finding("type-changed", f"is now declared as {now}, not {was}", was, now, cause)


def _content(column: ComparedColumn) -> Iterator[Finding]:
    """A release would publish the wrong column, so this is for a spec to settle."""
    field, before = column.field, column.before
    if not field or field.type != "string" or not before:
        return
    if other := moved_to(column.spec, before, column.now, column.profile):
        yield column.finding(
            "content-moved",
            f"no longer holds what it did, which seems to be in '{other.name}' now",
            such_as(before.samples),
            such_as(column.now.samples),
            "The sender gave the header to other content, such as codes in place of names.",
        )


def _reading(column: ComparedColumn) -> Iterator[Finding]:
    reading = reading_of(column.proposal, column.spec, column.profile)
    cause = "The file was saved under another locale."
    examples = f", as in {listed(column.now.samples[:EXAMPLES])}" if column.now.samples else ""
    was, now = column.proposal.read_as, reading.exchanged
    if not was and reading.read_as and column.before:
        # The approved file needed no reading, but the last delivery may have shown one.
        convention = column.before.date_order if reading.read_as in DATE_ORDERS else column.before.decimal_mark
        was, now = convention.shown, reading.read_as
    if was and now and was != now:
        kind = "date-order-changed" if now in DATE_ORDERS else "decimal-mark-changed"
        says = f"is now written with {_READINGS[now]}"
        yield column.finding(kind, says, _READINGS[was], _READINGS[now] + examples, cause)
    elif reading.choices:
        either = " or ".join(_READINGS[choice] for choice in reading.choices)
        says = f"can now be read with {either}, and nothing settles which"
        yield column.finding("reads-two-ways", says, "values that read one way", f"two readings{examples}", cause)


def _crs(column: ComparedColumn) -> Iterator[Finding]:
    was, now = column.proposal.shape.crs, column.now.crs
    reprojected = now and "reproject" in reshape_steps(column.spec, column.proposal.target)
    if not column.field or was == now or reprojected or column.now.null_rate == 1:
        return
    if now:
        cause = "The layer was exported in another projection."
        finding = column.finding("crs-changed", f"is now in {now}", was or "no CRS", now, cause)
        yield finding if column.field.crs in (None, now) else column.with_reshape_rule(finding, "reproject")
    elif swapped := _swapped_axes(column):
        yield swapped
    else:
        cause = "The export lost its CRS, or its .prj file."
        yield column.finding("crs-changed", "no longer names its CRS", was or "no CRS", "no CRS", cause)


def _swapped_axes(column: ComparedColumn) -> Finding | None:
    """GeoJSON names no CRS. It is read as having none if a y is beyond 90, which a longitude in its place may be."""
    before, now = column.before and column.before.shapes, column.now.shapes
    if "json" not in column.profile.layout.format.lower() or not (before and before.extent and now and now.extent):
        return None
    if not has_swapped_axes(now.extent, before.extent):
        return None
    cause = f"{SWAPPED_AXES_CAUSE} Ask the sender for a corrected file."
    return column.finding("axes-swapped", "has its x and y exchanged", str(before.extent), str(now.extent), cause)


def _geometry(column: ComparedColumn) -> Iterator[Finding]:
    approved, now = column.proposal.shape, column.now.shapes
    if not now or not now.types or not approved.geometry_types:
        return
    steps = reshape_steps(column.spec, column.proposal.target)

    def published(name: str) -> str:
        return _single_part(name) if "multi" in steps else name

    known = set(map(published, approved.geometry_types))
    if new := [name for name in now.types if published(name) not in known]:
        cause = "The sender merged or split shapes, changed its export tool, or sent another layer."
        expected, seen = ", ".join(approved.geometry_types), ", ".join(now.types)
        finding = column.finding("geometry-type-changed", f"now holds {' and '.join(new)}", expected, seen, cause)
        only_parts_differ = set(map(_single_part, new)) <= set(map(_single_part, known))
        yield column.with_reshape_rule(finding, "multi") if only_parts_differ else finding
    if now.has_z != approved.has_z and "drop-z" not in steps:
        says = f"has {'gained' if now.has_z else 'lost'} a Z coordinate"
        cause = "The sender changed its export tool or the layer's settings."
        finding = column.finding("dimension-changed", says, _axes(approved.has_z), _axes(now.has_z), cause)
        yield column.with_reshape_rule(finding, "drop-z")


def _single_part(geometry_type: str) -> str:
    return geometry_type.removeprefix("Multi")


def _axes(has_z: bool) -> str:
    return "x, y and z" if has_z else "x and y"


def _currency(column: ComparedColumn) -> Iterator[Finding]:
    """A field with a currency unit needs no history: typing rejects any other."""
    field = column.field
    if field and field.type in NUMBERS and not field.currency and column.before:
        was, now = _symbols(column.before), _symbols(column.now)
        if was and now - was:
            says, cause = f"is now in {listed(sorted(now - was))}", "The sender changed currency."
            yield column.finding(
                "currency-changed", says, listed(sorted(was)), listed(sorted(now)), cause, Severity.VALUES
            )


def _stated_unit(column: ComparedColumn) -> Iterator[Finding]:
    """Any change counts, since a spec may scale by what the title used to say."""
    field, stated = column.field, (column.units_before, column.profile.layout.units)
    if not field or not column.before or field.type != "number":
        return
    was, now = (at_odds(units, field) for units in stated)
    if was == now and not field.unit and all(CURRENCIES.intersection(units) for units in stated):
        was, now = ([unit.upper() for unit in units if unit in CURRENCIES] for units in stated)
    if was != now:
        expected, seen = (" and ".join(units) or "no other unit" for units in (was, now))
        says = f"may be in another unit: the titles and footnotes speak of {seen}, and before of {expected}"
        yield column.finding("stated-unit-changed", says, expected, seen, "The sender changed its unit or currency.")


def _symbols(column: ColumnProfile) -> set[str]:
    return {char for sign in column.signs for char in sign if unicodedata.category(char) == "Sc"}


def _spelling(column: ComparedColumn, severity: Severity) -> Iterator[Finding]:
    """No spec records a spelling, so under `strict` it is a release that accepts a new one."""
    field, before, now = column.field, column.before, column.now
    if field is None or not before or not before.patterns or not now.patterns:
        return
    if field.type in (*DATES, *NUMBERS):
        form = _date_form if field.type in DATES else _number_form
        known = {form(pattern) for pattern in before.patterns}
        new = [pattern for pattern in now.patterns if form(pattern) not in known | {""}]
        # Cells that are no number or date at all are rejected, and reported as that.
        unreadable = 1 - now.parse_rates.get(field.type, 1)
        if new and sum(now.patterns[pattern] for pattern in new) > unreadable + _ROUNDING:
            says = "is written in a new way, which reads only one way"
            cause = "The sender changed its export's format."
            yield column.finding("spelling-changed", says, listed(before.patterns), listed(new), cause, severity)
            return
    if severity.holds and before.inferred != now.inferred and not {before.inferred, now.inferred} <= set(NUMBERS):
        says = f"now looks like {now.inferred}, not {before.inferred}"
        cause = "The sender changed what it writes in this column."
        yield column.finding("inferred-type-changed", says, before.inferred, now.inferred, cause, severity)


def _date_form(pattern: str) -> str:
    return re.sub("9+", "9", pattern)


def _number_form(pattern: str) -> str:
    """The signs around a number. Separators and a minus come and go with its size."""
    return re.sub(r"[9.,'\s+-]", "", pattern)
