"""The SQL of a profile: what each value could be, and what it shows of its column's notation.

A value that can be read in only one notation, such as `31/07/2026`, is a vote for it. One that reads two ways votes
`open`, and is read as most of its column's votes say.
"""

from collections.abc import Callable, Sequence

from schemagate_dagster.domain.profile import DATE_ORDERS, DECIMAL_MARKS, ReadAs
from schemagate_dagster.domain.schema import FieldType
from schemagate_dagster.values.parsing import dates, epochs, numbers
from schemagate_dagster.values.parsing.sql import first, kind_sql, let, matches, shortened, struct, trimmed
from schemagate_dagster.values.parsing.words import boolean_sql, missing_sql

TYPES: tuple[FieldType, ...] = ("string", "integer", "number", "date", "datetime", "boolean", "geometry")

# How much a profile keeps of each column. It is stored with every delivery.
_SAMPLES = 100
_TOP_VALUES = 30
_TOP_PATTERNS = 8
_TOP_SIGNS = 8
_PATTERN_LENGTH = 40
_DECILES = [tenth / 10 for tenth in range(11)]

# Cheap tests, which spare most text the parsers.
_NUMBER_LIKE = r"\D{0,9}[-\d][^/:]{0,60}"
_DATE_LIKE = (
    r"\d{5}(?:[.,]\d+)?|(?:19|20)\d{6}.*|\D*\d{1,4}(?:\D+\d\d?\D+|\D{3,})\d.*|\D{3,}\d\d?\D+\d\d.*"
    f"|(?i:{epochs.MARKED})"
)
_LONGEST_DATE = 80
_MAY_SAY_MISSING = "length(text) < 7"
_MAY_BE_BOOLEAN = "length(text) < 11"
_WKT = r"(?i)^(?:(?:multi)?(?:point|linestring|polygon)|geometrycollection) ?(?:z|m|zm)? ?(?:\(|empty$)"


def summary_sql(cells: str) -> str:
    """A JSON summary for each column of `cells` (`col`, `text`, `kind`, `n`, `rounded`)."""
    letters_as_a = rf"regexp_replace(left(text, {_PATTERN_LENGTH}), '\pL+', 'A', 'g')"
    pattern = rf"regexp_replace({letters_as_a}, '\d', '9', 'g')"
    sign = "CASE WHEN number IS NOT NULL AND part.frame <> '0' THEN regexp_extract(part.frame, '[^-−‐-—+()0]+') END"
    top_values = _commonest_sql("shown", _TOP_VALUES)
    top_patterns = _commonest_sql(pattern, _TOP_PATTERNS)
    top_signs = _commonest_sql(sign, _TOP_SIGNS)
    summary = f"""
        SELECT counts.*, spreads.* EXCLUDE (col), top.found AS top, patterns.found AS patterns, signs.found AS signs
        FROM counts JOIN spreads USING (col)
        LEFT JOIN ({top_values}) AS top USING (col)
        LEFT JOIN ({top_patterns}) AS patterns USING (col)
        LEFT JOIN ({top_signs}) AS signs USING (col)"""
    return f"""
        WITH parts AS MATERIALIZED ({_parts_sql(cells)}),
            votes AS MATERIALIZED ({_value_votes_sql()}),
            leanings AS ({_LEANINGS}),
            parsed AS MATERIALIZED ({_parsed_sql()}),
            counts AS ({_counts_sql()}),
            spreads AS ({_spreads_sql()})
        SELECT col, to_json(summary) FROM ({summary}) AS summary"""


def _parts_sql(cells: str) -> str:
    """Adds to each value its `part`s if it may be a number, and `dated` if it may be a date."""
    is_bare = matches("text", r"\d[\d.,]*")
    if_framed = first([(matches("maybe.frame", numbers.ANY_FRAME), "maybe")])
    framed_parts = let("maybe", numbers.parts_sql("text"), if_framed)
    part = first([(is_bare, struct(digits="text", frame="'0'")), (matches("text", _NUMBER_LIKE), framed_parts)])
    may_be_date = matches(f"left(text, {_LONGEST_DATE})", _DATE_LIKE)
    return f"""
        SELECT *, CASE WHEN kind IN ('t', 'n', 'p') THEN {part} END AS part,
            kind IN ('t', 'n', 'd') AND {may_be_date} AS dated
        FROM ({cells})"""


def _value_votes_sql() -> str:
    """Only text votes: a workbook's own numbers and dates are staged in one notation."""
    mark, order = _mark_sql("part.digits"), dates.order_sql("text")
    return f"""
        SELECT *, CASE WHEN kind = 't' AND part IS NOT NULL THEN {mark} END AS mark,
            CASE WHEN kind = 't' AND dated THEN {order} END AS date_order
        FROM parts"""


_LEANINGS = """
    SELECT col, count_if(mark = 'decimal-comma') > count_if(mark = 'decimal-point') AS decimal_comma,
        count_if(date_order = 'month-first') > count_if(date_order = 'day-first') AS month_first
    FROM votes GROUP BY col"""


def _parsed_sql() -> str:
    """Each value as a number and as a moment. It is respelled first, so that one parser of each serves."""
    has_comma = "mark = 'decimal-comma' OR mark = 'open' AND decimal_comma"
    with_point = first([(has_comma, "translate(part.digits, ',.', '.,')")], "part.digits")
    unsigned = let("d", with_point, numbers.unsigned_sql("d", "decimal-point"))
    sign = first([("regexp_matches(part.frame, '[-−‐-—(]|cr$')", "-1")], "1")

    is_month_first = "date_order = 'month-first' OR date_order = 'open' AND month_first"
    swapped = r"regexp_replace(text, '^(\D*)(\d+)(\D+)(\d+)', '\1\4\3\2')"
    day_first = first([(is_month_first, swapped)], "text")
    moment = dates.moment_sql(day_first, "day-first")

    is_missing, shown = missing_sql("text"), shortened("text")
    return f"""
        SELECT votes.*, kind = 't' AND {_MAY_SAY_MISSING} AND {is_missing} AS missing,
            CASE WHEN part IS NOT NULL THEN {sign} * TRY_CAST({unsigned} AS DOUBLE) END AS number,
            CASE WHEN dated THEN ({moment}).local END AS moment,
            {shown} AS shown
        FROM votes JOIN leanings USING (col)"""


