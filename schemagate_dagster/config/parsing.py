"""YAML into a model, with errors that name the file, the line and the nearest known key."""

import typing
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import pydantic
import yaml
from pydantic_core import ErrorDetails

from schemagate_dagster.domain.errors import Invalid, NotFound
from schemagate_dagster.domain.wording import did_you_mean

M = TypeVar("M", bound=pydantic.BaseModel)
Place = Sequence[str | int]

_NO_LIMIT = {"pattern": "", "allowed_values": []}
"""Taken literally, these would refuse every value."""
_FORMER_KEYS: dict[tuple[str | int, ...], str] = {
    ("schemas_dir",): "schemas are always in schemas/",
    ("synonym_threshold",): "a synonym matches in full or not at all",
    ("approval", "allow_self_approval"): "a proposer never approves",
}
_MOVING = "Its approvals do not carry over, so make a new project with `schemagate -C NEW init --schema FILE`."

_TEXTS_KEPT = 4096
"""A page that lists a few thousand feeds parses each file once, and again only when its text has changed."""

_Loader: type[yaml.SafeLoader] = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def parse(path: Path, model: type[M]) -> M:
    try:
        text = path.read_text("utf-8-sig")
    except FileNotFoundError as error:
        raise NotFound(f"{path} does not exist.") from error
    except UnicodeDecodeError as error:
        raise Invalid(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    return typing.cast(M, _parse_text(text, path, model))


@lru_cache(maxsize=_TEXTS_KEPT)
def _parse_text(text: str, path: Path, model: type[pydantic.BaseModel]) -> pydantic.BaseModel:
    try:
        root = yaml.compose(text, _Loader)
        return model.model_validate(_plain(root, path) if root else {})
    except RecursionError as error:
        raise Invalid(f"{path} refers to itself through a YAML anchor. Remove the loop.") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        has_tab = "\t" in "".join(text.split("\n")[line - 1 : line])
        tab = " Indent with spaces: this line has a tab." if has_tab else ""
        raise Invalid(f"{path}, line {line}: not valid YAML: {error.problem}.{tab}") from error
    except yaml.YAMLError as error:
        raise Invalid(f"{path} is not YAML text: {error}") from error
    except pydantic.ValidationError as error:
        # A bad item also makes its list too short, which says nothing new.
        faults = [fault for fault in error.errors() if fault["type"] != "too_short"] or error.errors()
        lines = (f"{path}, line {_line(root, fault['loc'])}: {explain(fault, model)}" for fault in faults)
        is_former = any(fault["loc"] in _FORMER_KEYS for fault in faults)
        advice = [f"This looks like a project of schemadriftgate. {_MOVING}"] if is_former else []
        raise Invalid("\n".join([*lines, *advice])) from error


def _plain(node: yaml.Node, path: Path) -> Any:
    """Scalars stay text for the model to type: YAML alone would read the codes NO and 010 as false and 8."""
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, path) for item in node.value]
    if not isinstance(node, yaml.MappingNode):
        return None if node.tag.endswith(":null") else node.value
    merged: dict[str, Any] = {}
    mapping: dict[str, Any] = {}
    for key, value in node.value:
        if key.tag.endswith(":merge") and isinstance(value, yaml.MappingNode):
            merged |= _plain(value, path)
        elif str(key.value) in mapping:
            raise Invalid(f"{path}, line {key.start_mark.line + 1}: '{key.value}' is set twice. Keep one.")
        else:
            mapping[str(key.value)] = _plain(value, path)
    return merged | {key: value for key, value in mapping.items() if value not in (None, _NO_LIMIT.get(key))}


def _line(node: yaml.Node | None, place: Place) -> int:
    line = node.start_mark.line if node else 0
    for step in place:
        if isinstance(node, yaml.MappingNode):
            marker, node = next(((k, v) for k, v in node.value if k.value == step), (None, None))
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            marker = node = node.value[step]
        else:
            break
        line = marker.start_mark.line if marker else line
    return int(line) + 1


def explain(fault: ErrorDetails, model: type[pydantic.BaseModel]) -> str:
    key = next((step for step in reversed(fault["loc"]) if isinstance(step, str)), None)
    if fault["loc"] in _FORMER_KEYS:
        return f"'{key}' is not a setting here: {_FORMER_KEYS[fault['loc']]}."
    if fault["type"] == "extra_forbidden":
        return f"unknown key '{key}'." + did_you_mean(str(key), _keys_at(model, fault["loc"][:-1]), cutoff=0)
    if fault["type"] == "missing":
        return f"'{key}' is missing."
    wanted = {
        "model_type": "should be keys with values",
        "tuple_type": "should be a list, as in [a, b]",
        "too_short": "should not be empty",
    }
    message = wanted.get(fault["type"], fault["msg"].removeprefix("Value error, ").removeprefix("Input "))
    return f"{key}: {message}." if key else f"{message}."


def _keys_at(model: type[pydantic.BaseModel], place: Place) -> list[str]:
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    for at, step in enumerate(place):
        if step in fields and (inner := _model_in(fields[str(step)].annotation)):
            return _keys_at(inner, place[at + 1 :])
    return list(fields)


def _model_in(annotation: Any) -> type[pydantic.BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, pydantic.BaseModel):
        return annotation
    return next(filter(None, map(_model_in, typing.get_args(annotation))), None)
