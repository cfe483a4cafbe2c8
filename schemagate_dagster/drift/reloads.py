"""Finds rows that are already loaded, and would count twice. Sketches say which earlier files are worth opening."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from schemagate_dagster.domain.findings import ALREADY_LOADED, Example, Finding, Severity
from schemagate_dagster.domain.thresholds import DriftSettings
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.drift.baseline import Observed
from schemagate_dagster.drift.measures import DATES
from schemagate_dagster.drift.sketch import hashes, row_hash, short
from schemagate_dagster.drift.stats import is_majority
from schemagate_dagster.drift.wording import EXAMPLES, percent
from schemagate_dagster.engine import Engine, identifier, parquet

_MOST_FILES = 100
"""So many earlier files are opened at most, which bounds the cost."""
_MUCH_LARGER = 4
"""A file with so many times the rows may have none of this one's in its sketch."""
_REPEATING_DELIVERIES = 3
"""After so many accepted deliveries in a row that repeat rows, it is what the feed does."""
_SMALL_FILE = 100_000
"""Up to so many rows, a file is compared with the last one if their dates overlap: a sketch misses a few rows."""
_SKETCH_ALLOWANCE = 0.5
"""Sketches of files of different sizes understate what those share, so this part of the limit will do."""
_SUMS_SHOWN, _SOURCES_SHOWN = 3, 5


@dataclass(frozen=True)
class _Repeats:
    """The rows of a delivery that others hold too."""

    rows: int
    sources: list[int]
    examples: tuple[Example, ...]
    sums: dict[str, float]

    def finding(self, current: Observed, holds: bool, expected: str, cause: str) -> Finding:
        numbers = ", ".join(map(str, self.sources[:_SOURCES_SHOWN]))
        if len(self.sources) > _SOURCES_SHOWN:
            numbers += " and others"
        deliveries = "deliveries" if len(self.sources) > 1 else "delivery"
        sums = [f"{total:,.2f} in {name}" for name, total in self.sums.items()]
        worth = f" They add up to {' and '.join(sums)}." if sums else ""
        return Finding(
            kind=ALREADY_LOADED,
            severity=Severity.VALUES if holds else Severity.WARNING,
            summary=f"{self.rows:,} of {counted(current.rows, 'row')} equal rows that are already loaded.{worth}",
            expected=expected,
            seen=f"{percent(self.rows / current.rows)} are in {deliveries} {numbers}",
            examples=self.examples,
            cause=cause,
        )


def already_loaded(
    db: Engine, current: Observed, history: Sequence[Observed], recent: Sequence[Observed], settings: DriftSettings
) -> Iterator[Finding]:
    """In a feed that appends."""
    candidates = {seen.delivery: seen for seen in recent if _sketch_may_miss(current, seen)}
    if current.rows <= _SMALL_FILE:
        candidates |= {seen.delivery: seen for seen in recent[-1:] if _share_dates(current, seen)}
    if _known_share(current, history):
        candidates |= {seen.delivery: seen for seen in _sharing_rows(db, current, history)}
    if not (repeats := _repeats(db, current, list(candidates.values()))):
        return
    are_many = repeats.rows >= settings.already_loaded * current.rows
    if are_many or _has_dates(current):
        cause = "An earlier file was sent again under another name. If each file repeats the earlier ones, "
        cause += "the feed should load by snapshot or upsert."
        holds = are_many and not _usually_repeats(history, recent, settings)
        yield repeats.finding(current, holds, "new rows, because this feed appends", cause)


def in_other_files(
    db: Engine, current: Observed, beside: Sequence[Observed], exclusive: Collection[int], settings: DriftSettings
) -> Iterator[Finding]:
    """Where files hide one another: `beside` are those that would show together with this one.

    A row of an `exclusive` delivery has no place in another. In the rest, it may be an item that each period lists.
    """
    if not (repeats := _repeats(db, current, beside)):
        return
    are_many = repeats.rows >= settings.already_loaded * current.rows
    is_copy = any(repeats.rows == current.rows == seen.rows for seen in beside if seen.delivery in repeats.sources)
    if is_copy or any(source in exclusive for source in repeats.sources):
        cause = "The files' extracts overlap, or an earlier file was saved again under a new name."
        yield repeats.finding(current, are_many, "rows that no other file holds", cause)


