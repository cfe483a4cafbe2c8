"""Joins the rows of a header into one label for each column."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.reading.grids.cells import Row, is_period

_LABEL_WORD = re.compile(
    r"(?:^|[\W_])(?:name|surname|id|code|ref|reference|no|number|type|kind|status|category|description|title|role|job"
    r"|address|street|town|city|county|state|region|country|postcode|zip|e-?mail|phone|url|website|department|company"
    r"|organi[sz]ation|supplier|customer|contact|owner|item|product|notes?|comments?"
    r"|vorname|ort|stadt|land|bezeichnung|nom|prénom|ville|pays|adresse|nombre|ciudad|naam|plaats)\W*$",
    re.IGNORECASE,
)
_STAMP = re.compile(r"page \d+( of \d+)?$|(printed|generated|exported|run)( on| at)?:? \d", re.IGNORECASE)


class Span(NamedTuple):
    """Merged cells, from 0 and with both ends."""

    top: int
    left: int
    bottom: int
    right: int


def joined(rows: Sequence[Row], merges: Sequence[Span], start: int, end: int) -> list[str]:
    width = max(map(len, rows[start:end]))
    levels = [[*row, *[""] * (width - len(row))] for row in rows[start:end]]
    if len(levels) == 1:
        return levels[0]
    merged_rows = set()
    for span in merges:
        if start <= span.top < end - 1 and span.left < width:
            merged_rows |= {span.top - start} if span.right > span.left else set()
            for place in range(span.left, min(span.right + 1, width)):
                levels[span.top - start][place] = levels[span.top - start][span.left]
    for depth, level in enumerate(levels[:-1]):
        if depth not in merged_rows:
            _spread(level, levels[:depth], levels[depth + 1 :])
    parts = (
        [" ".join(cell.split()) for cell in column if cell.strip(" -–\t\r\n")] for column in zip(*levels, strict=True)
    )
    return [" ".join(dict.fromkeys(column)) for column in parts]


def _spread(level: list[str], higher: list[list[str]], lower: list[list[str]]) -> None:
    """A group's label, written once, covers the sub-labels to its right until another group begins."""
    for place in range(1, len(level)):
        divided = all(any(row[at].strip() for row in lower) for at in (place - 1, place))
        if divided and not level[place].strip() and all(row[place] == row[place - 1] for row in higher):
            level[place] = level[place - 1]


def is_title_over(upper: Row, lower: Row, apart: bool, adjacent: bool) -> bool:
    """In a table of nothing but text, where no column of values shows which of two rows is the header.

    `apart`: a blank row is between them. `adjacent`: no other full row is.
    """
    above, below = ([cell for cell in row if cell.strip()] for row in (upper, lower))
    if any(cell.rstrip().endswith(":") for cell in below) or len(below) < len(above):
        return False
    stamped = any(_STAMP.match(cell.strip()) for cell in above[1:]) and not _STAMP.match(below[-1].strip())
    keyed = above[0].rstrip().endswith(":") and not above[-1].rstrip().endswith(":")
    if (adjacent and (stamped or (len(above) > 2 and len(set(above)) == 1))) or (keyed and apart):
        return True
    own, other = (sum(bool(_LABEL_WORD.search(cell)) for cell in row) for row in (below, above))
    # A sentence that the delimiter has cut keeps the spaces after its commas.
    cut = len(above) > 1 and all(c.startswith(" ") for c in above[1:]) and not below[-1].startswith(" ")
    odd = keyed or cut or len(above) < len(below) or any(map(is_period, above))
    return own * 2 >= len(below) and own > other and (apart or (adjacent and odd))


def repeats(labels: Row) -> int:
    keys = [header_key(label) for label in labels if label.strip()]
    return len(keys) - len(set(keys))
