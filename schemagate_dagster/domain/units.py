"""The units that a file states around its table, as in "All amounts in USD" or "£000"."""

import re
from collections.abc import Iterable

from schemagate_dagster.domain.schema import CURRENCIES, Field

# "Spending over £25,000" and "Trade in Europe" state nothing, so each form needs its sign, bracket or "in".
_FRAME = r"(?:\bin\s+(?:(?:us\s?)?[£$€]\s?)?|[(£$€]\s?|\b(?-i:[A-Z]{3})\s+)"
_MULTIPLES = {
    "thousands": rf"{_FRAME}(?:thousands?|tsd|['’]?000['’]?s?)\b|\bthousands of\b|[£$€]k\b|\b[kt](?:eur\b|usd\b|€)",
    "millions": rf"{_FRAME}(?:millions?|mio)\b|\bmillions of\b|[£$€]mn?\b|\bm(?:eur\b|usd\b|€)",
    "billions": rf"{_FRAME}(?:billions?|mrd)\b|\bbillions of\b|[£$€]bn\b",
    "hundredths": r"(?:\bin\s+|\()(?:cents|pence)\b",
}
_CODE = re.compile(r"(?i:\b(?:in|en|of|currency|währung|devise|moneda)\W{1,4}|\()([A-Z]{3})\b(?!\s+[A-Z]{2})")
_NAMED = {"eur": "euros?", "gbp": "(?:pounds )?sterling", "usd": r"u\.?s\.? ?(?:dollars|\$)"}
_LONGEST_LINE = 300


def stated_in(lines: Iterable[str]) -> tuple[str, ...]:
    """Multiples by their names, and currencies by their codes in lower case."""
    text = "\n".join(line[:_LONGEST_LINE] for line in lines)
    found = {name for name, pattern in _MULTIPLES.items() if re.search(pattern, text, re.IGNORECASE)}
    found |= {code for code, name in _NAMED.items() if re.search(rf"\b(?:in|of) {name}(?!\w)", text, re.IGNORECASE)}
    return tuple(sorted(found | (CURRENCIES & {code.lower() for code in _CODE.findall(text)})))


def at_odds(stated: Iterable[str], field: Field) -> list[str]:
    """Those of the stated units that the field's numbers may have to be converted from."""
    if field.type != "number" or field.is_percent or field.unit in ("fraction", "ratio"):
        return []
    units = list(stated)
    foreign = field.currency is not None and field.currency not in units
    return [unit.upper() if unit in CURRENCIES else unit for unit in units if foreign or unit not in CURRENCIES]
