"""Failures that a user can act on. Each message says what failed, where, and what to do next."""

from schemagate_dagster.domain.suggestions import Suggestion


class SchemagateError(Exception):
    """The class is the kind of failure. `message` says what failed and holds no command: those are in `next_steps`."""

    exit_code = 2

    def __init__(self, message: str = "", *next_steps: Suggestion) -> None:
        super().__init__(message, *next_steps)
        self.message = message
        self.next_steps = next_steps

    def __str__(self) -> str:
        """As a terminal or a log shows it."""
        advice = "\n".join(step.sentence() for step in self.next_steps)
        return f"{self.message} {advice}" if advice else str(self.message)


class Invalid(SchemagateError):
    """A setting, a YAML file or an argument is wrong."""


class Refused(SchemagateError):
    """The approval rules or the gate forbid it."""


class Unreadable(SchemagateError):
    """A file holds no table that can be read."""


class Unavailable(SchemagateError):
    """A lock, a database or a service is out of reach. Trying again can help."""


class Tampered(SchemagateError):
    """The audit log, or a file that it names, is not as it was written."""


class NotFound(SchemagateError):
    exit_code = 4


class MissingExtra(SchemagateError):
    def __init__(self, extra: str, purpose: str) -> None:
        super().__init__(
            f"{purpose} needs the '{extra}' extra. In a clone of schemagate, run: pip install '.[{extra}]'"
        )
