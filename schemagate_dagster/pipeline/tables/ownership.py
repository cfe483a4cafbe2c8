"""A table belongs to one log, and so does its mirror.

Each write leaves a claim: the log's newest entry, and where that log is kept. The next writer must hold that entry,
which another project or an older backup does not. It must also be kept in that place, which a copy is not.
"""

import socket
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pydantic

from schemagate_dagster import warehouse
from schemagate_dagster.domain.errors import Refused
from schemagate_dagster.domain.model import Stored
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.store.heads import Head


class Claim(Stored):
    head: Head | None
    store: str
    host: str | None
    """Where the store is a file."""
    file: str | None
    """The file that the claim was written into. A copy of that file goes with whoever holds its entries."""

    @classmethod
    def of(cls, project: Project, file: Path | None) -> Self:
        database = project.log.database
        host = socket.gethostname() if database.is_embedded else None
        return cls(
            head=project.log.head(), store=database.place(), host=host, file=str(file.resolve()) if file else None
        )

    def passes_to(self, other: "Claim") -> bool:
        # The host's name alone does not count, since a container gets a new one at each start.
        has_moved = self.host is not None and self.host == other.host and not _may_exist(Path(self.store))
        return self.store == other.store or self.file != other.file or has_moved


@dataclass(frozen=True)
class Claimant:
    project: Project
    table: str
    what: str
    file: Path | None
    takes_over: bool = False

    @classmethod
    def of_table(cls, project: Project, table: str, takes_over: bool = False) -> Self:
        return cls(project, table, "table", warehouse.file_of(project.warehouse_url), takes_over)

    @classmethod
    def of_mirror(cls, project: Project, table: str, takes_over: bool = False) -> Self:
        return cls(project, table, "mirror of", mirror_file(project, table), takes_over)

    def __call__(self, holding: warehouse.Holding) -> str:
        if not self.takes_over and (reason := self.objection(holding)):
            setting = "warehouse" if self.what == "table" else "mirror"
            raise Refused(
                f"The {self.what} {self.table} belongs to another log, and was left as it is: {reason}. Give this "
                f"project a `{setting}` of its own.",
                Suggestion(
                    f"rebuild {self.table} --take-over", "to replace all those rows with this project's instead"
                ),
            )
        return Claim.of(self.project, self.file).model_dump_json()

    def objection(self, holding: warehouse.Holding) -> str | None:
        if holding.claim is None:
            return self._stranger(holding)
        try:
            theirs = Claim.model_validate_json(holding.claim)
        except pydantic.ValidationError:
            return "its claim is from a newer schemagate, or was edited"
        place = theirs.store + (f" on {theirs.host}" if theirs.host else "")
        if theirs.head and not self.project.log.holds(theirs.head):
            return f"it follows entry {theirs.head.seq} of the log in {place}, which this log does not hold"
        if not theirs.passes_to(Claim.of(self.project, self.file)):
            return f"it follows the log in {place}, of which this one is a copy"
        return None

    def _stranger(self, holding: warehouse.Holding) -> str | None:
        """Without a claim, it belongs to the log that received all its deliveries."""
        states = {feed: self.project.state(feed) for feed in {origin.feed for origin in holding.origins}}
        for origin in holding.origins:
            own = states[origin.feed].deliveries.get(origin.delivery)
            if not own or (own.content_hash, own.arrived) != (origin.content_hash, origin.arrived):
                return f"it holds a delivery of {origin.feed} that this log never received"
        return None


def mirror_file(project: Project, table: str) -> Path:
    return project.root / (project.settings.mirror or "") / warehouse.file_name(table)


def _may_exist(path: Path) -> bool:
    """Another user's project may be in a folder that this one cannot look into."""
    try:
        path.stat()
    except OSError as error:
        return not isinstance(error, FileNotFoundError | NotADirectoryError)
    return True
