"""The warehouse's tables about deliveries, for BI: their names, columns and meanings."""

from dataclasses import dataclass
from typing import Literal

TOTAL = "DECIMAL(38,9)"
MOST_REJECTED = 100_000
"""Rows of one delivery. A file with more has one fault throughout, and copying them all would slow its run."""

Subject = Literal["delivery_id", "period"]
"""The column that says what a row is about. All rows about one thing are replaced together."""


@dataclass(frozen=True)
class ReportTable:
    name: str
    description: str
    subject: Subject
    columns: dict[str, tuple[str, str]]
    """The type and the meaning of each."""


_OWNER = {
    "project": ("VARCHAR", "The start of the hash of the project's first log entry. It tells projects apart."),
    "feed": ("VARCHAR", "The feed's name."),
    "table_name": ("VARCHAR", "The table that the rows went to, or else the one that the feed loads next."),
}
_DELIVERY = {**_OWNER, "delivery_id": ("BIGINT", "As `_delivery_id` in the published table.")}
_PERIOD = {**_OWNER, "period": ("VARCHAR", "Such as 2026-07.")}
_DAYS = {"period_start": ("DATE", "The period's first day."), "period_end": ("DATE", "Its last day.")}
_TOTAL = {
    "field": ("VARCHAR", "A number or integer field that is neither a key nor a percentage."),
    "total": (TOTAL, "Its sum over the good rows, as they were delivered."),
}

DELIVERIES = ReportTable(
    "_schemagate_deliveries",
    "One row for each delivery.",
    "delivery_id",
    {
        **_DELIVERY,
        "file": ("VARCHAR", "The sender's name for the file."),
        "arrived_at": ("TIMESTAMPTZ", "When it was received."),
        "period": ("VARCHAR", "As `_period` in the published table."),
        **_DAYS,
        "status": ("VARCHAR", "One of waiting, unreadable, held, cleared, loaded, dismissed and retracted."),
        "is_published": ("BOOLEAN", "It is loaded, and no later delivery hides it."),
        "is_purged": ("BOOLEAN", "Its files are erased."),
        "findings": ("VARCHAR", "The kinds of its findings, with commas between them."),
        "spec_id": ("BIGINT", "The spec that it was judged under."),
        "approvers": ("VARCHAR", "Who approved that spec, with commas between them."),
        "rows_read": ("BIGINT", "Null, like the other counts, until its rows are typed."),
        "rows_good": ("BIGINT", "The rows that have loaded, or that would."),
        "rows_rejected": ("BIGINT", "The rows that break the schema."),
        "rows_skipped": ("BIGINT", "The rows that hold no data, such as totals, or that a filter leaves out."),
        "rows_added": ("BIGINT", "In an upsert, the rows whose key was new when it loaded."),
        "rows_overwritten": ("BIGINT", "In an upsert, the rows that it overwrote when it loaded."),
    },
)
DELIVERY_TOTALS = ReportTable(
    "_schemagate_delivery_totals",
    "One row for each summed field of a delivery that is held, cleared or loaded.",
    "delivery_id",
    {**_DELIVERY, **_TOTAL},
)
REJECTED_ROWS = ReportTable(
    "_schemagate_rejected_rows",
    f"The first {MOST_REJECTED:,} rejected rows of each delivery that is held, cleared or loaded.",
    "delivery_id",
    {
        **_DELIVERY,
        "sheet": ("VARCHAR", "The row's sheet, in a workbook."),
        "row_number": ("BIGINT", "Its place in the sender's file."),
        "field": ("VARCHAR", "The field at fault, if it is one field."),
        "source_column": ("VARCHAR", "The sender's column for that field."),
        "value": ("VARCHAR", "What the sender wrote there."),
        "reason": ("VARCHAR", "Why the row was rejected."),
    },
)
PERIODS = ReportTable(
    "_schemagate_periods",
    "One row for each feed and period, as `schemagate status --period` shows it.",
    "period",
    {
        **_PERIOD,
        **_DAYS,
        "status": ("VARCHAR", "One of fault, held, waiting, late, missing, expected, loaded, excused and not-due."),
        "owner": ("VARCHAR", "The feed's owner."),
        "deliveries": ("BIGINT", "How many loaded files the figures are of."),
        "rows_loaded": ("BIGINT", "Their good rows, as they were delivered."),
        "rows_rejected": ("BIGINT", "Their rejected rows."),
    },
)
PERIOD_TOTALS = ReportTable(
    "_schemagate_period_totals",
    "One row for each summed field of a feed and period.",
    "period",
    {**_PERIOD, **_TOTAL},
)
REPORT_TABLES = (DELIVERIES, DELIVERY_TOTALS, REJECTED_ROWS, PERIODS, PERIOD_TOTALS)
