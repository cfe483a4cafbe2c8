"""Markdown in which a sender's text stays text."""

import re
from collections.abc import Iterable, Sequence

from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.wording import WORD_JOINER, one_line

_MARKUP = re.compile(r"[\\`*{}\[\]<>#|~!&$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?=\s)")
# A backslash does not keep every renderer from making a link of an address, but an invisible joiner does.
_ADDRESS = re.compile(r"(?<=:)(?=//)|(?<=www)(?=\.)|(?=@)", re.IGNORECASE)
_WIDTH = 600
"""Enough for any message, while a huge header cannot fill the page."""


def text(value: object, width: int = _WIDTH) -> str:
    return _ADDRESS.sub(WORD_JOINER, _MARKUP.sub(r"\\\g<0>", one_line(value, width)))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headers, ["---"] * len(headers), *(["" if cell is None else text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {text(item)}" for item in items)


def commands(suggestions: Iterable[Suggestion]) -> str:
    """Indented, as a block of code that no character can end."""
    return "\n".join(f"    {' '.join(each.line().splitlines())}" for each in suggestions)
