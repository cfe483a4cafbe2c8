"""SQL that reads dates and times as people write them."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from schemagate_dagster.domain.profile import ReadAs
from schemagate_dagster.engine import literal
from schemagate_dagster.values.parsing import epochs
from schemagate_dagster.values.parsing.names import MONTHS, WEEKDAYS
from schemagate_dagster.values.parsing.sql import SPACE, UNSEEN, coalesce, first, let, matches, only, struct

GAP = r"(?:st|nd|rd|th|er|º|°)?(?: de | of |[年月]|[.,]? ?[-/ ]? ?)"
TIME = r"(\d\d?)(?:[:.h](\d\d)(?:[:.](\d\d)(?:[.,](\d+))?)?)? ?(?:([ap])\.? ?m\.?|uhr)?"
# After an offset, Java names the zone in square brackets and JavaScript in round ones.
ZONE = r" ?(z|utc|gmt)? ?(?:([-+])(\d\d?):?([0-5]\d)?(?:\[[\w/]+\]| \(.+\))?)?"
DASHES = "−‐‑–"
_GROUPS = ["a", "ab", "b", "bc", "c", "h", "m", "s", "fraction", "half", "utc", "sign", "zone_h", "zone_m"]
"""Of `moment_pattern`, which the SQL holds as the struct `g`.

`a`, `b` and `c` are the day's parts as written, `ab` and `bc` the gaps between them, and `half` the a or p of AM or PM.
"""
COMPACT = r"^((?:19|20)\d\d)(\d\d)(\d\d)(?:[t ]?(\d\d)(\d\d)(\d\d)|\.0$)?($|[-+z t])"
YEAR_LAST = r"^(\D+ \d\d?) (\d\d:\d\d:\d\d(?: utc| gmt)?(?: ?[-+]\d{4})?) (\d{4})$"  # as Unix and Java print it
_ZEROS = r"(?:0{1,4}[-/. ]00?[-/. ]0{1,4}|0{6}|0{8}|0{14})(?:[T ]00?(?:[:.]0+)+(?: ?(?:Z|UTC|AM|\+00:?0*))?)?"
_SERIAL = r"(?:[2-6]\d|7[0-2])\d{3}(?:[.,]\d+)?"  # 1954 to 2099
NUMERIC_DATE = r"^\D*(\d\d?)[-./ ]+(\d\d?)[-./ ]+\d\d"
"""A date whose first two numbers are the day and the month, in either order."""
BUDDHIST_YEARS = range(2400, 2700)
BUDDHIST_OFFSET = 543
"""Years by which Thailand's calendar is ahead."""

# The spellings that have a shortcut.
_YEAR = r"[12]\d{3}"
_CLOCK = r"(?:[01]\d|2[0-3]):[0-5]\d"
_ISO = rf"{_YEAR}-\d\d-\d\d(?:[T ]{_CLOCK}:[0-5]\d(?:\.\d{{1,6}})?)?"
_TIME_FORMATS = {"": "", f" {_CLOCK}": " %H:%M", rf" {_CLOCK}:[0-5]\d": " %H:%M:%S"}
_MOST_SHORTCUTS = 2
"""Each costs a pass over the cells that those before it could not read."""


@dataclass(frozen=True)
class Years:
    """How a column counts its years."""

    latest: int = 2049
    """The last year that two digits can stand for."""
    buddhist: bool = False


USUAL_YEARS = Years()


def moment_pattern(word: str = "[a-z]{3,}") -> str:
    """A day's three parts and the two gaps between them, then its time and zone. A month's name is a `word`."""
    weekday = rf"(?:(?:{'|'.join(WEEKDAYS)})\.?,? )??"
    day = rf"(\d{{4}}|\d\d?|{word})({GAP})(\d\d?|{word})({GAP})(\d{{4}}|\d\d?)[.日]?"
    return rf"^{weekday}{day}(?:(?:t|,? (?:at |um |a )?|:|_){TIME})?{ZONE}$"


def zeros_sql(text: str) -> str:
    """Whether the text is a date of all zeros, which is how MySQL and SAP write that there is none."""
    return matches(text, _ZEROS)


def _int(group: str) -> str:
    return f"TRY_CAST(g.{group} AS INTEGER)"


def month_sql(name: str) -> str:
    """The number of the month with this name, which is in lower case and without accents."""
    names = literal(" ".join(MONTHS))
    hex_digits = literal("".join(f"{number:x}" for number in MONTHS.values()))  # one for each name
    position = f"list_position(string_split({names}, ' '), {name})"
    return f"('0x' || {hex_digits}[{position}])::INTEGER"


