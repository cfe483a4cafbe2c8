"""JSON that is only part of an answer, or that holds what no table can."""

import json

import pytest

from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.layout import Limits
from tests.reading.support import read

RECORDS = [{"item": "nut", "cost": 30}, {"item": "pin", "cost": 12}]


@pytest.mark.parametrize(
    "envelope",
    [
        {"has_more": True},
        {"properties": {"exceededTransferLimit": True}},
        {"meta": {"IsTruncated": "true"}},
        {"incomplete_results": True, "total_count": 2},
        {"done": False},
        {"count": 3},
        {"count": 3.0},
        {"total": 500},
        {"total": {"value": 500, "relation": "gte"}},
        {"numberMatched": 9, "numberReturned": 2},
        {"@odata.count": "9"},
        {"meta": {"pagination": {"total": 9}}},
        {"page": 1, "pages": 4},
        {"meta": {"last_page": 2}},
        {"count": 2, "next": "page2"},
        {"@odata.nextLink": "page2"},
        {"_links": {"next": {"href": "page2"}}},
        {"links": [{"rel": "self", "href": "page1"}, {"rel": "next", "href": "page2"}]},
        {"response_metadata": {"next_cursor": "abc"}},
        {"pageInfo": {"hasNextPage": True}},
        {"offset": "itrA1b2C3/recD4e5F6"},
        {"cursor": "bmV4dDoyMA=="},
    ],
    ids=str,
)
def test_an_answer_that_says_it_is_incomplete_is_held(envelope):
    staged = read(json.dumps({"data": RECORDS} | envelope))
    assert (staged.holds, staged.names) == (["more-pages"], ["item", "cost"])


@pytest.mark.parametrize(
    "envelope",
    [
        {"count": 2, "next": None, "previous": None},
        {"properties": {"exceededTransferLimit": False}},
        {"total": 2, "_links": {"next": "sent on every page"}},
        {"has_more": False, "next_cursor": "abc"},
        {"next_cursor": "", "next_page": 0, "_links": {"next": {"href": None}}},
        {"page": 1, "total_pages": 1, "limit": 100, "last": True},
        {"links": [{"rel": "self", "href": "page1"}], "totalFeatures": "unknown"},
        {"offset": "0", "after": "2026-01-01", "cursor": None},
        {"cursor": "bmV4dDoyMA==", "has_more": False},
        {"total": 42},
        {"total": 50.4, "total_value": 60},
        {"next_update": "2026-04-01", "nextSyncToken": "abc"},
        {"owner": {"followers": {"count": 500}}, "pages": 300},
        {"_shards": {"total": 5}},
        {"tags": {"total": 9, "next": "page2", "list": [{"tag": "a"}]}},
    ],
    ids=str,
)
def test_a_whole_answer_loads(envelope):
    staged = read(json.dumps({"data": RECORDS} | envelope))
    assert (staged.holds, len(staged.data_rows)) == ([], 2)


@pytest.mark.parametrize(
    "answer", [{"result": {"records": RECORDS, "total": 7}}, {"columns": ["a"], "rows": [[1], [2]], "total": 7}]
)
def test_the_hold_names_both_counts(answer):
    (finding,) = read(json.dumps(answer)).layout.findings
    assert "2 records" in finding.summary and "total' is 7" in finding.summary


def test_nan_is_empty_and_infinity_is_not():
    assert read('[{"a": NaN, "b": Infinity, "c": "NaN"}]').data_rows == [[None, "Infinity", "NaN"]]


@pytest.mark.parametrize("wrapping", ["[%s]", '%s\n{"b": "x"}\n', '{"\\udc00": 1, "data": [%s]}'])
def test_half_a_character_is_kept_as_its_escape_and_spoils_only_its_cell(wrapping):
    staged = read(wrapping % r'{"a\ud83d": 1, "b": "é\ud83d", "c": "\ud83d\ude00", "d": ["\ud83d"]}')
    assert staged.names == [r"a\ud83d", "b", "c", "d"]
    assert (staged.data_rows[0], staged.rows[0]["_kinds"]) == (["1", r"é\ud83d", "😀", r'["\ud83d"]'], "nett")
    assert "half-character" in staged.layout.model_dump_json()


@pytest.mark.parametrize(("keys", "limit"), [(21_000, "limits.columns"), (15_000, "limits.sheet_cells")])
def test_records_that_each_bring_a_key_are_refused_before_room_is_made(keys, limit):
    with pytest.raises(Unreadable, match=limit):
        read(json.dumps([{f"key {n}": n} for n in range(keys)]), Limits(columns=20_000))
