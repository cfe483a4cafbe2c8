"""Text that was damaged before it was sent: codes that a spreadsheet made dates or rounded, and text encoded twice."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from statistics import median

from schemagate_dagster.domain.meanings import Meaning
from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.domain.questions import Choice, Question, key_of
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.wording import listed
from schemagate_dagster.values.meanings.answers import DATES, answers_for, is_answered_with
from schemagate_dagster.values.meanings.staged_file import StagedFile, profiled_values
from schemagate_dagster.values.parsing import mojibake
from schemagate_dagster.values.parsing.cells import Cell, Reasons
from schemagate_dagster.values.parsing.names import MONTHS
from schemagate_dagster.values.parsing.numbers import is_spreadsheet_number_sql, rounded_sql
from schemagate_dagster.values.parsing.sql import let, matches, trimmed

AS_DATE, ROUNDED, ENCODED_TWICE = "code-as-date", "code-rounded", "encoded-twice"
_CELLS_SEARCHED = 200_000
"""From the top of the file. Further down, only the profile's values are seen."""
_MONTH = "(?:" + "|".join(name.title() for name in MONTHS if len(name) == len("jan")) + ")"
_SHOWN_DATE = (
    rf"\d\d?(?:-|\. ){_MONTH}(?:-\d\d)?|{_MONTH}-\d\d|\d\d?[/.]\d\d?[/.](?:19|20)\d\d|"
    r"(?:19|20)\d\d-[01]\d-[0-3]\d(?:[ T]00:00:00)?"
)
"""As a spreadsheet shows or stores what it took for a date. `SEP-12` is in capitals, so it is still a code."""
_LONGEST_CODE = 15
"""A column of longer texts holds remarks, among which a date may well be meant."""
_EXAMPLE_TEXTS = 20
"""Enough to find example rows by, and few enough to keep the query short."""
_QUOTED_LENGTH = 80
"""A choice shows what it would publish on one line."""


def repaired(cell: Cell, spec: Spec, field: Field) -> tuple[Cell, Reasons]:
    faults: Reasons = []
    for meaning in answers_for(spec, ENCODED_TWICE, field):
        if meaning.does == "convert" and (page := meaning.code_page):
            # Before trimming, since the second half of `à` is a no-break space. It may have been encoded thrice.
            once = mojibake.decoded_sql(cell.untrimmed, page)
            twice = mojibake.decoded_sql(once, page)
            cell = replace(cell, text=let("mended", twice, trimmed("mended")), staged=None)
            faults.append((mojibake.remains_sql(cell.text, page), "was encoded twice, and cannot be repaired"))
    if is_answered_with("reject", spec, AS_DATE, field):
        faults.append((matches(cell.text, _SHOWN_DATE), "was turned into a date by a spreadsheet"))
    return cell, faults


def rejects_rounded(spec: Spec, field: Field) -> bool:
    return is_answered_with("reject", spec, ROUNDED, field)


def questions(file: StagedFile) -> Iterator[Question]:
    spec, mapped = file.spec, file.mapped("string")
    if not mapped:
        return
    suspects = _suspects(file, [column for _, column in mapped])
    garbled_by_page: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for field, column in mapped:
        texts = list(dict.fromkeys([*suspects[column.name], *profiled_values(column)]))
        dates = [text for text in texts if re.fullmatch(_SHOWN_DATE, text)]
        if dates and _holds_codes(column) and not answers_for(spec, AS_DATE, field):
            yield _as_date(file, field, column, dates[0])
        if column.rounded and field.name not in spec.contract.key and not answers_for(spec, ROUNDED, field):
            yield _rounded(file, field, column)
        answered_pages = {meaning.code_page for meaning in answers_for(spec, ENCODED_TWICE, field)}
        for text in texts:
            pages = mojibake.code_pages(text)
            if pages and answered_pages.isdisjoint(pages):
                garbled_by_page[pages[0]][column.name].append(text)
    for page, by_column in garbled_by_page.items():
        yield _encoded_twice(file, page, by_column)


