"""From a cell's text to its field's type. What does not fit becomes null, and has a reason."""

import re
from dataclasses import dataclass, replace
from functools import partial

from schemagate_dagster.domain.profile import DATE_ORDERS, ColumnProfile, ReadAs
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.engine import literal
from schemagate_dagster.values.parsing import clocks, dates, epochs, numbers
from schemagate_dagster.values.parsing.sql import coalesce, first, let, matches
from schemagate_dagster.values.parsing.words import boolean_sql, missing_sql

CURRENCY_SCALE = 6
"""For a currency field without a scale: enough for unit prices and exchange rates."""
_FLOAT_DIGITS = 15
"""A DOUBLE holds every whole number of so many digits."""
_BIGINT_DIGITS = 18
_FLOAT_PLACES = 20
"""Enough for any float that a program prints in full. A longer one takes the full parser."""
_TYPES = {
    "string": "VARCHAR",
    "integer": "BIGINT",
    "number": "DOUBLE",
    "date": "DATE",
    "datetime": "TIMESTAMPTZ",
    "boolean": "BOOLEAN",
    "geometry": "BLOB",
}
Reasons = list[tuple[str, str]]
"""Conditions in SQL, each with its reason in words. The first that holds applies."""


@dataclass(frozen=True)
class Cell:
    text: str
    """SQL for the trimmed text."""
    kind: str | None = None
    """SQL for the `CellKind`, unless it is always text."""
    read_as: ReadAs | None = None
    column: ColumnProfile | None = None
    """The profile of the column that it comes from, if it comes from one."""
    staged: str | None = None
    """The staged column, if `text` is only that, trimmed."""
    from_1904: bool = False
    """Its workbook counts days from 1904."""
    years: dates.Years = dates.USUAL_YEARS
    zones: tuple[tuple[str, str], ...] = ()
    """If another column gives the time zone: conditions in SQL, each with its zone."""

    @property
    def untrimmed(self) -> str:
        return self.staged or self.text

    @property
    def number_text(self) -> str:
        """The text, with a typed number spelled so that this column's reading gets it right."""
        if self.kind is None or self.read_as == "decimal-point":
            return self.text
        if self.read_as:
            respelled = f"replace({self.text}, '.', ',')"
        else:  # 1.234 would read two ways, and 1.2340 does not.
            respelled = rf"regexp_replace({self.text}, '(\.\d{{3}})($|[%eE ])', '\10\2')"
        return first([(f"{self.kind} IN ('n', 'p')", respelled)], self.text)


@dataclass(frozen=True)
class Parser:
    """SQL for a cell's typed value."""

    shortcuts: list[str]
    """Each gives the same value as `full` for a common spelling, and null for any other."""
    full: str
    reasons: Reasons
    wall_time: str | None = None
    """The local time of a cell that states no offset, if the feed's clocks may change."""


def scale_of(field: Field) -> int:
    if field.type == "integer":
        return 0
    return CURRENCY_SCALE if field.scale is None else field.scale


def sql_type(field: Field) -> str:
    return f"DECIMAL(38, {scale_of(field)})" if field.is_exact else _TYPES[field.type]


def units_of(field: Field) -> list[str]:
    """The signs that may stand beside a number in this field."""
    if field.is_percent or (field.unit or "").lower() in ("fraction", "ratio"):
        return ["%"]
    return numbers.signs_of(field.currency) + ([] if field.unit else ["%"])


def plain_sql(cell: Cell, field: Field, any_unit: bool = False) -> str:
    """The cell as a plain number in the field's unit, or null."""
    frames = numbers.ANY_FRAME if any_unit else numbers.frame_pattern(units_of(field))
    return numbers.plain_sql(cell.number_text, cell.read_as, frames, percent_as_fraction=not field.is_percent)


def empty_sql(text: str, type_: str) -> str:
    """Whether the text says that there is no value of this type, which is not string."""
    if type_ in ("date", "datetime"):
        return f"({missing_sql(text)} OR {dates.zeros_sql(text)})"
    return missing_sql(text)


