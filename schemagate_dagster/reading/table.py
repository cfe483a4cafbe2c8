"""A table between reading and staging: its rows wait on disk while the whole of it is judged."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from schemagate_dagster.domain.findings import Example, Finding, Severity
from schemagate_dagster.domain.layout import Column, ReadOptions, header_key
from schemagate_dagster.reading.batches import Spool


class Fault(StrEnum):
    """Why a record cannot be loaded. The name, in lower case, is the kind of the finding."""

    EXTRA_FIELD = "it has more fields than the header, so its cells cannot be placed"
    MISSING_FIELD = "it has fewer fields than the header, so its cells cannot be placed"
    UNCLOSED_QUOTE = "a quote opens and does not close where a field ends"
    CUT_OFF = "the file ends in the middle of it"
    BAD_BYTES = "it holds bytes that are not in the file's encoding"
    BAD_RECORD = "it is not a valid JSON record"
    BAD_GEOMETRY = "its geometry is malformed"
    HEADER_CHANGED = "it is under a second header that differs from the first"
    ANOTHER_TABLE = "it is in another table below the first, and needs a file or sheet of its own"


@dataclass
class Table:
    format: str
    spool: Spool
    sheet: str | None = None
    columns: dict[int, Column] = field(default_factory=dict)
    """By their place in the spool."""
    rows: int = 0
    """Those that are not blank."""
    skips: dict[int, str] = field(default_factory=dict)
    """By row number."""
    skip_from: tuple[int, str] | None = None
    fault_from: tuple[int, Fault] | None = None
    least_fields: int = 0
    """A line with fewer is at fault."""
    counts_from_1904: bool = False
    detected: ReadOptions = field(default_factory=ReadOptions)
    notes: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    captions: list[str] = field(default_factory=list)
    """Its titles and footnotes."""

    @property
    def keys(self) -> frozenset[str]:
        """Its layout: the columns that have a header, or all of them if none has."""
        headed = [column for column in self.columns.values() if column.header.strip()]
        return frozenset(header_key(column.name) for column in headed or self.columns.values())

    def report(self, kind: str, severity: Severity, summary: str, row: int | None = None, **details: Any) -> None:
        examples = (Example(row=row, sheet=self.sheet),) if row else ()
        self.findings.append(Finding(kind=kind, severity=severity, summary=summary, examples=examples, **details))


def named(headers: Sequence[str]) -> list[Column]:
    """Columns with unique names.

    Those without a header are counted among themselves, so that a new column elsewhere does not rename them.
    """
    stem = "unnamed" if any(header_key(header) for header in headers) else "column"
    written = {header_key(header) for header in headers}
    taken: set[str] = set()
    copies: dict[str, int] = {}
    columns = []
    for header in headers:
        name = base = " ".join(header.split())
        key = header_key(header)
        while not (own := header_key(name)) or own in taken or (own != key and own in written):
            copies[key] = copies.get(key, 1 if key else 0) + 1
            name = f"{base if key else stem}_{copies[key]}"
        taken.add(own)
        columns.append(Column(name=name, header=header))
    return columns
