from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.domain.rules import Constant, Expression, FillDown, Filter, FromName, Reshape, Scale, ValueMap
from schemagate_dagster.values import check_rule, columns_used, preview
from tests.values.support import stage

TEXT, DATE = {"name": "v"}, {"name": "v", "type": "date"}
MONEY = {"name": "v", "type": "number", "unit": "eur"}


@pytest.fixture(scope="module")
def statement(tmp_path_factory):
    columns = {
        "Credit": ["1.265,64", None],
        "Debit": [None, "1.000"],
        "S/H": ["H", "S"],
        "Y": ["2026", "26"],
        "M": ["3", "Okt."],
        "D": ["04", "31"],
        "Day": ["03.04.2026", "23.04.2026"],
        "Time": ["10:30", "23:00"],
        "Rate": ["19%", "7%"],
        "Weight": ["1,5 kg", "2 kg"],
    }
    return stage(tmp_path_factory.mktemp("statement"), columns)


def computed(staged, field, sql):
    spec = staged.spec(field, rules=[Expression(field="v", sql=sql)])
    check_rule(spec.rules[0], spec, staged.profile.layout)
    return staged.type(spec)


@pytest.mark.parametrize(
    ("field", "sql", "expected"),
    [
        (MONEY, 'coalesce("Credit", 0) - coalesce("debit", 0)', [Decimal("1265.64"), -1000]),
        (MONEY, """CASE "S/H" WHEN 'S' THEN -"Debit" ELSE "Credit" END""", [Decimal("1265.64"), -1000]),
        (MONEY, """round(coalesce("Credit", "Debit") * (1 + "Rate") / 3, 2)""", [Decimal("502.04"), Decimal("356.67")]),
        (MONEY, """if("S/H" IN ('S', 'D'), -1, 1) * replace("Weight", ' kg', '')""", [Decimal("1.5"), -2]),
        (MONEY, """number("Debit", 'decimal-point') + coalesce(CAST("D" AS INT) % 2, 0) * 0 + 0 * 1""", [1]),
        (DATE, 'make_date("Y", "M", "D")', [date(2026, 3, 4), date(2026, 10, 31)]),
        (DATE, 'last_day("Day")', [date(2026, 4, 30)] * 2),
        (TEXT, """coalesce("Credit", "S/H", 'none')""", ["1.265,64", "S"]),
        (TEXT, """lower("S/H") || '-' || "Debit" || year("Day")""", ["h-2026", "s-1.0002026"]),
        (TEXT, """substr(regexp_extract("Weight", '([a-z]+)', 1), 1, 1) || lpad("M", 4, '0')""", ["k0003", "kOkt."]),
        ({**TEXT, "type": "boolean"}, """"Day" > DATE '2026-04-10' AND "Time" NOT LIKE '1%'""", [False, True]),
        ({**TEXT, "type": "boolean"}, '"Credit" IS NOT NULL OR "D" NOT BETWEEN 1 AND 31', [True, False]),
        (
            {**TEXT, "type": "datetime"},
            """concat("Day", ' ', "Time")""",
            [datetime(2026, 4, 3, 10, 30, tzinfo=UTC), datetime(2026, 4, 23, 23, tzinfo=UTC)],
        ),
    ],
)
def test_an_expression_reads_cells_in_the_files_locale(statement, field, sql, expected):
    assert computed(statement, field, sql).values() == expected


@pytest.mark.parametrize(
    "sql",
    ['coalesce("S/H", 0)', '"Credit" - "Debit"', '"D" / 0', '"D" % 0', '"Y" / 3', 'year(make_date("Y", 13, "D"))'],
)
def test_an_expression_that_fails_rejects_its_row_and_never_gives_null(statement, sql):
    assert computed(statement, MONEY, sql).typed.counts.rejected == 2


def test_a_filter_skips_rows_before_they_are_typed(tmp_path):
    staged = stage(tmp_path, {"v": ["pending", "2026-01-02", "2025-01-02", "soon"], "s": [None, None, "x", "x"]})
    sql = """"v" <> 'pending' AND "s" <> 'void' AND date("v") >= '2026-01-01'"""
    loaded = staged.load(DATE, rules=[Filter(sql=sql)])
    assert loaded.values() == [date(2026, 1, 2)]
    assert [row["outcome"] for row in loaded.left_out] == ["skipped", "skipped", "rejected"]


def test_fill_down_stays_in_its_sheet_and_fills_no_empty_row(tmp_path):
    columns = {"v": ["a", None, None, None, "b", None], "w": ["1", None, "x", "4", "5", "6"], "_sheet": list("zzzyyy")}
    loaded = stage(tmp_path, columns).load(TEXT, {"name": "w", "type": "integer"}, rules=[FillDown(field="v")])
    assert (loaded.values(), loaded.values("w")) == (["a", None, "b", "b"], [1, 4, 5, 6])