def parser(cell: Cell, field: Field, zone: str) -> Parser:
    """For any type but string and geometry."""
    if field.type == "boolean":
        return Parser([], boolean_sql(cell.text), [("true", "is neither yes nor no")])
    if field.type in ("date", "datetime"):
        return _date_parser(cell, field, zone)
    return _number_parser(cell, field)


def _number_parser(cell: Cell, field: Field) -> Parser:
    target, scale, plain = sql_type(field), scale_of(field), plain_sql(cell, field)
    reasons: Reasons = []
    if target == "DOUBLE":
        value = _double_sql("plain")
    else:
        fits = _fits_scale_sql("plain", scale, cell.kind)
        decimal = f"TRY_CAST(plain AS DECIMAL(38, {scale}))"
        value = first([(fits, f"TRY_CAST({decimal} AS {target})")])
        too_fine = f"has more than {scale} decimal places" if scale else "is not a whole number"
        reasons.append((let("plain", plain, f"NOT ({fits})"), too_fine))
    reasons.append((f"{plain} IS NOT NULL", "has too many digits for the field"))
    reasons += _why_no_number(cell, field)

    shortcut = _number_shortcut(cell, field)
    if cell.kind and cell.read_as != "decimal-point":  # A workbook's own numbers always have a point.
        with_point = _number_shortcut(replace(cell, read_as="decimal-point"), field)
        shortcut = first([(f"{cell.kind} IN ('n', 'p')", with_point)], shortcut)
    return Parser([shortcut], let("plain", plain, value), reasons)


def _double_sql(plain: str) -> str:
    """Null if a DOUBLE would overflow, underflow to zero or change a whole number's digits."""
    whole_part = f"TRY_CAST(split_part({plain}, '.', 1) AS HUGEINT)"
    keeps_digits = f"abs(x) < 2 ** 53 OR contains({plain}, 'e') OR TRY_CAST(x AS HUGEINT) = {whole_part}"
    places = numbers.places_sql(plain)
    in_range = f"isfinite(x) AND (x <> 0 OR {places} = 0)"
    checked = first([(f"{in_range} AND ({keeps_digits})", "x + 0")])  # Adding zero turns -0 into 0.
    return let("x", f"TRY_CAST({plain} AS DOUBLE)", checked)


def _fits_scale_sql(plain: str, scale: int, kind: str | None) -> str:
    fits = f"{numbers.places_sql(plain)} <= {scale}"
    if not kind:
        return fits
    # In a typed number, 0.30000000000000004 is the binary form's error and no digit of the sender's.
    ends_in_noise = matches(plain, rf"-?\d+\.\d{{{scale}}}(?:0{{5,}}|9{{5,}})\d{{1,3}}")
    significant_digits = f"length(ltrim(replace({plain}, '.', ''), '-0'))"
    return f"{fits} OR {kind} = 'n' AND {ends_in_noise} AND {significant_digits} IN (16, 17)"


def _why_no_number(cell: Cell, field: Field) -> Reasons:
    in_any_unit = plain_sql(cell, field, any_unit=True)
    with_either_mark = numbers.plain_sql(cell.text, None)
    with_point = numbers.plain_sql(cell.text, "decimal-point")
    parts = numbers.parts_sql(cell.number_text)
    is_ambiguous = numbers.two_way_sql(f"({parts}).digits")
    mark = (cell.read_as or "mark").replace("-", " ")
    return [
        (f"{in_any_unit} IS NOT NULL", f"is in another unit than {field.unit}"),
        (f"{with_either_mark} IS NOT NULL", f"is not written with a {mark}"),
        (f"{is_ambiguous} AND {with_point} IS NOT NULL", "reads two ways: with a decimal point or a decimal comma"),
        ("true", "is not a number"),
    ]


