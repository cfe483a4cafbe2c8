from datetime import date

import pytest

from tests.reading.support import read, workbook


def holds(days):
    return read(workbook({"Paid": [["Day", "Amount"], *([day, 1.5] for day in days)]})).holds


@pytest.mark.parametrize(
    "days",
    [
        [date(2026, 1, 3), date(2026, 11, 3), "14/03/2026", "25/03/2026"],
        ["3/14/26 10:30", date(2026, 9, 3)],
        [day for month in range(1, 13) for day in (date(2026, 5, month), f"20/{month}/2026")],
    ],
)
def test_dates_that_a_spreadsheet_typed_only_up_to_the_twelfth_hold(days):
    assert holds(days) == ["dates-half-typed"]


@pytest.mark.parametrize(
    "days",
    [
        [date(2026, 3, 1), date(2026, 3, 11), "14/03/2026", "25/03/2026"],
        [date(2026, 1, 3), date(2026, 1, 23), "14/03/2026"],
        [date(2026, 1, 3), "04/03/2026", "14/03/2026"],
        [date(2026, 1, 3), date(2026, 2, 3)],
    ],
)
def test_other_mixtures_of_date_cells_and_text_load(days):
    assert not holds(days)
