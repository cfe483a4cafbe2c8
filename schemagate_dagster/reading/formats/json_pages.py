"""Tells from the object around a JSON answer's records whether they are only part of the answer.

A flag that says so, or a count above the number of records, settles it. A link to a next page, or a number of pages,
counts unless the answer also says that it is whole, since some servers send a link on every page.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.wording import counted, one_line
from schemagate_dagster.reading.table import Table

Keys = tuple[str, ...]

# Keys are matched in lower case, without punctuation or a prefix such as `@odata.` or `hydra:`.
_THINGS = "(record|row|result|item|element|feature|hit|object|doc|document)s?|entries|matches|data"
_MORE = re.compile(rf"(has|is)?(more|next)({_THINGS}|pages?)?(available)?")
_CUT = re.compile(rf"(is|was|{_THINGS})?(truncated|incomplete|partial|timedout)({_THINGS})?|.*limit(exceeded|reached)")
_OVER_LIMIT = re.compile(r"(exceeded|reached).*limit")
_WHOLE = re.compile(r"(is)?(done|complete|last|lastpage)|endof(records|results|stream)")
_NEXT = re.compile(
    rf"next({_THINGS}|page|batch)?(link|url|uri|href|token|cursor|offset|marker|key|number|start)?"
    r"|continuation(token)?|continue|lastevaluatedkey|resumptiontoken"
)
_CURSOR_KEYS = ("offset", "cursor", "after")
_TOKEN = re.compile(r"(?=(?:.*?[A-Za-z]){3})[\w/=-]{8,}")
"""A number or a date under those keys repeats the request. An opaque token is where the next page starts."""
_LONGEST_TOKEN = 200
"""Longer text is no token, and would be slow to match."""
_TOTAL = re.compile(
    rf"total(number|num)?(of)?(({_THINGS})(count)?|count|size)|({_THINGS})total|(number|num)(matched|found)|nb?hits"
)
_COUNT = re.compile(rf"({_THINGS})count|(number|num)(of)?({_THINGS}|returned)")
_PAGES = re.compile(r"(total|num|nb|numberof)pages|totalpage(count)?|pagecount|lastpage")
_PAGING = re.compile(r"meta(data)?|pag(e|es|ing|ination|er)|.*info(rmation)?|resultset|limit|offset|perpage|pagesize")


@dataclass(frozen=True)
class _Statement:
    keys: Keys
    value: Any
    word: str
    of_paging: bool
    """It stands in an object about paging, or beside such keys."""
    beside_records: bool

    @property
    def number(self) -> int:
        whole = isinstance(self.value, str) and re.fullmatch(r"(\d{1,18})(\.0)?", self.value)
        return int(whole[1]) if whole else -1

    @property
    def flag(self) -> bool | None:
        return {"true": True, "false": False}.get(str(self.value).lower())

    @property
    def shown(self) -> str:
        """A link or a token is not quoted."""
        if isinstance(self.value, bool):
            return str(self.value).lower()
        return str(self.number) if self.number > 0 else "set"

    def is_paging_word(self, word: str) -> bool:
        """A word such as `count` may be about anything, unless it stands by the records or among words of paging."""
        return self.word == word and (self.of_paging or self.beside_records)


def is_link(item: dict[str, Any]) -> bool:
    return bool(item.keys() & {"rel", "relation"} and item.keys() & {"href", "url"})


def report_if_partial(table: Table, envelope: dict[str, Any], lists: dict[Keys, int], own: Keys) -> None:
    """`lists` has the number of records in each of the answer's lists, and `own` is the place of the table's."""
    others = {keys[:end] for keys in lists for end in range(1, len(keys))} - {own[:end] for end in range(len(own))}
    said = list(_statements(envelope, (), own, others))
    if evidence := _evidence(table, said, lists[own], sum(lists.values())):
        summary = (
            f"The file holds {counted(lists[own], 'record')}, and says that they are only part of the answer: "
            f"'{one_line('.'.join(evidence.keys), 80)}' is {evidence.shown}."
        )
        table.report("more-pages", Severity.VALUES, summary, cause="The export stopped at a limit. Ask for all of it.")


def _evidence(table: Table, said: Sequence[_Statement], records: int, in_all_lists: int) -> _Statement | None:
    whole = False
    for each in said:
        is_total = _TOTAL.fullmatch(each.word) or each.is_paging_word("total")
        if each.flag and any(words.fullmatch(each.word) for words in (_MORE, _CUT, _OVER_LIMIT)):
            return each
        if each.flag is False and _WHOLE.fullmatch(each.word) and (each.of_paging or each.beside_records):
            return each
        if is_total or _COUNT.fullmatch(each.word) or each.is_paging_word("count"):
            could_be_amount = each.word in ("total", "totalitems", "itemcount", "count")
            counts_more = each.number > records and each.number != in_all_lists
            if counts_more and not (could_be_amount and each.number in _sums(table)):
                return each
        # A mere count may be of this page alone, so only a total shows that nothing is missing.
        if is_total and each.number == records:
            whole = True
        if (each.flag and _WHOLE.fullmatch(each.word)) or (each.flag is False and _MORE.fullmatch(each.word)):
            whole = True
    return None if whole else next(filter(_names_other_pages, said), None)


def _names_other_pages(each: _Statement) -> bool:
    if _PAGES.fullmatch(each.word) or (each.word == "pages" and each.of_paging):
        return each.number > 1
    if any(map(each.is_paging_word, _CURSOR_KEYS)):
        return isinstance(each.value, str) and len(each.value) <= _LONGEST_TOKEN and bool(_TOKEN.fullmatch(each.value))
    return bool(_NEXT.fullmatch(each.word)) and _is_set(each.value)


def _is_set(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_is_set, value.values()))
    return bool(value) and str(value).lower() not in ("0", "-1", "null", "none", "false")


def _statements(members: dict[str, Any], path: Keys, own: Keys, others: set[Keys]) -> Iterator[_Statement]:
    """All that the envelope says, but for what stands around another list."""
    words = {key: _word(key) for key in members}
    around = {*words.values(), *map(_word, path[-1:])} - {"pages"}
    of_paging, beside = any(map(_PAGING.fullmatch, around)), path == own[: len(path)]
    for key, value in members.items():
        keys = (*path, key)
        if isinstance(value, list):
            for link in (item for item in value if isinstance(item, dict) and is_link(item)):
                relation = _word(str(link.get("rel") or link.get("relation")))
                yield _Statement((*keys, relation), link.get("href") or link.get("url"), relation, True, beside)
        elif isinstance(value, dict) and keys not in others:
            # Elasticsearch gives its count as `"total": {"value": 12}`.
            yield _Statement(keys, value.get("value", value), words[key], of_paging, beside)
            yield from _statements(value, keys, own, others)
        elif keys not in others:
            yield _Statement(keys, value, words[key], of_paging, beside)


def _word(key: str) -> str:
    return re.sub(r"^.*[.:]|[^a-z]", "", key[-80:].lower())


def _sums(table: Table) -> list[float]:
    """Of each column's numbers."""
    sums = [0.0] * (max(table.columns, default=-1) + 1)
    for batch in table.spool.batches(len(sums)):
        for at, cells in enumerate(batch.cells):
            numbers = cells.filter(pc.match_substring_regex(cells, r"^-?\d+(\.\d+)?$"))
            sums[at] += pc.sum(numbers.cast(pa.float64())).as_py() or 0
    return [round(total, 6) for total in sums]
