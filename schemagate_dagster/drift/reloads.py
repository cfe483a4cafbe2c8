"""Finds rows that an appending feed has already loaded. Sketches say which earlier files are worth opening."""

from collections.abc import Iterator, Sequence

from schemagate_dagster.domain.findings import ALREADY_LOADED, Example, Finding, Severity
from schemagate_dagster.domain.thresholds import DriftSettings
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.drift.baseline import EXAMPLES, Observed
from schemagate_dagster.drift.sketch import hashes, row_hash, short
from schemagate_dagster.drift.wording import percent
from schemagate_dagster.engine import Engine, identifier, parquet

_MOST_FILES = 100
_MUCH_LARGER = 4
_HABIT = 3
"""After so many accepted deliveries in a row that repeat rows, it is what the feed does."""


def already_loaded(
    db: Engine, current: Observed, history: Sequence[Observed], recent: Sequence[Observed], settings: DriftSettings
) -> Iterator[Finding]:
    candidates = {seen.delivery: seen for seen in recent if _sketch_is_blind(current, seen)}
    if _known_share(current, history) >= settings.already_loaded / 3:
        candidates |= {seen.delivery: seen for seen in _sharing_rows(db, current, history)}
    matches = [query for seen in candidates.values() if (query := _matches(current, seen))]
    if not matches:
        return
    [(count, sources, first)] = db.execute(f"""
        SELECT count(*), list(DISTINCT source), min((_sheet, _row_number, source), {EXAMPLES})
        FROM (SELECT _sheet, _row_number, max(source) AS source FROM ({" UNION ALL ".join(matches)}) GROUP BY ALL)
    """).fetchall()
    if count < settings.already_loaded * current.rows:
        return
    numbers = ", ".join(map(str, sorted(sources)[:5])) + (" and others" if len(sources) > 5 else "")
    yield Finding(
        kind=ALREADY_LOADED,
        severity=Severity.WARNING if _is_habit(history, recent, settings) else Severity.VALUES,
        summary=f"{count:,} of {counted(current.rows, 'row')} equal rows that are already loaded.",
        expected="new rows, because this feed appends",
        seen=f"{percent(count / current.rows)} are in {'deliveries' if len(sources) > 1 else 'delivery'} {numbers}",
        examples=tuple(Example(sheet=sheet, row=row, value=f"in delivery {source}") for sheet, row, source in first),
        cause="An earlier file was sent again under another name. If each file repeats the earlier ones, "
        "the feed should load by snapshot or upsert.",
    )


def _sketch_is_blind(current: Observed, seen: Observed) -> bool:
    """A sketch says little about a small part of its rows, and nothing about other fields or another load mode."""
    other_fields = seen.measured.fields.keys() != current.measured.fields.keys()
    return other_fields or not seen.sketch or seen.rows > _MUCH_LARGER * current.rows


def _known_share(current: Observed, others: Sequence[Observed]) -> float:
    own = hashes(current.sketch)
    # A match across the border of two hashes is as rare as a collision, and as harmless.
    known = " ".join(seen.sketch for seen in others if seen.delivery != current.delivery)
    return sum(value in known for value in own) / len(own) if own else 0


def _is_habit(history: Sequence[Observed], recent: Sequence[Observed], settings: DriftSettings) -> bool:
    return len(recent) >= _HABIT and all(
        _known_share(seen, [other for other in history if other.rank < seen.rank]) >= settings.already_loaded / 2
        for seen in recent[-_HABIT:]
    )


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
    """SQL for the current rows that equal one of `seen` in the fields that both fill."""
    own, other = parquet(current.typed()), parquet(seen.typed())
    fields = current.measured.fields.keys() & seen.measured.fields.keys()
    if 2 * len(fields) <= len(current.measured.fields):
        return None
    row = f"hash({', '.join(f'{identifier(name)}::VARCHAR' for name in sorted(fields))})"
    return (
        f"SELECT _sheet, _row_number, {seen.delivery} AS source FROM {own} WHERE {row} IN (SELECT {row} FROM {other})"
    )
