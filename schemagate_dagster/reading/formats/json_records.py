"""Finds the records in JSON, JSON Lines and GeoJSON."""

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
_NO_RECORDS = "it holds no records, and so no columns. Ask the sender whether there was nothing to send."


def read(job: Job, file: Path) -> list[Table]:
    name = encoding.of(job, file)
    stream = Stream(job, file, name)
    try:
        if _has_lines(Stream(job, file, name)):
            tables = [_table(job, "jsonl", _lines(stream))]
        else:
            lists: dict[Keys, Flattened] = {}
            if stream.peek() == "[":
                tables = [_table(job, "json", enumerate(stream.items(), 1))]
            else:
                envelope = _envelope(job, stream, (), lists)
                if stream.peek() == "{":  # objects one after another, as jq prints them
                    stream = Stream(job, file, name)
                    tables = [_table(job, "json", enumerate(stream.values(), 1))]
                else:
                    tables = _among(job, lists, envelope)
            if stream.peek():
                raise stream.fault("more follows the end of the document")
    except RecursionError:
        job.check_limit("nesting", job.limits.nesting + 1, "its nesting")
        raise
    tables[0].detected = tables[0].detected.but(encoding=name)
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
        pages = (page if isinstance(page, list) else [page] for _, page in records)
        return Flattened(job, format, enumerate(chain.from_iterable(pages), 1)).table({})
    if isinstance(first[1], list):
        rows = [[cell_of(value) for value in (row if isinstance(row, list) else [row])] for _, row in records]
        return sheet_table(job, format, None, rows, ())
    if not isinstance(first[1], dict):
        records = ((number, {"value": value}) for number, value in records)
    return Flattened(job, format, records).table({})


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
    return [item.get("name") or item.get("id") if isinstance(item, dict) else item for item in listed]


def _among(job: Job, lists: dict[Keys, Flattened], envelope: dict[str, Any]) -> list[Table]:
    """The records of an object: a list of objects, rows, columns, or the object itself."""
    for key in _LIST_NAMES:
        rows, names = envelope.get(key), _column_names(envelope)
        if rows == [] and not names and not any((name,) in lists for name in _LIST_NAMES):
            raise NoTable(_NO_RECORDS)
        if isinstance(rows, list) and all(isinstance(row, list) for row in rows) and (rows or names):
            stated = replace(job, options=job.options.but(header_row=0, header_rows=1, footer_rows=0))
            table = _table(stated, "json", enumerate([names, *rows])) if names else _table(job, "json", enumerate(rows))
            header = 0 if names else table.detected.header_rows or 0
            report_if_partial(table, envelope, {(key,): len(rows) - header}, (key,))
            return [table]
    for key in _COLUMN_LISTS + _LINK_LISTS:  # with no other list, these are the records
        if not lists and isinstance(items := envelope.get(key), list) and items and isinstance(items[0], dict):
            lists[(key,)] = Flattened(job, "json", enumerate(envelope.pop(key), 1))
    if lists:
        sizes = {keys: records.rows for keys, records in lists.items()}

        def found(keys: Keys) -> list[Table]:
            table = lists[keys].table(envelope)
            table.sheet = ".".join(keys) if len(lists) > 1 else None
            report_if_partial(table, envelope, sizes, keys)
            return [table]

        tables = choose(
            job, [Sheet(".".join(keys), partial(found, keys)) for keys in lists], job.options.sheets, "list"
        )
        if others := [key for key, value in envelope.items() if value != {} and key not in ("type", "crs", "name")]:
            tables[0].notes.append(f"Left out, beside the list of records: {', '.join(others[:20])}.")
        return tables
    values = list(envelope.values())
    if not values:
        raise NoTable(_NO_RECORDS)
    records: Iterable[dict[str, Any]] = [envelope]
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        records = (dict(zip(envelope, row, strict=True)) for row in zip(*values, strict=True))
    elif len(values) > 1 and all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        if all(map(str.isdecimal, values[0])):  # columns, each by row number
            records = ({name: column[row] for name, column in envelope.items()} for row in values[0])
        else:
            records = ({"_key": key, **record} for key, record in envelope.items())
    return [_table(job, "json", enumerate(records, 1))]
