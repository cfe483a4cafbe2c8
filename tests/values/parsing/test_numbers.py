from decimal import Decimal

import duckdb
import pytest

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.values.parsing.numbers import number_sql
from tests.values.support import stage

MONEY = {"name": "v", "type": "number", "unit": "usd"}
WITH_POINT = {
    "1,234.50": "1234.5",
    "$1,234.50": "1234.5",
    "-$5": "-5",
    "$-5": "-5",
    "($12.00)": "-12",
    "$(12.00)": "-12",
    "100.00-": "-100",
    "−3": "-3",
    "+7": "7",
    " $ -  ": "0",
    " 12 USD ": "12",
    "usd 12": "12",
    "1'234.5": "1234.5",
    "1\u202f234.5": "1234.5",
    "12,34,567.5": "1234567.5",
    ".5": "0.5",
    "5.": "5",
    "1.5E-3": "0.0015",
    "50.00 CR": "-50",
    "50.00DR": "50",
    "0.000125": "0.000125",
    "123456789012345678901234.5": "123456789012345678901234.5",
}


def test_numbers_load_in_their_usual_spellings(tmp_path):
    assert stage(tmp_path, {"v": list(WITH_POINT)}).load(MONEY).values() == [Decimal(v) for v in WITH_POINT.values()]


def test_a_decimal_comma_settles_the_whole_column(tmp_path):
    texts = ["3.000", "12.480,25", "2 000,00 kr.", "kr. 12,-", "-6,5 kr", "1,500"]
    loaded = stage(tmp_path, {"v": texts}).load({**MONEY, "unit": "dkk"})
    assert loaded.values() == [3000, Decimal("12480.25"), 2000, 12, Decimal("-6.5"), Decimal("1.5")]


def test_what_is_no_number_rejects_its_row(tmp_path):
    texts = [
        "TBD",
        "1,23,4",
        "1.2.3",
        "--5",
        "(-5)",
        "5 5",
        "1_000",
        "0x10",
        "inf",
        "12kg",
        "$5$",
        "1-2",
        "1e999",
        "<5",
    ]
    loaded = stage(tmp_path, {"v": ["1.5", "2.5", *texts]}).load({"name": "v", "type": "number"})
    assert loaded.values() == [1.5, 2.5]
    assert loaded.typed.findings[0].severity == Severity.VALUES


def test_words_for_nothing_are_null_except_in_a_string(tmp_path):
    words = ["N/A", "NULL", "-", "none", "NA", "#N/A"]
    loaded = stage(tmp_path, {"v": words, "s": words}).load(MONEY, {"name": "s"})
    assert (loaded.values(), loaded.values("s")) == ([None] * 6, words)


def test_an_integer_is_neither_rounded_nor_cut(tmp_path):
    texts = ["81005.0", "7340019284756102931", "1e3", "2.9", "9223372036854775808", "1.23457E+15", "15e-1"]
    loaded = stage(tmp_path, {"v": texts}).load({"name": "v", "type": "integer"})
    assert loaded.values() == [81005, 7340019284756102931, 1000]
    assert list(loaded.reasons.values()) == [
        "is not a whole number",
        "has too many digits for the field",
        "was rounded by a spreadsheet",
        "is not a whole number",
    ]


def test_a_decimal_is_not_rounded_to_its_scale(tmp_path):
    loaded = stage(tmp_path, {"v": ["1.2500", "1.2549"]}).load({**MONEY, "scale": 2})
    assert (loaded.values(), loaded.reasons) == ([Decimal("1.25")], {2: "has more than 2 decimal places"})


def test_a_double_does_not_drop_the_digits_of_a_long_integer(tmp_path):
    loaded = stage(tmp_path, {"v": ["9007199254740993", "9007199254740992"]}).load({"name": "v", "type": "number"})
    assert loaded.values() == [2.0**53]


def test_binary_noise_is_dropped_only_from_a_typed_number(tmp_path):
    texts = ["0.30000000000000004", "1234.5599999999997", "0.30000000000000004", "33.333333333333336"]
    loaded = stage(tmp_path, {"v": texts, "_kinds": list("nntn")}).load({**MONEY, "scale": 2})
    assert loaded.values() == [Decimal("0.30"), Decimal("1234.56")]


