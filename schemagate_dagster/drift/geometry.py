"""Changes to a geometry field that leave its type and CRS as they were."""

from collections.abc import Iterator
from functools import reduce
from itertools import islice

from schemagate_dagster.domain.findings import Example, Finding, Severity
from schemagate_dagster.domain.rules import ReshapeStep
from schemagate_dagster.domain.statistics import Box
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.drift.baseline import ComparedField
from schemagate_dagster.drift.measures import FieldMeasures
from schemagate_dagster.drift.stats import is_significant
from schemagate_dagster.drift.wording import EXAMPLES, percent, reshape_rule
from schemagate_dagster.engine import identifier, parquet

_ENOUGH_SHAPES, _UNKNOWN_AREA = 10, 10
"""Fewer shapes do not show how far the feed's area reaches, so the next may lie so many times as far away."""
_BATCH = 2000
"""Shapes held in memory at once."""
_OVERHANG, _FITS_BETTER = 0.25, 20
"""Axes are exchanged if the shapes overhang by this part of the area's size, and so many times less when turned."""
_FAR_REACH = 100
"""Shapes that touch the usual area and reach so many times as far are in another unit."""
_MOST_RINGS = 0.8
"""Winding has flipped if this share of the rings turned. A layer from several tools has some of each."""
SWAPPED_AXES_CAUSE = "The export wrote latitude before longitude, or the reverse."


def extent_moved(field: ComparedField) -> Iterator[Finding]:
    now = field.now.geometries
    earlier = field.baseline.select(lambda before: before.geometries).values
    # A change of CRS is drift of shape, and has been approved by now.
    extents = [before.extent for before in earlier if now and before.crs == now.crs]
    if not now or not extents:
        return
    known = reduce(Box.union, extents)
    reach = field.limits.extent_move * known.diagonal
    if sum(before.filled for before in field.baseline.values) < _ENOUGH_SHAPES:
        reach *= _UNKNOWN_AREA
    if has_swapped_axes(now.extent, known):
        kind, says, cause = "axes-swapped", "has its x and y exchanged", SWAPPED_AXES_CAUSE
    elif reach and (now.extent.distance(known) > reach or now.extent.overhang(known) > _FAR_REACH * reach):
        kind, says = "extent-moved", "lies somewhere else than before"
        cause = "The coordinates are in another CRS or unit than the file says, or the file covers another area."
    else:
        return
    expected, seen = f"most shapes within {known}", f"most shapes within {now.extent}"
    yield field.finding(kind, Severity.VALUES, says, expected=expected, seen=seen, cause=cause, rows="cell IS NOT NULL")


def has_swapped_axes(extent: Box, known: Box) -> bool:
    overhang = extent.overhang(known)
    return overhang > _OVERHANG * known.diagonal and extent.transposed().overhang(known) < overhang / _FITS_BETTER


def winding_flipped(field: ComparedField) -> Iterator[Finding]:
    share = field.now.geometries.clockwise_share if field.now.geometries else None
    baseline = field.baseline.select(lambda before: before.geometries).select(lambda before: before.clockwise_share)
    if share is None or not baseline.is_anomaly(lambda usual: abs(share - usual) > _MOST_RINGS):
        return
    if any(moved.kind == "axes-swapped" and moved.kind not in field.limits.ignore for moved in extent_moved(field)):
        return  # A mirror image winds the other way.
    finding = field.finding(
        "winding-flipped",
        Severity.VALUES,
        f"now winds its outer rings {'clockwise' if share > baseline.last else 'counter-clockwise'}",
        expected=f"{percent(baseline.last)} clockwise",
        seen=f"{percent(share)} clockwise",
        cause="The sender changed its export tool. Software that works on a sphere reads such a ring as all "
        "that lies outside it.",
        rows="cell IS NOT NULL",
    )
    yield finding.but(next_steps=_reshaping(field, "fix-winding"))


def invalid_shapes(field: ComparedField) -> Iterator[Finding]:
    now = field.now
    share = _invalid(now)

    def rose(before: FieldMeasures) -> bool:
        usual, size = _invalid(before), before.filled * len(field.baseline)
        return share - usual >= field.limits.invalid_rise and is_significant(share, now.filled, usual, size)

    if share:
        finding = field.finding(
            "invalid-shapes",
            Severity.VALUES if field.baseline.is_anomaly(rose) else Severity.WARNING,
            f"has {counted(max(1, round(share * now.filled)), 'invalid shape')}",
            expected=f"{percent(_invalid(field.baseline.last) if field.baseline else 0)} invalid",
            seen=f"{percent(share)} invalid",
            cause="Rings cross themselves, often after simplifying or rounding. Such shapes are published as they are.",
        )
        examples = tuple(islice(_invalid_rows(field), EXAMPLES))
        yield finding.but(examples=examples, next_steps=_reshaping(field, "repair"))


def _invalid_rows(field: ComparedField) -> Iterator[Example]:
    """Each with what is wrong, and where."""
    import shapely

    query = f"SELECT _sheet, _row_number, {identifier(field.name)} FROM {parquet(field.delivery.typed())}"
    found = field.db.execute(query)
    while batch := found.fetchmany(_BATCH):
        reasons = shapely.is_valid_reason(shapely.from_wkb([shape for _, _, shape in batch], on_invalid="ignore"))
        for (sheet, row, _), reason in zip(batch, reasons, strict=True):
            if reason not in (None, "Valid Geometry"):
                yield Example(sheet=sheet, row=row, value=reason)


def _reshaping(field: ComparedField, step: ReshapeStep) -> tuple[Suggestion, ...]:
    """A change of values makes no spec due, so one must be asked for."""
    propose = f"propose --feed {field.spec.feed} --delivery {field.delivery.delivery} --force"
    return Suggestion(propose, "to start a spec that mends the shapes"), reshape_rule(field.name, step)


def _invalid(measures: FieldMeasures) -> float:
    return measures.geometries.invalid_share if measures.geometries else 0
