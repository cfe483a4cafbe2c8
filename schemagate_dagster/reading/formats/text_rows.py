"""The rows under a text file's header, a block at a time.

Arrow parses a block only once a strict grammar has shown that it holds no surprise. Any other block goes through the
careful parser, so a ragged row or an unbalanced quote is found wherever it is, and slows only its own block.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from schemagate_dagster.reading.batches import BATCH_CELLS, Batch, map_in_threads, numbered, texts
from schemagate_dagster.reading.formats import encoding
from schemagate_dagster.reading.formats.dialect import Dialect, ParsedRow, Parser
from schemagate_dagster.reading.formats.text_file import TextFile, unwrapped
from schemagate_dagster.reading.grids.cells import VALUE_TYPES, cell_type, filled
from schemagate_dagster.reading.grids.header import Header
from schemagate_dagster.reading.table import Fault

_FEWEST_SWALLOWED = 3
"""Delimiters. An address on two lines may well have one or two."""


class TextRows:
    def __init__(self, text: TextFile) -> None:
        self.text, self.dialect = text, text.dialect
        self.repaired = 0
        """How many sound rows broke the rules of quoting."""

    def batches(self, header: Header) -> Iterator[Batch]:
        lengths = Counter(len(row) for row in self.text.head[header.end :] if row)
        usual = max(lengths, key=lengths.__getitem__, default=header.width)  # fields in a row
        parser = Parser(self.dialect)
        done = 0
        blocks = self.text.blocks(self.text.block_bytes, apart=header.end)
        for (block, last), cells in map_in_threads(lambda each: self._by_arrow(each[0], usual, header.width), blocks):
            if parser.rest:  # The block begins inside a quote, so it was parsed from the wrong place.
                open_cell = f"the cell whose quote opens in row {done + 1}"
                self.text.job.check_limit("cell_bytes", len(parser.rest), open_cell)
                block = parser.rest.encode("utf-8", "surrogateescape") + block
                cells = self._by_arrow(block, usual, header.width)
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
                yield self._careful_batch(some[above:], done + above, header, usual, text, cut_off)
                done += len(some)

    def _by_arrow(self, block: bytes, fields: int, width: int) -> list[pa.Array] | None:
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

    def _careful_batch(
        self, lines: list[ParsedRow], done: int, header: Header, usual: int, text: str, cut_off: bool
    ) -> Batch:
        """The careful parser's rows, each with its fault. `done` rows of the file come before them."""
        width, named = header.width, header.named_width
        fewest_fields = min(named, usual) if done > header.end else named
        wrapped, undecoded = '="' in text, bool(encoding.UNDECODED.search(text))
        rows, faults, overflow = [], [], []
        for line in lines:
            cells, fault, extra = line.cells, None, None
            if undecoded and any(map(encoding.UNDECODED.search, cells)):
                cells, fault = [encoding.printable(cell) for cell in cells], Fault.BAD_BYTES
            if wrapped:
                cells = [unwrapped(cell) for cell in cells]
            if len(cells) > width:
                extra = [cell for cell in cells[width:] if cell.strip()] or None
                # Where every line ends with a delimiter, a field too many lands in the column without a name.
                if extra or (len(cells) > usual and filled(cells[named:width])):
                    fault = Fault.EXTRA_FIELD
            elif cut_off and line is lines[-1] and len(cells) < fewest_fields:
                # If other lines are as short, leaving out empty fields is the writer's way.
                is_usual = any(len(row) == len(cells) for row in self.text.head[header.end : done])
                fault = None if is_usual else Fault.CUT_OFF
            swallows_rows = "\n" in "".join(cells) and any(self._swallows_rows(cell, usual) for cell in cells)
            if line.unclosed or swallows_rows or (line.repaired and len(cells) not in (width, usual)):
                fault = Fault.UNCLOSED_QUOTE
            if line.repaired and not fault:
                self.repaired += 1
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
        """Two lone quotes in one column make a valid cell of all the rows between them."""
        delimiter, breaks = self.dialect.delimiter, cell.count("\n")
        expected = breaks * (fields - 1)
        if expected < _FEWEST_SWALLOWED or cell.count(delimiter) != expected:
            return False
        whole_rows = all(line.count(delimiter) == fields - 1 for line in cell.split("\n")[1:-1])
        pieces = cell.replace("\n", delimiter).split(delimiter)
        return whole_rows and any(cell_type(piece) in VALUE_TYPES for piece in pieces)


def _grammar(dialect: Dialect) -> str:
    """Every quote opens a field, closes one or is doubled."""
    delimiter, quote = (f"\\x{ord(char):02x}" for char in (dialect.delimiter, dialect.quote))
    end = rf"[{delimiter}\r\n]"
    bare, quoted = f"(?:[^{quote}]*{end})?", f"(?:{quote}[^{quote}]*{quote})+{end}"
    return rf"\A{bare}(?:{quoted}{bare})*\z"
