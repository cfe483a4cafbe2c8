"""SQL that reads numbers as people write them.

A number is its digits (`1,234.50`), which depend on the decimal mark, inside a frame (`($0)`), which does not.
"""

import re
from collections.abc import Iterable

from schemagate_dagster.domain.layout import Layout
from schemagate_dagster.domain.profile import ReadAs
from schemagate_dagster.domain.schema import CURRENCIES
from schemagate_dagster.engine import literal
from schemagate_dagster.values.parsing.sql import SPACE, UNSEEN, first, let, matches, only, struct

_DOLLARS = "usd aud cad nzd sgd hkd mxn ars clp cop brl"
CURRENCY_SIGNS = {
    "us$": "usd", "a$": "aud", "au$": "aud", "c$": "cad", "ca$": "cad", "nz$": "nzd", "s$": "sgd", "hk$": "hkd",
    "r$": "brl", "mx$": "mxn", "$": _DOLLARS, "€": "eur", "euro": "eur", "£": "gbp egp", "¥": "jpy cny",
    "￥": "jpy cny", "円": "jpy", "元": "cny", "₹": "inr", "rs": "inr pkr lkr", "₩": "krw", "₽": "rub", "₺": "try",
    "tl": "try", "₪": "ils", "₦": "ngn", "₱": "php", "฿": "thb", "₫": "vnd", "₴": "uah", "zł": "pln", "kč": "czk",
    "lei": "ron", "kr": "dkk nok sek isk", "fr": "chf", "sfr": "chf",
} | {code: code for code in sorted(CURRENCIES)}  # fmt: skip
"""Each sign, in lower case, with the currencies that it can mean."""

EXACT = "DECIMAL(38, 18)"
"""The type in which rules calculate."""
_EXACT_PLACES = 18
_UNAMBIGUOUS_PLACES = 2
"""With a third, the decimals could be a group of thousands."""
_SPREADSHEETS = ("xlsx", "xlsm", "xlsb", "xls", "ods")
MINUS = "[-\u2212\u2010-\u2014]"
GROUPER = "[ '\u2019\u00a0\u2007\u2009\u202f]"
EXPONENT = r"(?:e[-+]?\d{1,3})?"
RESPELLINGS = (
    (r"([kfcd]r|rs)\.", r"\1"),
    # An apostrophe keeps a spreadsheet from taking the sign for a formula. A plus and many digits is a telephone.
    (r"^'(-|\+\D*\d{1,7}(?:$|[^\d ]))", r"\1"),
    # These dashes are no minus: `12,-` has no cents, and `£ -` is a spreadsheet's way to show zero.
    (r"(\d[.,])[-–—]+|^([$€£]) *-$|^-( *€)$", r"\1\200\3"),
)
"""Patterns and their replacements, which leave only a number's digits and frame."""
# A spreadsheet shows a long number as 1.23457E+15, and saves that to CSV.
_SHORTENED = r"[1-9](?:[.,]\d{1,14})?[eE]\+(?:1[1-9]|[23]\d)"


def signs_of(currency: str | None) -> list[str]:
    """The signs that may stand for a currency, or for any."""
    return [sign for sign, meanings in CURRENCY_SIGNS.items() if currency is None or currency in meanings.split()]


def frame_pattern(units: Iterable[str]) -> str:
    """What may surround the digits, which stand as `0`: at most one sign of minus, and one unit."""
    unit = "(?:" + "|".join(unit.replace("$", r"\$") for unit in units) + ")"
    sign = rf"(?:{MINUS}|\+)"
    amount = f"(?:{unit}0|0{unit}?)"
    frames = (
        f"{sign}?{amount}",  # -$5
        f"{unit}{sign}0",  # $-5
        f"{amount}(?:{sign}|[cd]r)",  # $5- or $5 CR
        f"0{sign}{unit}",  # 5- €
        rf"\({amount}\)",  # ($5)
        rf"{unit}\(0\)",  # $(5)
        rf"\(0\){unit}",  # (5) €
    )
    return "|".join(frames)


ANY_FRAME = frame_pattern([*CURRENCY_SIGNS, "%"])


def digits_pattern(mark: ReadAs) -> str:
    point, group = (",", r"\.") if mark == "decimal-comma" else (r"\.", ",")
    thousands = rf"[1-9]\d{{0,2}}(?:(?:{group}\d{{3}})+|(?:{GROUPER}\d{{3}})+)"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if group == "," else ""  # 12,34,567, as in India
    whole = rf"(?:\d+|{thousands}{lakhs})"
    return rf"(?:{whole}(?:{point}\d*)?|{point}\d+){EXPONENT}"


def parts_sql(text: str) -> str:
    """A struct of the text's `digits` and `frame`."""
    bare = f"lower({text})"
    for pattern, replacement in RESPELLINGS:
        bare = f"regexp_replace({bare}, {literal(pattern)}, '{replacement}', 'g')"
    first_to_last_digit = r"[.,]?\d(?:.*\d)?[.,]?"
    digits = f"regexp_extract(bare, '{first_to_last_digit}')"
    spaced_frame = f"regexp_replace(bare, '{first_to_last_digit}', '0')"
    frame = f"regexp_replace({spaced_frame}, '{SPACE}|{UNSEEN}', '', 'g')"
    return let("bare", bare, struct(digits=digits, frame=frame))


def two_way_sql(digits: str) -> str:
    """Whether the digits are like `1,234`, whose mark may be decimal or part thousands."""
    return matches(digits, r"[1-9]\d{0,2}[.,]\d{3}(?:e.*)?")


