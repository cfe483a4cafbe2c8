"""How a text file separates and quotes its fields, and the careful parser for lines in that dialect."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    quote: str = '"'
    escape: str = '"'
    padded: bool = False
    """Spaces after a delimiter are not part of the field."""


@dataclass(slots=True)
class ParsedRow:
    """One row, which may span several lines."""

    cells: list[str]
    repaired: bool = False
    """It broke the rules of quoting, and was split where its quotes most likely end."""
    unclosed: bool = False


class Parser:
    """Parses text that ends at a line end. A row that may go on in the next text is left in `rest`."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.rest = ""
        csv.field_size_limit(2**31 - 1)

    def parse(self, text: str, final: bool) -> Iterator[ParsedRow]:
        dialect = self.dialect
        backslashed = dialect.quote and dialect.escape not in ("", dialect.quote)
        lines = io.StringIO(text, newline="").readlines()
        ready = [self._with_doubled_quotes(line) for line in lines] if backslashed else lines
        self.rest = ""
        at = 0
        while at < len(lines):
            start, ran_out = at, False

            def feed(start: int = start) -> Iterator[str]:
                nonlocal ran_out
                yield from map(ready.__getitem__, range(start, len(ready)))
                ran_out = True

            reader = csv.reader(
                feed(),
                delimiter=dialect.delimiter,
                quotechar=dialect.quote or None,
                quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
                skipinitialspace=dialect.padded,
                strict=True,
            )
            try:
                for cells in reader:
                    at = start + reader.line_num
                    yield ParsedRow(cells)
            except csv.Error:
                if ran_out and not final:
                    self.rest = "".join(lines[at:])
                    return
                yield self._repair(lines[at].rstrip("\r\n"))
                at += 1

    def _with_doubled_quotes(self, line: str) -> str:
        # Only before a quote or itself: Python's own escape character would eat the backslashes of a path.
        quote, escape = self.dialect.quote, self.dialect.escape
        return escape.join(part.replace(escape + quote, quote * 2) for part in line.split(escape * 2))

    def _repair(self, line: str) -> ParsedRow:
        """Splits at every delimiter, and then joins each piece that opens a quote to the next that ends with one."""
        quote, delimiter = self.dialect.quote, self.dialect.delimiter
        pieces = line.split(delimiter)
        closers = deque(at for at, piece in enumerate(pieces) if piece.rstrip(" ").endswith(quote))
        row = ParsedRow([], repaired=True)
        at = 0
        while at < len(pieces):
            cell = pieces[at].lstrip(" ") if self.dialect.padded else pieces[at]
            end = at
            # `"Big" Ltd` is text that happens to begin with a quote.
            if cell.startswith(quote) and (cell.count(quote) % 2 or cell.rstrip(" ").endswith(quote)):
                earliest = at + 1 if cell.rstrip(" ") == quote else at  # A lone quote does not close itself.
                while closers and closers[0] < earliest:
                    closers.popleft()
                if closers:
                    end = closers[0]
                    cell = delimiter.join(pieces[at : end + 1]).strip(" ")[1:-1].replace(quote * 2, quote)
                row.unclosed |= not closers or delimiter + quote in cell
            row.cells.append(cell)
            at = end + 1
        return row
