"""The time zones that a column may name. They only suggest: the answer keeps the zone that was approved."""

import re
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

_ABBREVIATIONS = {
    "UTC GMT Z WET": "+00:00", "CET MEZ WEST WAT": "+01:00", "CEST MESZ EET SAST CAT": "+02:00",
    "EEST MSK EAT": "+03:00", "GST": "+04:00", "PKT": "+05:00", "ICT WIB": "+07:00", "SGT HKT AWST PHT": "+08:00",
    "JST KST": "+09:00", "ACST": "+09:30", "AEST": "+10:00", "ACDT": "+10:30", "AEDT": "+11:00", "NZST": "+12:00",
    "NZDT": "+13:00", "BRT ART ADT": "-03:00", "EDT": "-04:00", "EST CDT": "-05:00", "MDT": "-06:00",
    "MST PDT": "-07:00", "PST AKDT": "-08:00", "AKST": "-09:00", "HST": "-10:00",
    "ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver", "PT": "America/Los_Angeles",
    # These are in use for two zones.
    "BST": "+01:00 +06:00", "CST": "-06:00 +08:00", "IST": "+05:30 +01:00", "AST": "-04:00 +03:00",
}  # fmt: skip
_OFFSET = re.compile(r"\(?(?:UTC|GMT)? ?([-+])(0?\d|1[0-4])(?::?(00|30|45))?(?:\).*)?")
_REGION_SIZED = 2
"""An abbreviation this short may as well be a state's or a country's code."""


def zones_of(text: str) -> list[str]:
    """The offsets or named zones that it may stand for, the likeliest first."""
    if found := _OFFSET.fullmatch(text):
        sign, hours, minutes = found.groups(default="00")
        return [f"{sign}{hours:0>2}:{minutes}"]
    for names, zones in _ABBREVIATIONS.items():
        if text.upper() in names.split():
            return zones.split()
    return [text] if "/" in text and text in _named() else []


def is_surely_a_zone(text: str) -> bool:
    """Whether it shows a column to be one of zones, whatever the header."""
    return len(text) > _REGION_SIZED and not re.fullmatch(r"[-+]\d+", text) and bool(zones_of(text))


def is_own(text: str, zone: str) -> bool:
    """Whether it is a name of the feed's zone."""
    january_and_july = [datetime(datetime.now().year, month, 1, tzinfo=ZoneInfo(zone)) for month in (1, 7)]
    abbreviations = {day.tzname() for day in january_and_july}
    offsets = {day.isoformat()[-len("+00:00") :] for day in january_and_july}
    likeliest = set(zones_of(text)[:1])
    return text.upper() in abbreviations or likeliest in ({zone}, offsets)  # An offset must hold all year.


@cache
def _named() -> set[str]:
    return available_timezones()
