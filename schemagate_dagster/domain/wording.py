"""Phrases that messages share, and the ways in which a sender's text is made safe to show."""

import difflib
import re
from collections.abc import Iterable, Sequence

WORD_JOINER = "\u2060"
"""Invisible, but it breaks up an address or a mention that a renderer would bring to life."""
_HIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(values: Iterable[str], limit: int = 3) -> str:
    quoted = [f"'{value}'" for value in values]
    more = f" and {len(quoted) - limit:,} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + more


def deliveries_named(numbers: Sequence[int]) -> str:
    """Such as `deliveries 2, 5-9`."""
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    named = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)
    return f"{'delivery' if len(numbers) == 1 else 'deliveries'} {named}"


def skip_note(reason: str, count: int) -> str:
    return f"Skipped ({reason}): {counted(count, 'row')}."


def did_you_mean(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence with a space before it, or nothing if no name is close."""
    return "".join(f" Did you mean '{near}'?" for near in difflib.get_close_matches(name, list(known), 1, cutoff))


def name_hint(name: str, known: list[str]) -> str:
    return did_you_mean(name, known).lstrip() or f"Choose from: {listed(known, 20)}."


def visible(text: object) -> str:
    """Characters that would steer a terminal, or hide or reorder text, are spelled out."""
    return _HIDDEN.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text).replace("\r\n", "\n"))


def one_line(text: object, width: int) -> str:
    """It cannot pose as a further line, and holds only what can be printed."""
    line = " ".join(str(text).split())
    printable = "".join(char if char.isprintable() else "\ufffd" for char in line[:width])
    return f"{printable}…" if len(line) > width else printable
