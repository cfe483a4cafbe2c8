"""Bytes into text. Unicode is read as such, and anything else by the reading's code page.

In this order: a stated Unicode encoding; UTF-16 or UTF-32, by its first bytes; UTF-8, if the whole file is valid; any
other stated encoding; UTF-8, if most of it is valid; the approved code page; and last a guess or a stand-in.
"""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.reading.job import Job

STAND_IN = "cp1252"
"""For a file with no approved code page. It loads only if no published text depends on this."""
UNDECODED = re.compile("[\udc80-\udcff]")
_CHUNK = 2**22
"""Bytes. Large enough that the loop in Python costs nothing."""
_START_BYTES = 4096
"""Enough to show the zero bytes of UTF-16."""
_SAMPLE_BYTES = 2**14
"""Of words beyond ASCII. It is enough to tell code pages apart, and is stored with the layout."""

# Latin text in UTF-16 has a zero in every other place. These ratios allow for some text in other scripts.
_BYTES_A_ZERO = 8
_LOPSIDED = 10

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WORD_BEYOND_ASCII = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][@-~\x80-\xff]{0,60}")


def of(job: Job, file: Path) -> str:
    stated = job.options.encoding
    if stated and _codec(stated).startswith("utf"):
        return stated
    with file.open("rb") as stream:
        start = stream.read(_START_BYTES)
    if wide := wide_encoding(start):
        return wide
    if stated and all(chunk.isascii() for chunk in _chunks(file)):
        return stated
    if _is_utf8(file):
        return "utf-8"
    if stated:
        return stated
    words = _words_beyond_ascii(file)
    if start.startswith(codecs.BOM_UTF8) or _is_mostly_utf8(words):
        return "utf-8"  # The rows with other bytes are rejected. A code page would garble all the rest.
    if job.options.code_page:
        return job.options.code_page
    job.unknown_text.append(words)
    return job.guesser.code_page(words) if job.guesser else STAND_IN


def wide_encoding(start: bytes) -> str | None:
    """UTF-16 or UTF-32, by the mark or by the zero bytes in every other place."""
    for mark, name in _BYTE_ORDER_MARKS:
        if start.startswith(mark):
            return name
    even, odd = start[0::2].count(0), start[1::2].count(0)
    fewer, more = sorted((even, odd))
    if more * _BYTES_A_ZERO > len(start) and more > fewer * _LOPSIDED:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def as_utf8(file: Path, encoding: str, size: int = _CHUNK) -> Iterator[bytes]:
    """The file in pieces, without its mark. Bytes that do not decode stay invalid, so that their rows can be named."""
    name = _codec(encoding)
    codecs.register_error("schemagate", _keep_invalid)
    decoder = codecs.getincrementaldecoder(name)("schemagate")
    for at, chunk in enumerate(_chunks(file, size)):
        if name not in ("utf-8", "utf-8-sig"):
            chunk = decoder.decode(chunk).encode("utf-8", "surrogateescape")
        yield chunk if at else chunk.removeprefix(codecs.BOM_UTF8)
    yield decoder.decode(b"", final=True).encode("utf-8", "surrogateescape")


def without_controls(block: bytes) -> bytes:
    """Windows text that was converted as Latin-1 has control characters where its dashes, quotes and euros were."""
    return re.sub(
        rb"\xc2[\x80-\x9f]", lambda found: found[0][1:].decode("cp1252", "ignore").encode() or found[0], block
    )


def printable(text: str) -> str:
    """With undecoded bytes shown as the replacement character."""
    return UNDECODED.sub("\ufffd", text)


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except LookupError:
        raise Unreadable(f"'{encoding}' is not a known encoding. Try utf-8, utf-16 or cp1252.") from None


def _keep_invalid(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "\udcff", error.end


def _chunks(file: Path, size: int = _CHUNK) -> Iterator[bytes]:
    with file.open("rb") as stream:
        while chunk := stream.read(size):
            yield chunk


def _is_utf8(file: Path) -> bool:
    try:
        for _ in codecs.iterdecode(_chunks(file), "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    return True


def _is_mostly_utf8(words: bytes) -> bool:
    text = words.decode("utf-8", "surrogateescape")
    return len(UNDECODED.findall(text)) * 2 <= len(re.findall("[^\0-\x7f]", text))


def _words_beyond_ascii(file: Path) -> bytes:
    """From the whole file, since the first odd byte may be on its last line."""
    found = bytearray()
    lines = (line for chunk in _chunks(file) if not chunk.isascii() for line in chunk.splitlines())
    for line in lines:
        if not line.isascii():
            found += b" ".join(_WORD_BEYOND_ASCII.findall(line[: _SAMPLE_BYTES * 64])) + b" "
        if len(found) > _SAMPLE_BYTES:
            break
    return bytes(found[:_SAMPLE_BYTES].rpartition(b" ")[0])