def from_parts_sql(year: str, month: str, day: str) -> str:
    """A date, or null if all its parts are. Raises if only some are, or if there is no such day."""
    full_year = "ymd[1] + CASE WHEN ymd[1] < 50 THEN 2000 WHEN ymd[1] < 100 THEN 1900 ELSE 0 END"
    month_or_zero = first([("list_count(ymd) = 3", "ymd[2]")], "0")  # make_date raises for a zero, but not for a null
    date = f"make_date(coalesce({full_year}, 1), {month_or_zero}, coalesce(ymd[3], 0))"
    return let("ymd", f"[{year}, {month}, {day}]", first([("list_count(ymd) > 0", date)]))


def _year_month_day_sql(order: ReadAs | None, years: Years) -> str:
    """The three numbers as a list, or null if their order is open."""
    a, b, c = _int("a"), _int("b"), _int("c")
    century = first([(f"{c} <= {years.latest - 2000}", "2000")], "1900")
    year_last = f"CASE length(g.c) WHEN 4 THEN {c} WHEN 2 THEN {c} + {century} END"
    month_by_name = month_sql("g.a")
    month_in_middle = coalesce([b, month_sql("g.b")])
    is_day_first = {"day-first": "true", "month-first": "false", None: f"{a} > 12 OR {a} = {b}"}[order]
    is_month_first = {"day-first": "false", "month-first": "true", None: f"{b} > 12"}[order]
    return first(
        [
            (f"{a} IS NULL", f"[{year_last}, {month_by_name}, {b}]"),  # Jul 31 2026
            ("length(g.a) = 4", f"[{a}, {month_in_middle}, {c}]"),  # 2026-07-31
            (f"{b} IS NULL OR {is_day_first}", f"[{year_last}, {month_in_middle}, {a}]"),  # 31 Jul 2026, 31/07/2026
            (is_month_first, f"[{year_last}, {a}, {b}]"),  # 07/31/2026
        ]
    )


def _day_sql(order: ReadAs | None, years: Years) -> str:
    year = "nullif(ymd[1], 0)"
    if years.buddhist:  # Before the day is checked, since the leap years are those of the common era.
        in_era = f"ymd[1] BETWEEN {BUDDHIST_YEARS[0]} AND {BUDDHIST_YEARS[-1]}"
        year = first([(in_era, f"ymd[1] - {BUDDHIST_OFFSET}")], year)
    day = f"TRY_CAST(printf('%04d-%d-%d', {year}, ymd[2], ymd[3]) AS DATE)"
    return let("ymd", _year_month_day_sql(order, years), day)


def _int_or_zero(group: str) -> str:
    return f"coalesce({_int(group)}, 0)"


def _local_sql(order: ReadAs | None, years: Years) -> str:
    """The timestamp as written, or null if there is no such day or time."""
    h, m, s, zone_h = map(_int_or_zero, ("h", "m", "s", "zone_h"))
    conditions = (
        f"({h} < 24 OR {h} = 24 AND {m} + {s} = 0)",
        f"{m} < 60 AND {s} < 60",
        f"(g.half = '' OR {h} <= 12)",
        "(g.h = '' OR g.m <> '' OR g.half <> '')",  # An hour alone needs its AM or PM.
        f"{zone_h} <= 14",  # No zone is further from UTC.
        "(g.h <> '' OR g.sign = '' OR g.zone_m <> '')",  # Without a time, `-05` is not surely an offset.
    )
    hour = f"CASE g.half WHEN '' THEN {h} WHEN 'a' THEN {h} % 12 ELSE {h} % 12 + 12 END"
    seconds = f"({hour} * 60 + {m}) * 60 + {s}"
    microseconds = f"({seconds}) * 1000000::BIGINT + rpad(g.fraction, 6, '0')::INTEGER"
    timestamp = f"{_day_sql(order, years)} + to_microseconds({microseconds})"
    return first([(" AND ".join(conditions), timestamp)])


def moment_sql(text: str, order: ReadAs | None, from_1904: bool = False, years: Years = USUAL_YEARS) -> str:
    """A struct: the `local` timestamp as written, its `shift` from UTC in minutes, and whether it is `finer` than
    a microsecond. Without an order, a date that reads two ways is null.
    """
    numeric = [
        (matches("clean", _SERIAL), _serial_sql("clean", from_1904)),
        (matches("clean", epochs.MARKED), _epoch_sql("clean")),
    ]
    return let("clean", _cleaned_sql(text), first(numeric, _written_sql("clean", order, years)))


