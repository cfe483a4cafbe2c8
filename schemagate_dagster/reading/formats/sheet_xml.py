"""The XML of an XLSX sheet, in pieces that are spelled as Excel spells them, so that simple patterns can search it."""

import re
from collections.abc import Iterator
from functools import cache, partial

import pyarrow as pa
import pyarrow.compute as pc

from schemagate_dagster.reading.batches import map_in_threads, prefetched
from schemagate_dagster.reading.formats.extras import Place
from schemagate_dagster.reading.formats.package import Package
from schemagate_dagster.reading.job import Job

_PIECE_BYTES = 2**22
"""A sheet may unpack to gigabytes, so it is never held whole."""
_ODD_SPELLING = r"""<c>|<c [^r]|<c r=[^"]|<\w+:c[ >]"""
_UNUSUAL = rf"""{_ODD_SPELLING}|t="e"|hidden="[1t]|<f[ >/]|<v>-?\d{{16}}|<c r="[A-Z][A-Z]"""
"""Also errors, hidden rows, formulas, numbers of 16 digits and columns after Z."""


def plain_pieces(job: Job, package: Package, part: str) -> Iterator[tuple[bytes, bool]]:
    """Pieces of a sheet in Excel's own spelling, and whether each is worth a close search."""
    row = 0
    for xml, unusual in map_in_threads(partial(_holds, pattern=_UNUSUAL), prefetched(_pieces(job, package, part))):
        if unusual and _holds(xml, _ODD_SPELLING):
            xml, row = _respelled(xml, row)
        yield xml, unusual


def _pieces(job: Job, package: Package, part: str) -> Iterator[bytes]:
    rest = b""
    with package.open(part) as stream:
        while chunk := stream.read(_PIECE_BYTES):
            rest += chunk
            end = max(rest.rfind(b"</row>"), 0) or max(rest.rfind(b":row>"), 0)
            job.check_limit("cell_bytes", len(rest) - end, "the length of a row")
            yield rest[:end]
            rest = rest[end:]
    yield rest


def _respelled(xml: bytes, row: int) -> tuple[bytes, int]:
    """Some writers use prefixes or single quotes, order attributes freely, or leave places to be counted."""
    column = 0

    def tag(match: re.Match[bytes]) -> bytes:
        nonlocal row, column
        attributes = match[2].replace(b"'", b'"')
        place = re.search(rb' r="([A-Z]*)(\d+)"', attributes)
        if match[1] == b"row":
            row, column = int(place[2]) if place else row + 1, 0
            return match[0]
        column = column_index(place[1]) + 1 if place else column + 1
        others = attributes.replace(place[0], b"") if place else attributes
        return b'<c r="%b%d"%b>' % (column_letters(column), row, others)

    xml = re.sub(rb"<(row|c)\b([^>]*)>", tag, re.sub(rb"(</?)\w+:", rb"\1", xml))
    return xml, row


def _holds(xml: bytes, pattern: str) -> bool:
    """Arrow looks for many things in one pass, where Python would need a pass for each."""
    return bool(pc.match_substring_regex(pa.scalar(xml), pattern).as_py())


def place_of(cell: re.Match[bytes]) -> Place:
    return int(cell[2]) - 1, column_index(cell[1])


@cache
def column_index(letters: bytes) -> int:
    """`A` is 0."""
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def column_letters(number: int) -> bytes:
    """1 is `A`."""
    if not number:
        return b""
    before, last = divmod(number - 1, 26)
    return column_letters(before) + bytes([ord("A") + last])
