"""The number formats of a workbook that change what a number means."""

import operator
import re
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal
from typing import Any, Literal

from schemagate_dagster.domain.layout import CellKind
from schemagate_dagster.values.parsing.numbers import CURRENCY_SIGNS

BUILT_IN = (
    {2: "0.00", 9: "0%", 10: "0.00%"}
    | dict.fromkeys((14, 15, 16, 17, 22), "yyyy-mm-dd")
    | dict.fromkeys((18, 19, 20, 21, 45, 46, 47), "h:mm")
)
"""The formats that a workbook uses by number alone. Those for money show the currency of whoever opens the file."""

_EXACT_BELOW = 1e15
"""A spreadsheet keeps 15 digits."""
_LITERAL = r'"[^"]*"|\\.'
_SPACING = re.compile(rf"({_LITERAL})|[_*].|\[(?!\$[^-\]])[^\]]*\]")
_SECTION = re.compile(rf"(?:^|;)((?:{_LITERAL}|[_*].|[^;])*)")
_CONDITION = re.compile(r"\[(<>|[<>]?=|[<>])\s*(-?\d+(?:\.\d+)?)\]")
_TESTS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, "<>": operator.ne, ">=": operator.ge, ">": operator.gt}


@dataclass(frozen=True)
class NumberFormat:
    percent: bool = False
    mask: str = ""
    """Such as `00000` or `000-00-0000`."""
    prefix: str = ""
    """The letters before a mask, or a currency's sign."""
    side: str = ""
    """` CR` or ` DR`, where a ledger keeps the sign in the format alone."""
    digits: tuple[int, int] | None = None
    """The fewest before and after the point, for `0.00`: the code 250.00 is not the code 250."""
    moment: Literal["date", "time"] | None = None
    cases: tuple[tuple[str, float, "NumberFormat"], ...] = ()
    """The sections that apply instead, each to the numbers that pass its test."""

    @classmethod
    def of(cls, code: str) -> "NumberFormat | None":
        # A section such as "-" or "<1%" hides the number, and says nothing of what it means.
        sections = {at: part for at, part in enumerate(_SECTION.findall(code)[:3]) if _shows_value(part)}
        if not sections:
            return None
        parsed = {at: cls._of_section(part, alone=";" not in code) for at, part in sections.items()}
        tests = {at: test for at, part in sections.items() if (test := _CONDITION.search(part))}
        usual = parsed[min(parsed.keys() - tests.keys() or parsed)]
        cases = [(test[1], float(test[2]), parsed[at]) for at, test in tests.items()]
        if not _CONDITION.search(code) and parsed.get(1, usual).percent != usual.percent:
            cases.append(("<", 0, parsed[1]))
        found = replace(usual, cases=tuple(cases)) if any(case != usual for _, _, case in cases) else usual
        return None if found == cls() else found

    @classmethod
    def _of_section(cls, section: str, alone: bool) -> "NumberFormat":
        first = _SPACING.sub(r"\1", section)
        bare = re.sub(_LITERAL, "", first).lower()
        if "%" in bare:
            return cls(percent=True)
        if re.search("[dmyhs]", bare) and re.fullmatch(r"(?:s\.0+|[dmyhsapeg]|[^a-z0#?])+", bare):
            return cls(moment="date" if re.search("[dy]|mmm", bare) else "time")
        words = re.sub(r'\[\$([^-\]]*)[^\]]*\]|[\\"]', r"\1", first)
        sign = re.sub(r"[#0?,.()\s+-]", "", words)
        if sign.lower() in CURRENCY_SIGNS:
            return cls(prefix=sign)
        if sign.upper() in ("CR", "DR") and alone:
            return cls(side=f" {sign.upper()}")
        coded = re.fullmatch(r'(?:"([^"]*)")?(0(?:[- 0]|\\[- ./]|"[- ./]")*0)', first)
        if coded and not re.fullmatch(r"0+\.0+", words):  # which would read as another number
            return cls(mask=re.sub(r'[\\"]', "", coded[2]), prefix=coded[1] or "")
        fixed = re.fullmatch(r"#*(0*)\.(0+)#*", first)
        return cls(digits=(len(fixed[1]), len(fixed[2]))) if fixed else cls()

    def show(self, value: Any) -> Any:
        if type(value) not in (int, float):
            return value
        for test, bound, section in self.cases:
            if _TESTS[test](value, bound):
                return section.show(value)
        if self.moment == "time" and timedelta.min.days < value < 0:
            return timedelta(days=value)
        if self.moment and value < 0:  # Excel shows ####, and other programs disagree on the day.
            return f"#DATE({value:.15g})", CellKind.ERROR
        if self.digits and abs(value) < _EXACT_BELOW:
            before, after = self.digits
            sign, size = _sign_and_size(value)
            whole, _, decimals = size.partition(".")
            return f"{sign}{whole.rjust(before, '0')}.{decimals.ljust(after, '0')}", CellKind.NUMBER
        if self.percent:
            percent = Decimal(f"{value:.15g}").scaleb(2)
            return f"{percent:f}%", CellKind.PERCENT
        if self.mask:
            return self._masked(value)
        if self.prefix or self.side:
            sign, size = _sign_and_size(value)
            return f"{sign}{self.prefix}{size}{self.side}", CellKind.NUMBER
        return value

    def _masked(self, value: float) -> Any:
        if not 0 <= value < _EXACT_BELOW or value % 1:
            return value
        places = self.mask.count("0")
        digits = f"{int(value):0{places}}"
        if digits == str(int(value)) and places == len(self.mask) and not self.prefix:
            return value
        rest = iter(digits[-places:])
        masked = "".join(next(rest) if char == "0" else char for char in self.mask)
        return self.prefix + digits[:-places] + masked, CellKind.TEXT


def _sign_and_size(value: float) -> tuple[str, str]:
    size = Decimal(f"{abs(value):.15g}")
    return "-" if value < 0 else "", f"{size:f}"


def _shows_value(section: str) -> bool:
    return bool(re.search(r"[0#dmyhs]|general", re.sub(rf"{_LITERAL}|[_*].|\[[^\]]*\]", "", section).lower()))
