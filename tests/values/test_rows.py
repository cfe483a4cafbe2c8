from datetime import date
from decimal import Decimal

import pandas
import pytest
from pandera.errors import SchemaError

from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.values import check_schema, pandera_schema
from schemagate_dagster.values.previews import preview
from tests.values.support import stage

TEXT, NUMBER = {"name": "v"}, {"name": "v", "type": "number"}


def test_the_typed_file_has_every_field_then_extensions_then_lineage(tmp_path):
    spec = stage(tmp_path, {"note": ["x"], "v": ["1"], "gone": ["y"]}).spec({"name": "day", "type": "date"}, NUMBER)
    [row] = stage(tmp_path, {"V ": ["2"], "NOTE": [" as written "]}).type(spec).rows
    expected = {"day": None, "v": 2, "ext_note": " as written ", "ext_gone": None, "_sheet": None, "_row_number": 1}
    assert list(row.items()) == list(expected.items())


def test_a_mapped_column_that_is_gone_is_an_error_and_no_null(tmp_path):
    spec = stage(tmp_path, {"v": ["1"]}).spec(NUMBER)
    with pytest.raises(Invalid, match="has no column 'v'"):
        stage(tmp_path, {"w": ["1"]}).type(spec)


def test_every_row_is_loaded_rejected_or_skipped_with_its_reason(tmp_path):
    columns = {
        "v": ["v", "1", " ", "x", "2", "-1", "3"],
        "note": [None, None, "only a note", None, None, None, None],
        "_skip": ["a repeated header", *[None] * 6],
        "_fault": [None] * 4 + ["a field too many", None, None],
    }
    loaded = stage(tmp_path, columns).load({**NUMBER, "min": 0})
    assert [row["_row_number"] for row in loaded.rows] == [2, 7]
    assert [(row["_row_number"], row["outcome"], row["value"], row["reason"]) for row in loaded.left_out] == [
        (1, "skipped", None, "a repeated header"),
        (3, "skipped", None, "empty in every mapped column"),
        (4, "rejected", "x", "is not a number"),
        (5, "rejected", None, "a field too many"),
        (6, "rejected", "-1", "is below the minimum of 0"),
    ]


def test_verdicts_reach_the_right_rows_across_row_groups_and_batches(tmp_path):
    texts, skips = [str(n) for n in range(1, 260_001)], [None] * 260_000
    skips[5], texts[130_000], texts[255_000], texts[259_000] = "a subtotal", "x", "-1", "1"
    loaded = stage(tmp_path, {"v": texts, "_skip": skips}).load({**TEXT, "type": "integer", "min": 0}, key=["v"])
    assert list(loaded.reasons) == [6, 130_001, 255_001, 259_001]
    assert loaded.values() == [n for n in range(1, 260_001) if n not in (6, 130_001, 255_001, 259_001)]


@pytest.mark.parametrize(("tolerance", "severity"), [(0.24, Severity.VALUES), (0.25, Severity.WARNING)])
def test_rejections_hold_only_beyond_the_tolerance(tmp_path, tolerance, severity):
    loaded = stage(tmp_path, {"v": ["1", "2", "3", "x"]}).load(NUMBER, terms={"tolerance": tolerance})
    [finding] = loaded.typed.findings
    assert (finding.severity, finding.summary) == (severity, "1 row rejected: v is not a number.")


@pytest.mark.parametrize(
    ("field", "good", "bad"),
    [
        ({"required": True}, "a", None),
        ({"type": "number", "required": True}, "1", "N/A"),
        ({"pattern": "A|B"}, " A ", "AB"),
        ({"pattern": r"(?!x)\w+"}, "é", "xy"),
        ({"type": "integer", "pattern": r"\d{3}"}, "100.0", "10"),
        ({"allowed_values": ["open"]}, "open", "Open"),
        ({"type": "integer", "allowed_values": [1, 2]}, "2.0", "3"),
        ({"type": "number", "scale": 2, "allowed_values": ["1.5"]}, "1.50", "1.51"),
        ({"type": "number", "scale": 2, "max": "9.999"}, "9.99", "10"),
        ({"type": "integer", "min": "0.5"}, "1", "0"),
        ({"type": "date", "min": date(2026, 1, 1)}, "2026-01-01", "2025-12-31"),
        ({"type": "datetime", "max": date(2026, 1, 1)}, "2026-01-01 23:59", "2026-01-02"),
    ],
)
def test_the_contract_rejects_rows(tmp_path, field, good, bad):
    texts = [bad, good] if field.get("required") else [bad, good, None]
    loaded = stage(tmp_path, {"v": texts, "w": ["x"] * len(texts)}).load({**TEXT, **field}, {"name": "w"})
    assert [(row["_row_number"], row["field"]) for row in loaded.left_out] == [(1, "v")]


