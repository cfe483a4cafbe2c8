"""Joins the rows of a header into one label for each column.

1. Copy a merged cell's text to every column that it covers.
2. In an upper row without merged cells, copy a group's label to the right until another group begins.
3. Join each column's texts from the top down, each once.
"""

from collections.abc import Sequence

from schemagate_dagster.reading.grids.cells import Row
from schemagate_dagster.reading.job import Span


def joined_labels(rows: Sequence[Row], merges: Sequence[Span], start: int, end: int) -> list[str]:
    width = max(map(len, rows[start:end]))
    levels = [[*row, *[""] * (width - len(row))] for row in rows[start:end]]
    if len(levels) == 1:
        return levels[0]
    merged_rows = set()
    for span in merges:
        if start <= span.top < end - 1 and span.left < width:
            depth = span.top - start
            if span.right > span.left:
                merged_rows.add(depth)
            for place in range(span.left, min(span.right + 1, width)):
                levels[depth][place] = levels[depth][span.left]
    for depth, level in enumerate(levels[:-1]):
        if depth not in merged_rows:
            _spread(level, levels[:depth], levels[depth + 1 :])
    return [_joined(column) for column in zip(*levels, strict=True)]


def _joined(cells: Sequence[str]) -> str:
    parts = (" ".join(cell.split()) for cell in cells if cell.strip(" -–\t\r\n"))
    return " ".join(dict.fromkeys(parts))


def _spread(level: list[str], higher: list[list[str]], lower: list[list[str]]) -> None:
    """A group's label, written once, covers the sub-labels to its right until another group begins."""
    for place in range(1, len(level)):
        both_have_sub_labels = all(any(row[at].strip() for row in lower) for at in (place - 1, place))
        have_one_parent = all(row[place] == row[place - 1] for row in higher)
        if both_have_sub_labels and have_one_parent and not level[place].strip():
            level[place] = level[place - 1]
