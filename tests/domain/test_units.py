import pytest

from schemagate_dagster.domain.units import stated_in


@pytest.mark.parametrize(
    ("line", "units"),
    [
        ("All amounts in USD", ("usd",)),
        ("ALL AMOUNTS IN EUR", ("eur",)),
        ("Currency: CHF", ("chf",)),
        ("Sales (GBP)", ("gbp",)),
        ("(in thousands of US dollars)", ("thousands", "usd")),
        ("Figures in £'000s", ("thousands",)),
        ("Angaben in TEUR", ("thousands",)),
        ("Revenue, $m", ("millions",)),
        ("Prices in pence", ("hundredths",)),
        ("Spending over £25,000", ()),
        ("Spend over £25k in May", ()),
        ("Contracts over £1 million", ()),
        ("Trade in Europe", ()),
        ("Prepared in PHP MYADMIN", ()),
        ("Thousands Oaks depot (NHS)", ()),
    ],
)
def test_a_unit_is_stated_only_in_so_many_words(line, units):
    assert stated_in([line]) == units
