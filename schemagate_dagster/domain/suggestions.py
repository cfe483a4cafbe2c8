"""What to do next, as data. The terminal prints it as a command, and the site offers a button or says who can do it."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Suggestion:
    command: str
    """What follows `schemagate`. It holds no text of the sender's."""
    purpose: str = ""

    @property
    def action(self) -> str:
        """The command's name, such as `release`."""
        return self.command.split()[0]

    def line(self, program: str = "schemagate") -> str:
        return f"{program} {self.command}" + (f"   # {self.purpose}" if self.purpose else "")

    def sentence(self) -> str:
        """Such as "To list them: schemagate review"."""
        purpose = self.purpose or "next"
        return f"{purpose[0].upper()}{purpose[1:]}: schemagate {self.command}"


def command_lines(suggestions: Iterable[Suggestion]) -> list[str]:
    """As JSON has them, under `next`."""
    return [f"schemagate {suggestion.command}" for suggestion in suggestions]
