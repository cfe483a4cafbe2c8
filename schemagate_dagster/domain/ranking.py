"""The order of a feed's deliveries: which are repeats, which hide others, and whose place is in doubt."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, timedelta
from difflib import SequenceMatcher
from itertools import groupby, pairwise

from schemagate_dagster.domain.dating import Grain, Period, period_in
from schemagate_dagster.domain.feed import Feed
from schemagate_dagster.domain.file_names import clues_in
from schemagate_dagster.domain.findings import Finding, Severity
from schemagate_dagster.domain.spec import LoadMode
from schemagate_dagster.domain.state import Delivery, FeedState

HIDING = ("snapshot", "period")
"""The modes in which a file hides earlier ones."""
_RECENT = 5
"""So many of a feed's last files say whether it dates them: enough that one odd name does not."""
_FISCAL_LEAD = timedelta(366)
"""A fiscal year may be named for the year in which it ends."""


def repeated(
    state: FeedState, content_hash: str, period: Period | None, today: date, mode: LoadMode
) -> Delivery | None:
    """The delivery that these bytes repeat, unless sending them again would undo a file that came between."""
    same = [d for d in state.deliveries.values() if d.content_hash == content_hash and d.period == period]
    if not same or mode not in ("snapshot", "upsert") or not same[-1].is_live:
        return same[-1] if same else None
    day = period.start if period else today
    between = (d for d in state.deliveries.values() if same[-1].rank < d.rank and d.day <= day)
    overtaken = any(d.content_hash != content_hash and not (d.dismissed or d.retracted) for d in between)
    return None if overtaken else same[-1]


def unhidden(live: Iterable[Delivery], mode_of: Callable[[Delivery], LoadMode]) -> list[Delivery]:
    """In order of rank."""
    shown: list[Delivery] = []
    for delivery in sorted(live, key=lambda d: d.rank):
        if (mode := mode_of(delivery)) in HIDING:
            shown = [d for d in shown if not _covers(delivery, d, mode)]
        shown.append(delivery)
    return shown


def hides(one: Delivery, other: Delivery, mode: LoadMode) -> bool:
    """A snapshot hides all that came before it, a period what came before it for that period. `mode` is `one`'s."""
    return other.rank < one.rank and _covers(one, other, mode)


def _covers(later: Delivery, earlier: Delivery, mode: LoadMode) -> bool:
    if mode == "snapshot":
        return not (later.part and earlier.day == later.day)
    return mode == "period" and not later.part and _same_period(earlier, later)


def same_date(delivery: Delivery, others: Iterable[Delivery], mode: LoadMode) -> list[Delivery]:
    """The others for the same date. Undated snapshots simply follow one another, and a replacement has its place."""
    if (mode == "period" or (mode == "snapshot" and delivery.period)) and not (delivery.replaces and delivery.taken):
        return [d for d in others if _same_period(d, delivery)]
    return []


def current_parts(delivery: Delivery, others: Iterable[Delivery], mode: LoadMode) -> list[Delivery]:
    """The parts that its date consists of now."""
    return unhidden(same_date(delivery, others, mode), lambda _: mode)


def second_file(
    delivery: Delivery, others: Iterable[Delivery], mode: LoadMode, feed: Feed, resembles: int | None = None
) -> Iterator[Finding]:
    parts = current_parts(delivery, others, mode)
    # Replacing is not left to a setting where it would hide several parts, or where the period's length is inferred.
    is_plain = len(parts) == 1 and (delivery.dated_by != "rows" or feed.period)
    if not parts or feed.same_date == "add" or (feed.same_date == "replace" and is_plain):
        return
    names, when = [f"{d.number} ({d.file})" for d in parts], delivery.period or delivery.day
    if len(parts) == 1:
        summary = f"Delivery {names[0]} already covers {when}."
        cause = "It is either a correction of the first file or a further part of it."
    else:
        summary = f"Deliveries {', '.join(names)} already cover {when}."
        summary += f" The file resembles delivery {resembles}." if resembles else ""
        cause = "It is a correction of one part, a further part, or the whole."
    if delivery.dated_by:
        cause += f" It is dated {delivery.origin_of_date}."
    if delivery.dated_by == "rows" and not feed.period:
        cause += " If each file is for a shorter time, set the feed's period."
    yield _hold("second-file", summary, "one file for a date", "a second one", cause)


def comparable(
    delivery: Delivery, accepted: Sequence[Delivery], mode: LoadMode, resembles: int | None
) -> list[Delivery]:
    """Those to compare it with. Of a date that came in parts, that is the one part that is most like it."""
    if mode not in HIDING:
        return list(accepted)
    siblings = current_parts(delivery, accepted, mode)
    kept = []
    for _, group in groupby(accepted, lambda d: d.period or d.number):
        same = list(group)
        if delivery.period and same[0].period == delivery.period:
            kept += [d for d in same if d.number == resembles]
        elif any(d.part for d in same):
            parts = list(enumerate(unhidden(same, lambda _: mode)))
            # Where names do not tell, parts are taken to come in the same order each time.
            _, likest = max(parts, key=lambda p: (_likeness(delivery, p[1]), -abs(p[0] - len(siblings))))
            kept.append(likest)
        else:
            kept += same
    return kept


