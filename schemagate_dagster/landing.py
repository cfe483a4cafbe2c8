"""What has arrived in a landing folder, local or remote. Listing one opens no file."""

import os
import re
import shutil
import time
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fnmatch import translate
from pathlib import Path
from typing import IO, Any, NamedTuple

from schemagate_dagster.domain.errors import NotFound, Unavailable, Unreadable
from schemagate_dagster.remotes import systems, urls
from schemagate_dagster.remotes.waiting import in_background

_PARTIAL = (".part", ".partial", ".filepart", ".crdownload", ".download", ".tmp", ".temp", ".uploading", ".swp", "~")
_LOCKS = (".lock", ".lck", ".laccdb", ".ldb", "-journal", "-wal", "-shm")
_SYSTEM = ("thumbs.db", "desktop.ini")
_SHAPE_NEEDS = (".shp", ".shx", ".dbf")
_SHAPE_PARTS = (*_SHAPE_NEEDS, ".prj", ".cpg")
_SHAPE_EXTRAS = (".sbn", ".sbx", ".qix", ".qmd", ".qpj", ".fix", ".shp.xml")
_CHANGE_MARKS = ("mtime", "LastModified", "last_modified", "updated", "modify", "ETag", "etag", "created")
_QUIET_SECONDS = 0.5
"""A local file must have been left alone for this long. Starting a command takes longer, so it rarely waits."""
_REMOTE_QUIET_SECONDS = 1
"""Between two listings, since a server's clock may be wrong, and uploads come in bursts."""
_LISTING_SECONDS = 60
"""Some clients retry a silent server for many minutes. This is enough for some hundred pages of keys."""


@dataclass(frozen=True, slots=True)
class Arrival:
    name: str
    parts: tuple[str, ...] = field(repr=False)
    """Full paths or URLs, which may hold a password. Only a shapefile has more than one."""
    size: int
    stamp: str
    """Changes whenever a part's size or time does."""
    modified: float = 0
    """Seconds since 1970, or 0 if the folder does not say."""


@dataclass(frozen=True)
class Scan:
    files: list[Arrival]
    left_out: list[tuple[str, str]]
    """Each name with its reason."""


class _Entry(NamedTuple):
    name: str
    path: str
    size: int
    changed: object
    modified: float


def scan(folder: str, pattern: str | None = None) -> Scan:
    """The files of a local folder or an fsspec URL, by name. `pattern` is a glob that ignores case."""
    left_out: list[tuple[str, str]] = []
    with _reaching(folder):
        entries = sorted((_remote if urls.is_url(folder) else _local)(folder, left_out))
    wanted = re.compile(translate(pattern or "*"), re.IGNORECASE).match
    files = []
    shapes: dict[str, list[_Entry]] = {}
    for entry in entries:
        lower = entry.name.lower()
        if reason := _ignored(lower):
            left_out.append((entry.name, reason))
        elif lower.endswith(_SHAPE_PARTS):
            shapes.setdefault(lower[:-4], []).append(entry)
        elif wanted(entry.name):
            files.append(_together([entry]))
        else:
            left_out.append((entry.name, f"does not match {pattern}"))
    for parts in shapes.values():
        if missing := _missing(parts):
            left_out += [(part.name, f"a shapefile that still lacks its {missing}") for part in parts]
        elif wanted((arrival := _together(parts)).name):
            files.append(arrival)
        else:
            left_out.append((arrival.name, f"does not match {pattern}"))
    return Scan(sorted(files, key=lambda arrival: arrival.name), sorted(left_out))


def growing(folder: str, arrivals: Sequence[Arrival]) -> set[str]:
    """The names of those that change during a short pause."""
    if not arrivals or not systems.has_folders(folder):
        return set()
    time.sleep(_REMOTE_QUIET_SECONDS if urls.is_url(folder) else max(map(_quiet_in, arrivals)))
    stamps = _stamps(folder)
    return {arrival.name for arrival in arrivals if stamps.get(arrival.name, arrival.stamp) != arrival.stamp}


