"""Profiles a staged file. All columns' values go into one long table, so that the SQL does not grow with its width."""

import json
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from schemagate_dagster.domain.layout import Column, Layout
from schemagate_dagster.domain.profile import DATE_ORDERS, DECIMAL_MARKS, ColumnProfile, Convention, Profile, ReadAs
from schemagate_dagster.domain.schema import FieldType
from schemagate_dagster.engine import Engine, parquet
from schemagate_dagster.values import profile_sql
from schemagate_dagster.values.aggregating import aggregated
from schemagate_dagster.values.parsing import epochs, geometry
from schemagate_dagster.values.parsing.numbers import is_spreadsheet_number_sql, rounded_sql
from schemagate_dagster.values.parsing.sql import first, kind_sql, trimmed

SAMPLE_ROWS = 5_000
SAMPLE_CELLS = 250_000
"""A wide file's sample has fewer rows, since the work grows with the cells."""
_FEWEST_SAMPLE_ROWS = 200
_MOSTLY = 0.9
"""The share of cells that must parse for a column to have a type. Real columns hold some notes and typos."""
_PLAUSIBLE = 0.5
"""With this share of numbers or dates, a person may map the column as such, so its notation matters."""
_CLEAR_MAJORITY = 10
"""Cells for a notation, per cell against it, at which those against count as strays."""
_LONG_CELL = 1000
"""No number or date is so long, and the rest of such a cell is not looked at."""
_DECISIVE = 20
"""With so many cells for one notation and none against, a sample settles it: the rest could hold only strays."""


@dataclass(frozen=True)
class _Totals:
    """Of a whole column."""

    filled: int
    distinct: int
    rounded: int


def profile(db: Engine, staged: Path, layout: Layout) -> Profile:
    """The same for the same file. Statistics come from a sample of a long file, notations from the whole column."""
    data_rows = f"(FROM {parquet(staged)} WHERE _skip IS NULL)"
    step = _sampling_step(layout)
    is_sampled = step > 1
    sample = data_rows
    if is_sampled:
        sample = f"(FROM {parquet(staged)} WHERE _skip IS NULL AND hash(file_row_number) % {step} = 0)"
    counts = f"SELECT count(_kinds) = 0, (SELECT count(*) FROM {sample}) FROM {data_rows}"
    [(plain_text, rows)] = db.execute(counts).fetchall()

    summaries = _summarise(db, _cells(sample, layout, list(range(len(layout.columns)))))
    columns = [_column(column, summaries.get(at), rows) for at, column in enumerate(layout.columns)]
    if is_sampled:
        totals = _totals(db, data_rows, layout, plain_text)
        for at in summaries:
            columns[at] = _complete(columns[at], totals[at], layout)
        _count_notations(db, data_rows, columns, sorted(summaries))
        # A column with so few values that the sample has none is cheap to summarise whole.
        if sparse := [at for at, total in totals.items() if total.filled and at not in summaries]:
            for at, summary in _summarise(db, _cells(data_rows, layout, sparse)).items():
                columns[at] = _column(layout.columns[at], summary, layout.records)
    for at, column in enumerate(columns):
        if column.inferred == "geometry":
            columns[at] = column.but(shapes=geometry.shapes(db, f"SELECT c{at} FROM {data_rows}"))
    return Profile(layout=layout, columns=tuple(columns), sampled=rows if is_sampled else None, plain_text=plain_text)


def _sampling_step(layout: Layout) -> int:
    """One row in so many is sampled."""
    affordable = SAMPLE_CELLS // max(1, len(layout.columns))
    size = min(SAMPLE_ROWS, max(_FEWEST_SAMPLE_ROWS, affordable))
    return math.ceil(layout.records / size)


def _count_notations(db: Engine, data_rows: str, columns: list[ColumnProfile], sampled: Sequence[int]) -> None:
    """Where the sample leaves a decimal mark or a date order in doubt, the whole column votes."""
    unsure = [at for at in sampled if _is_unsure(columns[at].parse_rates["number"], columns[at].decimal_mark)]
    for at, votes in _votes(db, profile_sql.mark_votes_sql, data_rows, unsure).items():
        columns[at] = columns[at].but(decimal_mark=_convention(votes, DECIMAL_MARKS))
    unsure = [at for at in sampled if _is_unsure(columns[at].parse_rates["date"], columns[at].date_order)]
    for at, votes in _votes(db, profile_sql.order_votes_sql, data_rows, unsure).items():
        columns[at] = columns[at].but(date_order=_convention(votes, DATE_ORDERS))


def _cells(rows: str, layout: Layout, positions: list[int]) -> str:
    """Each distinct value of these columns, with its count."""
    texts = ", ".join(f"c{at}" for at in positions)
    long = f"SELECT unnest({positions}::INTEGER[]) AS col, unnest([{texts}]::VARCHAR[]) AS raw, _kinds FROM {rows}"
    text, kind = trimmed("raw"), kind_sql("col")
    counted = f"""
        SELECT col, {text} AS text, {kind} AS kind, count(*) AS n
        FROM ({long}) WHERE raw IS NOT NULL GROUP BY ALL"""
    rounded = rounded_sql("text", is_spreadsheet_number_sql(layout, "kind"))
    # The hash keeps long values apart.
    cut = first([(f"strlen(text) > {_LONG_CELL}", f"left(text, {_LONG_CELL}) || md5(text)")], "text")
    return f"SELECT * REPLACE ({cut} AS text), {rounded} AS rounded FROM ({counted}) WHERE text IS NOT NULL"


