"""Changing a YAML file that a person wrote, keeping its comments and its style."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def editing(path: Path) -> Iterator[Any]:
    from ruamel.yaml import YAML

    text = path.read_text("utf-8-sig")
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 4096  # so that no long line is folded
    first_item = re.search(r"^( *)- ", text, re.MULTILINE)
    offset = len(first_item[1]) if first_item else 2
    yaml.indent(mapping=2, sequence=offset + 2, offset=offset)
    document = yaml.load(text)
    yield document
    edited = io.StringIO()
    yaml.dump(document, edited)
    write_whole(path, edited.getvalue())


def extend(mapping: Any, key: str, items: Sequence[str]) -> None:
    from ruamel.yaml.comments import CommentedSeq

    if not mapping.get(key):
        mapping[key] = CommentedSeq()
        mapping[key].fa.set_flow_style()
    mapping[key].extend(items)


def write_whole(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    draft.write_text(text, "utf-8")
    draft.replace(path)
