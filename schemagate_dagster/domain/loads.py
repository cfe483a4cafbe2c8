"""What the log says that a table should hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

from schemagate_dagster.domain.schema import Schema

KeyScope = Literal["delivery", "feed", "table"]
Mark = str | bool | None


@dataclass(frozen=True)
class Load:
    """One live, unhidden delivery's rows.

    Its typed file is Parquet: every field of the contract in its order and final type, then the `ext_` columns, then
    `_sheet` and `_row_number`. Keys are unique in it. Geometry is WKB in a BLOB, and a datetime is a TIMESTAMPTZ.
    """

    delivery: int
    feed: str
    spec: int
    rank: tuple[date, int, int]
    """Its delivery's `Rank` as the ledger stores it: the day, the turn, and how many loads of that turn come before."""
    typed: str
    """The typed file's hash."""
    contract: Schema
    key_scope: KeyScope
    source_file: str
    content_hash: str
    ingested_at: datetime
    marks: Mapping[str, Mark] = field(default_factory=dict)
    """What all its rows have in each column of `MARKS`, unless the typed file has that column."""
