"""A schema file with comments: what is set, why, and what its author may want to set."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import yaml

from schemagate_dagster.domain.schema import Field, Schema


@dataclass(frozen=True)
class FieldDraft:
    field: Field
    notes: tuple[str, ...] = ()
    offered: tuple[tuple[str, Any], ...] = ()
    """Keys that are written as comments."""
    is_matched: bool = True
    """Its column finds it by name. Otherwise, to require it would block the file."""

    def with_key(self, key: str, value: Any, *, is_sure: bool) -> Self:
        if is_sure:
            return replace(self, field=self.field.but(**{key: value}))
        return replace(self, offered=(*self.offered, (key, value)))

    def noted(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))


@dataclass(frozen=True)
class SchemaDraft:
    name: str
    notes: tuple[str, ...]
    fields: tuple[FieldDraft, ...]
    key: tuple[str, ...]
    key_is_set: bool

    @property
    def schema(self) -> Schema:
        key = self.key if self.key_is_set else ()
        return Schema(name=self.name, key=key, fields=tuple(draft.field for draft in self.fields))

    @property
    def text(self) -> str:
        return "".join(f"{line}\n" for line in self._lines())

    def _lines(self) -> Iterator[str]:
        yield from map(_comment, self.notes)
        yield "# A key behind # holds for this file, which cannot prove it for the next. Uncomment those that you know."
        yield f"name: {_value(self.name)}"
        yield "# description: What one row is."
        if self.key:
            yield "# Unique in this file. With a key, a later row replaces an earlier one. Without, every row is added."
            yield f"{'' if self.key_is_set else '# '}key: {_value(self.key)}"
        else:
            yield "# No key was found, so each file's rows are added to the table."
        yield "fields:"
        for draft in self.fields:
            stated = {"type": draft.field.type} | draft.field.model_dump(exclude_defaults=True)
            yield f"  - name: {_value(stated.pop('name'))}"
            yield from (f"    {_comment(note)}" for note in draft.notes)
            yield from (f"    {key}: {_value(value)}" for key, value in stated.items())
            yield from (f"    # {key}: {_value(value)}" for key, value in draft.offered)


def quoted(text: str) -> str:
    """On one line, with whatever cannot be printed escaped."""
    return '"' + _escaped(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def _escaped(text: str) -> str:
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def _comment(text: str) -> str:
    return f"# {_escaped(text)}"


def _value(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_value, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    is_plain = re.fullmatch(r"\w+(?:[ -]\w+)*", value) and value.isprintable() and _reads_as_text(value)
    return value if is_plain else quoted(value)


def _reads_as_text(word: str) -> bool:
    resolvers = yaml.SafeLoader.yaml_implicit_resolvers.get(word[0], ())
    return not any(pattern.match(word) for _, pattern in resolvers)