def test_a_value_map_applies_before_the_type(tmp_path):
    staged = stage(tmp_path, {"v": ["2,5", "free", "#REF!", None], "w": ["x"] * 4, "_kinds": ["tt", "tt", "et", "tt"]})
    rule = ValueMap(field="v", values={"free": "0.125", "#REF!": None, "": "1"})
    assert staged.load(MONEY, {"name": "w"}, rules=[rule]).values() == [Decimal("2.5"), Decimal("0.125"), None, 1]


def test_a_scale_is_exact(tmp_path):
    loaded = stage(tmp_path, {"v": ["1.1", "12345678901234567.89", "x"]}).load(
        MONEY, rules=[Scale(field="v", factor=100)]
    )
    assert (loaded.values(), loaded.typed.counts.rejected) == ([110, 1234567890123456789], 1)


def test_a_field_can_come_from_a_constant_or_a_name(tmp_path):
    staged = stage(tmp_path, {"x": ["1", "2"], "_sheet": ["North 1", "Notes"]})
    rules = [
        Constant(field="v", value="1.125"),
        FromName(field="month", pattern=r"\d{4}_\d\d"),
        FromName(field="region", of="sheet", pattern=r"(\w+) \d"),
    ]
    spec = staged.spec(MONEY, {**DATE, "name": "month"}, {"name": "region"}, rules=rules)
    loaded = staged.type(spec, "sales_2026_07.xlsx")
    assert list(loaded.rows[0].values())[:3] == [Decimal("1.125"), date(2026, 7, 1), "North"]
    assert loaded.reasons == {2: "cannot be found in the sheet's name"}


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (Constant(field="vv", value="1"), "Did you mean 'v'"),
        (Constant(field="v", value="one"), "does not fit"),
        (Constant(field="state", value="opn"), "Did you mean 'open'"),
        (Scale(field="state", factor=10), "Only a number"),
        (Scale(field="v", factor=0), "out of range"),
        (FillDown(field="v"), "No column or rule fills"),
        (Reshape(field="v", steps=("multi",)), "Only a geometry"),
        (FromName(field="v", pattern="("), "not a regular expression"),
        (FromName(field="v", of="sheet"), "no sheets"),
        (Expression(field="v", sql='"Credt" + 1'), "Did you mean 'Credit'"),
        (Expression(field="v", sql='date("Day")'), "gives a date where a number"),
        (Expression(field="v", sql="abs(1, 2)"), "takes 1 argument"),
        (Expression(field="v", sql="random()"), "not allowed"),
        (Expression(field="v", sql="current_date"), "not allowed"),
        (Expression(field="v", sql="(SELECT 1)"), "not allowed"),
        (Expression(field="v", sql="read_text('x')"), "not allowed"),
        (Expression(field="v", sql='sum("D") OVER ()'), "not allowed"),
        (Expression(field="v", sql='TRY_CAST("D" AS INT)'), "not allowed"),
        (Expression(field="v", sql='CAST("D" AS INT DEFAULT 0 ON CONVERSION ERROR)'), "not allowed"),
        (Expression(field="v", sql="1; 2"), "exactly one"),
        (Expression(field="v", sql=""), "exactly one"),
        (Expression(field="v", sql="coalesce()"), "Cannot parse|not complete"),
        (Expression(field="v", sql='"D" +'), "Cannot parse"),
        (Expression(field="v", sql='round("D", 1.5)'), "whole number"),
        (Filter(sql='"D" IS "M"'), "not allowed"),
        (Filter(sql='"Credit" > "Debit"'), "number.. or date.."),
        (Filter(sql="""regexp_matches("D", '(')"""), "does not work"),
    ],
)
def test_a_rule_that_cannot_work_is_refused_with_a_hint(statement, rule, message):
    spec = statement.spec(MONEY, {"name": "state", "allowed_values": ["open"]})
    with pytest.raises(Invalid, match=message):
        check_rule(rule, spec, statement.profile.layout)


def test_a_rule_names_the_columns_that_it_reads():
    assert columns_used(Filter(sql=""""S/H" = 'Debit' OR Credit > 0""")) == {"S/H", "Credit"}
    assert columns_used(FillDown(field="v")) == set()


def test_a_preview_shows_raw_and_published_values_and_a_late_rejection(tmp_path):
    staged = stage(tmp_path, {"v": ["1.234,5 €"] * 9 + ["TBD"]})
    rows = preview(staged.db, staged.path, staged.profile, staged.spec(MONEY), "f.csv", tmp_path, rows=2)
    assert [(row.row, row.outcome, row.cells[0].raw, row.cells[0].value, row.cells[0].reason) for row in rows] == [
        (1, "loaded", "1.234,5 €", "1234.50", None),
        (10, "rejected", "TBD", None, "is not a number"),
    ]