def _summarise(db: Engine, cells: str) -> dict[int, dict[str, Any]]:
    return {at: json.loads(summary) for at, summary in db.execute(profile_sql.summary_sql(cells)).fetchall()}


def _totals(db: Engine, data_rows: str, layout: Layout, plain_text: bool) -> dict[int, _Totals]:
    def total(at: int) -> str:
        number = "false" if plain_text else is_spreadsheet_number_sql(layout, kind_sql(at))
        filled = first([(f"c{at} < '!'", f"nullif(trim(c{at}), '')")], f"c{at}")
        rounded = rounded_sql(f"c{at}", number)
        return f"count({filled}), approx_count_distinct(c{at}), count_if({rounded})"

    positions = range(len(layout.columns))
    row = aggregated(db, [total(at) for at in positions], data_rows)
    return {at: _Totals(*row[3 * at : 3 * at + 3]) for at in positions}


def _complete(column: ColumnProfile, total: _Totals, layout: Layout) -> ColumnProfile:
    """Adds to a sample's profile what only the whole column can tell."""
    distinct = column.distinct
    if distinct > len(column.top):  # with fewer, the sample has most likely met every value
        distinct = max(distinct, min(total.distinct, total.filled))
    return column.but(null_rate=1 - total.filled / layout.records, distinct=distinct, rounded=total.rounded)


def _is_unsure(parse_rate: float, convention: Convention) -> bool:
    is_decisive = len(convention.one_way) == 1 and sum(convention.one_way.values()) >= _DECISIVE
    return parse_rate >= _PLAUSIBLE and not is_decisive


def _votes(
    db: Engine, query: Callable[[str, Sequence[int]], str], data_rows: str, positions: Sequence[int]
) -> dict[int, dict[str, int]]:
    """Of all these columns in one query, since each query reads the description of every column of the file."""
    if not positions:
        return {}
    votes: dict[int, dict[str, int]] = {at: {} for at in positions}
    for at, vote, count in db.execute(query(data_rows, positions)).fetchall():
        votes[at][vote] = count
    return votes


def _convention(votes: dict[str, int], choices: tuple[ReadAs, ...]) -> Convention:
    one_way = Counter({notation: votes[notation] for notation in choices if votes.get(notation)})
    two_way, shown = votes.get("open", 0), None
    if one_way:
        [(leader, most)] = one_way.most_common(1)
        against = one_way.total() - most
        # A mixed column needs no notation while each value has its own. Once it does, a few strays do not count.
        if not against or (two_way and most >= _CLEAR_MAJORITY * against):
            shown = leader
    return Convention(shown=shown, open=two_way > 0, one_way=dict(one_way), two_way=two_way)


def _column(column: Column, summary: dict[str, Any] | None, rows: int) -> ColumnProfile:
    if summary is None:  # it is empty, which suits every type
        rates = dict.fromkeys(profile_sql.TYPES, 1.0)
        return ColumnProfile(**column.model_dump(), null_rate=1 if rows else 0, parse_rates=rates)
    filled, stated = summary["filled"], summary["filled"] - summary["missing"]
    rates = {kind: summary[kind] / stated if stated else 1.0 for kind in profile_sql.TYPES}
    rates["string"] = summary["string"] / filled
    rates["date"] = rates["datetime"] = _date_rate(summary, stated)
    inferred = _infer(rates, summary) if stated else "string"
    low, middle, high = summary["texts"]
    deciles = summary["deciles"] if inferred in ("integer", "number") else None
    if deciles:
        low, middle, high = (f"{deciles[at]:.15g}" for at in (0, 5, 10))
    elif inferred == "date":
        low, middle, high = (moment[: len("YYYY-MM-DD")] for moment in summary["moments"])
    elif inferred == "datetime":
        low, middle, high = summary["moments"]
    return ColumnProfile(
        **column.model_dump(),
        inferred=inferred,
        null_rate=1 - filled / rows,
        distinct=summary["distinct"],
        samples=tuple(dict.fromkeys(summary["samples"])),
        top=_shares(summary["top"], filled),
        patterns=_shares(summary["patterns"], filled),
        parse_rates=rates,
        date_order=_convention(summary["orders"], DATE_ORDERS),
        decimal_mark=_convention(summary["marks"], DECIMAL_MARKS),
        has_time=inferred == "datetime" or (rates["date"] >= _PLAUSIBLE and summary["timed"] > 0),
        min=low,
        median=middle,
        max=high,
        quantiles=tuple(deciles or ()),
        signs=tuple(_shares(summary["signs"], filled)),
        rounded=summary["rounded"],
    )


def _date_rate(summary: dict[str, Any], stated: int) -> float:
    """A date of all zeros is empty, and a column of whole numbers may count milliseconds."""
    dated = max(summary["date"], summary["integer"] if epochs.counts_in(summary["samples"]) else 0)
    stated -= summary["zero_dates"]
    return min(dated / stated, 1.0) if stated else 1.0


def _shares(counts: list[dict[str, Any]] | None, filled: int) -> dict[str, float]:
    totals: Counter[str] = Counter()
    for count in counts or ():
        totals[count["value"]] += count["n"]
    return {value: n / filled for value, n in totals.items()}


def _infer(rates: dict[FieldType, float], summary: dict[str, Any]) -> FieldType:
    if rates["geometry"] >= _MOSTLY:
        return "geometry"
    if rates["number"] >= _MOSTLY and not summary["padded"]:
        return "integer" if rates["integer"] == rates["number"] else "number"
    if rates["boolean"] >= _MOSTLY:
        return "boolean"
    if rates["date"] >= _MOSTLY and rates["number"] < _MOSTLY:
        return "datetime" if summary["timed"] else "date"
    return "string"
