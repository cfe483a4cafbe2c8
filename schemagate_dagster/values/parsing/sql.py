"""Small pieces of SQL that the parsers share.

The parsers' public patterns are written so that Python's `re` reads them as DuckDB does.
"""

from collections.abc import Iterable

from schemagate_dagster.engine import literal

SPACE = "[\\s\u00a0\u2007\u2009\u202f]"
UNSEEN = "[\u200b-\u200f\u202a-\u202e\ufeff]"
"""Marks of direction and spaces of no width, which web pages and Windows put around numbers and dates."""
_BLANKS = " \t\r\n\u00a0"
_SHOWN_LENGTH = 200
"""Characters of a cell that people are shown: enough to know it by, while a huge cell cannot swell what is stored."""


def let(name: str, value: str, body: str) -> str:
    """`body`, in which `name` stands for `value`. Unlike a subquery, it costs nothing in a branch that is not taken."""
    return f"list_transform([{value}], lambda {name}: {body})[1]"


def matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {literal(pattern)})"


def only(text: str, pattern: str) -> str:
    """The text if it matches, else `''`.

    DuckDB runs a chain of calls that names its column once on each distinct value of a Parquet page, not on each cell.
    """
    whole = literal(f"^(?:{pattern})$")
    return f"regexp_extract({text}, {whole})"


def one_of(text: str, words: Iterable[str]) -> str:
    literals = ", ".join(map(literal, words))
    return f"list_contains([{literals}]::VARCHAR[], {text})"


def first(cases: Iterable[tuple[str, str]], otherwise: str = "NULL") -> str:
    """The result of the first condition that holds."""
    branches = " ".join(f"WHEN {condition} THEN {result}" for condition, result in cases)
    return f"CASE {branches} ELSE {otherwise} END" if branches else otherwise


def struct(**members: str) -> str:
    return "{" + ", ".join(f"'{name}': {sql}" for name, sql in members.items()) + "}"


def coalesce(values: Iterable[str]) -> str:
    return f"coalesce({', '.join(values)})"


def side_by_side(texts: list[str]) -> str:
    """Cells as `3 | 0.10`, for people to read."""
    if not texts:
        return "NULL"
    if len(texts) == 1:
        return texts[0]
    cells = ", ".join(f"coalesce({text}, '')" for text in texts)
    return f"concat_ws(' | ', {cells})"


def shortened(text: str) -> str:
    return f"left({text}, {_SHOWN_LENGTH})"


def trimmed(text: str) -> str:
    """Without white space at either end, and null if nothing else is left."""
    # trim() decodes the whole string, so it is kept for the few cells that need it.
    ends = " OR ".join(f"suffix({text}, '{blank}')" for blank in _BLANKS)
    padded = f"{text} < '!' OR prefix({text}, '\u00a0') OR {ends}"
    return f"CASE WHEN {padded} THEN nullif(trim({text}, '{_BLANKS}'), '') ELSE {text} END"


def kind_sql(at: int | str) -> str:
    """The `CellKind` of the staged column at this position."""
    return f"coalesce(_kinds[{at} + 1], 't')"
