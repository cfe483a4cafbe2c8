"""How a file is to be read, and what reading found.

A staged file is Parquet with one row for each record below the header, in file order:

- `c0`, `c1`, ...: the cells as text, by position, so that no header becomes an SQL name. An empty cell is null.
- `_sheet` (null unless the file has sheets, layers or members) and `_row_number` (from 1, as the sender would count).
- `_kinds`: null for plain text; otherwise one `CellKind` character for each column.
- `_skip`: why the row is not a record, such as a repeated header or a total. Null for a record.
- `_fault`: why the record cannot be loaded, such as a field too many. Null for a sound one.
- `_overflow`: the filled cells past the header's width, as a list. Null if there are none.
"""

import unicodedata
from enum import StrEnum

import pydantic

from schemagate_dagster.domain.findings import Finding
from schemagate_dagster.domain.model import Model


class CellKind(StrEnum):
    """What a typed format said that a cell was. Its text then has one spelling, whatever the sender's locale."""

    TEXT = "t"
    NUMBER = "n"  # -1234.5
    PERCENT = "p"  # 12.5%, for a number that is shown as a percentage
    MOMENT = "d"  # ISO 8601, a date or a timestamp
    BOOLEAN = "b"  # true or false
    GEOMETRY = "g"  # WKT, at full precision
    ERROR = "e"  # #REF!, or a formula without a stored result


class Unpivot(Model):
    keep: tuple[str, ...]
    """The columns that stay. Each other one becomes a row."""
    name: str = "period"
    """The new column that holds the former headers."""
    value: str = "value"
    """The new column that holds their cells."""


class ReadOptions(Model):
    """Whatever is left out is detected in each file."""

    encoding: str | None = None
    """Such as `cp1252`."""
    delimiter: str | None = pydantic.Field(default=None, min_length=1, max_length=1)
    """The character between fields."""
    quote: str | None = pydantic.Field(default=None, max_length=1)
    """The character around fields. Empty if fields are never quoted."""
    escape: str | None = pydantic.Field(default=None, max_length=1)
    """The character before a quote inside a field."""
    sheets: tuple[str, ...] = ()
    """The sheets of a workbook, or the members of a zip, to read."""
    header_row: int | None = pydantic.Field(default=None, ge=0)
    """The header's first row, counted from 0."""
    header_rows: int | None = pydantic.Field(default=None, ge=0)
    """How many rows the header spans. With 0, columns get positional names."""
    footer_rows: int | None = pydantic.Field(default=None, ge=0)
    """How many rows at the end are not records."""
    layer: str | None = None
    """The layer of a GIS file."""
    crs: str | None = None
    """The CRS of a GIS file that names none."""
    unpivot: Unpivot | None = None
    """Turns a cross-tab into one row for each cell."""


class Limits(Model):
    file_bytes: int = 8 * 2**30
    """The largest file that is read."""
    unpacked_bytes: int = 32 * 2**30
    """The most that a zip, gzip or workbook may unpack to."""
    columns: int = 20_000
    """The most columns in a table."""
    sheet_cells: int = 100_000_000
    """The most cells in one sheet, counted up to its last filled row and column."""
    cell_bytes: int = 64 * 2**20
    """The longest cell."""
    nesting: int = 32
    """The deepest JSON object."""


class Column(Model):
    name: str
    """The header, made unique by `header_key` within the file and never empty."""
    header: str
    """As the sender wrote it."""
    declared: str | None = None
    """The type that the format gives the column: text, integer, float, decimal, date, list, geometry and so on."""
    crs: str | None = None


class Layout(Model):
    format: str
    columns: tuple[Column, ...]
    rows: int
    """All staged rows, skipped and faulty ones too."""
    skipped: int = 0
    faulty: int = 0
    sheets: tuple[str, ...] = ()
    detected: ReadOptions = ReadOptions()
    """The options that would read this file in the same way."""
    notes: tuple[str, ...] = ()
    """What was decided or left out, and why."""
    findings: tuple[Finding, ...] = ()
    """What is wrong with the file as a whole, such as a total that disagrees."""
    units: tuple[str, ...] = ()
    """The multiples and currencies that its titles and footnotes state."""
    cross_tab: Unpivot | None = None
    """Set if the headers are periods and the file was not unpivoted."""
    counts_from_1904: bool = False
    """The workbook's date system, in which a bare number in a date field is read."""

    @property
    def records(self) -> int:
        return self.rows - self.skipped

    def positions(self) -> dict[str, int]:
        """Each column's place in the staged file, by `header_key`."""
        return {header_key(column.name): at for at, column in enumerate(self.columns)}


def header_key(header: str) -> str:
    """A header without case or spacing. Units and other signs stay: `Net ($)` is not `Net (€)`."""
    return "".join(unicodedata.normalize("NFKC", header).casefold().replace("_", " ").split())