def test_users_can_check_a_typed_file_with_the_pandera_schema(tmp_path):
    staged = stage(tmp_path, {"v": ["1.5"]})
    kinds = ["string", "integer", "date", "datetime", "boolean"]
    spec = staged.spec({**NUMBER, "unit": "eur", "min": 0}, *({"name": kind, "type": kind} for kind in kinds))
    frame = pandas.read_parquet(staged.type(spec).typed.rows, dtype_backend="pyarrow")
    assert pandera_schema(spec.contract).validate(frame)["v"][0] == Decimal("1.5")
    with pytest.raises(SchemaError, match="is below the minimum of 0"):
        pandera_schema(spec.contract).validate(frame.assign(v=-frame["v"]))


def test_equal_rows_under_a_key_collapse_and_unequal_ones_are_rejected(tmp_path):
    columns = {"key": [*"aabbccd", None], "v": ["1", "1.0", "1", "2", "1", "x", "1", "1"]}
    loaded = stage(tmp_path, columns).load({"name": "key"}, NUMBER, key=["key"])
    conflict = "shares its key (key) with a different row"
    assert loaded.values("key") == ["a", "d"]
    assert loaded.reasons == {
        2: "repeats an earlier row",
        **dict.fromkeys([3, 4, 5], conflict),
        6: "is not a number",
        8: "is required but empty",
    }


def test_without_a_key_equal_rows_all_load(tmp_path):
    assert stage(tmp_path, {"v": ["a", "a"]}).load(TEXT).values() == ["a", "a"]


def test_a_unique_field_rejects_every_row_that_shares_a_value(tmp_path):
    loaded = stage(tmp_path, {"v": ["a", "a", "b", None, None], "w": list("12345")}).load(
        {**TEXT, "unique": True}, {"name": "w"}
    )
    assert loaded.values("w") == ["3", "4", "5"]


@pytest.mark.parametrize(
    ("unit", "tolerance", "left_out"), [(None, 0, [2, 3]), ("usd", 0, [2, 3]), ("usd", "0.01", [3])]
)
def test_a_check_across_columns_allows_its_tolerance(tmp_path, unit, tolerance, left_out):
    columns = {"n": ["3", "3", "3", None], "price": ["0.1"] * 4, "total": ["0.3", "0.31", "0.32", "9"]}
    fields = [{"name": "n", "type": "integer"}, *({**NUMBER, "name": n, "unit": unit} for n in ("price", "total"))]
    loaded = stage(tmp_path, columns).load(*fields, checks=[{"rule": "n * price = total", "tolerance": tolerance}])
    assert loaded.reasons == dict.fromkeys(left_out, "breaks the check n * price = total")


def test_a_broken_check_names_all_its_columns(tmp_path):
    staged = stage(tmp_path, {"n": ["3"], "price": ["0.10"], "total": ["9"], "v": ["1"]})
    spec = staged.spec(
        *({**NUMBER, "name": c.name} for c in staged.profile.columns), checks=[{"rule": "n * price = total"}]
    )
    [finding] = staged.type(spec).typed.findings
    assert finding.summary == "1 row rejected: n, price and total break the check n * price = total."
    assert (finding.column, finding.examples[0].value) == ("n, price, total", "3 | 0.10 | 9")
    [row] = preview(staged.db, staged.path, staged.profile, spec, "file.csv", tmp_path)
    assert [cell.field for cell in row.cells if cell.reason] == ["n", "price", "total"]


def test_a_division_by_zero_breaks_a_check(tmp_path):
    assert stage(tmp_path, {"v": ["0", "2"]}).load(NUMBER, checks=[{"rule": "2 / v = 1"}]).values() == [2]


@pytest.mark.parametrize(
    ("rule", "message"),
    [("totl > 0", "Did you mean 'total'"), ("total + 1", "true or false"), ("upper(total) = 'A'", "does not work")],
)
def test_a_check_that_cannot_work_is_refused(rule, message):
    schema = Schema.model_validate({"name": "s", "fields": [{**NUMBER, "name": "total"}], "checks": [{"rule": rule}]})
    with pytest.raises(Invalid, match=message):
        check_schema(schema)


def test_a_field_cannot_take_the_name_by_which_rows_are_left_out(tmp_path):
    with pytest.raises(Invalid, match="cannot name a field"):
        stage(tmp_path, {"v": ["x"]}).load({"name": "v", "type": "integer"}, {"name": "_data_row"})


def test_names_and_cells_stay_text(tmp_path):
    names = ['a"; --', "outcome", "c0", "reason", "field", "file_row_number", "key"]
    texts = ["'); DROP TABLE t; --", "=1+1", "=1+1"]
    loaded = stage(tmp_path, dict.fromkeys(names, texts)).load(*({"name": name} for name in names), key=names)
    assert [loaded.values(name) for name in names] == [texts[:2]] * len(names)
