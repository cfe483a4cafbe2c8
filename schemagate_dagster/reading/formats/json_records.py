"""Finds the records in JSON, JSON Lines and GeoJSON.

They are the lines of the file, or the items of its array. In an object, they are the first of these that it has: a list
of rows under a usual name, a list of objects, columns of equal length, objects by key, or else the object itself.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from schemagate_dagster.reading.formats import encoding
from schemagate_dagster.reading.formats.json_pages import Keys, is_link, report_if_partial
from schemagate_dagster.reading.formats.json_rows import Flattened, Unparsed, cell_of
from schemagate_dagster.reading.formats.json_stream import Stream, decoded
from schemagate_dagster.reading.formats.sheets import Sheet, choose
from schemagate_dagster.reading.formats.worksheet import sheet_table
from schemagate_dagster.reading.job import Job, NoTable
from schemagate_dagster.reading.table import Table

_LIST_NAMES = ("features", "data", "records", "rows", "items", "results", "value", "values")
_COLUMN_LISTS = ("columns", "fields")
_LINK_LISTS = ("links", "link", "_links")
_KEYS_SHOWN = 20
"""More would make a note too long to read."""
_NO_RECORDS = "it holds no records, and so no columns. Ask the sender whether there was nothing to send."


def read(job: Job, file: Path) -> list[Table]:
    name = encoding.of(job, file)
    try:
        if _has_lines(Stream(job, file, name)):
            tables = [_table(job, "jsonl", _lines(Stream(job, file, name)))]
        else:
            tables = _document(job, file, name)
    except RecursionError:
        job.check_limit("nesting", job.limits.nesting + 1, "its nesting")
        raise
    tables[0].detected = tables[0].detected.but(encoding=name)
    return tables


def _document(job: Job, file: Path, name: str) -> list[Table]:
    stream = Stream(job, file, name)
    if stream.peek() == "[":
        tables = [_table(job, "json", enumerate(stream.items(), 1))]
    else:
        lists: dict[Keys, Flattened] = {}
        envelope = _envelope(job, stream, (), lists)
        if stream.peek() == "{":  # objects one after another, as jq prints them
            return [_table(job, "json", enumerate(Stream(job, file, name).values(), 1))]
        tables = _tables_of_object(job, lists, envelope)
    if stream.peek():
        raise stream.invalid("more follows the end of the document")
    return tables


def _has_lines(stream: Stream) -> bool:
    """Whether the first line is a whole value, and more follows."""
    first, _, rest = stream.start().lstrip().partition("\n")
    return bool(rest.strip()) and not isinstance(_parsed(first), Unparsed)


def _parsed(line: str) -> Any:
    text = line.strip("\x1e\ufeff \t\r")
    try:
        value, end = decoded(text)
    except ValueError:
        return Unparsed(line)
    return value if end == len(text) else Unparsed(line)


def _lines(stream: Stream) -> Iterator[tuple[int, Any]]:
    return ((number, _parsed(line)) for number, line in enumerate(stream.lines(), 1) if line.strip())


def _table(job: Job, format: str, records: Iterable[tuple[int, Any]]) -> Table:
    records = iter(records)
    first = next(records, None)
    if first is None:
        raise NoTable(_NO_RECORDS)
    records = chain([first], records)
    if isinstance(first[1], list) and first[1] and all(isinstance(item, dict) for item in first[1]):
        pages = (_as_list(page) for _, page in records)
        return Flattened(job, format, enumerate(chain.from_iterable(pages), 1)).table({})
    if isinstance(first[1], list):
        rows = [list(map(cell_of, _as_list(row))) for _, row in records]
        return sheet_table(job, format, None, rows, ())
    if not isinstance(first[1], dict):
        records = ((number, {"value": value}) for number, value in records)
    return Flattened(job, format, records).table({})


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _envelope(job: Job, stream: Stream, path: Keys, lists: dict[Keys, Flattened]) -> dict[str, Any]:
    """Reads an object. Its lists of objects go into `lists`, and all else is given back."""
    job.check_limit("nesting", len(path), "its nesting")
    rest: dict[str, Any] = {}
    for key in stream.members():
        if stream.peek() == "{" and key not in ("crs", "geometry", "properties"):
            rest[key] = _envelope(job, stream, (*path, key), lists)
        elif stream.peek() == "[":
            items = stream.items()
            first = list(islice(items, 1))
            if first and isinstance(first[0], dict) and not _describes(key, first[0]):
                lists[*path, key] = Flattened(job, "json", enumerate(chain(first, items), 1))
            else:
                rest[key] = [*first, *items]
        else:
            rest[key] = stream.value()
    return rest


def _describes(key: str, first: dict[str, Any]) -> bool:
    """Whether a list of objects is about the records: their columns, or links to other pages."""
    return key in _COLUMN_LISTS or (key in _LINK_LISTS and is_link(first))


def _column_names(envelope: dict[str, Any]) -> list[Any]:
    listed: list[Any] = next((envelope[key] for key in _COLUMN_LISTS if isinstance(envelope.get(key), list)), [])
    return [(item.get("name") or item.get("id")) if isinstance(item, dict) else item for item in listed]


def _tables_of_object(job: Job, lists: dict[Keys, Flattened], envelope: dict[str, Any]) -> list[Table]:
    names = _column_names(envelope)
    has_usual_list = any((key,) in lists for key in _LIST_NAMES)
    for key in _LIST_NAMES:
        rows = envelope.get(key)
        if rows == [] and not names and not has_usual_list:
            raise NoTable(_NO_RECORDS)
        if isinstance(rows, list) and all(isinstance(row, list) for row in rows) and (rows or names):
            return [_table_of_rows(job, envelope, key, names)]
    for key in _COLUMN_LISTS + _LINK_LISTS:  # with no other list, these are the records
        items = envelope.get(key)
        if not lists and isinstance(items, list) and items and isinstance(items[0], dict):
            lists[(key,)] = Flattened(job, "json", enumerate(envelope.pop(key), 1))
    if lists:
        return _chosen_lists(job, lists, envelope)
    return [_table(job, "json", enumerate(_own_records(envelope), 1))]


def _table_of_rows(job: Job, envelope: dict[str, Any], key: str, names: list[Any]) -> Table:
    rows = envelope[key]
    if names:
        with_header = replace(job, options=job.options.but(header_row=0, header_rows=1, footer_rows=0))
        table, count = _table(with_header, "json", enumerate([names, *rows])), len(rows)
    else:
        table = _table(job, "json", enumerate(rows))
        count = len(rows) - (table.detected.header_rows or 0)
    report_if_partial(table, envelope, {(key,): count}, (key,))
    return table


def _chosen_lists(job: Job, lists: dict[Keys, Flattened], envelope: dict[str, Any]) -> list[Table]:
    """Lists are chosen among as sheets are."""
    sizes = {keys: records.rows for keys, records in lists.items()}

    def read_list(keys: Keys) -> list[Table]:
        table = lists[keys].table(envelope)
        table.sheet = ".".join(keys) if len(lists) > 1 else None
        report_if_partial(table, envelope, sizes, keys)
        return [table]

    sheets = [Sheet(".".join(keys), partial(read_list, keys)) for keys in lists]
    tables = choose(job, sheets, job.options.sheets, "list")
    if others := [key for key, value in envelope.items() if value != {} and key not in ("type", "crs", "name")]:
        tables[0].notes.append(f"Left out, beside the list of records: {', '.join(others[:_KEYS_SHOWN])}.")
    return tables


def _own_records(envelope: dict[str, Any]) -> Iterable[dict[str, Any]]:
    """Of an object that has no list of them."""
    values = list(envelope.values())
    if not values:
        raise NoTable(_NO_RECORDS)
    first = values[0]
    if all(isinstance(value, list) and len(value) == len(first) for value in values):
        return (dict(zip(envelope, row, strict=True)) for row in zip(*values, strict=True))
    if len(values) == 1 or not all(isinstance(value, dict) and value.keys() == first.keys() for value in values):
        return [envelope]
    if all(map(str.isdecimal, first)):  # columns, each by row number
        return ({name: column[row] for name, column in envelope.items()} for row in first)
    return ({"_key": key, **record} for key, record in envelope.items())