def left_alone(folder: str, arrivals: Sequence[Arrival], seconds: float, after: float, listed_at: float) -> set[str]:
    """The names of the local files that stay unchanged for so long. It waits for the rest of that time.

    The files arrived between `after` and `listed_at`. If a disk's clock disagrees, the time counts from the listing.
    """
    if not arrivals:
        return set()
    changes = [_last_change(arrival) for arrival in arrivals]
    is_credible = all(after <= change <= listed_at for change in changes)
    quiet_since = max(changes) if is_credible else listed_at
    time.sleep(max(quiet_since + seconds - time.time(), 0))
    stamps = _stamps(folder)  # listed again, since a shapefile may have gained a part
    return {arrival.name for arrival in arrivals if stamps.get(arrival.name) == arrival.stamp}


def has_changed(arrival: Arrival, copy: Path) -> bool:
    """Since it was listed. Of a remote file only the size is compared, if its folder gave one."""
    if urls.is_url(arrival.parts[0]):
        return len(arrival.parts) == 1 and arrival.size not in (0, copy.stat().st_size)
    return _together([_entry_of(Path(part)) for part in arrival.parts]).stamp != arrival.stamp


def arrival_of(path: Path) -> Arrival:
    """A file that a person named. A `.shp` brings its other parts."""
    if not path.exists():
        raise NotFound(f"There is no file {path}.")
    if not path.is_file():
        raise Unreadable(f"{path} is not a file. Name a file; zip a File Geodatabase first.")
    paths = [path]
    if path.suffix.lower() == ".shp":
        names = {path.stem.lower() + suffix for suffix in _SHAPE_PARTS}
        paths = sorted(other for other in path.parent.iterdir() if other.name.lower() in names)
    parts = [_entry_of(part) for part in paths]
    if path.suffix.lower() == ".shp" and (missing := _missing(parts)):
        raise Unreadable(f"The shapefile {path} lacks its {missing}. Put all its parts in one folder.")
    return _together(parts)


def is_beside_a_shapefile(name: str, names: Iterable[str]) -> bool:
    """Whether it is a further part, an index or a description of one of the named files."""
    stems = (other.lower().removesuffix(".shp") for other in names if other.lower().endswith(".shp"))
    return any(name.lower() == stem + suffix for stem in stems for suffix in (*_SHAPE_PARTS[1:], *_SHAPE_EXTRAS))


def fetch(arrival: Arrival, into: Path) -> Path:
    """One local file: the file itself, a copy in the folder `into`, or a zip that is the same for the same parts."""
    first = arrival.parts[0]
    if len(arrival.parts) == 1 and not urls.is_url(first):
        return Path(first)
    into.mkdir(parents=True, exist_ok=True)
    target = into / ("arrival.zip" if len(arrival.parts) > 1 else "arrival")
    with _reaching(first):
        if len(arrival.parts) == 1:
            with _open(first) as source, target.open("wb") as copy:
                shutil.copyfileobj(source, copy)
            return target
        # Not compressed, since zlib's output differs between versions. Not named, so that a renamed copy is a repeat.
        with zipfile.ZipFile(target, "w") as archive:
            for part in sorted(arrival.parts, key=lambda part: part[-4:].lower()):
                member = zipfile.ZipInfo("layer" + part[-4:].lower())
                member.create_system = 3
                with _open(part) as source, archive.open(member, "w", force_zip64=True) as packed:
                    shutil.copyfileobj(source, packed)
    return target


def _entry_of(path: Path) -> _Entry:
    status = path.stat()
    return _Entry(path.name, str(path.absolute()), status.st_size, status.st_mtime_ns, status.st_mtime)


def _stamps(folder: str) -> dict[str, str]:
    return {arrival.name: arrival.stamp for arrival in scan(folder).files}


def _last_change(arrival: Arrival) -> float:
    """By the system's own time of change too, which a sender cannot set back."""
    try:
        return max(max(status.st_mtime, status.st_ctime) for status in map(os.stat, arrival.parts))
    except OSError:
        return 0  # fetching it will say why


def _quiet_in(arrival: Arrival) -> float:
    """In seconds."""
    remaining = _last_change(arrival) + _QUIET_SECONDS - time.time()
    return min(max(remaining, 0), _QUIET_SECONDS)


