"""One file's reading: how it is to be read, its limits and its scratch folder."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from schemagate_dagster.domain.corrections import Edit
from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.layout import Limits, Reading
from schemagate_dagster.engine import Engine

Row = Sequence[str]


class Span(NamedTuple):
    """Merged cells, from 0 and with both ends."""

    top: int
    left: int
    bottom: int
    right: int


class NoTable(Unreadable):
    """It holds nothing like a table, as against a table that cannot be read. Beside others it is only left out."""


class OtherTable(NoTable):
    """It lacks the approved labels."""

    def __init__(self, message: str, rows: Sequence[Row]) -> None:
        super().__init__(message)
        self.rows = rows


class Guesser(Protocol):
    """The guesses that `inspect` and a proposal may make. A load has none."""

    def header(self, rows: Sequence[Row], merges: Sequence[Span], options: Reading) -> tuple[int, int]:
        """Its first row, and the first row of the body."""

    def code_page(self, text: bytes) -> str: ...


@dataclass(frozen=True)
class Job:
    """What every reader needs."""

    db: Engine
    options: Reading
    limits: Limits
    scratch: Path
    guesser: Guesser | None = None
    edits: Sequence[Edit] = ()
    depth: int = 0
    """How many archives the file is inside."""
    unknown_text: list[bytes] = field(default_factory=list)
    """Samples of text that is not Unicode, and for which the reading has no code page."""

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def check_limit(self, limit: str, seen: int, what: str) -> None:
        allowed = getattr(self.limits, limit)
        if seen > allowed:
            raise Unreadable(
                f"{what} passes the limit of {allowed:,}. If that is intended, raise limits.{limit} in schemagate.yaml."
            )
