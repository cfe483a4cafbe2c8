"""A rough look at single cells, enough to tell labels from values. Typing is done elsewhere, and strictly."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import zip_longest

Row = Sequence[str]


class Look(Enum):
    EMPTY = auto()
    NIL = auto()  # stands in for a value
    NUMBER = auto()
    YEAR = auto()
    DATE = auto()
    TEXT = auto()


VALUES = (Look.NUMBER, Look.YEAR, Look.DATE)

_MONTH = (
    "(?:jan(?:uary?|vier)?|feb(?:ruary?)?|f[eé]v(?:rier|r)?|m[aä]r(?:ch|z|s)?|mrz|apr(?:il)?|avr(?:il)?|ma[yi]"
    "|jun[ei]?|juin|jul[yi]?|juil(?:let)?|aug(?:ust)?|ao[uû]t|sep(?:t|tember|tembre)?|o[ck]t(?:ober|obre)?"
    "|nov(?:ember|embre)?|d[eé][cz](?:ember|embre)?)"
)
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|[+-]\d\d:?\d*)?"
_DAY = (
    r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}|\d{1,2}(?:st|nd|rd|th|\.)?[-/ ](?:de )?[^\W\d]{3,10}\.?[-/, ]+(?:de )?\d{2,4}"
    rf"|(?:[a-z]+,? )?{_MONTH}\.?[-/ ]?\d{{1,4}}(?:(?:st|nd|rd|th)?,? \d{{4}})?|\d{{1,4}}[-/ ]?{_MONTH}"
    r"|(?:19|20)\d\d ?[-–/] ?\d{2,4}|\d\d?/(?:19|20)\d\d|(?:19|20)\d\d[- ]?[qmhw]\d\d?|[qh][1-4][-/ ]\d{2,4}"
)
_DATE = re.compile(rf"(?:{_DAY})(?:[t ,]+{_TIME})?|{_TIME}", re.IGNORECASE)
_MONEY = r"(?:[$€£¥₹]|USD|EUR|GBP|CHF|PLN|SEK|NOK|DKK|CZK|HUF|CAD|AUD|JPY|R\$|kr\.?|zł|Kč|Ft)"
_NUMBER = re.compile(
    rf"[-+−(<>=~ ]*{_MONEY}?[-+−( ]*[.,]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?\s?(?:%|{_MONEY}|CR|DR)?[-+) *]*"
)
_YEAR = re.compile(r"(?:19|20)\d\d(?:\.0)?\s?(?:\*+|[pPrReE]|\(\w\))?")
_NIL = re.compile(
    r"[-–—.*?:_ ]+|#?n[/.]?a\.?|nan|null|none|nil(?: return)?|tb[acd]|withheld|redacted|#[a-z/0]+[!?]|\[\w\]",
    re.IGNORECASE,
)
_PERIOD_NAME = re.compile(rf"{_MONTH}\.?|[qh][1-4]|fy ?\d{{2,4}}(?:[-/]\d\d)?|(?:week|wk|month) ?\d\d?", re.IGNORECASE)
TOTAL_WORDS = (
    r"(?:sub-?|sous-|grand)?tota(?:ls?|le[ns]?|li|al|ux|lt|is)|sum|(?:zwischen|gesamt|end)?summen?|gesamt(?:betrag|ergebnis)?"
    r"|insgesamt|eindtotaal|somme|summa|suma|razem|ogółem|celkem|összesen|yhteensä|i alt|toplam|итого|всего"
    r"|合計|合计|总计|(?:row|record) count|number of (?:rows|records)"
)
TOTAL_WORD = re.compile(rf"(?<!\w)(?:{TOTAL_WORDS})(?!\w)", re.IGNORECASE)
BARE_TOTAL = re.compile(
    rf"\W*(?:(?:grand|sub|overall|report|page|net|gross|gran)\W+)?(?:{TOTAL_WORDS})(?:\s+(?:g[eé]n[eé]rale?|amount|value))?\W*",
    re.IGNORECASE,
)
_LONGEST_VALUE = 48
_UNSEEN = "\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e"
"""Marks of direction and spaces of no width, which web pages and Windows put around numbers and dates."""


def look(cell: str) -> Look:
    text = cell.strip()
    return Look.TEXT if len(text) > _LONGEST_VALUE else _look(text)


@lru_cache(maxsize=8192)
def _look(text: str) -> Look:
    if not text:
        return Look.EMPTY
    text = text.strip(_UNSEEN)
    for kind, pattern in ((Look.YEAR, _YEAR), (Look.DATE, _DATE), (Look.NUMBER, _NUMBER), (Look.NIL, _NIL)):
        if pattern.fullmatch(text):
            return kind
    return Look.TEXT


def is_period(cell: str) -> bool:
    return look(cell) in (Look.YEAR, Look.DATE) or bool(_PERIOD_NAME.fullmatch(cell.strip()))


def filled(row: Row) -> list[int]:
    return [at for at, cell in enumerate(row) if cell.strip()]


def cell_at(row: Row, at: int) -> str:
    return row[at].strip() if at < len(row) else ""


def usual_looks(rows: Iterable[Sequence[Look]]) -> dict[int, Look]:
    """What each column holds, for those that hold anything."""
    usual = {}
    for at, column in enumerate(zip_longest(*rows)):
        values = [column.count(kind) for kind in VALUES]
        if column.count(Look.TEXT) > sum(values):
            usual[at] = Look.TEXT
        elif any(values):
            usual[at] = VALUES[values.index(max(values))]
    return usual


def shape(cell: str) -> str:
    """`INV-0042` as `a-9`."""
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", cell.strip()[:_LONGEST_VALUE]))


def names_total(row: Row) -> bool:
    places = filled(row)
    return bool(places) and bool(BARE_TOTAL.fullmatch(row[places[0]]))
