"""The words by which a row says that it is not a record."""

import re

from schemagate_dagster.reading.grids.cells import Look, cell_at, filled, look
from schemagate_dagster.reading.grids.habits import Habits, Seen

NOTE = re.compile(
    r"[*†‡©#]|\(?\w\)\s|\[\w+( \d+)?\]|\d{1,2}\.?\s+\w+\s\w+\s\w+|[-=_`]{3}|\(?\d+ (rows?|records?|lines?)\b"
    r"|(foot)?notes?\b|n\.?b\b|sources?\s*([-–:;.\d]|$)|quelle|hinweis|fuente|end of\b|eof$|page \d|seite \d"
    r"|(report |data )?(generated|printed|exported|created|produced|prepared|extracted|run) (on|at|by|from)\b"
    r"|(row|record) count|(number|no\.?) of (rows|records)|(rows|records)\s?:|last updated|copyright|confidential"
    r"|total( rows| records)?\s?:|(all )?(amounts|figures|prices|values) (are|in|ex)|\S{1,3} = \w|\.\. \w",
    re.IGNORECASE,
)
PAGE = re.compile(
    r"(page|seite|p[aá]gina):? \d+( ?(of|von|sur|de|di|van|/) ?\d+)?|\(?continued( on next page| overleaf)?[.)]*",
    re.IGNORECASE,
)
FAILURE = re.compile(
    r"^\W*((fatal |sql )?error( \d+[ (\w)]*)?:|fatal:|ora-\d{5}|msg \d+, level \d+|traceback \(|[\w.]+exception:)"
    r"|\b(results?|output|export|report|rows) (\w+ ){0,3}truncated|\b(row|export) limit (\w+ ){0,3}(reached|exceeded)"
    r"|<(!doctype|html)\b|\b(fatal|internal server) error\b"
    r"|\bdata exceed(s|ed) the|\b(only|showing|limited to) (the )?first \d[\d,.]* (rows|records|results)",
    re.IGNORECASE,
)
"""What a database or a reporting tool writes where it stops early."""
BALANCE_WORD = re.compile(
    r"(opening|closing|ending|beginning|final) balance|balance( [bc]/?f|:|$)|#?\w*saldo\b|(\w+ )?kontostand|solde\b",
    re.IGNORECASE,
)
_WHEN = r"(?: (?:as of|as at|at|on|per|am|vom|au|al))?[\W\d]*"
_BALANCE = re.compile(
    r"\W*(?:(?:opening|closing|starting|beginning|ending|previous|final) balance|balance [bc]/?f(?:wd)?"
    r"|balance (?:brought|carried) forward|(?:anfangs|end|schluss|begin|eind)saldo|(?:alter|neuer) (?:saldo|kontostand)"
    r"|saldo (?:iniziale|finale?|inicial|anterior|początkowe|końcowe)|(?:ancien|nouveau) solde"
    rf"|solde (?:initial|final|précédent)|(?:ingående|utgående) saldo){_WHEN}",
    re.IGNORECASE,
)
_BARE_BALANCE = re.compile(rf"\W*(?:balance|saldo|solde|kontostand){_WHEN}", re.IGNORECASE)
_CARRIED = re.compile(r"(brought|carried) (forward|over)|[bc]/f(wd)?|übertrag|à reporter|suma y sigue", re.IGNORECASE)
_STATISTIC = re.compile(r"(average|avg|mean|median|m(in|ax)imum|durchschnitt|mittelwert|moyenne)\W*", re.IGNORECASE)
_BESIDE_TOTAL = re.compile(
    r"(min|max|count|vat|(sales )?tax|gst|mwst|ust|tva|iva|btw|shipping|discount|(amount|balance) due"
    r"|difference|variance)[\W\d]*",
    re.IGNORECASE,
)
_NOTHING = re.compile(
    r"\W*(nil return|nothing to report|keine (daten|umsätze)( \w+)?"
    r"|no (data|records|rows|results|transactions|payments)"
    r"( (found|available|selected|returned|to|for|in|this)\b.*)?)\W*",
    re.IGNORECASE,
)


