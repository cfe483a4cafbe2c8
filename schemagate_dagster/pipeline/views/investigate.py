"""Looking back: a feed's history, and the difference between two of its deliveries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from schemagate_dagster.domain.errors import Invalid, NotFound, Refused
from schemagate_dagster.domain.profile import ColumnProfile, Profile
from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.engine import parquet
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import staging
from schemagate_dagster.values.comparing import RowChanges, compare

_NULL_SHIFT, _SIZE_SHIFT = 0.2, 2
"""A smaller change in the share of empty cells, or a smaller factor in the median, is ordinary between two files."""


@dataclass(frozen=True)
class Moment:
    delivery: Delivery
    status: DeliveryStatus
    spec: int | None
    profile: Profile | None
    changes: Sequence[tuple[str | None, str]]
    """Against the readable delivery before it: each with the column that it is about."""


def history(project: Project, feed: str) -> list[Moment]:
    """In order of rank. Each change stands at the first delivery that shows it."""
    project.files.require_feed(feed)
    state, moments = project.state(feed), []
    previous: Profile | None = None
    mask = project.mask(state)
    for delivery in state.with_status(*DeliveryStatus):
        staged, verdict = staging.stored(project, delivery), state.verdict(delivery)
        profile = mask.profile(staged.profile) if staged else None
        changes = list(_changes(previous, profile)) if previous and profile else []
        moments.append(Moment(delivery, state.status(delivery), verdict.spec if verdict else None, profile, changes))
        previous = previous if delivery.dismissed else profile or previous
    return moments


def delivery_before(state: FeedState, delivery: Delivery) -> Delivery | None:
    """The one to compare it with: the file that it replaces, or else the last accepted one that it outranks."""

    def has_rows(each: Delivery) -> bool:
        verdict = state.verdict(each)
        return bool(verdict and verdict.typed and not each.purged)

    if not has_rows(delivery):
        return None
    earlier = [each for each in state.accepted() if each.rank < delivery.rank]
    if delivery.replaces:
        earlier.append(state.delivery(delivery.replaces))
    return next(filter(has_rows, reversed(earlier)), None)


def diff(project: Project, first: int, second: int, key: Sequence[str] = ()) -> RowChanges:
    """Of their typed rows. Without a key, a row is known by all its values, so it is only ever added or removed."""
    states = [project.state(project.feed_of_delivery(number)) for number in (first, second)]
    (old, before), (new, after) = _typed(project, states[0], first), _typed(project, states[1], second)
    shared = [field for field in new.fields if field.name in old.by_name]
    if unknown := set(key) - {field.name for field in shared}:
        raise Invalid(f"'{min(unknown)}' is not a field of both. They share: {', '.join(f.name for f in shared)}.")
    key = key or (new.key if new.key == old.key else ()) or [f.name for f in shared if f.type != "geometry"]
    if not key:
        raise Invalid(f"Deliveries {first} and {second} share no field by which to pair their rows.")
    shapes = {field.name for field in (*old.fields, *new.fields) if field.type == "geometry"}
    with project.working("Comparing"):
        changes = compare(project.db, before, after, key, shapes)
    masks = [project.mask(state) for state in states]
    return changes.masked(lambda name: any(m.hides_published(name, each) for m in masks for each in (old, new)))


def _typed(project: Project, state: FeedState, number: int) -> tuple[Schema, str]:
    delivery = state.delivery(number)
    if delivery.purged:
        raise NotFound(f"Delivery {number} was purged, so it has no rows.")
    if not ((verdict := state.verdict(delivery)) and verdict.typed):
        raise Refused(
            f"Delivery {number} has no typed rows yet, because no spec has been applied to it.",
            Suggestion(f"drift --feed {state.name} --delivery {number}", "to see why"),
        )
    return project.spec(state.spec(verdict.spec)).contract, f"FROM {parquet(project.archive.path(verdict.typed))}"


def _changes(before: Profile, after: Profile) -> Iterator[tuple[str | None, str]]:
    if _moved(before.layout.records, after.layout.records):
        yield None, f"rows {before.layout.records:,} → {after.layout.records:,}"
    for column in before.columns:
        if after.column(column.name) is None:
            yield column.name, "gone"
    for column in after.columns:
        old = before.column(column.name)
        changes = _column_changes(old, column) if old else ["new"]
        for change in changes:
            yield column.name, change


def _column_changes(old: ColumnProfile, new: ColumnProfile) -> Iterator[str]:
    if abs(new.null_rate - old.null_rate) >= _NULL_SHIFT:
        yield f"empty {old.null_rate:.0%} → {new.null_rate:.0%}"
    if not (old.distinct and new.distinct):
        return
    traits = [
        {
            "type": column.declared or column.inferred,
            "CRS": column.crs or "none",
            "shapes": column.shapes and "/".join(column.shapes.types) + " Z" * column.shapes.has_z,
            "dates": column.date_order.shown,
            "numbers": column.decimal_mark.shown,
        }
        for column in (old, new)
    ]
    for name, now in traits[1].items():
        if (was := traits[0][name]) and now and was != now:
            yield f"{name} {was} → {now}"
    if old.quantiles and new.quantiles:
        was_median, median = (column.quantiles[len(column.quantiles) // 2] for column in (old, new))
        if _moved(was_median, median):
            yield f"median {was_median:g} → {median:g}"


def _moved(old: float, new: float) -> bool:
    low, high = sorted([abs(old), abs(new)])
    return old * new < 0 or (high > 0 and high >= _SIZE_SHIFT * low)
