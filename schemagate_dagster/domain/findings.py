"""What a check found in a delivery."""

from collections.abc import Iterable
from enum import StrEnum

import pydantic

from schemagate_dagster.domain.model import Model, Stored
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.wording import one_line

ALREADY_LOADED = "rows-already-loaded"
"""The kind of finding that says that a release would count rows twice."""
OTHER_PERIOD = "other-period"
"""The kind of finding that says that a file's name and its rows disagree."""
PERIODS_OVERLAP = "periods-overlap"
"""The kind of finding that says that a period of another kind has the file's days already."""


class Severity(StrEnum):
    """In rising order."""

    NONE = "none"
    ADDITIVE = "additive"
    WARNING = "warning"
    VALUES = "breaking-values"  # held until a person releases or dismisses it
    SHAPE = "breaking-shape"  # held until a new spec is switched to

    @property
    def holds(self) -> bool:
        return self in (Severity.VALUES, Severity.SHAPE)


class Example(Model):
    row: int
    sheet: str | None = None
    value: str | None = None

    def __str__(self) -> str:
        place = f"{self.sheet}, row {self.row}" if self.sheet else f"row {self.row}"
        return f"{place} ({one_line(self.value, 40)})" if self.value else place


class Finding(Model):
    kind: str
    """A stable word for scripts, such as `column-renamed`."""
    severity: Severity
    summary: str
    """One sentence that stands alone."""
    column: str | None = None
    """The sender's header."""
    field: str | None = None
    expected: str = ""
    seen: str = ""
    examples: tuple[Example, ...] = ()
    cause: str = ""
    """The likely cause. It holds no command."""
    next_steps: tuple[Suggestion, ...] = pydantic.Field(default=(), exclude_if=lambda steps: not steps)
    """What would mend it, beyond the choices that any held delivery has."""


def worst(findings: Iterable[Finding]) -> Severity:
    return max((finding.severity for finding in findings), key=list(Severity).index, default=Severity.NONE)


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -list(Severity).index(finding.severity))


class Report(Stored):
    """Kept in the archive, not the log, because findings quote cells."""

    findings: tuple[Finding, ...] = ()
