"""Tells a title or a batch's opening line from a header, where the values below do not."""

import re
from collections.abc import Sequence

from schemagate_dagster.reading.grids.cells import VALUE_TYPES, Row, cell_at, cell_type, filled, is_period

_LABEL_WORD = re.compile(
    r"(?:^|[\W_])(?:name|surname|id|code|ref|reference|no|number|type|kind|status|category|description|title|role|job"
    r"|address|street|town|city|county|state|region|country|postcode|zip|e-?mail|phone|url|website|department|company"
    r"|organi[sz]ation|supplier|customer|contact|owner|item|product|notes?|comments?"
    r"|vorname|ort|stadt|land|bezeichnung|nom|prénom|ville|pays|adresse|nombre|ciudad|naam|plaats)\W*$",
    re.IGNORECASE,
)
_STAMP = re.compile(r"page \d+( of \d+)?$|(printed|generated|exported|run)( on| at)?:? \d", re.IGNORECASE)
# The short tags could be anything, so they count only where the data rows have a tag too.
_OPENS = re.compile(r"(?P<sure>HDR|HEADER|FHDR)|H|HD|0|00|01", re.IGNORECASE)


def opening_line(head: Sequence[Row]) -> int | None:
    """The place of a row such as `HDR,ACME,20250331`. One that labels the columns is an ordinary header."""
    used = [at for at, row in enumerate(head) if filled(row)]
    if len(used) < 3:
        return None
    row, below = head[used[0]], [head[at] for at in used[1:-1]]
    tag, others = _OPENS.fullmatch(cell_at(row, 0)), {cell_at(other, 0) for other in below}
    if not tag or tag[0] in others:
        return None
    others_share_a_tag = len(others) == 1 and len(below) > 1
    if not tag["sure"] and not others_share_a_tag:
        return None
    sparse = len(filled(row)) < min(len(filled(other)) for other in below)
    valued = len(row[0]) > 2 and any(cell_type(cell) in VALUE_TYPES for cell in row[1:])
    return used[0] if sparse or valued else None


def is_title_over(upper: Row, lower: Row, apart: bool, adjacent: bool) -> bool:
    """In a table of nothing but text, where no column of values shows which of two rows is the header.

    `apart`: a blank row is between them. `adjacent`: no other full row is.
    """
    above, below = ([cell for cell in row if cell.strip()] for row in (upper, lower))
    if any(cell.rstrip().endswith(":") for cell in below) or len(below) < len(above):
        return False
    stamped = any(_STAMP.match(cell.strip()) for cell in above[1:]) and not _STAMP.match(below[-1].strip())
    keyed = above[0].rstrip().endswith(":") and not above[-1].rstrip().endswith(":")
    was_merged = len(above) > 2 and len(set(above)) == 1
    if adjacent and (stamped or was_merged):
        return True
    if keyed and apart:
        return True
    own, other = (sum(bool(_LABEL_WORD.search(cell)) for cell in row) for row in (below, above))
    # A sentence that the delimiter has cut keeps the spaces after its commas.
    cut = len(above) > 1 and all(c.startswith(" ") for c in above[1:]) and not below[-1].startswith(" ")
    odd = keyed or cut or len(above) < len(below) or any(map(is_period, above))
    return own * 2 >= len(below) and own > other and (apart or (adjacent and odd))
