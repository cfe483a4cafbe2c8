"""Finds a text file's delimiter, quote and escape.

Parse a sample with each usual delimiter, and with each way of quoting that something in the sample suggests. Take the
dialect under which the rows are most even and the cells look most whole. Try rare delimiters only if none does well.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from schemagate_dagster.domain.layout import ReadOptions
from schemagate_dagster.reading.formats.dialect import Dialect, Parser
from schemagate_dagster.reading.grids.cells import VALUE_TYPES, CellType, cell_type

_USUAL = ",;\t|"
_RARE = "~^¦\x1f\x01 "

# Scores, from 0 to 1. Rare delimiters also occur in text, so one wins only by a wide margin.
_POOR = 0.3
_CONVINCING = 0.8

# How much is examined. Every dialect parses the sample anew, so it is kept small.
_SAMPLE_ROWS = 150
_ROWS_FOR_SPACES = 30
_ROWS_FOR_CELLS = 25
_CELLS_A_ROW = 40

_MOSTLY_NUMBERS = 0.6
"""The share of cells that shows a table of numbers, and not addresses with a house number."""
_LONGEST_COUNTED = 60
"""Characters of a row. One long note must not outweigh the table."""
_TIE_BREAK = 0.1
"""Of dialects that are otherwise equal, the one that finds more columns wins."""

# How likely a cell with these marks is whole, and not several fields. A mark with a space after it is usual in prose.
_WITH_TAB = 0.2
_WITH_BARE_SEPARATOR = 0.4
_WITH_LEFTOVER_QUOTES = 0.5
_WITH_BARE_COMMA = 0.6
_WITH_SPACED_SEPARATOR = 0.7
_WITH_SPACED_COMMA = 0.9


def sniff(sample: str, options: ReadOptions) -> Dialect:
    def best(delimiters: str) -> tuple[float, Dialect]:
        dialects = (dialect for delimiter in delimiters for dialect in _variants(sample, delimiter, options))
        scored = [(_score(sample, dialect), dialect) for dialect in dialects]
        return max(scored, key=lambda pair: pair[0], default=(0, next(_variants(sample, ",", options))))

    if options.delimiter:
        return best(options.delimiter)[1]
    lines = [line for line in sample.splitlines()[:_SAMPLE_ROWS] if line.strip()]
    if len(lines) > 1 and "," not in lines[0] and all(map(_is_one_number, lines[1:])):
        return best(";")[1]  # One column, whose commas belong to its numbers.
    score, dialect = best("".join(char for char in _USUAL if char in sample))
    if score < _POOR:
        rare_score, rare = best("".join(char for char in _RARE if char in sample))
        if rare_score > _CONVINCING and (rare.delimiter != " " or _spaces_separate(sample, rare)):
            return rare
    return dialect


def _is_one_number(line: str) -> bool:
    return bool(re.fullmatch(r"-?\d{1,3}(\.\d{3})*,\d\d?|-?\d+(,\d\d?)?|-?\d{1,3}(,\d{3})+(\.\d+)?", line.strip()))


def _spaces_separate(sample: str, dialect: Dialect) -> bool:
    """Spaces are also in every name and address, so they separate only values or quoted fields."""
    under_header = islice(Parser(dialect).parse(sample, final=True), 1, _ROWS_FOR_SPACES)
    cells = [cell for line in under_header for cell in line.cells if cell]
    return '" "' in sample or sum(cell_type(cell) is CellType.NUMBER for cell in cells) > _MOSTLY_NUMBERS * len(cells)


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
    lines = [line for line in islice(Parser(dialect).parse(sample, final=True), _SAMPLE_ROWS) if line.cells]
    weights: Counter[int] = Counter()
    for line in lines:
        weights[len(line.cells)] += min(sum(map(len, line.cells)), _LONGEST_COUNTED) + len(line.cells)
    width = max((width for width in weights if width > 1), key=weights.__getitem__, default=0)
    if not width:
        return 0
    split = sum(weight for other, weight in weights.items() if other > 1)
    even = (weights[width] + split) / 2 / weights.total()  # Rows of other widths count half, if they are split.
    rows = [line for line in lines if len(line.cells) > 1]
    cells = [cell for line in rows[:: len(rows) // _ROWS_FOR_CELLS + 1] for cell in line.cells[:_CELLS_A_ROW]]
    whole = sum(_wholeness(cell.strip()) for cell in cells) / len(cells)
    well_quoted = 1 - sum(line.repaired for line in lines) / len(lines) / 2  # Repaired rows count half too.
    return even * whole * well_quoted * (1 - _TIE_BREAK / width)


def _wholeness(cell: str) -> float:
    if "\t" in cell:
        return _WITH_TAB
    if cell.count('"') % 2 or (len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "\"'"):
        return _WITH_LEFTOVER_QUOTES
    if ";" in cell or "|" in cell:
        return _WITH_SPACED_SEPARATOR if "; " in cell or " | " in cell else _WITH_BARE_SEPARATOR
    if "," in cell and cell_type(cell) not in VALUE_TYPES:
        return _WITH_SPACED_COMMA if cell.count(",") == cell.count(", ") else _WITH_BARE_COMMA
    return 1
