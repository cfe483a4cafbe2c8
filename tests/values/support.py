"""Staged files and specs for the tests of values."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from schemagate_dagster import values
from schemagate_dagster.domain.layout import Column, Layout
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.domain.spec import Proposal, Spec, Terms
from schemagate_dagster.engine import Engine, connect, parquet


@dataclass
class Outcome:
    typed: Any
    rows: list[dict[str, Any]]
    left_out: list[dict[str, Any]]

    def values(self, field: str = "v") -> list[Any]:
        return [row[field] for row in self.rows]

    @property
    def reasons(self) -> dict[int, str]:
        return {row["_row_number"]: row["reason"] for row in self.left_out}


@dataclass
class Staged:
    db: Engine
    path: Path
    profile: Profile

    def spec(self, *fields: dict[str, Any], rules: Sequence[Any] = (), terms: Any = None, **schema: Any) -> Spec:
        """Maps each column to the field of its name, and keeps the others as extensions."""
        contract = Schema.model_validate({"name": "t", "fields": fields, **schema})
        proposals = [
            Proposal(source=c.name, header=c.header, target=c.name)
            if c.name in contract.by_name
            else Proposal(source=c.name, header=c.header, extension=f"ext_{c.name.lower()}")
            for c in self.profile.columns
        ]
        settled = tuple(values.settle(proposal, contract, self.profile, None) for proposal in proposals)
        return Spec(feed="f", terms=Terms(contract=contract, **terms or {}), proposals=settled, rules=tuple(rules))

    def type(self, spec: Spec, file_name: str = "file.csv") -> Outcome:
        typed = values.type_rows(self.db, self.path, self.profile, spec, file_name, self.path.parent / "out")
        rows, left_out = (
            self.db.sql(f"FROM {parquet(path)}").to_arrow_table().to_pylist() for path in (typed.rows, typed.left_out)
        )
        assert (
            typed.counts.read
            == self.profile.layout.rows
            == typed.counts.loaded + typed.counts.rejected + typed.counts.skipped
        )
        assert (len(rows), len(left_out)) == (typed.counts.loaded, typed.counts.rejected + typed.counts.skipped)
        return Outcome(typed, rows, left_out)

    def load(self, *fields: dict[str, Any], **options: Any) -> Outcome:
        return self.type(self.spec(*fields, **options))


def stage(folder: Path, columns: dict[str, Sequence[Any]], format: str = "csv", crs: str | None = None) -> Staged:
    """Rows are numbered from 1. `_kinds`, `_skip`, `_fault` and `_sheet` may be among the columns."""
    names = [name for name in columns if not name.startswith("_")]
    rows = len(columns[names[0]])
    table = {f"c{at}": pa.array(columns[name], pa.string()) for at, name in enumerate(names)}
    for name in ("_sheet", "_kinds", "_skip", "_fault"):
        table[name] = pa.array(columns.get(name, [None] * rows), pa.string())
    table["_row_number"] = pa.array(range(1, rows + 1), pa.int64())
    table["_overflow"] = pa.nulls(rows, pa.list_(pa.string()))
    path = folder / f"staged-{len(list(folder.iterdir()))}.parquet"
    pq.write_table(pa.table(table), path)
    layout = Layout(
        format=format,
        columns=tuple(Column(name=name, header=name, crs=crs) for name in names),
        rows=rows,
        skipped=sum(map(bool, columns.get("_skip", ()))),
        sheets=tuple(dict.fromkeys(columns.get("_sheet", ()))),
    )
    db = connect(folder)
    return Staged(db, path, values.profile(db, path, layout))
