"""Makes the stored names of months and weekdays from Babel's."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from schemagate_dagster.domain.names import ALSO_WORDS, MONTHS, STORED, WEEKDAYS, folded

__all__ = ["ALSO_WORDS", "MONTHS", "WEEKDAYS", "folded", "from_babel", "store"]

LANGUAGES = ("en", "de", "de_AT", "fr", "es", "it", "pt", "nl", "da", "nb", "sv", "pl", "cs", "ro", "fi", "hu")
# People write these too, and Babel lacks them.
_OTHER_MONTHS = {"jaen": 1, "maerz": 3, "mrz": 3, "juill": 7, "aou": 8, "setiembre": 9}
_OTHER_WEEKDAYS = ("tues", "thur", "thurs")
_TWO_LETTER_WEEKDAYS = ("de", "nl")
"""Those of other languages, such as `to` and `po`, would let other words pass before a date."""
_DISTINCT_ABBREVIATIONS = ("en", "de", "fr")
"""Those of other languages, such as `set`, `out` and `pro`, are also words and the starts of codes."""
_ABBREVIATED = 3
"""The letters of a usual abbreviation, such as `jan` or `mon`."""


def from_babel(languages: Iterable[str] = LANGUAGES) -> dict[str, Any]:
    """Without any name that means different months in two of the languages."""
    from babel import Locale

    meanings = defaultdict(set, {name: {number} for name, number in _OTHER_MONTHS.items()})
    distinct, weekdays = set(_OTHER_MONTHS), set(_OTHER_WEEKDAYS)
    for language in languages:
        locale = Locale.parse(language)
        for number, name in _spellings(locale.months):
            meanings[name].add(number)
            if len(name) > _ABBREVIATED or language in _DISTINCT_ABBREVIATIONS:
                distinct.add(name)
        shortest = 2 if language in _TWO_LETTER_WEEKDAYS else _ABBREVIATED
        weekdays |= {name for _, name in _spellings(locale.days) if len(name) >= shortest}
    months = {name: min(numbers) for name, numbers in sorted(meanings.items()) if len(numbers) == 1}
    return {"months": months, "also_words": sorted(months.keys() - distinct), "weekdays": sorted(weekdays)}


def _spellings(names: Any) -> Iterator[tuple[int, str]]:
    for use in ("format", "stand-alone"):
        for width in ("wide", "abbreviated"):
            for number, name in names[use][width].items():
                yield number, folded(name).rstrip(".")


def store() -> None:
    STORED.write_text(json.dumps(from_babel(), indent=1) + "\n", encoding="ascii")