def unsigned_sql(digits: str, mark: ReadAs | None) -> str:
    """The digits as in `1234.5`. Without a mark, null if they read two ways."""
    has_point = matches(digits, digits_pattern("decimal-point"))
    has_comma = matches(digits, digits_pattern("decimal-comma"))
    from_point = f"regexp_replace({digits}, '[^-+e0-9.]', '', 'g')"
    ungrouped = f"regexp_replace({digits}, '[^-+e0-9,]', '', 'g')"
    from_comma = f"replace({ungrouped}, ',', '.')"
    if mark is None:
        return first([(two_way_sql(digits), "NULL"), (has_point, from_point), (has_comma, from_comma)])
    if mark == "decimal-comma":
        return first([(has_comma, from_comma)])
    return first([(has_point, from_point)])


def plain_sql(text: str, mark: ReadAs | None, frames: str = ANY_FRAME, percent_as_fraction: bool = False) -> str:
    """The number as in `-1234.5` or `1.5e-3`, or null."""
    negative_frame = literal(f"{MINUS}|[(]|cr$")
    sign = first([(f"regexp_matches(part.frame, {negative_frame})", "'-'")], "''")
    unsigned = unsigned_sql("part.digits", mark)
    number = f"{sign} || {unsigned}"
    if percent_as_fraction:
        number += " || CASE WHEN contains(part.frame, '%') THEN 'e-2' ELSE '' END"
    is_framed = matches("part.frame", frames)
    return let("part", parts_sql(text), first([(is_framed, number)]))


def places_sql(plain: str) -> str:
    """How many decimal places a plain number needs: `81005.0` none, `15e-1` one."""
    exponent = f"coalesce(TRY_CAST(split_part({plain}, 'e', 2) AS INTEGER), 0)"
    mantissa = f"split_part({plain}, 'e', 1)"
    written = f"length(split_part({mantissa}, '.', 2))"
    digits = f"replace({mantissa}, '.', '')"
    trailing_zeros = f"length(regexp_extract({digits}, '0*$'))"
    is_zero = f"NOT regexp_matches({mantissa}, '[1-9]')"
    return first([(is_zero, "0")], f"{written} - {trailing_zeros} - {exponent}")


def fits_exact_sql(plain: str) -> str:
    """Whether `EXACT` has all the decimal places of a plain number."""
    return f"{places_sql(plain)} <= {_EXACT_PLACES}"


def number_sql(text_sql: str, mark: ReadAs) -> str:
    """A DECIMAL(38, 10), or NULL if the text is no number. `12.5%` is 12.5, and any currency is accepted."""
    point = "," if mark == "decimal-comma" else r"\."
    simple = matches(text_sql, rf"-?\d{{1,12}}(?:{point}\d{{1,6}})?")
    cheap = f"CAST(replace({text_sql}, ',', '.') AS DECIMAL(18, 6))::DECIMAL(38, 10)"
    return first([(simple, cheap)], f"TRY_CAST({plain_sql(text_sql, mark)} AS DECIMAL(38, 10))")


def is_spreadsheet_number_sql(layout: Layout, kind: str) -> str:
    """Whether a cell of this kind is a spreadsheet's number, which has at most 15 digits."""
    return f"{kind} = 'n'" if layout.format.lower() in _SPREADSHEETS else "false"


def rounded_sql(text: str, is_spreadsheet_number: str = "false") -> str:
    """Whether the text looks like an identifier that lost digits. A spreadsheet keeps only 15 of them."""
    is_shortened = matches(text, _SHORTENED)
    is_padded = matches(text, r"[1-9]\d{14,}0")
    return first([(f"contains({text}, '+')", is_shortened), (is_spreadsheet_number, is_padded)], "false")


def shortcut(text: str, mark: ReadAs | None, unit: str, whole: int, places: int) -> str:
    """A cheap way to the plain number, for the usual spellings within these many digits. `''` for any other."""
    point, group = (",", ".") if mark == "decimal-comma" else (".", ",")
    integer = rf"\d{{1,{whole}}}"
    if mark:
        most_groups = whole // 3 - 1
        integer += rf"|[1-9]\d{{0,2}}(?:[{group}]\d{{3}}){{1,{most_groups}}}"
    else:
        places = min(places, _UNAMBIGUOUS_PLACES)
    decimals = rf"\d{{1,{places}}}" if places else "00?"
    pattern = f"(?:{integer})(?:[{point}]{decimals})?"
    if unit:
        sign = re.escape(unit)
        pattern = f"(?:{sign}{pattern}|{pattern}(?: ?{sign})?)"

    matching = only(text, f" *-?{pattern} *")
    plain = f"replace({matching}, '{group}', '')"
    if unit:
        plain = f"replace({plain}, {literal(unit)}, '')"
    if point == ",":
        plain = f"replace({plain}, ',', '.')"
    return plain


def product_sql(left: str, right: str) -> str:
    """Of two `EXACT` numbers: exact if neither has over nine decimal places, else to 15 digits."""
    short = "DECIMAL(38, 9)"
    both_short = f"pair[1] = pair[1]::{short} AND pair[2] = pair[2]::{short}"
    exact = f"(pair[1]::{short} * pair[2]::{short})::{EXACT}"
    rounded = _from_double("pair[1]::DOUBLE * pair[2]")
    return let("pair", f"[{left}, {right}]", first([(both_short, exact)], rounded))


def quotient_sql(left: str, right: str) -> str:
    """Of two `EXACT` numbers, to 15 digits. Raises for a division by zero."""
    return _from_double(f"{left}::DOUBLE / {right}::DOUBLE")


def _from_double(number: str) -> str:
    return f"CAST(printf('%.15g', {number}) AS {EXACT})"


def decimal_text(number: str) -> str:
    """An `EXACT` as a plain number."""
    return f"rtrim(rtrim(CAST({number} AS VARCHAR), '0'), '.')"
