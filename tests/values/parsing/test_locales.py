"""Random values in random locales read back the same, or raise a question whose right answer does."""

from datetime import date
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.values.support import stage

MARKS = [(".", group) for group in ("", ",", " ", "'")] + [(",", group) for group in ("", ".", " ", "\u00a0")]
FRAMES = ["{sign}{n}", "{sign}€{n}", "{sign}{n} €", "EUR {sign}{n}", "{n}{sign}", "{open}{n}{close}"]
DAYS = {
    "day-first": ["%d/%m/%Y", "%d.%m.%y", "%d-%m-%Y %H:%M", "%d %b %Y", "%A, %d %B %Y", "%Y-%m-%d"],
    "month-first": ["%m/%d/%Y", "%m/%d/%y %I:%M %p", "%m-%d-%Y", "%B %d, %Y", "%Y%m%d", "%d-%b-%y"],
}


@st.composite
def number_columns(draw):
    (point, group), frame, places = draw(st.sampled_from(MARKS)), draw(st.sampled_from(FRAMES)), draw(st.integers(0, 4))
    limit = 10 ** draw(st.integers(3, 16))
    values = [Decimal(n).scaleb(-places) for n in draw(st.lists(st.integers(-limit, limit), min_size=4, max_size=4))]

    def write(value):
        digits = f"{abs(value):,.{places}f}".translate({ord(","): group, ord("."): point})
        sign, opening, closing = "-()" if value < 0 else ("", "", "")
        return frame.format(n=digits, sign=sign, open=opening, close=closing)

    reading = "decimal-point" if point == "." else "decimal-comma"
    return {"type": "number", "unit": "eur"}, reading, values, [write(value) for value in values]


@st.composite
def date_columns(draw):
    order = draw(st.sampled_from(list(DAYS)))
    spellings = draw(st.lists(st.sampled_from(DAYS[order]), min_size=1, max_size=2))
    values = draw(st.lists(st.dates(date(1950, 1, 1), date(2049, 12, 31)), min_size=4, max_size=4))
    return {"type": "date"}, order, values, [value.strftime(draw(st.sampled_from(spellings))) for value in values]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(number_columns(), date_columns())
def test_values_read_back_the_same_in_any_locale(tmp_path_factory, numbers, dates):
    columns = {"a": numbers, "b": dates}
    staged = stage(tmp_path_factory.mktemp("locale"), {name: column[3] for name, column in columns.items()})
    spec = staged.spec(*({"name": name, **column[0]} for name, column in columns.items()))
    answered = tuple(p.but(read_as=columns[p.source][1]) if p.choices else p for p in spec.proposals)
    loaded = staged.type(spec.but(proposals=answered))
    assert (loaded.values("a"), loaded.values("b")) == (numbers[2], dates[2])
