import pytest

from schemagate_dagster.domain.evolution import breaks, clashes
from schemagate_dagster.domain.schema import Field, Schema


def schema(*more, key=(), **value):
    return Schema(name="sales", key=key, fields=(Field(name="ref"), Field(name="value", **value), *more))


@pytest.mark.parametrize(
    "new", [schema(Field(name="note"), type="integer"), schema(type="number"), schema(), schema(type="integer", min=0)]
)
def test_published_rows_follow_a_new_field_a_wider_type_or_a_new_limit(new):
    assert list(breaks(schema(type="integer"), new)) == []


@pytest.mark.parametrize(
    ("new", "why"),
    [
        (schema(type="number", unit="eur"), "value turns from usd to eur"),
        (schema(type="number"), "value turns from an exact decimal to a double"),
        (schema(type="integer"), "value turns from number to integer"),
        (schema(type="number", unit="USD", key=("ref",)), "the key changes"),
    ],
)
def test_they_cannot_follow_a_change_of_meaning(new, why):
    assert list(breaks(schema(type="number", unit="usd"), new)) == [why]


def test_narrower_rows_may_join_wider_ones_but_rows_in_another_unit_may_not():
    assert list(clashes(schema(type="number"), schema(type="integer"))) == []
    assert list(clashes(schema(type="number", unit="kg"), schema(type="number", unit="g"))) == [
        "value turns from kg to g"
    ]
