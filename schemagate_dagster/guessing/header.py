"""Guesses the header among a grid's first rows.

1. Find its main row. If data comes first, there is no header.
2. Take in the rows above it that group its labels.
3. Take in the rows below it that divide its labels, or give their units.
"""

import re
from collections.abc import Sequence

from schemagate_dagster.domain.layout import ReadOptions, header_key
from schemagate_dagster.guessing.first_rows import FirstRows
from schemagate_dagster.guessing.main_row import first_data_row, main_row
from schemagate_dagster.guessing.titles import opening_line
from schemagate_dagster.reading.grids.cells import CellType, Row, cell_at, cell_type, filled, shape
from schemagate_dagster.reading.job import Span

_MOST_ROWS = 6
"""Above the main row, and below it. Even statistical tables nest their labels less deeply."""
_FEWEST_SUBLABELS = 3
"""Fewer cells under a header may be a note."""
_UNIT = re.compile(
    r"[(\[].*[)\]]|[$€£%]\s?(?:m|k|bn|'?000s?)?|'?000s?|no\.|number|per ?cent|usd|eur|gbp|[kcm]?[mg]|m?s|°[cf]",
    re.IGNORECASE,
)


def guess_header(rows: Sequence[Row], merges: Sequence[Span], options: ReadOptions) -> tuple[int, int]:
    """Its first row, and the first row of the body. They are the same if there is no header."""
    if options.header_row is None:
        opening = opening_line(rows)
        head = FirstRows([() if at == opening else row for at, row in enumerate(rows)], merges)
        main = main_row(head)
    else:
        head, main = FirstRows(rows, merges), options.header_row

    if main is None:
        start = end = first_data_row(head)
    elif options.header_rows == 0:
        start = end = main
    else:
        start = _top(head, main) if options.header_row is None else main
        end = start + options.header_rows if options.header_rows else _bottom(head, start, main)
    return start, min(end, len(rows))


def _top(head: FirstRows, main: int) -> int:
    start = main
    while start and main - start < _MOST_ROWS and _groups_labels(head, start - 1, main):
        start -= 1
    return start


def _groups_labels(head: FirstRows, at: int, main: int) -> bool:
    """As against a title, which stands over the table's first column, or spans all of it."""
    places, row = head.filled[at], head.rows[at]
    if not places or head.has_colon(at) or any(cell_type(cell) is CellType.NUMBER for cell in row):
        return False
    merges = [span for span in head.merges if span.top == at and span.left in places]
    if any(span.bottom >= main for span in merges):
        return True

    under = head.labels(at + 1, main + 1)
    data_columns = {place for other in head.body(main) for place in filled(other)}
    first_column = min(data_columns | set(filled(under)), default=0)
    if places[-1] <= first_column or len(row) < len(head.rows[main]) / 2:
        return False
    is_indented = places[0] > first_column
    groups = [span for span in merges if span.right > span.left > first_column]
    if len(groups) > 1:
        return True
    if groups and groups[0].right - groups[0].left + 1 < len(filled(under)) - 1:
        return is_indented or not cell_at(under, first_column)
    if len(places) == 1:
        return False

    tells_labels_apart = _repeats(head.labels(at, main + 1)) < _repeats(under)
    names_a_bare_column = any(place in data_columns and not cell_at(under, place) for place in places)
    is_only_over_values = all(place in head.value_columns(main) for place in places)
    return tells_labels_apart or names_a_bare_column or (is_indented and is_only_over_values)


def _bottom(head: FirstRows, start: int, main: int) -> int:
    """The first row after the header. A blank row may stand within it."""
    end = main + 1
    while end < len(head.rows) and end - main < _MOST_ROWS:
        if _continues(head, start, end):
            end += 1
        elif not head.filled[end] and end + 1 < len(head.rows) and _subdivides(head, start, end + 1):
            end += 2
        else:
            break
    return end


def _subdivides(head: FirstRows, start: int, at: int) -> bool:
    """Labels under a group's, over the columns that it leaves without one."""
    places, above = head.filled[at], head.labels(start, at)
    if len(places) < _FEWEST_SUBLABELS:
        return False
    starts_under_a_group = places[0] > 0 and cell_at(above, places[0])
    if not starts_under_a_group or places[-1] >= len(above):
        return False
    bare = sum(not cell_at(above, place) for place in places)
    return bare * 2 >= len(places) and all(cell_type(head.rows[at][place]) is CellType.TEXT for place in places)


def _continues(head: FirstRows, start: int, at: int) -> bool:
    places, row = head.filled[at], head.rows[at]
    values, labels = head.tally(at)
    if not places or values:
        return False
    if any(start <= span.top < at <= span.bottom for span in head.merges):
        return labels > 0 or not any(cell_type(cell) is CellType.NUMBER for cell in row)
    if _subdivides(head, start, at):
        return True
    if not labels:  # A row of units has dashes for the columns that have none.
        return all(row[place].strip() in "-–" and place in head.value_columns(at) for place in places)

    above = head.labels(start, at)
    if [header_key(cell) for cell in row] == [header_key(label) for label in above]:
        return False
    if all(_UNIT.fullmatch(row[place].strip()) or cell_type(row[place]) is CellType.PLACEHOLDER for place in places):
        return True
    is_one_word_repeated = len(places) > 2 and len({header_key(row[place]) for place in places[1:]}) == 1
    if labels == 1 or is_one_word_repeated:
        return False

    first_column = min((place for other in head.body(at) for place in filled(other)), default=0)
    names_a_bare_column = any(place > first_column and not cell_at(above, place) for place in places)
    tells_labels_apart = _repeats(head.labels(start, at + 1)) < _repeats(above)
    if names_a_bare_column or tells_labels_apart:
        return True
    return head.labels_values(at) and (places[0] > first_column or _is_all_labels(head, at))


def _is_all_labels(head: FirstRows, at: int) -> bool:
    """Nothing in it is a code, or comes again in its column, as something in a data row would."""
    cells = {place: head.rows[at][place].strip() for place in head.filled[at]}
    again = any(cell_at(other, place) == cell for other in head.body(at) for place, cell in cells.items())
    return not again and all(cell_type(cell) is CellType.TEXT and "9" not in shape(cell) for cell in cells.values())


def _repeats(labels: Row) -> int:
    keys = [header_key(label) for label in labels if label.strip()]
    return len(keys) - len(set(keys))
