"""Immutable files, named by their SHA-256 and checked against it before use."""

import shutil
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, TypeVar

import pydantic

from schemagate_dagster.domain.errors import Invalid, Tampered
from schemagate_dagster.store.disk import flush, sha256

M = TypeVar("M", bound=pydantic.BaseModel)


class Draft(NamedTuple):
    path: Path
    digest: str


class Archive:
    def __init__(self, folder: Path, scratch: Callable[[], Path]) -> None:
        self._folder = folder
        self._scratch = scratch
        self._checked: dict[str, tuple[int, int]] = {}

    def copy(self, file: Path) -> Draft:
        """Hashes a copy, so that a sender who is still writing cannot make name and content differ."""
        path = self._draft()
        shutil.copyfile(file, path)
        return Draft(path, sha256(path))

    def take(self, other: "Archive", digests: Iterable[str]) -> None:
        for digest in digests:
            self.keep(self.copy(other.path(digest)))

    def add_model(self, model: pydantic.BaseModel) -> str:
        draft = self._draft()
        draft.write_bytes(model.model_dump_json().encode())
        return self.add(draft)

    def add(self, path: Path) -> str:
        return self.keep(Draft(path, sha256(path)))

    def keep(self, draft: Draft) -> str:
        """Moves a file from the scratch folder into the archive, whole or not at all."""
        path = self._place(draft.digest)
        path.parent.mkdir(parents=True, exist_ok=True)
        flush(draft.path)
        draft.path.replace(path)
        flush(path.parent)
        self._checked[draft.digest] = _stamp(path)
        return draft.digest

    def erase(self, digest: str) -> None:
        self._place(digest).unlink(missing_ok=True)

    def path(self, digest: str) -> Path:
        path = self._place(digest)
        if not path.is_file():
            raise Tampered(f"The archived file {path} is missing. Restore it from a backup.")
        if self._checked.get(digest) != (stamp := _stamp(path)):
            if sha256(path) != digest:
                raise Tampered(f"The archived file {path} has been changed. Restore it from a backup.")
            self._checked[digest] = stamp
        return path

    def check(self, digest: str) -> None:
        """Raises Tampered unless the archive itself, and not some cache of it, holds the file."""
        self.path(digest)

    def model(self, digest: str, kind: type[M]) -> M:
        path = self.path(digest)
        try:
            return kind.model_validate_json(path.read_bytes())
        except pydantic.ValidationError:
            # Its hash is right, so some schemagate wrote it.
            raise Invalid(f"The archived file {path} is from a newer schemagate. Upgrade to read it.") from None

    def _place(self, digest: str) -> Path:
        return self._folder / digest[:2] / digest

    def _draft(self) -> Path:
        return self._scratch() / uuid.uuid4().hex


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_ctime_ns
