"""What real programs put into workbooks, archives, web pages and answers of APIs."""

import io
import os
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio.raw
import pytest
import shapely
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.reading.formats.number_formats import NumberFormat
from tests.reading.support import read, workbook, zipped
from tests.support import HEADER, Desk, sales

COSTS = [["Item", "Cost", "Town"], ["nut", 100, "Leeds"], ["pin", 2, "York"], ["cog", 3, "Hull"]]


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ("#,##0.00\\ [$€-407]", -5.5, "-€5.5"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', 5, "$5"),
        ('""0.00" Cr"', 5.5, "5.5 CR"),
        ("[$-409]00000_)", 42, "00042"),
        ('"INV-"0000', 42, "INV-0042"),
        ("000\\.000\\-00", 42, "000.000-42"),
        ('0"."00', 42, None),
        ('0.0 "kg"', 42, None),
        ("[$-409]#,##0", 42, None),
    ],
)
def test_a_format_that_changes_what_a_number_means_is_kept(code, value, shown):
    found = NumberFormat.of(code)
    assert (found and found.show(value)[0]) == shown


def test_a_currency_that_only_the_format_shows_is_checked_and_a_bare_serial_follows_its_workbook(tmp_path):
    def change(book):
        book.epoch = CALENDAR_MAC_1904
        book["s"]["C2"].number_format, book["s"]["C3"].number_format = '"$"0.00', "[$€-407]0.00"

    desk = Desk(tmp_path)
    desk.configure(tolerance=0.5)
    rows = [HEADER.split(","), ["A1", "Elm", 1.125, 44633], ["A2", "Fir", 2, 44633]]
    desk.onboard("a.xlsx", workbook({"s": rows}, change))
    assert [(row["amount"], row["sold_on"]) for row in desk.rows()] == [(1.125, "2026-03-14")]


def test_a_merged_whole_amount_counts_once():
    staged = read(workbook({"s": COSTS}, lambda book: book["s"].merge_cells("B2:B3")))
    assert [row[1] for row in staged.data_rows] == ["100", None, "3"]


def test_hidden_rows_are_read_with_a_warning():
    staged = read(workbook({"s": COSTS}, lambda book: setattr(book["s"].row_dimensions[3], "hidden", True)))
    assert (len(staged.data_rows), staged.warnings) == (3, ["rows-hidden"])


def test_a_sheet_whose_rows_are_in_another_holds_the_file_unless_both_are_named():
    book = workbook({"Year": [*COSTS, ["rod", 4, "Bath"]], "March": COSTS})
    assert read(book).holds == ["question"]
    assert read(book, sheets=("Year", "March")).holds == []


def test_a_readme_is_not_the_table():
    prose = "Hello, here is the file, as asked.\nCall us, or write, any day.\nThanks, and bye, Ann\n"
    assert read(zipped({"README.txt": prose, "costs.csv": "a,b\n1,2\n"})).names == ["a", "b"]


def test_footnote_marks_and_hidden_keys_do_not_join_a_number():
    page = "<table><tr><th>a<th>b<tr><td>x<td>1<sup>2</sup><tr><td>y<td><span style='display:none'>09</span>9</table>"
    assert read(page).data_rows == [["x", "1^2"], ["y", "9"]]


@pytest.mark.parametrize(
    "text",
    [
        '[{"a": 1}]\n[{"a": 2}]\n',
        '{"fields": [{"id": "a", "type": "int", "info": ""}], "records": [[1], [2]]}',
        '{"result": {"fields": [{"id": "a", "type": "int", "info": ""}], "records": [{"a": 1}, {"a": 2}]}}',
        '{\n"a": 1\n}\n{\n"a": 2\n}\n',
        '{"fields": [{"a": 1}, {"a": 2}]}',
    ],
)
def test_the_records_of_an_answer_are_told_from_its_description(text):
    staged = read(text)
    assert (staged.names, staged.data_rows) == (["a"], [["1"], ["2"]])


def test_a_timestamp_keeps_the_day_of_its_own_zone():
    file = io.BytesIO()
    pq.write_table(pa.table({"at": pa.array([datetime(2026, 3, 13, 15)], pa.timestamp("ms", "Asia/Tokyo"))}), file)
    assert read(file.getvalue()).data_rows == [["2026-03-14T00:00:00+09:00"]]


def test_a_shapefile_without_a_code_page_has_it_detected_and_one_with_a_wrong_one_is_refused(tmp_path):
    point, names = shapely.to_wkb([shapely.Point(1, 2)]), [np.array(["Köln"], object)]
    pyogrio.raw.write(
        tmp_path / "a.shp", point, names, ["town"], geometry_type="Point", crs="EPSG:4326", encoding="cp1252"
    )
    parts = {file.name: file.read_bytes() for file in tmp_path.iterdir() if file.suffix != ".cpg"}
    assert read(zipped(parts)).data_rows[0][0] == "Köln"
    with pytest.raises(Unreadable, match="set the feed's encoding"):
        read(zipped(parts | {"a.cpg": "UTF-8"}))


def test_undated_files_that_are_found_together_are_taken_oldest_first(tmp_path):
    desk = Desk(tmp_path)
    desk.onboard("first.csv", sales(("A1", 5)))
    for name, amount, modified in (("a.csv", 7, 2000), ("b.csv", 6, 1000)):
        (desk.landing() / name).write_text(sales(("A1", amount)))
        os.utime(desk.landing() / name, (modified, modified))
    desk.ok("run")
    assert desk.amounts() == [("A1", 7)]
