"""Failures that a user can act on. Each message says what failed, where, and what to do next."""


class SchemagateError(Exception):
    exit_code = 2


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