def _number_shortcut(cell: Cell, field: Field) -> str:
    target = sql_type(field)
    shortcut = partial(numbers.shortcut, cell.untrimmed, cell.read_as, _usual_unit(cell, field))
    if target == "DOUBLE":
        plain = shortcut(whole=_FLOAT_DIGITS, places=_FLOAT_PLACES)
        return f"TRY_CAST({plain} AS DOUBLE) + 0"
    if field.type == "integer":
        plain = shortcut(whole=_BIGINT_DIGITS, places=0)
        return f"TRY_CAST({plain} AS BIGINT)"
    # Text casts to an 18-digit decimal many times faster than to a wider one.
    plain = shortcut(whole=12, places=min(scale_of(field), 6))
    return f"TRY_CAST({plain} AS DECIMAL(18, 6))::{target}"


def _usual_unit(cell: Cell, field: Field) -> str:
    """The column's commonest sign that can simply be dropped, as senders write it. Empty if it has none."""
    if cell.column is None:
        return ""
    for sign in cell.column.signs:
        needs_dividing = sign == "%" and not field.is_percent
        if sign in units_of(field) and not needs_dividing:
            return sign.upper() if re.fullmatch("[a-z]+", sign) else sign
    return ""


def _date_parser(cell: Cell, field: Field, zone: str) -> Parser:
    samples = cell.column.samples if cell.column else ()
    text = epochs.marked_sql(cell.text) if epochs.counts_in(samples) else cell.text
    moment = dates.moment_sql(text, cell.read_as, cell.from_1904, cell.years)
    quick = dates.shortcuts(cell.untrimmed, cell.read_as, samples) if cell.years == dates.USUAL_YEARS else []

    value = _from_local_sql("moment.local", cell, field, zone)
    reasons: Reasons = []
    if field.type == "date" and zone != "UTC":
        # A count has no day as written. It takes the feed's, unless it is midnight in UTC, as a day alone is stored.
        is_count = matches(f"lower({text})", epochs.MARKED)
        instant = clocks.instant_sql("moment.local", "UTC")
        feeds_day = _from_local_sql(f"timezone({literal(zone)}, {instant})", cell, field, zone)
        value = first([(f"{is_count} AND moment.local <> moment.local::DATE", feeds_day)], value)
    if field.type == "datetime":
        shifted = clocks.instant_sql("moment.local - to_minutes(moment.shift)", "UTC")
        value = first([("moment.finer", "NULL"), ("moment.shift IS NOT NULL", shifted)], value)
        where = "its zone" if cell.zones else zone
        reasons.append((f"({moment}).finer", "is finer than a microsecond"))
        reasons.append((f"({moment}).local IS NOT NULL", f"is a time that a clock change in {where} skips or repeats"))

    wall_time = None
    if field.type == "datetime" and zone != "UTC" and not cell.zones:
        without_offset = first([("moment.shift IS NULL AND NOT moment.finer", "moment.local")])
        wall_time = coalesce([*quick, let("moment", moment, without_offset)])
    shortcuts = [_from_local_sql(local, cell, field, zone) for local in quick]
    return Parser(shortcuts, let("moment", moment, value), reasons + _why_no_date(cell), wall_time)


def _from_local_sql(local: str, cell: Cell, field: Field, zone: str) -> str:
    """A local timestamp in the field's type."""
    if cell.zones:
        return first((condition, clocks.instant_sql(local, its_zone)) for condition, its_zone in cell.zones)
    if field.type == "date":
        return f"CAST({local} AS DATE)"
    return clocks.instant_sql(local, zone)


def _why_no_date(cell: Cell) -> Reasons:
    order = dates.order_sql(cell.text)
    if cell.read_as is None:
        wrong_order = (f"{order} = 'open'", "reads two ways: day first or month first")
    else:
        [other] = set(DATE_ORDERS) - {cell.read_as}
        wrong_order = (f"{order} = '{other}'", f"is not a {cell.read_as} date")
    may_be_unix_time = matches(cell.text, r"\d{10}|\d{13}")
    return [wrong_order, (may_be_unix_time, "is a number that is not surely a time"), ("true", "is not a date")]
