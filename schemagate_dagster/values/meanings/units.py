"""The units that a column may name. They only suggest a factor: the answer keeps the one that was approved."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Context, Decimal
from functools import cache
from itertools import chain

from schemagate_dagster.domain.schema import CURRENCIES
from schemagate_dagster.values.parsing.numbers import CURRENCY_SIGNS

MONEY, MULTIPLE = "money", "multiple"
_PREFIXES = {
    "n": -9,
    "µ": -6,
    "μ": -6,
    "u": -6,
    "m": -3,
    "c": -2,
    "d": -1,
    "": 0,
    "h": 2,
    "k": 3,
    "M": 6,
    "G": 9,
    "T": 12,
}
_PREFIX_NAMES = {"micro": -6, "milli": -3, "centi": -2, "": 0, "kilo": 3, "mega": 6, "giga": 9}
# Each symbol, with its names, what it measures, its size and its usual prefixes.
_METRIC = (
    ("g", "gram gramme", "mass", "1", "nµμumk"),
    ("m", "metre meter", "length", "1", "nµμumck"),
    ("L", "litre liter", "volume", "1", "µμumcdh"),
    ("Wh", "watt-hour", "energy", "3600", "kMGT"),
    ("J", "joule", "energy", "1", "kMGT"),
    ("W", "watt", "power", "1", "mkMG"),
    ("Pa", "pascal", "pressure", "1", "hkM"),
    ("bar", "bar", "pressure", "100000", "m"),
    ("V", "volt", "voltage", "1", "mk"),
    ("A", "ampere", "current", "1", "mk"),
    ("mol", "mole", "substance", "1", "nµμum"),
    ("s", "second sec", "time", "1", "nµμum"),
    ("B", "byte", "data", "1", "kMGT"),
)
# Sizes are exact. A unit with none, such as the ton or the gallon, differs from place to place or needs an offset.
_OTHERS: dict[str, dict[str, str | None]] = {
    "mass": {
        "t tonne": "1e6",
        "kgs": "1000",
        "mcg": "1e-6",
        "lb lbs": "453.59237",
        "oz ounce": "28.349523125",
        "ton": None,
    },
    "length": {"in inch inches": "0.0254", "ft foot feet": "0.3048", "yd yard": "0.9144", "mi mile": "1609.344"},
    "volume": {"m3 m³ cbm": "1000", "gal gallon": None},
    "area": {"m2 m² sqm": "1", "ha hectare": "1e4", "km2 km²": "1e6", "ft2 sqft": "0.09290304", "acre": "4046.8564224"},
    "energy": {"kcal": "4184", "therm": None, "btu": None},
    "pressure": {"atm": "101325", "psi": None, "mmHg": None, "inHg": None},
    "time": {"min minute": "60", "h hr hour": "3600", "d day": "86400", "week": "604800"},
    "speed": {"mph": None, "kph": None, "knot": None},
    "temperature": {"°C C degC celsius": None, "°F F degF fahrenheit": None, "K kelvin": None},
    MULTIPLE: {"unit": "1", "hundred": "100", "thousand": "1e3", "million": "1e6", "billion": "1e9"},
}
_HUNDREDTHS = {"GBp": "gbp", "GBX": "gbp", "pence": "gbp", "ZAc": "zar", "ILA": "ils", "USX": "usd", "USc": "usd"}
_DIGITS = Context(prec=15)
"""A factor such as a third has no end, and rules multiply to 15 digits."""


@dataclass(frozen=True)
class Unit:
    measures: str
    base: str
    """Units of one base convert to each other."""
    size: Decimal = Decimal(1)


def unit_of(text: str, currency: str | None = None) -> Unit | None:
    """`currency` is the one that a shared sign such as `$` is taken for."""
    exact, folded = _known()
    lower = text.lower()
    singular = lower.removesuffix("s") if len(lower) > 2 else lower  # `ms` is no plural.
    if found := exact.get(text) or folded.get(lower) or folded.get(singular):
        return found
    if lower in CURRENCY_SIGNS:
        codes = CURRENCY_SIGNS[lower].split()
        return Unit(MONEY, currency if currency in codes else codes[0])
    if currency and lower in ("cent", "cents"):
        return Unit(MONEY, currency, Decimal("0.01"))
    return _ratio(text, currency) if text.count("/") == 1 else None


def _ratio(text: str, currency: str | None) -> Unit | None:
    above, below = (unit_of(part.strip(), currency) for part in text.split("/"))
    if not above or not below:
        return None
    return Unit(f"{above.measures}/{below.measures}", f"{above.base}/{below.base}", above.size / below.size)


def factor(unit: Unit, wanted: Unit) -> Decimal | None:
    return _DIGITS.divide(unit.size, wanted.size).normalize() if unit.base == wanted.base else None


def stated_in(name: str) -> str | None:
    """The unit at the end of a name such as `energy_kwh` or `Net (GBP)`. One letter, or `in`, could be anything."""
    *before, last = re.findall(r"[^\W_]+|[£€$]", name) or [""]
    is_clear = (len(last) > 1 or not last.isalpha()) and last.lower() not in ("in", "min")
    unit = unit_of(last) if before and is_clear else None
    return last if unit and unit.measures != MULTIPLE else None


@cache
def _known() -> tuple[dict[str, Unit], dict[str, Unit]]:
    """By spelling, and in lower case where that leaves no doubt: `mW` is not `MW`."""
    exact = dict(chain(_money_units(), _metric_units(), _other_units()))
    by_lower_case = defaultdict(set)
    for name, unit in exact.items():
        by_lower_case[name.lower()].add(unit)
    return exact, {name: units.pop() for name, units in by_lower_case.items() if len(units) == 1}


def _money_units() -> Iterator[tuple[str, Unit]]:
    for name, code in _HUNDREDTHS.items():
        yield name, Unit(MONEY, code, Decimal("0.01"))
    for code in CURRENCIES:
        for prefix in ("", "k", "M"):
            yield prefix + code.upper(), Unit(MONEY, code, Decimal(10) ** _PREFIXES[prefix])


def _metric_units() -> Iterator[tuple[str, Unit]]:
    for symbol, names, measures, size, prefixes in _METRIC:
        powers = {prefix + symbol: _PREFIXES[prefix] for prefix in ("", *prefixes)}
        powers |= {prefix + name: power for prefix, power in _PREFIX_NAMES.items() for name in names.split()}
        for name, power in powers.items():
            yield name, Unit(measures, measures, Decimal(size).scaleb(power))


def _other_units() -> Iterator[tuple[str, Unit]]:
    for measures, sizes in _OTHERS.items():
        for names, size in sizes.items():
            unit = Unit(measures, measures, Decimal(size)) if size else Unit(measures, base=names)
            for name in names.split():
                yield name, unit
