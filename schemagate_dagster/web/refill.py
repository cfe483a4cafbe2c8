"""Puts a refused form back into its page: what was typed, and the error beside it. It needs no script.

It works on the finished HTML, so a template does nothing to take part.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from html.parser import HTMLParser

Sent = dict[str, list[str]]
"""The values of a form, by name."""

_TOKENS = ("csrf", "digest")
"""They say who sends a form and when it was shown, and not what it is about."""
_REMARKS = ("reason", "comment")
"""They are safe to put back even into a form that is now about other rows."""
_NEVER_FILLED = ("hidden", "password", "file", "submit")


@dataclass
class _Tag:
    name: str
    attributes: dict[str, str | None]
    start: int
    end: int
    folds: list["_Tag"]
    """The <details> that it lies in."""
    parts: list["_Tag"] = field(default_factory=list)
    """A form's controls, or a <select>'s options."""

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute) or ""

    def with_attribute(self, attribute: str, value: str | None) -> "_Edit":
        """None takes it away."""
        attributes = {name: self.get(name) for name in self.attributes if name != attribute}
        if value is not None:
            attributes[attribute] = value
        written = "".join(f' {name}="{escape(text)}"' for name, text in attributes.items())
        return self.start, self.end, f"<{self.name}{written}>"


_Edit = tuple[int, int, str]
"""Where the old text starts and ends, and the new text."""


class _Page(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.forms: list[_Tag] = []
        self.content_start = 0
        self._folds: list[_Tag] = []
        self._controls: list[_Tag] = []
        self._line_starts = [0]
        for line in html.split("\n"):
            self._line_starts.append(self._line_starts[-1] + len(line) + 1)
        self.feed(html)

    def _position(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        start = self._position()
        found = _Tag(tag, dict(attrs), start, start + len(self.get_starttag_text() or ""), list(self._folds))
        if tag == "main":
            self.content_start = found.end
        elif tag == "details":
            self._folds.append(found)
        elif tag == "form":
            self.forms.append(found)
            self._controls = found.parts
        elif tag in ("input", "select", "textarea", "button"):
            self._controls.append(found)
        elif tag == "option" and self._controls:
            self._controls[-1].parts.append(found)

    def handle_endtag(self, tag: str) -> None:
        if tag == "details":
            self._folds.pop()
        elif tag == "form":
            self._controls = []
        elif tag == "textarea" and self._controls:
            self._controls[-1].parts.append(_Tag("/textarea", {}, self._position(), self._position(), []))


def refill(html: str, action: str, sent: Sent, error_html: str) -> str:
    """If the page no longer has the form, the error goes at its top."""
    page = _Page(html)
    forms = [form for form in page.forms if action in _actions(form)]
    form = min(forms, key=lambda each: _differences(each, sent), default=None)
    is_same = form is not None and not _differences(form, sent)
    if form is None or (len(forms) > 1 and not is_same):
        edits = [(page.content_start, page.content_start, error_html)]
    else:
        edits = [(form.end, form.end, error_html), *_filled(form, sent, is_same)]
    pieces, done = [], 0
    for start, end, text in sorted(set(edits)):
        pieces += [html[done:start], text]
        done = end
    return "".join(pieces) + html[done:]


def _actions(form: _Tag) -> list[str]:
    actions = [form.get("action"), *(part.get("formaction") for part in form.parts)]
    return [action.partition("?")[0] for action in actions]


def _differences(form: _Tag, sent: Sent) -> int:
    """Several forms can share an action. Their hidden fields and their buttons tell them apart."""
    hidden: Sent = {}
    buttons: Sent = {}
    for part in form.parts:
        name = part.get("name")
        if part.get("type") == "hidden" and name not in _TOKENS:
            hidden.setdefault(name, []).append(part.get("value"))
        elif part.name == "button" and name in sent:
            buttons.setdefault(name, []).append(part.get("value"))
    other_fields = sum(sent.get(name, [])[: len(values)] != values for name, values in hidden.items())
    other_buttons = sum(sent[name][0] not in values for name, values in buttons.items())
    return other_fields + other_buttons


def _filled(form: _Tag, sent: Sent, is_same: bool) -> Iterator[_Edit]:
    yield from (fold.with_attribute("open", "") for fold in form.folds)
    unused = {name: iter(values) for name, values in sent.items()}
    for part in form.parts:
        name = part.get("name")
        if not name or part.name == "button" or not (is_same or name in _REMARKS):
            continue
        if part.get("type") in ("checkbox", "radio"):
            is_chosen = (part.get("value") or "on") in sent.get(name, [])
            value = part.get("value") if is_chosen else ""
            yield part.with_attribute("checked", "" if is_chosen else None)
        else:
            value = next(unused.get(name, iter([])), part.get("value"))
            yield from _with_value(part, value)
        if value and part.get("type") != "hidden":
            yield from (fold.with_attribute("open", "") for fold in part.folds)


def _with_value(control: _Tag, value: str) -> Iterator[_Edit]:
    if control.name == "select":
        for option in control.parts:
            yield option.with_attribute("selected", "" if option.get("value") == value else None)
    elif control.name == "textarea":
        yield control.end, control.parts[0].start, escape(value)
    elif control.get("type") not in _NEVER_FILLED:
        yield control.with_attribute("value", value)
