"""Measures a delivery. Counts, totals and extremes are exact; the shape of a distribution comes from a sample."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from pathlib import Path
from statistics import median_high
from typing import Any

from schemagate_dagster.domain.profile import ColumnProfile, Profile, Shapes
from schemagate_dagster.domain.rules import Reshape, ReshapeStep
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.drift import summaries
from schemagate_dagster.drift.measures import DATES, NUMBERS, TEXTS, FieldMeasures, Geometries, Measures, Numbers
from schemagate_dagster.drift.sketch import sketch
from schemagate_dagster.drift.stats import deciles
from schemagate_dagster.engine import Engine, identifier, parquet
from schemagate_dagster.values.aggregating import aggregated

SAMPLE_ROWS = 2000
"""Enough to place a decile within about a percent."""
_GOLDEN_RATIO, _HASHES = 2654435761, 2**32
"""The first is that part of the second. Its multiples spread evenly over a file, and follow no period in its rows."""
_TEXT_LENGTH = 80
_MOSTLY_INVALID = 0.5
"""A ring that crosses itself runs both ways, so a layer with this share of them has no winding."""
_LARGEST = 1e100
"""Larger numbers are measured as this one, so that no sum of them overflows."""


def measure(db: Engine, typed: Path, staged: Path, profile: Profile, spec: Spec) -> Measures:
    filled = spec.filled
    fields = [field for field in spec.contract.fields if field.name in filled]
    [(rows,)] = db.execute(f"SELECT count(*) FROM {parquet(typed)}").fetchall()
    records = profile.layout.records
    if not rows or not fields:
        return Measures(rows=rows, records=records)
    columns = {name: profile.column(proposal.source) for name, proposal in spec.mapped.items()}
    measured = measure_fields(db, parquet(typed), rows, fields, spec, columns)
    # Typed rows are unique under a key, so if none was lost there is no copy.
    copies = 0 if spec.contract.key and rows == records else _copies(db, staged, len(profile.layout.columns))
    rows_sketch = sketch(db, typed, fields) if spec.terms.load == "append" else ""
    return Measures(rows=rows, records=records, copies=copies, sketch=rows_sketch, fields=measured)


def measure_fields(
    db: Engine, table: str, rows: int, fields: Sequence[Field], spec: Spec, columns: Mapping[str, ColumnProfile | None]
) -> dict[str, FieldMeasures]:
    """`table` is SQL for so many typed rows. `columns` are the fields' sources."""
    sample = _sample(db, table, fields, rows)
    exact = aggregated(db, [_aggregates(field, sample[field.name], rows) for field in fields], table)
    exceeds: dict[str, list[str]] = {}
    for types in (NUMBERS, DATES):
        exceeds |= summaries.exceeded({field.name: sample[field.name] for field in fields if field.type in types})
    measured = {}
    for field, whole in zip(fields, exact, strict=True):
        column = columns.get(field.name)
        values = [value for value in sample[field.name] if value is not None]
        measured[field.name] = FieldMeasures(
            type=field.type,
            rows=rows,
            filled=whole["filled"],
            distinct=column.distinct if column else None,
            exceeds=tuple(exceeds.get(field.name, ())),
            **_summary(field, values, whole, column, spec),
        )
    return measured


def reshape_steps(spec: Spec, field: str | None) -> set[ReshapeStep]:
    return {step for rule in spec.rules if isinstance(rule, Reshape) and rule.field == field for step in rule.steps}


def _is_exact(field: Field) -> bool:
    return field.type == "integer" or field.is_exact


def _cell(field: Field) -> str:
    name = identifier(field.name)
    if field.type in NUMBERS:
        clamped = f"CASE WHEN abs({name}) > {_LARGEST} THEN sign({name}) * {_LARGEST} ELSE {name} END"
        return f"{name}::DOUBLE" if _is_exact(field) else clamped
    if field.type in DATES:
        # A cast from TIMESTAMPTZ goes through the calendar extension, which is many times slower.
        day = name if field.type == "date" else f"make_timestamp(epoch_us({name}))::DATE"
        # A time zone can push the last day of 9999, or the first of year 1, out of Python's calendar.
        return f"CASE WHEN {name} IS NOT NULL THEN least(greatest({day}, DATE '{date.min}'), DATE '{date.max}') END"
    return f"left({name}::VARCHAR, {_TEXT_LENGTH})" if field.type in TEXTS else name


