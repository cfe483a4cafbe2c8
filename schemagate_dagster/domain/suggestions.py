"""What to do next, as data. The terminal prints it as a command, and the site offers a button or says who can do it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

_GLOBAL_OPTIONS = ("--actor", "-C")
"""They come before the command's name, each with a value."""
_WORD = re.compile(r"'[^']*'|\S+")
_PLACEHOLDERS = ("FEED", "NAME", "ID", "DATE")


@dataclass(frozen=True)
class Suggestion:
    command: str
    """What follows `schemagate`. It holds no text of the sender's."""
    purpose: str = ""

    @property
    def action(self) -> str:
        """The command's name, such as `release`."""
        return self._words[0]

    @property
    def number(self) -> int | None:
        """Of the spec or the delivery that it is about. If it names several, the first."""
        return next(iter(self.numbers), None)

    @property
    def numbers(self) -> list[int]:
        return [
            int(word)
            for before, word in pairwise(self._words)
            if word.isdecimal() and (before in ("--spec", "--delivery") or not before.startswith("-"))
        ]

    @property
    def feed(self) -> str | None:
        return self.option("--feed")

    def has(self, option: str) -> bool:
        return option in self._words

    def option(self, option: str) -> str | None:
        """None also where the reader is to fill it in."""
        value = dict(pairwise(self._words)).get(option)
        return None if value in _PLACEHOLDERS else value

    @property
    def _words(self) -> list[str]:
        words = [word.strip("'") for word in _WORD.findall(self.command)]
        return words[2:] if words[0] in _GLOBAL_OPTIONS else words

    def line(self, program: str = "schemagate") -> str:
        return f"{program} {self.command}" + (f"   # {self.purpose}" if self.purpose else "")

    def sentence(self) -> str:
        """Such as "To list them: schemagate review"."""
        purpose = self.purpose or "next"
        return f"{purpose[0].upper()}{purpose[1:]}: schemagate {self.command}"


def command_lines(suggestions: Iterable[Suggestion]) -> list[str]:
    """As JSON has them, under `next`."""
    return [f"schemagate {suggestion.command}" for suggestion in suggestions]