def _cleaned_sql(text: str) -> str:
    """The text in the one spelling that `moment_pattern` knows."""
    visible = f"regexp_replace({text}, '{UNSEEN}', '', 'g')"
    hyphenated = f"translate({visible}, '{DASHES}', '----')"
    spaces = literal(f"{SPACE}+")
    single_spaced = f"regexp_replace({hyphenated}, {spaces}, ' ', 'g')"
    folded = f"strip_accents(lower({single_spaced}))"
    year_before_time = rf"regexp_replace({folded}, '{YEAR_LAST}', '\1 \3 \2')"
    separated = rf"regexp_replace({year_before_time}, '{COMPACT}', '\1-\2-\3t\4:\5:\6\7')"
    return f"replace({separated}, 't::', '')"  # which is left if a compact date has no time


def _serial_sql(text: str, from_1904: bool) -> str:
    """The moment of a spreadsheet's count of days."""
    day_zero = "1904-01-01" if from_1904 else "1899-12-30"
    seconds = f"round(replace({text}, ',', '.')::DOUBLE * 86400)::BIGINT"
    return struct(local=f"TIMESTAMP '{day_zero}' + to_seconds({seconds})", shift="NULL", finer="false")


def _epoch_sql(text: str) -> str:
    milliseconds = f"regexp_extract({text}, {literal(epochs.MARKED)}, 1)::BIGINT"
    return struct(local=f"epoch_ms({milliseconds})", shift="0", finer="false")


def _written_sql(text: str, order: ReadAs | None, years: Years) -> str:
    """The moment of a day that is written in three parts."""
    groups = f"regexp_extract({text}, {literal(moment_pattern())}, {_GROUPS})"
    hours, minutes = _int("zone_h"), _int_or_zero("zone_m")
    offset = f"(g.sign || '1')::INTEGER * ({hours} * 60 + {minutes})"
    moment = struct(
        local=_local_sql(order, years),
        shift=first([("g.sign <> ''", offset), ("g.utc <> ''", "0")]),
        finer="length(rtrim(g.fraction, '0')) > 6",
    )
    # Two numbers must stand apart, or `12.50` would be a date. A part that sorts from 'a' is a month's name.
    stand_apart = "g.b >= 'a' OR g.bc <> '' AND (g.ab <> '' OR g.a >= 'a')"
    return let("g", groups, first([(stand_apart, moment)]))


def order_sql(text: str) -> str:
    """What a date shows of the order: a `ReadAs`, `open` if it reads two ways, or null."""
    pair = f"regexp_extract({text}, '{NUMERIC_DATE}', ['a', 'b'])"
    a, b = _int("a"), _int("b")
    month_names = "|".join(MONTHS)
    starts_with_month = rf"regexp_matches(lower({text}), '^\W*(?:{month_names})\W+\d+\W+\d+(?:$|[ ,])')"
    cases = [
        (starts_with_month, "NULL"),
        (f"{a} BETWEEN 13 AND 31 AND {b} BETWEEN 1 AND 12", "'day-first'"),
        (f"{b} BETWEEN 13 AND 31 AND {a} BETWEEN 1 AND 12", "'month-first'"),
        (f"{a} BETWEEN 1 AND 12 AND {b} BETWEEN 1 AND 12 AND {a} <> {b}", "'open'"),
    ]
    return let("g", pair, first(cases))


def shortcuts(text: str, order: ReadAs | None, samples: Iterable[str]) -> list[str]:
    """Cheap ways to the local timestamp, for the spellings that the samples use most. Null for any other."""
    sql_by_pattern = {_ISO: f"TRY_CAST({only(text, _ISO)} AS TIMESTAMP)"}
    for day, day_format in _day_formats(order).items():
        for time, time_format in _TIME_FORMATS.items():
            matching = only(text, day + time)
            sql_by_pattern[day + time] = f"try_strptime({matching}, '{day_format}{time_format}')"
    any_pattern = re.compile("|".join(f"({pattern})" for pattern in sql_by_pattern))
    sql_by_group = dict(enumerate(sql_by_pattern.values(), start=1))
    found = map(any_pattern.fullmatch, samples)
    used = Counter(match.lastindex for match in found if match and match.lastindex)
    return [sql_by_group[group] for group, _ in used.most_common(_MOST_SHORTCUTS)]


def _day_formats(order: ReadAs | None) -> dict[str, str]:
    """For each pattern, its format for `strptime`."""
    formats = {rf"{_YEAR}/\d\d/\d\d": "%Y/%m/%d", r"(?:19|20)\d{6}": "%Y%m%d"}
    day_and_month = ("%d", "%m") if order == "day-first" else ("%m", "%d")
    for year, year_format in ((_YEAR, "%Y"), (r"[0-4]\d", "%y")):
        for gap in "- ":
            formats[rf"\d\d?[{gap}][A-Za-z]{{3}}[{gap}]{year}"] = gap.join(["%d", "%b", year_format])
        if order:
            for gap in "/.-":
                formats[rf"\d\d?[{gap}]\d\d?[{gap}]{year}"] = gap.join([*day_and_month, year_format])
    return formats
