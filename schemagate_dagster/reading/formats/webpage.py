"""HTML tables, which many systems export under the name `.xls`."""

import codecs
import re
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path

from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.reading.formats import encoding
from schemagate_dagster.reading.formats.sheets import choose
from schemagate_dagster.reading.formats.worksheet import SheetBuilder
from schemagate_dagster.reading.job import Job, NoTable, Span
from schemagate_dagster.reading.table import Table

_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_SUPERSCRIPT = "\t"  # marks a superscript; tabs in the text have become spaces
_MOST_SPAN = 1000
"""The limit that HTML itself puts on colspan."""


def read(job: Job, file: Path) -> list[Table]:
    name = encoding.of(job, file)
    page, decoder = _Page(job), codecs.getincrementaldecoder("utf-8")()
    try:
        for chunk in encoding.as_utf8(file, name):
            page.feed(decoder.decode(chunk))
    except UnicodeDecodeError:
        raise Unreadable(f"it holds bytes that are not {name}. Set the feed's encoding.") from None
    page.close()
    if not page.tables:
        raise NoTable("it is a web page without a table, such as an error or sign-in page. Download it again.")
    sheets = [table.builder.sheet("html", f"table {at}") for at, table in enumerate(page.tables, 1)]
    tables = choose(job, sheets, job.options.sheets, "table")
    tables[0].detected = tables[0].detected.but(encoding=name)
    if page.open:
        tables[0].report("cut-off", Severity.VALUES, "The file ends inside a table, so rows may be missing.")
    return tables


@dataclass
class _OpenTable:
    builder: SheetBuilder
    row: int = -1
    column: int = 0
    covered: dict[int, int] = field(default_factory=dict)
    """For each column, the last row that a cell above reaches."""
    span: Span | None = None
    text: list[str] = field(default_factory=list)

    def begin_cell(self, down: int, across: int) -> None:
        self.row = max(self.row, 0)
        while self.covered.get(self.column, -1) >= self.row:
            self.column += 1
        self.span = Span(self.row, self.column, self.row + down - 1, self.column + across - 1)
        if down > 1:
            self.covered |= dict.fromkeys(range(self.column, self.column + across), self.span.bottom)
        self.column += across

    def end_cell(self) -> None:
        if self.span:
            # A footnote's number must not become the last digit of a value.
            text = re.sub(rf"(?<=\d){_SUPERSCRIPT}(?=\d)", "^", "".join(self.text)).replace(_SUPERSCRIPT, "")
            lines = (re.sub(" +", " ", line).strip(" \xa0") for line in text.split("\n"))
            self.builder.put(self.span, "\n".join(filter(None, lines)))
        self.span, self.text = None, []


class _Page(HTMLParser):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.job = job
        self.tables: list[_OpenTable] = []
        self.open: list[_OpenTable] = []
        self.hidden_tags: list[str] = []
        """The open tags from a hidden one inwards, such as a cell's key for sorting."""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "table":
            self.open.append(_OpenTable(SheetBuilder(self.job)))
            self.tables.append(self.open[-1])
        elif self.open:
            table = self.open[-1]
            if tag in ("tr", "td", "th"):
                table.end_cell()  # the end tags are optional
                self.hidden_tags = []
            elif tag in ("span", "div") and (self.hidden_tags or _HIDDEN.search(dict(attrs).get("style") or "")):
                self.hidden_tags.append(tag)
            if tag == "tr":
                table.row, table.column = table.row + 1, 0
            elif tag in ("td", "th"):
                table.begin_cell(*(_span_size(dict(attrs).get(way)) for way in ("rowspan", "colspan")))
            elif tag in ("br", "p", "div"):
                table.text.append("\n")
            elif tag == "sup":
                table.text.append(_SUPERSCRIPT)

    def handle_endtag(self, tag: str) -> None:
        if self.hidden_tags[-1:] == [tag]:
            self.hidden_tags.pop()
        if self.open and tag in ("table", "tr", "td", "th"):
            self.open[-1].end_cell()
            if tag == "table":
                self.open.pop()

    def handle_data(self, data: str) -> None:
        if self.open and self.open[-1].span and not (self.cdata_elem or self.hidden_tags):
            self.open[-1].text.append(re.sub(r"[\t\r\n]", " ", data))


def _span_size(attribute: str | None) -> int:
    if not attribute or not attribute.strip().isdecimal():
        return 1
    return min(max(int(attribute), 1), _MOST_SPAN)