def _label(row: Seen) -> str:
    """The row's one worded cell, if it has just one. `EUR` may stand beside it."""
    worded = [cell.strip() for cell in row.cells if look(cell) is Look.TEXT]
    worded = [cell for cell in worded if len(cell) > 3] or worded
    return worded[0] if len(worded) == 1 else ""


def _dates(habits: Habits) -> list[int]:
    return [at for at, kind in habits.values.items() if kind is Look.DATE]


def is_dated(row: Seen, habits: Habits) -> bool:
    return any(look(row.cells[at]) is Look.DATE for at in _dates(habits)[:1])


def is_sparse(row: Seen, habits: Habits) -> bool:
    return any(not row.cells[at].strip() for at in habits.identity) or len(filled(row.cells)) < habits.filled


def is_balance(row: Seen, habits: Habits) -> bool:
    """Only among dated records: in a table of accounts, an opening balance is a line like any other."""
    label = _label(row)
    carried = _CARRIED.fullmatch(label) and not is_dated(row, habits)
    return bool(_dates(habits) and (carried or _BALANCE.fullmatch(label)))


def is_closing_balance(row: Seen, habits: Habits) -> bool:
    """Below the records, less is enough. A dated `Solde facture 12` is still a payment."""
    whole = all(row.cells[at].strip() for at in habits.identity) and len(filled(row.cells)) >= 0.75 * habits.filled
    if whole and (is_dated(row, habits) or not _dates(habits)):
        return False
    says = _BARE_BALANCE.fullmatch if is_dated(row, habits) else BALANCE_WORD.match
    return any(says(cell.strip()) or _BALANCE.fullmatch(cell.strip()) for cell in row.cells)


def is_statistic(row: Seen, habits: Habits, under_total: bool) -> bool:
    """An average, or what stands between the totals of an invoice."""
    label = _label(row)
    worded = _STATISTIC.fullmatch(label) or (under_total and _BESIDE_TOTAL.fullmatch(label))
    return bool(worded) and not is_dated(row, habits) and is_sparse(row, habits)


def is_heading(row: Seen, habits: Habits) -> bool:
    """Words alone where the records have their date. A short line without a sign of that may be part of a record."""
    places = filled(row.cells)
    if len(places) > 1 or habits.filled < 3 or places[0] not in _dates(habits) or row.fault:
        return False
    text = row.cells[places[0]].strip()
    whole = row.after_blank or row.fields is None or row.fields >= habits.filled or text.startswith("#")
    return whole and look(text) is Look.TEXT and bool(NOTE.match(text) or not re.search(r"\d", text))


def is_ruled(row: Seen) -> bool:
    """Dashes as long as each label. Short ones alone may stand for missing values."""
    cells = [row.cells[at].strip() for at in filled(row.cells)]
    return all(re.fullmatch(r":?[-=_+ ]+:?", cell) for cell in cells) and max(map(len, cells)) > 2


def says_nothing_to_send(row: Seen) -> bool:
    """The sender's name, the period or a zero may stand beside the words."""
    cells = [row.cells[at].strip() for at in filled(row.cells)]
    amounts = [cell for cell in cells if look(cell) is Look.NUMBER and re.search("[1-9]", cell)]
    return len(cells) * 2 <= len(row.cells) and not amounts and any(map(_NOTHING.fullmatch, cells))


def numbers_the_columns(row: Seen, habits: Habits) -> bool:
    """`(1)`, `(2)`, `(3)` under the labels."""
    cells = [cell_at(row.cells, at) for at in filled(row.cells)]
    if len(cells) < 3 or [cell.strip("()[]") for cell in cells] != [str(at + 1) for at in range(len(cells))]:
        return False
    return not cells[0].isdecimal() or any(at not in habits.values for at in filled(row.cells))
