"""Row differences, for a terminal."""

from schemagate_dagster.cli.printing.terminal import print_table, say, shorten
from schemagate_dagster.values.comparing import RowChanges

_MOVES_SHOWN = 10
_PLACES = {"_delivery_id": "delivery", "_sheet": "sheet", "_row_number": "row"}


def print_changes(changes: RowChanges) -> None:
    key = ", ".join(_PLACES.get(name, name) for name in changes.key)
    say(
        f"Rows: {changes.added:,} added, {changes.removed:,} removed, {changes.changed:,} changed, "
        f"{changes.unchanged:,} unchanged.",
        bold=True,
    )
    if changes.by_column:
        say("Changed, by column: " + ", ".join(f"{name} {count:,}" for name, count in changes.by_column.items()))
    if changes.examples:
        print_table(
            ["for example", key, "change"],
            (
                [
                    row.kind,
                    _key(row.key),
                    "\n".join(f"{name}: {_cell(old)} → {_cell(new)}" for name, (old, new) in row.cells.items()),
                ]
                for row in changes.examples
            ),
        )
    if changes.moves:
        say(f"Shapes that moved: {len(changes.moves):,}. In units of their CRS, the largest first:")
        moves = changes.moves[:_MOVES_SHOWN]
        rows = ([_key(move.key), move.field, f"{move.area:.6g}", f"{move.distance:.6g}"] for move in moves)
        print_table([key, "field", "area gained or lost", "centre moved by"], rows)


def _key(key: tuple[str | None, ...]) -> str:
    return ", ".join(shorten(part) if part else "-" for part in key)


def _cell(text: str | None) -> str:
    return "(empty)" if text is None else shorten(text, 40)
