"""The contract's required fields, patterns, allowed values and ranges.

Each rule is one function of an Arrow array. A run calls it directly, since pandera's import costs more than a small
file's load, and the pandera schema that users import calls the same function.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.domain.schema import Field, Schema
from schemagate_dagster.engine import Engine, identifier, parquet
from schemagate_dagster.values.parsing.cells import scale_of
from schemagate_dagster.values.parsing.words import FALSE, TRUE

if TYPE_CHECKING:
    from pandera.pandas import DataFrameSchema

_Test = Callable[[Any], Any]
"""From an Arrow array to which of its values pass."""
_BATCH = 250_000
"""Rows in memory at once."""
_VALUES_SHOWN = 8
"""Of the allowed values, in a reason that each rejected row repeats."""
_DIGITS = 38
"""The most that a 128-bit decimal holds."""
_REQUIRED = "is required but empty"


def pandera_schema(schema: Schema) -> "DataFrameSchema":
    """For data frames with Arrow types, such as `pandas.read_parquet(path, dtype_backend="pyarrow")` gives."""
    import pandas
    import pandera.pandas as pandera

    columns = {
        field.name: pandera.Column(
            pandas.ArrowDtype(_arrow_type(field)),
            checks=[pandera.Check(partial(_test_series, test), error=reason) for reason, test in _tests(field).items()],
            required=schema.is_required(field),  # A new field has no column until the next load.
            nullable=not schema.is_required(field),
            description=field.description or None,
        )
        for field in schema.fields
    }
    return pandera.DataFrameSchema(columns, name=schema.name, description=schema.description or None)


def _test_series(test: _Test, column: Any) -> Any:
    import pandas
    import pyarrow

    values = pyarrow.table({"values": column})["values"].combine_chunks()
    return pandas.Series(test(values).fill_null(True).to_numpy(zero_copy_only=False), index=column.index)


def failures(db: Engine, draft: Path, schema: Schema) -> Iterator[Any]:
    """Arrow tables of `_data_row`, `field` and `reason`, with the first rule that each row breaks."""
    fields = _fields_to_check(db, draft, schema)
    if not fields:
        return
    import pyarrow.compute as pc
    import pyarrow.parquet

    rules: list[tuple[str, str, _Test]] = []
    for field in fields:
        if schema.is_required(field):
            rules.append((field.name, _REQUIRED, pc.is_valid))
        rules += [(field.name, reason, test) for reason, test in _tests(field).items()]
    start = 0
    with pyarrow.parquet.ParquetFile(draft) as file:
        for batch in file.iter_batches(_BATCH, columns=[*(field.name for field in fields), "_row_number"]):
            passes = batch["_row_number"].is_valid()  # The others could not be typed, and have their reason.
            for name, reason, test in rules:
                breaks = pc.and_not(passes, test(batch[name]).fill_null(True))
                if count := breaks.true_count:
                    passes = pc.and_not(passes, breaks)
                    data_rows = pc.add(pc.indices_nonzero(breaks).cast(pyarrow.int64()), start)
                    yield pyarrow.table({"_data_row": data_rows, "field": [name] * count, "reason": [reason] * count})
            start += len(batch)


def _fields_to_check(db: Engine, draft: Path, schema: Schema) -> tuple[Field, ...]:
    """A field that is only required is read only if it has a null."""
    required = [field.name for field in schema.fields if schema.is_required(field)]
    counts = "".join(f", count(*) > count({identifier(name)})" for name in required)
    [(_, *nulls)] = db.execute(
        f"SELECT count(*){counts} FROM {parquet(draft)} WHERE _row_number IS NOT NULL"
    ).fetchall()
    has_null = dict(zip(required, nulls, strict=True))
    return tuple(field for field in schema.fields if _is_constrained(field) or has_null.get(field.name))


def _is_constrained(field: Field) -> bool:
    return any(limit is not None for limit in (field.pattern, field.allowed_values, field.min, field.max))


def _arrow_type(field: Field) -> Any:
    import pyarrow

    return {
        "string": pyarrow.string(),
        "integer": pyarrow.int64(),
        "number": pyarrow.decimal128(_DIGITS, scale_of(field)) if field.is_exact else pyarrow.float64(),
        "date": pyarrow.date32(),
        "datetime": pyarrow.timestamp("us", "UTC"),
        "boolean": pyarrow.bool_(),
        "geometry": pyarrow.binary(),
    }[field.type]


def _tests(field: Field) -> dict[str, _Test]:
    """By the reason for the values that do not pass. A null passes, or gives null."""
    import pyarrow
    import pyarrow.compute as pc

    tests: dict[str, _Test] = {}
    if field.pattern is not None:
        tests[f"does not match the pattern {field.pattern}"] = partial(_match, field.pattern)
    if field.allowed_values is not None:
        shown = ", ".join(field.allowed_values[:_VALUES_SHOWN])
        if len(field.allowed_values) > _VALUES_SHOWN:
            shown += ", ..."
        allowed = pyarrow.array([*allowed_values(field), None], _arrow_type(field))
        tests[f"is not one of the allowed values ({shown})"] = lambda values: pc.is_in(values, allowed)
    if field.min is not None:
        low = pyarrow.scalar(_bound(field, field.min, upper=False), _arrow_type(field))
        tests[f"is below the minimum of {field.min}"] = lambda values: pc.greater_equal(values, low)
    if field.max is not None:
        high = pyarrow.scalar(_bound(field, field.max, upper=True), _arrow_type(field))
        tests[f"is above the maximum of {field.max}"] = lambda values: pc.less_equal(values, high)
    return tests


def allowed_values(field: Field) -> list[Any]:
    """In the field's type."""

    def number(text: str) -> Any:
        value = _bound(field, Decimal(text), upper=True)
        if value != Decimal(text) and not isinstance(value, float):
            raise ValueError(text)
        return value

    def moment(text: str) -> datetime:
        value = datetime.fromisoformat(text)
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)

    truth = dict.fromkeys(TRUE.split(), True) | dict.fromkeys(FALSE.split(), False)
    readers: dict[str, Any] = {
        "string": str,
        "integer": number,
        "number": number,
        "date": date.fromisoformat,
        "datetime": moment,
        "boolean": lambda text: truth[text.lower()],
    }
    try:
        return [readers[field.type](text) for text in field.allowed_values or ()]
    except (ValueError, ArithmeticError, KeyError) as error:
        raise Invalid(f"The allowed values of '{field.name}' do not all suit its type, {field.type}.") from error