def _sample(db: Engine, table: str, fields: Sequence[Field], rows: int) -> dict[str, Sequence[Any]]:
    row_hash = f"(_row_number::BIGINT * {_GOLDEN_RATIO}) & {_HASHES - 1}"
    chosen = f"{row_hash} <= {_HASHES * SAMPLE_ROWS // rows}"
    cells = ", ".join(map(_cell, fields))
    found = db.execute(f"SELECT {cells} FROM {table} WHERE {chosen}").fetchall()
    return {field.name: [row[at] for row in found] for at, field in enumerate(fields)}


def _aggregates(field: Field, sample: Sequence[Any], rows: int) -> str:
    name, cell = identifier(field.name), _cell(field)
    parts = {"filled": f"count({name})"}
    if field.type in NUMBERS:
        parts |= {
            "total": f"sum({name})" if _is_exact(field) else f"fsum({cell})",
            "size": f"avg(abs({cell}))",
            "nonzero": f"count_if({name} <> 0)",
            "negative": f"count_if({name} < 0)",
            "low": f"min({cell})",
            "high": f"max({cell})",
        }
    elif field.type in TEXTS and rows > len(sample) and len(set(sample)) <= summaries.TOP:
        # A sample would miss a rare category.
        parts["counts"] = f"histogram({name})"
    return "{" + ", ".join(f"'{key}': {sql}" for key, sql in parts.items()) + "}"


def _summary(
    field: Field, values: list[Any], whole: dict[str, Any], column: ColumnProfile | None, spec: Spec
) -> dict[str, Any]:
    if not whole["filled"]:
        return {}
    if field.type in NUMBERS:
        return {"numbers": _numbers(sorted(values or (whole["low"], whole["high"])), whole)}
    if field.type in TEXTS:
        counts = _text_counts(whole["counts"]) if "counts" in whole else Counter(values)
        return {"texts": summaries.texts(counts) if counts else None}
    if not values:
        return {}
    if field.type in DATES:
        return {"dates": summaries.dates(values)}
    return {"geometries": _geometries(field, values, column, reshape_steps(spec, field.name))}


def _text_counts(histogram: Mapping[str | bool, int]) -> Counter[str]:
    """Written as the sample's values are."""
    counts = Counter[str]()
    for value, count in histogram.items():
        text = value[:_TEXT_LENGTH] if isinstance(value, str) else str(value).lower()
        counts[text] += count
    return counts


def _numbers(ordered: list[float], whole: dict[str, Any]) -> Numbers:
    sizes = sorted(map(abs, ordered))
    nonzero = [size for size in sizes if size]
    total = whole["total"]
    # Threads add doubles in any order, which shows in the last digits.
    mean_size = float(f"{whole['size']:.9g}")
    high_size = deciles(sizes)[-2]
    median_size = median_high(nonzero) if nonzero else 0
    return Numbers(
        total=Decimal(f"{total:.15g}") if isinstance(total, float) else total,
        nonzero=whole["nonzero"],
        negative=whole["negative"],
        deciles=(whole["low"], *deciles(ordered)[1:-1], whole["high"]),
        sizes=(mean_size, high_size, median_size),
        spread=summaries.log_spread(nonzero),
    )


def _geometries(
    field: Field, shapes: list[bytes], column: ColumnProfile | None, steps: set[ReshapeStep]
) -> Geometries | None:
    extent = summaries.extent(shapes)
    source = column.shapes if column and column.shapes else Shapes()
    wound = "fix-winding" not in steps and source.invalid_share < _MOSTLY_INVALID
    if extent is None:
        return None
    return Geometries(
        crs=field.crs or (column.crs if column else None),
        extent=extent,
        invalid_share=source.invalid_share if "repair" not in steps else 0,
        clockwise_share=source.clockwise_share if wound else None,
    )


def _copies(db: Engine, staged: Path, width: int) -> int:
    cells = ", ".join(f"c{at}" for at in range(width))
    query = f"SELECT count(*) - count(DISTINCT hash({cells})) FROM {parquet(staged)} WHERE _skip IS NULL"
    [(copies,)] = db.execute(query).fetchall()
    return int(copies)
