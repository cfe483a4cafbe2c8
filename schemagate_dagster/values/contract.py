"""The contract as a pandera schema, which alone judges required fields, patterns, allowed values and ranges."""

import importlib
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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

_BATCH = 250_000
_REQUIRED = "is required but empty"


def pandera_schema(schema: Schema) -> "DataFrameSchema":
    """For data frames with Arrow types, such as `pandas.read_parquet(path, dtype_backend="pyarrow")` gives."""
    import pandas
    import pandera.pandas as pandera

    columns = {
        field.name: pandera.Column(
            pandas.ArrowDtype(_arrow_type(field)),
            checks=[pandera.Check(test, error=reason) for reason, test in _tests(field).items()],
            required=schema.is_required(field),  # A new field has no column until the next load.
            nullable=not schema.is_required(field),
            description=field.description or None,
        )
        for field in schema.fields
    }
    return pandera.DataFrameSchema(columns, name=schema.name, description=schema.description or None)


@contextmanager
def warming_up(schema: Schema) -> Iterator[None]:
    """Imports pandera while DuckDB works, if it is sure to be needed."""
    thread = threading.Thread(target=importlib.import_module, args=["pandera.pandas"])
    if needed := any(map(_is_constrained, schema.fields)):
        thread.start()
    try:
        yield
    finally:
        if needed:
            thread.join()


def failures(db: Engine, draft: Path, schema: Schema) -> Iterator[Any]:
    """Arrow tables of `_record`, `field` and `reason`, with one row for each record that breaks the contract."""
    fields = _fields_to_check(db, draft, schema)
    if not fields:
        return
    import pandas
    import pyarrow.parquet
    from pandera.errors import SchemaErrors

    names, start = [field.name for field in fields], 0
    checker = pandera_schema(schema.but(fields=fields))
    with pyarrow.parquet.ParquetFile(draft) as file:
        for batch in file.iter_batches(_BATCH, columns=[*names, "_row_number"]):
            frame = batch.to_pandas(types_mapper=pandas.ArrowDtype)
            frame.index += start
            start += len(frame)
            if batch["_row_number"].null_count:
                frame = frame[frame["_row_number"].notna()]
            try:
                checker.validate(frame, lazy=True, inplace=True)
            except SchemaErrors as errors:
                cases = errors.failure_cases
                if cases["index"].isna().any():  # Not about a row: a fault of ours, which must not pass.
                    raise
                cases = cases.sort_values("column", key=lambda c: c.map(names.index), kind="stable")
                cases = cases.drop_duplicates("index").replace({"check": {"not_nullable": _REQUIRED}})
                yield pyarrow.table(
                    {"_record": cases["index"].astype("int64"), "field": cases["column"], "reason": cases["check"]}
                )


def _fields_to_check(db: Engine, draft: Path, schema: Schema) -> tuple[Field, ...]:
    """A field that is only required needs pandera only if it has a null. The import costs more than a small file."""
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
        "number": pyarrow.decimal128(38, scale_of(field)) if field.is_exact else pyarrow.float64(),
        "date": pyarrow.date32(),
        "datetime": pyarrow.timestamp("us", "UTC"),
        "boolean": pyarrow.bool_(),
        "geometry": pyarrow.binary(),
    }[field.type]


def _tests(field: Field) -> dict[str, Any]:
    """Functions from a column to which of its values pass, by the reason for those that do not."""
    tests: dict[str, Any] = {}
    if field.pattern is not None:
        tests[f"does not match the pattern {field.pattern}"] = partial(_match, field.pattern)
    if field.allowed_values is not None:
        shown = ", ".join(field.allowed_values[:8]) + (", ..." if field.allowed_values[8:] else "")
        allowed = allowed_values(field)
        tests[f"is not one of the allowed values ({shown})"] = lambda column: column.isin(allowed)
    if field.min is not None:
        low = _bound(field, field.min, upper=False)
        tests[f"is below the minimum of {field.min}"] = lambda column: column >= low
    if field.max is not None:
        high = _bound(field, field.max, upper=True)
        tests[f"is above the maximum of {field.max}"] = lambda column: column <= high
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
        return bound if field.type == "date" else datetime.combine(bound, time.max if upper else time.min, UTC)
    if field.type == "number" and not field.is_exact:
        return float(bound)
    most = Decimal(2**63 - 1 if field.type == "integer" else 10 ** (38 - scale_of(field)) - 1)
    within = max(most.copy_negate(), min(most, bound))
    exact = within.quantize(Decimal(1).scaleb(-scale_of(field)), ROUND_FLOOR if upper else ROUND_CEILING, Context(38))
    return int(exact) if field.type == "integer" else exact


def _match(pattern: str, column: Any) -> Any:
    """Arrow's engine passes most values quickly. Python's, which the pattern is written for, judges the rest."""
    import pandas
    import pyarrow.compute

    texts = pyarrow.compute.cast(pyarrow.array(column), pyarrow.string())
    passed = pandas.Series(False, index=column.index)
    # The two engines differ on what is a letter, a digit or a space outside ASCII.
    with suppress(pyarrow.ArrowInvalid):
        quick = pyarrow.compute.match_substring_regex(texts, f"^(?:{pattern})$")
        quick = pyarrow.compute.and_(quick, pyarrow.compute.string_is_ascii(texts)).fill_null(True)
        passed = pandas.Series(quick.to_numpy(zero_copy_only=False), index=column.index)
    if not passed.all():
        rest = texts.filter(pyarrow.array(~passed)).to_pylist()
        passed[~passed] = [text is None or re.fullmatch(pattern, text) is not None for text in rest]
    return passed