def _bound(field: Field, bound: Decimal | date, upper: bool) -> Any:
    """The nearest value of the field's type that lies within the bound."""
    if isinstance(bound, date):
        if field.type == "date":
            return bound
        return datetime.combine(bound, time.max if upper else time.min, UTC)
    if field.type == "number" and not field.is_exact:
        return float(bound)
    most = Decimal(2**63 - 1 if field.type == "integer" else 10 ** (_DIGITS - scale_of(field)) - 1)
    within = max(most.copy_negate(), min(most, bound))
    last_place = Decimal(1).scaleb(-scale_of(field))
    exact = within.quantize(last_place, ROUND_FLOOR if upper else ROUND_CEILING, Context(_DIGITS))
    return int(exact) if field.type == "integer" else exact


def _match(pattern: str, values: Any) -> Any:
    """Arrow's engine passes most values quickly. Python's, which the pattern is written for, judges the rest."""
    import pyarrow
    import pyarrow.compute as pc

    texts = values.cast(pyarrow.string())
    passed = texts.is_null()
    # The two engines differ on what is a letter, a digit or a space outside ASCII.
    with suppress(pyarrow.ArrowInvalid):
        quick = pc.match_substring_regex(texts, f"^(?:{pattern})$")
        passed = pc.and_(quick, pc.string_is_ascii(texts)).fill_null(True)
    in_doubt = pc.invert(passed)
    judged = [re.fullmatch(pattern, text) is not None for text in texts.filter(in_doubt).to_pylist()]
    return pc.replace_with_mask(passed, in_doubt, pyarrow.array(judged, pyarrow.bool_()))
