"""Finds the values of a GIS layer that are not of their column's type, as the file holds them.

GDAL makes each fit, mostly without a word: `3333,5` becomes 3333, and 31 February becomes 2 March.
"""

import re
import sqlite3
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from datetime import date, datetime
from pathlib import Path

from schemagate_dagster.engine import identifier

Mistyped = dict[int, dict[int, str]]
"""By row number, and by the place of the column among the attributes."""

_Check = Callable[[str], object]
_DELETED = b"*"
_DBF_NULL = re.compile(r"\**|\?")
_REAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?").fullmatch
_WHOLE = re.compile(r"[-+]?\d+(\.0*)?").fullmatch
_WIDEST_WHOLE = 18
"""GDAL reads a wider column of whole numbers as floats."""
_FLOAT_DIGITS = 15
"""A float keeps so many exactly."""
# Python also parses other forms of ISO 8601, which these formats do not allow.
_COMPACT_DAY = re.compile(r"\d{8}").fullmatch
_DASHED_DAY = re.compile(r"\d{4}-\d\d-").match
_LOGICAL = re.compile("[TtFfYyNn]").fullmatch


def in_dbf(path: Path) -> Mistyped:
    with path.open("rb") as stream:
        count, start, size = struct.unpack("<4xIHH20x", stream.read(32))
        fields = _dbf_fields(stream.read(start - 32))
        stored = (stream.read(size) for _ in range(count))
        kept = (row.decode("latin-1") for row in stored if not row.startswith(_DELETED))
        rows = ([row[place].strip(" \0") for _, place, _ in fields] for row in kept)
        checks = [(at, _or_null(check)) for at, _, check in fields]
        return _failing(rows, checks) if fields else {}


def in_geopackage(path: Path, layer: str, attributes: Sequence[str]) -> Mistyped:
    """SQLite lets any column hold any value."""
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as db:
        db.text_factory = lambda text: text.decode(errors="replace")
        kinds = dict(db.execute("SELECT name, upper(type) FROM pragma_table_info(?)", [layer]))
        checks = [(at, check) for at, name in enumerate(attributes) if (check := _GEOPACKAGE.get(kinds.get(name, "")))]
        if not checks:
            return {}
        texts = ", ".join(f"CAST({identifier(attributes[at])} AS TEXT)" for at, _ in checks)
        return _failing(db.execute(f"SELECT {texts} FROM {identifier(layer)} NOT INDEXED"), checks)


def _failing(rows: Iterable[Sequence[str | None]], checks: Sequence[tuple[int, _Check]]) -> Mistyped:
    found: Mistyped = defaultdict(dict)
    for number, row in enumerate(rows, 1):
        for text, (at, fits) in zip(row, checks, strict=True):
            if text is not None and not fits(text):
                found[number][at] = text
    return found


def _dbf_fields(header: bytes) -> list[tuple[int, slice, _Check]]:
    """Those that are not text, each with its place in a row's bytes."""
    fields: list[tuple[int, slice, _Check]] = []
    start = 1
    described = struct.iter_unpack("<11sc4xBB14x", header[: len(header) // 32 * 32])
    for at, (name, kind, width, places) in enumerate(described):
        if name.startswith(b"\r"):
            break
        number = _number_check(width, places)
        checks: dict[bytes, _Check] = {b"N": number, b"F": number, b"D": _is_dbf_day, b"L": _LOGICAL}
        if check := checks.get(kind):
            fields.append((at, slice(start, start + width), check))
        start += width
    return fields


def _number_check(width: int, places: int) -> _Check:
    if places:
        return _REAL
    return _WHOLE if width <= _WIDEST_WHOLE else _is_exact_float


def _or_null(fits: _Check) -> _Check:
    return lambda text: fits(text) or _DBF_NULL.fullmatch(text)


def _is_exact_float(text: str) -> bool:
    return bool(_REAL(text)) and not (_WHOLE(text) and len(text.strip("-+0.")) > _FLOAT_DIGITS)


def _is_dbf_day(text: str) -> bool:
    is_null = not text.strip("0")
    return is_null or (bool(_COMPACT_DAY(text)) and _parses(date.fromisoformat, text))


def _is_day(text: str) -> bool:
    return bool(_DASHED_DAY(text)) and _parses(date.fromisoformat, re.sub(r"[T ]00:00[:.0]*Z?$", "", text))


def _is_moment(text: str) -> bool:
    return bool(_DASHED_DAY(text)) and _parses(datetime.fromisoformat, text)


def _parses(parse: _Check, text: str) -> bool:
    try:
        parse(text)
    except ValueError:
        return False
    return True


def _whole_of(bits: int) -> _Check:
    return lambda text: re.fullmatch(r"-?\d{1,19}", text) and -(2 ** (bits - 1)) <= int(text) < 2 ** (bits - 1)


_GEOPACKAGE: dict[str, _Check] = {
    "BOOLEAN": ("0", "1").__contains__,
    **dict.fromkeys(("TINYINT", "SMALLINT"), _whole_of(16)),
    "MEDIUMINT": _whole_of(32),
    **dict.fromkeys(("INT", "INTEGER"), _whole_of(64)),
    **dict.fromkeys(("FLOAT", "DOUBLE", "REAL"), _REAL),
    "DATE": _is_day,
    "DATETIME": _is_moment,
}
