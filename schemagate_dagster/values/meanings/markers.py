"""Markers of emptiness: a word among numbers, a number or a date that stands apart, or a database's null in text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

from schemagate_dagster.domain.meanings import Meaning
from schemagate_dagster.domain.profile import DATE_ORDERS, ColumnProfile
from schemagate_dagster.domain.questions import Choice, Question, key_of
from schemagate_dagster.domain.rules import ValueMap
from schemagate_dagster.domain.schema import Field, FieldType
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.wording import listed
from schemagate_dagster.values.meanings.answers import DATES, NUMBERS, answers_for, has_hash_sql, hash_of
from schemagate_dagster.values.meanings.staged_file import StagedFile, profiled_values
from schemagate_dagster.values.parsing import cells, dates
from schemagate_dagster.values.parsing.cells import Cell
from schemagate_dagster.values.parsing.sql import first, matches
from schemagate_dagster.values.parsing.words import MISSING, missing_sql

KIND = "marker"
_MOST_WORDS = 4
"""A column with more words than this among its values holds remarks, not markers."""
_WORD = r"[^\d#][^\d]{0,39}|#+"
"""`#REF!` is a failed calculation, and no marker."""
_NO_DAY = r"0|9{6,}|99\W99\W9{2,4}|9999\W99\W99|99991231|(?:00?\W0?1|0?1\W00?)\W1900|1900-01-00"

_CODE = re.compile(r"-?(?:(\d)\1{3,}|9+|32767|32768|65535|214748364[78])(?:\.9+)?|-(?:(\d)\2{2,}(?:\.\2+)?|1)")
"""One digit repeated, or the limit of a machine's integer."""
_LONG_CODE = 1_000
"""From this size a code is unlikely to be a value, even if it comes only once."""
_LONG_NEGATIVE_CODE = -99
"""The same holds below this, where a code is unlikely to be a value of any other field either."""
_APART = 2
"""A code stands apart if it is this many times as far from the other numbers as they are from each other."""
_FEWEST_OTHERS = 4
"""Fewer numbers show no range to stand apart from."""

_FIRST_DAYS = "0001-01-01 1601-01-01 1753-01-01 1800-01-01 1899-12-30 1899-12-31 1900-01-01 1901-01-01 1904-01-01"
_LAST_DAYS = "2099-12-31 2999-01-01 2999-12-31 3000-01-01 4712-12-31 9999-01-01 9999-09-09 9999-12-31"
_UNIX_DAYS = ("1969-12-31", "1970-01-01")
_PLACEHOLDERS = (*_FIRST_DAYS.split(), *_UNIX_DAYS, *_LAST_DAYS.split())
"""Where the calendars of databases and spreadsheets begin and end."""
PLACEHOLDER_YEARS = sorted({int(day[:4]) for day in _PLACEHOLDERS})
_DAYS_APART = 3 * 366
"""More than a yearly series leaves between its dates."""

_NEVER_TEXT = ("\\N", "NULL", "(null)", "#N/A")
"""Others, such as `NA` and `None`, may be a value in one column and a marker in the next."""


@dataclass(frozen=True)
class _Marker:
    text: str
    what: str
    types: tuple[FieldType, ...]
    is_value: bool = True
    """It loads as a value unless it is emptied."""
    is_local: bool = False
    """It could be an ordinary value of another field, so the answer holds only where it was found."""


@dataclass(frozen=True)
class _Sighting:
    marker: _Marker
    field: Field
    column: ColumnProfile


def emptied(cell: Cell, spec: Spec, field: Field) -> Cell:
    hashes = [hash_of(text.strip()) for text in spec.terms.empty_markers]
    if field.name not in spec.contract.key:
        for meaning in answers_for(spec, KIND, field):
            if meaning.does == "empty":
                hashes += meaning.marks
    if not hashes:
        return cell
    return replace(cell, text=first([(has_hash_sql(cell.text, hashes), "NULL")], cell.text), staged=None)


