"""Each stream's newest entries, kept outside the database so that cutting the log short shows."""

import re
from pathlib import Path
from typing import NamedTuple

from schemagate_dagster.store.disk import flush

_NAME = re.compile(r"(\d+)-([0-9a-f]{64})")


class Head(NamedTuple):
    seq: int
    hash: str


class Heads:
    """A head is an empty file, `<stream>/<seq>-<hash>`. It is created and never overwritten, so writers cannot race."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def streams(self) -> list[str]:
        return sorted(path.name for path in self._folder.glob("*/"))

    def of(self, stream: str) -> list[Head]:
        return sorted(Head(int(name[1]), name[2]) for name in map(_NAME.fullmatch, self._names(stream)) if name)

    def add(self, stream: str, head: Head) -> None:
        self._create(stream, f"{head.seq:012d}-{head.hash}")

    def _names(self, stream: str) -> list[str]:
        folder = self._folder / stream
        return [path.name for path in folder.iterdir()] if folder.is_dir() else []

    def _create(self, stream: str, name: str) -> None:
        folder = self._folder / stream
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
        flush(folder)