def _counts_sql() -> str:
    is_boolean = boolean_sql("text") + " IS NOT NULL"
    starts_with_zero = "prefix(text, '0') AND "
    aggregates = {
        "filled": _count_sql("true"),
        "distinct": "count(DISTINCT text)",
        "missing": _count_sql("missing"),
        "string": _count_sql("kind <> 'e'"),
        "number": _count_sql("isfinite(number)"),
        "integer": _count_sql("(number = trunc(number) OR mark = 'open') AND abs(number) <= 2 ** 63 AND NOT rounded"),
        "date": _count_sql("moment IS NOT NULL"),
        "datetime": _count_sql("moment IS NOT NULL"),
        "boolean": _count_sql(f"{_MAY_BE_BOOLEAN} AND {is_boolean}"),
        "geometry": _count_sql(f"kind = 'g' OR regexp_matches(shown, '{_WKT}')"),
        "zero_dates": _count_sql(starts_with_zero + dates.zeros_sql("text")),
        "timed": _count_sql("moment <> date_trunc('day', moment)"),
        "rounded": _count_sql("rounded"),
        "padded": _count_sql(starts_with_zero + matches("text", "0[0-9]+")),
        "marks": _vote_counts_sql("mark", DECIMAL_MARKS),
        "orders": _vote_counts_sql("date_order", DATE_ORDERS),
        "samples": f"min_by(shown, md5_number(shown), {_SAMPLES})",  # By hash, so that a file always gives the same.
    }
    selected = ", ".join(f"{sql} AS {name}" for name, sql in aggregates.items())
    return f"SELECT col, {selected} FROM parsed GROUP BY col"


def _count_sql(condition: str) -> str:
    return f"coalesce(sum(CASE WHEN {condition} THEN n END), 0)::BIGINT"


def _vote_counts_sql(vote: str, notations: Sequence[ReadAs]) -> str:
    counts = {choice: _count_sql(f"{vote} = '{choice}'") for choice in (*notations, "open")}
    return struct(**counts)


def _spreads_sql() -> str:
    """Quantiles are of cells, not of distinct values."""
    each_cell = "SELECT col, number, moment, shown, unnest(range(n)) FROM parsed"
    return f"""
        SELECT col, quantile_disc(CASE WHEN isfinite(number) THEN number END, {_DECILES}) AS deciles,
            quantile_disc(moment, [0, 0.5, 1]) AS moments, quantile_disc(shown, [0, 0.5, 1]) AS texts
        FROM ({each_cell}) GROUP BY col"""


def _commonest_sql(value: str, most: int) -> str:
    counts = f"SELECT col, {value} AS value, sum(n)::BIGINT AS n FROM parsed GROUP BY ALL"
    entry = struct(value="value", n="n")
    return f"SELECT col, min_by({entry}, (-n, value), {most}) AS found FROM ({counts}) WHERE value <> '' GROUP BY col"


def mark_votes_sql(rows: str, positions: Sequence[int]) -> str:
    """The votes of whole columns on their decimal marks."""

    def has_mark(cell: str) -> str:
        return f"contains({cell}, '.') OR contains({cell}, ',')"

    is_bare = matches("text", r"[\d.,]+")
    if_framed = first([(matches("part.frame", numbers.ANY_FRAME), _mark_sql("part.digits"))])
    vote = first([(is_bare, _mark_sql("text"))], let("part", numbers.parts_sql("text"), if_framed))
    return _column_votes_sql(rows, positions, has_mark, vote)


def order_votes_sql(rows: str, positions: Sequence[int]) -> str:
    """The votes of whole columns on their date orders."""

    def is_numeric_date(cell: str) -> str:
        return f"regexp_matches({cell}, '{dates.NUMERIC_DATE}')"

    return _column_votes_sql(rows, positions, is_numeric_date, dates.order_sql("text"))


def _column_votes_sql(rows: str, positions: Sequence[int], may_vote: Callable[[str], str], vote: str) -> str:
    """Each column's position, a vote and its count. `may_vote` gives a cheap test of a cell."""
    columns = [f"c{at}" for at in positions]
    voters = ", ".join(first([(may_vote(column), column)]) for column in columns)
    unpivoted = f"SELECT unnest({list(positions)}) AS col, unnest([{voters}]) AS raw, _kinds FROM {rows}"
    text, kind = trimmed("raw"), kind_sql("col")
    texts = f"""
        SELECT col, {text} AS text, count(*) AS n FROM ({unpivoted})
        WHERE raw IS NOT NULL AND {kind} = 't' GROUP BY ALL"""
    return f"SELECT col, {vote} AS vote, sum(n)::BIGINT FROM ({texts}) GROUP BY ALL"


def _mark_sql(digits: str) -> str:
    """What a number's digits show of the decimal mark: a `ReadAs`, `open` if they read two ways, or null."""
    return first(
        [
            (f"NOT regexp_matches({digits}, '[.,].')", "NULL"),
            (numbers.two_way_sql(digits), "'open'"),
            (matches(digits, numbers.digits_pattern("decimal-point")), "'decimal-point'"),
            (matches(digits, numbers.digits_pattern("decimal-comma")), "'decimal-comma'"),
        ]
    )
