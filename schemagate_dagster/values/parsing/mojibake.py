"""Finds and repairs UTF-8 that was once read in another code page, as in `MÃ¼ller`."""

import re
from functools import cache

from schemagate_dagster.engine import literal
from schemagate_dagster.values.parsing.sql import first, let

_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "mac_roman")
_UPPER_HALF = range(0x80, 0x100)
_LATIN_1 = "".join(map(chr, _UPPER_HALF))
_LEAD_BYTES = bytes([*range(0xC2, 0xC6), *range(0xCE, 0xD2), *range(0xD7, 0xDA), *range(0xE0, 0xF1)])
"""They begin the letters and signs of UTF-8 in common use."""
_LATIN_1_LEAD_BYTES = bytes([0xC2, 0xC3])
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def code_pages(text: str) -> list[str]:
    """Those in which the text may have been misread, the likeliest first."""
    if text.isascii():
        return []
    return [page for page in _CODE_PAGES if decoded(text, page)]


def decoded(text: str, page: str) -> str | None:
    """What it said before it was misread, if the whole of it is such text."""
    if not re.search(_pattern(page), text):
        return None
    one_letter_a_byte = text.translate(str.maketrans(_upper_half(page), _LATIN_1))
    try:
        return one_letter_a_byte.encode("latin-1").decode()
    except UnicodeError:
        return None


def decoded_sql(text: str, page: str) -> str:
    """As `decoded`, but any other text stays as it is."""
    one_letter_a_byte = f"translate(garbled, {literal(_upper_half(page))}, {literal(_LATIN_1)})"
    letters = f"string_split({one_letter_a_byte}, '')"
    # Any other letter becomes the byte 255, which UTF-8 never has.
    hex_bytes = f"list_transform({letters}, lambda c: printf('%02x', least(unicode(c), 255)))"
    blob = f"unhex(list_aggregate({hex_bytes}, 'string_agg', ''))"
    mended = f"coalesce(TRY(decode({blob})), garbled)"
    is_garbled = f"regexp_matches(garbled, {literal(_pattern(page))})"
    return let("garbled", text, first([(is_garbled, mended)], "garbled"))


def remains_sql(text: str, page: str) -> str:
    """Whether a text that was decoded still has a garbled Western letter."""
    pattern = _pattern(page, _LATIN_1_LEAD_BYTES)
    return f"regexp_matches({text}, {literal(pattern)})"


@cache
def _pattern(page: str, lead_bytes: bytes = _LEAD_BYTES) -> str:
    """For the first two bytes of a letter in UTF-8, as the code page shows them."""
    return f"[{_misread(lead_bytes, page)}][{_misread(_CONTINUATION_BYTES, page)}]"


@cache
def _upper_half(page: str) -> str:
    return _misread(bytes(_UPPER_HALF), page)


def _misread(data: bytes, page: str) -> str:
    """Windows passes a byte that the code page lacks as a control character."""
    return "".join(bytes([byte]).decode(page, "ignore") or chr(byte) for byte in data)
