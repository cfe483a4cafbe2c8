"""A text file as UTF-8: its dialect, its first rows, and its blocks of whole lines."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.layout import ReadOptions
from schemagate_dagster.reading.formats import aligned, encoding
from schemagate_dagster.reading.formats.dialect import Dialect, Parser
from schemagate_dagster.reading.formats.sniffing import sniff
from schemagate_dagster.reading.grids.grid import HEAD_ROWS
from schemagate_dagster.reading.job import Job, NoTable

BLOCK_BYTES = 2**22
"""Large enough that Arrow does the work, and small enough that one odd row slows few others."""
UNIT_SEPARATOR = "\x1f"

_SAMPLE_BYTES = 2**16
"""The first rows are read in steps of this size, which is usually all that they need."""
_FEWEST_SAMPLE_LINES = 5
"""However long they are, the sample has more, so that it reaches past the header."""

# A file is binary if its first bytes hold more control characters than a few, plus one in so many.
_START_BYTES = 4096
_FEW_CONTROLS = 2
_BYTES_A_CONTROL = 50

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)
_CONTROL = re.compile(rb"[\x00\x02-\x08\x0e-\x19]")
_MARKS = ("\ufeff".encode(), "ï»¿".encode())
"""A byte-order mark, and what a program makes of it that takes it for text. Joined files have one in each part."""
_MARK_AT_START = re.compile(rb'((?:\A|[\r\n])"?)(?:' + b"|".join(_MARKS) + b")+")
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # how exports stop Excel from dropping leading zeros


class TextFile:
    def __init__(self, job: Job, file: Path, block_bytes: int) -> None:
        self.job, self.file, self.block_bytes = job, file, block_bytes
        self.encoding = encoding.of(job, file)
        self.recoded = False
        self._head_rows = HEAD_ROWS + (job.options.header_row or 0)
        sample = self._sample()
        self.lines = aligned.lines_of(sample)
        options = job.options
        if stated := _SEPARATOR_LINE.match(sample):
            options = options.but(delimiter=options.delimiter or stated[1])
        self.dialect = _dialect(sample[stated.end() if stated else 0 :], options)
        lines = islice(Parser(self.dialect).parse(sample, final=True), self._head_rows)
        self.head = [[encoding.printable(unwrapped(cell)) for cell in line.cells] for line in lines]
        if stated:
            self.head[0] = []

    def _sample(self) -> str:
        sample = b""
        for block, _ in self.blocks(_SAMPLE_BYTES):
            sample += block
            lines = max(sample.count(b"\n"), sample.count(b"\r"))
            if lines > self._head_rows or (len(sample) > BLOCK_BYTES and lines > _FEWEST_SAMPLE_LINES):
                break
        start = sample[:_START_BYTES]
        if len(_CONTROL.findall(start)) > _FEW_CONTROLS + len(start) / _BYTES_A_CONTROL:
            raise NoTable("it is not text, nor any format that is read. Ask for CSV, XLSX, JSON or Parquet.")
        return sample.decode("utf-8", "surrogateescape")

    def blocks(self, size: int, apart: int = 0) -> Iterator[tuple[bytes, bool]]:
        """Whole lines, and whether they are the last. The first `apart` lines are a block of their own."""
        rest = bytearray()
        for chunk in encoding.as_utf8(self.file, self.encoding, size):
            new = max(len(rest) - 1, 0)  # a long line is not searched again
            rest += chunk
            end = rest.rfind(b"\n", new) + 1 or rest.rfind(b"\r", new, -1) + 1
            self.job.check_limit("cell_bytes", len(rest) - end, "the length of a line")
            if end:
                block, rest = bytes(rest[:end]), rest[end:]
                cut, apart = _after_line(block, apart), 0
                yield from ((self._recoded(part), False) for part in (block[:cut], block[cut:]) if part)
        yield self._recoded(bytes(rest).rstrip(b"\0\x1a")), True

    def copy_unquoted(self) -> Path:
        """A copy in which each row's cells are one line again."""
        copy, parser, delimiter = self.job.folder() / "lines", Parser(self.dialect), self.dialect.delimiter
        with copy.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
            for block, last in self.blocks(self.block_bytes):
                for line in parser.parse(parser.rest + block.decode("utf-8", "surrogateescape"), final=last):
                    file.write(delimiter.join(line.cells).rstrip(delimiter) + ("" if last else "\n"))
        return copy

    def copy_cut(self, columns: aligned.Columns) -> Path:
        """A copy with a delimiter between the columns."""
        copy = self.job.folder() / "lines"
        with copy.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
            for block, last in self.blocks(self.block_bytes):
                lines = aligned.lines_of(block.decode("utf-8", "surrogateescape"))
                text = "".join(UNIT_SEPARATOR.join(columns.cells(line)) + "\n" for line in lines)
                # A last line with no end stays as short as it is, since it may be cut off.
                file.write(text.rstrip("\n" + UNIT_SEPARATOR) if last and not block.endswith(b"\r") else text)
        return copy

    def _recoded(self, block: bytes) -> bytes:
        # The search for one byte is many times quicker.
        if any(mark[-1:] in block and mark in block for mark in _MARKS):
            block = _MARK_AT_START.sub(rb"\1", block)
        if b"\xc2" not in block:
            return block
        recoded = encoding.without_controls(block)
        self.recoded |= recoded != block
        return recoded


def _dialect(sample: str, options: ReadOptions) -> Dialect:
    dialect = sniff(sample, options)
    if dialect.delimiter in (dialect.quote, "\r", "\n") or dialect.quote in ("\r", "\n", " "):
        raise Unreadable("the delimiter and the quote must differ, and neither can be a line end. Set others.")
    return dialect


def _after_line(block: bytes, count: int) -> int:
    ends = list(islice(re.finditer(rb"\r\n|\r|\n", block), count))
    return ends[-1].end() if ends else 0


def unwrapped(cell: str) -> str:
    match = _KEPT_AS_TEXT.fullmatch(cell)
    return match[1] if match else cell
