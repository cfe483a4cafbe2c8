"""Local files that must not be lost or mistaken."""

import hashlib
import os
from pathlib import Path


def flush(path: Path) -> None:
    """Makes a file, or a folder's listing, survive a power cut."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