def questions(file: StagedFile) -> Iterator[Question]:
    """One for each marker, however many columns have it."""
    nulls = _typed_nulls(file)
    found: dict[tuple[str, tuple[FieldType, ...]], list[_Sighting]] = {}
    for field, column in file.mapped("string", "boolean", *NUMBERS, *DATES):
        if field.name in file.spec.contract.key:
            continue
        known = _known_hashes(file.spec, field)
        for marker in _markers(file, field, column, nulls):
            hashed = hash_of(marker.text)
            if hashed not in known:
                found.setdefault((hashed, marker.types), []).append(_Sighting(marker, field, column))
    for sightings in found.values():
        yield _question(file, sightings)


def _known_hashes(spec: Spec, field: Field) -> set[str]:
    """Of the texts that a setting, a value map or an answer deals with."""
    mapped = [text for rule in spec.rules_of(field.name) if isinstance(rule, ValueMap) for text in rule.values]
    declared = {hash_of(text.strip()) for text in (*spec.terms.empty_markers, *mapped)}
    answered = {hashed for meaning in answers_for(spec, KIND, field) for hashed in meaning.marks}
    return declared | answered


def _markers(file: StagedFile, field: Field, column: ColumnProfile, nulls: set[str]) -> Iterator[_Marker]:
    if field.type == "string":
        for text in sorted(nulls.intersection(profiled_values(column)).difference(field.allowed_values or ())):
            yield _Marker(text, "a word that stands for no value", ("string",), is_local=text not in _NEVER_TEXT)
        return
    if not field.required:  # Its row would be rejected either way.
        yield from _words(file, field, column)
    if field.type in NUMBERS:
        yield from _codes(file, column)
    if field.type in DATES:
        yield from _placeholders(file, column)


def _typed_nulls(file: StagedFile) -> set[str]:
    """The words for null that the file's numbers and dates use."""
    typed = [column for column in file.source.profile.columns if column.inferred != "string"]
    typed += [column for _, column in file.mapped(*NUMBERS, *DATES)]
    used = {text for column in typed for text in profiled_values(column) if text.lower() in MISSING}
    return {text for text in used if any(map(str.isalpha, text))} | {"\\N"}


def _words(file: StagedFile, field: Field, column: ColumnProfile) -> Iterator[_Marker]:
    if column.parse_rates.get(field.type, 1) == 1 and not file.rejects_rows:
        return
    text = file.text(column)
    if field.type in DATES:
        is_word, does_not_parse = matches(text, f"{_WORD}|{_NO_DAY}"), "true"
    else:
        parsed = cells.parser(Cell(text), field, "UTC").full
        is_word, does_not_parse = matches(text, _WORD), f"{parsed} IS NULL"
    is_candidate = f"{is_word} AND {file.kind(column)} <> 'e' AND NOT {missing_sql(text)}"
    words = file.counts(column, first([(is_candidate, does_not_parse)], "false"))
    # Within the tolerance, the feed has already said what becomes of such rows.
    is_tolerated = sum(words.values()) <= file.spec.terms.tolerance * file.source.profile.layout.records
    if len(words) > _MOST_WORDS or is_tolerated:
        return
    for word, count in words.items():
        if count > 1 or not any(map(str.isalpha, word)):  # A word that comes once is a slip.
            types = DATES if any(map(str.isdigit, word)) else (*NUMBERS, *DATES, "boolean")
            yield _Marker(word, "something that is no value", types, is_value=False)


def _codes(file: StagedFile, column: ColumnProfile) -> Iterator[_Marker]:
    layout = file.source.profile.layout
    texts = [*profiled_values(column), *filter(None, (column.min, column.max))]
    plain = {text: re.sub(r"\.0+$", "", text.replace(",", ".")) for text in texts}
    numbers = {text: float(each) for text, each in plain.items() if re.fullmatch(r"-?\d+(\.\d+)?", each)}
    declared = [text for text, number in numbers.items() if number in map(float, layout.declared_numbers)]
    for text in declared:
        is_local = numbers[text] >= _LONG_NEGATIVE_CODE
        yield _Marker(text, "a number that the file's notes name", NUMBERS, is_local=is_local)

    codes = {text: number for text, number in numbers.items() if number and _CODE.fullmatch(plain[text])}
    long_codes = {code for code in codes.values() if code < _LONG_NEGATIVE_CODE or code >= _LONG_CODE}
    for text, code in codes.items():
        others = {*numbers.values(), *column.quantiles} - long_codes - {code}
        if text in declared or not _stands_apart(code, others):
            continue
        cells_with_it = round(column.top.get(text, 0) * (1 - column.null_rate) * layout.records)
        could_be_count = re.fullmatch(r"([1-7])\1+", plain[text])  # Systems choose nines or eights.
        if cells_with_it > 1 or (code in long_codes and not could_be_count):
            yield _Marker(text, "a number that looks like a code", NUMBERS, is_local=code >= _LONG_NEGATIVE_CODE)


