"""The period that a file's rows are for, and whether its name agrees."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path

from schemagate_dagster.domain.dating import Days, Grain, Period
from schemagate_dagster.domain.feed import Feed
from schemagate_dagster.domain.file_names import Clues, clues_in, period_of_name
from schemagate_dagster.domain.findings import OTHER_PERIOD, Finding, Severity
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.drift.measures import Measures
from schemagate_dagster.drift.wording import percent
from schemagate_dagster.engine import Engine, identifier, literal, parquet

RowsByDay = Counter[date]
_FIRST_YEAR, _LAST_YEAR = 1900, 2099
"""Any other year, such as 9999, stands for no date."""
_MISDATED = "An earlier file was saved under a new name, or the name gives the time of sending."
_MOST = 0.5
"""What a period must hold if its length is known."""
_NEARLY_ALL = 0.9
"""What a period must hold if nothing else says how long the feed's periods are."""
_HARDLY_ANY = 0.1
"""Late entries and invoice dates put many rows outside a period. A name is only wrong if it leaves so few inside."""
_MONTHLY_SPREAD = timedelta(15)
"""Rows that lie so far apart in a month are neither a week's nor a fortnight's."""
_EXPORTED_WITHIN = timedelta(45)
"""How long after a month's end a day in the name may be the day of its export."""


def period_of_file(
    db: Engine, name: str, typed: Path, spec: Spec, feed: Feed | None = None, usual: Grain | None = None
) -> Period | None:
    """From the name, and else from the typed rows. `usual` is the length of the feed's other periods."""
    named, grain = period_of_name(name, feed, by_period=True), feed.period if feed else None
    if named and (grain or named.grain != "day"):
        return named
    counted = rows_by_day(db, typed, spec, _dating_fields(spec))
    if named:
        return _month_exported(named, list(counted.values()), usual) or named
    clues = clues_in(name)
    found = {period for days in counted.values() if (period := _period_of(days, clues, grain, usual))}
    if len(found) > 1:
        found = set(filter(clues.allow, found))
    return found.pop() if len(found) == 1 else None


def date_fields(spec: Spec) -> list[Field]:
    """The one that the spec names, or else all that it fills."""
    fields = (field for field in spec.contract.fields if field.type in ("date", "datetime"))
    return [field for field in fields if field.name in spec.filled and spec.terms.date_field in (None, field.name)]


def rows_by_day(db: Engine, typed: Path, spec: Spec, fields: Sequence[Field]) -> dict[str, RowsByDay]:
    """By field, for those that have values."""
    counted = {}
    for field in fields:
        cell = identifier(field.name)
        day = cell if field.type == "date" else f"timezone({literal(spec.terms.timezone)}, {cell})::DATE"
        is_real = f"year({cell}) BETWEEN {_FIRST_YEAR} AND {_LAST_YEAR}"
        query = f"SELECT {day}, count(*) FROM {parquet(typed)} WHERE {is_real} GROUP BY 1"
        counted[field.name] = Counter(dict(db.execute(query).fetchall()))
    return {name: days for name, days in counted.items() if days}


def other_period(period: Period, origin: str, counted: Mapping[str, RowsByDay]) -> Iterator[Finding]:
    """No date field puts the rows in the period. A single day is left alone, since it is often that of the export."""
    shares = {name: _share(days, period) for name, days in counted.items()}
    if period.label or period.grain == "day" or not shares or max(shares.values()) >= _HARDLY_ANY:
        return
    name = max(shares, key=shares.__getitem__)
    likeliest = _commonest(counted[name], period.grain)
    yield Finding(
        kind=OTHER_PERIOD,
        severity=Severity.VALUES,
        summary=f"The file is dated {period} {origin}, but {percent(_share(counted[name], likeliest))} "
        f"of its rows have a {name} in {likeliest}.",
        field=name,
        expected=f"rows for {period}",
        seen=f"{percent(shares[name])} of the rows",
        cause=_MISDATED,
    )


