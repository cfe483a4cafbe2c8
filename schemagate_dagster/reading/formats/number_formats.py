"""The number formats of a workbook that change what a number means."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from schemagate_dagster.domain.layout import CellKind
from schemagate_dagster.values.parsing.numbers import CURRENCY_SIGNS

_EXACT_BELOW = 1e15
_SPACING = re.compile(r'("[^"]*"|\\.)|[_*].|\[(?!\$[^-\]])[^\]]*\]')


@dataclass(frozen=True)
class NumberFormat:
    percent: bool = False
    mask: str = ""
    """Such as `00000` or `000-00-0000`."""
    prefix: str = ""
    """The letters before a mask, or a currency's sign."""
    side: str = ""
    """` CR` or ` DR`, where a ledger keeps the sign in the format alone."""

    @classmethod
    def of(cls, code: str) -> "NumberFormat | None":
        first = _SPACING.sub(r"\1", code.split(";")[0])
        if "%" in re.sub(r'"[^"]*"|\\.', "", first):
            return cls(percent=True)
        words = re.sub(r'\[\$([^-\]]*)[^\]]*\]|[\\"]', r"\1", first)
        sign = re.sub(r"[#0?,.()\s+-]", "", words)
        if sign.lower() in CURRENCY_SIGNS:
            return cls(prefix=sign)
        if sign.upper() in ("CR", "DR") and ";" not in code:
            return cls(side=f" {sign.upper()}")
        coded = re.fullmatch(r'(?:"([^"]*)")?(0(?:[- 0]|\\[- ./]|"[- ./]")*0)', first)
        if coded and not re.fullmatch(r"0+\.0+", words):  # which would read as another number
            return cls(mask=re.sub(r'[\\"]', "", coded[2]), prefix=coded[1] or "")
        return None

    def show(self, value: Any) -> Any:
        if type(value) not in (int, float):
            return value
        if self.percent:
            return f"{Decimal(f'{value:.15g}').scaleb(2):f}%", CellKind.PERCENT
        if not self.mask:
            return f"{'-' * (value < 0)}{self.prefix}{Decimal(f'{abs(value):.15g}'):f}{self.side}", CellKind.NUMBER
        if not 0 <= value < _EXACT_BELOW or value % 1:
            return value
        places = self.mask.count("0")
        digits = f"{int(value):0{places}}"
        if digits == str(int(value)) and places == len(self.mask) and not self.prefix:
            return value
        rest = iter(digits[-places:])
        masked = "".join(next(rest) if char == "0" else char for char in self.mask)
        return self.prefix + digits[:-places] + masked, CellKind.TEXT
