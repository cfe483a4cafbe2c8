"""Judges a delivery's values against the feed's accepted deliveries."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from schemagate_dagster.domain.findings import ALREADY_LOADED, Finding, gravest_first
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.thresholds import DriftSettings
from schemagate_dagster.drift import breaking, geometry, reloads, rows, shifts, unit_jumps
from schemagate_dagster.drift.baseline import Baseline, ComparedField, Observed
from schemagate_dagster.drift.cumulative import in_added_rows
from schemagate_dagster.drift.measures import DATES, NUMBERS, FieldMeasures
from schemagate_dagster.drift.swaps import swaps
from schemagate_dagster.engine import Engine

Check = Callable[[ComparedField], Iterator[Finding]]
_BREAKS: tuple[Check, ...] = (
    breaking.emptied,
    breaking.zeroed,
    breaking.defaulted,
    unit_jumps.unit_jump,
    breaking.sign_flip,
    breaking.zeros_lost,
    breaking.kind_changed,
)
"""These can judge any part of a delivery's rows."""
_CHECKS: tuple[Check, ...] = (
    *_BREAKS,
    unit_jumps.partial_jump,
    breaking.dates_exchanged,
    geometry.extent_moved,
    geometry.winding_flipped,
    geometry.invalid_shapes,
)
_SHIFTS: tuple[Check, ...] = (
    shifts.null_rate,
    shifts.new_category,
    shifts.distribution_shift,
    shifts.distinct_count,
    shifts.range_exceeded,
)


def compare_values(
    db: Engine, current: Observed, history: Sequence[Observed], spec: Spec, settings: DriftSettings, allow_empty: bool
) -> list[Finding]:
    """`history` is every accepted delivery of the feed, by rank. The findings that hold come first."""
    before = [seen for seen in history if seen.rank < current.rank]
    if not current.rows:
        return [] if allow_empty else [rows.no_rows(current, before)]
    earlier = [seen for seen in before if seen.rows]
    recent = earlier[-settings.history :]
    found = [
        *rows.row_count(current, earlier, settings),
        *rows.doubled(db, current, Baseline([(seen, seen.measured) for seen in recent]), spec, settings),
    ]
    if spec.terms.load == "append" and ALREADY_LOADED not in settings.ignore:
        others = [seen for seen in history if seen.rows and seen.delivery != current.delivery]
        found += reloads.already_loaded(db, current, others, recent, settings)
    found = [finding for finding in found if finding.kind not in settings.ignore]
    fields = []
    columns = {name: proposal.source for name, proposal in spec.mapped.items()}
    for name, now in current.measured.fields.items():
        limits = settings.of(name)
        baseline = _baseline(name, now, earlier[-limits.history :])
        fields.append(ComparedField(db, current, spec, name, columns.get(name), now, baseline, limits))
    explained: set[str] = set()
    for finding, names in swaps(fields):
        found.append(finding)
        explained |= names
    for field in fields:
        if field.name not in explained:
            found += _judge(field)
    explained |= {finding.field for finding in found if finding.field and finding.severity.holds}
    unexplained = [field for field in fields if field.baseline and field.name not in explained]
    found += in_added_rows(unexplained, earlier, partial(_run, _BREAKS))
    return gravest_first(found)


def _baseline(name: str, now: FieldMeasures, recent: Sequence[Observed]) -> Baseline[FieldMeasures]:
    """An earlier spec may not have filled the field, or may have given it another type."""
    alike = next((types for types in (NUMBERS, DATES) if now.type in types), (now.type,))
    known = Baseline([(seen, seen.measured) for seen in recent]).select(lambda measures: measures.fields.get(name))
    return known.select(lambda before: before if before.type in alike else None)


def _judge(field: ComparedField) -> list[Finding]:
    if not field.baseline:
        return _run([geometry.invalid_shapes], field)
    found = _run(_CHECKS, field)
    # A break moves the milder statistics too, and they would only bury it.
    return found if any(finding.severity.holds for finding in found) else found + _run(_SHIFTS, field)


def _run(checks: Iterable[Check], field: ComparedField) -> list[Finding]:
    return [finding for check in checks for finding in check(field) if finding.kind not in field.limits.ignore]
