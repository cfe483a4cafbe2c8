"""From local times to instants, around the changes of the clocks.

When clocks go back, an hour comes twice. In a column that is in order, the place where the time steps back parts
the first pass from the second.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import groupby, pairwise
from operator import gt, lt

from schemagate_dagster.engine import Engine, literal
from schemagate_dagster.values.parsing.sql import first, let

Span = list[int]
"""The first and the last `_place` of some rows."""
_HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class Passes:
    """The rows in a repeated hour whose order shows which pass they belong to."""

    earlier: list[Span] = field(default_factory=list)
    later: list[Span] = field(default_factory=list)


def instant_sql(local: str, zone: str) -> str:
    """The TIMESTAMPTZ of a local time, or null if a clock change skips or repeats it."""
    if zone[0] in "+-":  # a fixed offset, as in -08:00
        sign = -1 if zone[0] == "-" else 1
        hours, minutes = map(int, zone[1:].split(":"))
        offset = sign * (hours * 60 + minutes)
        return instant_sql(f"{local} - to_minutes({offset})", "UTC")
    if zone == "UTC":
        return f"make_timestamptz(epoch_us({local}))"
    is_repeated = " OR ".join(f"({other} <> instant AND {_shows_wall_sql(other, zone)})" for other in _both_sql(zone))
    exists = _shows_wall_sql("instant", zone)
    if_unique = first([(f"{exists} AND NOT ({is_repeated})", "instant")])
    return let("wall", local, let("instant", f"timezone({literal(zone)}, wall)", if_unique))


def _shows_wall_sql(instant: str, zone: str) -> str:
    """Whether the zone's clocks show the local time `wall` at this instant."""
    return f"timezone({literal(zone)}, {instant}) = wall"


def _both_sql(zone: str) -> list[str]:
    """The instant of `wall` with the offset of the day before, and with that of the day after."""
    name = literal(zone)
    return [f"timezone({name}, wall + INTERVAL '{hours} hours') - INTERVAL '{hours} hours'" for hours in (-24, 24)]


def repeated_sql(local: str, zone: str, passes: Passes) -> str:
    """The TIMESTAMPTZ of a local time in one of the passes, or null."""

    def is_in(spans: list[Span]) -> str:
        return f"len(list_filter({spans}, lambda span: _place BETWEEN span[1] AND span[2])) > 0"

    earlier, later = _both_sql(zone)
    return let("wall", local, first([(is_in(passes.earlier), earlier), (is_in(passes.later), later)]))


def find_passes(db: Engine, wall_times: str, zone: str) -> Passes | None:
    """`wall_times` is a query of each row's `_place` and its local time `wall`."""
    days = _days_around_changes(db, wall_times, zone)
    if not days:
        return None
    [(rising, in_order, hourly, rows)] = db.execute(_order_sql(wall_times, zone), [days]).fetchall()
    if not in_order or not rows:
        return None
    passes = Passes()
    for places, times in _runs(rows):
        if turn := _turn(times, rising, hourly):
            head, tail = [places[0], places[turn - 1]], [places[turn], places[-1]]
            passes.earlier.append(head if rising else tail)
            passes.later.append(tail if rising else head)
    return passes if passes.earlier else None


def _days_around_changes(db: Engine, wall_times: str, zone: str) -> list[date]:
    """Time zones are slow, so they are first asked about whole days."""
    earlier, later = _both_sql(zone)
    days = f"SELECT DISTINCT date_trunc('day', wall)::TIMESTAMP AS wall FROM ({wall_times})"
    around = f"SELECT wall::DATE + unnest([-1, 0, 1]) FROM ({days}) WHERE {earlier} < {later}"
    return [day for (day,) in db.execute(around).fetchall()]


def _order_sql(wall_times: str, zone: str) -> str:
    """Whether the times rise, are in order and are hourly, and the rows of the repeated hours. Its parameter is the
    days on which to look for those.
    """
    earlier, later = _both_sql(zone)
    comes_twice = f"{earlier} < {later} AND {_shows_wall_sql(earlier, zone)} AND {_shows_wall_sql(later, zone)}"
    marked = f"""
        SELECT *, CASE WHEN list_contains(?::DATE[], wall::DATE) THEN {comes_twice} ELSE false END AS twice
        FROM ({wall_times}) WHERE wall IS NOT NULL"""
    steps = """
        SELECT *, lag(wall) OVER file AS before, row_number() OVER file AS nth,
            twice AND lag(twice) OVER file AND year(wall) = year(before) AS inside
        FROM marked WINDOW file AS (ORDER BY _place)"""
    ends = "SELECT arg_min(wall, nth) AS opening, arg_max(wall, nth) AS closing FROM steps"

    rising = "any_value(opening < closing)"
    goes_on = "wall = before OR (before < wall) = (opening < closing)"
    starts_again = "before = closing AND wall = opening"  # as when one meter's series follows another's
    in_order = f"bool_and({goes_on} OR {starts_again}) AND any_value(opening <> closing)"
    hourly = f"min(abs(epoch(wall) - epoch(before))) = {_HOUR.total_seconds()}"
    repeated_rows = "SELECT list((nth, _place, wall) ORDER BY nth) FROM steps WHERE twice"
    return f"""
        WITH marked AS ({marked}), steps AS MATERIALIZED ({steps}), ends AS ({ends})
        SELECT {rising}, {in_order}, {hourly}, ({repeated_rows})
        FROM steps, ends WHERE NOT inside AND before IS NOT NULL"""


def _runs(rows: list[tuple[int, int, datetime]]) -> Iterator[tuple[list[int], list[datetime]]]:
    """The places and times of each unbroken run of rows in one year's repeated hour."""
    numbered = ((nth - at, place, time) for at, (nth, place, time) in enumerate(rows))
    for _, group in groupby(numbered, key=lambda row: (row[0], row[2].year)):
        run = list(group)
        yield [place for _, place, _ in run], [time for _, _, time in run]


def _turn(times: list[datetime], rising: bool, hourly: bool) -> int | None:
    """Where in a run the other pass begins, if only one place can be meant."""
    if hourly and len(times) == 2 and times[0] == times[1]:
        return 1
    goes_back = gt if rising else lt
    turns = [at for at, (before, time) in enumerate(pairwise(times), 1) if goes_back(before, time)]
    return turns[0] if len(turns) == 1 else None