def test_another_currency_is_rejected(tmp_path):
    loaded = stage(tmp_path, {"v": ["$10.00", "€20.00", "3 CAD", "C$4", "5%"]}).load(MONEY)
    assert (loaded.values(), set(loaded.reasons.values())) == ([10], {"is in another unit than usd"})


@pytest.mark.parametrize(("unit", "expected"), [("percent", [20, 0]), ("fraction", [0.2, 0]), (None, [0.2, 0])])
def test_a_percentage_follows_the_unit(tmp_path, unit, expected):
    loaded = stage(tmp_path, {"v": ["20%", "0"]}).load({"name": "v", "type": "number", "unit": unit})
    assert loaded.values() == expected
    assert [finding.kind for finding in loaded.typed.findings] == ([] if unit else ["percent-as-fraction"])


@pytest.mark.parametrize(
    ("unit", "bare", "held"),
    [
        ("percent", 7.5, False),
        ("percent", 0.2, True),
        ("%", 0.2, True),
        ("fraction", 0.2, False),
        ("fraction", 7.5, True),
    ],
)
def test_a_bare_number_on_another_scale_among_percentages_holds_the_file(tmp_path, unit, bare, held):
    loaded = stage(tmp_path, {"v": ["20%", str(bare)]}).load({"name": "v", "type": "number", "unit": unit})
    assert loaded.values()[1] == bare
    assert [finding.kind for finding in loaded.typed.findings if finding.severity.holds] == ["percent-mixed"] * held


def test_signs_that_leave_doubt_are_reported(tmp_path):
    loaded = stage(tmp_path, {"v": ["$1", "€2", "3 CR"]}).load({"name": "v", "type": "number"})
    assert {finding.kind for finding in loaded.typed.findings} == {"currencies-mixed", "question"}


@pytest.mark.parametrize("texts", [["1.234"], ["1.234", "2,5"]])
def test_a_typed_number_has_one_spelling_in_any_column(tmp_path, texts):
    staged = stage(tmp_path, {"v": texts, "_kinds": list("nt")[: len(texts)]})
    assert staged.spec(MONEY).proposals[0].choices == ()
    assert staged.load(MONEY).values()[0] == Decimal("1.234")


@pytest.mark.parametrize("kind", ["string", "number", "date", "boolean"])
def test_an_error_cell_fits_no_type(tmp_path, kind):
    loaded = stage(tmp_path, {"v": ["#N/A", None], "_kinds": ["e", "e"]}).load({"name": "v", "type": kind})
    assert loaded.typed.counts.rejected == 2


def test_a_rounded_identifier_is_rejected_in_a_key_and_reported_in_other_text(tmp_path):
    staged = stage(tmp_path, {"v": ["1.23457E+15", "4111111111111110", "007"], "_kinds": list("tnt")}, format="xlsx")
    assert staged.load({"name": "v"}, key=["v"]).values() == ["007"]
    found = {f.kind: [example.row for example in f.examples] for f in staged.load({"name": "v"}).typed.findings}
    assert found == {"identifier-rounded": [1, 2], "question": [1, 2]}


def test_number_sql_gives_a_decimal_or_null():
    query = f"SELECT {number_sql('t', 'decimal-comma')} FROM unnest(['-1,5', '(1.000 €)', 'Total']) AS given(t)"
    assert duckdb.sql(query).fetchall() == [(Decimal("-1.5"),), (-1000,), (None,)]


def test_booleans_load_in_several_languages(tmp_path):
    loaded = stage(tmp_path, {"v": ["Yes", "FALSE", "1", "nein", "Sí", "maybe"]}).load({"name": "v", "type": "boolean"})
    assert (loaded.values(), loaded.reasons) == ([True, False, True, False, True], {6: "is neither yes nor no"})


def test_an_apostrophe_may_guard_a_sign(tmp_path):
    texts = ["'-7", "'+7", "'-$1,234.50", "'-", "'26", "'+4915112345678", "'--7"]
    loaded = stage(tmp_path, {"v": texts}).load({"name": "v", "type": "number"})
    assert (loaded.values(), list(loaded.reasons)) == ([-7, 7, -1234.5, None], [5, 6, 7])


def test_a_tick_box_is_a_boolean(tmp_path):
    texts = ["Checked", "UNCHECKED", "Not checked", "Ticked", "not selected", "☑", "☐", "not true"]
    loaded = stage(tmp_path, {"v": texts}).load({"name": "v", "type": "boolean"})
    assert loaded.values() == [True, False, False, True, False, True, False]
