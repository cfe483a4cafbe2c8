"""One file's reading: its options, its limits and its scratch folder."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.layout import Limits, ReadOptions
from schemagate_dagster.engine import Engine


class NoTable(Unreadable):
    """It holds nothing like a table, as against a table that cannot be read. Beside others it is only left out."""


@dataclass(frozen=True)
class Job:
    """What every reader needs."""

    db: Engine
    options: ReadOptions
    limits: Limits
    scratch: Path
    depth: int = 0
    """How many archives the file is inside."""

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def within(self, limit: str, seen: int, what: str) -> None:
        allowed = getattr(self.limits, limit)
        if seen > allowed:
            raise Unreadable(
                f"{what} passes the limit of {allowed:,}. If that is intended, raise limits.{limit} in schemagate.yaml."
            )
