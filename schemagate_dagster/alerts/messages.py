"""Alerts as one message in plain text, in which a sender's text stays text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

from schemagate_dagster.domain.alerting import DIGEST_TOPICS, Topic
from schemagate_dagster.domain.wording import WORD_JOINER, counted, one_line

# A message is read at a glance, and leads to the site for the rest.
_MOST_ALERTS = 20
_MOST_DETAILS = 4
_MOST_FEEDS = 3
_WIDTH = 400
_NOUNS: dict[Topic, tuple[str, str]] = {
    "audit": ("audit fault", "audit faults"),
    "failure": ("failure", "failures"),
    "hold": ("held file", "held files"),
    "unreadable": ("unreadable file", "unreadable files"),
    "late": ("late file", "late files"),
    "approval": ("spec to decide", "specs to decide"),
    "warning": ("file with warnings", "files with warnings"),
    "additive": ("file with new columns", "files with new columns"),
}
# Chat services find mentions and addresses even in escaped text. An invisible joiner breaks them up.
_LIVE = re.compile(r"(?<=[<@])(?=\S)|(?<=:)(?=//)|(?<=www)(?=\.)|(?<=\])(?=\()", re.IGNORECASE)


@dataclass(frozen=True)
class Alert:
    topic: Topic
    feed: str | None
    summary: str
    details: Sequence[str] = ()
    commands: Sequence[str] = ()
    """Unlike the summary and details, these hold no text of the sender's."""
    owner: str | None = None


@dataclass(frozen=True)
class Message:
    title: str
    body: str
    is_urgent: bool = False
    shorter: Sequence[str] = ()
    """Bodies that show ever fewer alerts and count the rest."""

    def within(self, room: int) -> str:
        """The fullest body that fits beside the title, or else the shortest."""
        bodies = [self.body, *self.shorter]
        return next((body for body in bodies if len(self.title) + len(body) <= room), bodies[-1])


def compose(project: str, alerts: Sequence[Alert], site: str | None = None) -> Message:
    """Gravest first. The title holds no text of a sender's, since services treat titles in many ways."""
    alerts = sorted(alerts, key=lambda alert: get_args(Topic).index(alert.topic))
    is_digest = all(alert.topic in DIGEST_TOPICS for alert in alerts)
    counts = (counted(count, *_NOUNS[topic]) for topic, count in Counter(a.topic for a in alerts).items())
    feeds = list(dict.fromkeys(alert.feed for alert in alerts if alert.feed))
    subject = ", ".join(counts)
    if len(feeds) > _MOST_FEEDS:
        subject += f" in {len(feeds):,} feeds"
    elif feeds:
        subject += f" in {', '.join(feeds)}"
    if is_digest:
        subject = f"Daily digest: {subject}"
    title = f"[schemagate {inert(project)}] {subject}"
    most = min(len(alerts), _MOST_ALERTS)
    shorter = [_body(alerts, shown, site) for shown in range(most - 1, 0, -1)]
    return Message(title, _body(alerts, most, site), not is_digest, shorter)


def inert(text: str) -> str:
    """One line, which can mention nobody."""
    return _LIVE.sub(WORD_JOINER, one_line(text, _WIDTH))


def _body(alerts: Sequence[Alert], shown: int, site: str | None) -> str:
    parts = ["\n".join(_lines(alert)) for alert in alerts[:shown]]
    if rest := Counter(alert.feed or "the project" for alert in alerts[shown:]):
        named = ", ".join(f"{feed} ({count:,})" for feed, count in rest.most_common(_MOST_ALERTS))
        if len(rest) > _MOST_ALERTS:
            named += " and others"
        parts.append(f"{rest.total():,} more, in {named}.")
    if site:
        parts.append(site)
    return "\n\n".join(parts)


def _lines(alert: Alert) -> Iterator[str]:
    owner = f" (owner: {alert.owner})" if alert.owner else ""
    yield f"{alert.feed or 'The project'}{owner}: {inert(alert.summary)}"
    yield from (f"- {inert(detail)}" for detail in alert.details[:_MOST_DETAILS])
    if len(alert.details) > _MOST_DETAILS:
        yield f"- and {len(alert.details) - _MOST_DETAILS:,} more"
    yield from (f"Next: {command}" for command in alert.commands)