def _suspects(file: StagedFile, columns: list[ColumnProfile]) -> dict[str, list[str]]:
    """By column: the cells that are not ASCII, or look like dates."""
    cells = ", ".join(f"c{file.source.position(column.name)}" for column in columns)
    rows = max(1, _CELLS_SEARCHED // len(columns))
    top = f"(FROM {file.data_rows} LIMIT {rows})"
    unpivoted = f"SELECT unnest(range({len(columns)})) AS place, unnest([{cells}]::VARCHAR[]) AS text FROM {top}"
    not_ascii, looks_like_date = "strlen(text) > length(text)", matches("text", _SHOWN_DATE)
    query = f"SELECT DISTINCT * FROM ({unpivoted}) WHERE {not_ascii} OR {looks_like_date} ORDER BY ALL"
    found = defaultdict(list)
    for place, text in file.db.execute(query).fetchall():
        found[columns[place].name].append(text)
    return found


def _holds_codes(column: ColumnProfile) -> bool:
    codes = [text for text in column.samples if not re.fullmatch(_SHOWN_DATE, text)]
    are_most = len(codes) * 2 > len(column.samples) and column.inferred not in DATES
    return are_most and median(map(len, codes)) <= _LONGEST_CODE


def _as_date(file: StagedFile, field: Field, column: ColumnProfile, example: str) -> Question:
    reject = Meaning(does="reject", fields=(field.name,), types=("string",))
    keep = reject.but(does="keep")
    return Question(
        key=key_of(AS_DATE, field.name),
        kind=AS_DATE,
        text=f"'{column.name}' has dates among its codes. Has a spreadsheet turned codes into dates?",
        examples=file.examples([column], matches(file.text(column), _SHOWN_DATE)),
        choices=(
            Choice(name="reject", means="Yes. The codes are lost, so their rows are rejected.", meaning=reject),
            Choice(name="as-written", means="No, they are meant.", publishes=f"'{example}'", meaning=keep),
        ),
    )


def _rounded(file: StagedFile, field: Field, column: ColumnProfile) -> Question:
    is_number = is_spreadsheet_number_sql(file.source.profile.layout, file.kind(column))
    reject = Meaning(does="reject", fields=(field.name,), types=("string",))
    keep = reject.but(does="keep")
    return Question(
        key=key_of(ROUNDED, field.name),
        kind=ROUNDED,
        text=f"'{column.name}' has long numbers that seem to have lost digits. Has a spreadsheet rounded its codes?",
        examples=file.examples([column], rounded_sql(file.text(column), is_number)),
        choices=(
            Choice(name="reject", means="Yes. The codes are lost, so their rows are rejected.", meaning=reject),
            Choice(name="as-written", means="Load them as they are, with a warning.", meaning=keep),
        ),
    )


def _encoded_twice(file: StagedFile, page: str, by_column: dict[str, list[str]]) -> Question:
    name, texts = next(iter(by_column.items()))
    column = file.source.profile.columns[file.source.position(name)]
    garbled = texts[0][:_QUOTED_LENGTH]
    mended = (mojibake.decoded(texts[0], page) or "")[:_QUOTED_LENGTH]
    convert = Meaning(does="convert", types=("string",), code_page=page)
    keep = convert.but(does="keep")
    return Question(
        key=key_of(ENCODED_TWICE, page),
        kind=ENCODED_TWICE,
        text=f"Text in {listed(by_column)} looks like UTF-8 that was once read as {page}. Is it to be repaired?",
        examples=file.examples([column], file.among(column, map(str.strip, texts[:_EXAMPLE_TEXTS]))),
        choices=(
            Choice(name="repair", means="Repair such text in every field.", publishes=f"'{mended}'", meaning=convert),
            Choice(name="as-written", means="Leave it as it is.", publishes=f"'{garbled}'", meaning=keep),
        ),
    )