def likeness(db: Engine, current: Observed, other: Observed, key: Sequence[str]) -> float:
    """The share of the longer file's rows that both have. A correction changes numbers, so those do not count."""
    fields = current.measured.fields
    identifying = key or [name for name, field in fields.items() if field.type != "number"] or list(fields)
    names = [name for name in identifying if name in fields and name in other.measured.fields]
    if not names:
        return 0
    own = f"SELECT {_row(names)} FROM {parquet(current.typed())}"
    theirs = f"SELECT {_row(names)} FROM {parquet(other.typed())}"
    [(shared,)] = db.execute(f"SELECT count(*) FROM ({own} INTERSECT ALL {theirs})").fetchall()
    return float(shared / max(current.rows, other.rows))


def _repeats(db: Engine, current: Observed, others: Sequence[Observed]) -> _Repeats | None:
    if not (matches := [query for seen in others if (query := _matches(current, seen))]):
        return None
    amounts = [name for name, field in current.measured.fields.items() if field.type == "number"][:_SUMS_SHOWN]
    sums = "".join(f", sum({identifier(name)}::DOUBLE)" for name in amounts)
    [(count, sources, first, *totals)] = db.execute(f"""
        WITH matched AS (SELECT *, greatest({", ".join(matches)}) AS _source FROM {parquet(current.typed())})
        SELECT count(*), list(DISTINCT _source), min((_sheet, _row_number, _source), {EXAMPLES}){sums}
        FROM matched WHERE _source IS NOT NULL
    """).fetchall()
    if not count:
        return None
    examples = tuple(Example(sheet=sheet, row=row, value=f"in delivery {source}") for sheet, row, source in first)
    by_name = {name: total for name, total in zip(amounts, totals, strict=True) if total is not None}
    return _Repeats(count, sorted(sources), examples, by_name)


def _has_dates(current: Observed) -> bool:
    """Without one, a few equal rows are ordinary: the same rent is paid each month."""
    return any(field.type in DATES and field.filled for field in current.measured.fields.values())


def _share_dates(one: Observed, other: Observed) -> bool:
    own, theirs = _date_deciles(one), _date_deciles(other)
    spans = [(own[name], theirs[name]) for name in own if name in theirs]
    return bool(spans) and all(a[0] <= b[-1] and b[0] <= a[-1] for a, b in spans)


def _date_deciles(seen: Observed) -> dict[str, tuple[int, ...]]:
    return {name: field.dates.deciles for name, field in seen.measured.fields.items() if field.dates}


def _sketch_may_miss(current: Observed, seen: Observed) -> bool:
    """A sketch says little about a small part of its rows, and nothing about other fields or another load mode."""
    other_fields = seen.measured.fields.keys() != current.measured.fields.keys()
    return other_fields or not seen.sketch or seen.rows > _MUCH_LARGER * current.rows


def _known_share(current: Observed, others: Sequence[Observed]) -> float:
    own = hashes(current.sketch)
    # A match across the border of two hashes is as rare as a collision, and as harmless.
    known = " ".join(seen.sketch for seen in others if seen.delivery != current.delivery)
    return sum(value in known for value in own) / len(own) if own else 0


def _usually_repeats(history: Sequence[Observed], recent: Sequence[Observed], settings: DriftSettings) -> bool:
    def repeated(seen: Observed) -> bool:
        before = [other for other in history if other.rank < seen.rank]
        return _known_share(seen, before) >= _SKETCH_ALLOWANCE * settings.already_loaded

    return len(recent) >= _REPEATING_DELIVERIES and all(map(repeated, recent[-_REPEATING_DELIVERIES:]))


def _sharing_rows(db: Engine, current: Observed, history: Sequence[Observed]) -> list[Observed]:
    """The deliveries whose sketches name a row of the current one, those that name most first."""
    known = ",".join({value for seen in history for value in hashes(seen.sketch)})
    query = f"""
        SELECT unnest(string_split(?, ',')) INTERSECT
        SELECT {short(row_hash(current.measured.fields))} FROM {parquet(current.typed())}"""
    found = {value for (value,) in db.execute(query, [known]).fetchall()}
    shared = [(len(hashes(seen.sketch) & found), seen) for seen in reversed(history)]
    return [seen for count, seen in sorted(shared, key=lambda pair: -pair[0])[:_MOST_FILES] if count]


def _matches(current: Observed, seen: Observed) -> str | None:
    """SQL for the number of `seen`, if a row equals one of its own in the fields that both fill."""
    fields = current.measured.fields.keys() & seen.measured.fields.keys()
    if not is_majority([name in fields for name in current.measured.fields]):
        return None
    row = _row(fields)
    return f"CASE WHEN {row} IN (SELECT {row} FROM {parquet(seen.typed())}) THEN {seen.delivery} END"


def _row(fields: Collection[str]) -> str:
    cells = ", ".join(f"{identifier(name)}::VARCHAR" for name in sorted(fields))
    return f"hash({cells})"
