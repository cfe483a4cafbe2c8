import io
import tempfile
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import openpyxl
import pyarrow.parquet as pq

from schemagate_dagster import engine, guessing
from schemagate_dagster.domain.layout import Layout, Limits, Reading
from schemagate_dagster.reading import stage
from schemagate_dagster.reading.table import Fault


@dataclass
class Staged:
    layout: Layout
    rows: list[dict[str, Any]]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.layout.columns]

    @property
    def data_rows(self) -> list[list[str | None]]:
        return [[row[f"c{at}"] for at in range(len(self.names))] for row in self.rows if not row["_skip"]]

    @property
    def skips(self) -> dict[int, str]:
        return {row["_row_number"]: row["_skip"] for row in self.rows if row["_skip"] not in (None, "blank")}

    @property
    def faulty(self) -> list[int]:
        return [row["_row_number"] for row in self.rows if row["_fault"]]

    @property
    def holds(self) -> list[str]:
        return [finding.kind for finding in self.layout.findings if finding.severity.holds]

    @property
    def asked(self) -> list[int]:
        """The rows in question."""
        return [row["_row_number"] for row in self.rows if row["_fault"] == Fault.IN_QUESTION]

    @property
    def warnings(self) -> list[str]:
        return [finding.kind for finding in self.layout.findings if not finding.severity.holds]


@cache
def database() -> engine.Engine:
    return engine.connect(Path(tempfile.gettempdir()))


def read(content: str | bytes, limits: Limits | None = None, **options: Any) -> Staged:
    """With guesses, as `inspect` and a proposal read it."""
    return _staged(guessing.stage, content, Reading(**options), limits or Limits())


def approved(content: str | bytes, *answers: str) -> Reading:
    """The reading that a spec would hold, with these answers to the questions that are not obvious."""
    layout, given = read(content).layout, iter(answers)
    reading = Reading(table=layout.tables[0].rule)
    for question in layout.questions:
        reading = reading.after(question.but(answer=question.answer or next(given)))
    return reading


def load(content: str | bytes, reading: Reading) -> Staged:
    return _staged(stage, content, reading, Limits())


def _staged(reader: Callable[..., Layout], content: str | bytes, reading: Reading, limits: Limits) -> Staged:
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "file"), Path(folder, "staged.parquet")
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        layout = reader(database(), file, reading, limits, out, "sent.dat")
        assert {path.name for path in Path(folder).iterdir()} == {file.name, out.name}
        with pq.ParquetFile(out) as staged:
            return Staged(layout, staged.read().to_pylist())


def workbook(sheets: Mapping[str, Sequence[Sequence[Any]]], change: Callable[[Any], object] | None = None) -> bytes:
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(book)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def zipped(members: Mapping[str, str | bytes]) -> bytes:
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()


def rewritten(book: bytes, change: Callable[[str], str]) -> bytes:
    """A workbook with its first sheet's XML changed."""
    with zipfile.ZipFile(io.BytesIO(book)) as archive:
        parts: dict[str, str | bytes] = {name: archive.read(name) for name in archive.namelist()}
        parts["xl/worksheets/sheet1.xml"] = change(archive.read("xl/worksheets/sheet1.xml").decode())
    return zipped(parts)


BODY = "01/03/2025,Alder,North,A1,10.50\n02/03/2025,Birch,North,A2,20.25\n03/03/2025,Cedar,South,A3,30.00\n"
HEADER = "Date,Supplier,Area,Ref,Amount\n"