def _stands_apart(code: float, others: set[float]) -> bool:
    if not others:
        return False
    low, high = min(others), max(others)
    distance = max(low - code, code - high)
    is_far = len(others) >= _FEWEST_OTHERS and distance > _APART * (high - low)
    is_only_negative = code < -1 and low >= 0  # -1 is also the commonest correction of a count
    return is_far or is_only_negative


def _placeholders(file: StagedFile, column: ColumnProfile) -> Iterator[_Marker]:
    if not _may_have_placeholder(column):
        return
    spellings = _spellings_by_day(file, column)
    others = [date.fromisoformat(day) for day in spellings.keys() - set(_PLACEHOLDERS)]
    for day in sorted(spellings.keys() & set(_PLACEHOLDERS)):
        gaps = (abs(date.fromisoformat(day) - other) for other in others)
        if all(gap.days > _DAYS_APART for gap in gaps):
            for text in spellings[day]:
                yield _Marker(text, "a date that systems write for no date", DATES, is_local=day in _UNIX_DAYS)


def _may_have_placeholder(column: ColumnProfile) -> bool:
    if column.inferred == "string":  # Its ends are those of the alphabet.
        return any(f"{year:04}" in text for text in column.top for year in PLACEHOLDER_YEARS)
    compact_days = tuple(day.replace("-", "") for day in _PLACEHOLDERS)
    return any(end.replace("-", "").startswith(compact_days) for end in (column.min, column.max) if end)


def _spellings_by_day(file: StagedFile, column: ColumnProfile) -> dict[str, list[str]]:
    """For each day of the whole column, in ISO form, a few of the texts that stand for it."""
    order = file.source.cell(column.name, DATE_ORDERS).read_as or "day-first"
    texts = f"SELECT DISTINCT {file.text(column)} AS text FROM {file.data_rows}"
    moment = dates.moment_sql("text", order)
    days = f"SELECT ({moment}).local::DATE::VARCHAR AS day, min(text, {_MOST_WORDS}) FROM ({texts}) GROUP BY ALL"
    python_has_it = "length(day) = 10"  # It has no year before 1 or after 9999.
    return dict(file.db.execute(f"FROM ({days}) WHERE {python_has_it}").fetchall())


def _question(file: StagedFile, sightings: list[_Sighting]) -> Question:
    marker, column = sightings[0].marker, sightings[0].column
    fields = tuple(dict.fromkeys(each.field.name for each in sightings)) if marker.is_local else ()
    meaning = Meaning(does="empty", fields=fields, types=marker.types, marks={hash_of(marker.text): ""})
    where = listed(fields) if fields else "every field of this kind"
    empty = Choice(
        name="empty",
        means=f"It means that there is no value, in {where}.",
        publishes=f"an empty cell for '{marker.text}'",
        meaning=meaning,
    )
    if marker.is_value:
        other = Choice(
            name="value",
            means="It is a value like any other.",
            publishes=f"'{marker.text}'",
            meaning=meaning.but(does="keep"),
        )
    else:
        other = Choice(name="reject", means="Its rows are rejected.", meaning=meaning.but(does="reject"))
    names = dict.fromkeys(each.column.name for each in sightings)
    return Question(
        key=key_of(KIND, meaning.marks, fields, marker.types),
        kind=KIND,
        text=f"There is {marker.what} in {listed(names)}. Does it mean that the cell is empty?",
        examples=file.examples([column], has_hash_sql(file.text(column), meaning.marks)),
        choices=(empty, other),
    )
