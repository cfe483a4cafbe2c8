"""Writes docs/reference.md from the commands, the settings' models and the Python API. Run it with `make docs`."""

import dataclasses
import inspect
import json
import re
import types
import typing
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import click
import pydantic
from pydantic.fields import FieldInfo

import schemagate_dagster
from schemagate_dagster.cli.app import SECTIONS, schemagate
from schemagate_dagster.exchange.json_schemas import FILES, descriptions

PAGE = Path(__file__).with_name("reference.md")
_TYPES = {str: "text", int: "integer", float: "number", Decimal: "number", bool: "boolean", date: "date"}
_TYPES |= {time: "time of day", timedelta: "length of time"}
_BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


def reference() -> str:
    intro = "Generated from the code by `make docs`: [commands](#commands), [files](#files), [Python](#python)."
    return "\n\n".join(["# Reference", intro, *_commands(), *_files(), *_python()]) + "\n"


def _commands() -> Iterator[str]:
    root = click.Context(schemagate, info_name="schemagate")
    yield "## Commands"
    yield "`schemagate [OPTIONS] COMMAND`"
    yield _options(root)
    for title, section in SECTIONS.items():
        yield f"### {title}"
        for name in section:
            yield from _command(root, name)


def _command(parent: click.Context, name: str) -> Iterator[str]:
    command = parent.command.get_command(parent, name)
    ctx = click.Context(command, parent, name)
    arguments = [piece for piece in command.collect_usage_pieces(ctx) if piece != "[OPTIONS]"]
    yield f"#### `{' '.join([ctx.command_path.partition(' ')[2], *arguments])}`"
    yield inspect.cleandoc(command.help or "").replace("\b\n", "")
    if options := _options(ctx):
        yield options
    if isinstance(command, click.Group):
        for inner in command.commands:
            yield from _command(ctx, inner)


def _options(ctx: click.Context) -> str:
    options = [param for param in ctx.command.params if isinstance(param, click.Option)]
    records = filter(None, (option.get_help_record(ctx) for option in options))
    return _table(["option", "meaning"], [(f"`{flags}`", meaning) for flags, meaning in records])


def _files() -> Iterator[str]:
    yield "## Files"
    for model, place in FILES.values():
        yield f"### `{place}`"
        yield _table(["key", "type", "default", "meaning"], _keys(model, "", {}))


def _keys(model: type[pydantic.BaseModel], prefix: str, seen: dict[type, str]) -> Iterator[Sequence[str]]:
    model.model_rebuild()
    meanings = descriptions(model)
    for name, field in model.model_fields.items():
        key, meaning = prefix + (field.alias or name), meanings[field.alias or name]
        inner, step = _inner_model(field.annotation)
        twin = next((path for known, path in seen.items() if inner and issubclass(known, inner)), None)
        if twin:
            meaning = f"{meaning} Takes {'the' if inner in seen else 'most'} keys of `{twin}`.".strip()
        yield f"`{key}`", _type(field.annotation) + _bounds(field), _default(field), meaning
        if inner and not twin:
            yield from _keys(inner, f"{key}{step}.", seen | {inner: key})


def _inner_model(annotation: Any) -> tuple[type[pydantic.BaseModel] | None, str]:
    """The model that a key holds, and how its place is written."""
    if isinstance(annotation, type) and issubclass(annotation, pydantic.BaseModel):
        return annotation, ""
    step = {tuple: "[]", dict: ".NAME"}.get(typing.get_origin(annotation), "")
    return next(((model, step) for model, _ in map(_inner_model, typing.get_args(annotation)) if model), (None, ""))


def _type(annotation: Any) -> str:
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return _type(parts[0])
    if origin is typing.Literal:
        return ", ".join(f"`{part}`" for part in parts)
    if origin in (typing.Union, types.UnionType):
        return " or ".join(_type(part) for part in parts if part is not type(None))
    if origin in (tuple, dict):
        return f"list of {_type(parts[0])}" if origin is tuple else f"names with {_type(parts[1])}"
    return _TYPES.get(annotation, "keys")


def _bounds(field: FieldInfo) -> str:
    found = ((sign, getattr(limit, name, None)) for limit in field.metadata for name, sign in _BOUNDS.items())
    return "".join(f", {sign} {bound}" for sign, bound in found if bound is not None)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    default = field.get_default(call_default_factory=True)
    if isinstance(default, pydantic.BaseModel) or default in (None, "", (), {}, timedelta(0)):
        return ""
    return "`" + json.dumps(default, default=str).replace('"', "") + "`"


def _python() -> Iterator[str]:
    yield "## Python"
    for name in schemagate_dagster.__all__:
        public = getattr(schemagate_dagster, name)
        is_called = inspect.isfunction(public) or name == "Project"
        yield f"### `{name}{_signature(public) if is_called else ''}`"
        yield inspect.cleandoc(public.__doc__ or "") or f"A subclass of `{public.__base__.__name__}`."
        if dataclasses.is_dataclass(public):
            meanings = dict(re.findall(r'(\w+): .*\n +"""(.*)"""', inspect.getsource(public)))
            types_by_name = re.findall(r"(?m)^    (\w+): (.*)$", inspect.getsource(public))
            rows = [(f"`{each}`", f"`{kind}`", meanings.get(each, "")) for each, kind in types_by_name]
            yield _table(["attribute", "type", "meaning"], rows)
        elif methods := [m for key, m in vars(public).items() if inspect.isfunction(m) and not key.startswith("_")]:
            yield _table(["method", "does"], [(f"`{m.__name__}{_signature(m)}`", m.__doc__) for m in methods])


def _signature(function: Any) -> str:
    """Without the parameters' types, which Python versions spell differently."""
    signature = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"]
    returned = re.sub(r"\w+\.|<class |['>]", "", str(signature.return_annotation))
    return str(inspect.Signature(bare)) + ("" if returned == "None" else f" -> {returned}")


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join([f"| {' | '.join(headers)} |", "|" + "---|" * len(headers), *lines]) if lines else ""


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
