"""How a file is to be read, and what reading found.

A staged file is Parquet with one row for each row below the header, in file order:

- `c0`, `c1`, ...: the cells as text, by position, so that no header becomes an SQL name. An empty cell is null.
- `_sheet` (null unless the file has sheets, layers or members) and `_row_number` (from 1, as the sender would count).
- `_kinds`: null for plain text; otherwise one `CellKind` character for each column.
- `_skip`: why the row is not data, such as a repeated header or a total. Null for a data row.
- `_fault`: why the row cannot be loaded, such as a field too many. Null for a sound one.
- `_overflow`: the filled cells past the header's width, as a list. Null if there are none.
"""

import unicodedata
from collections.abc import Iterator
from enum import StrEnum
from functools import lru_cache
from typing import Literal, Self

import pydantic

from schemagate_dagster.domain.findings import Example, Finding
from schemagate_dagster.domain.model import Model
from schemagate_dagster.domain.once import once
from schemagate_dagster.domain.questions import Question
from schemagate_dagster.domain.reading_rules import RowRule, TableRule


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
    """What a feed sets by hand. The rest of how its files are read is proposed with a spec, and approved with it."""

    encoding: str | None = None
    """Such as `cp1252`. A file in Unicode is still read as Unicode."""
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
    """How many rows to skip at the end."""
    layer: str | None = None
    """The layer of a GIS file."""
    crs: str | None = None
    """The CRS of a GIS file that names none."""
    unpivot: Unpivot | None = None
    """Turns a cross-tab into one row for each cell."""


class Reading(ReadOptions):
    """How a spec reads files: the feed's options, and what was found once and approved."""

    code_page: str | None = None
    """Of text that is not Unicode."""
    table: TableRule | None = None
    """None only before the table has been sought, and in a spec of release 0.1.0."""
    rows: tuple[RowRule, ...] = ()
    origin: Literal["approved", "guessed", "inherited"] = "approved"
    """`guessed` is a first look at a file. `inherited` is how release 0.1.0 read the file that a spec came from."""

    @property
    def options(self) -> ReadOptions:
        return ReadOptions(**{name: getattr(self, name) for name in ReadOptions.model_fields})

    @classmethod
    def of(cls, options: ReadOptions) -> Self:
        return cls(**dict(options))

    def after(self, question: Question) -> Self:
        """With the question's answer, or else its likeliest choice, in place of any other."""
        chosen, offered = question.chosen, [choice.row_rule for choice in question.choices]
        rows = [rule for rule in self.rows if rule not in offered]
        return self.but(
            code_page=chosen.code_page or self.code_page,
            table=chosen.table or self.table,
            rows=(*rows, chosen.row_rule) if chosen.row_rule else tuple(rows),
        )

    def sentences(self) -> Iterator[str]:
        """Apart from the row rules."""
        if page := self.encoding or self.code_page:
            yield f"Text that is not Unicode is read as {page}."
        else:
            yield "Text is read as Unicode. Any other encoding is asked about."
        if self.table:
            yield str(self.table)
        if settings := self.options.model_dump(exclude_defaults=True, exclude={"encoding"}):
            yield "Options: " + ", ".join(f"{name} {value!r}" for name, value in settings.items()) + "."


class RuleUse(Model):
    """The rows of one file that a rule has left out or joined."""

    rule: RowRule
    rows: int
    examples: tuple[Example, ...]


class FoundTable(Model):
    rule: TableRule
    sheets: tuple[str, ...]
    rows: int


class Limits(Model):
    file_bytes: int = 8 * 2**30
    """The largest file that is read."""
    unpacked_bytes: int = 32 * 2**30
    """The most that a zip, gzip or workbook may unpack to."""
    columns: int = 5_000
    """The most columns in a table."""
    sheet_cells: int = 100_000_000
    """The most cells in one sheet, counted up to its last filled row and column."""
    cell_bytes: int = 32 * 2**20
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
    tables: tuple[FoundTable, ...] = ()
    """The one that was read, and then any others that the file holds."""
    questions: tuple[Question, ...] = ()
    """What the reading does not explain. Rows in question are at fault until it is answered."""
    rules_used: tuple[RuleUse, ...] = ()
    footnotes: tuple[str, ...] = ()
    """The words of the notes under the table."""
    declared_numbers: tuple[str, ...] = ()
    """The negative numbers and runs of nines that its titles and notes name. They may be codes for no value."""
    unknown_text: str = ""
    """If the file is not Unicode and the reading has no code page: some of its lines, one character for each byte."""
    unknown_text_columns: tuple[str, ...] = ()
    """The columns whose data rows depend on that code page."""

    @property
    def records(self) -> int:
        return self.rows - self.skipped

    @once
    def positions(self) -> dict[str, int]:
        """Each column's place in the staged file, by `header_key`."""
        return {header_key(column.name): at for at, column in enumerate(self.columns)}


@lru_cache(maxsize=2**16)
def header_key(header: str) -> str:
    """A header without case or spacing. Units and other signs stay: `Net ($)` is not `Net (€)`."""
    return "".join(unicodedata.normalize("NFKC", header).casefold().replace("_", " ").split())
