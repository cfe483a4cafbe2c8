"""Takes a JSON document apart one record at a time, so that its size does not matter.

The standard decoder does the parsing. ijson is not used: it respells numbers (`-0`, `0.0000001`), turns half a
surrogate pair into `?`, refuses the `NaN` that pandas writes, and does not say on which line an error is.
"""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.reading.formats import encoding
from schemagate_dagster.reading.job import Job

_NOT_SPACE = re.compile(r"[^ \t\r\n\x1e]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")

# Characters from the end of what was read so far, within which a token may merely be cut off.
_LONGEST_TOKEN = len(r"\ud83d\ude00")
_NUMBER_TAIL = len("e+")


class Number(str):
    """As it was written, since a float would round it."""

    __slots__ = ()


@dataclass(frozen=True)
class LoneSurrogate:
    """Text with half of a surrogate pair, as when an emoji was cut in two. UTF-8 cannot hold it."""

    escaped: str
    """As JSON, in its quotes."""


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs) and any(found[key] != value for key, value in pairs):
        raise ValueError("an object has one key twice, with different values")
    return found


def _constant(name: str) -> Number | None:
    """Python and pandas write a missing number as NaN."""
    return None if name == "NaN" else Number(name)


_DECODER = json.JSONDecoder(
    parse_float=Number,
    parse_int=Number,
    parse_constant=_constant,
    object_pairs_hook=_without_repeated_keys,
    strict=False,
)


def decoded(text: str, start: int = 0) -> tuple[Any, int]:
    """The value that starts here, and where it ends."""
    value, end = _DECODER.raw_decode(text, start)
    if _ESCAPED_SURROGATE.search(text, start, end):
        value = _storable(value)
    return value, end


def _storable(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_storable, value))
    if isinstance(value, dict):
        return _without_repeated_keys([(_key(_storable(key)), _storable(item)) for key, item in value.items()])
    if isinstance(value, str) and _SURROGATE.search(value):
        return LoneSurrogate(json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode())
    return value


def _key(key: Any) -> str:
    return key.escaped[1:-1] if isinstance(key, LoneSurrogate) else str(key)


class Stream:
    def __init__(self, job: Job, file: Path, name: str) -> None:
        self.job = job
        self._chunks = codecs.iterdecode(encoding.as_utf8(file, name), "utf-8")
        self._text, self._at, self._lines = "", 0, 0

    def _more(self) -> bool:
        self.job.check_limit("cell_bytes", len(self._text) - self._at, "the length of a record")
        chunk = next(self._chunks, "")
        self._lines += self._text.count("\n", 0, self._at)
        self._text, self._at = self._text[self._at :] + chunk, 0
        return bool(chunk)

    def start(self) -> str:
        """The first few megabytes."""
        self._more()
        return self._text

    def peek(self) -> str:
        """The next character that is not white space. Empty at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._more():
                return ""
        self._at = found.start()
        return found[0]

    def take(self, expected: str) -> str:
        char = self.peek()
        if not char or char not in expected:
            raise self.invalid(f"expecting {' or '.join(expected)}", self._at)
        self._at += 1
        return char

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = decoded(self._text, self._at)
            except json.JSONDecodeError as error:
                # Only an error at the end of what was read so far can be mended by reading on.
                ahead = error.pos - self._at
                may_be_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - _LONGEST_TOKEN
                if not may_be_cut or not self._more():
                    raise self.invalid(error.msg, self._at + ahead) from None
            else:
                length = end - self._at
                if end < len(self._text) - _NUMBER_TAIL or not self._more():
                    self._at += length
                    return value

    def values(self) -> Iterator[Any]:
        while self.peek():
            yield self.value()

    def items(self) -> Iterator[Any]:
        self.take("[")
        if self.peek() == "]":
            self.take("]")
            return
        yield self.value()
        while self.take(",]") == ",":
            yield self.value()

    def members(self) -> Iterator[str]:
        """An object's keys. The caller reads the value after each."""
        self.take("{")
        if self.peek() == "}":
            self.take("}")
            return
        while True:
            key = self.value()
            self.take(":")
            yield _key(key)
            if self.take(",}") == "}":
                return

    def invalid(self, problem: str, at: int | None = None) -> Unreadable:
        line = self._lines + self._text.count("\n", 0, self._at if at is None else at) + 1
        return Unreadable(f"it is not valid JSON on line {line}: {problem}. Look for a stray comma or a cut-off end.")

    def lines(self) -> Iterator[str]:
        while True:
            while (end := self._text.find("\n", self._at)) >= 0:
                line, self._at = self._text[self._at : end], end + 1
                yield line
            if not self._more():
                yield self._text
                return
