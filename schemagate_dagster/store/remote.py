"""The archive and the heads at an fsspec URL, which all of a team's machines share."""

import hashlib
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from schemagate_dagster.domain.errors import Invalid, Tampered
from schemagate_dagster.remotes import systems, urls
from schemagate_dagster.store.archive import Archive, Draft
from schemagate_dagster.store.disk import flush, sha256
from schemagate_dagster.store.heads import Heads

_CHUNK_BYTES = 8 << 20
_HOUR = 3600
_CACHE_SECONDS = 24 * _HOUR
"""A copy that has not been used for so long is deleted. Its age is renewed, and looked at, once an hour."""


class Remote:
    """A folder at a URL. It connects on first use."""

    def __init__(self, url: str) -> None:
        self.name = url.rstrip("/")
        self._is_local = urls.scheme(url) == "file"
        self._has_folders = systems.has_folders(url)
        self._open = ExitStack()
        if urls.has_password(url) or ("?" in url and not self._is_local):
            raise Invalid(
                "The archive's URL may not hold a password or a query. Put credentials in the environment: "
                "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY for S3, FSSPEC_SFTP_PASSWORD for SFTP."
            )

    def names(self, folder: str) -> list[str]:
        with self._reaching(folder) as (system, place):
            try:
                paths = [path.rstrip("/") for path in system.ls(place, detail=False)]
            except FileNotFoundError:
                return []
            return [path.rpartition("/")[2] for path in paths if path.strip("/") != place.strip("/")]

    def mark(self, path: str) -> None:
        """Makes an empty file."""
        with self._reaching(path) as (system, place):
            self._make_folder(system, place)
            system.pipe_file(place, b"")
            self._flush(place)

    def upload(self, file: Path, path: str) -> None:
        """Whole or not at all."""
        with self._reaching(path) as (system, place):
            self._make_folder(system, place)
            draft = f"{place}.{uuid.uuid4().hex}.part" if self._has_folders else place
            system.put_file(str(file), draft)
            if draft != place:
                self._flush(draft)
                system.mv(draft, place)
                self._flush(place)

    def read(self, path: str, take: Callable[[bytes], object]) -> bool:
        """Hands the file over in pieces. False if there is none."""
        with self._reaching(path) as (system, place):
            try:
                with system.open(place, "rb") as source:
                    while chunk := source.read(_CHUNK_BYTES):
                        take(chunk)
            except FileNotFoundError:
                return False
            return True

    def remove(self, path: str) -> None:
        with self._reaching(path) as (system, place), suppress(FileNotFoundError):
            system.rm_file(place)

    def close(self) -> None:
        vars(self).pop("_opened", None)
        self._open.close()

    @cached_property
    def _opened(self) -> tuple[Any, str]:
        return self._open.enter_context(systems.connected(self.name))

    def _make_folder(self, system: Any, place: str) -> None:
        if self._has_folders:
            system.makedirs(place.rpartition("/")[0], exist_ok=True)

    def _flush(self, place: str) -> None:
        if self._is_local:
            flush(Path(place))
            flush(Path(place).parent)

    @contextmanager
    def _reaching(self, path: str) -> Iterator[tuple[Any, str]]:
        with systems.reaching("The archive", self.name):
            system, root = self._opened
            yield system, f"{root}/{path}"


class RemoteHeads(Heads):
    def __init__(self, remote: Remote) -> None:
        self._remote = remote

    def streams(self) -> list[str]:
        return sorted(self._remote.names("heads"))

    def _names(self, stream: str) -> list[str]:
        return self._remote.names(f"heads/{stream}")

    def _create(self, stream: str, name: str) -> None:
        self._remote.mark(f"heads/{stream}/{name}")


class RemoteArchive(Archive):
    """DuckDB reads local files, so the folder is a cache: checked like an archive, and refilled instead of trusted."""

    def __init__(self, remote: Remote, cache: Path, scratch: Callable[[], Path]) -> None:
        super().__init__(cache, scratch)
        self._remote = remote

    def keep(self, draft: Draft) -> str:
        self._remote.upload(draft.path, _key(draft.digest))
        return self._cache(draft)

    def erase(self, digest: str) -> None:
        self._remote.remove(_key(digest))
        super().erase(digest)

    def path(self, digest: str) -> Path:
        with suppress(Tampered, FileNotFoundError):
            if _age(cached := self._place(digest)) > _HOUR:
                cached.touch()
            return super().path(digest)
        draft = self._draft()
        with draft.open("wb") as file:
            exists = self._remote.read(_key(digest), file.write)
        self._require(digest, sha256(draft) if exists else None)
        return self._place(self._cache(Draft(draft, digest)))

    def check(self, digest: str) -> None:
        found = hashlib.sha256()
        self._require(digest, found.hexdigest() if self._remote.read(_key(digest), found.update) else None)

    def _require(self, digest: str, found: str | None) -> None:
        if found != digest:
            state = "has been changed" if found else "is missing"
            raise Tampered(f"The archived file {self._remote.name}/{_key(digest)} {state}. Restore it from a backup.")

    def _cache(self, draft: Draft) -> str:
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        swept = self._folder / "swept"
        if not swept.exists() or _age(swept) > _HOUR:
            swept.touch()
            for file in self._folder.glob("*/*"):
                with suppress(FileNotFoundError):
                    if _age(file) > _CACHE_SECONDS:
                        file.unlink()
        return super().keep(draft)


def _key(digest: str) -> str:
    return f"files/{digest[:2]}/{digest}"


def _age(file: Path) -> float:
    return time.time() - file.stat().st_mtime