def _likeness(one: Delivery, other: Delivery) -> float:
    return SequenceMatcher(None, one.file.lower(), other.file.lower()).ratio()


def mostly_dated(accepted: Sequence[Delivery]) -> bool:
    recent = accepted[-_RECENT:]
    return sum(bool(d.period) for d in recent) > len(recent) / 2


def usual_grain(accepted: Sequence[Delivery]) -> Grain | None:
    return next((d.period.grain for d in reversed(accepted) if d.period), None)


def doubts_of_order(
    state: FeedState, delivery: Delivery, accepted: Sequence[Delivery], mode: LoadMode, feed: Feed
) -> Iterator[Finding]:
    """`accepted` leaves out this delivery and the one that it replaces."""
    if not (delivery.period or (delivery.replaces and delivery.taken)):
        yield from [*_undated(delivery, accepted[-_RECENT:], mode, feed)] or _out_of_order(state, delivery, mode)
    lead = _FISCAL_LEAD if delivery.period and delivery.period.label else timedelta()
    if delivery.day > delivery.arrived.date() + timedelta(feed.future_days) + lead:
        dated = f"{delivery.period} {delivery.origin_of_date}".strip()
        yield _hold(
            "future-date",
            f"The file is dated {dated}, long after it arrived.",
            f"a date within {feed.future_days} days of {delivery.arrived.date()}",
            str(delivery.period),
            "A typing error in the name would let it outrank every file until then.",
        )
    yield from _known_bytes(state, delivery, accepted, mode)


def _undated(delivery: Delivery, recent: Sequence[Delivery], mode: LoadMode, feed: Feed) -> Iterator[Finding]:
    dated = [d for d in recent if d.period]
    if mode == "append":
        # Rank changes no row here, so a month that is spelled in a new way is no reason to hold.
        dated = [d for d in dated if d.dated_by == "person" or period_in(d.file, feed.date_pattern)]
    if mode == "period":
        yield _hold(
            "undated",
            "No period was found in the file's name or in its rows.",
            f"a name with a period, or most values of {feed.date_field or 'each date field'} in one period",
            delivery.file,
            "The feed's date_pattern can say how names are written, its date_field which field dates a row, "
            "and its period how long a time one file is for.",
        )
    elif len(recent) > 1 and len(dated) > len(recent) / 2:
        yield _hold(
            "undated",
            "No date could be read from the file's name, although this feed's files usually have one.",
            f"a name like {dated[-1].file}",
            delivery.file,
            "Taken as today's, it would outrank every earlier file.",
        )


def _out_of_order(state: FeedState, delivery: Delivery, mode: LoadMode) -> Iterator[Finding]:
    """Names such as `Apr-24` give no date, so an archive of them would rank in the order in which it was copied."""
    if mode not in ("upsert", "snapshot") or not _year_and_month(delivery):
        return
    today = delivery.arrived.date()
    batch = [d for d in state.deliveries.values() if d.arrived.date() == today and not (d.period or d.dismissed)]
    named = [(month, d.file) for d in batch if not d.retracted and (month := _year_and_month(d))]
    if any(year > today.year % 100 for (year, _), _ in named):
        return  # the numbers are days
    for (month, name), (next_month, next_name) in pairwise(named):
        if next_month < month:
            yield _hold(
                "undated",
                f"No date could be read from the file's name, and {next_name} came after {name}, "
                "although it seems older. Set the feed's date_pattern or date_field to date them all.",
                "a name with a year of four digits",
                delivery.file,
                "Undated files rank by their arrival, so older rows would take the place of newer ones.",
            )
            return


def _year_and_month(delivery: Delivery) -> tuple[int, int] | None:
    clues = clues_in(delivery.file)
    return (clues.beside_month, min(clues.months)) if clues.beside_month and len(clues.months) == 1 else None


def _known_bytes(
    state: FeedState, delivery: Delivery, accepted: Sequence[Delivery], mode: LoadMode
) -> Iterator[Finding]:
    copies = [d for d in state.deliveries.values() if d.content_hash == delivery.content_hash]
    copies = [d for d in copies if d is not delivery and d.number != delivery.replaces]
    accepted_numbers = {d.number for d in accepted}
    doubled = [d for d in copies if d.number in accepted_numbers and any(v.counts.loaded for v in d.verdicts.values())]
    given_up = [d for d in copies[-1:] if d.dismissed or d.retracted]
    would_count_twice = doubled[:1] if mode in ("append", "period") else []
    for copy in would_count_twice or given_up:
        yield _hold(
            "known-file",
            f"These are the same bytes as delivery {copy.number} ({copy.file}), which is {state.status(copy)}.",
            "new content under a new date",
            "a known file",
            "The sender attached an old file again.",
        )


def _same_period(one: Delivery, other: Delivery) -> bool:
    return (one.period or Period(one.day, "day")) == (other.period or Period(other.day, "day"))


def _hold(kind: str, summary: str, expected: str, seen: str, cause: str) -> Finding:
    return Finding(kind=kind, severity=Severity.VALUES, summary=summary, expected=expected, seen=seen, cause=cause)
