"""How a text file separates and quotes its fields, and the careful parser for lines in that dialect."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from schemagate_dagster.domain.layout import ReadOptions
from schemagate_dagster.reading.grids.cells import VALUE_TYPES, CellType, cell_type

_USUAL = ",;\t|"
_RARE = "~^¦\x1f\x01 "
_SAMPLE_ROWS = 150


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    quote: str = '"'
    escape: str = '"'
    padded: bool = False
    """Spaces after a delimiter are not part of the field."""


@dataclass(slots=True)
class Line:
    """One record, which may span several lines."""

    cells: list[str]
    mended: bool = False
    """It broke the rules of quoting, and was split where its quotes most likely end."""
    unclosed: bool = False


class Parser:
    """Parses text that ends at a line end. A record that may go on in the next text is left in `rest`."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.rest = ""
        csv.field_size_limit(2**31 - 1)

    def parse(self, text: str, final: bool) -> Iterator[Line]:
        dialect = self.dialect
        backslashed = dialect.quote and dialect.escape not in ("", dialect.quote)
        lines = io.StringIO(text, newline="").readlines()
        ready = [self._doubled(line) for line in lines] if backslashed else lines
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
                    yield Line(cells)
            except csv.Error:
                if ran_out and not final:
                    self.rest = "".join(lines[at:])
                    return
                yield self._mend(lines[at].rstrip("\r\n"))
                at += 1

    def _doubled(self, line: str) -> str:
        # Only before a quote or itself: Python's own escape character would eat the backslashes of a path.
        quote, escape = self.dialect.quote, self.dialect.escape
        return escape.join(part.replace(escape + quote, quote * 2) for part in line.split(escape * 2))

    def _mend(self, line: str) -> Line:
        quote, delimiter = self.dialect.quote, self.dialect.delimiter
        pieces = line.split(delimiter)
        closers = [at for at, piece in enumerate(pieces) if piece.rstrip(" ").endswith(quote)][::-1]
        mended = Line([], mended=True)
        at = 0
        while at < len(pieces):
            piece, end = pieces[at].lstrip(" ") if self.dialect.padded else pieces[at], at
            # `"Big" Ltd` is text that happens to begin with a quote.
            if piece.startswith(quote) and (piece.count(quote) % 2 or piece.rstrip(" ").endswith(quote)):
                while closers and closers[-1] < at + (piece.rstrip(" ") == quote):
                    closers.pop()
                if closers:
                    end = closers[-1]
                    piece = delimiter.join(pieces[at : end + 1]).strip(" ")[1:-1].replace(quote * 2, quote)
                    mended.unclosed |= delimiter + quote in piece
                else:
                    mended.unclosed = True
            mended.cells.append(piece)
            at = end + 1
        return mended


def sniff(sample: str, options: ReadOptions) -> Dialect:
    """The dialect under which the sample is most like a table."""

    def best(delimiters: str) -> tuple[float, Dialect]:
        scored = [(_score(sample, d), d) for delimiter in delimiters for d in _variants(sample, delimiter, options)]
        return max(scored, key=lambda pair: pair[0], default=(0, next(_variants(sample, ",", options))))

    if options.delimiter:
        return best(options.delimiter)[1]
    lines = [line for line in sample.splitlines()[:_SAMPLE_ROWS] if line.strip()]
    if len(lines) > 1 and "," not in lines[0] and all(map(_is_one_number, lines[1:])):
        return best(";")[1]
    score, dialect = best("".join(char for char in _USUAL if char in sample))
    if score < 0.3:
        rare_score, rare = best("".join(char for char in _RARE if char in sample))
        if rare_score > 0.8 and (rare.delimiter != " " or _spaces_separate(sample, rare)):
            return rare
    return dialect


def _is_one_number(line: str) -> bool:
    return bool(re.fullmatch(r"-?\d{1,3}(\.\d{3})*,\d\d?|-?\d+(,\d\d?)?|-?\d{1,3}(,\d{3})+(\.\d+)?", line.strip()))


def _spaces_separate(sample: str, dialect: Dialect) -> bool:
    """Spaces are also in every name and address, so they separate only values or quoted fields."""
    cells = [cell for line in islice(Parser(dialect).parse(sample, True), 1, 30) for cell in line.cells if cell]
    return '" "' in sample or sum(cell_type(cell) is CellType.NUMBER for cell in cells) > 0.6 * len(cells)


def _variants(sample: str, delimiter: str, options: ReadOptions) -> Iterator[Dialect]:
    """The plain dialect first, then those that something in the sample suggests."""
    quotes = ['"'] if options.quote is None else [options.quote]
    if options.quote is None and f"'{delimiter}" in sample and f"{delimiter}'" in sample:
        quotes.append("'")
    for quote in quotes:
        plain = Dialect(delimiter, quote, options.escape or quote, padded=delimiter == " ")
        yield plain
        if options.escape is None and quote and f"\\{quote}" in sample:
            yield replace(plain, escape="\\")
        if quote and f"{delimiter} {quote}" in sample:
            yield replace(plain, padded=True)


def _score(sample: str, dialect: Dialect) -> float:
    """The share of the text that is in rows of one width, times the share of their cells that look whole."""
    lines = [line for line in islice(Parser(dialect).parse(sample, True), _SAMPLE_ROWS) if line.cells]
    weights: Counter[int] = Counter()
    for line in lines:
        weights[len(line.cells)] += min(sum(map(len, line.cells)), 60) + len(line.cells)
    width = max((width for width in weights if width > 1), key=weights.__getitem__, default=0)
    if not width:
        return 0
    near = sum(weight for other, weight in weights.items() if other > 1)
    even = (weights[width] + near) / 2 / weights.total()
    rows = [line for line in lines if len(line.cells) > 1]
    cells = [cell for line in rows[:: len(rows) // 25 + 1] for cell in line.cells[:40]]
    whole = sum(_wholeness(cell.strip()) for cell in cells) / len(cells)
    sound = 1 - sum(line.mended for line in lines) / len(lines) / 2
    return even * whole * sound * (1 - 0.1 / width)


def _wholeness(cell: str) -> float:
    if "\t" in cell:
        return 0.2
    if cell.count('"') % 2 or (len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "\"'"):
        return 0.5
    if ";" in cell or "|" in cell:
        return 0.7 if "; " in cell or " | " in cell else 0.4
    if "," in cell and cell_type(cell) not in VALUE_TYPES:
        return 0.9 if cell.count(",") == cell.count(", ") else 0.6
    return 1
