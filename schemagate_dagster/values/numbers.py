"""SQL that reads numbers as people write them."""

from schemagate_dagster.domain.profile import ReadAs
from schemagate_dagster.domain.schema import CURRENCIES
from schemagate_dagster.engine import literal

_DOLLARS = "usd aud cad nzd sgd hkd mxn ars clp cop brl"
CURRENCY_SIGNS = {
    "us$": "usd", "a$": "aud", "au$": "aud", "c$": "cad", "ca$": "cad", "nz$": "nzd", "s$": "sgd", "hk$": "hkd",
    "r$": "brl", "mx$": "mxn", "$": _DOLLARS, "€": "eur", "euro": "eur", "£": "gbp egp", "¥": "jpy cny",
    "￥": "jpy cny", "円": "jpy", "元": "cny", "₹": "inr", "rs": "inr pkr lkr", "rs.": "inr pkr lkr", "₩": "krw",
    "₽": "rub", "₺": "try", "tl": "try", "₪": "ils", "₦": "ngn", "₱": "php", "฿": "thb", "₫": "vnd", "₴": "uah",
    "zł": "pln", "kč": "czk", "lei": "ron", "kr": "dkk nok sek isk", "kr.": "dkk nok sek isk", "fr.": "chf",
    "sfr.": "chf",
} | {code: code for code in sorted(CURRENCIES)}  # fmt: skip
"""Each sign, in lower case, with the currencies that it can mean."""

SPACE = r"[\s\x{a0}\x{2007}\x{2009}\x{202f}]"
_MINUS = r"[-\x{2212}\x{2010}-\x{2014}]"
_GROUPER = r"[ '\x{2019}\x{a0}\x{2007}\x{2009}\x{202f}]"


def signs_pattern(signs: list[str]) -> str:
    longest_first = sorted(signs, key=lambda sign: (-len(sign), sign))
    return "(?:" + "|".join(sign.replace("$", r"\$").replace(".", r"\.") for sign in longest_first) + ")"


def _digits_pattern(mark: ReadAs) -> str:
    point, group = (",", r"\.") if mark == "decimal-comma" else (r"\.", ",")
    lakhs = rf"[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:{group}\d{{3}})+|(?:{_GROUPER}\d{{3}})+)|{lakhs})"
    return rf"(?:{whole}(?:{point}\d*)?|{point}\d+)(?:e[-+]?\d{{1,3}})?"


def number_pattern(mark: ReadAs, signs: list[str] | None = None) -> str:
    """Every spelling of a number: at most one sign of minus, and one of currency or percent."""
    digits, money, gap = _digits_pattern(mark), signs_pattern(signs or list(CURRENCY_SIGNS)), f"{SPACE}*"
    unit, sign = f"(?:{money}|%)", rf"(?:{_MINUS}|\+)"
    amount = f"(?:{money}{gap}{digits}|{digits}(?:{gap}{unit})?)"
    spellings = [
        f"(?:{sign}{gap})?{amount}",
        f"{money}{gap}{sign}{gap}{digits}",
        f"{amount}{gap}(?:{sign}|[cd]r\\.?)",
        f"{digits}{gap}{sign}{gap}{unit}",
        rf"\({gap}{amount}{gap}\)",
        rf"{money}{gap}\({gap}{digits}{gap}\)",
        rf"\({gap}{digits}{gap}\){gap}{unit}",
    ]
    return f"(?i){gap}(?:{'|'.join(spellings)}){gap}"


def plain_sql(text: str, mark: ReadAs) -> str:
    """`text`, which matches `number_pattern`, as in `-1234.5` or `1.5e-3`."""
    point = "," if mark == "decimal-comma" else "."
    negative = literal(rf"(?i)^[^\d]*(?:{_MINUS}|\()|\d[^\d]*(?:{_MINUS}|cr)[^\d]*$")
    bare = f"regexp_replace({text}, '(?i)(kr|fr|rs)\\.', '')"
    digits = f"regexp_extract({bare}, {literal(f'(?i)[{point}]?[0-9](?:.*[0-9])?')})"
    digits = f"replace(regexp_replace({digits}, '[^-+eE0-9{point}]', '', 'g'), ',', '.')"
    return f"(CASE WHEN regexp_matches({text}, {negative}) THEN '-' ELSE '' END || {digits})"


def number_sql(text_sql: str, mark: ReadAs) -> str:
    """A DECIMAL(38, 10), or NULL if the text is no number. `12.5%` is 12.5, and any currency is accepted."""
    is_number = f"regexp_full_match({text_sql}, {literal(number_pattern(mark))})"
    return f"CASE WHEN {is_number} THEN TRY_CAST({plain_sql(text_sql, mark)} AS DECIMAL(38, 10)) END"
