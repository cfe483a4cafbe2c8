import pytest

from schemagate_dagster.reading.grids.cells import CellType, cell_type, is_period
from tests.values.parsing.test_dates import SPELLINGS

CELLS = {
    CellType.NUMBER: "12|1 234,50 zł|(£5.00)|'-7|12,-|5 CR|<0.5|12.5%|₺12|USD 100|"
    "1.5E-3|12,34,567|12 34 56|1 200 Ft|£ -",
    CellType.YEAR: "2026|2026*|2026 (p)",
    CellType.DATE: "31/02/2026|Mar-26|14 March|marzo 2026|2025/26|Q1 2026|9:05 PM|14 марта 2026|/Date(1770127200000)/|"
    "Sat Jun 13 2026 08:30:00 GMT+0200 (Central European Summer Time)|Sat Mar 14 10:00:00 UTC 2026",
    CellType.PLACEHOLDER: "-|N/A|\\N|(null)|#DIV/0!|tbc|[1]",
    CellType.TEXT: "Amount|March|FR1234|PRO-12|Set 2|INV-0042|Line 1 2026|1a2|EUR|%",
}


@pytest.mark.parametrize("kind", CELLS)
def test_a_look_tells_labels_from_values(kind):
    assert [cell for cell in CELLS[kind].split("|") if cell_type(cell) is not kind] == []


def test_no_date_that_typing_reads_looks_like_a_label():
    assert [text for text in SPELLINGS if cell_type(text) not in (CellType.DATE, CellType.NUMBER)] == []


def test_a_period_is_named_in_any_language_that_typing_reads():
    assert all(map(is_period, ["Jan", "févr.", "Październik", "ago", "ene-26", "Q3", "FY25/26", "2026"]))
    assert not any(map(is_period, ["Region", "Marketing", "12"]))
