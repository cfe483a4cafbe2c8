"""Text files, a block at a time.

Arrow parses a block only once a strict grammar has shown that it holds no surprise. Any other block goes through the
careful parser, so a ragged row or a stray quote is found wherever it is, and slows only its own block.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.layout import ReadOptions
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.reading.batches import BATCH_CELLS, Batch, map_in_threads, numbered, texts
from schemagate_dagster.reading.formats import aligned, encoding
from schemagate_dagster.reading.formats.dialect import Dialect, Line, Parser, sniff
from schemagate_dagster.reading.grids.cells import VALUE_TYPES, CellType, cell_type, filled
from schemagate_dagster.reading.grids.grid import HEAD_ROWS, Grid, table_of
from schemagate_dagster.reading.grids.header import Header
from schemagate_dagster.reading.job import Job, NoTable
from schemagate_dagster.reading.table import Fault, Table

BLOCK_BYTES = 2**22
_SAMPLE_BYTES = 2**16
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)
_CONTROL = re.compile(rb"[\x00\x02-\x08\x0e-\x19]")
_MARKS = ("\ufeff".encode(), "ï»¿".encode())
"""A byte-order mark, and what a program makes of it that takes it for text. Joined files have one in each part."""
_MARK_AT_START = re.compile(rb'((?:\A|[\r\n])"?)(?:' + b"|".join(_MARKS) + b")+")
_UNIT_SEPARATOR = "\x1f"
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # how exports stop Excel from dropping leading zeros


def read(job: Job, file: Path, block_bytes: int = BLOCK_BYTES) -> list[Table]:
    text = _Text(job, file, block_bytes)
    spaced = not job.options.delimiter and aligned.is_spaced(text.lines)
    if spaced and (columns := aligned.columns(text.lines)):
        return [_aligned(text, columns)]
    if nested := _has_quoted_lines(text.head):
        inner = replace(job, options=job.options.but(encoding="utf-8", delimiter=None))
        outer, text = text, _Text(inner, text.unquoted(), block_bytes)
    table = table_of(job, Grid("csv", None, text.head, text.body, pads_short_lines=not spaced))
    dialect = text.dialect
    table.detected = table.detected.but(
        encoding=text.encoding, delimiter=dialect.delimiter, quote=dialect.quote, escape=dialect.escape
    )
    if nested:
        table.detected = table.detected.but(encoding=outer.encoding, delimiter=outer.dialect.delimiter)
        table.notes.append("A spreadsheet saved each line as one cell. The lines were read from those cells.")
    if spaced and dialect.delimiter != " ":
        summary = "The columns seem to be lined up with spaces, but where each one ends is not certain."
        cause = "Ask for the table as CSV. If it is delimited, or one column, set the feed's delimiter."
        table.report("columns-unclear", Severity.VALUES, summary, cause=cause)
    if text.mended:
        table.notes.append(f"Quotes inside a field were kept as text in {counted(text.mended, 'row')}.")
    if text.recoded:
        table.notes.append("Control characters left by a conversion from cp1252 were read as its dashes and quotes.")
    return [table]


def _aligned(text: "_Text", columns: aligned.Columns) -> Table:
    job = replace(text.job, options=text.job.options.but(encoding="utf-8", delimiter=_UNIT_SEPARATOR, quote=""))
    cut = _Text(job, text.cut(columns), text.block_bytes)
    table = table_of(job, Grid("csv", None, cut.head, cut.body, pads_short_lines=False))
    table.detected = table.detected.but(encoding=text.encoding)
    starts = ", ".join(str(start + 1) for start, _ in columns.spans)
    table.notes.append(f"The columns are lined up with spaces, and begin at characters {starts}.")
    return table


def _has_quoted_lines(head: list[list[str]]) -> bool:
    """A spreadsheet that expects another delimiter opens a file as one column, and saves it so."""
    lines = [row[0] for row in head if filled(row)]
    if len(lines) < 2 or sum(len(filled(row)) > 1 for row in head) * 5 > len(lines) or ", " in lines[0]:
        return False
    sample = "\n".join(lines)
    rows = [line.cells for line in Parser(sniff(sample, ReadOptions())).parse(sample, final=True)]
    labelled = (
        len(rows[0]) > 2 and all(cell_type(cell) is CellType.TEXT for cell in rows[0]) and " ".join(rows[0]) != lines[0]
    )
    return labelled and sum(len(row) == len(rows[0]) for row in rows) >= 0.8 * len(rows)


class _Text:
    def __init__(self, job: Job, file: Path, block_bytes: int) -> None:
        self.job, self.file, self.block_bytes = job, file, block_bytes
        self.encoding = encoding.of(job, file)
        self.mended = 0
        self.recoded = False
        sample = self._sample()
        self.lines = aligned.lines_of(sample)
        options = job.options
        if stated := _SEPARATOR_LINE.match(sample):
            options = options.but(delimiter=options.delimiter or stated[1])
        self.dialect = _dialect(sample[stated.end() if stated else 0 :], options)
        lines = islice(Parser(self.dialect).parse(sample, final=True), HEAD_ROWS + (options.header_row or 0))
        self.head = [[encoding.printable(_unwrapped(cell)) for cell in line.cells] for line in lines]
        if stated:
            self.head[0] = []

    def _sample(self) -> str:
        sample = b""
        for block, _ in self._blocks(_SAMPLE_BYTES):
            sample += block
            lines = max(sample.count(b"\n"), sample.count(b"\r"))
            if lines > HEAD_ROWS + (self.job.options.header_row or 0) or (len(sample) > BLOCK_BYTES and lines > 5):
                break
        if len(_CONTROL.findall(sample[:4096])) > 2 + len(sample[:4096]) / 50:
            raise NoTable("it is not text, nor any format that is read. Ask for CSV, XLSX, JSON or Parquet.")
        return sample.decode("utf-8", "surrogateescape")

    def _blocks(self, size: int, apart: int = 0) -> Iterator[tuple[bytes, bool]]:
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

    def unquoted(self) -> Path:
        """A copy in which each row's cells are one line again."""
        copy, parser, delimiter = self.job.folder() / "lines", Parser(self.dialect), self.dialect.delimiter
        with copy.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
            for block, last in self._blocks(self.block_bytes):
                for line in parser.parse(parser.rest + block.decode("utf-8", "surrogateescape"), final=last):
                    file.write(delimiter.join(line.cells).rstrip(delimiter) + "\n" * (not last))
        return copy

    def cut(self, columns: aligned.Columns) -> Path:
        """A copy with a delimiter between the columns."""
        copy = self.job.folder() / "lines"
        with copy.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
            for block, last in self._blocks(self.block_bytes):
                lines = aligned.lines_of(block.decode("utf-8", "surrogateescape"))
                text = "".join(_UNIT_SEPARATOR.join(columns.cells(line)) + "\n" for line in lines)
                # A last line with no end stays as short as it is, since it may be cut off.
                file.write(text.rstrip("\n" + _UNIT_SEPARATOR) if last and not block.endswith(b"\r") else text)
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

    def body(self, header: Header) -> Iterator[Batch]:
        lengths = Counter(len(row) for row in self.head[header.end :] if row)
        usual = max(lengths, key=lengths.__getitem__, default=header.width)
        parser = Parser(self.dialect)
        done = 0
        blocks = self._blocks(self.block_bytes, apart=header.end)
        for (block, last), cells in map_in_threads(lambda each: self._regular(each[0], usual, header.width), blocks):
            if parser.rest:  # The block begins inside a quote, so it was parsed from the wrong place.
                self.job.check_limit("cell_bytes", len(parser.rest), f"the cell whose quote opens in row {done + 1}")
                block = parser.rest.encode("utf-8", "surrogateescape") + block
                cells = self._regular(block, usual, header.width)
            if cells and done >= header.end and not last:
                parser.rest, rows = "", len(cells[0])
                yield Batch(cells, numbered(done + 1, rows), fields=pa.repeat(pa.scalar(usual, pa.int32()), rows))
                done += rows
                continue
            text = block.decode("utf-8", "surrogateescape")
            lines = parser.parse(text, final=last)
            while some := list(islice(lines, BATCH_CELLS // max(header.width, 1) + 1)):
                above = max(header.end - done, 0)
                # The last block is the line that has no line end, after any lines of an open quote.
                cut_off = last and not text.endswith(("\n", "\r"))
                yield self._careful(some[above:], done + above, header, usual, text, cut_off)
                done += len(some)

    def _regular(self, block: bytes, fields: int, width: int) -> list[pa.Array] | None:
        """The block's columns, if all rows have the usual number of fields and are quoted by the book."""
        dialect = self.dialect
        if dialect.padded or dialect.escape != dialect.quote or not (dialect.delimiter + dialect.quote).isascii():
            return None
        quoted = bool(dialect.quote) and dialect.quote.encode() in block
        if quoted and not pc.match_substring_regex(pa.scalar(block), _grammar(dialect)).as_py():
            return None
        names = [str(at) for at in range(fields)]
        try:
            rows = pyarrow.csv.read_csv(
                pa.BufferReader(block),
                pyarrow.csv.ReadOptions(column_names=names, block_size=len(block) + 1, use_threads=False),
                pyarrow.csv.ParseOptions(
                    delimiter=dialect.delimiter,
                    quote_char=dialect.quote or False,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
                ),
            )
        except pa.ArrowInvalid:
            return None
        cells = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in rows.columns]
        if not len(rows) or any(column.null_count < len(column) for column in cells[width:]):
            return None
        if quoted and block.count(b"\n") != len(rows):
            broken = (column.filter(pc.match_substring(column, "\n")).to_pylist() for column in cells)
            if any(self._swallows_rows(cell, fields) for cell in chain.from_iterable(broken)):
                return None
        return cells[:width] + [pa.nulls(len(rows), pa.string())] * (width - fields)

    def _careful(self, lines: list[Line], done: int, header: Header, usual: int, text: str, cut_off: bool) -> Batch:
        width, named = header.width, header.named_width
        wrapped, undecoded = '="' in text, bool(encoding.UNDECODED.search(text))
        rows, faults, overflow = [], [], []
        for line in lines:
            cells, fault, extra = line.cells, None, None
            if undecoded and any(map(encoding.UNDECODED.search, cells)):
                cells, fault = [encoding.printable(cell) for cell in cells], Fault.BAD_BYTES
            if wrapped:
                cells = [_unwrapped(cell) for cell in cells]
            if len(cells) > width:
                extra = [cell for cell in cells[width:] if cell.strip()] or None
                # Where every line ends with a delimiter, a field too many lands in the column without a name.
                if extra or (len(cells) > usual and filled(cells[named:width])):
                    fault = Fault.EXTRA_FIELD
            elif cut_off and line is lines[-1] and len(cells) < min(named, usual if done > header.end else named):
                # If other lines are as short, leaving out empty fields is the writer's way.
                fault = None if sum(len(row) == len(cells) for row in self.head[header.end : done]) else Fault.CUT_OFF
            if (
                line.unclosed
                or (line.mended and len(cells) not in (width, usual))
                or ("\n" in "".join(cells) and any(self._swallows_rows(cell, usual) for cell in cells))
            ):
                fault = Fault.UNCLOSED_QUOTE
            self.mended += line.mended and not fault
            rows.append(cells if len(cells) == width else (cells + [""] * width)[:width])
            faults.append(fault)
            overflow.append(extra)
        return Batch(
            cells=[texts(column) for column in zip(*rows, strict=True)],
            numbers=numbered(done + 1, len(rows)),
            faults=texts(faults),
            overflow=pa.array(overflow, pa.list_(pa.string())),
            fields=pa.array([len(line.cells) for line in lines], pa.int32()),
        )

    def _swallows_rows(self, cell: str, fields: int) -> bool:
        """Two stray quotes in one column make a valid cell of all the rows between them."""
        delimiter, breaks = self.dialect.delimiter, cell.count("\n")
        if not breaks or breaks * (fields - 1) < 3 or cell.count(delimiter) != breaks * (fields - 1):
            return False
        whole_rows = all(line.count(delimiter) == fields - 1 for line in cell.split("\n")[1:-1])
        return whole_rows and any(
            cell_type(piece) in VALUE_TYPES for piece in cell.replace("\n", delimiter).split(delimiter)
        )


def _dialect(sample: str, options: ReadOptions) -> Dialect:
    dialect = sniff(sample, options)
    if dialect.delimiter in (dialect.quote, "\r", "\n") or dialect.quote in ("\r", "\n", " "):
        raise Unreadable("the delimiter and the quote must differ, and neither can be a line end. Set others.")
    return dialect


def _grammar(dialect: Dialect) -> str:
    delimiter, quote = (f"\\x{ord(char):02x}" for char in (dialect.delimiter, dialect.quote))
    end = rf"[{delimiter}\r\n]"
    bare, quoted = f"(?:[^{quote}]*{end})?", f"(?:{quote}[^{quote}]*{quote})+{end}"
    return rf"\A{bare}(?:{quoted}{bare})*\z"


def _after_line(block: bytes, count: int) -> int:
    ends = list(islice(re.finditer(rb"\r\n|\r|\n", block), count))
    return ends[-1].end() if ends else 0


def _unwrapped(cell: str) -> str:
    match = _KEPT_AS_TEXT.fullmatch(cell)
    return match[1] if match else cell
