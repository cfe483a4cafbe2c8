"""Words by which a row may say that it is not data. They only suggest: arithmetic, shape or a person decides."""

import re
from functools import lru_cache

from schemagate_dagster.reading.grids.cells import CellType, Row, cell_type, is_period

TOTAL_WORDS = (
    r"(?:sub-?|sous-|grand)?tota(?:ls?|le[ns]?|li|al|ux|lt|is)|sum|(?:zwischen|gesamt|end)?summen?|gesamt(?:betrag|ergebnis)?"
    r"|insgesamt|eindtotaal|somme|summa|suma|razem|ogółem|celkem|összesen|yhteensä|i alt|toplam|итого|всего"
    r"|合計|合计|总计|(?:row|record) count|number of (?:rows|records)"
)
_TOTAL = re.compile(rf"(?<!\w)(?:{TOTAL_WORDS})(?!\w)", re.IGNORECASE)
_TOTAL_LABEL = re.compile(
    rf"\W*(?:(?:grand|sub|overall|report|page|net|gross|gran)\W+)?(?:{TOTAL_WORDS})(?:\s+(?:g[eé]n[eé]rale?|amount|value))?\W*",
    re.IGNORECASE,
)
BALANCE = re.compile(
    r"\W*(?:(?:opening|closing|starting|beginning|ending|previous|final) balance|balance [bc]/?f(?:wd)?"
    r"|(?:balance )?(?:brought|carried) forward|(?:anfangs|end|schluss|begin|eind)saldo|übertrag"
    r"|(?:alter |neuer )?kontostand|(?:alter|neuer|ingående|utgående) saldo|(?:ancien|nouveau) solde"
    r"|saldo (?:iniziale|finale?|inicial|anterior|początkowe|końcowe)|solde (?:initial|final|précédent))"
    r"(?: (?:as of|as at|at|on|per|am|vom|au|al))?[\W\d]*",
    re.IGNORECASE,
)
ROW_COUNT = re.compile(
    r"\W*(?:(\d[\d,.]*) (?:rows?|records?)(?:\(s\))?(?: (?:affected|selected|exported|returned|found|in set.*))?"
    r"|(?:(?:row|record) count|(?:total |(?:total )?(?:number|no\.?) of )?(?:rows|records))\W+(\d[\d,.]*))\W*",
    re.IGNORECASE,
)
STATED_TOTAL = re.compile(r"(?:grand )?total\s*[:=].+", re.IGNORECASE)
TRAILER = re.compile(r"TRL|TRLR|TLR|TRAILER|FTRL|FTR|FOOTER|EOF", re.IGNORECASE)
EXPORT_FAILURE = re.compile(
    r"^\W*((fatal |sql )?error( \d+[ (\w)]*)?:|fatal:|ora-\d{5}|msg \d+, level \d+|traceback \(|[\w.]+exception:)"
    r"|\b(results?|output|export|report|rows) (\w+ ){0,3}truncated|\b(row|export) limit (\w+ ){0,3}(reached|exceeded)"
    r"|<(!doctype|html)\b|\b(fatal|internal server) error\b|\btimed out\b"
    r"|\bdata exceed(s|ed) the|\b(only|showing|limited to) (the )?first \d[\d,.]* (rows|records|results)",
    re.IGNORECASE,
)
"""What a database or a reporting tool writes where it stops early."""
_FIRM = re.compile(r"\b(?:ltd|limited|plc|llp|llc|inc|corp|gmbh|ag|bv|nv|sarl|sas|spa|srl|pty)\b\W*$", re.IGNORECASE)
_LONGEST_LABEL = 200
"""Characters. A longer cell is prose, whatever words it holds."""


def mentions_total(row: Row) -> bool:
    """Among other words, too. `Total Gas Ltd` does not."""
    return any(_TOTAL.search(cell) and not _FIRM.search(cell) for cell in row if len(cell) < _LONGEST_LABEL)


def has_total_label(row: Row) -> bool:
    """Some cell says `Total`, `Grand total` or the like, and nothing else."""
    return any(_TOTAL_LABEL.fullmatch(cell) for cell in row if len(cell) < _LONGEST_LABEL)


def label_of(*cells: str) -> str:
    """The words that stay the same from one delivery to the next: no numbers, dates or months."""
    return _lasting_words(" ".join(cell[:_LONGEST_LABEL] for cell in cells if cell_type(cell) is CellType.TEXT))


@lru_cache(maxsize=4096)  # a column repeats its words
def _lasting_words(text: str) -> str:
    words = (word for word in re.findall(r"[^\W\d_]+|[%$€£°]", text.casefold()) if not is_period(word))
    return " ".join(words)[:_LONGEST_LABEL].strip()
