import csv
import tempfile
from collections.abc import Sequence
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.matching import Matched
from schemagate_dagster.pipeline.sandbox.match import profile_file

DATES = ["2026-01-15", "2026-01-20", "2026-02-17"]
MONEY = ["10.50", "220.75", "3.10"]
NAMES = ["Okafor and Sons", "Moreau Tools", "Novak Paper"]
CODES = ["K-1001", "K-1002", "K-1003"]


def table(*columns: tuple[str, Sequence[str]]) -> Profile:
    """Read and profiled like a sender's file."""
    return _profiled(tuple((header, *cells) for header, cells in columns))


@cache
def _profiled(columns: tuple[tuple[str, ...], ...]) -> Profile:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "table.csv"
        with file.open("w", newline="", encoding="utf-8") as out:
            csv.writer(out).writerows(zip_longest(*columns))
        return profile_file(file)


def headed(profile: Profile, *headers: str) -> Profile:
    """The same values under other headers."""
    columns = (column.but(name=h, header=h) for column, h in zip(profile.columns, headers, strict=True))
    return profile.but(columns=tuple(columns))


def schema(*fields: dict[str, Any], **rest: Any) -> Schema:
    return Schema.model_validate({"name": "sample", "fields": fields, **rest})


def targets(matched: Matched) -> list[str | None]:
    return [proposal.target for proposal in matched.proposals]


INVOICE = schema(
    {"name": "invoice_number", "aliases": ["our ref"]},
    {"name": "invoice_date", "type": "date"},
    {"name": "due_date", "type": "date"},
    {"name": "supplier", "description": "Name of the company that sent the invoice"},
    {"name": "net_amount", "type": "number", "unit": "usd"},
    synonyms={"bill": "invoice"},
)


def invoice_file(*headers: str) -> Profile:
    """A number, a date, a name and an amount."""
    return headed(table(("number", CODES), ("date", DATES), ("name", NAMES), ("amount", MONEY)), *headers)
