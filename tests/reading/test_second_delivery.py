"""Whatever is done to a table's second delivery, it gives the rows that were generated, or is held."""

import csv
import io
from decimal import Decimal

from hypothesis import event, given, settings
from hypothesis import strategies as st

from tests.reading.support import approved, load

HEADER = ["Day", "Payee", "Town", "Amount"]
invented = st.lists(st.text("bdgklmnrstaeiouäł", min_size=4, max_size=8), min_size=1, max_size=3).map(" ".join)
data_row = st.tuples(
    st.dates().map(lambda day: str(day.replace(year=2024))),
    st.sampled_from(["Alder", "Birch & Sons", "Łukasz", "Elm, Ltd", "Zoë"]),
    st.sampled_from(["Hull", "York", "Bath"]),
    st.integers(1_001, 999_999).map(lambda cents: str(Decimal(cents) / 100 + Decimal("0.00"))),
).map(list)


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@st.composite
def dressed(draw, data_rows):
    """With titles, notes and totals in words that no list has."""

    def total(rows):
        amount = str(sum(Decimal(row[3]) for row in rows))
        day, town = draw(st.sampled_from([("", ""), (rows[0][0], ""), (rows[0][0], rows[0][2])]))
        return [day, draw(invented | st.just("")), town, amount]

    half = len(data_rows) // 2
    first, second = data_rows[:half], data_rows[half:]
    body = draw(
        st.sampled_from(
            [
                lambda: data_rows,
                lambda: [total(data_rows), *data_rows],
                lambda: [*data_rows, total(data_rows)],
                lambda: [*first, total(first), *second, total(second)],
                lambda: [total(first), *first, total(second), *second, total(data_rows)],
                lambda: [*first, [], *second],
            ]
        )
    )()
    titles = draw(st.lists(st.lists(invented, max_size=4), max_size=3))
    notes = draw(st.lists(st.lists(invented, max_size=2), max_size=2))
    return [*titles, HEADER, *body, *notes]


@settings(derandomize=True, deadline=None, max_examples=120, database=None)
@given(
    data=st.data(),
    data_rows=st.lists(data_row, min_size=6, max_size=14, unique_by=lambda row: row[3]),
    delimiter=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1250"]),
)
def test_a_second_delivery_gives_the_same_rows_or_is_held(data, data_rows, delimiter, line_end, quoting, encoding):
    reading = approved(written([HEADER, *data_rows]), *["load"] * 4).but(code_page="cp1250")
    rows = data.draw(dressed(data_rows))
    text = written(rows, delimiter=delimiter, lineterminator=line_end, quoting=quoting)
    staged = load(text.encode(encoding), reading)
    event("held" if staged.holds else "loaded")
    assert staged.holds or staged.data_rows == data_rows
    if list(filter(None, rows[rows.index(HEADER) + 1 :])) == data_rows:
        assert not staged.holds, "titles, blank rows and dialects are harmless"
