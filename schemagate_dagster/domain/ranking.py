"""The order of a feed's deliveries: which are repeats, which hide others, and whose place is in doubt."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, timedelta

from schemagate_dagster.domain.dating import Period
from schemagate_dagster.domain.feed import Feed
from schemagate_dagster.domain.findings import Finding, Severity
from schemagate_dagster.domain.spec import LoadMode
from schemagate_dagster.domain.state import Delivery, FeedState

HIDING = ("snapshot", "period")
_RECENT = 5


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


def rivals(delivery: Delivery, others: Iterable[Delivery], mode: LoadMode) -> list[Delivery]:
    """The others for the same date. Undated snapshots simply follow one another, and a replacement has its place."""
    if (mode == "period" or (mode == "snapshot" and delivery.period)) and not (delivery.replaces and delivery.taken):
        return [d for d in others if _same_period(d, delivery)]
    return []


def second_file(delivery: Delivery, others: Iterable[Delivery], mode: LoadMode, feed: Feed) -> Iterator[Finding]:
    if feed.same_date == "ask" and (same_date := rivals(delivery, others, mode)):
        first = same_date[-1]
        yield _hold(
            "second-file",
            f"Delivery {first.number} ({first.file}) already covers {delivery.period or delivery.day}.",
            "one file for a date",
            "a second one",
            "It is either a correction of the first file or a further part of it.",
        )


def doubts_of_order(
    state: FeedState, delivery: Delivery, accepted: Sequence[Delivery], mode: LoadMode, feed: Feed
) -> Iterator[Finding]:
    """`accepted` leaves out this delivery and the one that it replaces."""
    recent = accepted[-_RECENT:]
    is_undated = not (delivery.period or (delivery.replaces and delivery.taken))
    if is_undated and len(recent) > 1 and sum(bool(d.period) for d in recent) > len(recent) / 2:
        yield _hold(
            "undated",
            "No date could be read from the file's name, although this feed's files usually have one.",
            f"a name like {next(d.file for d in reversed(recent) if d.period)}",
            delivery.file,
            "Taken as today's, it would outrank every earlier file.",
        )
    if delivery.day > delivery.arrived.date() + timedelta(feed.future_days):
        yield _hold(
            "future-date",
            f"The file is dated {delivery.period}, long after it arrived.",
            f"a date within {feed.future_days} days of {delivery.arrived.date()}",
            str(delivery.period),
            "A typing error in the name would let it outrank every file until then.",
        )
    yield from _known_bytes(state, delivery, accepted, mode)


def _known_bytes(
    state: FeedState, delivery: Delivery, accepted: Sequence[Delivery], mode: LoadMode
) -> Iterator[Finding]:
    twins = [d for d in state.deliveries.values() if d.content_hash == delivery.content_hash]
    twins = [d for d in twins if d is not delivery and d.number != delivery.replaces]
    standing = {d.number for d in accepted}
    doubled = [d for d in twins if d.number in standing and any(v.counts.loaded for v in d.verdicts.values())]
    given_up = [d for d in twins[-1:] if d.dismissed or d.retracted]
    for twin in (doubled if mode in ("append", "period") else [])[:1] or given_up:
        yield _hold(
            "known-file",
            f"These are the same bytes as delivery {twin.number} ({twin.file}), which is {state.status(twin)}.",
            "new content under a new date",
            "a known file",
            "The sender attached an old file again.",
        )


def _same_period(one: Delivery, other: Delivery) -> bool:
    return (one.period or Period(one.day, "day")) == (other.period or Period(other.day, "day"))


def _hold(kind: str, summary: str, expected: str, seen: str, cause: str) -> Finding:
    return Finding(kind=kind, severity=Severity.VALUES, summary=summary, expected=expected, seen=seen, cause=cause)
