"""Text whose columns are lined up with spaces, as in a printed report or the output of `sqlcmd`.

A line of dashes under the header gives the columns. Without one, they lie between the gutters: the character places
that are blank in every line.
"""

import io
import re
from dataclasses import dataclass
from itertools import groupby, islice, pairwise
from statistics import median_low

from schemagate_dagster.reading.grids.cells import VALUE_TYPES, cell_type
from schemagate_dagster.reading.grids.words import ROW_COUNT

_SAMPLE_LINES = 250
"""As many as are searched for a header."""
_TITLE_LINES = 20
"""The line of dashes under a header comes within so many."""
_FEWEST_TEXT_COLUMNS = 3
"""Two columns with no number or date may be prose, with two spaces after each full stop."""
_WORD = re.compile(r"\S+")
_PHRASE = re.compile(r"\S+(?: \S+)*")
"""Words with single spaces between them."""
_DASHES = re.compile(r" *[-=]+(?: +[-=]+)+\s*")
_DELIMITER = re.compile(r"[;|\t~^¦\x1f\x01]| ,|,  |(?<!\d),(?! )|,(?![\d ])")  # not as in `1,200` or `Lee, Ann`

Span = tuple[int, int]


@dataclass(frozen=True)
class Columns:
    spans: list[Span]
    piece: re.Pattern[str]
    """What must lie in one column."""

    def cells(self, line: str) -> list[str]:
        """A line that does not keep to the columns gets too few cells, so that it cannot pass for data."""
        if placed := self.placed(line):
            return placed
        pieces, last = _PHRASE.findall(line), len(self.spans) - 2
        return [*pieces[:last], "  ".join(pieces[last:])] if len(pieces) > last else pieces

    def placed(self, line: str) -> list[str] | None:
        if ROW_COUNT.fullmatch(line.strip()):
            return None
        found: dict[int, Span] = {}
        for piece in self.piece.finditer(line):
            under = [at for at, (left, right) in enumerate(self.spans) if piece.start() < right and left < piece.end()]
            if len(under) != 1:
                return None
            found[under[0]] = (found.get(under[0], piece.span())[0], piece.end())
        return [line[slice(*found.get(at, (0, 0)))] for at in range(len(self.spans))]


def lines_of(text: str) -> list[str]:
    """Without their ends, or the form feed that begins a page."""
    return [line.rstrip().lstrip("\f") for line in io.StringIO(text, newline="")]


def is_spaced(lines: list[str]) -> bool:
    """Whether runs of spaces, and no delimiter, divide most of the lines."""
    used = list(islice(filter(None, lines), _SAMPLE_LINES))
    ruled = any(map(_DASHES.fullmatch, used[:_TITLE_LINES]))
    spaced = [line for line in used if (ruled and " " in line) or _phrase_count(line) > 1]
    delimited = [line for line in used if _DELIMITER.search(line)]
    if len(spaced) < 2 or len(spaced) * 2 < len(used) or len(delimited) * 2 >= len(spaced):
        return False
    return len(set(delimited) - set(spaced)) < 2


def columns(lines: list[str]) -> Columns | None:
    """Only if they are beyond doubt."""
    lines = lines[:_SAMPLE_LINES]
    rule = next((at for at, line in enumerate(lines) if at and _DASHES.fullmatch(line)), None)
    if rule is not None and any("  " in line for line in lines):  # Without padding, the dashes mark only the labels.
        spans = [dashes.span() for dashes in _WORD.finditer(lines[rule])]
        has_narrow_gutter = any(right[0] - left[1] == 1 for left, right in pairwise(spans))
        ruled = Columns(spans, _WORD if has_narrow_gutter else _PHRASE)
        labels, first_rows = ruled.placed(lines[rule - 1]), lines[rule + 1 : rule + 3]
        if labels and all(labels) and all(map(ruled.placed, first_rows)):
            return ruled
    return _between_gutters(lines)


def _between_gutters(lines: list[str]) -> Columns | None:
    """The longest run of divided lines must keep clear of the same gutters, and some line fill every column."""
    runs = (list(run) for divided, run in groupby(lines, lambda line: _phrase_count(line) > 1) if divided)
    run = max(runs, key=len, default=[])
    if len(run) < 2:  # It is printed with double spacing.
        run = [line for line in lines if _phrase_count(line) > 1]
    usual = median_low(map(_phrase_count, run or [""]))
    rows = [line for line in run if _phrase_count(line) >= usual]  # not titles and totals
    covered = {at for line in rows for piece in _PHRASE.finditer(line) for at in range(*piece.span())}
    mask = "".join("x" if at in covered else " " for at in range(max(covered, default=0) + 1))
    spans = [span.span() for span in _WORD.finditer(mask)]
    # A space in the same place of every line may be a gutter too, as in `Qty Price` over `  1 200`.
    has_hidden_gutter = any(all(re.fullmatch(r"\S \S", line[at : at + 3]) for line in rows) for at in covered)
    if len(rows) < 2 or has_hidden_gutter or len(spans) != max(map(_phrase_count, rows)):
        return None
    phrases = (phrase for line in rows for phrase in _PHRASE.findall(line))
    if len(spans) < _FEWEST_TEXT_COLUMNS and not any(cell_type(phrase) in VALUE_TYPES for phrase in phrases):
        return None
    return Columns(spans, _PHRASE)


def _phrase_count(line: str) -> int:
    return len(_PHRASE.findall(line))