def other_name(name: str, period: Period) -> Iterator[Finding]:
    """Of a file that its rows have dated."""
    if not clues_in(name).allow(period):
        yield Finding(
            kind=OTHER_PERIOD,
            severity=Severity.VALUES,
            summary=f"The file is dated {period} by its rows, but its name gives another month or year.",
            expected=f"a name for {period}",
            seen=name,
            cause=_MISDATED,
        )


def lies_inside(period: Period, measures: Measures) -> bool:
    """Whether an accepted delivery's rows were, in the main, for its period."""
    return bool(deciles_inside(period, measures))


def deciles_inside(period: Period, measures: Measures) -> list[date]:
    """Of the first date field whose median lies in the period."""
    first, last = possible_days(period)
    for field in measures.fields.values():
        if field.dates and first <= date.fromordinal(field.dates.median) <= last:
            return [date.fromordinal(day) for day in field.dates.deciles]
    return []


def possible_days(period: Period) -> Days:
    """A numbered one has only its years."""
    year = period.start.year
    return (date(year - 1, 1, 1), date(year + 1, 12, 31)) if period.label else period.days


def _dating_fields(spec: Spec) -> list[Field]:
    fields = date_fields(spec)
    return [field for field in fields if spec.contract.is_required(field)] or fields


def _period_of(days: RowsByDay, clues: Clues, grain: Grain | None, usual: Grain | None) -> Period | None:
    if grain:
        return _period_holding(days, grain, _MOST)
    if clues.is_quarter:
        return _period_holding(days, "quarter", _NEARLY_ALL)
    if _is_one_day(days, clues, usual):
        return _commonest(days, "day")
    if usual in ("week", "quarter", "year") and not clues.months:
        return _period_holding(days, usual, _NEARLY_ALL)
    month = _period_holding(days, "month", _NEARLY_ALL if len(clues.months) > 1 else _MOST)
    if month or len(clues.months) == 1:
        return month
    if quarter := _period_holding(days, "quarter", _NEARLY_ALL):
        return quarter
    if clues.fiscal_year and not clues.months:
        inside = sum(rows for day, rows in days.items() if day.year in clues.years)
        return clues.fiscal_year if inside > _NEARLY_ALL * days.total() else None
    return _period_holding(days, "year", _NEARLY_ALL) if clues.years and not clues.months else None


def _is_one_day(days: RowsByDay, clues: Clues, usual: Grain | None) -> bool:
    """A ledger may date a whole month by its first or its last day."""
    if len(days) > 1 or usual not in (None, "day"):
        return False
    [day] = days
    could_be_year = day.day == day.year % 100
    if clues.months and (clues.beside_month != day.day or could_be_year):
        return False
    return usual == "day" or day not in Period.around(day, "month").days


def _month_exported(named: Period, counted: Sequence[RowsByDay], usual: Grain | None) -> Period | None:
    """A month's file is often named by its last day, by the day of its export, or with a serial number."""
    months = {_period_holding(days, "month", _MOST) for days in counted}
    if usual not in (None, "month") or len(months) != 1 or not (month := months.pop()):
        return None
    inside = [day for day in counted[0] if month.start <= day <= month.end]
    is_monthly = usual == "month" or max(inside) - min(inside) >= _MONTHLY_SPREAD
    return month if is_monthly and month.start <= named.start <= month.end + _EXPORTED_WITHIN else None


def _period_holding(days: RowsByDay, grain: Grain, share: float) -> Period | None:
    period = _commonest(days, grain)
    return period if _share(days, period) > share else None


def _commonest(days: RowsByDay, grain: Grain) -> Period:
    periods = Counter[Period]()
    for day, rows in sorted(days.items()):
        periods[Period.around(day, grain)] += rows
    return periods.most_common(1)[0][0]


def _share(days: RowsByDay, period: Period) -> float:
    first, last = period.days
    return sum(rows for day, rows in days.items() if first <= day <= last) / days.total()