def _ignored(name: str) -> str | None:
    if name.startswith(("~$", ".~lock.")) or name.endswith(_LOCKS):
        return "a lock file"
    if name.startswith(".") or name in _SYSTEM:
        return "a hidden file"
    if name.endswith(_PARTIAL):
        return "a partial upload"
    return "an index or description of a shapefile" if name.endswith(_SHAPE_EXTRAS) else None


def _missing(parts: Iterable[_Entry]) -> str:
    suffixes = {part.name[-4:].lower() for part in parts}
    return " and ".join(suffix for suffix in _SHAPE_NEEDS if suffix not in suffixes)


def _together(parts: list[_Entry]) -> Arrival:
    main = next((part for part in parts if part.name.lower().endswith(".shp")), parts[0])
    stamp = " ".join(f"{part.size}:{part.changed}" for part in parts)
    size, modified = sum(part.size for part in parts), max(part.modified for part in parts)
    return Arrival(main.name, tuple(part.path for part in parts), size, stamp, modified)


def _local(folder: str, left_out: list[tuple[str, str]]) -> Iterator[_Entry]:
    with os.scandir(Path(folder).absolute()) as entries:
        for entry in entries:
            try:
                if entry.is_file():
                    status = entry.stat()
                    yield _Entry(entry.name, entry.path, status.st_size, status.st_mtime_ns, status.st_mtime)
                else:
                    left_out.append((entry.name, "a subfolder" if entry.is_dir() else "not a regular file"))
            except OSError as error:  # such as an upload that was renamed meanwhile
                left_out.append((entry.name, error.strerror or "out of reach"))


def _remote(folder: str, left_out: list[tuple[str, str]]) -> Iterator[_Entry]:
    [listing] = in_background([lambda: _listed(folder)])
    if not wait([listing], _LISTING_SECONDS).done:
        raise TimeoutError(f"no answer in {_LISTING_SECONDS} s")
    root, entries = listing.result()
    for entry in entries:
        path = entry["name"].rstrip("/")
        name = path.rpartition("/")[2]
        if path.strip("/") == root.strip("/"):  # object stores list the folder's own marker
            continue
        if entry["type"] == "file":
            changed = "/".join(str(entry[mark]) for mark in _CHANGE_MARKS if mark in entry)
            yield _Entry(name, f"{folder.removesuffix('/')}/{name}", int(entry["size"] or 0), changed, _modified(entry))
        else:
            left_out.append((name, "a subfolder" if entry["type"] == "directory" else "not a regular file"))


def _listed(folder: str) -> tuple[str, list[dict[str, Any]]]:
    with systems.connected(folder) as (system, root):
        try:
            return root, system.ls(root or "/", detail=True)
        except FileNotFoundError:
            # An object store forgets a prefix with its last key. A bucket that is not there is a mistake.
            if systems.has_folders(folder) or not system.exists(root.partition("/")[0]):
                raise
            return root, []


def _modified(entry: dict[str, Any]) -> float:
    """Each file system has its own name and type for the time."""
    for mark in _CHANGE_MARKS:
        value = entry.get(mark)
        if isinstance(value, str) and mark.lower() != "etag":
            with suppress(ValueError):  # FTP writes 20260314101500
                value = datetime.fromisoformat(re.sub(r"^(\d{8})(\d{6})", r"\1T\2", value))
        if isinstance(value, datetime):
            return value.replace(tzinfo=value.tzinfo or UTC).timestamp()
        if isinstance(value, int | float):
            return value
    return 0


@contextmanager
def _open(part: str) -> Iterator[IO[bytes]]:
    if not urls.is_url(part):
        with Path(part).open("rb") as file:
            yield file
        return
    # The name is the sender's, so it must not be read as part of a URL or as a glob.
    folder, _, name = part.rpartition("/")
    with systems.connected(folder) as (system, root), system.open(f"{root}/{name}", "rb") as file:
        yield file


@contextmanager
def _reaching(place: str) -> Iterator[None]:
    with systems.reaching("The landing folder", place):
        try:
            yield
        except FileNotFoundError:
            message = f"{place} is not there. Create it, or correct the feed's landing."
            raise Unavailable(urls.redacted(message, place)) from None
