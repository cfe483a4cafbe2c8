"""Milliseconds since 1970. An identifier has the same digits, so a bare number is a time only if its column says so."""

import re
from collections.abc import Iterable
from statistics import median_low

from schemagate_dagster.engine import literal
from schemagate_dagster.values.parsing.sql import first, let

MARKED = r"\\?/date\((-?\d{1,14})(?:[-+]\d{4})?\)\\?/"
"""As .NET and OData write them. The count is in UTC, whatever offset follows it."""

# In milliseconds.
_SECOND = 1000
_MINUTE = 60 * _SECOND
_QUARTER_HOUR = 15 * _MINUTE
DAY = 24 * 60 * _MINUTE

_BARE = r"(-?\d{11,13})(?:\.0+)?"
"""Fewer digits could be seconds, or a date without separators."""
_CENTURIES = range(-2_208_988_800_000, 4_102_444_800_000)  # 1900 to 2099
_RECENT = range(10**12, 2_208_988_800_000)  # September 2001 to 2039
_DATE_AND_MINUTE = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d[0-2]\d[0-5]\d")


def counts_in(samples: Iterable[str]) -> list[int]:
    """The samples' milliseconds, or none if the column could as well hold something else."""
    stated = [sample for sample in samples if re.search("[1-9]", sample)]
    counts = [int(match[1]) for sample in stated if (match := re.fullmatch(_BARE, sample))]
    if 2 * len(counts) <= len(stated):  # Among dates, a long number is a stray.
        return []
    if all(_DATE_AND_MINUTE.fullmatch(str(count)) for count in counts):
        return []
    if all(count % _QUARTER_HOUR == 0 for count in counts):  # as midnight is, in every zone
        return counts
    with_fraction = [count for count in counts if count % _SECOND]
    if median_low(counts) not in _RECENT or any(count not in _CENTURIES for count in with_fraction):
        return []
    are_serial_numbers = with_fraction and 0 < max(counts) - min(counts) < _MINUTE
    return [] if are_serial_numbers else counts


def marked_sql(text: str) -> str:
    """The text, with a bare count spelled as `MARKED`."""
    pattern = literal(f"^{_BARE}$")
    count = f"TRY_CAST(regexp_extract({text}, {pattern}, 1) AS BIGINT)"
    likely = f"ms >= {_CENTURIES.start} AND ms < {_CENTURIES.stop}"
    return let("ms", count, first([(likely, "'/date(' || ms || ')/'")], text))
