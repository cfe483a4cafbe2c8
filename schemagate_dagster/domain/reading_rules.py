"""What a spec says of where the table is, and of the rows in it that are not data."""

from typing import Literal

from schemagate_dagster.domain.model import Model
from schemagate_dagster.domain.wording import listed

ABOUT = 0.05
"""A total that is this near to its rows' sum is about that sum. Published totals often count a few unplaced cases."""

RowKind = Literal["total", "note", "heading", "row", "section", "second-line"]
RowAction = Literal["skip", "load", "join"]


class RowRule(Model):
    """One kind of row, known by its content and never by its position."""

    kind: RowKind
    action: RowAction = "skip"
    label: str = ""
    """Its words, in lower case and without numbers or months."""
    varies: bool = False
    """Each such row may have further words of its own, as subtotals do."""
    fills: tuple[str, ...] = ()
    """The columns that it fills. For a total, only those that hold no numbers."""
    sums: tuple[str, ...] = ()
    """The columns in which a total must add up."""
    exact: bool = True
    """Otherwise most of those columns must be about their sum."""
    states_figures: bool = False
    """Its numbers must be the count of the data rows, or sums of them."""

    def __str__(self) -> str:
        fate = {"skip": "left out", "load": "a data row", "join": "joined to the line above"}[self.action]
        return f"{self._subject} is {fate}.{self._check if self.action == 'skip' else ''}"

    @property
    def _subject(self) -> str:
        if self.kind == "note":
            return f"A note under the table, such as '{self.label}',"
        if self.kind == "section":
            return f"The table below, headed '{self.label}',"
        name = {"total": "A total", "heading": "A line of text", "second-line": "A second line"}.get(self.kind, "A row")
        if self.kind == "total" and self.action == "load":
            name = "A row that adds up"
        if self.label:
            return f"{name} with the words '{self.label}'"
        return f"{name} that fills only {listed(self.fills, 5) or 'numbers'}"

    @property
    def _check(self) -> str:
        if self.states_figures:
            return " Its figures must be the count of the data rows, or their sums."
        if not self.sums:
            return ""
        if self.exact:
            return f" It must add up in {listed(self.sums)}."
        where = " in most of them" if len(self.sums) > 1 else ""
        return f" It must add up in {listed(self.sums)}, to within {ABOUT:.0%}{where}."


class TableRule(Model):
    """The table is wherever these labels are, under any sheet name, title rows or delimiter."""

    labels: tuple[str, ...]
    header_rows: int = 1
    """With 0 there is no header, and the labels are the columns' positional names."""
    all_sheets: bool = False
    """Every sheet with this header is a part of the table. Otherwise a second such sheet is asked about."""
    sheet: str | None = None
    """The one to read, if several have this header."""
    joins: tuple[str, ...] = ()
    """The fingerprints of similar headers whose sheets are parts of the table too."""
    leaves: tuple[str, ...] = ()
    """The fingerprints of similar headers whose sheets are left out."""

    def __str__(self) -> str:
        if not self.header_rows:
            return f"The table has no header, and {len(self.labels)} columns."
        sentences = [f"The table is wherever the labels {listed(self.labels, 4)} are."]
        if self.header_rows > 1:
            sentences.append(f"Its header has {self.header_rows} rows.")
        if self.all_sheets:
            sentences.append("All sheets with that header are read.")
        if self.sheet:
            sentences.append(f"If several sheets have that header, '{self.sheet}' is read.")
        if self.joins:
            sentences.append("A sheet with a similar header is read with it.")
        if self.leaves:
            sentences.append("A sheet with a similar header is left out.")
        return " ".join(sentences)
